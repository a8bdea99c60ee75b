# What `cmake --install` puts in place. The installed tree may be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(DIRECTORY include/weyl TYPE INCLUDE)
if(WEYL_COMMAND)
  install(TARGETS weyl)
  install(FILES ${PROJECT_BINARY_DIR}/weyl.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${PROJECT_BINARY_DIR}/weyl.bash RENAME weyl
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endif()
install(FILES CHANGELOG.md LICENSE README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

# find_package(weyl) gives weyl::weyl and weyl::static.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/weyl)
set_target_properties(weyl_shared PROPERTIES EXPORT_NAME weyl)
set_target_properties(weyl_static PROPERTIES EXPORT_NAME static)
foreach(kind shared static)
  install(TARGETS weyl_${kind} EXPORT weyl-${kind})
  install(EXPORT weyl-${kind} NAMESPACE weyl:: DESTINATION ${package_folder})
endforeach()
write_basic_package_version_file(weyl-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/install/weyl-config.cmake ${PROJECT_BINARY_DIR}/weyl-config-version.cmake
        DESTINATION ${package_folder})

foreach(folder LIBDIR INCLUDEDIR)
  file(RELATIVE_PATH relative_${folder} ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
       ${CMAKE_INSTALL_FULL_${folder}})
endforeach()
list(JOIN LAPACK_LIBRARIES " " lapack_flags)
configure_file(cmake/install/weyl.pc.in weyl.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/weyl.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

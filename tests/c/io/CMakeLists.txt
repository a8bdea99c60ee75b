include(${PROJECT_SOURCE_DIR}/cmake/io.cmake)
find_package(ZLIB REQUIRED)

foreach(name numbers text npy market collection output paging)
  add_executable(test_io_${name} test_${name}.c files.c)
  target_link_libraries(test_io_${name} PRIVATE weyl_io weyl_test_support ZLIB::ZLIB)
  add_test(NAME test_io_${name} COMMAND test_io_${name})
  set_tests_properties(test_io_${name} PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive TIMEOUT 300)
endforeach()

pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
target_link_libraries(test_io_collection PRIVATE PkgConfig::jansson)
target_compile_definitions(test_io_collection
                           PRIVATE COLLECTION="${PROJECT_SOURCE_DIR}/../shared/formats")

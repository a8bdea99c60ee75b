# libweyl.so and libweyl.a, on the system's LAPACK (choose another with -DBLA_VENDOR).
find_package(LAPACK REQUIRED)

add_library(weyl_shared SHARED src/linalg/lapack_linked.c)
add_library(weyl_static STATIC src/linalg/lapack_linked.c)
foreach(library weyl_shared weyl_static)
  target_link_libraries(${library} PRIVATE $<BUILD_INTERFACE:weyl_core> LAPACK::LAPACK
                                           ${system_libraries})
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                               $<INSTALL_INTERFACE:include>)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME weyl)
endforeach()
set_target_properties(weyl_shared PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

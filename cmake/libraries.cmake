# libweyl.so and libweyl.a, on the system's LAPACK (choose another with -DBLA_VENDOR).
set(WEYL_LAPACK "" CACHE FILEPATH "A LAPACK library to use without searching")
set(WEYL_LAPACK_PREFIX "" CACHE STRING "What stands before its routines' names, such as scipy_")
if(WEYL_LAPACK)
  set(LAPACK_LIBRARIES ${WEYL_LAPACK})
  set(lapack ${WEYL_LAPACK})
else()
  find_package(LAPACK REQUIRED)
  set(lapack LAPACK::LAPACK)
endif()
if(WEYL_LAPACK_PREFIX)
  set(renamed dgesdd_ dgesvd_ dstedc_)
  list(TRANSFORM renamed REPLACE ".+" "\\0=${WEYL_LAPACK_PREFIX}\\0")
endif()

add_library(weyl_shared SHARED src/linalg/lapack_linked.c)
add_library(weyl_static STATIC src/linalg/lapack_linked.c)
foreach(library weyl_shared weyl_static)
  target_link_libraries(${library} PRIVATE $<BUILD_INTERFACE:weyl_core> ${lapack}
                                           ${system_libraries})
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                               $<INSTALL_INTERFACE:include>)
  target_compile_definitions(${library} PRIVATE ${renamed})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME weyl)
endforeach()
set_target_properties(weyl_shared PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

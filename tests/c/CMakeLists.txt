# Each test_*.c here or in linalg/ is one program. A folder with a CMakeLists.txt adds its own.
find_library(CMOCKA_LIBRARY cmocka REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C) # For a program that has parallel regions of its own.

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(weyl_test_support STATIC ${support_sources})
target_include_directories(weyl_test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(weyl_test_support PUBLIC weyl_static ${CMOCKA_LIBRARY} ${lapack}
                                               OpenMP::OpenMP_C m)
# Building inputs would otherwise take longer than the code under test.
target_compile_options(weyl_test_support PRIVATE -O3 -fno-sanitize=all)
target_link_options(weyl_test_support INTERFACE -Wl,--wrap=malloc,--wrap=realloc,--wrap=free)

file(GLOB test_sources CONFIGURE_DEPENDS test_*.c linalg/test_*.c)
foreach(source ${test_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE weyl_test_support)
  add_test(NAME ${name} COMMAND ${name})
  # Threads that spin while they wait would starve the tests that run beside this one.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive TIMEOUT 300)
endforeach()

file(GLOB folder_lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${folder_lists})
  get_filename_component(folder ${list} DIRECTORY)
  add_subdirectory(${folder})
endforeach()

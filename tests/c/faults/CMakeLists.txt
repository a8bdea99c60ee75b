# Every route through the library, with failing allocations, cancelled, and on many threads.
include(${PROJECT_SOURCE_DIR}/cmake/io.cmake)

add_library(weyl_test_routes OBJECT routes.c routes_denoise.c routes_files.c routes_other.c
                                    routes_workers.c hooks.c ../io/files.c)
target_link_libraries(weyl_test_routes PUBLIC weyl_io weyl_test_support Threads::Threads)
target_compile_definitions(weyl_test_routes PRIVATE SEEDS="${PROJECT_SOURCE_DIR}/tests/fuzz/seeds/")
foreach(function weyl_seconds weyl_parts weyl_parallel weyl_with_team)
  target_link_options(weyl_test_routes INTERFACE -Wl,--wrap=${function})
endforeach()
# A race detector must not see how the hooks make threads wait for each other.
set_source_files_properties(hooks.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)

foreach(name interruptions quota races)
  add_executable(test_${name} test_${name}.c)
  target_link_libraries(test_${name} PRIVATE weyl_test_routes)
  add_test(NAME test_${name} COMMAND test_${name})
  set_tests_properties(test_${name} PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive TIMEOUT 300)
endforeach()

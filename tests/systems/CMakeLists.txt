# The library's tests that need only the library, for any system that this machine can run.
set(WEYL_PORTABLE_SUITES base blocks correlate laws model perturbation report schema stack
    CACHE STRING "Which of tests/c/test_*.c to build")

file(GLOB support_sources CONFIGURE_DEPENDS ../c/support/*.c)
list(FILTER support_sources EXCLUDE REGEX "/call_paths\\.c$")
add_library(weyl_portable_support STATIC runner.c ${support_sources})
target_include_directories(weyl_portable_support PUBLIC . ../c ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(weyl_portable_support PRIVATE ${renamed})
target_link_libraries(weyl_portable_support PUBLIC weyl_static ${lapack} ${system_libraries})
set_target_properties(weyl_portable_support PROPERTIES C_VISIBILITY_PRESET default)
target_link_options(weyl_portable_support INTERFACE -Wl,--wrap=malloc,--wrap=realloc,--wrap=free)

list(TRANSFORM WEYL_PORTABLE_SUITES REPLACE ".+" "../c/test_\\0.c" OUTPUT_VARIABLE sources)
foreach(source test_system.c ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE weyl_portable_support)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endforeach()

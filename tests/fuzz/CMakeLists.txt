# A project of its own, as libFuzzer needs clang.
cmake_minimum_required(VERSION 3.20)
project(weyl_fuzz LANGUAGES C CXX)
include(../../cmake/formats.cmake)
find_package(Threads REQUIRED)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_link_options(-fsanitize=fuzzer,address,undefined)
include_directories(../../include ../../src)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ../../src/base/*.c ../../src/os/*.c
     ../../src/io/*.c ../../src/io/*.cpp)
add_library(readers STATIC ${sources})
target_link_libraries(readers PUBLIC weyl_formats Threads::Threads m)

foreach(target table npz matlab number)
  add_executable(fuzz_${target} fuzz_${target}.c check_table.c)
  target_link_libraries(fuzz_${target} PRIVATE readers)
endforeach()

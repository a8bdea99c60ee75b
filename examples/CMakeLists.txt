# Builds the examples against an installed weyl: cmake -S examples -B build/examples
cmake_minimum_required(VERSION 3.20)
project(weyl_examples C)
find_package(weyl 0.1 REQUIRED COMPONENTS static)

add_executable(denoise denoise.c)
target_link_libraries(denoise PRIVATE weyl::weyl)

add_executable(estimate estimate.c)
target_link_libraries(estimate PRIVATE weyl::static m)

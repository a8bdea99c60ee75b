# weyl_io: the file formats. It takes src/base from libweyl.a, so link no weyl_core beside it.
include_guard(GLOBAL)
enable_language(CXX)
include(${CMAKE_CURRENT_LIST_DIR}/formats.cmake)

file(GLOB_RECURSE io_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/io/*.c
     ${PROJECT_SOURCE_DIR}/src/io/*.cpp ${PROJECT_SOURCE_DIR}/src/os/command/*.c)
add_library(weyl_io STATIC ${io_sources})
target_include_directories(weyl_io PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(weyl_io PUBLIC weyl_static PRIVATE weyl_formats)
set_target_properties(weyl_io PROPERTIES CXX_STANDARD 17 CXX_VISIBILITY_PRESET hidden)

add_executable(weyl_time_reading EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/bench/time_reading.c)
target_link_libraries(weyl_time_reading PRIVATE weyl_io)

# The weyl command, with its man page and shell completion.
include(cmake/io.cmake)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(command_libraries REQUIRED IMPORTED_TARGET popt jansson)

# Each cli/commands/NAME.c defines the command cli_NAME.
file(GLOB command_files CONFIGURE_DEPENDS cli/commands/*.c)
list(TRANSFORM command_files REPLACE ".*/([^/]*)\\.c$" "X(\\1)" OUTPUT_VARIABLE command_list)
list(JOIN command_list " " command_list)
file(CONFIGURE OUTPUT generated/command_list.h
     CONTENT "#define CLI_EACH_COMMAND(X) ${command_list}\n")

file(GLOB command_support CONFIGURE_DEPENDS cli/options/*.c cli/files/*.c cli/labels/*.c
     cli/results/*.c)
add_library(weyl_commands OBJECT ${command_support} ${command_files})
target_include_directories(weyl_commands PUBLIC cli PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(weyl_commands PUBLIC weyl_io PkgConfig::command_libraries Threads::Threads)

add_executable(weyl cli/main.c)
target_link_libraries(weyl PRIVATE weyl_commands)

add_executable(weyl_generate cli/generate/generate.c)
target_link_libraries(weyl_generate PRIVATE weyl_commands)
foreach(page weyl.1 weyl.bash)
  add_custom_command(OUTPUT ${page} COMMAND weyl_generate ${page} > ${page} DEPENDS weyl_generate)
endforeach()
add_custom_target(weyl_pages ALL DEPENDS weyl.1 weyl.bash)

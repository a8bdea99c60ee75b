# weyl_formats: the libraries that src/io needs.
include_guard(GLOBAL)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)
add_library(weyl_formats INTERFACE)
target_link_libraries(weyl_formats INTERFACE ZLIB::ZLIB PkgConfig::libzip ${CMAKE_DL_LIBS})

if(APPLE) # glibc and musl have it built in.
  target_link_libraries(weyl_formats INTERFACE iconv)
endif()

# Not linked but loaded on first use, from the file that linking would have chosen.
function(load_on_demand name)
  pkg_search_module(${name} REQUIRED ${ARGN})
  find_library(${name}_file ${name} HINTS ${${name}_LIBRARY_DIRS} REQUIRED)
  file(REAL_PATH ${${name}_file} file)
  get_filename_component(folder ${file} DIRECTORY)
  if(NOT APPLE) # There the file's own name has the version.
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${file} OUTPUT_VARIABLE headers)
  endif()
  if(headers MATCHES "SONAME +([^\n]+)")
    set(file ${folder}/${CMAKE_MATCH_1})
  endif()
  set_property(GLOBAL APPEND PROPERTY weyl_loaded_on_demand ${file})
  string(TOUPPER ${name} upper)
  target_compile_definitions(weyl_formats INTERFACE WEYL_${upper}_LIBRARY="${file}")
  target_include_directories(weyl_formats SYSTEM INTERFACE ${${name}_INCLUDE_DIRS})
endfunction()
load_on_demand(hdf5 hdf5-serial hdf5)
load_on_demand(lzf liblzf)
load_on_demand(matio matio)
load_on_demand(netcdf netcdf)

# weyl_core: the objects that the C libraries and the Python extension share. Each of those adds
# its own source of LAPACK routines.
include(CheckSymbolExists)
find_package(Threads REQUIRED)
set(system_libraries Threads::Threads ${CMAKE_DL_LIBS} m)

file(GLOB_RECURSE core_sources RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS src/*.c)
list(FILTER core_sources EXCLUDE REGEX "^src/(io|os/command)/|/kernel_set\\.c$|/lapack_linked\\.c$")
add_library(weyl_core OBJECT ${core_sources})
target_include_directories(weyl_core PUBLIC include src)
target_link_libraries(weyl_core PUBLIC ${system_libraries})

# One source, compiled once per instruction set. No other file gets these flags.
function(add_kernel_set name)
  add_library(weyl_kernels_${name} OBJECT src/kernels/kernel_set.c)
  target_include_directories(weyl_kernels_${name} PRIVATE include src)
  target_compile_definitions(weyl_kernels_${name} PRIVATE KERNEL_SET=weyl_kernels_${name})
  target_compile_options(weyl_kernels_${name} PRIVATE -ffp-contract=fast ${ARGN})
  target_sources(weyl_core INTERFACE $<TARGET_OBJECTS:weyl_kernels_${name}>)
  add_dependencies(weyl_core weyl_kernels_${name})
endfunction()

add_kernel_set(baseline)
check_symbol_exists(__x86_64__ "" WEYL_X86_64) # The target, which may not be this machine.
if(WEYL_X86_64)
  if(WIN32 AND CMAKE_C_COMPILER_ID STREQUAL GNU) # It cannot align the stack for wide vectors.
    set(unaligned -Wa,-muse-unaligned-vector-move)
  endif()
  add_kernel_set(avx2 -mavx2 -mfma ${unaligned})
  add_kernel_set(avx512 -mavx512f -mavx512dq -mavx512vl -mfma ${unaligned})
endif()

# weyl::weyl is the shared library. `COMPONENTS static` adds weyl::static, which needs the
# development files of LAPACK.
include(${CMAKE_CURRENT_LIST_DIR}/weyl-shared.cmake)
if("static" IN_LIST weyl_FIND_COMPONENTS)
  include(CMakeFindDependencyMacro)
  find_dependency(LAPACK)
  find_dependency(Threads)
  include(${CMAKE_CURRENT_LIST_DIR}/weyl-static.cmake)
endif()

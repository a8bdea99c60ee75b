# weyl::weyl is the shared library. `COMPONENTS static` adds weyl::static, which needs the
# development files of LAPACK and OpenMP.
include(${CMAKE_CURRENT_LIST_DIR}/weyl-shared.cmake)
if("static" IN_LIST weyl_FIND_COMPONENTS)
  include(CMakeFindDependencyMacro)
  find_dependency(LAPACK)
  find_dependency(OpenMP COMPONENTS C)
  include(${CMAKE_CURRENT_LIST_DIR}/weyl-static.cmake)
endif()

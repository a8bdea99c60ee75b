# `cpack` in the build folder makes a Debian package of what install.cmake lists.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The weyl authors" CACHE STRING "The package's maintainer: NAME <ADDRESS>")
set(CPACK_PACKAGE_DESCRIPTION
    "weyl finds the rank of a noisy matrix, removes the noise and says how far to
trust the result. It also whitens tables and finds canonical correlations.
This package has the command, the C library with its headers, and the manual.")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION math)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/package/triggers)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/package/arrange.cmake)

# Left to itself apt picks OpenBLAS's pthread build, whose threads compete with weyl's.
if(LAPACK_LIBRARIES MATCHES openblas)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libopenblas0-openmp)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS libopenblas-openmp-dev) # To link statically.
endif()
get_property(CPACK_WEYL_LOADED_ON_DEMAND GLOBAL PROPERTY weyl_loaded_on_demand)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/package/recommends.cmake)

include(CPack)

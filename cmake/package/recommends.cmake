# Recommends the packages of the libraries that are loaded on demand, which dpkg-shlibdeps cannot see.
execute_process(COMMAND dpkg-query --search ${CPACK_WEYL_LOADED_ON_DEMAND} OUTPUT_VARIABLE owners
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE ":[^\n]*" "" owners "${owners}")
string(REPLACE "\n" ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS "${owners}")

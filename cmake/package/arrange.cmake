# Gives the staged files the names and compression that Debian's policy asks for.
set(share ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share)
file(RENAME ${share}/doc/weyl/LICENSE ${share}/doc/weyl/copyright)
file(RENAME ${share}/doc/weyl/CHANGELOG.md ${share}/doc/weyl/changelog)
execute_process(COMMAND gzip -9n ${share}/man/man1/weyl.1 ${share}/doc/weyl/changelog
                COMMAND_ERROR_IS_FATAL ANY)

# weyl._core: the library's objects and every file of bindings, on Python's limited API.
find_package(Python REQUIRED COMPONENTS Interpreter Development.SABIModule)

file(GLOB binding_sources CONFIGURE_DEPENDS binding/*.c)
Python_add_library(_core MODULE USE_SABI 3.11 WITH_SOABI ${binding_sources})
target_link_libraries(_core PRIVATE weyl_core)
install(TARGETS _core DESTINATION weyl)

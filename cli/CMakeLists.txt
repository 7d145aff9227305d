# The command is an ordinary user of the shared library. It borrows one source file, for its suggestions.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(juml_cli ${sources} ${PROJECT_SOURCE_DIR}/src/base/spelling.c)
set_target_properties(juml_cli PROPERTIES OUTPUT_NAME juml)
target_include_directories(juml_cli PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(juml_cli SYSTEM PRIVATE ${JANSSON_INCLUDE_DIR})
target_link_libraries(juml_cli PRIVATE juml::juml ${JANSSON_LIBRARY} m)
install(TARGETS juml_cli)

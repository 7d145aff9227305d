# The command is an ordinary user of the shared library. It borrows one source file, for its suggestions.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/(main|manual/[a-z_]+)\\.c$")
add_library(juml_commands OBJECT ${sources} ${PROJECT_SOURCE_DIR}/src/base/spelling.c)
target_include_directories(juml_commands PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_include_directories(juml_commands SYSTEM PUBLIC ${JANSSON_INCLUDE_DIR})
target_link_libraries(juml_commands PUBLIC juml::juml ${JANSSON_LIBRARY} m)

add_executable(juml_cli main.c)
set_target_properties(juml_cli PROPERTIES OUTPUT_NAME juml)
target_link_libraries(juml_cli PRIVATE juml_commands)
install(TARGETS juml_cli)

if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
    add_subdirectory(manual)
endif()

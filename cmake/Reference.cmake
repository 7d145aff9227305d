# The reference of the C interface, from the comments in the headers. Only it needs Python.
find_package(Python3 3.9 QUIET COMPONENTS Interpreter)
if(NOT Python3_FOUND)
    message(STATUS "Building without the reference, which needs Python 3.9 or later.")
    return()
endif()

file(GLOB headers CONFIGURE_DEPENDS include/juml/*.h)
set(generator ${PROJECT_SOURCE_DIR}/tools/reference.py)
add_custom_command(OUTPUT reference.html DEPENDS ${generator} ${headers} VERBATIM
    COMMAND Python3::Interpreter ${generator} reference.html ${headers})
add_custom_target(reference DEPENDS reference.html)
add_dependencies(juml_cli reference) # building the product alone must give all that is installed
install(FILES ${PROJECT_BINARY_DIR}/reference.html TYPE DOC)

# What a wheel has beside the installed library, which pyproject.toml puts in juml/prefix.
find_package(Python REQUIRED COMPONENTS Interpreter)
add_custom_target(juml_stubs ALL BYPRODUCTS __init__.pyi VERBATIM
    COMMAND ${CMAKE_COMMAND} -E env JUML_LIBRARY=$<TARGET_FILE:juml>
            --modify PYTHONPATH=path_list_prepend:${CMAKE_CURRENT_SOURCE_DIR}
            ${Python_EXECUTABLE} -B -m juml._stubs ${CMAKE_CURRENT_BINARY_DIR}/__init__.pyi)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/__init__.pyi DESTINATION ${SKBUILD_PLATLIB_DIR}/juml)
install(FILES _juml_command.py DESTINATION ${SKBUILD_PLATLIB_DIR})

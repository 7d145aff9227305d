# The man page and the completion are printed by programs that read the command's own tables.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
foreach(program man_page completion)
    add_executable(juml_${program} ${program}.c)
    target_link_libraries(juml_${program} PRIVATE juml_commands)
endforeach()

set(logic ${CMAKE_CURRENT_SOURCE_DIR}/completion.bash)
add_custom_command(OUTPUT juml.1 DEPENDS juml_man_page VERBATIM COMMAND juml_man_page > juml.1)
add_custom_command(OUTPUT juml.bash DEPENDS juml_completion ${logic} VERBATIM
    COMMAND ${CMAKE_COMMAND} -E cat ${logic} > juml.bash
    COMMAND juml_completion >> juml.bash)
add_custom_target(juml_manual ALL DEPENDS juml.1 juml.bash)

install(FILES ${CMAKE_CURRENT_BINARY_DIR}/juml.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/juml.bash RENAME juml
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

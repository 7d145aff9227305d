# Each C file here is a program for bench/simgrid.py to run. It may use the core's internal headers.
file(GLOB programs CONFIGURE_DEPENDS *.c)

if(NOT JUML_SIMULATED) # only compiled, so that they keep up with the library and the linters see them
    add_library(juml_simulated OBJECT ${programs})
    target_link_libraries(juml_simulated PRIVATE juml_internal)
    return()
endif()

# The simulator loads a copy of the program for each rank, and looks for its main().
foreach(program ${programs})
    cmake_path(GET program STEM name)
    add_library(${name} MODULE ${program})
    set_target_properties(${name} PROPERTIES PREFIX "" SUFFIX "" C_VISIBILITY_PRESET default
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
    target_link_libraries(${name} PRIVATE juml_static juml_internal ${CMAKE_DL_LIBS})
    target_link_options(${name} PRIVATE LINKER:-z,defs LINKER:-Bsymbolic)
endforeach()

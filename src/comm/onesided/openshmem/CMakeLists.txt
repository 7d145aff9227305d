# The transport on the OpenSHMEM that comes with Open MPI. It is a module, so that nothing else depends on it.
option(JUML_OPENSHMEM "Build the OpenSHMEM module if the MPI library has one beside it" ON)
list(GET MPI_C_LIBRARIES 0 mpi_library)
cmake_path(GET mpi_library PARENT_PATH mpi_folder)
find_library(OPENSHMEM_LIBRARY oshmem PATHS ${mpi_folder} NO_DEFAULT_PATH)
find_path(OPENSHMEM_INCLUDE_DIR shmem.h PATHS ${MPI_C_INCLUDE_DIRS} NO_DEFAULT_PATH)
file(REAL_PATH ${mpi_library} mpi_library)
if(NOT JUML_OPENSHMEM OR NOT OPENSHMEM_LIBRARY OR NOT OPENSHMEM_INCLUDE_DIR OR mpi_library MATCHES mpich)
    return()
endif()

add_library(juml_openshmem MODULE openshmem.c)
target_link_libraries(juml_openshmem PRIVATE juml_internal ${OPENSHMEM_LIBRARY})
# The library takes all memory below `_end` for the program's symmetric variables. With the module's own `_end`, that
# would be whatever each rank happens to have mapped, and ranks that differ crash as they start.
target_link_options(juml_openshmem PRIVATE LINKER:--defsym=_end=1)
set_target_properties(juml_openshmem PROPERTIES PREFIX "" OUTPUT_NAME openshmem
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/juml)
install(TARGETS juml_openshmem LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/juml)
add_dependencies(juml_modules juml_openshmem)

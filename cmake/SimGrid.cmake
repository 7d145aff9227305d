# SimGrid's SMPI in the place of MPI, with the flags that its smpicc would pass.
find_path(SIMGRID_INCLUDE_DIR smpi/smpi.h)
find_library(SIMGRID_LIBRARY simgrid)
if(NOT SIMGRID_INCLUDE_DIR OR NOT SIMGRID_LIBRARY)
    message(FATAL_ERROR "juml cannot find SimGrid.\n  On Debian or Ubuntu:  sudo apt-get install libsimgrid-dev")
endif()
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_library(JANSSON_LIBRARY jansson REQUIRED)
find_path(JANSSON_INCLUDE_DIR jansson.h REQUIRED)

add_library(MPI::MPI_C INTERFACE IMPORTED)
target_include_directories(MPI::MPI_C INTERFACE ${SIMGRID_INCLUDE_DIR} ${SIMGRID_INCLUDE_DIR}/smpi)
target_compile_options(MPI::MPI_C INTERFACE -include smpi_helpers.h)
target_link_libraries(MPI::MPI_C INTERFACE ${SIMGRID_LIBRARY})
# The simulator's own malloc keeps books, and their time would count as ours.
target_compile_definitions(MPI::MPI_C INTERFACE JUML_SIMULATED SMPI_NO_OVERRIDE_MALLOC)

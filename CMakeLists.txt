cmake_minimum_required(VERSION 3.25)
project(juml VERSION 0.1.0 LANGUAGES C)

include(cmake/Compile.cmake)
option(JUML_TESTS "Build the test framework and the tests" ON)
option(JUML_SIMULATED "Build only the core and bench/simulated, for SimGrid's MPI" OFF)

if(JUML_SIMULATED)
    include(cmake/SimGrid.cmake)
    add_subdirectory(src)
    add_subdirectory(bench/simulated)
    return()
endif()

include(cmake/Dependencies.cmake)
add_subdirectory(src)
add_subdirectory(cli)

include(cmake/JumlTest.cmake)
if(JUML_TESTS)
    find_package(PkgConfig REQUIRED)
    pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
    enable_testing()
    add_subdirectory(src/testing)
    add_subdirectory(tests)
    add_subdirectory(bench/simulated)
endif()

include(cmake/Install.cmake)
include(cmake/PkgConfig.cmake)
include(cmake/Reference.cmake)
if(SKBUILD)
    add_subdirectory(python)
endif()

juml_one_host_environment(one_host)
add_custom_target(demo USES_TERMINAL VERBATIM
    COMMAND ${CMAKE_COMMAND} -E env ${one_host} MPIEXEC=${MPIEXEC_EXECUTABLE} ${PROJECT_SOURCE_DIR}/examples/demo.sh
            ${PROJECT_BINARY_DIR})

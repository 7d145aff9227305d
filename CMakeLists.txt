cmake_minimum_required(VERSION 3.25)
project(juml VERSION 0.1.0 LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
option(JUML_WERROR "Treat warnings as errors" OFF)
option(JUML_TESTS "Build the test framework and the tests" ON)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# An installed juml finds its own library, and the MPI and HDF5 that it was built with.
include(GNUInstallDirs)
set(CMAKE_INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR})
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# Results are defined to the bit, so the compiler must not fuse a multiplication with an addition by itself.
add_compile_options(-ffp-contract=off -fno-math-errno -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes
                    -Wmissing-prototypes $<$<BOOL:${JUML_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE)

find_package(MPI 3.1 REQUIRED COMPONENTS C)
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)

add_subdirectory(src)
add_subdirectory(cli)

include(cmake/JumlTest.cmake)
if(JUML_TESTS)
    find_package(PkgConfig REQUIRED)
    pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
    enable_testing()
    add_subdirectory(src/testing)
    add_subdirectory(tests)
endif()

include(cmake/Install.cmake)

juml_one_host_environment(one_host)
add_custom_target(demo USES_TERMINAL VERBATIM
    COMMAND ${CMAKE_COMMAND} -E env ${one_host} MPIEXEC=${MPIEXEC_EXECUTABLE} ${PROJECT_SOURCE_DIR}/examples/demo.sh
            ${PROJECT_BINARY_DIR})

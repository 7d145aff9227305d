# An application outside juml's tree, which test_install.py builds against an installation.
cmake_minimum_required(VERSION 3.25)
project(application LANGUAGES C)

find_package(juml 0.1 REQUIRED COMPONENTS static test)
enable_testing()

add_executable(rows rows.c)
target_link_libraries(rows PRIVATE juml::test)
juml_add_mpi_test(rows RANKS 1 3)

add_executable(version version.c)
target_link_libraries(version PRIVATE juml::juml_static)

add_executable(cluster ../../../examples/cluster.c)
target_link_libraries(cluster PRIVATE juml::juml)

# An application outside juml's tree, which conftest.py builds against an installation.
cmake_minimum_required(VERSION 3.25)
project(application LANGUAGES C)
enable_testing()

# The examples find juml by themselves. They are built here to pay for only one search for the compiler and MPI.
add_subdirectory(../../../examples examples)

find_package(juml 0.1 REQUIRED COMPONENTS static)
add_executable(version version.c)
target_link_libraries(version PRIVATE juml::juml_static)

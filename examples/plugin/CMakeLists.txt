# An estimator built outside juml's tree:
#     cmake -S . -B build -DCMAKE_PREFIX_PATH=/where/juml/is && cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.25)
project(fuzzy_cmeans LANGUAGES C)

find_package(juml 0.1 REQUIRED OPTIONAL_COMPONENTS test)

add_library(fuzzy_cmeans MODULE fuzzy_cmeans.c)
set_target_properties(fuzzy_cmeans PROPERTIES PREFIX "")
target_link_libraries(fuzzy_cmeans PRIVATE juml::juml m)

if(TARGET juml::test)
    enable_testing()
    add_executable(conformance conformance.c)
    target_compile_definitions(conformance PRIVATE PLUGIN="$<TARGET_FILE:fuzzy_cmeans>")
    target_link_libraries(conformance PRIVATE juml::test)
    juml_add_mpi_test(conformance RANKS 3)
endif()

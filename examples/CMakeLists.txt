# The C examples, built against an installed juml:
#     cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX
#     cmake --build build-examples && ctest --test-dir build-examples
cmake_minimum_required(VERSION 3.25)
project(juml_examples LANGUAGES C)

find_package(juml REQUIRED OPTIONAL_COMPONENTS test)

foreach(example classify cluster heat)
    add_executable(${example} ${example}.c)
    target_link_libraries(${example} PRIVATE juml::juml)
endforeach()

if(TARGET juml::test)
    enable_testing()
    add_executable(test_classify test_classify.c)
    target_link_libraries(test_classify PRIVATE juml::test)
    juml_add_mpi_test(test_classify)
endif()

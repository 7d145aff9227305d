add_library(juml_compare OBJECT compare.c problem.c recipes.c)
target_link_libraries(juml_compare PRIVATE juml_internal)
target_link_libraries(test_backend_kernels PRIVATE juml_compare)

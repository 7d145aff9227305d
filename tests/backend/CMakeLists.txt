add_library(juml_compare OBJECT compare.c learners.c neighbours.c problem.c recipes.c trees.c)
target_link_libraries(juml_compare PRIVATE juml_internal)
target_link_libraries(test_backend_kernels PRIVATE juml_compare)
target_link_libraries(test_backend_devices PRIVATE juml_compare)
target_sources(test_backend_cache PRIVATE ${PROJECT_SOURCE_DIR}/src/backend/gpu/opencl/cache.c)

add_library(juml_without_mpi OBJECT without_mpi.c) # tools/arm.sh builds it for Arm
target_link_libraries(juml_without_mpi PRIVATE juml_internal)

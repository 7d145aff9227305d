# The few files of the library that the tools need, none of which knows of MPI or OpenMP.
set(library base/error.c base/limbs.c base/memory.c base/random.c base/text.c base/types.c backend/filter.c
    backend/cpu/portable.c backend/cpu/portable_layers.c backend/cpu/portable_trees.c backend/gpu/gpu.c
    backend/gpu/histograms.c backend/gpu/layers.c backend/gpu/memory.c backend/gpu/modules.c
    backend/gpu/neighbours.c backend/gpu/pass.c)
set(comparison compare.c learners.c neighbours.c problem.c recipes.c trees.c)
list(TRANSFORM library PREPEND ${root}/src/)
list(TRANSFORM comparison PREPEND ${root}/tests/backend/)

if(alone)
    add_library(juml_gpu_tools STATIC ${library} ${comparison})
    target_compile_definitions(juml_gpu_tools PRIVATE JUML_LIBRARY_FOLDER="lib")
    target_link_libraries(juml_gpu_tools PUBLIC Threads::Threads ${CMAKE_DL_LIBS} m)
    add_dependencies(juml_gpu_tools juml_modules)
    set(support juml_gpu_tools)
else()
    set(support juml_compare juml_static m)
endif()

foreach(tool selftest benchmark)
    add_executable(juml-gpu-${tool} ${tool}.c choose.c)
    target_include_directories(juml-gpu-${tool} PRIVATE ${root}/tests)
    target_link_libraries(juml-gpu-${tool} PRIVATE ${support})
endforeach()
configure_file(torch_steps.py ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/torch_steps.py COPYONLY)

if(alone)
    foreach(module IN LISTS modules)
        string(REPLACE juml_ "" backend ${module})
        add_test(NAME ${backend} COMMAND juml-gpu-selftest ${backend})
    endforeach()
endif()

# The device modules, with a self-test and a benchmark. This folder also builds alone, without MPI or HDF5:
#     cmake -S src/backend/gpu -B build-gpu && cmake --build build-gpu && ctest --test-dir build-gpu
cmake_minimum_required(VERSION 3.22)
cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../../..)
set(alone OFF)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    set(alone ON)
    project(juml_gpu LANGUAGES C)
    include(${root}/cmake/Compile.cmake)
    find_package(Threads REQUIRED)
    enable_testing()
endif()

option(JUML_OPENCL "Build the OpenCL module if its headers are found" ON)
option(JUML_CUDA "Build the CUDA module if nvcc is found" ON)
include_directories(${root}/include ${root}/src)
set(modules "")

macro(add_module name)
    add_library(juml_${name} MODULE ${ARGN})
    set_target_properties(juml_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/juml)
    install(TARGETS juml_${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/juml)
    list(APPEND modules juml_${name})
endmacro()

if(JUML_OPENCL)
    find_package(OpenCL)
endif()
if(JUML_OPENCL AND OpenCL_FOUND)
    set(kernels dialect.h ../../formulas.h job.h rows.cl columns.cl layers.cl measures.cl neighbours.cl probe.cl search.cl
        seeds.cl trees.cl)
    list(TRANSFORM kernels PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/kernels/)
    list(JOIN kernels , files)
    add_custom_command(OUTPUT source.c DEPENDS ${kernels} opencl/embed.cmake VERBATIM
        COMMAND ${CMAKE_COMMAND} -DFILES=${files} -DOUTPUT=source.c -P ${CMAKE_CURRENT_SOURCE_DIR}/opencl/embed.cmake)
    add_module(opencl opencl/cache.c opencl/devices.c opencl/opencl.c opencl/program.c source.c)
    target_link_libraries(juml_opencl PRIVATE OpenCL::OpenCL Threads::Threads)
endif()

if(JUML_CUDA)
    include(CheckLanguage)
    check_language(CUDA)
endif()
if(JUML_CUDA AND CMAKE_CUDA_COMPILER)
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_version)
    string(REGEX REPLACE ".*release ([0-9.]+).*" "\\1" nvcc_version "${nvcc_version}")
    if(NOT nvcc_version VERSION_GREATER_EQUAL 11.8)
        message(WARNING "The cuda back end is left out: it needs nvcc 11.8 or later.")
    endif()
endif()
if(nvcc_version VERSION_GREATER_EQUAL 11.8)
    set(CMAKE_CUDA_ARCHITECTURES 80-real 90 CACHE STRING "Code for sm_80 and sm_90, and PTX for later GPUs")
    enable_language(CUDA)
    add_module(cuda cuda/cuda.cu)
    # The flags of the C compiler are not nvcc's. Results are defined to the bit, so it must not fuse either.
    set_target_properties(juml_cuda PROPERTIES CUDA_VISIBILITY_PRESET hidden CUDA_RUNTIME_LIBRARY Static
                          COMPILE_OPTIONS -fmad=false LINK_OPTIONS LINKER:--exclude-libs,ALL)
    if(JUML_WERROR)
        target_compile_options(juml_cuda PRIVATE -Werror=all-warnings
                               -Xptxas=--warn-on-spills,--warn-on-local-memory-usage,--warning-as-error)
    endif()
endif()

add_custom_target(juml_modules)
if(modules)
    add_dependencies(juml_modules ${modules})
elseif(alone)
    message(FATAL_ERROR "Neither nvcc nor OpenCL's headers were found.")
endif()

if(alone OR JUML_TESTS)
    add_subdirectory(tools)
endif()

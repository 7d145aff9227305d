# What the library's own sources compile with.
add_library(juml_internal INTERFACE)
target_include_directories(juml_internal INTERFACE ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(juml_internal INTERFACE MPI::MPI_C OpenMP::OpenMP_C Threads::Threads m)

# Each folder uses only those before it. The core needs MPI, OpenMP and, for tuning profiles, Jansson.
set(core_folders base comm comm/* topology mapping backend backend/cpu backend/gpu context data blocks blocks/* estimator
    algorithms/* selection machine machine/*)
list(TRANSFORM core_folders APPEND /*.c OUTPUT_VARIABLE core_patterns)
file(GLOB core_sources CONFIGURE_DEPENDS ${core_patterns})
add_library(juml_core OBJECT ${core_sources})
target_link_libraries(juml_core PRIVATE juml_internal)
target_include_directories(juml_core SYSTEM PRIVATE ${JANSSON_INCLUDE_DIR})
target_compile_definitions(juml_core PRIVATE JUML_HAS_JANSSON JUML_LIBRARY_FOLDER="${CMAKE_INSTALL_LIBDIR}")
set(objects $<TARGET_OBJECTS:juml_core>)

# Scotch is loaded on first use, and the mapper goes on without it.
find_library(SCOTCH_LIBRARY scotch)
cmake_path(GET SCOTCH_LIBRARY PARENT_PATH scotch_folder)
find_path(SCOTCH_INCLUDE_DIR scotch.h HINTS ${scotch_folder}/../include PATH_SUFFIXES scotch)
if(SCOTCH_LIBRARY AND SCOTCH_INCLUDE_DIR)
    file(STRINGS ${SCOTCH_INCLUDE_DIR}/scotch.h scotch_is_recent REGEX SCOTCH_contextOptionSetNum)
endif()
if(scotch_is_recent)
    file(REAL_PATH ${SCOTCH_LIBRARY} scotch_file) # the sizes of its structures change with any release
    set_source_files_properties(topology/scotch.c PROPERTIES COMPILE_OPTIONS -isystem${SCOTCH_INCLUDE_DIR}
                                COMPILE_DEFINITIONS JUML_SCOTCH_LIBRARY="${scotch_file}")
else()
    message(WARNING "Building without Scotch 7, so juml map will lack recursive bisection.")
endif()

# One source gives the vector kernels of each instruction set; the library chooses among them when it runs.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set(instruction_sets avx2 avx512)
    set(avx2_flags -mavx2 -mfma)
    set(avx512_flags ${avx2_flags} -mavx512f -mavx512dq -mavx512bw -mavx512vl -mavx512vnni)
    target_compile_definitions(juml_core PRIVATE JUML_X86_KERNELS)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
    set(instruction_sets neon)
    target_compile_definitions(juml_core PRIVATE JUML_ARM_KERNELS)
endif()
# This changes no result, but lets the compiler turn the formulas' conditions into vector masks.
set_source_files_properties(backend/cpu/vector/layers.c PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
foreach(set IN LISTS instruction_sets)
    add_library(juml_${set} OBJECT backend/cpu/vector/vector.c backend/cpu/vector/layers.c)
    target_compile_options(juml_${set} PRIVATE ${${set}_flags})
    target_link_libraries(juml_${set} PRIVATE juml_internal)
    list(APPEND objects $<TARGET_OBJECTS:juml_${set}>)
endforeach()

if(JUML_SIMULATED) # static, so that each simulated rank has variables of its own
    add_library(juml_static STATIC ${objects})
    target_link_libraries(juml_static PRIVATE ${JANSSON_LIBRARY})
    return()
endif()

add_subdirectory(backend/gpu)
add_subdirectory(comm/onesided/openshmem)
add_subdirectory(formats)
list(APPEND objects $<TARGET_OBJECTS:juml_formats>)

add_library(juml SHARED ${objects})
add_library(juml_static STATIC ${objects})
set_target_properties(juml PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR})
if(NOT SKBUILD) # a wheel has no links, and would hold a copy for each name
    set_target_properties(juml PROPERTIES VERSION ${PROJECT_VERSION})
endif()
set_target_properties(juml_static PROPERTIES OUTPUT_NAME juml)
foreach(library juml juml_static)
    add_library(juml::${library} ALIAS ${library})
    target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    target_link_libraries(${library} PUBLIC MPI::MPI_C PRIVATE OpenMP::OpenMP_C Threads::Threads m ${CMAKE_DL_LIBS}
                          ${JANSSON_LIBRARY} ${format_libraries})
    add_dependencies(${library} juml_modules)
endforeach()

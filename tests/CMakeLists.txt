set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

if(CMAKE_BUILD_TYPE STREQUAL "Sanitize")
    set(sanitizer_support sanitizers.c)
    target_sources(juml_cli PRIVATE ${sanitizer_support})
endif()

# cmocka 2 deprecates assert_in_range() for a name that cmocka 1 lacks.
if(CMOCKA_VERSION VERSION_GREATER_EQUAL 2)
    add_compile_options(-Wno-deprecated-declarations)
endif()

# The tests keep compiled kernels to themselves. PoCL would compile each a second time, on every rank at once.
set(JUML_TEST_CACHE ${PROJECT_BINARY_DIR}/cache CACHE PATH "Where the tests keep compiled kernels")
list(APPEND JUML_TEST_ENVIRONMENT JUML_CACHE=${JUML_TEST_CACHE} POCL_CACHE_DIR=${JUML_TEST_CACHE}/pocl
     POCL_WORK_GROUP_SPECIALIZATION=0)

# Each program takes in the whole library, which the usual linker needs four times as long for.
include(CheckLinkerFlag)
check_linker_flag(C -fuse-ld=gold JUML_HAS_GOLD)

function(add_test_program target source)
    add_executable(${target} ${source} ${sanitizer_support})
    target_link_options(${target} PRIVATE $<$<BOOL:${JUML_HAS_GOLD}>:-fuse-ld=gold>)
    target_link_libraries(${target} PRIVATE juml_test_objects juml_static juml_internal HDF5::HDF5 ZLIB::ZLIB)
    target_include_directories(${target} SYSTEM PRIVATE ${NETCDF_INCLUDE_DIR})
    target_compile_definitions(${target} PRIVATE JUML_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endfunction()

# FOLDER/test_NAME.c becomes the program test_FOLDER_NAME.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c)
foreach(source IN LISTS sources)
    string(REGEX REPLACE "^(.*)/test_(.*)\\.c$" "test_\\1_\\2" target ${source})
    string(REPLACE / _ target ${target})
    add_test_program(${target} ${source})
    set(ranks ${JUML_TEST_RANKS})
    if(target STREQUAL test_estimator_faults)
        set(ranks 2) # faults strike only the first and the last
    elseif(target MATCHES "^test_(comm_plans|machine_tuner)$")
        set(ranks 1) # it sends nothing
    elseif(target STREQUAL test_comm_methods AND 7 IN_LIST ranks)
        set(ranks 5 17) # it tries every smaller number too
    elseif(target MATCHES "^test_comm_(stream|onesided)$" AND 7 IN_LIST ranks)
        set(ranks 2 5 17) # so do these
    elseif(target MATCHES "^test_(topology_topology|mapping_map)$")
        set(ranks 1) # these send nothing
    elseif(target STREQUAL test_mapping_reorder)
        list(GET ranks -1 ranks) # only many ranks have a bad order
    elseif(target MATCHES "^test_(backend|base)_")
        set(ranks 3) # these deal their cases to the ranks, so other counts would repeat them
    elseif(target STREQUAL test_machine_doctor)
        set(ranks 3) # the command's tests try other counts
    endif()
    juml_add_mpi_test(${target} RANKS ${ranks})
    # Ranks spend most of a short test starting up, so several tests share the cores well.
    list(TRANSFORM ranks PREPEND ${target}. OUTPUT_VARIABLE tests)
    # But ranks that meet thousands of times would spin while another test has the core that one of them needs.
    # These take all the three places that two cores get.
    set_tests_properties(${tests} PROPERTIES PROCESSORS 1)
    if(target MATCHES "conformance|faults|blocks_sets|comm_stream")
        set(crowded ${tests})
        list(REMOVE_ITEM crowded ${target}.1)
        set_property(TEST ${crowded} PROPERTY PROCESSORS 3)
    endif()
    if(target MATCHES "faults|many_rows")
        set_tests_properties(${tests} PROPERTIES LABELS long)
    endif()
    if(17 IN_LIST ranks)
        set_tests_properties(${target}.17 PROPERTIES LABELS long)
    elseif(7 IN_LIST ranks AND target MATCHES "^test_(estimator|formats)_")
        set_tests_properties(${target}.7 PROPERTIES LABELS long)
    endif()
    # Each rank would load a driver, and what a device does on its own rank does not change with their number.
    foreach(count 2 7)
        if(count IN_LIST ranks AND NOT target STREQUAL test_estimator_faults)
            set_property(TEST ${target}.${count} APPEND PROPERTY ENVIRONMENT JUML_TEST_BACKENDS=cpu)
        endif()
    endforeach()
endforeach()

add_test_program(failing testing/failing.c)

# The Python tests run these; the second they build for SimGrid.
add_executable(reducer comm/reducer.c ${sanitizer_support})
add_library(sender OBJECT comm/sender.c)
target_link_libraries(reducer PRIVATE MPI::MPI_C)
target_link_libraries(sender PRIVATE juml_internal)

set(JUML_PYTHON ${PROJECT_SOURCE_DIR}/.venv/bin/python CACHE FILEPATH "A Python with the test packages")
set(environment ${JUML_TEST_ENVIRONMENT} JUML=${PROJECT_BINARY_DIR}/bin/juml JUML_MPIEXEC=${MPIEXEC_EXECUTABLE})
# Else a caller's setting could have every process compile the tests and the package again.
list(APPEND environment PYTHONDONTWRITEBYTECODE=)

# Its cost starts it first. It then runs while the first C test has the driver compile the kernels, on one core.
function(add_pytest name)
    add_test(NAME ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
             COMMAND ${JUML_PYTHON} -m pytest --numprocesses 2 --junit-xml ${PROJECT_BINARY_DIR}/${name}.xml ${ARGN})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 900 PROCESSORS 2 COST 1000)
endfunction()
add_pytest(pytest)
add_pytest(pytest_long -m long --dist loadfile) # the packaging tests share their builds
set_tests_properties(pytest_long PROPERTIES LABELS long)

add_subdirectory(backend)

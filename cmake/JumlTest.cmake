# juml_add_mpi_test(<target> [RANKS <count>...] [TIMEOUT <seconds>] [ARGUMENTS <argument>...])
#
# Registers the executable <target> with CTest once per rank count, as <target>.<count>.

set(JUML_TEST_RANKS 1 2 3 7 CACHE STRING "The rank counts of a test that names none")
set(JUML_TEST_TIMEOUT 120 CACHE STRING "The seconds after which a test that names none counts as hung")

# Lets any number of ranks share any number of cores on one host, also as root, and fail without delay.
function(juml_one_host_environment result)
    # Loading hwloc's plug-ins, with X11 and ICU behind them, would be a fifth of each rank's start.
    set(settings OMP_WAIT_POLICY=passive HWLOC_COMPONENTS=-opencl,-gl,-pci,-linuxio HWLOC_PLUGINS_PATH=/dev/null
        OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1 OMPI_MCA_mpi_yield_when_idle=1)
    execute_process(COMMAND ${MPIEXEC_EXECUTABLE} --version OUTPUT_VARIABLE version ERROR_QUIET)
    if(version MATCHES "\\((OpenRTE|Open MPI)\\) [1-4]\\.")
        list(APPEND settings OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo
             OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
             OMPI_MCA_orte_execute_quiet=1 OMPI_MCA_odls_base_sigkill_timeout=0)
    elseif(version MATCHES "HYDRA") # MPICH
        list(APPEND settings HYDRA_IFACE=lo UCX_TLS=self,sm MPIR_CVAR_ENABLE_HEAVY_YIELD=1)
    else()
        list(APPEND settings OMPI_MCA_btl=self,sm PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
             PRTE_MCA_hwloc_default_binding_policy=none)
    endif()
    set(${result} ${settings} PARENT_SCOPE)
endfunction()

if(NOT DEFINED JUML_TEST_ENVIRONMENT)
    juml_one_host_environment(JUML_TEST_ENVIRONMENT)
endif()

function(juml_add_mpi_test target)
    cmake_parse_arguments(PARSE_ARGV 1 test "" TIMEOUT "RANKS;ARGUMENTS")
    if(test_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "juml_add_mpi_test does not know ${test_UNPARSED_ARGUMENTS}")
    endif()
    if(NOT test_RANKS)
        set(test_RANKS ${JUML_TEST_RANKS})
    endif()
    if(NOT test_TIMEOUT)
        set(test_TIMEOUT ${JUML_TEST_TIMEOUT})
    endif()
    foreach(ranks IN LISTS test_RANKS)
        add_test(NAME ${target}.${ranks}
                 COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS}
                         $<TARGET_FILE:${target}> ${MPIEXEC_POSTFLAGS} ${test_ARGUMENTS})
        # Launchers of Open MPI 4 that start together would race to make and remove one folder.
        set(folder ${CMAKE_CURRENT_BINARY_DIR}/launchers/${target}.${ranks})
        file(MAKE_DIRECTORY ${folder})
        set_tests_properties(${target}.${ranks} PROPERTIES PROCESSORS ${ranks} TIMEOUT ${test_TIMEOUT}
                             ENVIRONMENT "${JUML_TEST_ENVIRONMENT};OMPI_MCA_orte_tmpdir_base=${folder}")
    endforeach()
endfunction()

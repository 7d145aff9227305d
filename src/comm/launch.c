#include "comm/launch.h"

#include "base/memory.h"
#include "base/text.h"
#include "comm/platform.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The first of the variables that holds a count; 0 if none does. */
static int announced(const char *const *variables)
{
    for (; *variables; variables++) {
        const char *text = getenv(*variables);
        int64_t count = 0;
        if (text && juml_parse_integer(text, &count) && count > 0 && count <= INT_MAX)
            return (int)count;
    }
    return 0;
}

/* Slurm's count is that of the step: a batch script that runs a program by itself has none. */
static int launched_ranks(void)
{
    return announced((const char *const[]){"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS", NULL});
}

int juml_launch_host_ranks(void)
{
    return announced((const char *const[]){"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", NULL});
}

/* Finalising waits for all ranks. One that is giving up must not wait, so that the launcher ends the rest. */
static void finalize_on_success(int exit_status, void *unused)
{
    (void)unused;
    int finalized = 0;
    MPI_Finalized(&finalized);
    if (exit_status == 0 && !finalized)
        MPI_Finalize();
}

static int64_t count_variables(void)
{
    int64_t count = 0;
    while (environ && environ[count])
        count++;
    return count;
}

static bool has_variable(char *const *entries, const char *entry)
{
    for (; *entries; entries++)
        if (strncmp(*entries, entry, strcspn(entry, "=") + 1) == 0)
            return true;
    return false;
}

/* A child process would inherit them, and a launcher among those take itself for part of this job. */
static void unset_new_variables(char *const *before)
{
    for (int64_t i = count_variables() - 1; i >= 0; i--) {
        char name[256];
        (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(environ[i], "="), environ[i]);
        if (!has_variable(before, environ[i]))
            unsetenv(name);
    }
}

/* Alone, Open MPI would spend half a second on a daemon, networks and devices, and jobs that start together
 * would remove one folder from under each other. */
static void take_shortcuts(void)
{
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
    setenv("OMPI_MCA_pml", "ob1", 0);
    setenv("OMPI_MCA_btl", "self", 0);
    setenv("HWLOC_COMPONENTS", "-opencl,-gl,-cuda,-nvml,-rsmi,-levelzero,-pci,-linuxio", 0);
}

static juml_status choose_thread_level(int *level)
{
    static const char *const names[] = {"single", "funneled", "serialized", "multiple"};
    const int levels[] = {MPI_THREAD_SINGLE, MPI_THREAD_FUNNELED, MPI_THREAD_SERIALIZED, MPI_THREAD_MULTIPLE};
    const char *wish = getenv("JUML_THREAD_LEVEL");
    for (size_t i = 0; i < sizeof levels / sizeof *levels; i++) {
        *level = levels[i];
        if (strcmp(wish ? wish : "serialized", names[i]) == 0)
            return JUML_OK;
    }
    return juml_fail(JUML_ERROR_ARGUMENT,
                     "JUML_THREAD_LEVEL is single, funneled, serialized or multiple, not '%s'", wish);
}

static juml_status start(void)
{
    int level = 0;
    JUML_TRY(choose_thread_level(&level));
    char **before = NULL;
    if (launched_ranks() == 0 && !getenv("PMIX_RANK") && !getenv("PMI_RANK")) {
        JUML_TRY(JUML_NEW(before, count_variables() + 1));
        for (int64_t i = count_variables() - 1; i >= 0; i--)
            before[i] = environ[i];
        take_shortcuts();
    }
    int provided = 0;
    const int code = MPI_Init_thread(NULL, NULL, level, &provided);
    if (before)
        unset_new_variables(before);
    free((void *)before);
    if (code != MPI_SUCCESS)
        return juml_fail(JUML_ERROR_MPI, "MPI could not start (error %d)", code);
    if (on_exit(finalize_on_success, NULL) != 0)
        return juml_fail(JUML_ERROR_MEMORY, "out of memory while starting MPI");
    return JUML_OK;
}

juml_status juml_launch_mpi(void)
{
    int initialized = 0;
    int finalized = 0;
    MPI_Initialized(&initialized);
    MPI_Finalized(&finalized);
    if (finalized)
        return juml_fail(JUML_ERROR_MPI, "MPI has been finalised and cannot start again");
    if (!initialized)
        JUML_TRY(start());

    int ranks = 0;
    JUML_TRY(juml_mpi_check(MPI_Comm_size(MPI_COMM_WORLD, &ranks)));
    if (ranks == 1 && launched_ranks() > 1)
        return juml_fail(
            JUML_ERROR_MPI,
            "the launcher started %d separate jobs instead of one job of %d ranks, so it belongs to "
            "another MPI; use the mpirun of %s",
            launched_ranks(), launched_ranks(), juml_make_of_mpi().name);
    return JUML_OK;
}

/* Part of every program of the sanitize preset. It lets LeakSanitizer tell juml's leaks from those of MPI and
 * the OpenCL driver without slow stack traces, which would add seconds to each run. */
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>
#include <stdbool.h>
#include <stdlib.h>

/* To suppress even one leak, LeakSanitizer reads the debugging information of every library, which takes
 * three times as long as a short run. So what MPI allocates while it starts and ends, or on its own threads,
 * does not count as a leak to begin with. */
static _Thread_local bool is_starting_mpi;

typedef struct thread_start {
    void *(*function)(void *);
    void *argument;
} thread_start;

static void *run_unwatched(void *block)
{
    const thread_start start = *(thread_start *)block;
    free(block);
    __lsan_disable();
    void *result = start.function(start.argument);
    __lsan_enable();
    return result;
}

#pragma GCC visibility push(default)

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *),
                   void *argument)
{
    __typeof__(pthread_create) *create = __extension__(__typeof__(create)) dlsym(RTLD_NEXT, "pthread_create");
    thread_start *start = is_starting_mpi ? malloc(sizeof *start) : NULL;
    if (!start)
        return create(thread, attributes, function, argument);
    *start = (thread_start){function, argument};
    return create(thread, attributes, run_unwatched, start);
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    __lsan_disable();
    is_starting_mpi = true;
    const int code = PMPI_Init_thread(argc, argv, required, provided);
    is_starting_mpi = false;
    __lsan_enable();
    return code;
}

int MPI_Finalize(void)
{
    __lsan_disable();
    const int code = PMPI_Finalize();
    __lsan_enable();
    return code;
}

/* The leaks of a plug-in that has been unloaded have no name to be suppressed by. */
int dlclose(void *handle)
{
    (void)handle;
    return 0;
}

/* A quick trace ends at strdup() and vasprintf(), before it reaches MPI. juml uses juml_allocate() instead.
 */
const char *__lsan_default_suppressions(void)
{
    return "leak:libmpi.so\nleak:libopen-pal.so\nleak:libopen-rte.so\nleak:libpmix.so\nleak:libevent\n"
           "leak:libmca_\nleak:/mca_\nleak:libhwloc.so\nleak:/hwloc_\nleak:strdup\nleak:vasprintf\n"
           "leak:libpocl\nleak:libLLVM\nleak:libclang-cpp\n"
           "leak:liblaszip\nleak:libstdc++\n" /* it loses 72 bytes with each decoder of layers */
           "leak:libhdf5\n";                  /* it loses a header whose checksum is wrong */
}

const char *__lsan_default_options(void)
{
    return "print_suppressions=0";
}

/* A test that expects juml to fail with exit status 1 must not accept a sanitizer's report.
 * GCC 12 guesses the extent of a plug-in's thread-local storage from its address, and the search for leaks
 * crashes when the guess is wrong.
 * The quarantine still spans many fits of a test. At its default, 256 MB, each rank keeps touching new pages.
 */
const char *__asan_default_options(void)
{
    return "allocator_may_return_null=1:exitcode=99:intercept_tls_get_addr=0:quarantine_size_mb=32";
}

/* Part of every program of the sanitize preset. It lets LeakSanitizer tell juml's leaks from those of MPI and
 * the OpenCL driver without slow stack traces, which would add seconds to each run. */
#include <dlfcn.h>
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>

#pragma GCC visibility push(default)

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
 * crashes when the guess is wrong. */
const char *__asan_default_options(void)
{
    return "allocator_may_return_null=1:exitcode=99:intercept_tls_get_addr=0";
}

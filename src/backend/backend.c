#include "backend/backend.h"

#include "backend/cpu/cpu.h"
#include "base/integers.h"

#include <stdlib.h>

const char *juml_backend_name(juml_backend backend)
{
    static const char *const names[] = {"cpu", "opencl", "cuda", "gpu"};
    return (unsigned)backend < JUML_LENGTH(names) ? names[backend] : NULL;
}

juml_status juml_device_open(juml_backend backend, int host_rank, juml_device **device)
{
    (void)host_rank;
    *device = NULL;
    if (!juml_backend_name(backend))
        return juml_fail(JUML_ERROR_ARGUMENT, "%d is not a back end", (int)backend);
    if (backend != JUML_BACKEND_CPU)
        return juml_fail(JUML_ERROR_BACKEND, "the %s back end is not available; available: cpu",
                         juml_backend_name(backend));
    return juml_cpu_open(getenv("JUML_CPU_KERNELS"), device);
}

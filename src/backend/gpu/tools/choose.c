#include "choose.h"

#include "backend/gpu/modules.h"

#include <stdio.h>

juml_status open_named(const char *backend, juml_device **device)
{
    const bool is_cuda = strcmp(backend, "cuda") == 0;
    if (!is_cuda && strcmp(backend, "opencl") != 0)
        return juml_fail(JUML_ERROR_ARGUMENT, "the back end is opencl or cuda, not '%s'", backend);
    const gpu_module *module = juml_gpu_module(is_cuda ? JUML_BACKEND_CUDA : JUML_BACKEND_OPENCL);
    JUML_TRY(juml_gpu_open_best(module, 0, 1, device));
    if (*device)
        return JUML_OK;
    const char *problem = module->count > 0 ? module->devices[0].problem : module->problem;
    return juml_fail(JUML_ERROR_BACKEND, "the %s back end is not available: %s", backend,
                     *problem ? problem : "no device matches JUML_DEVICE");
}

int conclude(juml_status status)
{
    if (status != JUML_OK)
        (void)fprintf(stderr, "error: %s\n", juml_last_error());
    return status == JUML_OK ? 0 : status == JUML_ERROR_ARGUMENT ? 2 : 1;
}

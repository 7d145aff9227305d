#include "backend/backend.h"

#include "backend/cpu/cpu.h"
#include "backend/gpu/modules.h"
#include "base/error.h"
#include "base/integers.h"

#include <juml/context.h>

#include <stdio.h>
#include <stdlib.h>

const char *juml_backend_name(juml_backend backend)
{
    static const char *const names[] = {"cpu", "opencl", "cuda", "gpu"};
    return (unsigned)backend < JUML_LENGTH(names) ? names[backend] : NULL;
}

static juml_status open_cpu(juml_device **device)
{
    return juml_cpu_open(getenv("JUML_CPU_KERNELS"), device);
}

static void list_cpu(juml_device_handler *handler, void *user)
{
    juml_device *device = NULL;
    const bool usable = open_cpu(&device) == JUML_OK;
    handler(user, &(juml_device_info){.backend = JUML_BACKEND_CPU,
                                      .name = usable ? device->name : NULL,
                                      .problem = usable ? NULL : juml_last_error()});
    if (usable)
        device->kernels->close(device);
}

static void list_module(const gpu_module *module, juml_device_handler *handler, void *user)
{
    if (module->count == 0)
        handler(user, &(juml_device_info){.backend = module->backend, .problem = module->problem});
    for (const gpu_facts *facts = module->devices; facts < module->devices + module->count; facts++)
        handler(user, &(juml_device_info){.backend = module->backend,
                                          .name = facts->name,
                                          .problem = *facts->problem ? facts->problem : NULL,
                                          .is_gpu = facts->kind != GPU_PROCESSOR,
                                          .memory = facts->memory});
}

void juml_list_devices(juml_device_handler *handler, void *user)
{
    list_cpu(handler, user);
    list_module(juml_gpu_module(JUML_BACKEND_OPENCL), handler, user);
    list_module(juml_gpu_module(JUML_BACKEND_CUDA), handler, user);
}

typedef struct survey {
    juml_backend wanted;
    char available[JUML_MESSAGE_SIZE / 2], problems[JUML_MESSAGE_SIZE / 2];
} survey;

static void survey_device(void *user, const juml_device_info *device)
{
    survey *self = user;
    const char *backend = juml_backend_name(device->backend);
    const bool is_wanted = self->wanted == device->backend || self->wanted == JUML_BACKEND_GPU;
    char *text = device->problem ? self->problems : self->available;
    const size_t used = strlen(text), room = sizeof self->available - used;
    if (device->problem && is_wanted)
        (void)snprintf(text + used, room, " (%s: %s)", device->name ? device->name : backend,
                       device->problem);
    else if (device->backend == JUML_BACKEND_CPU)
        (void)snprintf(self->available, sizeof self->available, "%s", backend);
    else if (!device->problem)
        (void)snprintf(text + used, room, ", %s on %s%s", backend, device->name,
                       device->is_gpu ? "" : " (not a GPU)");
}

static juml_status refuse(juml_backend backend)
{
    survey found = {.wanted = backend};
    juml_list_devices(survey_device, &found);
    const char *name = getenv("JUML_DEVICE");
    return juml_fail(JUML_ERROR_BACKEND, "the %s back end is not available%s%s%s; available: %s",
                     juml_backend_name(backend), name && *name ? " with JUML_DEVICE=" : "", name ? name : "",
                     found.problems, found.available);
}

juml_backend juml_backend_resolve(juml_backend backend)
{
    const juml_backend best_first[] = {JUML_BACKEND_CUDA, JUML_BACKEND_OPENCL};
    for (int kind = GPU_DISCRETE; kind > GPU_PROCESSOR && backend == JUML_BACKEND_GPU; kind--)
        for (int i = 0; i < JUML_LENGTH(best_first); i++)
            if (juml_gpu_offers(juml_gpu_module(best_first[i]), kind))
                return best_first[i];
    return backend;
}

juml_status juml_device_open(juml_backend backend, int turn, int turns, juml_device **device)
{
    *device = NULL;
    if (!juml_backend_name(backend))
        return juml_fail(JUML_ERROR_ARGUMENT, "%d is not a back end", (int)backend);
    if (backend == JUML_BACKEND_CPU)
        return open_cpu(device);
    if (backend != JUML_BACKEND_GPU)
        JUML_TRY(juml_gpu_open_best(juml_gpu_module(backend), turn, turns, device));
    return *device ? JUML_OK : refuse(backend);
}

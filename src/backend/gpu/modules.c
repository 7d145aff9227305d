#include "backend/gpu/modules.h"

#include "backend/gpu/gpu.h"
#include "base/error.h"
#include "base/integers.h"
#include "base/own_folder.h"
#include "base/text.h"
#include "base/units.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static gpu_module opencl = {.backend = JUML_BACKEND_OPENCL}, cuda = {.backend = JUML_BACKEND_CUDA};

static juml_status list_devices(gpu_module *module, const char *name)
{
    char path[2 * PATH_MAX];
    JUML_TRY(juml_find_module(name, path, sizeof path));
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return juml_fail(JUML_ERROR_BACKEND, "its module does not load: %s", dlerror());
    gpu_entry_function *entry = __extension__(gpu_entry_function *) dlsym(handle, "juml_gpu_entry");
    module->runtime = entry ? entry(GPU_ABI, juml_fail) : NULL;
    if (!module->runtime)
        return juml_fail(JUML_ERROR_BACKEND, "install juml again, since another version made %s", path);
    JUML_TRY(module->runtime->list(module->devices, &module->count));
    return module->count > 0 ? JUML_OK : juml_fail(JUML_ERROR_BACKEND, "its driver finds no device");
}

/* An absent back end is no failure of the call that happens to notice. */
static void load(gpu_module *module, const char *name)
{
    const juml_error before = *juml_thread_error();
    if (list_devices(module, name) != JUML_OK) {
        module->count = 0;
        (void)snprintf(module->problem, sizeof module->problem, "%s", juml_last_error());
    }
    *juml_thread_error() = before;
}

static void load_opencl(void)
{
    load(&opencl, "opencl");
}

static void load_cuda(void)
{
    load(&cuda, "cuda");
}

const gpu_module *juml_gpu_module(juml_backend backend)
{
    static pthread_once_t once[2] = {PTHREAD_ONCE_INIT, PTHREAD_ONCE_INIT};
    const bool is_cuda = backend == JUML_BACKEND_CUDA;
    pthread_once(&once[is_cuda], is_cuda ? load_cuda : load_opencl);
    return is_cuda ? &cuda : &opencl;
}

static juml_status read_budget(int64_t most, int64_t *budget)
{
    const char *text = getenv("JUML_DEVICE_MEMORY");
    if (!text || !*text)
        return JUML_OK;
    char *unit = NULL;
    const double number = juml_read_real(text, &unit);
    const int64_t bytes = juml_bytes_in(number, unit);
    if (bytes == 0)
        return juml_fail(JUML_ERROR_ARGUMENT, "JUML_DEVICE_MEMORY is '%s', not a size such as 512M or 8G",
                         text);
    *budget = juml_min(bytes, most);
    return JUML_OK;
}

static int find_best(const gpu_module *module, gpu_kind least, int *best)
{
    const char *wanted = getenv("JUML_DEVICE");
    int count = 0;
    for (int i = 0; i < module->count; i++) {
        const gpu_facts *facts = &module->devices[i];
        if (*facts->problem || facts->kind < least || (wanted && !strcasestr(facts->name, wanted)))
            continue;
        count = facts->kind > least ? 0 : count;
        least = facts->kind;
        best[count++] = i;
    }
    return count;
}

bool juml_gpu_offers(const gpu_module *module, gpu_kind least)
{
    int best[GPU_MAX_DEVICES];
    return find_best(module, least, best) > 0;
}

juml_status juml_gpu_open_best(const gpu_module *module, int turn, int turns, juml_device **device)
{
    *device = NULL;
    int best[GPU_MAX_DEVICES];
    const int count = find_best(module, GPU_PROCESSOR, best);
    if (count == 0)
        return JUML_OK;
    const int index = best[turn % count];
    const gpu_facts *facts = &module->devices[index];

    const int64_t usable = facts->memory / 8 * 7; /* the driver needs some too */
    int64_t budget = usable / juml_divide_up(turns - turn % count, count);
    JUML_TRY(read_budget(usable, &budget));
    return juml_gpu_open(module->backend, module->runtime, index, facts, budget, device);
}

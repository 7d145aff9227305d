/* The modules that drive devices. Each is loaded on first use, and stays. */
#ifndef JUML_BACKEND_GPU_MODULES_H
#define JUML_BACKEND_GPU_MODULES_H

#include "backend/gpu/runtime.h"
#include "backend/kernels.h"

typedef struct gpu_module {
    juml_backend backend;
    const gpu_runtime *runtime;
    int count;
    gpu_facts devices[GPU_MAX_DEVICES];
    char problem[256]; /* why there are no devices */
} gpu_module;

/* `backend` is JUML_BACKEND_OPENCL or JUML_BACKEND_CUDA. */
const gpu_module *juml_gpu_module(juml_backend backend);

/* Whether it has a usable device that is at least of the kind `least`. */
bool juml_gpu_offers(const gpu_module *module, gpu_kind least);

/* Opens one of the module's best usable devices, in turn by `turn`. `turns` ranks of this host do so, and
 * divide the memory of a device that they share. Succeeds with NULL if there is no such device. */
juml_status juml_gpu_open_best(const gpu_module *module, int turn, int turns, juml_device **device);

#endif

/* What a module does for the library: find devices, hold memory, copy it and launch the kernels. All else is
 * in the library, the same for every module. */
#ifndef JUML_BACKEND_GPU_RUNTIME_H
#define JUML_BACKEND_GPU_RUNTIME_H

#include <juml/types.h>

#include "backend/formulas.h"
#include "backend/gpu/kernels/job.h"

/* Raise the number with any change to this header, or to what job.h means. */
#define GPU_ABI JUML_VERSION " interface 3"

#define GPU_ENUMERATE(name) GPU_##name,
typedef enum gpu_kernel { GPU_FOR_KERNELS(GPU_ENUMERATE) GPU_KERNEL_COUNT } gpu_kernel;

enum { GPU_MAX_DEVICES = 32 };

/* From worst to best. */
typedef enum gpu_kind { GPU_PROCESSOR, GPU_INTEGRATED, GPU_DISCRETE } gpu_kind;

typedef struct gpu_facts {
    char name[128];
    char problem[256]; /* why the kernels cannot run here; empty if they can */
    gpu_kind kind;
    int units; /* multiprocessors */
    int64_t memory, largest_buffer;
} gpu_facts;

/* Work is done in the order in which it is given. A queue serves one thread at a time. */
typedef struct gpu_queue gpu_queue;

typedef struct gpu_runtime {
    /* Called once. `facts` is zeroed and has room for GPU_MAX_DEVICES. */
    juml_status (*list)(gpu_facts *facts, int *count);

    /* Close the queue also after a failure, unless it is NULL. */
    juml_status (*open)(int device, gpu_queue **queue);
    void (*close)(gpu_queue *queue);

    /* Here and below, a device that is out of memory gives JUML_ERROR_MEMORY. */
    juml_status (*allocate)(gpu_queue *queue, int64_t bytes, void **buffer);
    void (*release)(gpu_queue *queue, void *buffer);

    /* They return when they are done with the host's memory. A download reports any launch that failed. */
    juml_status (*upload)(gpu_queue *queue, void *buffer, int64_t offset, const void *from, int64_t bytes);
    juml_status (*download)(gpu_queue *queue, void *buffer, int64_t offset, void *to, int64_t bytes);

    juml_status (*launch)(gpu_queue *queue, gpu_kernel kernel, int blocks, const gpu_job *job,
                          void *const buffers[GPU_BUFFERS]);
} gpu_runtime;

/* A module does not link with the library, which may be static, so it is handed juml_fail(). */
typedef JUML_PRINTF(2) juml_status gpu_fail_function(juml_status status, const char *format, ...);

/* A module's one symbol. It gives NULL unless `abi` is its own GPU_ABI. */
typedef const gpu_runtime *gpu_entry_function(const char *abi, gpu_fail_function *fail);
JUML_API gpu_entry_function juml_gpu_entry;

#endif

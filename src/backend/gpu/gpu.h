/* The kernel table on a device that a module drives. */
#ifndef JUML_BACKEND_GPU_GPU_H
#define JUML_BACKEND_GPU_GPU_H

#include "backend/gpu/runtime.h"
#include "backend/kernels.h"

/* The device's copy of the first rows of an array: all of them, if there was room. The others stream. */
typedef struct gpu_mirror {
    struct gpu_mirror *next;
    void *host, *buffer;
    int64_t bytes;
    bool written; /* by a kernel */
} gpu_mirror;

typedef struct juml_gpu {
    juml_device device;
    const gpu_runtime *runtime;
    gpu_queue *queue;
    gpu_facts facts;
    bool lost; /* it failed, and what it holds cannot be trusted */

    int64_t budget, used; /* bytes on the device */
    int64_t ceiling;      /* a guess at what other programs leave, once an allocation has failed */
    gpu_mirror *mirrors;  /* the newest first */
    void *work;
    int64_t work_bytes;
    char *staging; /* the host's image of the workspace's start */
    int64_t staging_bytes;
} juml_gpu;

/* Opens device `index` of a runtime, to use no more than `budget` bytes of it. */
juml_status juml_gpu_open(juml_backend backend, const gpu_runtime *runtime, int index, const gpu_facts *facts,
                          int64_t budget, juml_device **device);

/* --- neighbours.c --- */

juml_status juml_gpu_count_neighbours(juml_device *device, juml_counting *job);

/* --- layers.c and histograms.c --- */

juml_status juml_gpu_multiply(juml_device *device, juml_array *arena, const juml_product *job);
juml_status juml_gpu_judge(juml_device *device, juml_array *arena, const juml_judging *job);
juml_status juml_gpu_descend(juml_device *device, juml_array *arena, const juml_update *job);
juml_status juml_gpu_add_members(juml_device *device, const juml_binning *job);

/* --- memory.c --- */

/* Fails if the device has failed before. */
juml_status juml_gpu_check(const juml_gpu *self);

/* Passes on the outcome of work on the device, and notes if that is lost. */
juml_status juml_gpu_note(juml_gpu *self, juml_status status);

/* The bytes of rows that a chunk should have, in a workspace that holds `fixed` bytes besides. */
int64_t juml_gpu_chunk_room(const juml_gpu *self, int64_t fixed);

/* Gives an array a mirror of as many whole blocks of rows as fit, unless it has one. */
juml_status juml_gpu_mirror(juml_gpu *self, juml_array *array, int64_t row_size);

/* Makes the workspace hold `bytes`. Its contents may be gone. */
juml_status juml_gpu_reserve(juml_gpu *self, int64_t bytes);

/* The bytes that mirrors hold. */
int64_t juml_gpu_mirrored(const juml_gpu *self);

/* Empties the largest mirror, of which there must be one. A later pass fills it with what fits then. */
juml_status juml_gpu_evict(juml_gpu *self);

juml_status juml_gpu_fetch(juml_device *device, juml_array *array, int64_t offset, int64_t bytes);
juml_status juml_gpu_send(juml_device *device, juml_array *array, int64_t offset, int64_t bytes);
void juml_gpu_release(juml_device *device, juml_array *array);
void juml_gpu_close(juml_device *device);

#endif

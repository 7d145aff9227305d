/* One call of the kernel table on a device. Where all its arrays are mirrored, that is one upload, a few
 * launches and one download. Otherwise the rows go in chunks that fit the workspace, which holds
 *
 *     the constants | the totals | the output of a chunk | its rows of each array that streams */
#ifndef JUML_BACKEND_GPU_PASS_H
#define JUML_BACKEND_GPU_PASS_H

#include "backend/gpu/gpu.h"

enum { GPU_MAX_CONSTANTS = 12 };

typedef struct gpu_pass gpu_pass;

struct gpu_pass {
    /* Set these after juml_gpu_begin(), with the rest of the job. */
    gpu_job job;
    juml_array *arrays[GPU_ARRAYS]; /* the values and the mask are set already */
    bool writes_words;
    int64_t total_count;
    int64_t out_size; /* bytes for each row */
    void *out;        /* where they go, from the tile's first row; NULL if only the kernels need them */
    juml_status (*launch)(gpu_pass *pass);                        /* a chunk's kernels */
    void (*collect)(const gpu_pass *pass, const int64_t *totals); /* and what they found; may be NULL */
    void *results;

    juml_gpu *gpu;
    const juml_tile *tile;
    int64_t first; /* the chunk's first row in the share */
    void *buffers[GPU_BUFFERS];
    struct {
        const void *values;
        int64_t offset, bytes;
    } constants[GPU_MAX_CONSTANTS];
    int constant_count;
};

void juml_gpu_begin(gpu_pass *pass, juml_device *device, const juml_tile *tile);

/* Gives the offset at which kernels will find a copy, or -1 for NULL. */
int64_t juml_gpu_constant(gpu_pass *pass, const void *values, int64_t count, size_t size);

juml_status juml_gpu_run(gpu_pass *pass);

/* The blocks that keep a device busy with `pieces` of work, of which each block may take several. */
int juml_gpu_blocks(const gpu_pass *pass, int64_t pieces);

juml_status juml_gpu_launch(gpu_pass *pass, gpu_kernel kernel, int blocks);

#endif

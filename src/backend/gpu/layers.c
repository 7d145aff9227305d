/* The network's kernels on a device, which holds the whole arena. They queue up, and nothing waits for them
 * until the host fetches. */
#include "backend/gpu/gpu.h"

#include "base/integers.h"
#include "base/text.h"

static juml_status hold(juml_gpu *self, juml_array *arena)
{
    JUML_TRY(juml_gpu_mirror(self, arena, arena->bytes));
    gpu_mirror *mirror = arena->mirror;
    if (!mirror || !mirror->buffer)
        return juml_fail(JUML_ERROR_MEMORY,
                         "the network needs %s at once, which %s cannot spare; use a larger device, a higher "
                         "JUML_DEVICE_MEMORY or the cpu back end",
                         juml_spell_bytes((double)arena->bytes).text, self->device.name);
    mirror->written = true;
    return JUML_OK;
}

/* Mirrors of rows give way, since rows can stream. */
static juml_status launch(juml_gpu *self, juml_array *arena, gpu_kernel kernel, int64_t blocks,
                          const gpu_job *job)
{
    juml_status status = hold(self, arena);
    while (status == JUML_ERROR_MEMORY && juml_gpu_mirrored(self) > 0) {
        JUML_TRY(juml_gpu_evict(self));
        status = hold(self, arena);
    }
    JUML_TRY(status);
    void *buffers[GPU_BUFFERS];
    for (int i = 0; i < GPU_BUFFERS; i++)
        buffers[i] = ((gpu_mirror *)arena->mirror)->buffer;
    return blocks > 0 ? self->runtime->launch(self->queue, kernel, (int)blocks, job, buffers) : JUML_OK;
}

static juml_status run(juml_device *device, juml_array *arena, gpu_kernel kernel, int64_t blocks,
                       const gpu_job *job)
{
    juml_gpu *self = (juml_gpu *)device;
    JUML_TRY(juml_gpu_check(self));
    return juml_gpu_note(self, launch(self, arena, kernel, blocks, job));
}

juml_status juml_gpu_multiply(juml_device *device, juml_array *arena, const juml_product *job)
{
    const int64_t tiles = juml_divide_up(job->rows, GPU_TILE) * juml_divide_up(job->columns, GPU_TILE);
    return run(device, arena, job->wide ? GPU_multiply_doubles : GPU_multiply_floats, tiles,
               &(gpu_job){.of.product = *job});
}

juml_status juml_gpu_judge(juml_device *device, juml_array *arena, const juml_judging *job)
{
    return run(device, arena, GPU_judge_rows, juml_divide_up(job->rows, THREADS),
               &(gpu_job){.of.judging = *job});
}

juml_status juml_gpu_descend(juml_device *device, juml_array *arena, const juml_update *job)
{
    return run(device, arena, GPU_descend_layer, juml_divide_up(job->rows * job->stride, THREADS),
               &(gpu_job){.of.descent = *job});
}

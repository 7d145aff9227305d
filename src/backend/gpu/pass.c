#include "backend/gpu/pass.h"

#include "base/integers.h"
#include "base/memory.h"

enum { ALIGNMENT = 128, BLOCKS_PER_UNIT = 8 };

void juml_gpu_begin(gpu_pass *pass, juml_device *device, const juml_tile *tile)
{
    *pass = (gpu_pass){.gpu = (juml_gpu *)device,
                       .tile = tile,
                       .arrays = {[GPU_VALUES] = tile->values, [GPU_KEPT] = tile->kept}};
    gpu_job *job = &pass->job;
    *job = (gpu_job){.type = tile->type, .columns = (int32_t)tile->columns, .scale = 1, .lanes = 1};
    job->factors = job->slack = job->centres = -1;
    job->shift = juml_gpu_constant(pass, tile->shift, tile->columns, sizeof(double));
    job->factor = juml_gpu_constant(pass, tile->shift ? tile->factor : NULL, tile->columns, sizeof(double));
}

int64_t juml_gpu_constant(gpu_pass *pass, const void *values, int64_t count, size_t size)
{
    if (!values)
        return -1;
    const int64_t offset = pass->job.totals, bytes = count * (int64_t)size;
    pass->constants[pass->constant_count].values = values;
    pass->constants[pass->constant_count].offset = offset;
    pass->constants[pass->constant_count++].bytes = bytes;
    pass->job.totals += juml_round_up(bytes, ALIGNMENT);
    return offset;
}

int juml_gpu_blocks(const gpu_pass *pass, int64_t pieces)
{
    return (int)juml_max(juml_min(pieces, (int64_t)pass->gpu->facts.units * BLOCKS_PER_UNIT), 1);
}

juml_status juml_gpu_launch(gpu_pass *pass, gpu_kernel kernel, int blocks)
{
    return pass->gpu->runtime->launch(pass->gpu->queue, kernel, blocks, &pass->job, pass->buffers);
}

static int64_t row_size(const gpu_pass *pass, int array)
{
    const int64_t sizes[GPU_ARRAYS] = {pass->tile->columns * (int64_t)juml_type_size(pass->tile->type),
                                       sizeof(uint8_t), sizeof(double), sizeof(uint32_t)};
    return sizes[array];
}

static int64_t mirrored_rows(const gpu_pass *pass, int array)
{
    const gpu_mirror *mirror = pass->arrays[array]->mirror;
    return mirror ? mirror->bytes / row_size(pass, array) : 0;
}

static bool streams(const gpu_pass *pass, int array, int64_t row)
{
    return pass->arrays[array] && row >= mirrored_rows(pass, array);
}

/* The workspace that a row needs, at most. */
static int64_t bytes_per_row(const gpu_pass *pass)
{
    int64_t bytes = pass->out_size;
    for (int array = 0; array < GPU_ARRAYS; array++)
        if (streams(pass, array, pass->tile->first + pass->tile->rows - 1))
            bytes += row_size(pass, array);
    return bytes;
}

/* A chunk is whole blocks of rows, or a power of two that divides one, so no block's start falls inside it
 * unless it starts with one. */
static int64_t rows_that_fit(int64_t room, int64_t per_row)
{
    const int64_t rows = room / juml_max(per_row, 1);
    int64_t step = JUML_SEED_BLOCK;
    while (step > rows && step > 1)
        step /= 2;
    return juml_max(rows / step, 1) * step;
}

static int64_t rows_per_chunk(const gpu_pass *pass, int64_t fixed)
{
    return juml_min(rows_that_fit(juml_gpu_chunk_room(pass->gpu, fixed), bytes_per_row(pass)),
                    pass->tile->rows);
}

/* Other programs may have taken memory that the budget counts on. Chunks then shrink, and when they shrink no
 * more a mirror goes, whose rows need room in turn. */
static juml_status make_room(gpu_pass *pass, int64_t *chunk_rows)
{
    const int64_t fixed = pass->job.out + (int64_t)GPU_ARRAYS * ALIGNMENT;
    for (;;) {
        *chunk_rows = rows_per_chunk(pass, fixed);
        const juml_status status = juml_gpu_reserve(pass->gpu, fixed + *chunk_rows * bytes_per_row(pass));
        if (status != JUML_ERROR_MEMORY)
            return status;
        if (rows_per_chunk(pass, fixed) < *chunk_rows)
            continue;
        if (juml_gpu_mirrored(pass->gpu) == 0)
            return status;
        JUML_TRY(juml_gpu_evict(pass->gpu));
    }
}

/* A chunk of an array is all mirrored or all streamed. */
static int64_t cut_chunk(const gpu_pass *pass, int64_t chunk_rows)
{
    int64_t end = juml_min(pass->first + chunk_rows, pass->tile->first + pass->tile->rows);
    for (int array = 0; array < GPU_ARRAYS; array++)
        if (pass->arrays[array] && !streams(pass, array, pass->first))
            end = juml_min(end, mirrored_rows(pass, array));
    return end - pass->first;
}

static char *host_rows(const gpu_pass *pass, int array)
{
    return (char *)pass->arrays[array]->host + pass->first * row_size(pass, array);
}

static juml_status place_arrays(gpu_pass *pass)
{
    juml_gpu *gpu = pass->gpu;
    int64_t end = pass->job.out + pass->job.rows * pass->out_size;
    for (int array = 0; array < GPU_ARRAYS; array++) {
        pass->buffers[array] = gpu->work;
        pass->job.arrays[array] = -1;
        if (streams(pass, array, pass->first)) {
            const int64_t offset = juml_round_up(end, ALIGNMENT),
                          bytes = pass->job.rows * row_size(pass, array);
            JUML_TRY(gpu->runtime->upload(gpu->queue, gpu->work, offset, host_rows(pass, array), bytes));
            pass->job.arrays[array] = offset;
            end = offset + bytes;
        } else if (pass->arrays[array]) {
            gpu_mirror *mirror = pass->arrays[array]->mirror;
            mirror->written |= array == GPU_WORDS && pass->writes_words;
            pass->buffers[array] = mirror->buffer;
            pass->job.arrays[array] = pass->first * row_size(pass, array);
        }
    }
    pass->buffers[GPU_ARRAYS] = gpu->work;
    return JUML_OK;
}

static juml_status download(const gpu_pass *pass, int64_t offset, void *to, int64_t bytes)
{
    return pass->gpu->runtime->download(pass->gpu->queue, pass->gpu->work, offset, to, bytes);
}

static juml_status bring_results(const gpu_pass *pass)
{
    const gpu_job *job = &pass->job;
    if (pass->writes_words && streams(pass, GPU_WORDS, pass->first))
        JUML_TRY(download(pass, job->arrays[GPU_WORDS], host_rows(pass, GPU_WORDS),
                          job->rows * row_size(pass, GPU_WORDS)));
    if (pass->out)
        JUML_TRY(download(pass, job->out,
                          (char *)pass->out + (pass->first - pass->tile->first) * pass->out_size,
                          job->rows * pass->out_size));
    if (pass->collect) {
        void *totals = pass->gpu->staging + job->totals;
        JUML_TRY(download(pass, job->totals, totals, pass->total_count * (int64_t)sizeof(int64_t)));
        pass->collect(pass, totals);
    }
    return JUML_OK;
}

/* The constants go up with the first chunk's zeroed totals. */
static juml_status run_chunk(gpu_pass *pass)
{
    juml_gpu *gpu = pass->gpu;
    const int64_t from = pass->first == pass->tile->first ? 0 : pass->job.totals;
    memset(gpu->staging + pass->job.totals, 0, (size_t)(pass->job.out - pass->job.totals));
    JUML_TRY(gpu->runtime->upload(gpu->queue, gpu->work, from, gpu->staging + from, pass->job.out - from));
    JUML_TRY(place_arrays(pass));
    JUML_TRY(pass->launch(pass));
    return bring_results(pass);
}

static juml_status run(gpu_pass *pass)
{
    juml_gpu *gpu = pass->gpu;
    pass->job.out = pass->job.totals + juml_round_up((pass->total_count + 1) * 8, ALIGNMENT);
    for (int array = GPU_ARRAYS - 1; array >= 0; array--) /* the values last, since they take what is left */
        if (pass->arrays[array])
            JUML_TRY(juml_gpu_mirror(gpu, pass->arrays[array], row_size(pass, array)));
    int64_t chunk_rows = 0;
    JUML_TRY(make_room(pass, &chunk_rows));

    JUML_TRY(juml_reserve(&gpu->staging, &gpu->staging_bytes, pass->job.out, 1));
    for (int i = 0; i < pass->constant_count; i++)
        memcpy(gpu->staging + pass->constants[i].offset, pass->constants[i].values,
               (size_t)pass->constants[i].bytes);
    const int64_t end = pass->tile->first + pass->tile->rows;
    for (pass->first = pass->tile->first; pass->first < end; pass->first += pass->job.rows) {
        pass->job.rows = (int32_t)cut_chunk(pass, chunk_rows);
        JUML_TRY(run_chunk(pass));
    }
    return JUML_OK;
}

juml_status juml_gpu_run(gpu_pass *pass)
{
    JUML_TRY(juml_gpu_check(pass->gpu));
    return juml_gpu_note(pass->gpu, run(pass));
}

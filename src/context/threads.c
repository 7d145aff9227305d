#include "context/threads.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"

juml_status juml_share_tile(const juml_context *context, const juml_tile *tile, int64_t grain,
                            juml_part_function *function, void *user)
{
    const int threads = (int)juml_min(context->threads, juml_divide_up(tile->rows, grain));
    int culprit = threads;
    juml_error failure;
#pragma omp parallel for num_threads(threads) schedule(static, 1)
    for (int thread = 0; thread < threads; thread++) {
        juml_tile part = *tile;
        part.first += juml_cut(tile->rows, threads, thread);
        part.rows = tile->first + juml_cut(tile->rows, threads, thread + 1) - part.first;
        const juml_status status = function(user, thread, &part);
#pragma omp critical(juml_share_tile)
        if (status != JUML_OK && thread < culprit) {
            culprit = thread;
            failure = *juml_thread_error();
            failure.status = status;
        }
    }
    return culprit == threads ? JUML_OK : juml_fail(failure.status, "%s", failure.message);
}

juml_status juml_count_flags(const juml_context *context, const uint8_t *flags, int64_t rows,
                             int64_t **starts)
{
    const int parts = context->threads;
    JUML_TRY(JUML_NEW(*starts, parts + 1));
#pragma omp parallel for num_threads(parts) if (flags && rows > JUML_FEW_ROWS)
    for (int part = 0; part < parts; part++) {
        const int64_t first = juml_cut(rows, parts, part), end = juml_cut(rows, parts, part + 1);
        int64_t count = end - first;
        for (int64_t row = first; flags && row < end; row++)
            count -= !flags[row];
        (*starts)[part + 1] = count;
    }
    for (int part = 0; part < parts; part++)
        (*starts)[part + 1] += (*starts)[part];
    return JUML_OK;
}

#include "context/threads.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"

#include <omp.h>

typedef struct first_failure {
    int64_t culprit;
    juml_error error;
} first_failure;

static void note(first_failure *first, int64_t place, juml_status status)
{
    if (status == JUML_OK)
        return;
#pragma omp critical(juml_first_failure)
    if (first->error.status == JUML_OK || place < first->culprit) {
        first->culprit = place;
        first->error = *juml_thread_error();
        first->error.status = status;
    }
}

static juml_status outcome(const first_failure *first)
{
    return first->error.status == JUML_OK ? JUML_OK
                                          : juml_fail(first->error.status, "%s", first->error.message);
}

juml_status juml_share_tile(const juml_context *context, const juml_tile *tile, int64_t grain,
                            juml_part_function *function, void *user)
{
    const int threads = (int)juml_min(context->threads, juml_divide_up(tile->rows, grain));
    first_failure first = {0};
#pragma omp parallel for num_threads(threads) schedule(static, 1)
    for (int thread = 0; thread < threads; thread++) {
        juml_tile part = *tile;
        part.first += juml_cut(tile->rows, threads, thread);
        part.rows = tile->first + juml_cut(tile->rows, threads, thread + 1) - part.first;
        note(&first, thread, function(user, thread, &part));
    }
    return outcome(&first);
}

juml_status juml_share_tasks(const juml_context *context, int64_t tasks, juml_task_function *function,
                             void *user)
{
    first_failure first = {0};
#pragma omp parallel for num_threads(context->threads) schedule(dynamic) if (tasks > 1)
    for (int64_t task = 0; task < tasks; task++)
        note(&first, task, function(user, omp_get_thread_num(), task));
    return outcome(&first);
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

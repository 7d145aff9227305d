/* Deals the network's kernels to threads. Each number is made by one thread alone, so the deal does not show.
 * Wide layers are cut between their units, and in the same places by every kernel, so that a thread finds its
 * weights and activations in its own cache. */
#include "backend/cpu/cpu.h"

#include "base/integers.h"

enum { PANEL = 64, PRODUCTS_PER_THREAD = 1 << 17, FORMULA_COST = 32 };

typedef struct part {
    int64_t row, rows, column, columns;
} part;

static int count_threads(const juml_device *device, int64_t rows, int64_t columns, int64_t cost)
{
    const double work = (double)rows * (double)juml_round_up(columns, JUML_LAYER_LANES) * (double)cost;
    return (int)fmax(fmin(work / PRODUCTS_PER_THREAD, device->threads), 1);
}

/* The threads form a grid, as wide as leaves each about the same number of panels. */
static part part_of(int64_t rows, int64_t columns, int threads, int thread)
{
    const int64_t panels = juml_divide_up(columns, PANEL);
    int across = threads;
    while (across > 1 && (threads % across || 8 * juml_round_up(panels, across) * PANEL > 9 * columns))
        across--;
    const int down = threads / across;
    const int64_t row = juml_cut(rows, down, thread / across),
                  column = juml_cut(panels, across, thread % across) * PANEL;
    return (part){row, juml_cut(rows, down, thread / across + 1) - row, column,
                  juml_min(juml_cut(panels, across, thread % across + 1) * PANEL, columns) - column};
}

static juml_product narrow(juml_product job, part mine)
{
    const int64_t corner = mine.row * job.c_row + mine.column;
    job.rows = mine.rows;
    job.columns = mine.columns;
    job.a += mine.row * job.a_row;
    job.b += mine.column * job.b_column;
    job.c += corner;
    job.gate += job.gate < 0 ? 0 : corner;
    return job;
}

juml_status juml_cpu_multiply(juml_device *device, juml_array *arena, const juml_product *job)
{
    const juml_layer_kernels *kernels = juml_cpu_spans(device)->layers;
    const int threads = count_threads(device, job->rows, job->columns, job->depth + 4);
    const int64_t scratch_size = job->b_column == 1 ? 0 : job->depth * JUML_PANEL_BYTES;
    char *scratch = NULL;
    JUML_TRY(juml_cpu_workspace(device, threads * scratch_size, &scratch));
    if (threads == 1) { /* small layers take less time than a team takes to form */
        kernels->multiply(arena->host, job, scratch);
        return JUML_OK;
    }
#pragma omp parallel for num_threads(threads) schedule(static, 1)
    for (int thread = 0; thread < threads; thread++) {
        const juml_product mine = narrow(*job, part_of(job->rows, job->columns, threads, thread));
        kernels->multiply(arena->host, &mine, scratch + thread * scratch_size);
    }
    return JUML_OK;
}

juml_status juml_cpu_judge(juml_device *device, juml_array *arena, const juml_judging *job)
{
    const juml_layer_kernels *kernels = juml_cpu_spans(device)->layers;
    const int threads = count_threads(device, job->rows, job->columns, INT64_C(8) * FORMULA_COST);
    if (threads == 1) {
        kernels->judge(arena->host, job);
        return JUML_OK;
    }
#pragma omp parallel for num_threads(threads) schedule(static, 1)
    for (int thread = 0; thread < threads; thread++) {
        const int64_t first = juml_cut(job->rows, threads, thread);
        juml_judging mine = *job;
        mine.rows = juml_cut(job->rows, threads, thread + 1) - first;
        mine.outputs += first * job->stride;
        mine.truths += first * job->truth_size;
        mine.tallies += first;
        kernels->judge(arena->host, &mine);
    }
    return JUML_OK;
}

juml_status juml_cpu_descend(juml_device *device, juml_array *arena, const juml_update *job)
{
    const juml_layer_kernels *kernels = juml_cpu_spans(device)->layers;
    const int threads = count_threads(device, job->rows, job->columns, FORMULA_COST);
    if (threads == 1) {
        kernels->descend(arena->host, job, 0, job->rows);
        return JUML_OK;
    }
#pragma omp parallel for num_threads(threads) schedule(static, 1)
    for (int thread = 0; thread < threads; thread++) {
        const part cut = part_of(job->rows, job->columns, threads, thread);
        juml_update mine = *job;
        mine.columns = cut.columns;
        mine.weights += cut.column;
        mine.gradient += cut.column;
        kernels->descend(arena->host, &mine, cut.row, cut.row + cut.rows);
    }
    return JUML_OK;
}

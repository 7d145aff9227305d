#include "data/examples.h"

#include "backend/tile.h"
#include "base/memory.h"
#include "base/shuffle.h"
#include "context/threads.h"
#include "data/scan.h"

#include <inttypes.h>

enum { RUN_VALUES = 1 << 14, LEAST_RUN = 8 };

static juml_status check_classes(const juml_dataset *truths, int64_t classes)
{
    if (juml_dataset_type(truths) != JUML_INT32 || juml_dataset_columns(truths) != 1 ||
        truths->extremes->least < 0 || truths->extremes->greatest >= (double)classes)
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "classes must be one column of int32 from 0 to %" PRId64
                         ", as juml_classes_encode() makes",
                         classes - 1);
    return JUML_OK;
}

static juml_status make_ready(juml_dataset *samples, juml_dataset *truths, juml_examples *examples)
{
    juml_dataset *paired = NULL, *paired_truths = NULL;
    juml_status status = juml_dataset_pair(samples, truths, &paired, &paired_truths);
    if (status == JUML_OK)
        status = juml_dataset_ready(paired, &examples->samples);
    if (status == JUML_OK)
        status = juml_dataset_ready(paired_truths, &examples->truths);
    juml_dataset_destroy(paired);
    juml_dataset_destroy(paired_truths);
    return status;
}

juml_status juml_examples_open(juml_dataset *samples, juml_dataset *truths, int64_t classes,
                               juml_examples *examples)
{
    const juml_comm *comm = &samples->context->comm;
    JUML_TRY(truths ? make_ready(samples, truths, examples)
                    : juml_dataset_ready(samples, &examples->samples));
    JUML_TRY(classes > 0 ? check_classes(examples->truths, classes) : JUML_OK);
    examples->count = examples->samples->used_rows;
    if (examples->count == 0)
        return juml_fail(JUML_ERROR_DATA, "%s has no rows in use", juml_dataset_name(samples));
    JUML_TRY(juml_dataset_count_own(examples->samples, &examples->own));
    int64_t *offsets = NULL;
    JUML_TRY(JUML_NEW(offsets, comm->size + 1));
    const juml_status status = juml_comm_offsets(comm, examples->own, offsets);
    examples->first = offsets[comm->rank];
    free(offsets);
    return status;
}

void juml_examples_close(juml_examples *examples)
{
    juml_dataset_destroy(examples->samples);
    juml_dataset_destroy(examples->truths);
    examples->samples = examples->truths = NULL;
}

/* --- Visits --- */

typedef struct visit {
    juml_example_function *function;
    void *user;
    int threads;
    juml_tile tile, truths;
    int64_t next, *starts; /* the examples before the tile, and before each part of it */
    int64_t run, width;    /* the most examples in a run, and the doubles of one */
    double *buffers;
} visit;

static juml_status visit_part(void *user, int thread, int64_t part)
{
    const visit *self = user;
    const juml_tile *tile = &self->tile;
    double *values = self->buffers + thread * self->run * self->width,
           *truths = values + self->run * tile->columns;
    double *weights = truths + self->run * self->truths.columns;
    juml_example_run run = {self->next + self->starts[part], 0,     values, truths,
                            tile->weights ? weights : NULL,  thread};
    const int64_t end = tile->first + juml_cut(tile->rows, self->threads, part + 1);
    for (int64_t row = tile->first + juml_cut(tile->rows, self->threads, part); row < end;) {
        int64_t rows = 0;
        while (run.count + rows < self->run && row + rows < end && juml_tile_keeps(tile, row + rows))
            rows++;
        if (rows > 0)
            juml_tile_read(tile, row, rows, values + run.count * tile->columns);
        if (rows > 0 && self->truths.values)
            juml_tile_read(&self->truths, row, rows, truths + run.count * self->truths.columns);
        for (int64_t i = 0; i < rows && tile->weights; i++)
            weights[run.count + i] = juml_tile_weight(tile, row + i);
        run.count += rows;
        row += juml_max(rows, 1);
        if (run.count == self->run || (row == end && run.count > 0)) {
            self->function(self->user, &run);
            run.first += run.count;
            run.count = 0;
        }
    }
    return JUML_OK;
}

static juml_status visit_rows(visit *self, const juml_examples *examples, int64_t row, int64_t rows)
{
    const juml_context *context = examples->samples->context;
    JUML_SCAN(scan, examples->samples);
    if (examples->truths) {
        self->truths = juml_dataset_tile(examples->truths);
        juml_scan_with_source(&scan, &self->truths.values, examples->truths->source, JUML_TO_READ);
    }
    self->width = scan.tile.columns + self->truths.columns + 1;
    self->run = juml_round_up(juml_divide_up(RUN_VALUES, self->width), LEAST_RUN);
    JUML_TRY(JUML_NEW(self->buffers, self->threads * self->run * self->width));
    scan.next = juml_min(row, scan.end);
    scan.end = juml_min(row + rows, scan.end);
    JUML_EACH_TILE (scan) {
        self->tile = scan.tile;
        free(self->starts);
        JUML_TRY(juml_count_flags(context,
                                  scan.tile.kept ? juml_row_in(scan.tile.kept, scan.tile.first, 1) : NULL,
                                  scan.tile.rows, &self->starts));
        JUML_TRY(juml_share_tasks(context, self->threads, visit_part, self));
        self->next += self->starts[self->threads];
    }
    return JUML_OK;
}

juml_status juml_examples_visit(const juml_examples *examples, int64_t row, int64_t rows, int64_t *next,
                                juml_example_function *function, void *user)
{
    visit self = {
        .function = function, .user = user, .threads = examples->samples->context->threads, .next = *next};
    const juml_status status = visit_rows(&self, examples, row, rows);
    *next = self.next;
    free(self.starts);
    free(self.buffers);
    return status;
}

juml_status juml_examples_visit_all(const juml_examples *examples, juml_example_function *function,
                                    void *user)
{
    return juml_examples_visit(examples, 0, juml_source_held(examples->samples->source),
                               &(int64_t){examples->first}, function, user);
}

/* --- Draws and weights --- */

juml_status juml_examples_draw(const juml_examples *examples, uint64_t key, int64_t size, int64_t **rows,
                               int64_t *own)
{
    size = juml_min(size, examples->count);
    JUML_TRY(JUML_NEW(*rows, size + 1));
    *own = 0;
    for (int64_t i = 0; i < size; i++) {
        const int64_t number = juml_sampled(key, examples->count, size, i) - examples->first;
        if (number >= 0 && number < examples->own)
            (*rows)[(*own)++] = number;
    }
    if (!examples->samples->kept.host)
        return JUML_OK;
    int64_t number = 0, found = 0;
    JUML_SCAN_ROWS(scan, examples->samples);
    JUML_EACH_TILE (scan)
        for (int64_t row = scan.tile.first; row < scan.tile.first + scan.tile.rows && found < *own; row++)
            if (juml_tile_keeps(&scan.tile, row) && number++ == (*rows)[found])
                (*rows)[found++] = scan.origin + row;
    return JUML_OK;
}

/* The mean is taken in whole steps of 2^-40 of the greatest, so that the order of the terms cannot matter. */
juml_status juml_examples_weigh(const juml_examples *examples, double *greatest, double *mean)
{
    juml_dataset *samples = examples->samples;
    int64_t steps[2] = {0}; /* the high and the low 20 bits */
    *greatest = *mean = samples->weights ? 0 : 1;
    if (!samples->weights)
        return JUML_OK;
    JUML_SCAN_ROWS(first, samples);
    JUML_EACH_TILE (first)
        for (int64_t row = first.tile.first; row < first.tile.first + first.tile.rows; row++)
            *greatest =
                fmax(*greatest, juml_tile_keeps(&first.tile, row) ? juml_tile_weight(&first.tile, row) : 0);
    JUML_TRY(juml_comm_allreduce(&samples->context->comm, greatest, 1, MPI_DOUBLE, MPI_MAX));
    if (*greatest == 0)
        return juml_fail(JUML_ERROR_DATA, "no row in use of %s has a weight above 0",
                         juml_dataset_name(samples));
    JUML_SCAN_ROWS(second, samples);
    JUML_EACH_TILE (second)
        for (int64_t row = second.tile.first; row < second.tile.first + second.tile.rows; row++) {
            const int64_t term = juml_tile_keeps(&second.tile, row)
                                     ? llround(juml_tile_weight(&second.tile, row) / *greatest * 0x1p40)
                                     : 0;
            steps[0] += term >> 20;
            steps[1] += term & 0xfffff;
        }
    JUML_TRY(juml_comm_allreduce(&samples->context->comm, steps, 2, MPI_INT64_T, MPI_SUM));
    *mean = ((double)steps[0] * 0x1p-20 + (double)steps[1] * 0x1p-40) / (double)examples->count * *greatest;
    return JUML_OK;
}

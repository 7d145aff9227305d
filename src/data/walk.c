/* Shows a dataset's rows to a function, in batches of doubles, on all threads. */
#include "data/dataset.h"

#include "backend/tile.h"
#include "base/integers.h"
#include "base/memory.h"
#include "context/threads.h"
#include "data/scan.h"

#include <juml/blocks.h>

enum { BATCH_VALUES = 4096 };

typedef struct walk {
    juml_dataset *samples, *groups;
    juml_source *results;
    juml_batch_function *function;
    void *user;
    int64_t batch_rows;
    double *buffers; /* a batch for each thread */

    int64_t first_row; /* of the tile's arrays */
    juml_array *group_lane, *result_lane;
} walk;

static juml_status show_batch(const walk *self, const juml_tile *tile, int thread, int64_t row, int64_t rows)
{
    double *values = self->buffers + thread * self->batch_rows * tile->columns;
    juml_tile_read(tile, row, rows, values);
    const juml_batch batch = {
        .first_row = self->first_row + row,
        .rows = rows,
        .columns = tile->columns,
        .values = values,
        .weights = tile->weights ? (const double *)tile->weights->host + row : NULL,
        .groups = self->groups ? (const int32_t *)self->group_lane->host + row : NULL,
        .results =
            self->results ? juml_row_in(self->result_lane, row, juml_source_row_size(self->results)) : NULL,
        .thread = thread,
    };
    return self->function(self->user, &batch);
}

static juml_status walk_part(void *user, int thread, const juml_tile *part)
{
    const walk *self = user;
    for (int64_t row = part->first, end = row + part->rows; row < end;) {
        int64_t rows = 0;
        while (rows < self->batch_rows && row + rows < end && juml_tile_keeps(part, row + rows))
            rows++;
        if (rows > 0)
            JUML_TRY(show_batch(self, part, thread, row, rows));
        row += juml_max(rows, 1);
    }
    return JUML_OK;
}

static juml_status walk_all(walk *self)
{
    const int64_t columns = juml_dataset_columns(self->samples);
    const int threads = self->samples->context->threads;
    self->batch_rows = juml_divide_up(BATCH_VALUES, columns);
    JUML_TRY(JUML_NEW(self->buffers, threads * self->batch_rows * columns));

    JUML_SCAN(scan, self->samples);
    if (self->groups)
        juml_scan_with_source(&scan, &self->group_lane, self->groups->source, JUML_TO_READ);
    if (self->results)
        juml_scan_with_source(&scan, &self->result_lane, self->results, JUML_TO_WRITE);
    JUML_EACH_TILE (scan) {
        self->first_row = scan.first_row;
        JUML_TRY(juml_share_tile(self->samples->context, &scan.tile, self->batch_rows, walk_part, self));
    }
    return JUML_OK;
}

static void end_walk(walk *self)
{
    juml_dataset_destroy(self->samples);
    juml_dataset_destroy(self->groups);
    free(self->buffers);
}

juml_status juml_dataset_walk(juml_dataset *samples, juml_dataset *groups, juml_batch_function *function,
                              void *user)
{
    walk self = {.function = function, .user = user};
    juml_status status = samples && function
                             ? juml_dataset_ready_grouped(samples, groups, &self.samples, &self.groups)
                             : juml_null_argument(__func__);
    if (status == JUML_OK)
        status = walk_all(&self);
    end_walk(&self);
    return juml_context_agree(juml_dataset_context(samples), status);
}

static juml_status map(walk *self, juml_dataset *samples, juml_type type, int64_t columns)
{
    if ((type != JUML_INT32 && !juml_type_is_float(type)) || columns < 1 || columns > JUML_MAX_COLUMNS)
        return juml_fail(JUML_ERROR_ARGUMENT, "results must be 1 to %d columns of int32, float32 or float64",
                         JUML_MAX_COLUMNS);
    JUML_TRY(juml_dataset_ready(samples, &self->samples));
    JUML_TRY(juml_results_create(self->samples, "the results", type, columns, &self->results));
    JUML_TRY(walk_all(self));
    return juml_results_fill(self->samples, self->results);
}

juml_status juml_dataset_map(juml_dataset *samples, juml_type type, int64_t columns,
                             juml_batch_function *function, void *user, juml_dataset **results)
{
    walk self = {.function = function, .user = user};
    const juml_status status =
        samples && function ? map(&self, samples, type, columns) : juml_null_argument(__func__);
    end_walk(&self);
    return juml_source_deliver(juml_dataset_context(samples), status, self.results, results);
}

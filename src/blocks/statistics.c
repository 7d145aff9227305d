/* Describes each column by itself.
 *
 * Masks are by row, but here a missing value must not hide its neighbours. So the sums are taken over a
 * patched copy, made as it is read, in which a missing value adds nothing: it is 0 among the values and the
 * mean among the squares. */
#include <juml/blocks.h>

#include "backend/tile.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/sized.h"
#include "blocks/grouped.h"
#include "context/threads.h"
#include "data/scan.h"

#include <float.h>

enum { BATCH_VALUES = 4096 };

typedef struct description {
    juml_dataset *asked;   /* without weights, and not screened */
    juml_dataset *patched; /* or `asked` again if nothing is missing */
    int64_t columns, batch_rows;
    double *batches;         /* one for each thread */
    juml_extremes *extremes; /* each thread's, and then in the first those of all */
    int64_t *missing;        /* likewise */
    double *stand_ins;
    juml_limbs values, squares;
} description;

/* Rescaling can make any fill look like data, so the stored values decide. A missing one becomes NaN. */
static void read_marked(const juml_source *source, const juml_tile *tile, int64_t row, int64_t rows,
                        double *values)
{
    const void *stored = juml_row_in(tile->values, row, juml_source_row_size(source));
    const double fill = juml_value_at(&source->schema.fill, tile->type, 0);
    juml_tile_read(tile, row, rows, values);
    for (int64_t i = 0; source->schema.has_fill && i < rows * tile->columns; i++)
        if ((tile->shift || values[i] == fill) && juml_source_is_fill(source, stored, i))
            values[i] = NAN;
}

/* --- Extremes and counts --- */

static void widen(juml_extremes *extremes, double least, double greatest, double finest)
{
    extremes->least = least < extremes->least ? least : extremes->least;
    extremes->greatest = greatest > extremes->greatest ? greatest : extremes->greatest;
    extremes->finest = finest > 0 && finest < extremes->finest ? finest : extremes->finest;
}

/* Keeps the threads' numbers in different cache lines. */
static int64_t room_of(const description *self)
{
    return self->columns + 8;
}

static juml_status survey_part(void *user, int thread, const juml_tile *part)
{
    const description *self = user;
    double *batch = self->batches + thread * self->batch_rows * self->columns;
    juml_extremes *extremes = self->extremes + thread * room_of(self);
    int64_t *missing = self->missing + thread * room_of(self);
    for (int64_t row = part->first, end = row + part->rows; row < end; row += self->batch_rows) {
        const int64_t rows = juml_min(self->batch_rows, end - row);
        read_marked(self->asked->source, part, row, rows, batch);
        for (int64_t i = 0; i < rows; i++)
            for (int64_t c = 0; juml_tile_keeps(part, row + i) && c < self->columns; c++) {
                const double value = batch[i * self->columns + c];
                if (isfinite(value))
                    widen(&extremes[c], value, value, fabs(value));
                else
                    missing[c]++;
            }
    }
    return JUML_OK;
}

static juml_status survey(description *self)
{
    const juml_context *context = self->asked->context;
    JUML_TRY(JUML_NEW(self->batches, context->threads * self->batch_rows * self->columns));
    JUML_TRY(JUML_NEW(self->extremes, context->threads * room_of(self)));
    JUML_TRY(JUML_NEW(self->missing, context->threads * room_of(self)));
    for (int64_t i = 0; i < context->threads * room_of(self); i++)
        self->extremes[i] = (juml_extremes){DBL_MAX, -DBL_MAX, DBL_MAX};
    JUML_SCAN(scan, self->asked);
    JUML_EACH_TILE (scan)
        JUML_TRY(juml_share_tile(context, &scan.tile, self->batch_rows, survey_part, self));
    for (int64_t i = room_of(self); i < context->threads * room_of(self); i++) {
        const juml_extremes *found = &self->extremes[i];
        widen(&self->extremes[i % room_of(self)], found->least, found->greatest, found->finest);
        self->missing[i % room_of(self)] += self->missing[i];
    }
    JUML_TRY(juml_extremes_allreduce(context, self->extremes, self->columns));
    return juml_comm_allreduce(&context->comm, self->missing, self->columns, MPI_INT64_T, MPI_SUM);
}

/* --- The patched copy --- */

static juml_status read_patched(const juml_source *patched, int64_t first, int64_t rows, void *out)
{
    const description *self = patched->state;
    const juml_source *source = self->asked->source;
    juml_array stored = {.host = juml_allocate(rows, (size_t)juml_source_row_size(source))};
    const juml_status status =
        stored.host ? juml_source_copy(source, first - juml_source_first(source), rows, stored.host)
                    : JUML_ERROR_MEMORY;
    juml_tile tile = juml_dataset_tile(self->asked);
    tile.values = &stored;
    const int64_t end = status == JUML_OK ? rows : 0;
#pragma omp parallel for num_threads(source->context->threads) if (rows > 16 * self->batch_rows)
    for (int64_t row = 0; row < end; row += self->batch_rows) {
        const int64_t now = juml_min(self->batch_rows, rows - row);
        double *values = (double *)out + row * self->columns;
        read_marked(source, &tile, row, now, values);
        for (int64_t i = 0; i < now; i++, values += self->columns)
            for (int64_t c = 0; c < self->columns; c++)
                values[c] = isfinite(values[c]) ? values[c] : self->stand_ins[c];
    }
    free(stored.host);
    return status;
}

static void leave_open(void *state)
{
    (void)state;
}

static juml_status patch(description *self)
{
    static const juml_reader reader = {read_patched, leave_open};
    bool any_missing = false;
    for (int64_t c = 0; c < self->columns; c++)
        any_missing |= self->missing[c] > 0;
    JUML_TRY(juml_dataset_derive(self->asked, &self->patched));
    juml_dataset *view = self->patched;
    JUML_TRY(JUML_COPY(view->extremes, self->extremes, self->columns));
    if (!any_missing)
        return JUML_OK;
    const juml_schema schema = {
        .rows = juml_dataset_rows(view), .columns = self->columns, .type = JUML_FLOAT64};
    free(view->shift);
    view->shift = NULL;
    juml_source_release(view->source);
    view->source = NULL;
    return juml_results_stream(self->asked, &schema, &reader, self, &view->source);
}

/* --- The whole --- */

static juml_status describe(description *self, juml_dataset *samples, juml_column_statistics *statistics,
                            size_t size)
{
    JUML_TRY(juml_check_size(size, sizeof *statistics, "juml_column_statistics"));
    JUML_TRY(juml_require_numbers(samples));
    JUML_TRY(juml_source_prepare(samples->source));
    JUML_TRY(juml_dataset_derive(samples, &self->asked));
    juml_source_release(self->asked->weights);
    self->asked->weights = NULL;
    JUML_TRY(juml_dataset_recount(self->asked));
    juml_source_forget_mirror(samples->source);
    self->columns = juml_dataset_columns(samples);
    self->batch_rows = juml_divide_up(BATCH_VALUES, self->columns);
    JUML_TRY(JUML_NEW(self->stand_ins, self->columns));
    JUML_TRY(survey(self));
    JUML_TRY(patch(self));

    const int64_t rows = self->asked->used_rows;
    double *means = self->stand_ins;
    JUML_TRY(juml_grouped_sum(self->patched, (juml_grouping){0}, 1, NULL, &self->values));
    for (int64_t c = 0; c < self->columns; c++)
        means[c] = (double)juml_grouped_mean(&self->values, 0, c, rows - self->missing[c]);
    JUML_TRY(juml_grouped_sum(self->patched, (juml_grouping){0}, 1, means, &self->squares));
    for (int64_t c = 0; c < self->columns; c++) {
        const int64_t missing = self->missing[c];
        const double deviation = juml_grouped_deviation(&self->values, &self->squares, 0, c, rows - missing);
        const juml_column_statistics found =
            missing < rows ? (juml_column_statistics){self->extremes[c].least, self->extremes[c].greatest,
                                                      means[c], deviation, missing}
                           : (juml_column_statistics){NAN, NAN, NAN, NAN, missing};
        memcpy((char *)statistics + (size_t)c * size, &found, size);
    }
    return JUML_OK;
}

juml_status juml_describe_columns(juml_dataset *samples, juml_column_statistics *columns, size_t size)
{
    if (!samples)
        return juml_null_argument(__func__);
    const juml_phase previous = juml_context_enter(samples->context, JUML_PHASE_COMPUTE);
    description self = {0};
    const juml_status status =
        columns ? describe(&self, samples, columns, size) : juml_null_argument(__func__);
    juml_dataset_destroy(self.patched);
    juml_dataset_destroy(self.asked);
    free(self.batches);
    free(self.extremes);
    free(self.missing);
    free(self.stand_ins);
    juml_limbs_destroy(&self.values);
    juml_limbs_destroy(&self.squares);
    juml_context_enter(samples->context, previous);
    return juml_context_agree(samples->context, status);
}

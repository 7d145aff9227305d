/* An affine map of every row, as a matrix product for each batch of rows. */
#include <juml/blocks.h>

#include "backend/cpu/cpu.h"
#include "backend/tile.h"
#include "base/integers.h"
#include "base/memory.h"
#include "blocks/arguments.h"
#include "context/threads.h"

enum { BATCH = 96 };

typedef struct projection {
    juml_dataset *ready;
    const juml_span_kernels *kernels;
    int64_t count, width; /* of the results' columns; and rounded up to whole lanes */
    juml_centring centring;

    /* The arena has the scale, the origin, the matrix, and then a room for each thread: its rows, their
     * images and the kernels' scratch. The matrix's last row is the offset, since centre() ends rows with 1.
     */
    void *memory;
    double *arena, *matrix, *rooms;
    int64_t room;

    juml_source *results;
    juml_array *lane;
    int64_t first_row; /* of the tile's arrays */
} projection;

static juml_status store_images(const projection *self, const juml_tile *span, const double *images)
{
    for (int64_t row = span->first; row < span->first + span->rows; row++) {
        if (!juml_tile_keeps(span, row))
            continue;
        double *out = (double *)self->lane->host + row * self->count;
        bool is_finite = true;
        for (int64_t i = 0; i < self->count; i++) {
            out[i] = images[i];
            is_finite &= isfinite(images[i]) != 0;
        }
        if (!is_finite)
            return juml_fail(JUML_ERROR_DATA, "row %" PRId64 " of %s projects beyond the range of float64",
                             self->first_row + row, juml_dataset_name(self->ready));
        images += self->width;
    }
    return JUML_OK;
}

static juml_status project_part(void *user, int thread, const juml_tile *part)
{
    const projection *self = user;
    double *rows = self->rooms + thread * self->room, *images = rows + BATCH * self->centring.stride;
    juml_product product = {.columns = self->count,
                            .depth = part->columns + 1,
                            .a = rows - self->arena,
                            .a_row = self->centring.stride,
                            .a_step = 1,
                            .b = self->matrix - self->arena,
                            .b_step = self->width,
                            .b_column = 1,
                            .c = images - self->arena,
                            .c_row = self->width,
                            .gate = -1,
                            .wide = true,
                            .activation = JUML_UNIT_LINEAR};
    juml_tile span = *part;
    span.weights = NULL;
    for (const int64_t end = part->first + part->rows; span.first < end; span.first += span.rows) {
        span.rows = juml_min(BATCH, end - span.first);
        product.rows = self->kernels->centre(&span, &self->centring, rows, images + BATCH * self->width);
        self->kernels->layers->multiply((char *)self->arena, &product, NULL);
        JUML_TRY(store_images(self, &span, images));
    }
    return JUML_OK;
}

static juml_status lay_out(projection *self, const double *origin, const double *axes, const double *offset)
{
    const juml_context *context = self->ready->context;
    const int64_t columns = juml_dataset_columns(self->ready), stride = juml_centred_stride(columns);
    const int64_t shared = 2 * stride + (columns + 1) * self->width;
    self->room = BATCH * (stride + self->width) + juml_span_scratch(stride) / (int64_t)sizeof(double);
    JUML_TRY(juml_context_afford_whole(context, (double)shared * sizeof(double), "the axes to project on"));
    self->arena = juml_allocate_aligned((shared + context->threads * self->room) * (int64_t)sizeof(double),
                                        &self->memory);
    if (!self->arena)
        return JUML_ERROR_MEMORY;
    self->centring = (juml_centring){.scale = self->arena, .origin = self->arena + stride, .stride = stride};
    self->matrix = self->arena + 2 * stride;
    self->rooms = self->arena + shared;
    for (int64_t c = 0; c < columns; c++) {
        self->arena[c] = 1;
        self->arena[stride + c] = origin ? origin[c] : 0;
        for (int64_t i = 0; i < self->count; i++)
            self->matrix[c * self->width + i] = axes[i * columns + c];
    }
    for (int64_t i = 0; offset && i < self->count; i++)
        self->matrix[columns * self->width + i] = offset[i];
    return JUML_OK;
}

static juml_status project_all(projection *self)
{
    JUML_TRY(
        juml_results_create(self->ready, "the projected rows", JUML_FLOAT64, self->count, &self->results));
    JUML_SCAN(scan, self->ready);
    juml_scan_with_source(&scan, &self->lane, self->results, JUML_TO_WRITE);
    JUML_EACH_TILE (scan) {
        self->first_row = scan.first_row;
        JUML_TRY(juml_share_tile(self->ready->context, &scan.tile, BATCH, project_part, self));
    }
    return JUML_OK;
}

static juml_status project(projection *self, juml_dataset *samples, const double *origin, const double *axes,
                           const double *offset, juml_dataset **view)
{
    JUML_TRY(juml_check_count(samples->context, self->count, "axes"));
    self->width = juml_round_up(self->count, JUML_CENTRED_LANES);
    self->kernels = juml_host_spans(samples->context->device);
    JUML_TRY(juml_dataset_ready(samples, &self->ready));
    JUML_TRY(lay_out(self, origin, axes, offset));
    JUML_TRY(project_all(self));
    JUML_TRY(juml_results_fill(self->ready, self->results));
    juml_dataset same_rows = *self->ready;
    same_rows.source = self->results;
    same_rows.shift = same_rows.factor = NULL;
    return juml_dataset_derive(&same_rows, view);
}

juml_status juml_project(juml_dataset *samples, const double *origin, int64_t count, const double *axes,
                         const double *offset, juml_dataset **projected)
{
    projection self = {.count = count};
    juml_dataset *view = NULL;
    const juml_status status =
        samples && axes ? project(&self, samples, origin, axes, offset, &view) : juml_null_argument(__func__);
    juml_source_release(self.results);
    juml_dataset_destroy(self.ready);
    free(self.memory);
    return juml_dataset_deliver(juml_dataset_context(samples), status, view, projected);
}

/* Draws a cloud of points from above. */
#include "formats/picture/canvas.h"

#include "backend/tile.h"
#include "base/integers.h"
#include "base/memory.h"
#include "formats/colours.h"

enum { WIDEST_DOT = 7, HEIGHT_SHIFT = 24 };

/* A pixel holds the greatest mark that fell on it: clusters lie over noise, and high points over low ones. */
#define MARK_OF_NOISE (INT64_C(1) << 61)
#define MARK_OF_CLUSTER (INT64_C(1) << 62)

typedef struct drawing {
    juml_dataset *points, *labels;
    juml_canvas *canvas;
    double half_extent; /* of the longer side */
    double *row;
} drawing;

/* Differences are halved, so that those of the largest numbers stay finite. */
static double half_span(double from, double to)
{
    return to / 2 - from / 2;
}

static int64_t steps(double half_distance, double half_extent, int64_t count)
{
    return half_extent > 0 ? juml_min((int64_t)(half_distance / half_extent * (double)count), count - 1) : 0;
}

static void mark(drawing *self, const double *point, double label)
{
    const juml_extremes *box = self->points->extremes;
    const int64_t x = steps(half_span(box[0].least, point[0]), self->half_extent, JUML_LONGER_SIDE);
    const int64_t y = steps(half_span(point[1], box[1].greatest), self->half_extent, JUML_LONGER_SIDE);
    const int64_t z =
        juml_dataset_columns(self->points) < 3
            ? 0
            : steps(half_span(box[2].least, point[2]), half_span(box[2].least, box[2].greatest), UINT32_MAX);
    const int64_t made = label < 0 ? MARK_OF_NOISE | JUML_GREY
                                   : MARK_OF_CLUSTER | z << HEIGHT_SHIFT | juml_colour_of((uint64_t)label);
    int64_t *pixel = &self->canvas->marks[y * self->canvas->width + x];
    *pixel = juml_max(*pixel, made);
}

static juml_status mark_all(drawing *self)
{
    const juml_extremes *box = self->points->extremes;
    const double across = half_span(box[0].least, box[0].greatest);
    const double down = half_span(box[1].least, box[1].greatest);
    self->half_extent = fmax(across, down);
    self->canvas->width = steps(across, self->half_extent, JUML_LONGER_SIDE) + 1;
    self->canvas->height = steps(down, self->half_extent, JUML_LONGER_SIDE) + 1;
    JUML_TRY(JUML_NEW(self->canvas->marks, self->canvas->width * self->canvas->height));
    JUML_TRY(JUML_NEW(self->row, juml_dataset_columns(self->points)));
    juml_array *labels = NULL;
    JUML_SCAN(scan, self->points);
    juml_scan_with_source(&scan, &labels, self->labels->source, JUML_TO_READ);
    JUML_EACH_TILE (scan)
        for (int64_t row = scan.tile.first; row < scan.tile.first + scan.tile.rows; row++) {
            if (!juml_tile_keeps(&scan.tile, row))
                continue;
            juml_tile_read(&scan.tile, row, 1, self->row);
            mark(self, self->row, juml_value_at(labels->host, self->labels->source->schema.type, row));
        }
    return juml_comm_allreduce(&self->points->context->comm, self->canvas->marks,
                               self->canvas->width * self->canvas->height, MPI_INT64_T, MPI_MAX);
}

/* Spreads each mark of a line over `size` places. */
static void thicken(int64_t *line, int64_t length, int64_t stride, int64_t size)
{
    for (int64_t grown = 1; grown < size; grown++) {
        const int64_t step = grown % 2 ? stride : -stride;
        int64_t *at = grown % 2 ? line : line + (length - 1) * stride;
        for (int64_t i = 1; i < length; i++, at += step)
            *at = juml_max(at[0], at[step]);
    }
}

/* Points that are fewer than the pixels become larger dots. */
juml_status juml_mark_points(juml_dataset *points, juml_dataset *labels, juml_canvas *canvas)
{
    drawing self = {.points = points, .labels = labels, .canvas = canvas};
    const juml_status status = mark_all(&self);
    free(self.row);
    JUML_TRY(status);
    const double pixels = (double)(canvas->width * canvas->height);
    const int64_t dot = juml_min((int64_t)sqrt(pixels / (double)points->used_rows), WIDEST_DOT);
    for (int64_t y = 0; y < canvas->height; y++)
        thicken(canvas->marks + y * canvas->width, canvas->width, 1, dot);
    for (int64_t x = 0; x < canvas->width; x++)
        thicken(canvas->marks + x, canvas->height, canvas->width, dot);
    canvas->zoom = 1;
    return JUML_OK;
}

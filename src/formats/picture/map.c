/* Draws the cells of a grid, with north up where that is known. */
#include "formats/picture/canvas.h"

#include "backend/tile.h"
#include "base/integers.h"
#include "base/memory.h"
#include "formats/colours.h"

#include <inttypes.h>

enum { SMALLEST_SIDE = 800, MARKED = 1 << 24 };

typedef struct drawing {
    const juml_schema *labels;
    const juml_extremes *range;
    int64_t lines, columns; /* of the map */
    int64_t stride;         /* a large map shows only every so many cells */
    bool is_turned;         /* its lines run from south to north */
    bool flips_x, flips_y;
    int64_t *colours; /* of the classes that have a column each */
    double *row;
} drawing;

static void orient(drawing *self, const juml_frame *frame)
{
    if (!frame || !frame->is_map || frame->axes < 2)
        return;
    const double *t = frame->transform;
    self->is_turned = fabs(t[2]) > fabs(t[1]);
    self->flips_x = (self->is_turned ? t[2] : t[1]) < 0;
    self->flips_y = (self->is_turned ? t[4] : t[5]) > 0;
}

/* A class that is a number has that number's colour, as in a map of the classes. */
static juml_status choose_colours(drawing *self)
{
    const juml_names *names = &self->labels->column_names;
    JUML_TRY(JUML_NEW(self->colours, self->labels->columns));
    bool are_numbers = names->count > 0;
    for (int64_t c = 0; c < names->count; c++)
        are_numbers &= juml_parse_integer(names->items[c], &self->colours[c]);
    for (int64_t c = 0; c < self->labels->columns; c++)
        self->colours[c] = juml_colour_of((uint64_t)(are_numbers ? self->colours[c] : c));
    return JUML_OK;
}

static int64_t colour_of_row(const drawing *self)
{
    if (self->range)
        return juml_colour_at((*self->row / 2 - self->range->least / 2) /
                              (self->range->greatest / 2 - self->range->least / 2));
    if (self->labels->columns == 1)
        return *self->row >= 0 ? juml_colour_of((uint64_t)*self->row) : JUML_GREY;
    int64_t colour = 0;
    for (int shift = 16; shift >= 0; shift -= 8) {
        double mixed = 0;
        for (int64_t c = 0; c < self->labels->columns; c++)
            mixed += self->row[c] * (double)(self->colours[c] >> shift & 0xff);
        colour |= (int64_t)fmin(fmax(mixed + 0.5, 0), 0xff) << shift;
    }
    return colour;
}

static void mark_cell(const drawing *self, int64_t cell, juml_canvas *canvas)
{
    const int64_t line = cell / self->columns / self->stride, column = cell % self->columns / self->stride;
    const int64_t x = self->is_turned ? line : column, y = self->is_turned ? column : line;
    canvas->marks[(self->flips_y ? canvas->height - 1 - y : y) * canvas->width +
                  (self->flips_x ? canvas->width - 1 - x : x)] = MARKED | colour_of_row(self);
}

static juml_status mark_all(drawing *self, juml_dataset *labels, juml_canvas *canvas)
{
    JUML_TRY(choose_colours(self));
    JUML_TRY(JUML_NEW(self->row, self->labels->columns));
    JUML_TRY(JUML_NEW(canvas->marks, canvas->width * canvas->height));
    JUML_SCAN(scan, labels);
    scan.end = juml_max(juml_min(scan.end, self->lines * self->columns - scan.first_row), 0);
    JUML_EACH_TILE (scan)
        for (int64_t row = scan.tile.first; row < scan.tile.first + scan.tile.rows; row++) {
            const int64_t cell = scan.first_row + row;
            if (cell % self->columns % self->stride || cell / self->columns % self->stride ||
                !juml_tile_keeps(&scan.tile, row))
                continue;
            juml_tile_read(&scan.tile, row, 1, self->row);
            mark_cell(self, cell, canvas);
        }
    return juml_comm_allreduce(&labels->context->comm, canvas->marks, canvas->width * canvas->height,
                               MPI_INT64_T, MPI_MAX);
}

juml_status juml_mark_map(const juml_source *grid, juml_dataset *labels, const juml_extremes *range,
                          juml_canvas *canvas)
{
    const juml_schema *schema = &grid->schema;
    drawing self = {.labels = &labels->source->schema,
                    .range = range,
                    .lines = schema->shape[schema->axes - 2],
                    .columns = schema->shape[schema->axes - 1]};
    if (self.lines * self.columns < schema->rows)
        juml_warn(grid->context, "the picture shows the first of the %" PRId64 " maps of %s",
                  schema->rows / self.lines / self.columns, grid->name);
    orient(&self, schema->frame);
    const int64_t longer = juml_max(self.lines, self.columns);
    self.stride = juml_divide_up(longer, JUML_LONGER_SIDE);
    canvas->zoom = juml_max(SMALLEST_SIDE / longer, 1);
    canvas->width = juml_divide_up(self.is_turned ? self.lines : self.columns, self.stride);
    canvas->height = juml_divide_up(self.is_turned ? self.columns : self.lines, self.stride);
    const juml_status status = mark_all(&self, labels, canvas);
    free(self.colours);
    free(self.row);
    return status;
}

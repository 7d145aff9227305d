/* A range of a matrix's rows is a few boxes of the array. Each is read in tiles of whole chunks, and a tile
 * whose cells are not in the order of the matrix is scattered into it. */
#include "formats/layout.h"

#include "base/integers.h"
#include "base/memory.h"

#include <string.h>

enum {
    TILE_BYTES = 4 << 20, /* unless a chunk is larger */
    TILE_CHUNKS = 1024,   /* HDF5 spends kilobytes on each chunk in one call */
    TURN_BLOCK = 64,      /* the side of a square of cells that stays in the cache while it is transposed */
    SHORT_LINE = 32,
    LARGE_CHUNK = 2048 /* cells that repay a call to the library */
};

typedef struct reading {
    const juml_layout *layout;
    juml_box_reader *read;
    void *user;
    bool is_in_order;
    int64_t stride[JUML_MAX_AXES]; /* in cells of the matrix */
    int turned_axis; /* a feature axis that runs fastest in the matrix but not in the file; or -1 */
    int64_t tile[JUML_MAX_AXES];
    int64_t first_cell;
    char *out; /* NULL if the tiles are only shown */
    char *buffer;
    int64_t buffer_size;
} reading;

/* Returns the cells in a row. */
static int64_t lay_out(reading *self)
{
    const juml_layout *layout = self->layout;
    int64_t columns = 1;
    self->turned_axis = -1;
    for (int axis = layout->axes - 1; axis >= 0; axis--) {
        if (!juml_is_feature_axis(layout, axis))
            continue;
        if (columns == 1 && layout->shape[axis] > 1 && !self->is_in_order &&
            axis != juml_stored_axis(layout, layout->axes - 1))
            self->turned_axis = axis;
        self->stride[axis] = columns;
        columns *= layout->shape[axis];
    }
    int64_t stride = columns;
    for (int axis = layout->axes - 1; axis >= 0; axis--)
        if (!juml_is_feature_axis(layout, axis)) {
            self->stride[axis] = stride;
            stride *= layout->shape[axis];
        }
    return columns;
}

/* --- From a tile to the matrix --- */

/* The cells of a box that one step along an axis passes over in the file's order; all of them for -1. */
static int64_t cells_after(const reading *self, const int64_t *count, int axis)
{
    int64_t cells = 1;
    for (int place = self->layout->axes - 1; place >= 0 && juml_stored_axis(self->layout, place) != axis;
         place--)
        cells *= count[juml_stored_axis(self->layout, place)];
    return cells;
}

/* Cells along one axis, and how many bytes apart they lie in the tile and in the matrix. */
typedef struct line {
    int axis;
    int64_t count, from_stride, to_stride;
} line;

static line line_along(const reading *self, const juml_box *tile, int axis)
{
    const int64_t size = self->layout->cell_size;
    if (axis < 0)
        return (line){.axis = axis, .count = 1};
    return (line){axis, tile->count[axis], cells_after(self, tile->count, axis) * size,
                  self->stride[axis] * size};
}

/* The file's last axis if it is long enough to repay a call, or else the longest. */
static line inner_line(const reading *self, const juml_box *tile)
{
    int best = juml_stored_axis(self->layout, self->layout->axes - 1);
    for (int place = self->layout->axes - 2; place >= 0 && tile->count[best] < SHORT_LINE; place--) {
        const int axis = juml_stored_axis(self->layout, place);
        if (axis != self->turned_axis && tile->count[axis] > tile->count[best])
            best = axis;
    }
    return line_along(self, tile, best);
}

/* Copies the inner line, for all the features of a turned axis at once. */
static void scatter_line(const reading *self, const juml_box *tile, line inner, const char *from, char *to)
{
    const line features = line_along(self, tile, self->turned_axis);
    const int64_t step = features.count > 1 ? TURN_BLOCK : inner.count;
    for (int64_t i = 0; i < inner.count; i += step)
        for (int64_t f = 0; f < features.count; f++)
            juml_copy_strided(from + i * inner.from_stride + f * features.from_stride, inner.from_stride,
                              to + i * inner.to_stride + f * features.to_stride, inner.to_stride,
                              juml_min(step, inner.count - i), self->layout->cell_size);
}

static void scatter(const reading *self, const juml_box *tile, line inner, int axis, const char *from,
                    char *to)
{
    if (axis == self->layout->axes) {
        scatter_line(self, tile, inner, from, to);
        return;
    }
    const line outer = line_along(self, tile, axis == inner.axis || axis == self->turned_axis ? -1 : axis);
    for (int64_t i = 0; i < outer.count; i++)
        scatter(self, tile, inner, axis + 1, from + i * outer.from_stride, to + i * outer.to_stride);
}

/* --- Tiles and boxes --- */

static juml_status read_tile(reading *self, const juml_box *tile)
{
    const juml_layout *layout = self->layout;
    juml_box stored = {0};
    int64_t corner = -self->first_cell;
    int64_t span = 1;
    for (int axis = 0; axis < layout->axes; axis++) {
        corner += tile->start[axis] * self->stride[axis];
        span += (tile->count[axis] - 1) * self->stride[axis];
        stored.start[juml_stored_axis(layout, axis)] = tile->start[axis];
        stored.count[juml_stored_axis(layout, axis)] = tile->count[axis];
    }
    const int64_t cells = cells_after(self, tile->count, -1);
    if (self->out && self->is_in_order && span == cells)
        return self->read(self->user, &stored, self->out + corner * layout->cell_size);
    JUML_TRY(juml_reserve(&self->buffer, &self->buffer_size, cells * layout->cell_size, 1));
    JUML_TRY(self->read(self->user, &stored, self->buffer));
    if (self->out)
        scatter(self, tile, inner_line(self, tile), 0, self->buffer, self->out + corner * layout->cell_size);
    return JUML_OK;
}

/* Cuts `part` at the tiles' edges, from `axis` on. */
static juml_status read_box(reading *self, juml_box part, int axis)
{
    if (axis == self->layout->axes)
        return read_tile(self, &part);
    const int64_t end = part.start[axis] + part.count[axis];
    for (; part.start[axis] < end; part.start[axis] += part.count[axis]) {
        const int64_t edge = juml_round_up(part.start[axis] + 1, self->tile[axis]);
        part.count[axis] = juml_min(edge, end) - part.start[axis];
        JUML_TRY(read_box(self, part, axis + 1));
    }
    return JUML_OK;
}

/* The largest box of whole rows that starts at the matrix's cell `first` and ends by `end`. */
static juml_box next_box(const reading *self, int64_t first, int64_t end)
{
    const juml_layout *layout = self->layout;
    juml_box next = {0};
    bool takes_all = false;
    for (int axis = 0; axis < layout->axes; axis++) {
        const int64_t stride = self->stride[axis];
        next.count[axis] = layout->shape[axis];
        if (takes_all || juml_is_feature_axis(layout, axis))
            continue;
        next.start[axis] = first / stride % layout->shape[axis];
        takes_all = first % stride == 0 && end - first >= stride;
        next.count[axis] =
            takes_all ? juml_min((end - first) / stride, next.count[axis] - next.start[axis]) : 1;
    }
    return next;
}

/* Multiplies the tile along an axis towards `length`, and returns the factor that is left of `room`. */
static int64_t grow_tile(reading *self, int axis, int64_t length, int64_t room)
{
    const int64_t factor = juml_min(room, juml_divide_up(length, self->tile[axis]));
    self->tile[axis] *= factor;
    return room / factor;
}

/* HDF5 is several times slower than scatter() at interleaving narrow chunks, so those are read one by one. */
static void size_tiles(reading *self)
{
    const juml_layout *layout = self->layout;
    for (int axis = 0; axis < JUML_MAX_AXES; axis++)
        self->tile[axis] = juml_max(layout->chunk[axis], 1);
    const int last = juml_stored_axis(layout, layout->axes - 1);
    if (self->tile[last] < juml_min(layout->shape[last], SHORT_LINE) &&
        cells_after(self, self->tile, -1) >= LARGE_CHUNK)
        return;
    int64_t room = juml_max(TILE_BYTES / layout->cell_size / cells_after(self, self->tile, -1), 1);
    if (layout->chunk[0] > 0)
        room = juml_min(room, TILE_CHUNKS);
    if (self->turned_axis >= 0)
        room =
            grow_tile(self, self->turned_axis, juml_min(layout->shape[self->turned_axis], TURN_BLOCK), room);
    for (int place = layout->axes - 1; place >= 0; place--)
        room = grow_tile(self, juml_stored_axis(layout, place),
                         layout->shape[juml_stored_axis(layout, place)], room);
}

juml_status juml_layout_read(const juml_layout *layout, int64_t first, int64_t rows, juml_box_reader *read,
                             void *user, void *out)
{
    if (rows == 0)
        return JUML_OK;
    reading self = {.layout = layout,
                    .read = read,
                    .user = user,
                    .is_in_order = juml_layout_is_in_order(layout),
                    .out = out};
    const int64_t columns = lay_out(&self);
    size_tiles(&self);
    self.first_cell = first * columns;
    juml_status status = JUML_OK;
    for (int64_t cell = self.first_cell, end = cell + rows * columns; cell < end && status == JUML_OK;) {
        const juml_box next = next_box(&self, cell, end);
        status = read_box(&self, next, 0);
        cell += cells_after(&self, next.count, -1);
    }
    free(self.buffer);
    return status;
}

juml_status juml_layout_visit(const juml_layout *layout, const juml_box *part, juml_box_reader *read,
                              void *user)
{
    reading self = {.layout = layout, .read = read, .user = user, .turned_axis = -1};
    size_tiles(&self);
    const juml_status status = read_box(&self, *part, 0);
    free(self.buffer);
    return status;
}

/* Boxes of an array that lies in one piece of a file, and such copies of chunked arrays. */
#include "formats/layout.h"

#include "base/integers.h"
#include "formats/replace.h"
#include "formats/stamp.h"

#include <unistd.h>

/* A box lies in runs, each as long as its innermost axes are whole. */
static juml_status move_box(const juml_plain_array *array, const juml_box *box, char *cells, bool writes)
{
    const int axes = array->layout->axes;
    int64_t stride[JUML_MAX_AXES], size = array->layout->cell_size, run = size, runs = 1,
                                   corner = array->offset;
    int outer_axes = axes;
    for (int axis = axes - 1; axis >= 0; size *= array->extent.count[axis--]) {
        stride[axis] = size;
        corner += (box->start[axis] - array->extent.start[axis]) * size;
        outer_axes = run == size ? axis : outer_axes;
        *(run == size ? &run : &runs) *= box->count[axis];
    }
    juml_draft file = {.name = "a scratch file", .descriptor = array->descriptor};
    for (int64_t i = 0; i < runs; i++) {
        int64_t offset = corner;
        for (int64_t axis = outer_axes - 1, rest = i; axis >= 0; rest /= box->count[axis--])
            offset += rest % box->count[axis] * stride[axis];
        JUML_TRY(writes ? juml_draft_write(&file, offset, cells + i * run, run)
                        : juml_read_bytes(array->descriptor, array->name, 1, offset, run, cells + i * run));
    }
    return JUML_OK;
}

juml_status juml_read_plain_box(void *array, const juml_box *box, void *cells)
{
    return move_box(array, box, cells, false);
}

/* --- Stages --- */

typedef struct staging {
    juml_stage *stage;
    const juml_source *source;
    const juml_layout *layout;
    juml_box_reader *read;
    void *user;
    int axis;          /* the slowest along which the rows run */
    int64_t step_rows; /* in one step along it */
} staging;

void juml_stage_clear(juml_stage *stage)
{
    if (stage->copy.layout)
        close(stage->copy.descriptor);
    *stage = (juml_stage){0};
}

static juml_status copy_tile(void *user, const juml_box *tile, void *cells)
{
    const staging *self = user;
    JUML_TRY(self->read(self->user, tile, cells));
    return move_box(&self->stage->copy, tile, cells, true);
}

/* Leaves the stage empty if there is no room for it. */
static juml_status fill(staging *self, int64_t from, int64_t to)
{
    const juml_layout *layout = self->layout;
    juml_plain_array copy = {.layout = layout, .name = self->source->name};
    juml_box band = {0};
    double bytes = (double)layout->cell_size;
    for (int axis = 0; axis < layout->axes; axis++) {
        band.start[axis] = copy.extent.start[juml_stored_axis(layout, axis)] = axis == self->axis ? from : 0;
        band.count[axis] = copy.extent.count[juml_stored_axis(layout, axis)] =
            axis == self->axis ? to - from : layout->shape[axis];
        bytes *= (double)band.count[axis];
    }
    if (!juml_store_has_scratch(self->source->context, bytes) ||
        (copy.descriptor = juml_store_open_scratch(bytes)) < 0)
        return JUML_OK;
    *self->stage = (juml_stage){copy, from * self->step_rows, to * self->step_rows};
    const juml_status status = juml_layout_visit(layout, &band, copy_tile, self);
    if (status != JUML_OK)
        juml_stage_clear(self->stage);
    return status;
}

/* Stages the band of chunks that holds `row`, if it would take more than two readings of `step` rows. */
static juml_status plan(staging *self, int64_t row, int64_t step)
{
    const juml_layout *layout = self->layout;
    juml_stage_clear(self->stage);
    self->step_rows = 1;
    self->axis = -1;
    for (int axis = layout->axes - 1; axis >= 0; axis--)
        if (!juml_is_feature_axis(layout, axis) && layout->shape[axis] > 1) {
            self->step_rows *= self->axis < 0 ? 1 : layout->shape[self->axis];
            self->axis = axis;
        }
    if (self->axis < 0 || layout->chunk[self->axis] == 0)
        return JUML_OK;
    const int64_t from = row / self->step_rows;
    const int64_t to = juml_min(juml_round_up(from + 1, layout->chunk[self->axis]),
                                juml_divide_up(self->source->read_end, self->step_rows));
    return juml_min(to * self->step_rows, self->source->read_end) - row > 2 * step ? fill(self, from, to)
                                                                                   : JUML_OK;
}

juml_status juml_stage_read(juml_stage *stage, const juml_source *source, const juml_layout *layout,
                            int64_t first, int64_t rows, juml_box_reader *read, void *user, void *out)
{
    staging self = {.stage = stage, .source = source, .layout = layout, .read = read, .user = user};
    const int64_t row_size = layout->cell_size * juml_layout_cells(layout, true), end = first + rows;
    for (int64_t row = first, now; row < end; row += now) {
        char *place = (char *)out + (row - first) * row_size;
        if (row < stage->first || row >= stage->end)
            JUML_TRY(plan(&self, row, rows));
        if (!stage->copy.layout)
            return juml_layout_read(layout, row, end - row, read, user, place);
        juml_layout unchunked = *layout;
        memset(unchunked.chunk, 0, sizeof unchunked.chunk);
        now = juml_min(end, stage->end) - row;
        JUML_TRY(juml_layout_read(&unchunked, row, now, juml_read_plain_box, &stage->copy, place));
    }
    if (end >= source->read_end)
        juml_stage_clear(stage);
    return JUML_OK;
}

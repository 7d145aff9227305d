/* Copies of chunked arrays in scratch files, so that a long reading decodes each chunk once. */
#include "formats/layout.h"

#include "base/integers.h"

#include <unistd.h>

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
    return juml_write_plain_box(&self->stage->copy, tile, cells);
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

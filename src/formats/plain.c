/* Boxes of an array that lies in one piece of a file. */
#include "formats/layout.h"

#include "formats/replace.h"
#include "formats/stamp.h"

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

juml_status juml_write_plain_box(const juml_plain_array *array, const juml_box *box, void *cells)
{
    return move_box(array, box, cells, true);
}

#include "data/frame.h"

#include "base/integers.h"
#include "base/memory.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Programs round coordinates differently. This part of a cell is no disagreement. */
#define TOLERANCE 0.01

juml_status juml_frame_create(const char *name, int axes, const int64_t *shape, juml_frame **frame)
{
    JUML_TRY(JUML_NEW(*frame, 1));
    (*frame)->references = 1;
    (*frame)->axes = axes;
    memcpy((*frame)->shape, shape, (size_t)axes * sizeof *shape);
    return juml_format(&(*frame)->name, "%s", name);
}

juml_frame *juml_frame_retain(juml_frame *frame)
{
    if (frame)
        frame->references++;
    return frame;
}

void juml_frame_release(juml_frame *frame)
{
    if (!frame || --frame->references > 0)
        return;
    for (int axis = 0; axis < JUML_MAX_AXES; axis++)
        free(frame->axis[axis].name);
    for (int64_t i = 0; i < frame->part_count; i++)
        juml_frame_release(frame->parts[i]);
    free(frame->parts);
    free(frame->crs);
    free(frame->name);
    free(frame->path);
    free(frame->variable);
    free(frame);
}

const juml_frame *juml_frame_origin(const juml_frame *frame)
{
    while (frame->part_count > 0)
        frame = frame->parts[0];
    return frame;
}

static void place_axis(juml_axis *axis, int64_t length, double corner, double step)
{
    *axis =
        (juml_axis){axis->name, true, true, corner + step / 2, corner + step * ((double)length - 0.5), step};
}

void juml_frame_place(juml_frame *frame, const double transform[6])
{
    frame->is_map = frame->has_transform = true;
    memcpy(frame->transform, transform, sizeof frame->transform);
    if (transform[2] != 0 || transform[4] != 0) /* turned, so that neither axis has coordinates of its own */
        return;
    place_axis(&frame->axis[frame->axes - 2], frame->shape[frame->axes - 2], transform[3], transform[5]);
    place_axis(&frame->axis[frame->axes - 1], frame->shape[frame->axes - 1], transform[0], transform[1]);
}

/* --- Comparing --- */

static juml_status advise(const juml_frame *a, const juml_frame *b, const char *cause, const char *advice)
{
    return juml_fail(JUML_ERROR_DATA, "the grids of %s and %s do not agree: %s; %s first", a->name, b->name,
                     cause, advice);
}

static juml_status disagree(const juml_frame *a, const juml_frame *b, const char *cause)
{
    return advise(a, b, cause, "resample one to the other");
}

static bool is_near(double a, double b, double step)
{
    return fabs(a - b) <= (step != 0 ? TOLERANCE * fabs(step) : 1e-6 * fabs(a));
}

/* Compares the axes that are `back` from the last of each. */
static juml_status compare_axes(const juml_frame *a, const juml_frame *b, int back)
{
    const juml_axis *p = &a->axis[a->axes - back], *q = &b->axis[b->axes - back];
    const int64_t length = a->shape[a->axes - back], other_length = b->shape[b->axes - back];
    for (int axis = 0; axis < a->axes && strcmp(p->name, q->name) != 0; axis++)
        if (strcmp(a->axis[axis].name, q->name) == 0) {
            juml_fail(JUML_ERROR_DATA, "they have the axis %s in different places", q->name);
            return disagree(a, b, juml_last_error());
        }
    if (length != other_length)
        juml_fail(JUML_ERROR_DATA, "%s has %" PRId64 " cells in one and %" PRId64 " in the other", p->name,
                  length, other_length);
    else if (p->is_placed && q->is_placed &&
             !(is_near(p->first, q->first, p->step) && is_near(p->last, q->last, p->step)))
        juml_fail(JUML_ERROR_DATA, "%s runs from %.10g to %.10g in one and from %.10g to %.10g in the other",
                  p->name, p->first, p->last, q->first, q->last);
    else if (p->is_placed && q->is_placed && p->is_even != q->is_even && length > 2)
        juml_fail(JUML_ERROR_DATA, "%s has even steps in only one of them", p->name);
    else
        return JUML_OK;
    const bool is_flipped =
        length == other_length && is_near(p->first, q->last, p->step) && is_near(p->last, q->first, p->step);
    return is_flipped ? advise(a, b, juml_last_error(), "flip one along that axis")
                      : disagree(a, b, juml_last_error());
}

static bool same_corners(const juml_frame *a, const juml_frame *b)
{
    const double *s = a->transform, *t = b->transform;
    const double step = fmin(hypot(s[1], s[4]), hypot(s[2], s[5]));
    const double rows = (double)a->shape[a->axes - 2], columns = (double)a->shape[a->axes - 1];
    bool same = true;
    for (int i = 0; i < 6; i += 3)
        same = same && is_near(s[i], t[i], step) && is_near(columns * s[i + 1], columns * t[i + 1], step) &&
               is_near(rows * s[i + 2], rows * t[i + 2], step);
    return same;
}

static bool has_crs(const juml_frame *frame)
{
    return frame->crs || frame->mapping;
}

static bool same_crs(const juml_frame *a, const juml_frame *b)
{
    if (!has_crs(a) || !has_crs(b) ||
        (a->crs && b->crs ? strcmp(a->crs, b->crs) == 0 : a->mapping == b->mapping))
        return true;
    a = juml_frame_origin(a);
    return a->same_crs && a->same_crs(a, juml_frame_origin(b));
}

/* The first axis of a joined grid is not that of any one part. */
static juml_status compare_coordinates(const juml_frame *a, const juml_frame *b, int axes)
{
    const juml_frame *p = juml_frame_origin(a), *q = juml_frame_origin(b);
    axes = (int)juml_min(axes, juml_min(a->axes - (a != p), b->axes - (b != q)));
    axes = (int)juml_min(axes, juml_min(p->axes, q->axes));
    if (axes <= 0 || !p->compare_coordinates || p->compare_coordinates != q->compare_coordinates)
        return JUML_OK;
    const juml_status status = p->compare_coordinates(p, q, axes);
    return status == JUML_ERROR_DATA ? advise(a, b, juml_last_error(), "align them") : status;
}

/* Compares the last `axes`. One of a single cell, such as the date of a scene, says nothing of places. */
static juml_status compare_last(const juml_frame *a, const juml_frame *b, int axes)
{
    if (!same_crs(a, b))
        return disagree(a, b, "their coordinate systems differ");
    for (int back = 1; back <= axes; back++)
        if (back <= 2 || a->shape[a->axes - back] > 1 || b->shape[b->axes - back] > 1)
            JUML_TRY(compare_axes(a, b, back));
    if (axes >= 2 && a->has_transform && b->has_transform && !same_corners(a, b))
        return disagree(a, b, "their corners lie in different places");
    return compare_coordinates(a, b, axes);
}

juml_status juml_frame_compare(const juml_frame *a, const juml_frame *b)
{
    if (!a || !b || a == b)
        return JUML_OK;
    for (int64_t i = 0; i < a->part_count && a->part_count == b->part_count; i++)
        JUML_TRY(juml_frame_compare(a->parts[i], b->parts[i]));
    const int axes = a->axes < b->axes ? a->axes : b->axes;
    return axes == 1 && a->axes != b->axes ? JUML_OK : compare_last(a, b, axes);
}

/* --- Joining --- */

/* Gives JUML_ERROR_DATA unless what the first says of its axes from `from_axis` on holds for all. */
static juml_status compare_all(juml_frame *const *parts, int64_t count, int from_axis)
{
    for (int64_t i = 0; i < count; i++) {
        if (!parts[i] || parts[i]->axes == 0 || parts[i]->axes != parts[0]->axes ||
            (has_crs(parts[0]) && !has_crs(parts[i])) ||
            (from_axis == 0 && parts[0]->has_transform != parts[i]->has_transform))
            return JUML_ERROR_DATA;
        JUML_TRY(compare_last(parts[0], parts[i], parts[0]->axes - from_axis));
    }
    return JUML_OK;
}

/* Takes all from `like`, with its axes `skipped` places on. */
static juml_status copy_places(const juml_frame *like, int skipped, juml_frame *frame)
{
    frame->axes = like->axes + skipped;
    for (int axis = 0; axis < like->axes; axis++) {
        frame->shape[axis + skipped] = like->shape[axis];
        frame->axis[axis + skipped] = like->axis[axis];
        frame->axis[axis + skipped].name = NULL;
        JUML_TRY(juml_format(&frame->axis[axis + skipped].name, "%s", like->axis[axis].name));
    }
    frame->is_map = like->is_map;
    frame->has_transform = like->has_transform;
    memcpy(frame->transform, like->transform, sizeof frame->transform);
    frame->mapping = like->mapping;
    return like->crs ? juml_format(&frame->crs, "%s", like->crs) : JUML_OK;
}

juml_status juml_frame_join(juml_frame *const *parts, int64_t count, juml_frame **joined)
{
    const juml_frame *first = parts[0];
    if (!first)
        return JUML_OK;
    JUML_TRY(juml_frame_create(first->name, 0, first->shape, joined));
    juml_frame *frame = *joined;
    JUML_TRY(JUML_NEW(frame->parts, count));
    for (; frame->part_count < count; frame->part_count++)
        frame->parts[frame->part_count] = juml_frame_retain(parts[frame->part_count]);

    juml_status status = first->axes == 2 && first->is_map ? compare_all(parts, count, 0) : JUML_ERROR_DATA;
    if (status == JUML_OK) { /* the same map again and again */
        JUML_TRY(copy_places(first, 1, frame));
        frame->shape[0] = count;
        return juml_format(&frame->axis[0].name, "file");
    }
    if (status == JUML_ERROR_DATA)
        status = compare_all(parts, count, 1);
    if (status != JUML_OK)
        return status == JUML_ERROR_DATA ? JUML_OK : status;
    JUML_TRY(copy_places(first, 0, frame));
    frame->axis[0].is_placed = false; /* each file may count from its own origin */
    frame->has_transform &= frame->axes > 2;
    for (int64_t i = 1; i < count; i++)
        frame->shape[0] += parts[i]->shape[0];
    return JUML_OK;
}

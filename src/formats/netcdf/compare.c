/* Compares the coordinates of two variables, value by value. A frame does not keep them, since there may be
 * thousands of files with millions each. */
#include "formats/netcdf/entry.h"

#include "base/integers.h"
#include "formats/stamp.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

enum { STEP = 1 << 12 };

/* In parts of the distance to the next value. Programs date a mean by its start or by its middle. */
#define TOLERANCE 0.01
#define TIME_TOLERANCE 0.6

typedef struct pair {
    const juml_netcdf_variable *a, *b;
    juml_netcdf_conversion to_a;
    bool is_time, is_longitude;
} pair;

static juml_status differ(const pair *self, size_t place, const char *a, const char *b)
{
    return juml_fail(JUML_ERROR_DATA, "at place %zu, %s is %.60s in one and %.60s in the other", place,
                     self->a->name, a, b);
}

/* --- Values --- */

static bool is_same_number(const pair *self, const double *values, size_t count, size_t i, double other)
{
    const double value = values[i];
    const double gap = fabs(self->is_longitude ? remainder(value - other, 360) : value - other);
    const double spacing = fmin(i > 0 ? fabs(value - values[i - 1]) : (double)NAN,
                                i + 1 < count ? fabs(value - values[i + 1]) : (double)NAN);
    if (value == other || (isnan(value) && isnan(other)))
        return true;
    if (self->is_time)
        return gap <= TIME_TOLERANCE * spacing;
    const bool are_rounded = self->a->type == NC_FLOAT || self->a->type == NC_DOUBLE ||
                             self->b->type == NC_FLOAT || self->b->type == NC_DOUBLE;
    const bool are_whole = value == floor(value) && other == floor(other); /* such as stations' numbers */
    return are_rounded && !are_whole && gap <= fmax(TOLERANCE * spacing, 1e-6 * fabs(value));
}

/* Goes along the last axis from `start`. */
static juml_status compare_line(const pair *self, size_t *start)
{
    const int last = (int)juml_max(self->a->axes - 1, 0);
    const size_t length = self->a->axes ? self->a->shape[last] : 1;
    size_t count[JUML_MAX_AXES];
    double a[STEP], b[STEP];
    for (int axis = 0; axis < last; axis++)
        count[axis] = 1;
    for (start[last] = 0; start[last] < length; start[last] += count[last]) {
        count[last] = length - start[last] <= STEP ? length - start[last] : STEP / 2;
        JUML_TRY(juml_netcdf_get_numbers(self->a, start, count, a));
        JUML_TRY(juml_netcdf_get_numbers(self->b, start, count, b));
        for (size_t i = 0; i < count[last]; i++) {
            b[i] = juml_netcdf_convert(self->to_a, b[i]);
            if (!is_same_number(self, a, count[last], i, b[i]))
                return differ(self, start[last] + i, juml_spell_real(a[i]).text, juml_spell_real(b[i]).text);
        }
    }
    return JUML_OK;
}

/* Of a whole field, such as the latitudes of a curved grid, the first, middle and last lines will do. */
static juml_status compare_numbers(const pair *self)
{
    for (size_t line = 0; line < (self->a->axes > 1 ? 3 : 1); line++) {
        size_t start[JUML_MAX_AXES] = {0};
        for (int axis = 0; axis < self->a->axes; axis++) {
            if (self->a->shape[axis] == 0)
                return JUML_OK;
            start[axis] = (self->a->shape[axis] - 1) * line / 2;
        }
        JUML_TRY(compare_line(self, start));
    }
    return JUML_OK;
}

static juml_status compare_texts(const pair *self)
{
    const size_t length = juml_netcdf_cell_axes(self->a) ? self->a->shape[0] : 1;
    juml_status status = JUML_OK;
    for (size_t first = 0; first < length && status == JUML_OK; first += STEP) {
        const size_t count = length - first < STEP ? length - first : STEP;
        juml_names a = {0}, b = {0};
        status = juml_netcdf_get_texts(self->a, first, count, &a);
        if (status == JUML_OK)
            status = juml_netcdf_get_texts(self->b, first, count, &b);
        for (size_t i = 0; i < count && status == JUML_OK; i++)
            if (strcmp(a.items[i], b.items[i]) != 0)
                status = differ(self, first + i, a.items[i], b.items[i]);
        juml_names_clear(&a);
        juml_names_clear(&b);
    }
    return status;
}

juml_status juml_netcdf_compare_values(const juml_netcdf_variable *a, const juml_netcdf_variable *b)
{
    pair self = {a, b, .is_time = juml_netcdf_is_time(a),
                 .is_longitude = juml_netcdf_direction(a) == JUML_LONGITUDE};
    const int axes = juml_netcdf_cell_axes(a);
    if (juml_netcdf_is_text(a) != juml_netcdf_is_text(b) || axes != juml_netcdf_cell_axes(b) ||
        memcmp(a->shape, b->shape, (size_t)axes * sizeof *a->shape) != 0)
        return juml_fail(JUML_ERROR_DATA, "%s has another form in one than in the other", a->name);
    if (a->type > NC_MAX_ATOMIC_TYPE || b->type > NC_MAX_ATOMIC_TYPE)
        return JUML_OK;
    if (juml_netcdf_is_text(a))
        return axes <= 1 ? compare_texts(&self) : JUML_OK;
    juml_netcdf_relate(b, a, &self.to_a);
    return compare_numbers(&self);
}

/* --- Which coordinates --- */

typedef struct side {
    const juml_frame *frame;
    juml_netcdf_variable owner;
    juml_names auxiliaries;
} side;

static juml_status compare_axes(const side *a, const side *b, int back)
{
    const char *name = a->frame->axis[a->frame->axes - back].name;
    const char *other = b->frame->axis[b->frame->axes - back].name;
    juml_netcdf_variable p, q;
    const bool has_both = juml_netcdf_find_labels(a->owner.group, name, &p) &&
                          juml_netcdf_find_labels(b->owner.group, other, &q);
    if (has_both && juml_netcdf_is_time(&p) == juml_netcdf_is_time(&q))
        return !juml_netcdf_is_time(&p) || juml_netcdf_relate(&q, &p, &(juml_netcdf_conversion){0})
                   ? juml_netcdf_compare_values(&p, &q)
                   : JUML_OK;
    if (strcmp(name, other) != 0 && (has_both || strcmp(a->frame->path, b->frame->path) == 0))
        return juml_fail(JUML_ERROR_DATA, "one has the dimension %s where the other has %s", name, other);
    return JUML_OK;
}

/* A hash of the axes of a coordinate, counted from the frame's last. It is 0 unless they are among the last
 * `axes`, and hold several cells. */
static uint64_t axes_of(const side *self, const juml_netcdf_variable *coordinate, int axes)
{
    uint64_t places = 0;
    bool has_several = false;
    for (int axis = 0; axis < juml_netcdf_cell_axes(coordinate); axis++) {
        const juml_netcdf_name name = juml_netcdf_dimension(coordinate, axis);
        int back = axes;
        while (back > 0 && strcmp(self->frame->axis[self->frame->axes - back].name, name.text) != 0)
            back--;
        if (back == 0)
            return 0;
        places = places * (JUML_MAX_AXES + 1) + (uint64_t)back;
        has_several |= coordinate->shape[axis] > 1;
    }
    return has_several ? places : 0;
}

/* Longitudes, latitudes and names say where a cell is. Others, such as its area, may change with time. */
static bool are_same_place(const juml_netcdf_variable *p, const juml_netcdf_variable *q)
{
    const juml_direction way = juml_netcdf_direction(p);
    if (way >= JUML_LONGITUDE)
        return way == juml_netcdf_direction(q);
    return strcmp(p->name, q->name) == 0 &&
           (juml_netcdf_is_text(p) || *juml_netcdf_attribute(p, "cf_role").text);
}

/* A file may have several of a kind, so one that agrees will do. */
static juml_status compare_auxiliary(const side *a, const side *b, const char *name, int axes)
{
    juml_netcdf_variable p, q;
    const uint64_t places = juml_netcdf_find_above(a->owner.group, name, &p) ? axes_of(a, &p, axes) : 0;
    juml_status status = JUML_OK;
    for (int64_t i = 0; places && i < b->auxiliaries.count; i++)
        if (juml_netcdf_find_above(b->owner.group, b->auxiliaries.items[i], &q) &&
            axes_of(b, &q, axes) == places && are_same_place(&p, &q) &&
            (status = juml_netcdf_compare_values(&p, &q)) != JUML_ERROR_DATA)
            break;
    return status;
}

static juml_status open_side(side *self, int *file)
{
    JUML_TRY(juml_netcdf_open(self->frame->path, self->frame->name, file));
    if (!juml_netcdf_find(*file, self->frame->variable, &self->owner))
        return juml_stamp_broken(self->frame->name);
    return juml_netcdf_references(&self->owner, "coordinates", &self->auxiliaries);
}

static juml_status compare_sides(side *a, side *b, int axes)
{
    JUML_HDF5_QUIETLY;
    JUML_NETCDF_FILE(first);
    JUML_NETCDF_FILE(second);
    JUML_TRY(open_side(a, &first));
    JUML_TRY(open_side(b, &second));
    for (int back = 1; back <= axes; back++)
        JUML_TRY(a->frame->shape[a->frame->axes - back] > 1 ? compare_axes(a, b, back) : JUML_OK);
    for (int64_t i = 0; i < a->auxiliaries.count; i++)
        JUML_TRY(compare_auxiliary(a, b, a->auxiliaries.items[i], axes));
    return JUML_OK;
}

static bool share_dimensions(const juml_frame *a, const juml_frame *b, int axes)
{
    const ptrdiff_t group = basename(a->variable) - a->variable;
    bool same = strcmp(a->path, b->path) == 0 && group == basename(b->variable) - b->variable &&
                strncmp(a->variable, b->variable, (size_t)group) == 0;
    for (int back = 1; back <= axes && same; back++)
        same = strcmp(a->axis[a->axes - back].name, b->axis[b->axes - back].name) == 0;
    return same;
}

/* A dataset that has been read may outlive its file. */
juml_status juml_netcdf_compare_frames(const juml_frame *a, const juml_frame *b, int axes)
{
    if (share_dimensions(a, b, axes) || access(a->path, F_OK) != 0 || access(b->path, F_OK) != 0)
        return JUML_OK;
    side first = {.frame = a}, second = {.frame = b};
    const juml_status status = compare_sides(&first, &second, axes);
    juml_names_clear(&first.auxiliaries);
    juml_names_clear(&second.auxiliaries);
    return status;
}

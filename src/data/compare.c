/* Whether the columns or the cells of two sources mean the same. */
#include "data/dataset.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

static int64_t find_ignoring_case(const juml_names *names, const char *name)
{
    for (int64_t i = 0; i < names->count; i++)
        if (strcasecmp(names->items[i], name) == 0)
            return i;
    return -1;
}

juml_status juml_compare_columns(juml_context *context, const juml_names *expected, const char *expected_in,
                                 const juml_names *found, const char *found_in)
{
    enum { MOST_CHECKED = 64 };
    int differing = 0;
    for (int64_t c = 0; c < expected->count && c < found->count && differing < MOST_CHECKED; c++) {
        if (strcasecmp(expected->items[c], found->items[c]) == 0)
            continue;
        differing++;
        const int64_t place = find_ignoring_case(expected, found->items[c]);
        if (place >= 0)
            return juml_fail(JUML_ERROR_DATA,
                             "'%s' is column %" PRId64 " of %s but column %" PRId64 " of %s; give the "
                             "columns in this order: %s",
                             found->items[c], c, found_in, place, expected_in,
                             juml_names_list(expected).text);
    }
    if (differing > 0 && expected->count > 1)
        juml_warn(context,
                  "the columns of %s are taken by position, but their names differ from those of %s: %s",
                  found_in, expected_in, juml_names_list(expected).text);
    return JUML_OK;
}

/* Returns how many axes are longer than 1, and stores their lengths. */
static int squeeze(const juml_schema *schema, int64_t *shape)
{
    int axes = 0;
    for (int axis = 0; axis < schema->axes; axis++)
        if (schema->shape[axis] > 1)
            shape[axes++] = schema->shape[axis];
    return axes;
}

juml_status juml_compare_grids(const juml_source *a, const juml_source *b)
{
    int64_t first[JUML_MAX_AXES] = {0}, second[JUML_MAX_AXES] = {0};
    const int axes = squeeze(&a->schema, first);
    if (axes > 1 && axes == squeeze(&b->schema, second) && memcmp(first, second, sizeof first) != 0)
        return juml_fail(JUML_ERROR_DATA, "%s and %s have as many cells, but in grids of different shapes",
                         a->name, b->name);
    return JUML_OK;
}

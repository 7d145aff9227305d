#include "formats/layout.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { NEGLIGIBLE_CHUNK = 4 << 20 };

juml_shape_text juml_layout_spell(const juml_layout *layout, const juml_names *names)
{
    juml_shape_text spelt = {"scalar"};
    for (int axis = 0; axis < layout->axes; axis++) {
        const size_t used = axis ? strlen(spelt.text) : 0;
        (void)snprintf(spelt.text + used, sizeof spelt.text - used, "%s%" PRIu64 "%s%s%s", axis ? " x " : "",
                       (uint64_t)layout->shape[axis], names ? " (" : "", names ? names->items[axis] : "",
                       names ? ")" : "");
    }
    return spelt;
}

juml_status juml_layout_check(const juml_layout *layout, const char *name)
{
    if (layout->axes == 0)
        return juml_fail(JUML_ERROR_FILE, "%s is a scalar, not an array of samples", name);
    double bytes = (double)layout->cell_size;
    for (int axis = 0; axis < layout->axes; axis++)
        bytes *= layout->shape[axis] ? (double)(uint64_t)layout->shape[axis] : 1;
    if (bytes > 0x1p60)
        return juml_fail(JUML_ERROR_DATA, "%s is too large to read: it claims to be %s", name,
                         juml_layout_spell(layout, NULL).text);
    return JUML_OK;
}

static juml_status add_feature_axis(juml_layout *layout, const char *name, const char *choice,
                                    const juml_names *names)
{
    int64_t axis = names ? juml_names_find(names, choice) : -1;
    if (axis < 0 && !juml_parse_integer(choice, &axis))
        return names ? juml_fail(JUML_ERROR_ARGUMENT, "%s has no dimension '%s'; %s", name, choice,
                                 juml_names_suggest(names, choice).text)
                     : juml_fail(JUML_ERROR_ARGUMENT,
                                 "the axes of %s have no names; give the feature axis as a number or 'none', "
                                 "not '%s'",
                                 name, choice);
    if (layout->axes == 1 && !names) /* a list is one column, so that labels open like samples */
        return JUML_OK;
    if (axis < -layout->axes || axis >= layout->axes)
        return juml_fail(JUML_ERROR_ARGUMENT, "%s (%s) has no axis %s; the feature axis must be 0 to %d",
                         name, juml_layout_spell(layout, names).text, choice, layout->axes - 1);
    layout->features |= UINT64_C(1) << (axis < 0 ? axis + layout->axes : axis);
    return JUML_OK;
}

juml_status juml_layout_choose(juml_layout *layout, const char *name, const char *choice,
                               const juml_names *names)
{
    const bool is_given = choice && *choice;
    layout->features = is_given ? 0 : (UINT64_C(1) << layout->axes) - 2;
    if (!is_given || strcmp(choice, "none") == 0)
        return JUML_OK;
    juml_names choices = {0};
    juml_status status = juml_names_split(&choices, choice, ',');
    for (int64_t i = 0; i < choices.count && status == JUML_OK; i++)
        status = add_feature_axis(layout, name, choices.items[i], names);
    juml_names_clear(&choices);
    return status;
}

juml_status juml_layout_afford(const juml_layout *layout, int64_t cell_size, juml_source *source)
{
    double bytes = (double)cell_size;
    for (int axis = 0; axis < layout->axes; axis++)
        bytes *= (double)layout->chunk[axis];
    if (bytes <= NEGLIGIBLE_CHUNK)
        return JUML_OK;
    char what[320];
    (void)snprintf(what, sizeof what, "%.200s is stored in blocks of %s, and reading one", source->name,
                   juml_spell_bytes(bytes).text);
    JUML_TRY(juml_context_afford_whole(source->context, (JUML_CHUNK_COPIES + 1) * bytes, what));
    source->chunk_bytes = (int64_t)bytes;
    return JUML_OK;
}

int64_t juml_layout_cells(const juml_layout *layout, bool of_a_row)
{
    int64_t cells = 1;
    for (int axis = 0; axis < layout->axes; axis++)
        cells *= !of_a_row || juml_is_feature_axis(layout, axis) ? layout->shape[axis] : 1;
    return cells;
}

void juml_layout_count(const juml_layout *layout, juml_schema *schema)
{
    schema->rows = schema->columns = 1;
    for (int axis = 0; axis < layout->axes; axis++) {
        if (juml_is_feature_axis(layout, axis)) {
            schema->columns *= layout->shape[axis];
        } else {
            schema->rows *= layout->shape[axis];
            schema->shape[schema->axes++] = layout->shape[axis];
        }
    }
    if (schema->axes == 1)
        schema->axes = 0;
}

bool juml_layout_is_in_order(const juml_layout *layout)
{
    int long_axes = 0;
    bool features_have_begun = false;
    for (int axis = 0; axis < layout->axes; axis++) {
        if (layout->shape[axis] <= 1)
            continue;
        if (features_have_begun && !juml_is_feature_axis(layout, axis))
            return false;
        features_have_begun |= juml_is_feature_axis(layout, axis);
        long_axes++;
    }
    return !layout->is_reversed || long_axes <= 1;
}

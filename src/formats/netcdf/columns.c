/* Names the columns of a variable by their coordinates, such as "r[band=red]" or "v[lat=40][lon=5]", so that
 * columns in another order are noticed. */
#include "formats/netcdf/entry.h"

#include "base/memory.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct feature_axis {
    juml_netcdf_name name;
    int64_t length, stride; /* in columns */
    juml_names labels;      /* empty if it is only counted */
} feature_axis;

/* Time is only counted, so that a model serves for another span of it. */
static bool is_time(const juml_netcdf_variable *coordinate)
{
    return juml_netcdf_is_time(coordinate) || *juml_netcdf_attribute(coordinate, "axis").text == 'T' ||
           strcasestr(coordinate->name, "time") || juml_is_listed("t,year,date,day", coordinate->name);
}

/* Fractions are spelt as float32, which is how some files have them. */
static juml_status spell_numbers(const juml_netcdf_variable *coordinate, juml_names *labels)
{
    double *values = NULL;
    JUML_TRY(JUML_NEW(values, (int64_t)coordinate->shape[0]));
    juml_status status = juml_netcdf_get_numbers(coordinate, &(size_t){0}, coordinate->shape, values);
    for (size_t i = 0; i < coordinate->shape[0] && status == JUML_OK; i++)
        status =
            juml_names_add(labels, values[i] == floor(values[i]) ? juml_spell_real(values[i] + 0.0).text
                                                                 : juml_spell_float((float)values[i]).text);
    free(values);
    return status;
}

static juml_status read_labels(const juml_netcdf_variable *variable, feature_axis *axis)
{
    juml_netcdf_variable coordinate;
    if (!juml_netcdf_find_labels(variable->group, axis->name.text, &coordinate) || is_time(&coordinate) ||
        (int64_t)coordinate.shape[0] != axis->length)
        return JUML_OK;
    return juml_netcdf_is_text(&coordinate)
               ? juml_netcdf_get_texts(&coordinate, 0, coordinate.shape[0], &axis->labels)
               : spell_numbers(&coordinate, &axis->labels);
}

/* Puts them in the order of their names, so that a column's name does not depend on the file's. */
static int list_axes(const juml_netcdf_variable *variable, const juml_layout *layout, feature_axis *axes)
{
    int count = 0;
    for (int64_t axis = layout->axes - 1, stride = 1; axis >= 0; axis--) {
        if (!juml_is_feature_axis(layout, (int)axis) || layout->shape[axis] == 1)
            continue;
        const feature_axis next = {
            juml_netcdf_dimension(variable, (int)axis), layout->shape[axis], stride, {0}};
        int place = count++;
        for (; place > 0 && strcmp(axes[place - 1].name.text, next.name.text) > 0; place--)
            axes[place] = axes[place - 1];
        axes[place] = next;
        stride *= next.length;
    }
    return count;
}

static juml_status name_column(const feature_axis *axes, int count, int64_t column, char **name)
{
    for (const feature_axis *axis = axes; axis < axes + count; axis++) {
        const int64_t place = column / axis->stride % axis->length;
        const char *label = juml_names_at(&axis->labels, place);
        JUML_TRY(label        ? juml_format(name, "%s[%s=%s]", *name, axis->name.text, label)
                 : count == 1 ? juml_format(name, "%s[%" PRId64 "]", *name, place)
                              : juml_format(name, "%s[%s#%" PRId64 "]", *name, axis->name.text, place));
    }
    for (char *comma = *name; (comma = strchr(comma, ',')); comma++) /* lists of names have commas between */
        *comma = ';';
    return JUML_OK;
}

/* What juml wrote has the columns' own names as the coordinate of its last dimension. */
static bool has_saved_names(const juml_netcdf_variable *variable, const juml_layout *layout,
                            juml_netcdf_variable *names)
{
    return layout->features == UINT64_C(1) << (layout->axes - 1) &&
           *juml_netcdf_attribute(variable, JUML_NETCDF_FEATURE_AXIS).text &&
           juml_netcdf_find_coordinate(variable, layout->axes - 1, names) && names->type == NC_STRING;
}

juml_status juml_netcdf_name_columns(const juml_netcdf_variable *variable, const juml_layout *layout,
                                     const char *name, juml_schema *schema)
{
    juml_netcdf_variable saved;
    if (has_saved_names(variable, layout, &saved))
        return juml_netcdf_get_texts(&saved, 0, saved.shape[0], &schema->column_names);
    feature_axis axes[JUML_MAX_AXES];
    const int count = list_axes(variable, layout, axes);
    juml_status status = JUML_OK;
    for (int i = 0; i < count && status == JUML_OK; i++)
        status = read_labels(variable, &axes[i]);
    char *each = NULL;
    for (int64_t c = 0; c < schema->columns && status == JUML_OK; c++) {
        status = juml_format(&each, "%s", name);
        if (status == JUML_OK)
            status = name_column(axes, count, c, &each);
        if (status == JUML_OK)
            status = juml_names_add(&schema->column_names, each);
    }
    free(each);
    for (int i = 0; i < count; i++)
        juml_names_clear(&axes[i].labels);
    return status;
}

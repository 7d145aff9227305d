/* Opens the listed inputs, joins their parts and makes the views that the flags ask for. */
#include "job/inputs.h"

#include "job/clouds.h"
#include "job/outputs.h"
#include "pool.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* --- What a file of samples offers by default --- */

static bool is_never_a_feature(const input *other)
{
    return other->role == ROLE_LABELS || other->role == ROLE_WEIGHTS || other->role == ROLE_GROUPS ||
           other->role == ROLE_PARAMETER;
}

static juml_status names_to_exclude(const job *self, const char *path, const char **names)
{
    *names = NULL;
    for (const input *other = self->inputs; other; other = other->next)
        for (int i = 0; i < other->count && is_never_a_feature(other); i++)
            if (same_file(path, other->parts[i].address.path))
                JUML_TRY(pool_join((const char *[]){*names, other->parts[i].address.names}, 2, names));
    return JUML_OK;
}

/* The features of the model or, once they are open, of the samples. */
static juml_status names_to_prefer(const job *self, const char **names)
{
    const juml_dataset *samples = self->inputs->dataset;
    int64_t count = self->estimator ? juml_estimator_features(self->estimator) : 0;
    if (samples)
        count = juml_dataset_columns(samples);
    const char **each = NULL;
    JUML_TRY(POOL_NEW(each, count));
    for (int64_t i = 0; i < count; i++)
        each[i] =
            samples ? juml_dataset_column_name(samples, i) : juml_estimator_feature_name(self->estimator, i);
    return pool_join(each, count, names);
}

/* --- One part --- */

static bool stacks(const job *self)
{
    return argument(&self->arguments, FLAG_STACK) != NULL;
}

/* The library calls a dataset "PATH:NAMES", which tells what it chose where the user named nothing. */
static juml_status learn_names(address *opened, const juml_dataset *dataset)
{
    const char *name = juml_dataset_name(dataset);
    const size_t length = strlen(opened->path);
    if (opened->names || strncmp(name, opened->path, length) != 0 || name[length] != ':')
        return JUML_OK;
    return pool_copy(name + length + 1, strlen(name + length + 1), &opened->names);
}

static juml_status explain_guess(const part *piece, juml_status status)
{
    if (status != JUML_OK && piece->is_guess && strchr(piece->address.names, '.'))
        return juml_fail(status, "there is no file %s, and %s", piece->address.names, juml_last_error());
    return status;
}

static juml_status open_part(job *self, part *piece, const juml_open_options *how, juml_dataset **dataset)
{
    address *place = &piece->address;
    JUML_TRY(
        explain_guess(piece, juml_dataset_open_with(self->context, place->path, place->names, how, dataset)));
    piece->rows = juml_dataset_rows(*dataset);
    JUML_TRY(learn_names(place, *dataset));
    const char *other = NULL;
    for (int64_t i = 0; (other = juml_dataset_other_file(*dataset, i)); i++)
        JUML_TRY(outputs_spare(self, &(address){other, NULL}));
    return outputs_spare(self, place);
}

static juml_status count_rows(job *self, part *piece)
{
    juml_dataset *dataset = NULL;
    const juml_status status = piece->rows < 0 ? open_part(self, piece, NULL, &dataset) : JUML_OK;
    juml_dataset_destroy(dataset);
    return status;
}

/* Where the samples are the cells of a grid, an array on that grid has a value, or a one-hot row, per cell.
 * And MATLAB's users keep a list as one row. */
static juml_status open_per_row(job *self, input *list, int index, juml_dataset **dataset)
{
    part *piece = &list->parts[index];
    const input *samples = self->inputs;
    const bool by_part = list->count > 1 && list->count == samples->count && !stacks(self);
    if (by_part)
        JUML_TRY(count_rows(self, &samples->parts[index]));
    const int64_t rows = by_part ? samples->parts[index].rows : juml_dataset_rows(samples->dataset);
    juml_open_options how = self->options.tables;
    how.as_labels = list->role == ROLE_LABELS && job_kind(self) != JUML_REGRESSOR;
    JUML_TRY(open_part(self, piece, &how, dataset));
    const int64_t columns = juml_dataset_columns(*dataset);
    how.feature_axis = argument(&self->arguments, FLAG_FEATURE_AXIS);
    const bool is_on_grid =
        how.feature_axis || juml_dataset_axis(samples->dataset, 0) > 0 || piece->rows == 1;
    if (is_on_grid && rows % columns == 0 && rows / columns == piece->rows)
        how.feature_axis = "none";
    if (how.feature_axis && columns > 1 && piece->rows != rows) {
        juml_dataset_destroy(*dataset);
        JUML_TRY(open_part(self, piece, &how, dataset));
    }
    if (list->count == 1 && samples->count > 1 && !stacks(self) && rows > 0 &&
        piece->rows * samples->count == rows)
        return juml_fail(JUML_ERROR_DATA,
                         "%s has %" PRId64 " rows, but the %d DATA have %" PRId64
                         " end to end; add --stack if they "
                         "are bands of one scene",
                         juml_dataset_name(*dataset), piece->rows, samples->count, rows);
    if (by_part && piece->rows != rows)
        return juml_fail(JUML_ERROR_DATA,
                         "%s has %" PRId64 " rows, but %s has %" PRId64 "; they must match row for row",
                         samples->parts[index].address.path, rows, juml_dataset_name(*dataset), piece->rows);
    return JUML_OK;
}

/* --- All parts --- */

static juml_status open_parts(job *self, input *list, juml_dataset **datasets)
{
    juml_open_options how = self->options.tables;
    const bool has_features = list->role == ROLE_SAMPLES || list->role == ROLE_PARAMETER;
    if (has_features)
        JUML_TRY(names_to_prefer(self, &how.prefer));
    for (int i = 0; i < list->count; i++) {
        if (list->role == ROLE_SAMPLES) {
            how.feature_axis = argument(&self->arguments, FLAG_FEATURE_AXIS);
            JUML_TRY(names_to_exclude(self, list->parts[i].address.path, &how.exclude));
        }
        JUML_TRY(has_features ? open_part(self, &list->parts[i], &how, &datasets[i])
                              : open_per_row(self, list, i, &datasets[i]));
    }
    return JUML_OK;
}

static juml_status open_in_cloud(job *self, input *list)
{
    const address *first = &list->parts[0].address;
    juml_open_options how = self->options.tables;
    JUML_TRY(names_to_prefer(self, &how.prefer));
    JUML_TRY(names_to_exclude(self, first->path, &how.exclude));
    for (int i = 0; i < list->count; i++)
        list->parts[i].rows = -1;
    return explain_guess(list->parts, juml_cloud_dataset(self->cloud, first->names, &how, &list->dataset));
}

static juml_status open_input(job *self, input *list)
{
    if (clouds_hold(self, list))
        return open_in_cloud(self, list);
    if (list->count == 1)
        return open_parts(self, list, &list->dataset);
    const juml_join direction =
        list->role == ROLE_SAMPLES && stacks(self) ? JUML_JOIN_COLUMNS : JUML_JOIN_ROWS;
    juml_dataset **datasets = NULL;
    JUML_TRY(POOL_NEW(datasets, list->count));
    juml_status status = open_parts(self, list, datasets);
    if (status == JUML_OK)
        status = juml_dataset_join(datasets, list->count, direction, &list->dataset);
    for (int i = 0; i < list->count; i++)
        juml_dataset_destroy(datasets[i]);
    return status;
}

/* --- Views --- */

static input *find(const job *self, role wanted)
{
    input *found = self->inputs;
    while (found && found->role != wanted)
        found = found->next;
    return found;
}

juml_dataset *inputs_dataset(const job *self, role wanted)
{
    const input *found = find(self, wanted);
    return found ? found->dataset : NULL;
}

static void replace(input *list, juml_dataset *view)
{
    juml_dataset_destroy(list->dataset);
    list->dataset = view;
}

/* The weights come last, so that those of rows which are left out need not be valid. */
juml_status inputs_narrow(job *self, role narrowed)
{
    input *list = find(self, narrowed);
    juml_dataset *view = NULL;
    for (const input *other = self->inputs; other; other = other->next) {
        if (other->role == ROLE_CONDITION) {
            JUML_TRY(juml_dataset_where(list->dataset, other->dataset, other->detail, &view));
            replace(list, view);
        }
    }
    if (inputs_dataset(self, ROLE_WEIGHTS)) {
        JUML_TRY(juml_dataset_weigh(list->dataset, inputs_dataset(self, ROLE_WEIGHTS), &view));
        replace(list, view);
    }
    return JUML_OK;
}

static juml_status ignore_labels(job *self)
{
    const word_list *codes = &self->arguments.values[FLAG_IGNORE_LABEL];
    input *labels = find(self, ROLE_LABELS);
    for (int i = 0; i < codes->count; i++) {
        char *condition = NULL;
        juml_dataset *view = NULL;
        JUML_TRY(POOL_NEW(condition, (int64_t)strlen(codes->items[i]) + (int64_t)sizeof "!="));
        stpcpy(stpcpy(condition, "!="), codes->items[i]);
        JUML_TRY(juml_dataset_where(labels->dataset, labels->dataset, condition, &view));
        replace(labels, view);
    }
    return JUML_OK;
}

juml_status inputs_open(job *self)
{
    for (input *list = self->inputs; list; list = list->next) {
        JUML_TRY(open_input(self, list));
        if (self->options.skips_missing && list->role != ROLE_PARAMETER) {
            juml_dataset *view = NULL;
            JUML_TRY(juml_dataset_skip_missing(list->dataset, &view));
            replace(list, view);
        }
    }
    JUML_TRY(ignore_labels(self));
    return inputs_narrow(self, ROLE_SAMPLES);
}

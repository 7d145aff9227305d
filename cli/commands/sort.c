#include "job/clouds.h"
#include "job/inputs.h"
#include "job/outputs.h"
#include "pool.h"
#include "report/report.h"

#include <juml/parallel.h>

#include <stdlib.h>
#include <string.h>

#define NO_COLUMN INT64_MIN

/* By name, or else by number, which may count from the end; NO_COLUMN if `by` is neither. */
static int64_t column_called(const juml_dataset *data, const char *by)
{
    for (int64_t column = 0; juml_dataset_column_name(data, column); column++)
        if (strcmp(juml_dataset_column_name(data, column), by) == 0)
            return column;
    char *end = NULL;
    const int64_t number = strtoll(by, &end, 10);
    if (*end)
        return NO_COLUMN;
    return number < 0 && number >= -juml_dataset_columns(data) ? number + juml_dataset_columns(data) : number;
}

static juml_status require_one_for_each(const job *self, const juml_dataset *keys, int64_t rows)
{
    if (juml_dataset_columns(keys) != 1 || juml_dataset_rows(keys) != rows)
        return juml_fail(JUML_ERROR_DATA, "cannot sort by %s: it is not one value for each row of %s",
                         juml_dataset_name(keys), juml_dataset_name(self->inputs->dataset));
    return JUML_OK;
}

/* Opens the column or dataset `by` in each file that holds different rows. */
static juml_status open_keys(job *self, const char *by, juml_dataset **keys)
{
    if (clouds_hold(self, self->inputs)) {
        JUML_TRY(juml_cloud_dataset(self->cloud, by, NULL, keys));
        return require_one_for_each(self, *keys, juml_dataset_rows(self->inputs->dataset));
    }
    const int count = inputs_row_parts(self);
    juml_dataset **parts = NULL;
    JUML_TRY(POOL_NEW(parts, count));
    juml_status status = JUML_OK;
    for (int i = 0; i < count && status == JUML_OK; i++) {
        const part *samples = &self->inputs->parts[i];
        const address place = {.path = samples->address.path, .names = by};
        status = juml_dataset_open_with(self->context, place.path, by, &self->options.tables, &parts[i]);
        if (status == JUML_OK)
            status = outputs_spare(self, &place);
        if (status == JUML_OK)
            status = require_one_for_each(self, parts[i], samples->rows);
    }
    if (status == JUML_OK)
        status = juml_dataset_join(parts, count, JUML_JOIN_ROWS, keys);
    for (int i = 0; i < count; i++)
        juml_dataset_destroy(parts[i]);
    return status;
}

static juml_status sort_by_other(job *self, const char *by, juml_dataset **sorted)
{
    juml_dataset *keys = NULL;
    juml_dataset *finite_keys = NULL;
    juml_dataset *sorted_keys = NULL;
    juml_status status = open_keys(self, by, &keys);
    if (status == JUML_OK && self->options.skips_missing)
        status = juml_dataset_skip_missing(keys, &finite_keys);
    if (status == JUML_OK)
        status = juml_sort(finite_keys ? finite_keys : keys, 0, self->inputs->dataset, &sorted_keys, sorted);
    juml_dataset_destroy(keys);
    juml_dataset_destroy(finite_keys);
    juml_dataset_destroy(sorted_keys);
    return status;
}

static juml_status sort(job *self)
{
    if (!argument(&self->arguments, FLAG_OUTPUT))
        return juml_fail(JUML_ERROR_ARGUMENT, "sort needs --output, as in --output sorted.h5");
    const char *by = argument(&self->arguments, FLAG_BY);
    JUML_TRY(inputs_list(self));
    JUML_TRY(outputs_check(self, "data"));
    self->options.tables.expects_all = true;
    JUML_TRY(inputs_open(self));

    juml_dataset *data = self->inputs->dataset;
    juml_dataset **sorted = &self->outputs[OUTPUT_RESULT].dataset;
    const int64_t column = by ? column_called(data, by) : 0;
    JUML_TRY(column != NO_COLUMN ? juml_sort(data, column, NULL, sorted, NULL)
                                 : sort_by_other(self, by, sorted));
    report_samples(self, juml_dataset_rows(*sorted));
    return outputs_write(self);
}

const command sort_command = {
    .name = "sort",
    .usage = "DATA... --output DATA [--by COLUMN]",
    .summary = "Sort the rows by one column, by default the first.",
    .flags = FLAG_LIST(FLAG_OUTPUT, FLAG_BY),
    .run = sort,
};

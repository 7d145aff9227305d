#include "inputs.h"
#include "placement.h"
#include "pool.h"
#include "report.h"

#include <juml/blocks.h>

#include <inttypes.h>
#include <math.h>

/* --- A model --- */

static void report_parameters(job *self)
{
    const juml_algorithm *algorithm = juml_estimator_algorithm(self->estimator);
    json_t *parameters = json_object();
    for (int i = 0; juml_algorithm_parameter(algorithm, i); i++) {
        const char *name = juml_algorithm_parameter(algorithm, i)->name;
        json_object_set_new(parameters, name, json_text(juml_estimator_get(self->estimator, name)));
    }
    report_set(self, "parameters", parameters);
}

static void report_arrays(job *self, const char *key,
                          const juml_state *(*state_at)(const juml_estimator *, int))
{
    json_t *arrays = json_object();
    const juml_state *state = NULL;
    for (int i = 0; (state = state_at(self->estimator, i)); i++)
        if (state->axes > 0)
            json_object_set_new(arrays, state->name, json_state(state));
    report_set(self, key, arrays);
}

/* These may be as large as the data, so only their shapes show. Those that are not saved are left out. */
static juml_status report_datasets(job *self)
{
    const juml_algorithm *algorithm = juml_estimator_algorithm(self->estimator);
    const char *name = NULL;
    for (int i = 0; (name = juml_algorithm_dataset_name(algorithm, i)); i++) {
        juml_dataset *dataset = NULL;
        const juml_status status = juml_estimator_dataset(self->estimator, name, &dataset);
        if (status == JUML_ERROR_ARGUMENT)
            continue;
        JUML_TRY(status);
        if (!json_object_get(self->report, "datasets"))
            report_set(self, "datasets", json_object());
        json_object_set_new(json_object_get(self->report, "datasets"), name,
                            json_pack("[II]", (json_int_t)juml_dataset_rows(dataset),
                                      (json_int_t)juml_dataset_columns(dataset)));
        juml_dataset_destroy(dataset);
    }
    return JUML_OK;
}

static juml_status describe_model(job *self, const char *path)
{
    JUML_TRY(juml_estimator_load(self->context, path, &self->estimator));
    JUML_TRY(report_datasets(self));
    if (!self->report)
        return JUML_OK;
    report_model(self);
    report_parameters(self);
    report_set(self, "rows", json_integer(juml_estimator_rows(self->estimator)));
    report_set(self, "features", json_integer(juml_estimator_features(self->estimator)));
    report_feature_names(self);
    report_arrays(self, "states", juml_estimator_state_at);
    if (juml_estimator_scaler_state_at(self->estimator, 0))
        report_arrays(self, "scaler", juml_estimator_scaler_state_at);
    return JUML_OK;
}

/* --- Data --- */

/* A column without a name goes by its number. */
static void report_column(job *self, const juml_dataset *data, int64_t column,
                          const juml_column_statistics *statistics)
{
    const char *name = juml_dataset_column_name(data, column);
    report_append(
        self, "columns",
        json_pack("{so so so so so so}", "name", name ? json_text(name) : json_sprintf("%" PRId64, column),
                  "min", json_number(statistics->minimum), "max", json_number(statistics->maximum), "mean",
                  json_number(statistics->mean), "std", json_number(statistics->deviation), "missing",
                  statistics->missing < 0 ? json_null() : json_integer(statistics->missing)));
}

static juml_status describe_numbers(job *self, juml_dataset *data)
{
    juml_column_statistics *statistics = NULL;
    JUML_TRY(POOL_NEW(statistics, juml_dataset_columns(data)));
    JUML_TRY(juml_describe_columns(data, statistics));
    for (int64_t column = 0; column < juml_dataset_columns(data); column++)
        report_column(self, data, column, &statistics[column]);
    return JUML_OK;
}

/* Missing values cannot be told from the rows that a condition leaves out. */
static void describe_text(job *self, const juml_dataset *data, int64_t used_rows)
{
    const int64_t missing = argument(&self->arguments, FLAG_WHERE) ? -1 : juml_dataset_rows(data) - used_rows;
    report_column(self, data, 0, &(juml_column_statistics){NAN, NAN, NAN, NAN, missing});
    for (int64_t code = 0; juml_dataset_word(data, code); code++)
        report_append(self, "words", json_text(juml_dataset_word(data, code)));
}

/* A NaN is no error here: finding them is what the command is for. */
static juml_status count_complete_rows(juml_dataset *data, int64_t *rows)
{
    juml_dataset *complete = NULL;
    JUML_TRY(juml_dataset_skip_missing(data, &complete));
    const juml_status status = juml_dataset_count(complete, rows);
    juml_dataset_destroy(complete);
    return status;
}

static juml_status describe_data(job *self)
{
    JUML_TRY(inputs_open(self));
    juml_dataset *data = inputs_dataset(self, ROLE_SAMPLES);
    int64_t rows = 0;
    JUML_TRY(count_complete_rows(data, &rows));
    report_samples(self, rows);
    if (!juml_dataset_word(data, 0))
        return describe_numbers(self, data);
    describe_text(self, data, rows);
    return JUML_OK;
}

static juml_status info(job *self)
{
    if (argument(&self->arguments, FLAG_BACKENDS)) {
        placement_report_devices(self);
        return JUML_OK;
    }
    JUML_TRY(inputs_list(self));
    const address *first = &self->inputs->parts[0].address;
    bool is_model = false;
    if (self->inputs->count == 1 && !first->names && !self->cloud)
        JUML_TRY(juml_file_is_model(self->context, first->path, &is_model));
    return is_model ? describe_model(self, first->path) : describe_data(self);
}

const command info_command = {
    .name = "info",
    .usage = "DATA... | MODEL",
    .summary = "Describe each column of the data, or what a model holds.",
    .flags = FLAG_BIT(FLAG_BACKENDS),
    .run = info,
};

#include "commands/describe.h"
#include "job/inputs.h"
#include "job/outputs.h"
#include "job/placement.h"
#include "report/report.h"

enum { MOST_NUMBERS_SHOWN = 1 << 20 };

static void report_shape(job *self, const char *name, int64_t rows, int64_t columns)
{
    if (!json_object_get(self->report, "datasets"))
        report_set(self, "datasets", json_object());
    json_object_set_new(json_object_get(self->report, "datasets"), name,
                        json_pack("[II]", (json_int_t)rows, (json_int_t)columns));
}

static const juml_state *state_at(const job *self, const char *stage, int index)
{
    return stage ? juml_estimator_stage_state_at(self->estimator, stage, index)
                 : juml_estimator_state_at(self->estimator, index);
}

/* Of a stage if the model has it, or the estimator's own for NULL. A stage's scalars have no other place. */
static void report_arrays(job *self, const char *key, const char *stage)
{
    if (stage && !state_at(self, stage, 0))
        return;
    json_t *arrays = json_object();
    const juml_state *state = NULL;
    for (int i = 0; (state = state_at(self, stage, i)); i++)
        if (state->shape[0] * state->shape[1] > MOST_NUMBERS_SHOWN)
            report_shape(self, state->name, state->shape[0], state->shape[1]);
        else if ((stage || state->axes > 0) && state->shape[0] > 0)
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
        report_shape(self, name, juml_dataset_rows(dataset), juml_dataset_columns(dataset));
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
    report_arrays(self, "states", NULL);
    report_arrays(self, "scaler", "scale");
    report_arrays(self, "pca", "pca");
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
    JUML_TRY(outputs_spare(self, first));
    if (self->inputs->count == 1 && !first->names && !self->cloud)
        JUML_TRY(juml_file_is_model(self->context, first->path, &is_model));
    return is_model ? describe_model(self, first->path) : describe_data(self);
}

const command info_command = {
    .name = "info",
    .usage = "DATA... | MODEL",
    .summary = "List what a file holds and describe each column, or say what a model holds.",
    .flags = FLAG_LIST(FLAG_BACKENDS),
    .run = info,
};

#include "report/report.h"

#include "job/inputs.h"
#include "job/profile.h"
#include "report/summary.h"

#include <juml/blocks.h>

#include <inttypes.h>
#include <stdio.h>

/* --- Facts --- */

void report_set(job *self, const char *key, json_t *value)
{
    json_object_set_new(self->report, key, value);
}

void report_append(job *self, const char *key, json_t *value)
{
    if (!json_object_get(self->report, key))
        report_set(self, key, json_array());
    json_array_append_new(json_object_get(self->report, key), value);
}

void report_samples(job *self, int64_t used_rows)
{
    const juml_dataset *samples = inputs_dataset(self, ROLE_SAMPLES);
    report_set(self, "data", json_text(juml_dataset_name(samples)));
    report_set(
        self, "type",
        json_text(juml_dataset_word(samples, 0) ? "text" : juml_type_name(juml_dataset_type(samples))));
    report_set(self, "rows", json_integer(used_rows));
    report_set(self, "rows_skipped", json_integer(juml_dataset_rows(samples) - used_rows));
    report_set(self, "features", json_integer(juml_dataset_columns(samples)));
    for (int axis = 0; juml_dataset_axis(samples, axis) > 0; axis++)
        report_append(self, "grid",
                      json_pack("{so sI}", "name", json_text(juml_dataset_axis_name(samples, axis)), "length",
                                (json_int_t)juml_dataset_axis(samples, axis)));
}

static void report_loss(void *user, const char *name, int64_t rows, int64_t lost)
{
    report_append(user, "rows_lost",
                  json_pack("{so sI sI}", "class", json_text(name), "rows", (json_int_t)rows, "lost",
                            (json_int_t)lost));
}

juml_status report_losses(job *self)
{
    return juml_describe_lost_rows(inputs_dataset(self, ROLE_SAMPLES), inputs_dataset(self, ROLE_LABELS),
                                   report_loss, self);
}

void report_model(job *self)
{
    json_t *scalars = json_object();
    const juml_state *state = NULL;
    for (int i = 0; (state = juml_estimator_state_at(self->estimator, i)); i++)
        if (state->axes == 0)
            json_object_set_new(scalars, state->name, json_state(state));
    const bool has_pca = juml_estimator_stage_state_at(self->estimator, "pca", 0) != NULL;
    if ((state = juml_estimator_state(self->estimator, "feature_importances")))
        report_set(self, has_pca ? "component_importances" : state->name, json_state(state));
    static const char *const lists[] = {"loss_curve", "validation_scores"};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        if ((state = juml_estimator_state(self->estimator, lists[i])) && state->shape[0] > 0)
            report_set(self, lists[i], json_state(state));
    report_set(self, "estimator", json_text(juml_algorithm_name(juml_estimator_algorithm(self->estimator))));
    for (int64_t i = 0; juml_estimator_class_name(self->estimator, i); i++)
        report_append(self, "classes", json_text(juml_estimator_class_name(self->estimator, i)));
    report_set(self, "model", scalars);
    report_set(self, "digest", json_sprintf("%016" PRIx64, juml_estimator_digest(self->estimator)));
}

void report_parameters(job *self)
{
    const juml_algorithm *algorithm = juml_estimator_algorithm(self->estimator);
    json_t *parameters = json_object();
    for (int i = 0; juml_algorithm_parameter(algorithm, i); i++) {
        const char *name = juml_algorithm_parameter(algorithm, i)->name;
        json_object_set_new(parameters, name, json_text(juml_estimator_get(self->estimator, name)));
    }
    report_set(self, "parameters", parameters);
}

void report_feature_names(job *self)
{
    for (int64_t i = 0; juml_estimator_feature_name(self->estimator, i); i++)
        report_append(self, "feature_names", json_text(juml_estimator_feature_name(self->estimator, i)));
}

static void report_run(job *self)
{
    const juml_context *context = self->context;
    report_set(self, "ranks", json_integer(juml_context_ranks(context)));
    report_set(self, "threads", json_integer(juml_context_threads(context)));
    report_set(self, "seconds",
               json_pack("{sf sf sf}", "read", juml_context_seconds(context, JUML_PHASE_READ), "compute",
                         juml_context_seconds(context, JUML_PHASE_COMPUTE), "write",
                         juml_context_seconds(context, JUML_PHASE_WRITE)));
}

/* --- Printing; the caller checks the stream --- */

juml_status report_print(job *self)
{
    report_run(self);
    if (report_is_whole() && argument(&self->arguments, FLAG_JSON)) {
        json_dumpf(self->report, stdout, JSON_ENSURE_ASCII);
        printf("\n");
    } else if (report_is_whole() && !argument(&self->arguments, FLAG_QUIET)) {
        const command *done = self->arguments.command;
        (done->summarise ? done->summarise : summary_print)(self->report);
        profile_print(json_object_get(self->report, "profile"));
    }
    return report_is_whole() ? JUML_OK : juml_fail(JUML_ERROR_MEMORY, "out of memory for the summary");
}

void report_stop(job *self)
{
    report_run(self);
    report_set(self, "stopped", json_true());
    report_set(self, "checkpoint", json_text(argument(&self->arguments, FLAG_CHECKPOINT)));
    if (argument(&self->arguments, FLAG_JSON) && json_dumpf(self->report, stdout, JSON_ENSURE_ASCII) == 0)
        printf("\n");
    (void)fflush(stdout);
}

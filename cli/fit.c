#include "inputs.h"
#include "outputs.h"
#include "parameters.h"
#include "report.h"

static juml_status fit(job *self)
{
    const char *algorithm = juml_algorithm_name(self->arguments.algorithm);
    JUML_TRY(juml_estimator_create(self->context, algorithm, &self->estimator));
    JUML_TRY(job_check_labels(self));
    JUML_TRY(inputs_list(self));
    JUML_TRY(parameters_set(self));
    JUML_TRY(outputs_check(self, job_result_name(self)));
    JUML_TRY(inputs_open(self));
    JUML_TRY(parameters_set_data(self));

    JUML_TRY(
        juml_fit(self->estimator, inputs_dataset(self, ROLE_SAMPLES), inputs_dataset(self, ROLE_LABELS)));
    if (argument(&self->arguments, FLAG_OUTPUT))
        JUML_TRY(job_apply_model(self));
    report_samples(self, juml_estimator_rows(self->estimator));
    report_model(self);
    if (!self->inputs->parts[0].address.names) /* a table's default columns may include an id */
        report_feature_names(self);
    return outputs_write(self);
}

const command fit_command = {
    .name = "fit",
    .usage = "ESTIMATOR DATA... [--labels DATA] [--model FILE] [--output DATA] [--PARAMETER VALUE]...",
    .summary = "Learn a model; --output gets the clusters, classes or scaled values of the same rows.",
    .subject = SUBJECT_ESTIMATOR,
    .flags = FLAG_BIT(FLAG_LABELS) | FLAG_BIT(FLAG_WEIGHTS) | FLAG_BIT(FLAG_MODEL) | FLAG_BIT(FLAG_OUTPUT),
    .run = fit,
};

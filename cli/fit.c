#include "clusters.h"
#include "inputs.h"
#include "outputs.h"
#include "parameters.h"
#include "report.h"
#include "resume.h"

#include <string.h>

static bool has_dataset(const job *self, const char *name)
{
    const char *each = NULL;
    for (int i = 0; (each = juml_algorithm_dataset_name(self->arguments.algorithm, i)); i++)
        if (strcmp(each, name) == 0)
            return true;
    return false;
}

static juml_status make_results(job *self)
{
    if (argument(&self->arguments, FLAG_OUTPUT) || clusters_wanted(self))
        JUML_TRY(has_dataset(self, "labels") ? juml_estimator_dataset(self->estimator, "labels",
                                                                      &self->outputs[OUTPUT_RESULT].dataset)
                                             : job_apply_model(self));
    if (argument(&self->arguments, FLAG_CORE))
        JUML_TRY(juml_estimator_dataset(self->estimator, "core", &self->outputs[OUTPUT_CORE].dataset));
    return clusters_summarise(self);
}

static juml_status fit(job *self)
{
    const char *algorithm = juml_algorithm_name(self->arguments.algorithm);
    JUML_TRY(juml_estimator_create(self->context, algorithm, &self->estimator));
    JUML_TRY(job_check_labels(self));
    JUML_TRY(clusters_check_estimator(self));
    if (argument(&self->arguments, FLAG_CORE) && !has_dataset(self, "core"))
        return juml_fail(JUML_ERROR_ARGUMENT, "%s has no core points for --core; dbscan does", algorithm);
    JUML_TRY(inputs_list(self));
    JUML_TRY(parameters_set(self));
    JUML_TRY(resume_prepare(self));
    JUML_TRY(outputs_check(self, job_result_name(self)));
    JUML_TRY(inputs_open(self));
    JUML_TRY(outputs_check_shapes(self));
    JUML_TRY(clusters_check_samples(self));
    JUML_TRY(parameters_set_data(self));

    JUML_TRY(
        juml_fit(self->estimator, inputs_dataset(self, ROLE_SAMPLES), inputs_dataset(self, ROLE_LABELS)));
    JUML_TRY(make_results(self));
    report_samples(self, juml_estimator_rows(self->estimator));
    if (inputs_dataset(self, ROLE_LABELS) &&
        juml_estimator_rows(self->estimator) < juml_dataset_rows(self->inputs->dataset))
        JUML_TRY(report_losses(self));
    report_model(self);
    if (!self->inputs->parts[0].address.names) /* a table's default columns may include an id */
        report_feature_names(self);
    JUML_TRY(outputs_write(self));
    resume_finish(self);
    return JUML_OK;
}

const command fit_command = {
    .name = "fit",
    .usage = "ESTIMATOR DATA... [--labels DATA] [--model FILE] [--output DATA] [--PARAMETER VALUE]...",
    .summary = "Learn a model; --output gets the clusters, classes or scaled values of the same rows.",
    .subject = SUBJECT_ESTIMATOR,
    .flags = FLAG_BIT(FLAG_LABELS) | FLAG_BIT(FLAG_WEIGHTS) | FLAG_BIT(FLAG_MODEL) | FLAG_BIT(FLAG_OUTPUT) |
             FLAG_BIT(FLAG_CORE) | FLAG_BIT(FLAG_IGNORE_LABEL) | CLUSTER_FLAGS | RESUME_FLAGS,
    .run = fit,
};

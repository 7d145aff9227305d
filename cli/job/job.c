#include "job/job.h"

#include "job/inputs.h"

juml_status job_load_model(job *self)
{
    return juml_estimator_load(self->context, self->arguments.model, &self->estimator);
}

juml_kind job_kind(const job *self)
{
    return juml_algorithm_kind(juml_estimator_algorithm(self->estimator));
}

bool job_is_supervised(const job *self)
{
    return job_kind(self) == JUML_CLASSIFIER || job_kind(self) == JUML_REGRESSOR;
}

juml_status job_check_labels(const job *self, bool judged)
{
    const char *name = juml_algorithm_name(juml_estimator_algorithm(self->estimator));
    const bool has_labels = argument(&self->arguments, FLAG_LABELS) != NULL;
    if (argument(&self->arguments, FLAG_IGNORE_LABEL) && !has_labels)
        return juml_fail(JUML_ERROR_ARGUMENT, "--ignore-label needs --labels");
    if (job_is_supervised(self) && !has_labels)
        return juml_fail(JUML_ERROR_ARGUMENT, "%s is a %s and needs --labels", name,
                         job_kind(self) == JUML_CLASSIFIER ? "classifier" : "regressor");
    if (!job_is_supervised(self) && has_labels && !(judged && job_kind(self) == JUML_CLUSTERER))
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "%s takes no --labels; to leave a column out, name the others, as in plots.csv:a,b",
                         name);
    return JUML_OK;
}

juml_status job_advise(const job *self, juml_status status)
{
    const juml_dataset *samples = inputs_dataset(self, ROLE_SAMPLES);
    if (status != JUML_ERROR_DATA ||
        juml_dataset_columns(samples) == juml_estimator_features(self->estimator))
        return status;
    return juml_fail(status,
                     "%s; choose a table's columns with PATH:NAMES, or an array's with --feature-axis",
                     juml_last_error());
}

juml_status job_apply_model(job *self)
{
    juml_dataset *samples = inputs_dataset(self, ROLE_SAMPLES);
    juml_dataset **result = &self->outputs[OUTPUT_RESULT].dataset;
    return job_kind(self) == JUML_TRANSFORMER ? juml_transform(self->estimator, samples, result)
                                              : juml_predict(self->estimator, samples, result);
}

const char *job_result_name(const job *self)
{
    return job_kind(self) == JUML_TRANSFORMER ? "data"
           : job_kind(self) == JUML_REGRESSOR ? "predictions"
                                              : "labels";
}

void job_end(job *self)
{
    for (input *each = self->inputs; each; each = each->next)
        juml_dataset_destroy(each->dataset);
    for (int id = 0; id < OUTPUT_COUNT; id++)
        juml_dataset_destroy(self->outputs[id].dataset);
    juml_dataset_destroy(self->folds);
    juml_dataset_destroy(self->judged);
    juml_search_destroy(self->search);
    juml_cloud_destroy(self->cloud);
    juml_estimator_destroy(self->estimator);
    juml_context_destroy(self->context);
    json_decref(self->report);
}

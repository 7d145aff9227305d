#include "job/clusters.h"

#include "job/inputs.h"

enum { SUMMARY_BYTES_PER_ROW = 32 }; /* for sorting the rows by cluster */

bool clusters_wanted(const job *self)
{
    return argument(&self->arguments, FLAG_SUMMARY) || argument(&self->arguments, FLAG_PICTURE);
}

juml_status clusters_check_estimator(const job *self)
{
    const char *name = juml_algorithm_name(juml_estimator_algorithm(self->estimator));
    if (argument(&self->arguments, FLAG_SUMMARY) && job_kind(self) != JUML_CLUSTERER)
        return juml_fail(JUML_ERROR_ARGUMENT, "--summary is about clusters, and %s finds none", name);
    if (argument(&self->arguments, FLAG_PICTURE) && job_kind(self) == JUML_TRANSFORMER)
        return juml_fail(JUML_ERROR_ARGUMENT, "--picture is about clusters or classes, and %s finds none",
                         name);
    return JUML_OK;
}

juml_status clusters_check_samples(const job *self)
{
    juml_dataset *samples = inputs_dataset(self, ROLE_SAMPLES);
    if (argument(&self->arguments, FLAG_PICTURE) && job_kind(self) == JUML_REGRESSOR &&
        !juml_dataset_axis(samples, 1))
        return juml_fail(JUML_ERROR_DATA,
                         "--picture draws a regressor's values only on a grid, and %s is none",
                         juml_dataset_name(samples));
    if (argument(&self->arguments, FLAG_PICTURE) && juml_dataset_columns(samples) < 2 &&
        !juml_dataset_axis(samples, 1))
        return juml_fail(JUML_ERROR_DATA, "--picture needs a grid or two columns, but %s has one",
                         juml_dataset_name(samples));
    if (argument(&self->arguments, FLAG_SUMMARY))
        return juml_dataset_check_memory(samples, SUMMARY_BYTES_PER_ROW, "--summary");
    return JUML_OK;
}

juml_status clusters_summarise(job *self)
{
    if (!argument(&self->arguments, FLAG_SUMMARY))
        return JUML_OK;
    return juml_describe_clusters(inputs_dataset(self, ROLE_SAMPLES), self->outputs[OUTPUT_RESULT].dataset,
                                  &self->outputs[OUTPUT_SUMMARY].dataset);
}

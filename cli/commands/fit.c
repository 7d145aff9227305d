#include "commands/learn.h"
#include "job/inputs.h"

static juml_status start_warm(job *self, const char *path)
{
    JUML_TRY(juml_estimator_load(self->context, path, &self->estimator));
    const juml_algorithm *found = juml_estimator_algorithm(self->estimator);
    if (found != self->arguments.algorithm)
        return juml_fail(JUML_ERROR_ARGUMENT, "--warm-start %s is a model of %s, not of %s", path,
                         juml_algorithm_name(found), juml_algorithm_name(self->arguments.algorithm));
    return JUML_OK;
}

static juml_status set_topology(job *self)
{
    const char *topology = argument(&self->arguments, FLAG_TOPOLOGY),
               *hosts = argument(&self->arguments, FLAG_HOSTS);
    return topology || hosts ? juml_context_set_topology(self->context, topology, hosts) : JUML_OK;
}

static juml_status fit(job *self)
{
    JUML_TRY(set_topology(self));
    const char *start = argument(&self->arguments, FLAG_WARM_START);
    JUML_TRY(start ? start_warm(self, start)
                   : juml_estimator_create(self->context, juml_algorithm_name(self->arguments.algorithm),
                                           &self->estimator));
    JUML_TRY(learn_prepare(self));
    JUML_TRY((start ? juml_fit_further : juml_fit)(self->estimator, inputs_dataset(self, ROLE_SAMPLES),
                                                   inputs_dataset(self, ROLE_LABELS)));
    return learn_conclude(self);
}

const command fit_command = {
    .name = "fit",
    .usage = "ESTIMATOR DATA... [--labels DATA] [--model FILE] [--output DATA] [--PARAMETER VALUE]...",
    .summary = "Learn a model; --output gets the clusters, predictions or scaled values of the same rows.",
    .subject = SUBJECT_ESTIMATOR,
    .flags = FLAG_LIST(LEARNING_FLAGS, FLAG_WARM_START, FLAG_TOPOLOGY, FLAG_HOSTS),
    .run = fit,
};

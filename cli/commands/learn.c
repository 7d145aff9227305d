#include "commands/learn.h"

#include "job/inputs.h"
#include "job/outputs.h"
#include "job/parameters.h"
#include "job/quality.h"
#include "report/page.h"
#include "report/report.h"

#include <string.h>

static bool has_dataset(const job *self, const char *name)
{
    const char *each = NULL;
    for (int i = 0; (each = juml_algorithm_dataset_name(self->arguments.algorithm, i)); i++)
        if (strcmp(each, name) == 0)
            return true;
    return false;
}

juml_status learn_prepare(job *self)
{
    JUML_TRY(job_check_labels(self, self->search != NULL));
    JUML_TRY(clusters_check_estimator(self));
    if (argument(&self->arguments, FLAG_CORE) && !has_dataset(self, "core"))
        return juml_fail(JUML_ERROR_ARGUMENT, "%s has no core points for --core; dbscan does",
                         juml_algorithm_name(self->arguments.algorithm));
    JUML_TRY(inputs_list(self));
    JUML_TRY(parameters_set(self));
    JUML_TRY(resume_prepare(self));
    JUML_TRY(outputs_check(self, job_result_name(self)));
    JUML_TRY(inputs_open(self));
    JUML_TRY(outputs_check_shapes(self));
    JUML_TRY(clusters_check_samples(self));
    return parameters_set_data(self);
}

static bool page_has_scores(const job *self)
{
    return argument(&self->arguments, FLAG_REPORT) && job_is_supervised(self);
}

static juml_status make_results(job *self)
{
    if (argument(&self->arguments, FLAG_OUTPUT) || clusters_wanted(self) || page_has_map(self) ||
        (page_has_scores(self) && !self->folds))
        JUML_TRY(has_dataset(self, "labels") ? juml_estimator_dataset(self->estimator, "labels",
                                                                      &self->outputs[OUTPUT_RESULT].dataset)
                                             : job_apply_model(self));
    if (argument(&self->arguments, FLAG_CORE))
        JUML_TRY(juml_estimator_dataset(self->estimator, "core", &self->outputs[OUTPUT_CORE].dataset));
    return clusters_summarise(self);
}

/* After a search the page shows how the best candidate does on rows that it has not seen. */
static juml_status score_for_page(job *self)
{
    if (self->folds)
        JUML_TRY(juml_cross_predict(self->estimator, inputs_dataset(self, ROLE_SAMPLES),
                                    inputs_dataset(self, ROLE_LABELS), self->folds, &self->judged));
    const char *key = self->folds ? "validation" : "training";
    report_set(self, key, json_object());
    return quality_compare(self, self->folds ? self->judged : self->outputs[OUTPUT_RESULT].dataset,
                           json_object_get(self->report, key), &(int64_t){0});
}

juml_status learn_conclude(job *self)
{
    resume_stop_listening(self);
    JUML_TRY(make_results(self));
    report_samples(self, juml_estimator_rows(self->estimator));
    if (job_kind(self) == JUML_CLASSIFIER &&
        juml_estimator_rows(self->estimator) < juml_dataset_rows(self->inputs->dataset))
        JUML_TRY(report_losses(self));
    report_model(self);
    if (!self->inputs->parts[0].address.names) /* a table's default columns may include an id */
        report_feature_names(self);
    JUML_TRY(page_has_scores(self) ? score_for_page(self) : JUML_OK);
    JUML_TRY(outputs_write(self));
    resume_finish(self);
    return JUML_OK;
}

#include "job/inputs.h"
#include "job/outputs.h"
#include "job/quality.h"
#include "report/page.h"
#include "report/report.h"

static juml_status score_predictions(job *self)
{
    int64_t rows = 0;
    JUML_TRY(job_kind(self) == JUML_CLASSIFIER ? report_losses(self) : JUML_OK);
    JUML_TRY(job_apply_model(self));
    JUML_TRY(quality_compare(self, self->outputs[OUTPUT_RESULT].dataset, self->report, &rows));
    report_samples(self, rows);
    return JUML_OK;
}

static juml_status measure(job *self, const char *metric)
{
    double value = 0;
    JUML_TRY(juml_measure(self->estimator, inputs_dataset(self, ROLE_SAMPLES),
                          inputs_dataset(self, ROLE_LABELS), metric, &value));
    report_set(self, metric, json_number(value));
    return JUML_OK;
}

/* Not every clusterer has an inertia. */
static juml_status score_clusters(job *self)
{
    int64_t rows = 0;
    JUML_TRY(job_kind(self) == JUML_CLUSTERER ? measure(self, "silhouette") : JUML_OK);
    const juml_status status = measure(self, "inertia");
    JUML_TRY(status == JUML_ERROR_ARGUMENT && job_kind(self) == JUML_CLUSTERER ? JUML_OK : status);
    JUML_TRY(inputs_dataset(self, ROLE_LABELS) ? measure(self, "adjusted_rand") : JUML_OK);
    JUML_TRY(juml_dataset_count(inputs_dataset(self, ROLE_SAMPLES), &rows));
    report_samples(self, rows);
    return page_has_map(self) ? job_apply_model(self) : JUML_OK;
}

static juml_status score(job *self)
{
    JUML_TRY(inputs_list(self));
    JUML_TRY(job_load_model(self));
    JUML_TRY(job_check_labels(self, true));
    JUML_TRY(outputs_check(self, NULL));
    JUML_TRY(inputs_open(self));
    JUML_TRY(job_advise(self, job_is_supervised(self) ? score_predictions(self) : score_clusters(self)));
    return outputs_write(self);
}

const command score_command = {
    .name = "score",
    .usage = "MODEL DATA... [--labels DATA]",
    .summary = "Compare a model's predictions with the labels, or say how compact its clusters are.",
    .subject = SUBJECT_MODEL,
    .flags = FLAG_LIST(FLAG_LABELS, FLAG_IGNORE_LABEL, FLAG_WEIGHTS, FLAG_REPORT),
    .run = score,
};

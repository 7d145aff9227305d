#include "inputs.h"
#include "report.h"

#include <math.h>

/* Tallies are whole unless the weights are not. */
static json_t *json_tally(double tally)
{
    return tally == floor(tally) && tally < 0x1p53 ? json_integer((json_int_t)tally) : json_number(tally);
}

static void report_confusion(job *self, const juml_confusion *confusion)
{
    report_samples(self, juml_confusion_rows(confusion));
    report_set(self, "accuracy", json_number(juml_confusion_accuracy(confusion)));
    report_set(self, "kappa", json_number(juml_confusion_kappa(confusion)));
    const int64_t classes = juml_confusion_classes(confusion);
    for (int64_t truth = 0; truth < classes; truth++) {
        json_t *row = json_array();
        for (int64_t predicted = 0; predicted < classes; predicted++)
            json_array_append_new(row, json_tally(juml_confusion_at(confusion, truth, predicted)));
        report_append(self, "classes", json_text(juml_confusion_class_name(confusion, truth)));
        report_append(self, "confusion", row);
    }
}

static juml_status score_classifier(job *self)
{
    JUML_TRY(report_losses(self));
    if (inputs_dataset(self, ROLE_WEIGHTS)) /* a confusion matrix takes its weights from the labels */
        JUML_TRY(inputs_narrow(self, ROLE_LABELS));
    JUML_TRY(job_apply_model(self));
    juml_confusion *confusion = NULL;
    JUML_TRY(juml_confusion_create(inputs_dataset(self, ROLE_LABELS), self->outputs[OUTPUT_RESULT].dataset,
                                   &confusion));
    report_confusion(self, confusion);
    juml_confusion_destroy(confusion);
    return JUML_OK;
}

static juml_status score_clusterer(job *self)
{
    juml_dataset *samples = inputs_dataset(self, ROLE_SAMPLES);
    double score = 0;
    int64_t rows = 0;
    JUML_TRY(juml_score(self->estimator, samples, NULL, &score));
    JUML_TRY(juml_dataset_count(samples, &rows));
    report_samples(self, rows);
    report_set(self, "inertia", json_number(fabs(score)));
    return JUML_OK;
}

static juml_status score(job *self)
{
    JUML_TRY(inputs_list(self));
    JUML_TRY(job_load_model(self));
    JUML_TRY(job_check_labels(self));
    JUML_TRY(inputs_open(self));
    return job_advise(self,
                      job_kind(self) == JUML_CLASSIFIER ? score_classifier(self) : score_clusterer(self));
}

const command score_command = {
    .name = "score",
    .usage = "MODEL DATA... [--labels DATA]",
    .summary = "Compare a classifier's predictions with the labels, or give a clusterer's inertia.",
    .subject = SUBJECT_MODEL,
    .flags = FLAG_BIT(FLAG_LABELS) | FLAG_BIT(FLAG_IGNORE_LABEL) | FLAG_BIT(FLAG_WEIGHTS),
    .run = score,
};

/* One number for how well a model suits some data. */
#include <juml/metrics.h>

#include "data/dataset.h"
#include "estimator/model.h"

typedef struct scoring {
    juml_dataset *samples, *labels, *truth, *predicted;
    juml_confusion *confusion;
} scoring;

static juml_status score_accuracy(scoring *self, const juml_estimator *estimator, juml_dataset *samples,
                                  juml_dataset *labels, double *score)
{
    if (!labels)
        return juml_fail(JUML_ERROR_ARGUMENT, "scoring a classifier needs labels");
    JUML_TRY(juml_dataset_pair(samples, labels, &self->samples, &self->labels));
    JUML_TRY(juml_dataset_derive(self->labels, &self->truth));
    if (samples->weights) {
        juml_source_release(self->truth->weights);
        self->truth->weights = juml_source_retain(samples->weights);
        self->truth->weight_bits = samples->weight_bits;
    }
    JUML_TRY(juml_predict(estimator, self->samples, &self->predicted));
    JUML_TRY(juml_confusion_create(self->truth, self->predicted, &self->confusion));
    *score = juml_confusion_accuracy(self->confusion);
    return JUML_OK;
}

static juml_status score_model(scoring *self, const juml_estimator *estimator, juml_dataset *samples,
                               juml_dataset *labels, double *score)
{
    JUML_TRY(juml_estimator_require_model(estimator));
    JUML_TRY(juml_require_context(estimator->context, samples));
    const juml_algorithm *algorithm = estimator->model->algorithm;
    if (algorithm->kind == JUML_CLASSIFIER)
        return score_accuracy(self, estimator, samples, labels, score);
    if (!algorithm->score)
        return juml_fail(JUML_ERROR_ARGUMENT, "%s has no score", algorithm->name);
    JUML_TRY(juml_estimator_admit(estimator, samples, &self->samples));
    return algorithm->score(estimator->model, self->samples, score);
}

juml_status juml_score(const juml_estimator *estimator, juml_dataset *samples, juml_dataset *labels,
                       double *score)
{
    if (!estimator)
        return juml_null_argument(__func__);
    const juml_phase previous = juml_context_enter(estimator->context, JUML_PHASE_COMPUTE);
    scoring self = {0};
    const juml_status status =
        juml_context_agree(estimator->context, score ? score_model(&self, estimator, samples, labels, score)
                                                     : juml_null_argument(__func__));
    juml_dataset_destroy(self.samples);
    juml_dataset_destroy(self.labels);
    juml_dataset_destroy(self.truth);
    juml_dataset_destroy(self.predicted);
    juml_confusion_destroy(self.confusion);
    juml_context_enter(estimator->context, previous);
    return status;
}

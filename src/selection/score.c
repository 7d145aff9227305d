/* One number for how well a model suits some data. */
#include "selection/score.h"

#include "base/integers.h"
#include "data/dataset.h"
#include "estimator/model.h"

enum { ACCURACY, BALANCED_ACCURACY, KAPPA, F1_MACRO, R2, RMSE, ADJUSTED_RAND, SILHOUETTE, INERTIA };

static const juml_yardstick yardsticks[] = {
    {"accuracy", JUML_CLASSIFIER, true, false},
    {"balanced_accuracy", JUML_CLASSIFIER, true, false},
    {"kappa", JUML_CLASSIFIER, true, false},
    {"f1_macro", JUML_CLASSIFIER, true, false},
    {"r2", JUML_REGRESSOR, true, false},
    {"rmse", JUML_REGRESSOR, true, true},
    {"adjusted_rand", JUML_CLUSTERER, true, false},
    {"silhouette", JUML_CLUSTERER, false, false},
    {"inertia", JUML_CLUSTERER, false, true},
};

/* The silhouette's time grows with the square of its rows, so very wide ones are fewer. */
enum { SILHOUETTE_ROWS = 2048, SILHOUETTE_VALUES = 1 << 20, FEWEST_SILHOUETTE_ROWS = 64 };

juml_status juml_find_yardstick(const juml_algorithm *algorithm, const char *name,
                                const juml_yardstick **found)
{
    juml_names names = {0};
    juml_status status = JUML_OK;
    *found = NULL;
    for (int i = 0; i < JUML_LENGTH(yardsticks) && status == JUML_OK; i++) {
        if (yardsticks[i].kind != algorithm->kind || (i == INERTIA && !algorithm->score))
            continue;
        *found = strcmp(yardsticks[i].name, name) == 0 ? &yardsticks[i] : *found;
        status = juml_names_add(&names, yardsticks[i].name);
    }
    if (status == JUML_OK && !*found)
        status = juml_fail(JUML_ERROR_ARGUMENT, "%s has no score '%s'; %s", algorithm->name, name,
                           juml_names_suggest(&names, name).text);
    juml_names_clear(&names);
    return status;
}

typedef struct scoring {
    const juml_estimator *estimator;
    juml_dataset *samples, *labels, *truth, *predicted;
    juml_confusion *confusion;
} scoring;

/* The truth takes the samples' weights. */
static juml_status predict_labelled(scoring *self, juml_dataset *samples, juml_dataset *labels)
{
    JUML_TRY(juml_dataset_pair(samples, labels, &self->samples, &self->labels));
    JUML_TRY(juml_dataset_derive(self->labels, &self->truth));
    if (samples->weights) {
        juml_source_release(self->truth->weights);
        self->truth->weights = juml_source_retain(samples->weights);
        self->truth->weight_bits = samples->weight_bits;
    }
    return juml_predict(self->estimator, self->samples, &self->predicted);
}

/* As in scikit-learn, a class that is only predicted has an F1 but no recall. */
static double mean_over_classes(const juml_confusion *confusion, bool of_recall)
{
    double sum = 0, count = 0;
    for (int64_t i = 0; i < juml_confusion_classes(confusion); i++) {
        const juml_class_scores scores = *juml_confusion_class(confusion, i);
        sum += of_recall ? scores.recall : scores.f1;
        count += !of_recall || scores.support > 0;
    }
    return sum / count;
}

static juml_status compare(scoring *self, int metric, double *value)
{
    double other = 0;
    if (metric == ADJUSTED_RAND)
        return juml_adjusted_rand(self->truth, self->predicted, value);
    if (metric == R2 || metric == RMSE)
        return juml_regression_scores(self->truth, self->predicted, metric == RMSE ? value : &other,
                                      metric == R2 ? value : &other, NULL);
    JUML_TRY(juml_confusion_create(self->truth, self->predicted, &self->confusion));
    if (metric == KAPPA && juml_confusion_classes(self->confusion) > 1)
        *value = juml_confusion_kappa(self->confusion);
    else if (metric == KAPPA || metric == ACCURACY) /* of one class, kappa would be 0 / 0 */
        *value = juml_confusion_accuracy(self->confusion);
    else
        *value = mean_over_classes(self->confusion, metric == BALANCED_ACCURACY);
    return JUML_OK;
}

static juml_status score_own_way(scoring *self, juml_dataset *samples, double *score)
{
    const juml_model *model = self->estimator->model;
    if (!model->algorithm->score)
        return juml_fail(JUML_ERROR_ARGUMENT, "%s has no score", model->algorithm->name);
    JUML_TRY(juml_estimator_admit(self->estimator, samples, &self->samples));
    return model->algorithm->score(model, self->samples, score);
}

static juml_status measure(scoring *self, juml_dataset *samples, juml_dataset *labels, const char *name,
                           double *value)
{
    const juml_model *model = self->estimator->model;
    const juml_yardstick *found = NULL;
    JUML_TRY(juml_find_yardstick(model->algorithm, name, &found));
    if (found->needs_labels && !labels)
        return juml_fail(JUML_ERROR_ARGUMENT, "scoring by %s needs labels", name);
    if (found->needs_labels) {
        JUML_TRY(predict_labelled(self, samples, labels));
        return compare(self, (int)(found - yardsticks), value);
    }
    if (found == &yardsticks[INERTIA]) {
        JUML_TRY(score_own_way(self, samples, value));
        *value = 0 - *value;
        return JUML_OK;
    }
    JUML_TRY(juml_estimator_admit(self->estimator, samples, &self->samples));
    JUML_TRY(juml_model_predict(model, self->samples, &self->predicted));
    return juml_silhouette(
        self->samples, self->predicted,
        juml_min(SILHOUETTE_ROWS, juml_max(SILHOUETTE_VALUES / model->features, FEWEST_SILHOUETTE_ROWS)), 0,
        value);
}

/* With no name, it is juml_score(). */
static juml_status score_model(scoring *self, juml_dataset *samples, juml_dataset *labels, const char *name,
                               double *value)
{
    JUML_TRY(juml_estimator_require_model(self->estimator));
    JUML_TRY(juml_require_context(self->estimator->context, samples));
    const juml_algorithm *algorithm = self->estimator->model->algorithm;
    if (!name && juml_is_supervised(algorithm))
        name = yardsticks[algorithm->kind == JUML_CLASSIFIER ? ACCURACY : R2].name;
    return name ? measure(self, samples, labels, name, value) : score_own_way(self, samples, value);
}

static juml_status score_and_agree(const juml_estimator *estimator, juml_dataset *samples,
                                   juml_dataset *labels, const char *name, double *value)
{
    const juml_phase previous = juml_context_enter(estimator->context, JUML_PHASE_COMPUTE);
    scoring self = {.estimator = estimator};
    const juml_status status =
        juml_context_agree(estimator->context, value ? score_model(&self, samples, labels, name, value)
                                                     : juml_null_argument("scoring"));
    juml_dataset_destroy(self.samples);
    juml_dataset_destroy(self.labels);
    juml_dataset_destroy(self.truth);
    juml_dataset_destroy(self.predicted);
    juml_confusion_destroy(self.confusion);
    juml_context_enter(estimator->context, previous);
    return status;
}

juml_status juml_score(const juml_estimator *estimator, juml_dataset *samples, juml_dataset *labels,
                       double *score)
{
    return estimator ? score_and_agree(estimator, samples, labels, NULL, score)
                     : juml_null_argument(__func__);
}

juml_status juml_measure(const juml_estimator *estimator, juml_dataset *samples, juml_dataset *labels,
                         const char *metric, double *value)
{
    return estimator ? score_and_agree(estimator, samples, labels, metric, metric ? value : NULL)
                     : juml_null_argument(__func__);
}

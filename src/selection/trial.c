#include "selection/trial.h"

#include <juml/search.h>

#include "backend/tile.h"
#include "data/scan.h"

#include <inttypes.h>
#include <stdio.h>

/* Replaces both with views that leave out the same rows. `*other` is still the caller's own. */
static juml_status pair_up(juml_dataset **samples, juml_dataset *other, juml_dataset **paired)
{
    juml_dataset *narrower = NULL;
    const juml_status status = juml_dataset_pair(*samples, other, &narrower, paired);
    juml_dataset_destroy(*samples);
    *samples = narrower;
    return status;
}

juml_status juml_folded_open(juml_kind kind, juml_dataset *samples, juml_dataset *labels, juml_dataset *folds,
                             juml_folded *data)
{
    *data = (juml_folded){.samples = juml_dataset_retain(samples), .count = 1};
    juml_dataset *labelled = juml_dataset_retain(samples); /* a clusterer learns from unlabelled rows too */
    const juml_status status =
        labels ? pair_up(kind == JUML_CLUSTERER ? &labelled : &data->samples, labels, &data->labels)
               : JUML_OK;
    juml_dataset_destroy(labelled);
    JUML_TRY(status);
    JUML_TRY(kind == JUML_CLASSIFIER ? juml_classes_find(data->labels, &data->classes) : JUML_OK);
    JUML_TRY(folds ? pair_up(&data->samples, folds, &data->folds) : JUML_OK);
    JUML_TRY(juml_dataset_make_ready(&data->samples));
    if (!folds)
        return JUML_OK;
    JUML_TRY(juml_dataset_make_ready(&data->folds));
    const juml_extremes *range = data->folds->extremes;
    if (juml_dataset_columns(folds) != 1 || juml_type_is_float(juml_dataset_type(folds)) ||
        range->least != 0 || range->greatest < 1 || range->greatest > UINT16_MAX)
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "folds must be one column of whole numbers from 0, as juml_make_folds() makes");
    data->count = (int64_t)range->greatest + 1;
    return JUML_OK;
}

void juml_folded_close(juml_folded *data)
{
    juml_dataset_destroy(data->samples);
    juml_dataset_destroy(data->labels);
    juml_dataset_destroy(data->folds);
    juml_classes_destroy(data->classes);
    *data = (juml_folded){0};
}

static juml_status choose_rows(const juml_folded *data, const char *sign, int64_t fold, juml_dataset **view)
{
    char condition[32];
    (void)snprintf(condition, sizeof condition, "%s%" PRId64, sign, fold);
    if (data->folds)
        return juml_dataset_where(data->samples, data->folds, condition, view);
    *view = juml_dataset_retain(data->samples);
    return JUML_OK;
}

juml_status juml_trial_fit(const juml_folded *data, const juml_settings *settings, int64_t fold,
                           juml_trial *trial)
{
    juml_context *context = data->samples->context;
    JUML_TRY(choose_rows(data, "!=", fold, &trial->train));
    JUML_TRY(choose_rows(data, "==", fold, &trial->test));
    JUML_TRY(juml_estimator_create(context, settings->algorithm->name, &trial->estimator));
    JUML_TRY(juml_settings_assign(&trial->estimator->settings, settings));
    juml_warning_handler *handler = context->on_warning;
    const int64_t outer_rows = context->searched_rows;
    context->on_warning = NULL;
    context->searched_rows = data->samples->used_rows;
    trial->estimator->classes = data->classes;
    const juml_status status = juml_fit(trial->estimator, trial->train, data->labels);
    context->on_warning = handler;
    context->searched_rows = outer_rows;
    return status;
}

void juml_trial_end(juml_trial *trial)
{
    juml_estimator_destroy(trial->estimator);
    juml_dataset_destroy(trial->train);
    juml_dataset_destroy(trial->test);
    *trial = (juml_trial){0};
}

/* --- Predicting every fold. Classes meet as their numbers. --- */

typedef struct crossing {
    juml_folded data;
    juml_trial trial;
    juml_dataset *predicted, *numbers, *joined;
    juml_source *all;
} crossing;

static juml_status take_fold(crossing *self, juml_source *part)
{
    const int64_t size = juml_source_row_size(part);
    juml_array *from = NULL, *to = NULL;
    JUML_TRY(self->all ? JUML_OK
                       : juml_results_create(self->data.samples, "the predictions", part->schema.type,
                                             part->schema.columns, &self->all));
    JUML_SCAN_ROWS(scan, self->trial.test);
    juml_scan_with_source(&scan, &from, part, JUML_TO_READ);
    juml_scan_with_source(&scan, &to, self->all, JUML_TO_WRITE);
    JUML_EACH_TILE (scan)
        for (int64_t row = scan.tile.first; row < scan.tile.first + scan.tile.rows; row++)
            if (juml_tile_keeps(&scan.tile, row))
                memcpy(juml_row_in(to, row, size), juml_row_in(from, row, size), (size_t)size);
    return JUML_OK;
}

static void end_fold(crossing *self)
{
    juml_trial_end(&self->trial);
    juml_dataset_destroy(self->predicted);
    juml_dataset_destroy(self->numbers);
    self->predicted = self->numbers = NULL;
}

static juml_status cross(crossing *self, const juml_settings *settings, juml_dataset **result)
{
    if (!juml_is_supervised(settings->algorithm))
        return juml_fail(JUML_ERROR_ARGUMENT, "%s is neither a classifier nor a regressor",
                         settings->algorithm->name);
    const juml_classes *classes = self->data.classes;
    for (int64_t fold = 0; fold < self->data.count; fold++) {
        JUML_TRY(juml_trial_fit(&self->data, settings, fold, &self->trial));
        JUML_TRY(juml_predict(self->trial.estimator, self->trial.test, &self->predicted));
        JUML_TRY(classes ? juml_classes_encode(classes, self->predicted, &self->numbers)
                         : juml_dataset_screen(self->predicted, &self->numbers));
        JUML_TRY(take_fold(self, self->numbers->source));
        end_fold(self);
    }
    JUML_TRY(juml_results_fill(self->data.samples, self->all));
    JUML_TRY(juml_dataset_from_source(self->all, classes ? &self->joined : result));
    return classes ? juml_classes_decode(classes, self->joined, result) : JUML_OK;
}

juml_status juml_cross_predict(const juml_estimator *estimator, juml_dataset *samples, juml_dataset *labels,
                               juml_dataset *folds, juml_dataset **predicted)
{
    if (!estimator)
        return juml_dataset_deliver(NULL, JUML_ERROR_ARGUMENT, NULL, predicted);
    crossing self = {0};
    juml_dataset *result = NULL;
    juml_status status =
        labels && folds ? juml_require_context(estimator->context, samples) : juml_null_argument(__func__);
    if (status == JUML_OK)
        status = juml_folded_open(estimator->settings.algorithm->kind, samples, labels, folds, &self.data);
    if (status == JUML_OK)
        status = cross(&self, &estimator->settings, &result);
    end_fold(&self);
    juml_folded_close(&self.data);
    juml_dataset_destroy(self.joined);
    juml_source_release(self.all);
    return juml_dataset_deliver(estimator->context, status, result, predicted);
}

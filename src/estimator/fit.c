/* The one fit loop: prepares the data and the model, and drives an algorithm's functions. */
#include "estimator/model.h"

#include "base/memory.h"
#include "data/dataset.h"

#include <inttypes.h>

static juml_status take_steps(juml_fitting *fit)
{
    const juml_algorithm *algorithm = fit->model->algorithm;
    JUML_TRY(algorithm->begin(fit));
    for (bool done = !algorithm->step; !done;) {
        JUML_TRY(algorithm->step(fit, &done));
        JUML_TRY(juml_context_progress(fit->context, algorithm->name, ++fit->step, fit->max_steps));
        JUML_TRY(juml_comm_allreduce(&fit->context->comm, &done, 1, MPI_C_BOOL, MPI_LAND));
    }
    if (algorithm->finish)
        JUML_TRY(algorithm->finish(fit));
    for (int i = 0; i < fit->model->dataset_count; i++) {
        const juml_dataset *dataset = juml_model_dataset(fit->model, i);
        if (!dataset)
            return juml_fail(JUML_ERROR_ARGUMENT, "the fit of %s did not make its dataset '%s'",
                             algorithm->name, algorithm->datasets[i].name);
        JUML_TRY(juml_require_context(fit->context, dataset));
    }
    return juml_model_seal_datasets(fit->model);
}

/* Fills in the states and datasets of a model that is complete otherwise. */
static juml_status run(juml_model *model, juml_dataset *ready, juml_dataset *classes)
{
    JUML_TRY(juml_model_shape_states(model));
    JUML_TRY(juml_model_allocate_states(model));
    juml_fitting fit = {.context = ready->context,
                        .model = model,
                        .samples = ready,
                        .classes = classes,
                        .rows = model->rows,
                        .self = juml_allocate(1, model->algorithm->self_size)};
    if (!fit.self)
        return JUML_ERROR_MEMORY;
    const juml_status status = take_steps(&fit);
    if (model->algorithm->release)
        model->algorithm->release(fit.self);
    free(fit.self);
    return status;
}

/* What a fit holds until it ends. */
typedef struct inputs {
    juml_dataset *paired, *labels, *classes;
    juml_dataset *ready;
    juml_dataset *scaled, *scaled_ready;
} inputs;

static juml_status take_labels(juml_model *model, juml_dataset *samples, juml_dataset *labels, inputs *in)
{
    if (!labels)
        return juml_fail(JUML_ERROR_ARGUMENT, "%s is a classifier, and needs labels", model->algorithm->name);
    JUML_TRY(juml_dataset_pair(samples, labels, &in->paired, &in->labels));
    JUML_TRY(juml_classes_find(in->labels, &model->classes));
    return juml_classes_encode(model->classes, in->labels, &in->classes);
}

static juml_status take_samples(juml_model *model, juml_dataset *samples, inputs *in)
{
    JUML_TRY(juml_dataset_ready(samples, &in->ready));
    model->rows = in->ready->used_rows;
    if (model->rows == 0)
        return juml_fail(
            JUML_ERROR_DATA, "%s has no rows%s", juml_dataset_name(samples),
            juml_dataset_rows(samples) ? " to fit; all are missing, declared no-data or not chosen" : "");
    return juml_names_add_all(&model->feature_names, &samples->source->schema.column_names);
}

static bool gives_rows(const juml_setting *setting)
{
    return setting->parameter->type == JUML_PARAMETER_ROWS && setting->value.word == JUML_NO_WORD;
}

static juml_status check_given_rows(const juml_model *model, const juml_dataset *samples)
{
    for (int i = 0; i < model->settings.count; i++) {
        const juml_setting *setting = &model->settings.items[i];
        if (gives_rows(setting) && setting->value.columns != model->features)
            return juml_fail(JUML_ERROR_DATA, "%s has %" PRId64 " columns, but %s has %" PRId64,
                             setting->parameter->name, setting->value.columns, juml_dataset_name(samples),
                             model->features);
    }
    return JUML_OK;
}

/* Rows given as a parameter are in the units of the data, so they are scaled with it. Their text stays. */
static void scale_given_rows(juml_model *model, const juml_dataset *scaled)
{
    for (int i = 0; i < model->settings.count; i++) {
        const juml_value *value = &model->settings.items[i].value;
        for (int64_t j = 0; gives_rows(&model->settings.items[i]) && j < value->rows * value->columns; j++)
            value->numbers[j] =
                (value->numbers[j] - scaled->shift[j % value->columns]) * scaled->factor[j % value->columns];
    }
}

static juml_status fit_scaler(juml_model *model, const juml_algorithm *algorithm, inputs *in)
{
    JUML_TRY(juml_model_create(algorithm, &model->scaler));
    model->scaler->rows = model->rows;
    model->scaler->features = model->features;
    JUML_TRY(run(model->scaler, in->ready, NULL));
    JUML_TRY(algorithm->transform(model->scaler, in->ready, &in->scaled));
    scale_given_rows(model, in->scaled);
    return juml_dataset_ready(in->scaled, &in->scaled_ready);
}

static juml_status fit(const juml_estimator *estimator, juml_dataset *samples, juml_dataset *labels,
                       inputs *in, juml_model **made)
{
    JUML_TRY(juml_require_context(estimator->context, samples));
    JUML_TRY(juml_model_create(estimator->settings.algorithm, made));
    juml_model *model = *made;
    model->features = juml_dataset_columns(samples);
    JUML_TRY(juml_settings_assign(&model->settings, &estimator->settings));
    JUML_TRY(check_given_rows(model, samples));
    if (model->algorithm->kind == JUML_CLASSIFIER)
        JUML_TRY(take_labels(model, samples, labels, in));
    JUML_TRY(take_samples(model, in->paired ? in->paired : samples, in));
    const juml_algorithm *scaler = juml_model_scaler_algorithm(model);
    if (scaler)
        JUML_TRY(fit_scaler(model, scaler, in));
    JUML_TRY(run(model, scaler ? in->scaled_ready : in->ready, in->classes));
    return juml_comm_require_same(&estimator->context->comm, juml_model_digest(model), "the fitted model");
}

juml_status juml_fit(juml_estimator *estimator, juml_dataset *samples, juml_dataset *labels)
{
    if (!estimator)
        return juml_null_argument(__func__);
    const juml_phase previous = juml_context_enter(estimator->context, JUML_PHASE_COMPUTE);
    inputs in = {0};
    juml_model *model = NULL;
    const juml_status status =
        juml_context_agree(estimator->context, fit(estimator, samples, labels, &in, &model));
    juml_dataset_destroy(in.paired);
    juml_dataset_destroy(in.labels);
    juml_dataset_destroy(in.classes);
    juml_dataset_destroy(in.ready);
    juml_dataset_destroy(in.scaled);
    juml_dataset_destroy(in.scaled_ready);
    juml_model_destroy(status == JUML_OK ? estimator->model : model);
    if (status == JUML_OK)
        estimator->model = model;
    juml_context_enter(estimator->context, previous);
    return status;
}

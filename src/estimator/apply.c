/* Applying a fitted model to samples. */
#include "estimator/model.h"

#include "data/dataset.h"

#include <inttypes.h>

juml_status juml_algorithm_hold(const juml_algorithm *algorithm, juml_dataset *samples)
{
    if (!algorithm->bytes_per_row)
        return JUML_OK;
    return juml_dataset_hold(samples, algorithm->bytes_per_row(juml_dataset_columns(samples)),
                             algorithm->name);
}

juml_status juml_estimator_check_features(const juml_estimator *estimator, const juml_dataset *samples)
{
    const juml_model *model = estimator->model;
    if (juml_dataset_columns(samples) != juml_model_inputs(model))
        return juml_fail(JUML_ERROR_DATA, "the model has %" PRId64 " features%s%s%s, but %s has %" PRId64,
                         juml_model_inputs(model), model->feature_names.count ? " (" : "",
                         juml_names_list(&model->feature_names).text, model->feature_names.count ? ")" : "",
                         juml_dataset_name(samples), juml_dataset_columns(samples));
    return juml_compare_columns(estimator->context, &model->feature_names, "the model",
                                &samples->source->schema.column_names, juml_dataset_name(samples));
}

juml_status juml_estimator_admit(const juml_estimator *estimator, juml_dataset *samples, juml_dataset **input)
{
    JUML_TRY(juml_estimator_require_model(estimator));
    JUML_TRY(juml_require_context(estimator->context, samples));
    JUML_TRY(juml_estimator_check_features(estimator, samples));
    const juml_model *model = estimator->model;
    const bool reshapes = juml_stages_reshape(model);
    JUML_TRY(reshapes ? JUML_OK : juml_algorithm_hold(model->algorithm, samples));
    *input = juml_dataset_retain(samples);
    JUML_TRY(juml_stages_apply(model, input));
    JUML_TRY(reshapes ? juml_algorithm_hold(model->algorithm, *input) : JUML_OK);
    return juml_dataset_make_ready(input);
}

static juml_status unable(const juml_model *model, const char *to)
{
    return juml_fail(JUML_ERROR_ARGUMENT, "%s cannot %s", model->algorithm->name, to);
}

/* The names that head a table's columns, unless the algorithm gave some or returned a view of its input. */
static juml_status name_columns(juml_dataset *result, const juml_names *names)
{
    juml_schema *schema = &result->source->schema;
    if (result->source->references > 1 || schema->column_names.count > 0 || schema->columns != names->count)
        return JUML_OK;
    return juml_names_add_all(&schema->column_names, names);
}

juml_status juml_model_predict(const juml_model *model, juml_dataset *input, juml_dataset **labels)
{
    if (!model->algorithm->predict)
        return unable(model, "predict");
    JUML_TRY(model->algorithm->predict(model, input, labels));
    if (model->classes) {
        juml_dataset *numbers = *labels;
        const juml_status status = juml_classes_decode(model->classes, numbers, labels);
        juml_dataset_destroy(numbers);
        JUML_TRY(status);
    }
    const bool regresses = model->algorithm->kind == JUML_REGRESSOR;
    (*labels)->source->schema.has_labels |= !regresses && (*labels)->source->references == 1;
    char *heading = model->classes ? "class" : regresses ? "prediction" : "cluster";
    return name_columns(*labels, &(juml_names){.items = &heading, .count = 1});
}

static juml_status predict_proba(const juml_model *model, juml_dataset *input, juml_dataset **probabilities)
{
    if (!model->algorithm->predict_proba)
        return unable(model, "give probabilities");
    JUML_TRY(model->algorithm->predict_proba(model, input, probabilities));
    (*probabilities)->source->schema.has_labels |= (*probabilities)->source->references == 1;
    return model->classes ? name_columns(*probabilities, &model->classes->names) : JUML_OK;
}

static juml_status transform(const juml_model *model, juml_dataset *input, juml_dataset **transformed)
{
    if (!model->algorithm->transform)
        return unable(model, "transform");
    return model->algorithm->transform(model, input, transformed);
}

static juml_status admit_transformed(const juml_estimator *estimator, juml_dataset *transformed,
                                     juml_dataset **input)
{
    JUML_TRY(juml_estimator_require_model(estimator));
    JUML_TRY(juml_require_context(estimator->context, transformed));
    if (!estimator->model->algorithm->inverse_transform)
        return unable(estimator->model, "undo a transform");
    return juml_dataset_ready(transformed, input);
}

static juml_status inverse_transform(const juml_model *model, juml_dataset *input, juml_dataset **samples)
{
    JUML_TRY(model->algorithm->inverse_transform(model, input, samples));
    JUML_TRY(juml_stages_undo(model, samples));
    return name_columns(*samples, &model->feature_names);
}

typedef juml_status admission(const juml_estimator *estimator, juml_dataset *samples, juml_dataset **input);
typedef juml_status method(const juml_model *model, juml_dataset *input, juml_dataset **result);

static juml_status apply(admission *admit, method *function, const juml_estimator *estimator,
                         juml_dataset *samples, juml_dataset **out)
{
    if (!estimator)
        return juml_dataset_deliver(NULL, JUML_ERROR_ARGUMENT, NULL, out);
    const juml_phase previous = juml_context_enter(estimator->context, JUML_PHASE_COMPUTE);
    juml_dataset *input = NULL;
    juml_dataset *result = NULL;
    juml_status status = admit(estimator, samples, &input);
    if (status == JUML_OK)
        status = function(estimator->model, input, &result);
    juml_dataset_destroy(input);
    status = juml_dataset_deliver(estimator->context, status, result, out);
    juml_context_enter(estimator->context, previous);
    return status;
}

juml_status juml_predict(const juml_estimator *estimator, juml_dataset *samples, juml_dataset **labels)
{
    return apply(juml_estimator_admit, juml_model_predict, estimator, samples, labels);
}

juml_status juml_predict_proba(const juml_estimator *estimator, juml_dataset *samples,
                               juml_dataset **probabilities)
{
    return apply(juml_estimator_admit, predict_proba, estimator, samples, probabilities);
}

juml_status juml_transform(const juml_estimator *estimator, juml_dataset *samples, juml_dataset **transformed)
{
    return apply(juml_estimator_admit, transform, estimator, samples, transformed);
}

juml_status juml_inverse_transform(const juml_estimator *estimator, juml_dataset *transformed,
                                   juml_dataset **samples)
{
    return apply(admit_transformed, inverse_transform, estimator, transformed, samples);
}

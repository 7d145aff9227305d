/* Making an estimator, setting its parameters and looking at its model. */
#include "estimator/model.h"

#include "base/hash.h"
#include "base/memory.h"
#include "data/dataset.h"

enum { MAX_PARAMETER_NUMBERS = 1 << 25 };

static juml_status create(juml_context *context, const juml_algorithm *algorithm, juml_estimator **estimator)
{
    JUML_TRY(juml_comm_require_same(&context->comm, juml_hash_text(JUML_HASH_START, algorithm->name),
                                    "the estimator"));
    JUML_TRY(JUML_NEW(*estimator, 1));
    (*estimator)->context = context;
    return juml_settings_preset(algorithm, &(*estimator)->settings);
}

static juml_status deliver(juml_context *context, juml_status status, juml_estimator *made,
                           juml_estimator **out)
{
    status = juml_context_agree(context, status == JUML_OK && !out ? juml_null_argument("making an estimator")
                                                                   : status);
    JUML_HAND_OUT(status, made, juml_estimator_destroy, out);
    return status;
}

static juml_status unknown_algorithm(const char *name)
{
    juml_names names = {0};
    juml_status status = JUML_OK;
    for (int i = 0; juml_algorithm_at(i) && status == JUML_OK; i++)
        status = juml_names_add(&names, juml_algorithm_at(i)->name);
    if (status == JUML_OK)
        status = juml_fail(JUML_ERROR_ARGUMENT, "there is no estimator '%s'; %s", name,
                           juml_names_suggest(&names, name).text);
    juml_names_clear(&names);
    return status;
}

juml_status juml_estimator_create(juml_context *context, const char *algorithm, juml_estimator **estimator)
{
    if (!context || !algorithm)
        return deliver(context, juml_null_argument(__func__), NULL, estimator);
    const juml_algorithm *found = juml_algorithm_find(algorithm);
    juml_estimator *made = NULL;
    const juml_status status = found ? create(context, found, &made) : unknown_algorithm(algorithm);
    return deliver(context, status, made, estimator);
}

juml_status juml_model_deliver(juml_context *context, juml_status status, juml_model *model,
                               juml_estimator **estimator)
{
    juml_estimator *made = NULL;
    if (status == JUML_OK)
        status = create(context, model->algorithm, &made);
    if (status == JUML_OK)
        status = juml_settings_assign(&made->settings, &model->settings);
    if (made)
        made->model = model;
    else
        juml_model_destroy(model);
    return deliver(context, status, made, estimator);
}

void juml_estimator_destroy(juml_estimator *estimator)
{
    if (!estimator)
        return;
    juml_settings_clear(&estimator->settings);
    juml_model_destroy(estimator->model);
    free(estimator->checkpoints.path);
    free(estimator);
}

const juml_algorithm *juml_estimator_algorithm(const juml_estimator *estimator)
{
    return estimator->settings.algorithm;
}

/* --- Parameters --- */

/* The value is tried on a copy first, so that a refusal on one rank leaves it unchanged on all. */
static juml_status set_on_copy(const juml_estimator *estimator, const char *name, const char *text,
                               juml_settings *copy)
{
    JUML_TRY(juml_settings_preset(estimator->settings.algorithm, copy));
    JUML_TRY(juml_settings_assign(copy, &estimator->settings));
    JUML_TRY(juml_settings_set(copy, name, text));
    return juml_comm_require_same(&estimator->context->comm, juml_settings_hash(JUML_HASH_START, copy), name);
}

juml_status juml_estimator_set(juml_estimator *estimator, const char *name, const char *text)
{
    if (!estimator)
        return juml_null_argument(__func__);
    juml_settings copy = {0};
    const juml_status status =
        juml_context_agree(estimator->context, name && text ? set_on_copy(estimator, name, text, &copy)
                                                            : juml_null_argument(__func__));
    juml_settings_clear(status == JUML_OK ? &estimator->settings : &copy);
    if (status == JUML_OK)
        estimator->settings = copy;
    return status;
}

juml_status juml_estimator_set_int(juml_estimator *estimator, const char *name, int64_t value)
{
    return juml_estimator_set(estimator, name, juml_spell_value(&value, JUML_INT64, 0).text);
}

juml_status juml_estimator_set_real(juml_estimator *estimator, const char *name, double value)
{
    return juml_estimator_set(estimator, name, juml_spell_real(value).text);
}

static juml_status spell_data(juml_dataset *ready, bool as_list, char **text)
{
    int64_t rows = juml_dataset_rows(ready);
    const int64_t columns = juml_dataset_columns(ready);
    if (ready->used_rows < rows)
        return juml_fail(JUML_ERROR_DATA, "%s has missing values, so it cannot be a parameter",
                         juml_dataset_name(ready));
    double *numbers = NULL;
    JUML_TRY(JUML_NEW(numbers, 2 * rows * columns));
    void *stored = numbers + rows * columns;
    juml_status status = juml_dataset_read(ready, 0, rows, stored);
    if (status == JUML_OK) {
        juml_convert(stored, juml_dataset_type(ready), numbers, JUML_FLOAT64, rows * columns);
        const bool upright = as_list && columns == 1;
        status = juml_spell_numbers(numbers, upright ? 1 : rows, upright ? rows : columns, text);
    }
    free(numbers);
    return status;
}

static juml_status set_data(juml_estimator *estimator, const char *name, juml_dataset *values,
                            juml_dataset **ready, char **text)
{
    JUML_TRY(juml_require_context(estimator->context, values));
    if ((double)juml_dataset_rows(values) * (double)juml_dataset_columns(values) > MAX_PARAMETER_NUMBERS)
        return juml_fail(JUML_ERROR_DATA, "%s is too large for the parameter %s; the limit is %d numbers",
                         juml_dataset_name(values), name, MAX_PARAMETER_NUMBERS);
    const juml_setting *setting = juml_settings_find(&estimator->settings, name);
    JUML_TRY(juml_dataset_ready(values, ready));
    JUML_TRY(spell_data(*ready, setting && setting->parameter->type == JUML_PARAMETER_LIST, text));
    return juml_estimator_set(estimator, name, *text);
}

juml_status juml_estimator_set_data(juml_estimator *estimator, const char *name, juml_dataset *values)
{
    if (!estimator)
        return juml_null_argument(__func__);
    juml_dataset *ready = NULL;
    char *text = NULL;
    const juml_status status =
        name && values ? set_data(estimator, name, values, &ready, &text) : juml_null_argument(__func__);
    juml_dataset_destroy(ready);
    free(text);
    return juml_context_agree(estimator->context, status);
}

const char *juml_estimator_get(const juml_estimator *estimator, const char *name)
{
    const juml_setting *setting = juml_settings_find(&estimator->settings, name);
    return setting ? setting->text : NULL;
}

/* --- The model --- */

juml_status juml_estimator_require_model(const juml_estimator *estimator)
{
    if (estimator->model)
        return JUML_OK;
    return juml_fail(JUML_ERROR_ARGUMENT, "this %s estimator has not been fitted",
                     estimator->settings.algorithm->name);
}

static const juml_state *state_at(const juml_model *model, int index)
{
    return model && index >= 0 && index < model->state_count ? &model->states[index] : NULL;
}

const juml_state *juml_estimator_state_at(const juml_estimator *estimator, int index)
{
    return state_at(estimator->model, index);
}

const juml_state *juml_estimator_stage_state_at(const juml_estimator *estimator, const char *stage, int index)
{
    for (int i = 0; estimator->model && stage && i < JUML_STAGES; i++)
        if (strcmp(juml_stages[i].parameter.name, stage) == 0)
            return state_at(estimator->model->stages[i], index);
    return NULL;
}

const juml_state *juml_estimator_state(const juml_estimator *estimator, const char *name)
{
    return estimator->model ? juml_model_find_state(estimator->model, name) : NULL;
}

int64_t juml_estimator_rows(const juml_estimator *estimator)
{
    return estimator->model ? estimator->model->rows : 0;
}

int64_t juml_estimator_features(const juml_estimator *estimator)
{
    return estimator->model ? juml_model_inputs(estimator->model) : 0;
}

const char *juml_estimator_feature_name(const juml_estimator *estimator, int64_t feature)
{
    return estimator->model ? juml_names_at(&estimator->model->feature_names, feature) : NULL;
}

const char *juml_estimator_class_name(const juml_estimator *estimator, int64_t index)
{
    return estimator->model && estimator->model->classes ? juml_classes_name(estimator->model->classes, index)
                                                         : NULL;
}

bool juml_estimator_class_type(const juml_estimator *estimator, juml_type *type)
{
    const juml_classes *classes = estimator->model ? estimator->model->classes : NULL;
    if (!classes || classes->form == JUML_LABELS_TEXT)
        return false;
    *type = classes->form == JUML_LABELS_NUMBERS ? classes->type : JUML_INT64;
    return true;
}

uint64_t juml_estimator_digest(const juml_estimator *estimator)
{
    return estimator->model ? juml_model_digest(estimator->model) : 0;
}

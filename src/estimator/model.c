#include "estimator/model.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/types.h"

juml_status juml_model_create(const juml_algorithm *algorithm, juml_model **model)
{
    JUML_TRY(JUML_NEW(*model, 1));
    (*model)->algorithm = algorithm;
    int count = 0;
    while (juml_algorithm_dataset_name(algorithm, count))
        count++;
    if (count > 0)
        JUML_TRY(JUML_NEW((*model)->datasets, count));
    (*model)->dataset_count = count;
    for (int i = 0; i < count; i++)
        (*model)->datasets[i].entry = &algorithm->datasets[i];
    return juml_settings_preset(algorithm, &(*model)->settings);
}

static void destroy_own(juml_model *model)
{
    if (!model)
        return;
    for (int i = 0; i < model->state_count; i++)
        free(model->states[i].values);
    free(model->states);
    for (int i = 0; i < model->dataset_count; i++)
        juml_dataset_destroy(model->datasets[i].dataset);
    free(model->datasets);
    juml_settings_clear(&model->settings);
    juml_names_clear(&model->feature_names);
    juml_classes_destroy(model->classes);
    free(model);
}

void juml_model_destroy(juml_model *model)
{
    for (int stage = 0; model && stage < JUML_STAGES; stage++)
        destroy_own(model->stages[stage]);
    destroy_own(model);
}

static int64_t axis_length(const juml_model *model, const char *axis)
{
    if (!axis)
        return 1;
    if (strcmp(axis, "features") == 0)
        return model->features;
    if (strcmp(axis, "classes") == 0)
        return juml_model_classes(model);
    if (strcmp(axis, "any") == 0)
        return 0;
    return juml_settings_find(&model->settings, axis)->value.integer;
}

juml_status juml_model_shape_states(juml_model *model)
{
    const juml_state_entry *entries = model->algorithm->states;
    int count = 0;
    while (entries && entries[count].name)
        count++;
    JUML_TRY(JUML_NEW(model->states, count));
    model->state_count = count;
    for (int i = 0; i < count; i++) {
        const char *const *axes = entries[i].axes;
        model->states[i] = (juml_state){.name = entries[i].name,
                                        .type = entries[i].type,
                                        .axes = (axes[0] != NULL) + (axes[1] != NULL),
                                        .shape = {axis_length(model, axes[0]), axis_length(model, axes[1])}};
    }
    return JUML_OK;
}

juml_status juml_model_allocate_states(juml_model *model)
{
    for (int i = 0; i < model->state_count; i++) {
        juml_state *state = &model->states[i];
        int64_t length = 0;
        if (__builtin_mul_overflow(state->shape[0], state->shape[1], &length))
            length = INT64_MAX;
        state->values = juml_allocate(length, juml_type_size(state->type));
        if (!state->values)
            return JUML_ERROR_MEMORY;
    }
    return JUML_OK;
}

const juml_state *juml_model_find_state(const juml_model *model, const char *name)
{
    for (int i = 0; i < model->state_count; i++)
        if (strcmp(model->states[i].name, name) == 0)
            return &model->states[i];
    return NULL;
}

juml_status juml_model_copy_stage(const juml_model *stage, juml_model **copy)
{
    JUML_TRY(juml_model_create(stage->algorithm, copy));
    (*copy)->rows = stage->rows;
    (*copy)->features = stage->features;
    JUML_TRY(juml_settings_assign(&(*copy)->settings, &stage->settings));
    JUML_TRY(juml_model_shape_states(*copy));
    for (int i = 0; i < stage->state_count; i++) {
        const juml_state *state = &stage->states[i];
        (*copy)->states[i].shape[0] = state->shape[0];
        (*copy)->states[i].values =
            juml_duplicate(state->values, state->shape[0] * state->shape[1], juml_type_size(state->type));
        if (!(*copy)->states[i].values)
            return JUML_ERROR_MEMORY;
    }
    return JUML_OK;
}

static uint64_t hash_own(uint64_t hash, const juml_model *model)
{
    hash = juml_settings_hash(juml_hash_text(hash, model->algorithm->name), &model->settings);
    hash = juml_hash_words(hash, (const int64_t[]){model->rows, model->features}, 2);
    if (model->classes) {
        hash = juml_hash_words(hash, (const int64_t[]){model->classes->form, model->classes->type}, 2);
        hash = juml_names_hash(hash, &model->classes->names);
    }
    for (const juml_state *state = model->states; state < model->states + model->state_count; state++)
        hash = juml_hash_words(juml_hash_text(hash, state->name), state->values,
                               state->shape[0] * state->shape[1]);
    for (int i = 0; i < model->dataset_count; i++)
        if (model->datasets[i].entry->is_saved)
            hash = juml_hash_integer(juml_hash_text(hash, model->datasets[i].entry->name),
                                     model->datasets[i].hash);
    return hash;
}

uint64_t juml_model_digest(const juml_model *model)
{
    uint64_t hash = hash_own(JUML_HASH_START, model);
    for (int stage = 0; stage < JUML_STAGES; stage++)
        hash = model->stages[stage] ? hash_own(hash, model->stages[stage]) : hash;
    return hash;
}

int64_t juml_model_features(const juml_model *model)
{
    return model->features;
}

int64_t juml_model_classes(const juml_model *model)
{
    return model->classes ? juml_classes_count(model->classes) : 0;
}

const juml_value *juml_model_parameter(const juml_model *model, int index)
{
    return index >= 0 && index < model->settings.count ? &model->settings.items[index].value : NULL;
}

const juml_value *juml_model_find_parameter(const juml_model *model, const char *name)
{
    const juml_setting *setting = juml_settings_find(&model->settings, name);
    return setting ? &setting->value : NULL;
}

void *juml_model_state(const juml_model *model, int index)
{
    return index >= 0 && index < model->state_count ? model->states[index].values : NULL;
}

int64_t juml_model_length(const juml_model *model, int index)
{
    return index >= 0 && index < model->state_count ? model->states[index].shape[0] : 0;
}

/* The allocator moves a large block by remapping it, so growing step by step costs no copies. */
juml_status juml_model_resize(juml_model *model, int index, int64_t length)
{
    if (index < 0 || index >= model->state_count || !juml_is_resizable(&model->algorithm->states[index]) ||
        length < 0)
        return juml_fail(JUML_ERROR_ARGUMENT, "state %d of %s cannot take that length", index,
                         model->algorithm->name);
    juml_state *state = &model->states[index];
    const size_t row_size = (size_t)state->shape[1] * juml_type_size(state->type);
    JUML_TRY(juml_reserve(&state->values, &(int64_t){0}, length, row_size));
    if (length > state->shape[0])
        memset((char *)state->values + (size_t)state->shape[0] * row_size, 0,
               (size_t)(length - state->shape[0]) * row_size);
    state->shape[0] = length;
    return JUML_OK;
}

juml_status juml_model_set_int(juml_model *model, int parameter, int64_t value)
{
    if (parameter < 0 || parameter >= model->settings.count)
        return juml_fail(JUML_ERROR_ARGUMENT, "%s has no parameter %d", model->algorithm->name, parameter);
    return juml_settings_set(&model->settings, model->settings.items[parameter].parameter->name,
                             juml_spell_value(&value, JUML_INT64, 0).text);
}

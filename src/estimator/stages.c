#include "estimator/stages.h"

#include "base/memory.h"
#include "data/dataset.h"
#include "estimator/steps.h"

#include <stdio.h>

const juml_stage_entry juml_stages[JUML_STAGES] = {
    [JUML_STAGE_SCALE] = {.parameter = {"scale", JUML_PARAMETER_WORD, "none|standard|minmax", "none", 0, 0,
                                        "Scale the features first, and keep the scaler in the model"},
                          .noun = "scaler",
                          .algorithm = "_scaler"},
    [JUML_STAGE_PCA] =
        {.parameter = {"pca", JUML_PARAMETER_REAL, "none", "none", 0, JUML_MAX_COVARIANCE_COLUMNS,
                       "Learn from so many principal components, or from enough to explain this "
                       "share of the variance"},
         .noun = "pca",
         .algorithm = "pca",
         .sets = "n_components",
         .outputs = "components"},
};

/* --- What a model asks for, and has --- */

/* NULL if the algorithm does not offer the stage, though it may have a parameter of that name. */
static const juml_setting *setting_of(const juml_model *model, int stage)
{
    const juml_setting *setting = juml_settings_find(&model->settings, juml_stages[stage].parameter.name);
    return setting && setting->parameter == &juml_stages[stage].parameter ? setting : NULL;
}

const juml_algorithm *juml_stage_algorithm(const juml_model *model, int stage)
{
    const juml_setting *setting = setting_of(model, stage);
    if (!setting || setting->is_preset)
        return NULL;
    char name[32];
    (void)snprintf(name, sizeof name, "%s%s", juml_stages[stage].sets ? "" : setting->text,
                   juml_stages[stage].algorithm);
    return juml_algorithm_find(name);
}

int64_t juml_model_inputs(const juml_model *model)
{
    for (int stage = 0; stage < JUML_STAGES; stage++)
        if (model->stages[stage])
            return model->stages[stage]->features;
    return model->features;
}

int64_t juml_stages_outputs(const juml_model *model)
{
    for (int stage = JUML_STAGES - 1; stage >= 0; stage--)
        if (model->stages[stage] && juml_stages[stage].outputs)
            return juml_model_find_state(model->stages[stage], juml_stages[stage].outputs)->shape[0];
    return juml_model_inputs(model);
}

bool juml_stages_reshape(const juml_model *model)
{
    for (int stage = 0; stage < JUML_STAGES; stage++)
        if (juml_stages[stage].outputs && juml_stage_algorithm(model, stage))
            return true;
    return false;
}

juml_status juml_stages_require_same(const juml_model *model, const juml_model *previous)
{
    for (int stage = 0; stage < JUML_STAGES; stage++) {
        const juml_setting *now = setting_of(model, stage), *before = setting_of(previous, stage);
        if (now && before && strcmp(now->text, before->text) != 0)
            return juml_fail(JUML_ERROR_ARGUMENT, "a warm start keeps the model's %s, so %s must stay %s",
                             juml_stages[stage].noun, now->parameter->name, before->text);
    }
    return JUML_OK;
}

/* --- Applying them --- */

static juml_status pass_through(const juml_model *stage, bool backwards, juml_dataset **rows)
{
    if (!stage)
        return JUML_OK;
    juml_dataset *given = *rows;
    *rows = NULL;
    const juml_status status =
        (backwards ? stage->algorithm->inverse_transform : stage->algorithm->transform)(stage, given, rows);
    juml_dataset_destroy(given);
    return status;
}

juml_status juml_stages_apply(const juml_model *model, juml_dataset **rows)
{
    for (int stage = 0; stage < JUML_STAGES; stage++)
        JUML_TRY(pass_through(model->stages[stage], false, rows));
    return JUML_OK;
}

juml_status juml_stages_undo(const juml_model *model, juml_dataset **rows)
{
    for (int stage = JUML_STAGES - 1; stage >= 0; stage--)
        JUML_TRY(pass_through(model->stages[stage], true, rows));
    return JUML_OK;
}

/* --- Fitting them --- */

/* Rows given as a parameter are in the units of the data, so they go the same way. Their text stays. */
static juml_status apply_to_value(const juml_model *model, juml_context *context, juml_value *value)
{
    juml_dataset *rows = NULL;
    double *numbers = NULL;
    juml_status status = juml_dataset_wrap(context, value->numbers, JUML_FLOAT64,
                                           context->comm.rank == 0 ? value->rows : 0, value->columns, &rows);
    if (status == JUML_OK)
        status = juml_stages_apply(model, &rows);
    if (status == JUML_OK)
        status = JUML_NEW(numbers, value->rows * model->features);
    if (status == JUML_OK)
        status = juml_dataset_read(rows, 0, value->rows, numbers);
    juml_dataset_destroy(rows);
    free(status == JUML_OK ? value->numbers : numbers);
    if (status == JUML_OK) {
        value->numbers = numbers;
        value->columns = model->features;
    }
    return status;
}

static juml_status fit_stage(juml_model *model, int stage, juml_dataset *ready)
{
    JUML_TRY(juml_model_create(juml_stage_algorithm(model, stage), &model->stages[stage]));
    juml_model *made = model->stages[stage];
    made->rows = model->rows;
    made->features = juml_dataset_columns(ready);
    if (juml_stages[stage].sets)
        JUML_TRY(juml_settings_set(&made->settings, juml_stages[stage].sets, setting_of(model, stage)->text));
    return juml_run_steps(made, &(juml_work){.samples = ready});
}

juml_status juml_stages_fit(juml_model *model, const juml_model *previous, juml_dataset **rows)
{
    bool has_stages = false;
    for (int stage = 0; stage < JUML_STAGES; stage++) {
        if (!juml_stage_algorithm(model, stage))
            continue;
        JUML_TRY(previous ? juml_model_copy_stage(previous->stages[stage], &model->stages[stage])
                          : fit_stage(model, stage, *rows));
        JUML_TRY(pass_through(model->stages[stage], false, rows));
        JUML_TRY(juml_dataset_make_ready(rows));
        has_stages = true;
    }
    model->features = juml_stages_outputs(model);
    for (int i = 0; i < model->settings.count && has_stages; i++)
        if (juml_setting_gives_rows(&model->settings.items[i]))
            JUML_TRY(apply_to_value(model, (*rows)->context, &model->settings.items[i].value));
    return JUML_OK;
}

#include "job/parameters.h"

#include "job/inputs.h"

#include <stdlib.h>
#include <string.h>

/* Whether they are the right numbers, rightly arranged, is for the library to say. */
static bool is_numbers(const char *text)
{
    while (*(text += strspn(text, ",; "))) {
        char *end = NULL;
        (void)strtod(text, &end);
        if (end == text || !strchr(",; ", *end))
            return false;
        text = end;
    }
    return true;
}

static bool takes_data(const juml_parameter *parameter)
{
    return parameter->type == JUML_PARAMETER_LIST || parameter->type == JUML_PARAMETER_ROWS;
}

/* What names no file is a missing file if it looks like a path, and else a mistyped word. */
static bool is_data(const juml_parameter *parameter, const char *text)
{
    choices words = {0};
    choices_add_all(&words, parameter->words);
    if (!takes_data(parameter) || choices_find(&words, text) >= 0 || is_numbers(text))
        return false;
    return is_file(text) || strchr(text, ':') || (strpbrk(text, "./") && !choices_closest(&words, text));
}

static juml_status refuse_scaled_points(job *self, const char *parameter, const char *path)
{
    bool is_model = false;
    JUML_TRY(juml_file_is_model(self->context, path, &is_model));
    if (!is_model)
        return JUML_OK;
    juml_estimator *model = NULL;
    JUML_TRY(juml_estimator_load(self->context, path, &model));
    const bool is_scaled = juml_estimator_stage_state_at(model, "scale", 0) != NULL;
    const bool is_projected = juml_estimator_stage_state_at(model, "pca", 0) != NULL;
    juml_estimator_destroy(model);
    if (is_scaled || is_projected)
        return juml_fail(JUML_ERROR_DATA,
                         "%s takes points in the data's units, but those of the model %s are in %s; use a "
                         "model fitted without --scale and --pca",
                         parameter, path, is_projected ? "principal components" : "scaled units");
    return JUML_OK;
}

static juml_status set_one(job *self, const juml_parameter *parameter, const char *text)
{
    if (!is_data(parameter, text))
        return juml_estimator_set(self->estimator, parameter->name, text);
    JUML_TRY(inputs_list_parameter(self, parameter->name, text));
    const input *listed = self->inputs;
    while (listed->next)
        listed = listed->next;
    for (int i = 0; parameter->type == JUML_PARAMETER_ROWS && i < listed->count; i++)
        if (is_file(listed->parts[i].address.path))
            JUML_TRY(refuse_scaled_points(self, parameter->name, listed->parts[i].address.path));
    return JUML_OK;
}

juml_status parameters_set(job *self)
{
    const arguments *parsed = &self->arguments;
    for (int i = 0; juml_algorithm_parameter(parsed->algorithm, i); i++)
        if (parsed->parameters[i])
            JUML_TRY(set_one(self, juml_algorithm_parameter(parsed->algorithm, i), parsed->parameters[i]));
    return JUML_OK;
}

juml_status parameters_set_data(job *self)
{
    for (const input *list = self->inputs; list; list = list->next)
        if (list->role == ROLE_PARAMETER)
            JUML_TRY(juml_estimator_set_data(self->estimator, list->detail, list->dataset));
    return JUML_OK;
}

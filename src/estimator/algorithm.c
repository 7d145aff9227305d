#include "estimator/algorithm.h"

#include "base/integers.h"
#include "estimator/settings.h"
#include "estimator/stages.h"

/* --- Reading a descriptor --- */

/* States and datasets lie side by side in the model's file. */
static int count_arrays_named(const juml_algorithm *algorithm, const char *name)
{
    int count = 0;
    for (const juml_state_entry *state = algorithm->states; state && state->name; state++)
        count += strcmp(name, state->name) == 0;
    for (const juml_dataset_entry *dataset = algorithm->datasets; dataset && dataset->name; dataset++)
        count += strcmp(name, dataset->name) == 0;
    return count;
}

/* An algorithm's own names come first, so that a stage which a later release adds cannot break a plug-in. */
static bool offers_stage(const juml_algorithm *algorithm, int stage)
{
    for (const juml_parameter *own = algorithm->parameters; own && own->name; own++)
        if (strcmp(own->name, juml_stages[stage].parameter.name) == 0)
            return false;
    return algorithm->kind != JUML_TRANSFORMER && count_arrays_named(algorithm, juml_stages[stage].noun) == 0;
}

const juml_parameter *juml_algorithm_parameter(const juml_algorithm *algorithm, int index)
{
    int own = 0;
    while (algorithm->parameters && algorithm->parameters[own].name)
        own++;
    if (index >= 0 && index < own)
        return &algorithm->parameters[index];
    for (int stage = 0; stage < JUML_STAGES; stage++)
        if (offers_stage(algorithm, stage) && own++ == index)
            return &juml_stages[stage].parameter;
    return NULL;
}

const char *juml_algorithm_dataset_name(const juml_algorithm *algorithm, int index)
{
    for (int i = 0; algorithm->datasets && algorithm->datasets[i].name; i++)
        if (i == index)
            return algorithm->datasets[i].name;
    return NULL;
}

const char *juml_algorithm_name(const juml_algorithm *algorithm)
{
    return algorithm->name;
}

const char *juml_algorithm_summary(const juml_algorithm *algorithm)
{
    return algorithm->summary;
}

juml_kind juml_algorithm_kind(const juml_algorithm *algorithm)
{
    return algorithm->kind;
}

const char *juml_algorithm_class_names(const juml_algorithm *algorithm)
{
    return algorithm->class_names;
}

const juml_state_entry *juml_algorithm_state(const juml_algorithm *algorithm, int index)
{
    for (int i = 0; algorithm->states && algorithm->states[i].name; i++)
        if (i == index)
            return &algorithm->states[i];
    return NULL;
}

bool juml_algorithm_resumes(const juml_algorithm *algorithm)
{
    return algorithm->step && (algorithm->resume || algorithm->self_size == 0);
}

bool juml_algorithm_can(const juml_algorithm *algorithm, const char *ability)
{
    const struct {
        const char *name;
        bool is_had;
    } abilities[] = {{"predict", algorithm->predict},
                     {"predict_proba", algorithm->predict_proba},
                     {"transform", algorithm->transform},
                     {"inverse_transform", algorithm->inverse_transform},
                     {"score", algorithm->score || (algorithm->predict && juml_is_supervised(algorithm))},
                     {"fit_further", algorithm->warm_starts},
                     {"checkpoints", juml_algorithm_resumes(algorithm)}};
    for (int i = 0; i < JUML_LENGTH(abilities); i++)
        if (strcmp(abilities[i].name, ability) == 0)
            return abilities[i].is_had;
    return false;
}

/* --- Checking one --- */

static bool is_axis(const juml_settings *settings, const char *axis)
{
    if (!axis || strcmp(axis, "features") == 0)
        return true;
    if (strcmp(axis, "classes") == 0)
        return settings->algorithm->kind == JUML_CLASSIFIER;
    const juml_setting *setting = juml_settings_find(settings, axis);
    return setting && setting->parameter->type == JUML_PARAMETER_INT && !setting->parameter->words &&
           setting->parameter->minimum >= 1;
}

static juml_status check_name(const juml_algorithm *algorithm, const char *name)
{
    static const char *const taken[] = {"", ".", "parameters", "feature_names", "classes"}; /* in the file */
    int uses = count_arrays_named(algorithm, name);
    for (int i = 0; i < JUML_LENGTH(taken); i++)
        uses += strcmp(name, taken[i]) == 0;
    if (uses > 1 || strchr(name, '/'))
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "%s cannot name a state or dataset '%s': it is taken or has a slash",
                         algorithm->name, name);
    return JUML_OK;
}

/* Names become flags, and keywords in Python. */
#define NAMING "use up to 40 small letters, digits and underscores, and begin with a letter"

static bool is_identifier(const char *name)
{
    const size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_");
    return *name >= 'a' && length <= 40 && !name[length];
}

static juml_status check_tables(const juml_algorithm *algorithm, juml_settings *settings)
{
    JUML_TRY(juml_settings_preset(algorithm, settings));
    for (int i = 0; i < settings->count; i++)
        if (!is_identifier(settings->items[i].parameter->name))
            return juml_fail(JUML_ERROR_ARGUMENT, "'%.80s' cannot name a parameter of %s; %s",
                             settings->items[i].parameter->name, algorithm->name, NAMING);
    for (int i = 0; i < settings->count; i++)
        if (juml_settings_find(settings, settings->items[i].parameter->name) != &settings->items[i])
            return juml_fail(JUML_ERROR_ARGUMENT, "%s has two parameters named %s", algorithm->name,
                             settings->items[i].parameter->name);
    for (const juml_state_entry *state = algorithm->states; state && state->name; state++)
        if ((state->type != JUML_FLOAT64 && state->type != JUML_INT64) ||
            (!state->axes[0] && state->axes[1]) ||
            !(juml_is_resizable(state) || is_axis(settings, state->axes[0])) ||
            !is_axis(settings, state->axes[1]))
            return juml_fail(JUML_ERROR_ARGUMENT, "the state %s of %s has a wrong type or axis", state->name,
                             algorithm->name);
    for (const juml_state_entry *state = algorithm->states; state && state->name; state++)
        JUML_TRY(check_name(algorithm, state->name));
    for (const juml_dataset_entry *dataset = algorithm->datasets; dataset && dataset->name; dataset++)
        JUML_TRY(check_name(algorithm, dataset->name));
    return JUML_OK;
}

juml_status juml_algorithm_check(const juml_algorithm *algorithm)
{
    if (!algorithm || algorithm->version != JUML_EXTENSION_VERSION)
        return juml_fail(JUML_ERROR_ARGUMENT, "the algorithm is NULL, or was built for a later juml than %s",
                         JUML_VERSION);
    if (!algorithm->name || !algorithm->summary || !algorithm->begin ||
        (unsigned)algorithm->kind > JUML_REGRESSOR)
        return juml_fail(JUML_ERROR_ARGUMENT, "an algorithm needs a name, a summary, a kind and begin()");
    if (!is_identifier(algorithm->name))
        return juml_fail(JUML_ERROR_ARGUMENT, "'%.80s' cannot name an algorithm; %s", algorithm->name,
                         NAMING);
    juml_settings settings = {0};
    const juml_status status = check_tables(algorithm, &settings);
    juml_settings_clear(&settings);
    return status;
}

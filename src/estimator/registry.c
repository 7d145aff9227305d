/* The algorithms that this process knows. */
#include <juml/extension.h>

#include "base/integers.h"
#include "estimator/steps.h"

#include <string.h>

enum { MAX_ADDED = 256 };

extern const juml_algorithm juml_kmeans, juml_dbscan, juml_gnb, juml_mlp, juml_mlp_regressor,
    juml_tree_classifier, juml_tree_regressor, juml_forest_classifier, juml_forest_regressor,
    juml_standard_scaler, juml_minmax_scaler, juml_pca;

static const juml_algorithm *const built_in[] = {&juml_kmeans,
                                                 &juml_dbscan,
                                                 &juml_gnb,
                                                 &juml_mlp,
                                                 &juml_tree_classifier,
                                                 &juml_forest_classifier,
                                                 &juml_mlp_regressor,
                                                 &juml_tree_regressor,
                                                 &juml_forest_regressor,
                                                 &juml_standard_scaler,
                                                 &juml_minmax_scaler,
                                                 &juml_pca};

static const juml_algorithm *added[MAX_ADDED];
static int added_count;

const juml_algorithm *juml_algorithm_at(int index)
{
    if (index < 0 || index >= JUML_LENGTH(built_in) + added_count)
        return NULL;
    return index < JUML_LENGTH(built_in) ? built_in[index] : added[index - JUML_LENGTH(built_in)];
}

const juml_algorithm *juml_algorithm_find(const char *name)
{
    for (int i = 0; name && juml_algorithm_at(i); i++)
        if (strcmp(juml_algorithm_at(i)->name, name) == 0)
            return juml_algorithm_at(i);
    return NULL;
}

const juml_parameter *juml_algorithm_parameter(const juml_algorithm *algorithm, int index)
{
    int own = 0;
    while (algorithm->parameters && algorithm->parameters[own].name)
        own++;
    if (index >= 0 && index < own)
        return &algorithm->parameters[index];
    const bool is_shared = index >= own && index < own + JUML_STAGES && algorithm->kind != JUML_TRANSFORMER;
    return is_shared ? &juml_stages[index - own].parameter : NULL;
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

/* States and datasets lie side by side in the model's file, next to these. */
static juml_status check_name(const juml_algorithm *algorithm, const char *name)
{
    static const char *const taken[] = {"", ".", "parameters", "feature_names", "classes"};
    int uses = 0;
    for (int i = 0; i < JUML_LENGTH(taken); i++)
        uses += strcmp(name, taken[i]) == 0;
    for (int stage = 0; stage < JUML_STAGES; stage++)
        uses += strcmp(name, juml_stages[stage].noun) == 0;
    for (const juml_state_entry *state = algorithm->states; state && state->name; state++)
        uses += strcmp(name, state->name) == 0;
    for (const juml_dataset_entry *dataset = algorithm->datasets; dataset && dataset->name; dataset++)
        uses += strcmp(name, dataset->name) == 0;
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

juml_status juml_algorithm_register(const juml_algorithm *algorithm)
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
    const juml_algorithm *known = juml_algorithm_find(algorithm->name);
    if (known == algorithm)
        return JUML_OK;
    if (known || added_count == MAX_ADDED)
        return juml_fail(JUML_ERROR_ARGUMENT, "cannot add the algorithm %s: %s", algorithm->name,
                         known ? "another has that name" : "there are too many");
    juml_settings settings = {0};
    const juml_status status = check_tables(algorithm, &settings);
    juml_settings_clear(&settings);
    if (status == JUML_OK)
        added[added_count++] = algorithm;
    return status;
}

/* A search's candidates, and its course: the scores, and then a fit of the best. */
#include "selection/search.h"

#include "base/hash.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/sized.h"
#include "data/fingerprint.h"
#include "estimator/steps.h"
#include "selection/tasks.h"

/* --- Candidates --- */

static juml_status create(juml_estimator *estimator, const char *metric, juml_search **made)
{
    JUML_TRY(JUML_NEW(*made, 1));
    **made = (juml_search){
        .estimator = estimator, .hash = juml_hash_text(JUML_HASH_START, metric), .teams.count = 1};
    JUML_TRY(juml_find_yardstick(estimator->settings.algorithm, metric, &(*made)->metric));
    return juml_comm_require_same(&estimator->context->comm, (*made)->hash, "the metric");
}

juml_status juml_search_create(juml_estimator *estimator, const char *metric, juml_search **search)
{
    juml_search *made = NULL;
    const juml_status status = juml_context_agree(
        estimator ? estimator->context : NULL,
        estimator && metric && search ? create(estimator, metric, &made) : juml_null_argument(__func__));
    JUML_HAND_OUT(status, made, juml_search_destroy, search);
    return status;
}

void juml_search_destroy(juml_search *search)
{
    if (!search)
        return;
    for (int i = 0; i < JUML_MOST_AXES; i++)
        juml_names_clear(&search->axes[i].values);
    for (int64_t i = 0; i < search->count; i++) {
        juml_names_clear(&search->entrants[i].values);
        free(search->entrants[i].scores);
        free(search->entrants[i].failure);
    }
    free(search->entrants);
    free(search);
}

static juml_status enter(juml_search *self, const juml_settings *settings)
{
    const int64_t folds = self->data.count;
    JUML_TRY(juml_reserve(&self->entrants, &self->room, self->count + 1, sizeof *self->entrants));
    juml_entrant *entrant = &self->entrants[self->count++];
    *entrant = (juml_entrant){.shown = {.mean = NAN, .deviation = NAN}};
    for (int i = 0; i < self->axis_count; i++)
        JUML_TRY(juml_names_add(&entrant->values,
                                juml_settings_find(settings, self->axes[i].parameter->name)->text));
    JUML_TRY(JUML_NEW(entrant->scores, folds));
    for (int64_t fold = 0; fold < folds; fold++)
        entrant->scores[fold] = NAN;
    entrant->shown.values = (const char *const *)entrant->values.items;
    entrant->shown.scores = entrant->scores;
    entrant->shown.folds = folds;
    return JUML_OK;
}

juml_status juml_search_propose(juml_search *search, const char *const *values)
{
    if (!search || !values || !search->data.samples || search->count == JUML_MOST_CANDIDATES)
        return juml_fail(JUML_ERROR_ARGUMENT, "only a running search takes candidates, and at most 2^20");
    juml_settings settings = {0};
    juml_status status = juml_search_settings(search, values, &settings);
    if (status == JUML_OK)
        status = enter(search, &settings);
    juml_settings_clear(&settings);
    return status;
}

const juml_candidate *juml_search_candidate(const juml_search *search, int64_t index)
{
    return index >= 0 && index < search->count ? &search->entrants[index].shown : NULL;
}

int64_t juml_search_best(const juml_search *search)
{
    int64_t best = -1;
    double record = -INFINITY;
    for (int64_t i = 0; i < search->count; i++) {
        const double merit =
            search->metric->less_is_better ? -search->entrants[i].shown.mean : search->entrants[i].shown.mean;
        if (merit > record) {
            record = merit;
            best = i;
        }
    }
    return best;
}

int juml_search_teams(const juml_search *search)
{
    return search->teams.count;
}

/* --- The whole --- */

/* All that a checkpoint must have in common with the search, but for the samples and the optimiser's own
 * choices. */
static juml_status identify(const juml_search *self, juml_optimiser *optimiser, const void *user,
                            uint64_t *hash)
{
    const juml_settings *settings = &self->estimator->settings;
    *hash = juml_settings_hash(juml_hash_text(self->hash, settings->algorithm->name), settings);
    if (optimiser == juml_random_optimiser && user) {
        juml_trials trials = {0};
        JUML_TRY(JUML_TAKE_SIZED(juml_trials, user, &trials));
        *hash = juml_hash_integer(juml_hash_integer(*hash, (uint64_t)trials.count), trials.seed);
    }
    juml_dataset *const others[] = {self->data.labels, self->data.folds};
    for (int i = 0; i < JUML_LENGTH(others); i++) {
        uint64_t each = 0;
        JUML_TRY(others[i] ? juml_dataset_hash(others[i], &each) : JUML_OK);
        *hash = juml_hash_integer(
            others[i] ? juml_names_hash(*hash, &others[i]->source->schema.words) : *hash, each);
    }
    return JUML_OK;
}

static juml_status score_all(juml_search *self, juml_optimiser *optimiser, void *user, juml_model **model)
{
    const juml_checkpoints *checkpoints =
        self->estimator->checkpoints.path ? &self->estimator->checkpoints : NULL;
    JUML_TRY(juml_model_create(&juml_searching, model));
    (*model)->rows = self->rows = self->data.samples->used_rows;
    (*model)->features = juml_dataset_columns(self->data.samples);
    juml_work work = {.samples = self->data.samples,
                      .user = &(juml_scorer){.search = self, .optimiser = optimiser, .user = user},
                      .checkpoints = checkpoints,
                      .found.model = *model};
    if (checkpoints) {
        JUML_TRY(checkpoints->format->find(self->estimator->context, checkpoints->path, &work.found));
        JUML_TRY(identify(self, optimiser, user, &work.hash));
    }
    return juml_run_steps(*model, &work);
}

/* The last fit has a checkpoint of its own beside that of the search. If it can have none, it does not stop.
 */
static juml_status fit_best(juml_search *self, juml_dataset *samples, juml_dataset *labels)
{
    juml_estimator *estimator = self->estimator;
    juml_context *context = estimator->context;
    char *path = estimator->checkpoints.path, *own = NULL;
    JUML_TRY(path && juml_algorithm_resumes(estimator->settings.algorithm)
                 ? juml_format(&own, "%s" JUML_BEST_ENDING, path)
                 : JUML_OK);
    const bool was_deferring = context->defers_stops;
    const int64_t outer_rows = context->searched_rows;
    estimator->checkpoints.path = own;
    context->defers_stops |= path != NULL;
    context->searched_rows = self->rows;
    const juml_status status = juml_fit(estimator, samples, labels);
    context->searched_rows = outer_rows;
    context->defers_stops = was_deferring;
    context->is_asked_to_stop &= was_deferring;
    estimator->checkpoints.path = path;
    free(own);
    return status;
}

static juml_status refit(juml_search *self, juml_dataset *samples, juml_dataset *labels)
{
    const int64_t best = juml_search_best(self);
    if (best < 0)
        return juml_fail(JUML_ERROR_DATA, "every candidate failed; the first: %s",
                         self->count ? self->entrants[0].failure : "there was none");
    for (int i = 0; i < self->axis_count; i++)
        JUML_TRY(juml_estimator_set(self->estimator, self->axes[i].parameter->name,
                                    self->entrants[best].values.items[i]));
    return fit_best(self, samples, labels);
}

static juml_status open_data(juml_search *self, juml_dataset *samples, juml_dataset *labels,
                             juml_dataset *folds)
{
    JUML_TRY(juml_require_context(self->estimator->context, samples));
    if (self->count > 0)
        return juml_fail(JUML_ERROR_ARGUMENT, "this search has run already");
    if (self->metric->needs_labels && !labels)
        return juml_fail(JUML_ERROR_ARGUMENT, "scoring by %s needs labels", self->metric->name);
    return juml_folded_open(self->estimator->settings.algorithm->kind, samples, labels, folds, &self->data);
}

juml_status juml_search_run(juml_search *search, juml_optimiser *optimiser, void *user, juml_dataset *samples,
                            juml_dataset *labels, juml_dataset *folds)
{
    if (!search)
        return juml_null_argument(__func__);
    juml_context *context = search->estimator->context;
    const juml_phase previous = juml_context_enter(context, JUML_PHASE_COMPUTE);
    juml_model *model = NULL;
    juml_status status = optimiser ? open_data(search, samples, labels, folds) : juml_null_argument(__func__);
    if (status == JUML_OK)
        status = score_all(search, optimiser, user, &model);
    status = juml_context_agree(context, status);
    juml_model_destroy(model);
    juml_dealer_end(&search->dealer);
    juml_teams_end(&search->teams);
    juml_folded_close(&search->data);
    if (status == JUML_OK)
        status = juml_context_agree(context, refit(search, samples, labels));
    juml_context_enter(context, previous);
    return status;
}

/* Runs a search as a fit of its own, whose model is the scores so far and whose step gives each team one
 * task. So it has the progress, the stops and the checkpoints of any fit. */
#include "selection/search.h"

#include "base/hash.h"
#include "base/integers.h"
#include "base/memory.h"
#include "data/fingerprint.h"
#include "estimator/steps.h"

#include <inttypes.h>
#include <stdio.h>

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
    if (status != JUML_OK)
        juml_search_destroy(made);
    if (search)
        *search = status == JUML_OK ? made : NULL;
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

/* --- Tasks --- */

typedef struct outcome {
    int64_t status;
    double score;
    char failure[368];
} outcome;

static juml_status fit_and_measure(const juml_search *self, const juml_folded *data, int64_t task,
                                   juml_settings *settings, juml_trial *trial, double *score)
{
    JUML_TRY(juml_search_settings(self, self->entrants[task / data->count].shown.values, settings));
    JUML_TRY(juml_trial_fit(data, settings, task % data->count, trial));
    JUML_TRY(juml_measure(trial->estimator, trial->test, data->labels, self->metric->name, score));
    if (!isfinite(*score))
        return juml_fail(JUML_ERROR_DATA, "its %s is not defined, as for a single cluster or row",
                         self->metric->name);
    return JUML_OK;
}

static outcome do_task(const juml_search *self, const juml_folded *data, int64_t task)
{
    juml_settings settings = {0};
    juml_trial trial = {0};
    outcome result = {0};
    result.status = juml_context_agree(data->samples->context,
                                       fit_and_measure(self, data, task, &settings, &trial, &result.score));
    if (result.status != JUML_OK)
        (void)snprintf(result.failure, sizeof result.failure, "%s", juml_last_error());
    juml_trial_end(&trial);
    juml_settings_clear(&settings);
    return result;
}

static juml_status record(juml_search *self, const outcome *result)
{
    juml_entrant *entrant = &self->entrants[self->scored / self->data.count];
    const int64_t fold = self->scored++ % self->data.count, folds = self->data.count;
    entrant->scores[fold] = result->status == JUML_OK ? result->score : NAN;
    if (result->status != JUML_OK && !entrant->failure)
        JUML_TRY(juml_format(&entrant->failure, "%.*s", (int)sizeof result->failure, result->failure));
    entrant->shown.failure = entrant->failure;
    if (fold + 1 < folds)
        return JUML_OK;
    long double sum = 0, squares = 0;
    for (int64_t i = 0; i < folds; i++)
        sum += entrant->scores[i];
    for (int64_t i = 0; i < folds; i++)
        squares += (entrant->scores[i] - sum / folds) * (entrant->scores[i] - sum / folds);
    entrant->shown.mean = (double)(sum / folds);
    entrant->shown.deviation = (double)sqrtl(squares / folds);
    return JUML_OK;
}

/* --- The steps. The one state is the outcomes of the tasks, end to end. --- */

enum { OUTCOMES, OUTCOME_WORDS = sizeof(outcome) / sizeof(int64_t) };

typedef struct progress {
    juml_search *search;
    juml_optimiser *optimiser;
    void *user;
    juml_fitting *fit;
    juml_progress_handler *handler; /* the context's own */
    void *handler_user;
} progress;

static int64_t count_waiting(const juml_search *search)
{
    return search->count * search->data.count - search->scored;
}

/* Records the outcomes that are new, and asks the optimiser whenever all candidates have theirs. After a
 * checkpoint it so proposes again what it did before. */
static juml_status catch_up(juml_fitting *fit)
{
    const progress *self = fit->self;
    juml_search *search = self->search;
    const outcome *outcomes = juml_model_state(fit->model, OUTCOMES);
    for (const int64_t known = juml_model_length(fit->model, OUTCOMES) / OUTCOME_WORDS;;) {
        const int64_t before = search->count;
        JUML_TRY(count_waiting(search) == 0 ? self->optimiser(search, self->user) : JUML_OK);
        uint64_t hash = JUML_HASH_START;
        for (int64_t i = before; i < search->count; i++)
            hash = juml_names_hash(hash, &search->entrants[i].values);
        JUML_TRY(juml_comm_require_same(&fit->context->comm, hash, "the candidates"));
        if (count_waiting(search) == 0 || search->scored == known)
            return JUML_OK;
        while (count_waiting(search) > 0 && search->scored < known)
            JUML_TRY(record(search, &outcomes[search->scored]));
    }
}

/* With a checkpoint, a stop waits for the end of the step. Without, the fits inside it may hear of one. */
static bool relay(void *user, const char *task, int64_t done, int64_t total)
{
    const progress *self = user;
    (void)task, (void)done, (void)total;
    return !self->handler || self->search->estimator->checkpoints.path ||
           self->handler(self->handler_user, "search", self->fit->step, self->fit->max_steps);
}

static outcome do_task_quietly(progress *self, const juml_folded *data, int64_t task)
{
    juml_context *context = data->samples->context, *whole = self->fit->context;
    self->handler = whole->on_progress;
    self->handler_user = whole->progress_user;
    juml_warning_handler *on_warning = whole->on_warning;
    whole->on_warning = NULL;
    juml_context_on_progress(context, relay, self);
    const outcome result = do_task(self->search, data, task);
    juml_context_on_progress(whole, self->handler, self->handler_user);
    whole->on_warning = on_warning;
    return result;
}

/* A task that a team lacks the memory for is done again by all, as it would have been without teams. */
static juml_status run_round(progress *self, int64_t tasks, outcome *all, outcome *results)
{
    juml_search *search = self->search;
    const juml_comm *comm = &self->fit->context->comm;
    const int team = juml_team_of(&search->teams, comm->size, comm->rank);
    JUML_TRY(juml_comm_agree(comm, JUML_OK));
    const outcome mine =
        team < tasks ? do_task_quietly(self, search->teams.count > 1 ? &search->teams.data : &search->data,
                                       search->scored + team)
                     : (outcome){0};
    JUML_TRY(juml_comm_allgather(comm, &mine, sizeof mine, all));
    for (int i = 0; i < tasks; i++) {
        results[i] = all[juml_team_leader(&search->teams, comm->size, i)];
        if (results[i].status == JUML_ERROR_MEMORY && search->teams.count > 1)
            results[i] = do_task_quietly(self, &search->data, search->scored + i);
        if (results[i].status == JUML_STOPPED)
            return juml_fail(JUML_STOPPED, "%s", results[i].failure);
        if (results[i].status > JUML_ERROR_DATA) /* the machine's fault, which must not choose the winner */
            return juml_fail((juml_status)results[i].status, "for candidate %" PRId64 ", %s",
                             (search->scored + i) / search->data.count + 1, results[i].failure);
    }
    return JUML_OK;
}

static juml_status step(juml_fitting *fit, bool *done)
{
    progress *self = fit->self;
    juml_search *search = self->search;
    if (!self->fit)
        JUML_TRY(juml_teams_form(&search->data, count_waiting(search), &search->teams));
    self->fit = fit;
    fit->max_steps = fit->step + juml_divide_up(count_waiting(search), search->teams.count);
    const int64_t tasks = juml_min(count_waiting(search), search->teams.count);
    outcome *all = NULL;
    JUML_TRY(juml_model_resize(fit->model, OUTCOMES, (search->scored + tasks) * OUTCOME_WORDS));
    JUML_TRY(JUML_NEW(all, fit->context->comm.size));
    const juml_status status =
        run_round(self, tasks, all, (outcome *)juml_model_state(fit->model, OUTCOMES) + search->scored);
    free(all);
    JUML_TRY(status);
    JUML_TRY(catch_up(fit));
    *done = count_waiting(search) == 0;
    return JUML_OK;
}

static const juml_algorithm searching = {
    .version = JUML_EXTENSION_VERSION,
    .name = "search",
    .kind = JUML_TRANSFORMER,
    .states = (const juml_state_entry[]){{"outcomes", JUML_INT64, {"any"}}, {0}},
    .self_size = sizeof(progress),
    .begin = catch_up,
    .step = step,
    .resume = catch_up};

/* --- The whole --- */

/* All that a checkpoint must have in common with the search, but for the samples and the optimiser's own
 * choices. */
static juml_status identify(const juml_search *self, juml_optimiser *optimiser, const void *user,
                            uint64_t *hash)
{
    const juml_settings *settings = &self->estimator->settings;
    *hash = juml_settings_hash(juml_hash_text(self->hash, settings->algorithm->name), settings);
    if (optimiser == juml_random_optimiser && user)
        *hash = juml_hash_words(*hash, user, 2);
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
    JUML_TRY(juml_model_create(&searching, model));
    (*model)->rows = self->rows = self->data.samples->used_rows;
    (*model)->features = juml_dataset_columns(self->data.samples);
    juml_work work = {.samples = self->data.samples,
                      .user = &(progress){.search = self, .optimiser = optimiser, .user = user},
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
    juml_teams_end(&search->teams);
    juml_folded_close(&search->data);
    if (status == JUML_OK)
        status = juml_context_agree(context, refit(search, samples, labels));
    juml_context_enter(context, previous);
    return status;
}

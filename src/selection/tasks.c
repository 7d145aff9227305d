#include "selection/tasks.h"

#include "base/hash.h"
#include "base/integers.h"
#include "base/memory.h"
#include "estimator/steps.h"

#include <inttypes.h>
#include <stdio.h>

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

static int64_t count_waiting(const juml_search *search)
{
    return search->count * search->data.count - search->scored;
}

/* Records the outcomes that are new, and asks the optimiser whenever all candidates have theirs. After a
 * checkpoint it so proposes again what it did before. */
static juml_status catch_up(juml_fitting *fit)
{
    const juml_scorer *self = fit->self;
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

/* With a checkpoint, a stop waits for the end of the task. Without, the fits inside it may hear of one. */
static bool relay(void *user, const char *task, int64_t done, int64_t total)
{
    const juml_scorer *self = user;
    (void)task, (void)done, (void)total;
    return !self->handler || self->search->estimator->checkpoints.path ||
           self->handler(self->handler_user, juml_searching.name, self->rounds, self->fit->max_steps);
}

static outcome do_task_quietly(juml_scorer *self, const juml_folded *data, int64_t task)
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

/* --- A team's shift, which lasts until the ranks have a reason to meet --- */

typedef struct entry {
    int64_t task; /* among those waiting */
    outcome result;
} entry;

typedef struct logbook {
    entry *entries;
    int64_t count, room;
} logbook;

/* It is the machine's, which must not choose the winner, or it is a stop. */
static bool is_fault(const outcome *result)
{
    return result->status > JUML_ERROR_DATA;
}

/* When the ranks are about to meet, the handler is left for then, so that it can tell how long a round takes.
 */
static juml_status ask_for_pause(juml_scorer *self, const juml_comm *team, int64_t dealt, bool *pauses)
{
    juml_fitting *fit = self->fit;
    *pauses = juml_fit_is_due(fit);
    self->rounds = fit->step + dealt / self->search->dealer.workers;
    JUML_TRY(*pauses
                 ? JUML_OK
                 : juml_context_progress(fit->context, juml_searching.name, self->rounds, fit->max_steps));
    *pauses |= fit->context->is_asked_to_stop;
    return juml_comm_allreduce(team, pauses, 1, MPI_C_BOOL, MPI_LOR);
}

static juml_status take_tasks(juml_scorer *self, const juml_folded *data, int team, logbook *book)
{
    const juml_search *search = self->search;
    const juml_dealer *dealer = &search->dealer;
    const bool serves = team >= dealer->workers;
    for (int64_t task = team; serves || task < count_waiting(search);) {
        if (!serves) {
            JUML_TRY(juml_reserve(&book->entries, &book->room, book->count + 1, sizeof *book->entries));
            JUML_TRY(juml_comm_agree(&data->samples->context->comm, JUML_OK));
            entry *done = &book->entries[book->count++];
            *done = (entry){task, do_task_quietly(self, data, search->scored + task)};
            if (is_fault(&done->result))
                return JUML_OK;
        }
        JUML_TRY(juml_dealer_look(dealer, serves, &task));
        bool pauses = task >= count_waiting(search);
        JUML_TRY(pauses ? JUML_OK : ask_for_pause(self, &data->samples->context->comm, task, &pauses));
        if (pauses)
            return JUML_OK;
        JUML_TRY(serves ? JUML_OK : juml_dealer_draw(dealer, &task));
    }
    return JUML_OK;
}

/* However a team's shift ends, it closes the counter, which ends the others' after their present tasks. A
 * task that is drawn is always done, so those done are the first. The caller frees the entries of all. */
static juml_status work_shift(juml_scorer *self, void **entries, int64_t *bytes)
{
    const juml_search *search = self->search;
    const juml_comm *whole = &self->fit->context->comm;
    const juml_folded *data = search->teams.count > 1 ? &search->teams.data : &search->data;
    const juml_comm *team = &data->samples->context->comm;
    logbook book = {0};
    juml_status status = juml_comm_agree(
        team, take_tasks(self, data, juml_team_of(&search->teams, whole->size, whole->rank), &book));
    const juml_status closing = juml_dealer_close(&search->dealer);
    status = status == JUML_OK ? closing : status;
    if (status == JUML_OK)
        status = juml_comm_concatenate(
            whole, book.entries, team->rank == 0 ? book.count * (int64_t)sizeof(entry) : 0, entries, bytes);
    free(book.entries);
    return status;
}

/* A task that a team lacks the memory for is done again by all, as it would have been without teams. */
static juml_status file_entries(juml_scorer *self, const entry *entries, int64_t count)
{
    juml_search *search = self->search;
    JUML_TRY(juml_comm_agree(
        &self->fit->context->comm,
        juml_model_resize(self->fit->model, OUTCOMES, (search->scored + count) * OUTCOME_WORDS)));
    outcome *results = (outcome *)juml_model_state(self->fit->model, OUTCOMES) + search->scored;
    for (int64_t i = 0; i < count; i++)
        results[entries[i].task] = entries[i].result;
    for (int64_t i = 0; i < count; i++) {
        if (results[i].status == JUML_ERROR_MEMORY && search->teams.count > 1)
            results[i] = do_task_quietly(self, &search->data, search->scored + i);
        if (results[i].status == JUML_STOPPED)
            return juml_fail(JUML_STOPPED, "%s", results[i].failure);
        if (is_fault(&results[i]))
            return juml_fail((juml_status)results[i].status, "for candidate %" PRId64 ", %s",
                             (search->scored + i) / search->data.count + 1, results[i].failure);
    }
    return JUML_OK;
}

/* A shift counts as a step for each round of tasks in it, one for every team. */
static juml_status step(juml_fitting *fit, bool *done)
{
    juml_scorer *self = fit->self;
    juml_search *search = self->search;
    if (!self->fit)
        JUML_TRY(juml_teams_form(&search->data, count_waiting(search), &search->teams));
    self->fit = fit;
    JUML_TRY(juml_dealer_begin(&search->dealer, &fit->context->comm, &search->teams, count_waiting(search)));
    self->rounds = fit->step;
    fit->max_steps = fit->step + juml_divide_up(count_waiting(search), search->dealer.workers);
    void *entries = NULL;
    int64_t bytes = 0;
    juml_status status = work_shift(self, &entries, &bytes);
    const int64_t tasks = bytes / (int64_t)sizeof(entry);
    status = status == JUML_OK ? file_entries(self, entries, tasks) : status;
    free(entries);
    JUML_TRY(status);
    fit->step += juml_max(juml_divide_up(tasks, search->dealer.workers) - 1, 0);
    JUML_TRY(catch_up(fit));
    *done = count_waiting(search) == 0;
    return JUML_OK;
}

const juml_algorithm juml_searching = {.version = JUML_EXTENSION_VERSION,
                                       .name = "search",
                                       .kind = JUML_TRANSFORMER,
                                       .states =
                                           (const juml_state_entry[]){{"outcomes", JUML_INT64, {"any"}}, {0}},
                                       .self_size = sizeof(juml_scorer),
                                       .begin = catch_up,
                                       .step = step,
                                       .resume = catch_up};

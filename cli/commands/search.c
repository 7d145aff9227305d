#include "commands/learn.h"
#include "job/inputs.h"
#include "pool.h"
#include "report/report.h"

#include <stdlib.h>
#include <string.h>

enum { USUAL_FOLDS = 5 };

/* --- The flags --- */

static const char *metric_of(const job *self)
{
    if (argument(&self->arguments, FLAG_SCORING))
        return argument(&self->arguments, FLAG_SCORING);
    if (job_is_supervised(self))
        return job_kind(self) == JUML_CLASSIFIER ? "accuracy" : "r2";
    return argument(&self->arguments, FLAG_LABELS) ? "adjusted_rand" : "silhouette";
}

/* A name may be written as its flag is. */
static juml_status add_axis(job *self, const char *text)
{
    const char *sign = strchr(text, '=');
    if (!sign || sign == text)
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "--grid takes a parameter and its values, as in max_depth=4,8,12, not '%s'", text);
    char *name = NULL;
    JUML_TRY(POOL_NEW(name, sign - text + 1));
    for (int i = 0; text + i < sign; i++)
        name[i] = (char)(text[i] == '-' ? '_' : text[i]);
    const juml_parameter *parameter = NULL;
    for (int i = 0; (parameter = juml_algorithm_parameter(self->arguments.algorithm, i)); i++) {
        const char *alias = parameter_alias(parameter);
        if (strcmp(name, parameter->name) != 0 && !(alias && strcmp(name, alias + strspn(alias, "-")) == 0))
            continue;
        if (self->arguments.parameters[i])
            return juml_fail(JUML_ERROR_ARGUMENT, "%s is given both by %s and by --grid", parameter->name,
                             parameter_flag(parameter).text);
        break;
    }
    return juml_search_vary(self->search, parameter ? parameter->name : name, sign + 1);
}

static juml_status plan_folds(const job *self, juml_fold_plan *plan)
{
    const char *split = argument(&self->arguments, FLAG_SPLIT),
               *size = argument(&self->arguments, FLAG_BLOCK_SIZE);
    const bool groups = size || argument(&self->arguments, FLAG_GROUPS);
    const bool stratifies = split ? strcmp(split, "stratified") == 0 : job_kind(self) == JUML_CLASSIFIER;
    int64_t seed = 0;
    char *end = NULL;
    *plan = (juml_fold_plan){.size = sizeof *plan,
                             .folds = job_is_supervised(self) || groups || split ? USUAL_FOLDS : 1,
                             .block_size = size ? strtod(size, &end) : 0};
    plan->split = size         ? JUML_SPLIT_BLOCKS
                  : groups     ? JUML_SPLIT_GROUPED
                  : stratifies ? JUML_SPLIT_STRATIFIED
                               : JUML_SPLIT_SHUFFLED;
    JUML_TRY(options_read_count(&self->arguments, FLAG_FOLDS, plan->folds > 1 ? 2 : 1, &plan->folds));
    JUML_TRY(options_read_count(&self->arguments, FLAG_SEARCH_SEED, 0, &seed));
    plan->seed = (uint64_t)seed;
    if (size && (*end || !(plan->block_size > 0)))
        return juml_fail(JUML_ERROR_ARGUMENT, "--block-size takes a number above 0, not '%s'", size);
    if (split && groups)
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "--split shuffles rows, so it goes with neither --groups nor --block-size");
    if (plan->split == JUML_SPLIT_STRATIFIED &&
        (job_kind(self) == JUML_REGRESSOR || !argument(&self->arguments, FLAG_LABELS)))
        return juml_fail(JUML_ERROR_ARGUMENT, "--split stratified needs --labels that are classes");
    return JUML_OK;
}

/* --- The table --- */

/* Numbers and switches are JSON's own; words and lists are text. */
static json_t *json_value_of(const job *self, const char *name, const char *text)
{
    const juml_parameter *parameter = NULL;
    for (int i = 0; !parameter || strcmp(parameter->name, name) != 0; i++)
        parameter = juml_algorithm_parameter(self->arguments.algorithm, i);
    json_t *value = parameter->type == JUML_PARAMETER_LIST || parameter->type == JUML_PARAMETER_ROWS
                        ? NULL
                        : json_loads(text, JSON_DECODE_ANY, NULL);
    return value ? value : json_text(text);
}

static json_t *json_values(const job *self, const juml_candidate *candidate)
{
    json_t *values = json_object();
    const char *name = NULL;
    for (int axis = 0; (name = juml_search_axis(self->search, axis)); axis++)
        json_object_set_new(values, name, json_value_of(self, name, candidate->values[axis]));
    return values;
}

static void report_results(job *self, const juml_fold_plan *plan)
{
    static const char *const splits[] = {"shuffled", "stratified", "groups", "blocks"};
    const juml_candidate *each = juml_search_candidate(self->search, juml_search_best(self->search));
    report_set(self, "scoring", json_text(metric_of(self)));
    report_set(self, "folds", json_integer(plan->folds));
    report_set(self, "split", json_text(self->folds ? splits[plan->split] : "none"));
    report_set(self, "teams", json_integer(juml_search_teams(self->search)));
    report_set(self, "best_index", json_integer(juml_search_best(self->search)));
    report_set(self, "best_params", json_values(self, each));
    report_set(self, "best_score", json_number(each->mean));
    int failed = 0;
    for (int64_t i = 0; (each = juml_search_candidate(self->search, i)); i++) {
        json_t *scores = json_array();
        for (int64_t fold = 0; fold < each->folds; fold++)
            json_array_append_new(scores, json_number(each->scores[fold]));
        report_append(self, "results",
                      json_pack("{so so so so so}", "params", json_values(self, each), "mean_score",
                                json_number(each->mean), "std_score", json_number(each->deviation), "scores",
                                scores, "error", json_text(each->failure)));
        failed += each->failure != NULL;
    }
    if (failed)
        juml_warn(self->context, "%d of the candidates failed; the table says why", failed);
}

static juml_status search(job *self)
{
    const word_list *axes = &self->arguments.values[FLAG_GRID];
    juml_fold_plan plan;
    juml_trials trials = {.size = sizeof trials};
    JUML_TRY(juml_estimator_create(self->context, juml_algorithm_name(self->arguments.algorithm),
                                   &self->estimator));
    JUML_TRY(juml_search_create(self->estimator, metric_of(self), &self->search));
    JUML_TRY(plan_folds(self, &plan));
    JUML_TRY(options_read_count(&self->arguments, FLAG_N_ITER, 1, &trials.count));
    for (int i = 0; i < axes->count; i++)
        JUML_TRY(add_axis(self, axes->items[i]));
    JUML_TRY(learn_prepare(self));

    juml_dataset *samples = inputs_dataset(self, ROLE_SAMPLES), *labels = inputs_dataset(self, ROLE_LABELS);
    plan.groups = inputs_dataset(self, ROLE_GROUPS);
    trials.seed = plan.seed;
    const bool needs_labels = job_is_supervised(self) || plan.split == JUML_SPLIT_STRATIFIED;
    JUML_TRY(plan.folds > 1 ? juml_make_folds(samples, needs_labels ? labels : NULL, &plan, &self->folds)
                            : JUML_OK);
    JUML_TRY(juml_search_run(self->search, trials.count ? juml_random_optimiser : juml_grid_optimiser,
                             &trials, samples, labels, self->folds));
    report_results(self, &plan);
    return learn_conclude(self);
}

const command search_command = {
    .name = "search",
    .usage = "ESTIMATOR DATA... [--labels DATA] [--grid PARAMETER=A,B]... [--folds N] [--model FILE]",
    .summary = "Score each choice of parameters by cross-validation, and fit the best to all rows.",
    .subject = SUBJECT_ESTIMATOR,
    .flags = FLAG_LIST(LEARNING_FLAGS, FLAG_GRID, FLAG_N_ITER, FLAG_SCORING, FLAG_FOLDS, FLAG_SPLIT,
                       FLAG_GROUPS, FLAG_BLOCK_SIZE, FLAG_SEARCH_SEED),
    .run = search,
};

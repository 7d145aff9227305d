/* From the charts to the text of a profile. */
#include "base/memory.h"
#include "comm/profile.h"
#include "context/context.h"
#include "machine/tuner/quadtree.h"
#include "machine/tuner/survey.h"

#include <jansson.h>
#include <math.h>

enum { MOST_LEVELS = 12, DIGITS = 4 };
#define TOLERANCE 0.02

/* Jansson passes a failure on as NULL, and takes that as a failure. */
static void append(json_t **list, json_t *value)
{
    if (json_array_append_new(*list, value) != 0) {
        json_decref(*list);
        *list = NULL;
    }
}

static void set(json_t **object, const char *key, json_t *value)
{
    if (json_object_set_new(*object, key, value) != 0) {
        json_decref(*object);
        *object = NULL;
    }
}

static json_t *list_of(const double *values, int count)
{
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        append(&list, json_real(values[i]));
    return list;
}

static json_t *describe_link(const juml_link_fit *link)
{
    if (link->sizes == 0)
        return json_null();
    json_t *sizes = json_array();
    for (int i = 0; i < link->sizes; i++)
        append(&sizes, json_integer(juml_link_size(i)));
    return json_pack("{s{sf sf} s{sf sf sf sf} s{sf so so so so}}", "hockney", "latency",
                     link->hockney.latency, "per_byte", link->hockney.per_byte, "loggp", "latency",
                     link->loggp.latency, "overhead", link->loggp.overhead, "gap", link->loggp.gap,
                     "per_byte", link->loggp.per_byte, "plogp", "latency", link->plogp_latency, "bytes",
                     sizes, "gap", list_of(link->gap, link->sizes), "send_overhead",
                     list_of(link->send_overhead, link->sizes), "receive_overhead",
                     list_of(link->receive_overhead, link->sizes));
}

/* Halfway from the column before. */
static json_int_t first_byte(int column)
{
    return column > 0 ? (juml_column_bytes(column - 1) + juml_column_bytes(column)) / 2 : 0;
}

/* A rule for each run of columns with one choice but the default. */
static json_t *list_rules(const juml_chart *chart, const int *choices)
{
    json_t *rules = json_array();
    for (int row = 0; row < chart->row_count; row++, choices += chart->columns)
        for (int first = 0, end = 0; first < chart->columns; first = end) {
            while (end < chart->columns && choices[end] == choices[first])
                end++;
            const juml_entrant *chosen = &chart->contest.candidates[choices[first]];
            if (choices[first] != 0)
                append(&rules,
                       json_pack("{s[ii] s[Io] ss sI}", "ranks", chart->rows[row].least,
                                 chart->rows[row].most, "bytes", first_byte(first),
                                 end < chart->columns ? json_integer(first_byte(end) - 1) : json_null(),
                                 "method", chosen->name, "segment", (json_int_t)chosen->variant.segment));
        }
    return rules;
}

static json_t *describe_learning(const juml_chart *chart, const juml_quadtree *tree)
{
    static const char *const models[] = {
        [JUML_HOCKNEY] = "hockney", [JUML_LOGGP] = "loggp", [JUML_PLOGP] = "plogp"};
    json_t *measured = json_array();
    for (int row = 0; row < chart->row_count; row++) {
        json_t *sizes = json_array();
        for (int column = 0; column < chart->columns; column++)
            if (juml_chart_cell(chart, row, column)[0] > 0)
                append(&sizes, json_integer(juml_column_bytes(column)));
        append(&measured, json_pack("{s[ii] si so}", "ranks", chart->rows[row].least, chart->rows[row].most,
                                    "timed_on", chart->rows[row].ranks, "bytes", sizes));
    }
    return json_pack("{ss sf si si sf so}", "model", models[chart->model], "model_error", chart->model_error,
                     "levels", tree->levels, "leaves", tree->leaves, "mean_loss", tree->mean_loss, "measured",
                     measured);
}

static juml_status learn(juml_chart *chart, bool is_split, json_t **rules, json_t **learning)
{
    const int64_t cells = (int64_t)chart->row_count * chart->columns;
    const char *name = is_split ? juml_split_name(chart->contest.collective) : chart->contest.name;
    double *losses = NULL;
    juml_quadtree tree = {.rows = chart->row_count,
                          .columns = chart->columns,
                          .candidates = chart->contest.count,
                          .tolerance = TOLERANCE,
                          .most_levels = MOST_LEVELS};
    JUML_TRY(JUML_NEW(losses, cells * tree.candidates));
    const juml_status status = JUML_NEW(tree.choices, cells);
    if (status == JUML_OK) {
        juml_chart_choose_model(chart);
        juml_chart_losses(chart, is_split, losses);
        tree.losses = losses;
        juml_quadtree_learn(&tree);
        set(rules, name, list_rules(chart, tree.choices));
        set(learning, name, describe_learning(chart, &tree));
    }
    free(losses);
    free(tree.choices);
    return status;
}

static juml_status learn_all(juml_chart *charts, int count, json_t **holder)
{
    json_t *rules = json_object(), *learning = json_object();
    juml_status status = JUML_OK;
    for (int i = 0; i < count && status == JUML_OK; i++) {
        status = learn(&charts[i], false, &rules, &learning);
        if (status == JUML_OK && charts[i].contest.split)
            status = learn(&charts[i], true, &rules, &learning);
    }
    set(holder, "rules", rules);
    set(holder, "learning", learning);
    return status;
}

static juml_status spell(const json_t *profile, char **text)
{
    const size_t flags = JSON_INDENT(1) | JSON_REAL_PRECISION(DIGITS),
                 length = profile ? json_dumpb(profile, NULL, 0, flags) : 0;
    if (length > 0)
        JUML_TRY(JUML_NEW(*text, (int64_t)length + 2));
    if (length == 0 || json_dumpb(profile, *text, length, flags) != length)
        return juml_fail(JUML_ERROR_MEMORY, "out of memory for the tuning profile");
    (*text)[length] = '\n';
    return JUML_OK;
}

juml_status juml_survey_conclude(juml_survey *survey, char **profile)
{
    juml_platform platform;
    JUML_TRY(juml_platform_find(&survey->context->comm, &platform));
    json_t *made = json_pack(
        "{ss si ss ss si si ss si sI}", "format", JUML_PROFILE_FORMAT, "version", JUML_PROFILE_VERSION, "mpi",
        platform.mpi.name, "processor", platform.processor.name, "ranks", platform.ranks, "ranks_per_host",
        platform.ranks_per_host, "placement", platform.placement.name, "hosts",
        survey->rows[survey->row_count - 1].hosts, "largest", (json_int_t)survey->options.largest);
    juml_status status = learn_all(survey->charts, JUML_COLLECTIVES, &made);
    if (status == JUML_OK && survey->options.open_mpi) {
        json_t *open_mpi = json_object();
        status =
            learn_all(survey->charts + JUML_COLLECTIVES, survey->chart_count - JUML_COLLECTIVES, &open_mpi);
        set(&made, "open_mpi", open_mpi);
    }
    set(&made, "links",
        json_pack("{so so}", "host", describe_link(&survey->links.host), "network",
                  describe_link(&survey->links.network)));
    if (status == JUML_OK)
        status = spell(made, profile);
    json_decref(made);
    return status;
}

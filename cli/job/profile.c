#include "job/profile.h"

#include "job/traffic.h"
#include "report/report.h"
#include "report/table.h"

#include <juml/memory.h>

#include <stdlib.h>

enum { SECONDS, WAITING, BYTES, MESSAGES, MEASURES };

static const char *const measure_names[MEASURES] = {"seconds", "waiting", "bytes", "messages"};

/* As MPI_DOUBLE_INT. */
typedef struct extreme {
    double value;
    int rank;
} extreme;

/* At first this rank's own, and then over all ranks. */
typedef struct phase {
    const char *name;
    double totals[MEASURES];
    extreme least[MEASURES], most[MEASURES];
} phase;

/* What is noted before anything more is sent. */
typedef struct snapshot {
    int64_t *row;
    phase *phases; /* and then one for the whole run */
    int count;
} snapshot;

juml_status profile_begin(job *self)
{
    if (argument(&self->arguments, FLAG_PROFILE))
        juml_context_start_profile(self->context);
    if (!argument(&self->arguments, FLAG_TRAFFIC_OUT))
        return JUML_OK;
    int64_t *row = NULL;
    JUML_TRY(traffic_row(self, &row));
    const juml_status status = traffic_check(self, row);
    free(row);
    return status;
}

/* --- Collecting --- */

static juml_status note_costs(const job *self, snapshot *noted)
{
    while (juml_context_cost(self->context, noted->count))
        noted->count++;
    JUML_TRY(JUML_NEW(noted->phases, noted->count + 1));
    phase *whole = &noted->phases[noted->count];
    whole->name = "all";
    for (int i = 0; i < noted->count; i++) {
        const juml_cost cost = *juml_context_cost(self->context, i);
        noted->phases[i] = (phase){
            .name = cost.phase,
            .totals = {cost.seconds, cost.waiting, (double)cost.sent.bytes, (double)cost.sent.messages}};
        for (int m = 0; m < MEASURES; m++)
            whole->totals[m] += noted->phases[i].totals[m];
    }
    return JUML_OK;
}

static juml_status compare_ranks(const juml_comm *comm, phase *each)
{
    for (int m = 0; m < MEASURES; m++)
        each->least[m] = each->most[m] = (extreme){each->totals[m], juml_comm_rank(comm)};
    JUML_TRY(juml_allreduce(comm, each->least, MEASURES, MPI_DOUBLE_INT, MPI_MINLOC));
    JUML_TRY(juml_allreduce(comm, each->most, MEASURES, MPI_DOUBLE_INT, MPI_MAXLOC));
    return juml_allreduce(comm, each->totals, MEASURES, MPI_DOUBLE, MPI_SUM);
}

static json_t *json_measure(int measure, double value)
{
    return measure < BYTES ? json_number(value) : json_integer((json_int_t)value);
}

static json_t *json_phase(const phase *each, int ranks)
{
    json_t *measures = json_pack("{ss}", "name", each->name);
    for (int m = 0; m < MEASURES; m++)
        json_object_set_new(measures, measure_names[m],
                            json_pack("{so si so so si so}", "least", json_measure(m, each->least[m].value),
                                      "least_rank", each->least[m].rank, "mean",
                                      json_number(each->totals[m] / ranks), "most",
                                      json_measure(m, each->most[m].value), "most_rank", each->most[m].rank,
                                      "total", json_measure(m, each->totals[m])));
    return measures;
}

static juml_status report_profile(job *self, const snapshot *noted)
{
    const int ranks = juml_context_ranks(self->context);
    for (int i = 0; i <= noted->count; i++)
        JUML_TRY(compare_ranks(juml_context_comm(self->context), &noted->phases[i]));
    if (!self->report)
        return JUML_OK;
    json_t *profile = json_phase(&noted->phases[noted->count], ranks), *phases = json_array();
    for (int i = 0; i < noted->count; i++)
        if (noted->phases[i].most[SECONDS].value > 0)
            json_array_append_new(phases, json_phase(&noted->phases[i], ranks));
    json_object_set_new(profile, "phases", phases);
    report_set(self, "profile", profile);
    return JUML_OK;
}

static juml_status finish(job *self, snapshot *noted)
{
    const bool saves = argument(&self->arguments, FLAG_TRAFFIC_OUT);
    JUML_TRY(saves ? traffic_row(self, &noted->row) : JUML_OK);
    if (argument(&self->arguments, FLAG_PROFILE)) {
        JUML_TRY(juml_context_agree(self->context, note_costs(self, noted)));
        JUML_TRY(report_profile(self, noted));
    }
    return saves ? traffic_save(self, noted->row) : JUML_OK;
}

juml_status profile_end(job *self)
{
    snapshot noted = {0};
    const juml_status status = finish(self, &noted);
    free(noted.row);
    free(noted.phases);
    return status;
}

/* --- Printing --- */

static json_t *seconds_at(const json_t *spread, const char *key)
{
    return json_sprintf("%.4f", json_real_value(json_object_get(spread, key)));
}

static json_t *row_of(const json_t *each)
{
    const json_t *seconds = json_object_get(each, "seconds");
    return json_pack("[O oO o oO o OO]", json_object_get(each, "name"), seconds_at(seconds, "least"),
                     json_object_get(seconds, "least_rank"), seconds_at(seconds, "mean"),
                     seconds_at(seconds, "most"), json_object_get(seconds, "most_rank"),
                     seconds_at(json_object_get(each, "waiting"), "mean"),
                     json_object_get(json_object_get(each, "bytes"), "total"),
                     json_object_get(json_object_get(each, "messages"), "total"));
}

void profile_print(const json_t *profile)
{
    if (!profile)
        return;
    const json_t *phases = json_object_get(profile, "phases");
    printf("profile         seconds on a rank, of which the mean spent waiting; what all ranks sent\n");
    json_t *rows = json_pack("[[s ss s ss s ss]]", "phase", "least", "rank", "mean", "most", "rank",
                             "waiting", "bytes", "messages");
    for (size_t i = 0; i < json_array_size(phases); i++)
        json_array_append_new(rows, row_of(json_array_get(phases, i)));
    json_array_append_new(rows, row_of(profile));
    print_table(rows);
    json_decref(rows);
}

/* Tunes a simulated machine, and times every method on sizes that the tuner did not see. Prints JSON lines.
 *
 *   collectives tune PROFILE LARGEST          writes the profile
 *   collectives time COLLECTIVE WHICH BYTES...  times "all" candidates, or only the profile's and MPI's
 */
#include "comm/state.h"
#include "context/context.h"
#include "machine/tuner/survey.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DENSE_RANKS = 64 };

static juml_status tune(juml_context *context, const char *path, int64_t largest)
{
    static juml_survey survey = {.options = JUML_TUNE_DEFAULTS};
    survey.context = context;
    survey.options.largest = largest;
    survey.options.least_ranks = juml_context_ranks(context);
    survey.skips_dense = juml_context_ranks(context) > MOST_DENSE_RANKS;
    char *profile = NULL;
    JUML_TRY(juml_survey_run(&survey));
    JUML_TRY(juml_survey_conclude(&survey, &profile));
    juml_survey_free(&survey);
    FILE *file = juml_context_rank(context) == 0 ? fopen(path, "w") : NULL;
    const bool is_saved =
        juml_context_rank(context) > 0 || (file && fputs(profile, file) >= 0 && fclose(file) == 0);
    free(profile);
    return is_saved ? JUML_OK : juml_fail(JUML_ERROR_FILE, "cannot write %s", path);
}

static juml_status time_size(const juml_comm *comm, juml_track *track, const juml_contest *contest,
                             bool takes_all, int64_t bytes)
{
    const juml_variant tuned = juml_rules_choose(&comm->state->rules, contest->collective, bytes, false);
    juml_heat heat = {.contest = contest, .bytes = bytes};
    bool is_tuned[JUML_MOST_CANDIDATES] = {0};
    for (int i = 0; i < contest->count; i++) {
        const juml_variant variant = contest->candidates[i].variant;
        is_tuned[i] = variant.method == tuned.method && variant.segment == tuned.segment;
        heat.takes_part[i] =
            i == 0 || is_tuned[i] || (takes_all && juml_contest_admits(contest, i, track, bytes));
    }
    JUML_TRY(juml_heat_run(track, &heat));
    for (int i = 0; i < contest->count && comm->rank == 0; i++)
        if (heat.takes_part[i])
            printf("{\"bytes\": %" PRId64 ", \"method\": \"%s\", \"segment\": %" PRId64
                   ", \"is_tuned\": %s, \"seconds\": %.6g}\n",
                   bytes, contest->candidates[i].name, contest->candidates[i].variant.segment,
                   is_tuned[i] ? "true" : "false", heat.seconds[i]);
    return JUML_OK;
}

static juml_status time_sizes(const juml_comm *comm, const char *name, bool takes_all, char **sizes)
{
    juml_contest contest = {0};
    for (juml_collective collective = JUML_ALLREDUCE; juml_collective_name(collective); collective++)
        if (strcmp(name, juml_collective_name(collective)) == 0)
            juml_contest_of(collective, &contest);
    int64_t largest = 0;
    for (char **size = sizes; *size; size++)
        largest = strtoll(*size, NULL, 10) *
                  (contest.collective < JUML_ALLTOALL ? 1 : comm->size); /* they ascend */
    juml_track track = {0};
    juml_status status = juml_track_open(comm, comm->size, largest, &track);
    for (; *sizes && status == JUML_OK; sizes++)
        status = time_size(comm, &track, &contest, takes_all, strtoll(*sizes, NULL, 10));
    juml_track_close(&track);
    return status;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    juml_context *context = NULL;
    juml_status status = argc < 4 ? juml_fail(JUML_ERROR_ARGUMENT, "too few arguments")
                                  : juml_context_create(JUML_BACKEND_CPU, MPI_COMM_WORLD, &context);
    if (status == JUML_OK)
        status = juml_context_agree(
            context, strcmp(argv[1], "tune") == 0
                         ? tune(context, argv[2], strtoll(argv[3], NULL, 10))
                         : time_sizes(&context->comm, argv[2], strcmp(argv[3], "all") == 0, argv + 4));
    if (status != JUML_OK)
        (void)fprintf(stderr, "%s\n", juml_last_error());
    juml_context_destroy(context);
    MPI_Finalize();
    return status != JUML_OK;
}

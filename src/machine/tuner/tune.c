/* The tuner's two measuring calls. */
#include "base/hash.h"
#include "base/integers.h"
#include "base/memory.h"
#include "comm/profile.h"
#include "comm/state.h"
#include "context/context.h"
#include "machine/tuner/open_mpi.h"
#include "machine/tuner/survey.h"

#include <math.h>
#include <string.h>

enum { LEAST_LARGEST = 1 << 10, MOST_LARGEST = 1 << 30, ARRAYS = 4 };

static juml_status take_options(juml_context *context, const juml_tune_options *given,
                                juml_tune_options *options)
{
    *options = (juml_tune_options)JUML_TUNE_DEFAULTS;
    if (given && (given->size < sizeof given->size || given->size > sizeof *options))
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "the options have an unknown size; start from this library's JUML_TUNE_DEFAULTS");
    if (given)
        memcpy(options, given, given->size);
    if (context->comm.size < 2)
        return juml_fail(JUML_ERROR_ARGUMENT, "one rank has nothing to tune; start as many as your jobs will "
                                              "have, as in 'mpirun -n 16 juml tune'");
    if (!(options->seconds > 0 && isfinite(options->seconds)))
        return juml_fail(JUML_ERROR_ARGUMENT, "the time to tune must be above 0");
    if (options->largest < LEAST_LARGEST || options->largest > MOST_LARGEST)
        return juml_fail(JUML_ERROR_ARGUMENT, "the largest message must have from 1 KiB to 1 GiB");
    options->least_ranks = (int)juml_min(juml_max(options->least_ranks, 2), context->comm.size);
    JUML_TRY(juml_context_afford_whole(context, (double)ARRAYS * (double)options->largest,
                                       "the largest messages"));
    const int64_t words[] = {options->largest, options->least_ranks, options->open_mpi, options->all_commute};
    const uint64_t hash =
        juml_hash_words(juml_hash_words(JUML_HASH_START, words, JUML_LENGTH(words)), &options->seconds, 1);
    return juml_comm_require_same(&context->comm, hash, "the tuner's options");
}

static juml_status adopt(const juml_comm *comm, const char *text)
{
    juml_profile profile = {0};
    juml_status status = juml_profile_take(text, &profile);
    if (status == JUML_OK)
        status = juml_comm_follow(comm, &profile);
    free(profile.rules);
    return status;
}

static juml_status tune(juml_context *context, const juml_tune_options *options, juml_survey **survey,
                        char **profile)
{
    JUML_TRY(JUML_NEW(*survey, 1));
    (*survey)->context = context;
    JUML_TRY(take_options(context, options, &(*survey)->options));
    const bool open_mpi = (*survey)->options.open_mpi;
    JUML_TRY(open_mpi ? juml_ompi_begin() : JUML_OK);
    const juml_status status = juml_survey_run(*survey);
    if (open_mpi)
        juml_ompi_end();
    JUML_TRY(status);
    JUML_TRY(juml_survey_conclude(*survey, profile));
    return adopt(&context->comm, *profile);
}

juml_status juml_tune(juml_context *context, const juml_tune_options *options, char **profile)
{
    if (!context || !profile)
        return juml_context_agree(context, juml_null_argument(__func__));
    *profile = NULL;
    juml_survey *survey = NULL;
    const juml_phase phase = juml_context_enter(context, JUML_PHASE_COMPUTE);
    const juml_status status = juml_context_agree(context, tune(context, options, &survey, profile));
    juml_context_enter(context, phase);
    if (survey)
        juml_survey_free(survey);
    free(survey);
    if (status != JUML_OK) {
        free(*profile);
        *profile = NULL;
    }
    return status;
}

/* --- The check --- */

enum { FIRST_CHECKED = 88, CHECKED_RATIO = 8 }; /* 11/8 of a power of two lies between two columns */

static juml_status compare(juml_track *track, juml_heat *heat, juml_variant tuned, juml_contest *contest,
                           juml_comparison *result)
{
    contest->count = 2;
    contest->candidates[0].is_bare = contest->collective != JUML_SPARSE_ALLTOALL;
    contest->candidates[1].variant = tuned;
    heat->takes_part[0] = heat->takes_part[1] = true;
    JUML_TRY(juml_heat_run(track, heat));
    *result = (juml_comparison){
        contest->collective, heat->bytes,      juml_method_name(contest->collective, tuned.method),
        tuned.segment,       heat->seconds[0], heat->seconds[1]};
    return JUML_OK;
}

static juml_status check(juml_context *context, const juml_tune_options *given, juml_track *track,
                         juml_comparison_handler *handler, void *user)
{
    const juml_comm *comm = &context->comm;
    juml_tune_options options;
    JUML_TRY(take_options(context, given, &options));
    JUML_TRY(juml_track_open(comm, comm->size, options.largest, track));
    const double start = MPI_Wtime();
    double latest[JUML_COLLECTIVES] = {0};
    for (int64_t bytes = FIRST_CHECKED; bytes <= options.largest; bytes *= CHECKED_RATIO)
        for (juml_collective collective = JUML_ALLREDUCE; juml_collective_name(collective); collective++) {
            juml_contest contest;
            juml_contest_of(collective, &contest);
            const double end = MPI_Wtime() - start + 2 * CHECKED_RATIO * latest[collective];
            int64_t is_late[JUML_AGREED_WORDS] = {bytes > FIRST_CHECKED && end > options.seconds};
            JUML_TRY(juml_comm_agree_on(comm, JUML_OK, is_late));
            if (is_late[0] || bytes > juml_contest_limit(&contest, comm->size, options.largest))
                continue;
            juml_heat heat = {.contest = &contest, .bytes = bytes, .budget = options.seconds / 8};
            juml_comparison result;
            JUML_TRY(compare(track, &heat, juml_rules_choose(&comm->state->rules, collective, bytes, false),
                             &contest, &result));
            latest[collective] = result.mpi_seconds + result.tuned_seconds;
            handler(user, &result);
        }
    return JUML_OK;
}

juml_status juml_tune_check(juml_context *context, const juml_tune_options *options,
                            juml_comparison_handler *handler, void *user)
{
    if (!context || !handler)
        return juml_context_agree(context, juml_null_argument(__func__));
    juml_track track = {0};
    const juml_phase phase = juml_context_enter(context, JUML_PHASE_COMPUTE);
    const juml_status status = juml_context_agree(context, check(context, options, &track, handler, user));
    juml_context_enter(context, phase);
    juml_track_close(&track);
    return status;
}

#include "comm/state.h"

#include "base/hash.h"
#include "base/memory.h"

#include <stdio.h>

juml_status juml_comm_state_create(juml_comm *comm, const juml_comm *whole)
{
    JUML_TRY(JUML_NEW(comm->state, 1));
    if (!whole)
        return JUML_OK;
    const juml_rules *rules = &whole->state->rules;
    comm->state->group = whole->state->group;
    memcpy(comm->state->rules.is_forced, rules->is_forced, sizeof rules->is_forced);
    memcpy(comm->state->rules.forced, rules->forced, sizeof rules->forced);
    return juml_rules_set(&comm->state->rules, rules->all, rules->count, comm->size);
}

void juml_comm_state_destroy(juml_comm_state *state)
{
    if (!state)
        return;
    juml_runner_free(&state->runner);
    juml_seating_free(&state->seating);
    juml_transfer_free(&state->transfer);
    free(state->rules.all);
    free(state);
}

/* Rank 0's opinion, so that all ranks warn alike. */
static juml_status find_misfit(const juml_comm *comm, const juml_platform *tuned, juml_misfit *misfit)
{
    juml_platform job;
    JUML_TRY(juml_platform_find(comm, &job));
    *misfit = juml_platform_compare(tuned, &job);
    return juml_comm_broadcast(comm, misfit, sizeof *misfit, 0);
}

/* The ranks must change their rules together or not at all. `tuned` is NULL without a profile. */
static juml_status take_rules(const juml_comm *comm, const juml_platform *tuned, juml_rule *rules,
                              int64_t count)
{
    juml_misfit misfit = {""};
    JUML_TRY(tuned && comm->size > 1 ? find_misfit(comm, tuned, &misfit) : JUML_OK);
    JUML_TRY(juml_comm_broadcast(comm, rules, count * (int64_t)sizeof *rules, 0));
    juml_rules next = comm->state->rules;
    next.all = NULL;
    const juml_status status = juml_comm_agree(comm, juml_rules_set(&next, rules, count, comm->size));
    free(status == JUML_OK ? comm->state->rules.all : next.all);
    JUML_TRY(status);
    comm->state->rules = next;
    comm->state->misfit = misfit;
    comm->state->habits = (juml_habits){0};
    return JUML_OK;
}

juml_status juml_comm_follow(const juml_comm *comm, const juml_profile *profile)
{
    const int64_t count = comm->rank == 0 ? profile->count : 0;
    int64_t most[JUML_AGREED_WORDS] = {count, comm->rank == 0 && profile->rules};
    JUML_TRY(juml_comm_agree_on(comm, JUML_OK, most));
    const juml_platform *tuned = most[1] ? &profile->platform : NULL;
    if (!tuned && comm->state->rules.count == 0 && !*comm->state->misfit.text)
        return JUML_OK;
    juml_rule *shared = NULL;
    juml_status status = JUML_NEW(shared, most[0]);
    if (status == JUML_OK && count > 0)
        memcpy(shared, profile->rules, (size_t)count * sizeof *shared);
    status = status == JUML_OK ? take_rules(comm, tuned, shared, most[0]) : juml_comm_agree(comm, status);
    free(shared);
    return status;
}

juml_status juml_comm_load_tuning(juml_comm *comm, const char *path)
{
    if (!comm)
        return juml_null_argument(__func__);
    juml_profile profile = {0};
    juml_status status = comm->rank == 0 && path ? juml_profile_read(path, &profile) : JUML_OK;
    status = status == JUML_OK ? juml_comm_follow(comm, &profile) : juml_comm_agree(comm, status);
    free(profile.rules);
    return status;
}

const char *juml_comm_tuning_warning(const juml_comm *comm)
{
    return comm && *comm->state->misfit.text ? comm->state->misfit.text : NULL;
}

static juml_status read_choice(juml_collective collective, const char *method, juml_variant *variant)
{
    if (!juml_collective_name(collective))
        return juml_fail(JUML_ERROR_ARGUMENT, "there is no collective %d", (int)collective);
    if (variant->segment < 0)
        return juml_fail(JUML_ERROR_ARGUMENT, "the segment's size is negative");
    return method ? juml_method_find(collective, method, &variant->method) : JUML_OK;
}

juml_status juml_comm_set_method(juml_comm *comm, juml_collective collective, const char *method,
                                 int64_t segment)
{
    if (!comm)
        return juml_null_argument(__func__);
    juml_variant variant = {.segment = segment};
    juml_status status = read_choice(collective, method, &variant);
    const int64_t words[] = {collective, method ? variant.method : -1, segment};
    if (status == JUML_OK)
        status = juml_comm_require_same(comm, juml_hash_words(JUML_HASH_START, words, 3), "the method");
    JUML_TRY(juml_comm_agree(comm, status));
    comm->state->rules.is_forced[collective] = method != NULL;
    comm->state->rules.forced[collective] = variant;
    return JUML_OK;
}

juml_status juml_comm_set_group(juml_comm *comm, const char *switches)
{
    if (!comm)
        return juml_null_argument(__func__);
    juml_group group = {0};
    JUML_TRY(
        juml_comm_agree(comm, switches ? juml_group_parse(switches, strlen(switches), &group) : JUML_OK));
    comm->state->group = group;
    juml_runner_free(&comm->state->runner);
    juml_seating_free(&comm->state->seating);
    return JUML_OK;
}

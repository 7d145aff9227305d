#include "comm/stream/waves.h"

#include "base/integers.h"
#include "comm/traffic.h"

#include <string.h>

static int64_t first_child(const juml_comm *comm)
{
    return (int64_t)comm->rank * JUML_WAVE_BRANCHES + 1;
}

void juml_waves_begin(juml_waves *waves, const juml_comm *comm)
{
    const int64_t children = juml_min(juml_max(comm->size - first_child(comm), 0), JUML_WAVE_BRANCHES);
    *waves = (juml_waves){.comm = comm, .children = (int)children, .to_parent = MPI_REQUEST_NULL};
    for (int i = 0; i < JUML_WAVE_BRANCHES; i++)
        waves->to_children[i] = MPI_REQUEST_NULL;
}

static void add(juml_census *sum, const juml_census *part)
{
    sum->sent += part->sent;
    sum->received += part->received;
    sum->busy += part->busy;
    sum->backlog += part->backlog;
    sum->failure = sum->failure ? sum->failure : part->failure;
}

static juml_verdict judge(const juml_waves *waves, const juml_census *all)
{
    const bool stands_still = all->sent == waves->received_before;
    if (stands_still && !all->busy)
        return JUML_OVER;
    if (all->failure)
        return waves->down.failure ? JUML_GO_ON : JUML_GIVE_UP;
    return !stands_still ? JUML_GO_ON : all->backlog ? JUML_JAMMED : JUML_DRAINED;
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): a request is waited for in a later call */
static juml_status post(const juml_comm *comm, const juml_census *census, int64_t to, int tag,
                        MPI_Request *request)
{
    juml_count_message(comm, (int)to, sizeof *census);
    return juml_mpi_check(MPI_Isend(census, sizeof *census, MPI_BYTE, (int)to, tag, comm->mpi, request));
}

/* The waits are short: each message that they wait for has been answered, or is awaited. */
static juml_status announce(juml_waves *waves, const void *all, const juml_census **news)
{
    JUML_TRY(juml_mpi_check(MPI_Wait(&waves->to_parent, MPI_STATUS_IGNORE)));
    JUML_TRY(juml_mpi_check(MPI_Waitall(waves->children, waves->to_children, MPI_STATUSES_IGNORE)));
    memcpy(&waves->down, all, sizeof waves->down);
    waves->has_reported = false;
    *news = &waves->down;
    for (int i = 0; i < waves->children; i++)
        JUML_TRY(post(waves->comm, &waves->down, first_child(waves->comm) + i, JUML_TAG_VERDICT,
                      &waves->to_children[i]));
    if (waves->down.verdict != JUML_OVER)
        return JUML_OK;
    return juml_mpi_check(MPI_Waitall(waves->children, waves->to_children, MPI_STATUSES_IGNORE));
}

juml_status juml_waves_offer(juml_waves *waves, juml_census own, const juml_census **news)
{
    *news = NULL;
    if (waves->has_reported || waves->heard < waves->children)
        return JUML_OK;
    add(&own, &waves->below);
    waves->below = (juml_census){0};
    waves->heard = 0;
    if (waves->comm->rank == 0) {
        own.verdict = (int32_t)judge(waves, &own);
        waves->received_before = own.verdict == JUML_GO_ON ? own.received : -1;
        return announce(waves, &own, news);
    }
    waves->up = own;
    waves->has_reported = true;
    return post(waves->comm, &waves->up, (waves->comm->rank - 1) / JUML_WAVE_BRANCHES, JUML_TAG_REPORT,
                &waves->to_parent);
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

juml_status juml_waves_hear(juml_waves *waves, int tag, const void *message, const juml_census **news)
{
    *news = NULL;
    if (tag == JUML_TAG_VERDICT)
        return announce(waves, message, news);
    juml_census report;
    memcpy(&report, message, sizeof report);
    add(&waves->below, &report);
    waves->heard++;
    return JUML_OK;
}

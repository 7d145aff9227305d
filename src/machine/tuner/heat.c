/* Times candidates against each other. They take turns, so that a slow spell of the machine falls on all.
 * Each call starts from a barrier; in a plain loop a broadcast would overlap the next, and a chain would look
 * best. */
#include "base/integers.h"
#include "base/order.h"
#include "comm/state.h"
#include "machine/tuner/contest.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_ROUNDS = 7, MOST_CALLS = 31 };
#define BATCH_SECONDS 2e-4

#ifndef JUML_SIMULATED

enum { IS_NOISY = true };

static juml_status line_up(const juml_comm *comm)
{
    return juml_mpi_check(MPI_Barrier(comm->mpi));
}

#else

/* A simulator has no caches to warm and gives the same time again, so one call is enough. And its ranks share
 * a clock, so they can start at the same instant, which they do not when they leave a barrier. */
enum { IS_NOISY = false };

static juml_status line_up(const juml_comm *comm)
{
    double entered = MPI_Wtime();
    JUML_TRY(juml_mpi_check(MPI_Allreduce(MPI_IN_PLACE, &entered, 1, MPI_DOUBLE, MPI_MAX, comm->mpi)));
    double left = MPI_Wtime();
    JUML_TRY(juml_mpi_check(MPI_Allreduce(MPI_IN_PLACE, &left, 1, MPI_DOUBLE, MPI_MAX, comm->mpi)));
    const double wait = fmax(left + 4 * (left - entered) + 1e-4 - MPI_Wtime(), 0);
    const struct timespec pause = {(time_t)wait, (long)(fmod(wait, 1) * 1e9)};
    nanosleep(&pause, NULL);
    return JUML_OK;
}

#endif

typedef struct race {
    juml_track *track;
    juml_heat *heat;
    juml_alltoall exchange;
    double rounds[JUML_MOST_CANDIDATES][MOST_ROUNDS];
} race;

/* A sparse exchange is with ranks at distances that are spread over the job. */
static void plan_exchange(race *self)
{
    const juml_comm *comm = &self->track->comm;
    const int peers = juml_timed_peers(self->heat->contest->collective, comm->size);
    juml_span *sent = self->track->spans, *received = sent + comm->size;
    for (int rank = 0; rank < comm->size; rank++)
        sent[rank] = received[rank] = (juml_span){rank, peers == comm->size};
    for (int64_t i = 0; i < peers && peers < comm->size; i++) {
        const int64_t distance = 1 + i + i * i * (comm->size - 1 - peers) / peers / peers;
        sent[juml_comm_ahead(comm, distance)].count =
            received[juml_comm_ahead(comm, comm->size - distance)].count = 1;
    }
    const int64_t bytes = self->heat->bytes;
    self->exchange = (juml_alltoall){.comm = comm,
                                     .sent = sent,
                                     .received = received,
                                     .size = bytes,
                                     .pattern = {.peers = peers,
                                                 .longest = bytes,
                                                 .reach = bytes * comm->size,
                                                 .is_uniform = peers == comm->size},
                                     .runs = 1}; /* as if the ranks had compared it */
}

/* Open MPI's contests are for other programs, which as a rule reduce from one array into another. */
static int call_mpi(const race *self, MPI_Comm comm)
{
    const juml_contest *contest = self->heat->contest;
    char *out = self->track->outgoing, *in = self->track->incoming;
    const int bytes = (int)self->heat->bytes, numbers = bytes / (int)sizeof(double);
    if (contest->collective == JUML_ALLREDUCE)
        return contest->ompi == JUML_NOT_OMPI
                   ? MPI_Allreduce(MPI_IN_PLACE, out, numbers, MPI_DOUBLE, MPI_SUM, comm)
                   : MPI_Allreduce(out, in, numbers, MPI_DOUBLE, MPI_SUM, comm);
    if (contest->collective == JUML_BROADCAST)
        return MPI_Bcast(out, bytes, MPI_BYTE, 0, comm);
    return (contest->ompi == JUML_OMPI_ALLGATHER ? MPI_Allgather : MPI_Alltoall)(out, bytes, MPI_BYTE, in,
                                                                                 bytes, MPI_BYTE, comm);
}

static juml_status call(race *self, int candidate)
{
    const juml_comm *comm = &self->track->comm;
    const juml_contest *contest = self->heat->contest;
    char *values = self->track->outgoing;
    const int64_t bytes = self->heat->bytes, numbers = bytes / (int64_t)sizeof(double);
    const bool reduces = contest->collective == JUML_ALLREDUCE;
    if (contest->ompi != JUML_NOT_OMPI || contest->candidates[candidate].is_bare)
        return juml_mpi_check(
            call_mpi(self, contest->ompi == JUML_NOT_OMPI ? comm->mpi : self->heat->ompi_comms[candidate]));
    if (!reduces && contest->collective != JUML_BROADCAST)
        return juml_alltoall_run(&self->exchange, values, self->track->incoming);
    if (candidate == 0 || candidate != contest->split)
        return reduces ? juml_allreduce(comm, values, numbers, MPI_DOUBLE, MPI_SUM)
                       : juml_broadcast(comm, values, bytes, 0);
    juml_request request = 0;
    JUML_TRY(reduces ? juml_allreduce_begin(comm, values, numbers, MPI_DOUBLE, MPI_SUM, &request)
                     : juml_broadcast_begin(comm, values, bytes, 0, &request));
    return juml_comm_wait(comm, request);
}

/* What a first call would make and agree on. */
static juml_status prepare(race *self, juml_variant variant)
{
    const juml_comm *comm = &self->track->comm;
    const juml_collective collective = self->heat->contest->collective;
    comm->state->rules.is_forced[collective] = true;
    comm->state->rules.forced[collective] = variant;
    if (collective == JUML_ALLTOALL || collective == JUML_SPARSE_ALLTOALL)
        return juml_transfer_prepare(comm, juml_method_at(collective, variant.method)->scheme);
    const int64_t size = collective == JUML_ALLREDUCE ? sizeof(double) : 1;
    const juml_operation operation = {
        .collective = collective, .variant = variant, .count = self->heat->bytes / size, .size = size};
    return variant.method == 0 ? JUML_OK : juml_runner_prepare(comm, &operation);
}

static double median(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, juml_compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* Stores the median of some calls. All ranks also learn the same time for the whole batch. */
static juml_status time_batch(race *self, int candidate, int calls, double *seconds, double *spent)
{
    const juml_comm *comm = &self->track->comm;
    const juml_contest *contest = self->heat->contest;
    double times[MOST_CALLS + 1] = {0};
    const double begun = MPI_Wtime();
    JUML_TRY(contest->ompi == JUML_NOT_OMPI ? prepare(self, contest->candidates[candidate].variant)
                                            : JUML_OK);
    for (int i = 0; i < calls; i++) {
        JUML_TRY(line_up(comm));
        const double start = MPI_Wtime();
        JUML_TRY(call(self, candidate));
        times[i] = fmax(MPI_Wtime() - start, 1e-9);
    }
    times[calls] = MPI_Wtime() - begun;
    JUML_TRY(juml_mpi_check(MPI_Allreduce(MPI_IN_PLACE, times, calls + 1, MPI_DOUBLE, MPI_MAX, comm->mpi)));
    *spent += times[calls];
    *seconds = median(times, calls);
    return JUML_OK;
}

static juml_status run_round(race *self, int round, double *spent)
{
    juml_heat *heat = self->heat;
    for (int candidate = 0; candidate < heat->contest->count; candidate++) {
        if (!heat->takes_part[candidate])
            continue;
        double *times = self->rounds[candidate];
        const int calls = round < 2 ? 1 : (int)fmin(ceil(BATCH_SECONDS / times[round - 1]), MOST_CALLS);
        JUML_TRY(time_batch(self, candidate, calls, &times[round], spent));
    }
    return JUML_OK;
}

juml_status juml_heat_run(juml_track *track, juml_heat *heat)
{
    race self = {.track = track, .heat = heat};
    plan_exchange(&self);
    int rounds = 0;
    heat->is_noisy = IS_NOISY;
    for (double spent = 0, last = 0;
         rounds < 1 + IS_NOISY || (rounds < MOST_ROUNDS && heat->is_noisy && spent + last < heat->budget);
         rounds++) {
        last = 0;
        JUML_TRY(run_round(&self, rounds, &last));
        spent += last;
    }
    const int first = rounds > 4 ? 2 : IS_NOISY; /* single calls count only if there is little else */
    for (int candidate = 0; candidate < heat->contest->count; candidate++)
        if (heat->takes_part[candidate])
            heat->seconds[candidate] = median(self.rounds[candidate] + first, rounds - first);
    return JUML_OK;
}

/* A yes rests on the order of events, so no load can fake it. A no rests on time having run out, so it must
 * come twice, and the time is set by how slowly the job's messages go. */
#include "comm/traffic.h"
#include "machine/doctor/probe.h"

#include <math.h>

enum { NOES_NEEDED = 2, MOST_ATTEMPTS = 6 };

static juml_status take(probe_step *step, probe *self)
{
    return step ? step(self) : JUML_OK;
}

/* The clock starts with the eager rank's word that it begins. Its next word says that it has ended. */
static juml_status hold_back(probe *self, const probe_trial *trial, int eager, double *ends)
{
    double note = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    JUML_TRY_MPI(MPI_Irecv(&note, 1, MPI_DOUBLE, eager, TAG_NOTE, self->comm->mpi, &request));
    JUML_TRY(juml_probe_await_for(&request, self->patience, MPI_STATUS_IGNORE));
    *ends = request == MPI_REQUEST_NULL;
    JUML_TRY(take(trial->help, self));
    return juml_probe_await(&request, MPI_STATUS_IGNORE);
}

static juml_status try_early(probe *self, const probe_trial *trial, int eager, int late, double *ends)
{
    const juml_comm *comm = self->comm;
    JUML_TRY(juml_probe_barrier(comm));
    JUML_TRY(juml_probe_pass(self, eager, late, ends));
    if (comm->rank == eager) {
        JUML_TRY(trial->task(self));
        JUML_TRY(juml_probe_pass(self, eager, late, ends));
    } else {
        JUML_TRY(comm->rank == late ? hold_back(self, trial, eager, ends) : take(trial->help, self));
    }
    MPI_Request request = MPI_REQUEST_NULL;
    juml_count_broadcast(comm, sizeof *ends, late);
    JUML_TRY_MPI(MPI_Ibcast(ends, 1, MPI_DOUBLE, late, comm->mpi, &request));
    return juml_probe_await(&request, MPI_STATUS_IGNORE);
}

juml_status juml_probe_ends_early(probe *self, const probe_trial *trial, int eager, int late, double *ends)
{
    *ends = 0;
    for (int noes = 0; noes < NOES_NEEDED && !*ends; noes++)
        JUML_TRY(try_early(self, trial, eager, late, ends));
    return JUML_OK;
}

/* A rank outside MPI cannot be asked, so here the two reason from intervals, each on its own clock:
 *
 *     rank 0   ready ..... hears "leaving" <- grace -> task .....
 *     rank 1        hears "ready", says "leaving" <------ patience ------> help
 *
 * If saying "leaving" took less than the grace, rank 1 was gone before the task began. If the task ended
 * within the patience of "ready", rank 1 was not back yet. */
static double grace(double patience)
{
    return patience / 8;
}

static juml_status stay_away(probe *self, const probe_trial *trial, double patience, double *ends)
{
    JUML_TRY(take(trial->before, self));
    JUML_TRY(juml_probe_pass(self, 0, 1, ends));
    const double start = MPI_Wtime();
    JUML_TRY(juml_probe_pass(self, 1, 0, ends));
    double leaving = MPI_Wtime() - start;
    juml_probe_rest(patience);
    JUML_TRY(take(trial->help, self));
    JUML_TRY(juml_probe_pass(self, 1, 0, &leaving));
    return juml_probe_pass(self, 0, 1, ends);
}

static juml_status work_alone(probe *self, const probe_trial *trial, double patience, double *ends)
{
    const double start = MPI_Wtime();
    JUML_TRY(juml_probe_pass(self, 0, 1, ends));
    JUML_TRY(juml_probe_pass(self, 1, 0, ends));
    juml_probe_rest(grace(patience));
    const double begun = MPI_Wtime() - start;
    JUML_TRY(trial->task(self));
    const double ended = MPI_Wtime() - start;
    double leaving = 0;
    JUML_TRY(juml_probe_pass(self, 1, 0, &leaving));
    if (ended < patience)
        *ends = leaving < grace(patience) ? 1 : NAN;
    else
        *ends = begun < patience / 2 ? 0 : NAN;
    return juml_probe_pass(self, 0, 1, ends);
}

juml_status juml_probe_ends_alone(probe *self, const probe_trial *trial, double *ends)
{
    double patience = self->patience;
    *ends = NAN;
    for (int attempt = 0, noes = 0; self->comm->size > 1 && attempt < MOST_ATTEMPTS; attempt++) {
        JUML_TRY((self->comm->rank == 0 ? work_alone : stay_away)(self, trial, patience, ends));
        if (isnan(*ends))
            patience *= 1.5;
        else if (*ends || ++noes == NOES_NEEDED)
            break;
    }
    return JUML_OK;
}

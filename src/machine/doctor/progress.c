/* What goes on while a rank computes, and so makes no MPI call. */
#include "comm/traffic.h"
#include "machine/doctor/probe.h"

#include <math.h>

/* --- Nonblocking calls --- */

static juml_status post_send(probe *self)
{
    return juml_probe_post_send(self, 1 - self->comm->rank, PROBE_LARGE, &self->request);
}

static juml_status post_receive(probe *self)
{
    return juml_probe_post_receive(self, 1 - self->comm->rank, PROBE_LARGE, &self->request);
}

static juml_status post_allreduce(probe *self)
{
    juml_count_allreduce(self->comm, PROBE_LARGE);
    return juml_mpi_check(MPI_Iallreduce(self->outgoing, self->incoming, PROBE_LARGE / sizeof(uint64_t),
                                         MPI_UINT64_T, MPI_BOR, self->comm->mpi, &self->request));
}

static juml_status complete(probe *self)
{
    return juml_probe_await(&self->request, MPI_STATUS_IGNORE);
}

static juml_status send_whole(probe *self)
{
    JUML_TRY(post_send(self));
    return complete(self);
}

static juml_status receive_whole(probe *self)
{
    JUML_TRY(post_receive(self));
    return complete(self);
}

static juml_status allreduce_whole(probe *self)
{
    JUML_TRY(post_allreduce(self));
    return complete(self);
}

juml_status juml_probe_async_progress(probe *self)
{
    double isend = NAN, irecv = NAN, iallreduce = NAN;
    JUML_TRY(juml_probe_ends_alone(self, &(probe_trial){receive_whole, post_send, complete}, &isend));
    JUML_TRY(juml_probe_ends_alone(self, &(probe_trial){send_whole, post_receive, complete}, &irecv));
    JUML_TRY(
        juml_probe_ends_alone(self, &(probe_trial){allreduce_whole, post_allreduce, complete}, &iallreduce));
    const double both = isend == 0 || irecv == 0 ? 0 : isend * irecv;
    juml_probe_number(self, "value", JUML_FACT_SWITCH, both);
    juml_probe_number(self, "isend", JUML_FACT_SWITCH, isend);
    juml_probe_number(self, "irecv", JUML_FACT_SWITCH, irecv);
    juml_probe_number(self, "iallreduce", JUML_FACT_SWITCH, iallreduce);
    if (isnan(both))
        juml_probe_say(
            self,
            "Whether large messages move while ranks compute shows only between two ranks that get to run.");
    else if (both)
        juml_probe_say(self, "Large messages move while a rank computes, so nonblocking calls overlap with "
                             "work by themselves.");
    else
        juml_probe_say(self,
                       "A large message stands still while %s computes, so call MPI_Test now and then to "
                       "overlap it with work.",
                       isend == 1   ? "its receiver"
                       : irecv == 1 ? "its sender"
                                    : "either rank");
    return JUML_OK;
}

/* --- One-sided calls --- */

typedef struct window_finding {
    bool exists, is_unified;
    double is_passive;
} window_finding;

static juml_status lock_and_put(probe *self)
{
    juml_count_message(self->comm, 1, sizeof(double));
    JUML_TRY_MPI(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, self->window));
    JUML_TRY_MPI(MPI_Put(self->outgoing, 1, MPI_DOUBLE, 1, 0, 1, MPI_DOUBLE, self->window));
    return juml_mpi_check(MPI_Win_unlock(1, self->window));
}

/* `code` is what making the window returned. A window that only some ranks have can never be freed. */
static juml_status examine_window(probe *self, int code, window_finding *found)
{
    int is_made = code == MPI_SUCCESS;
    JUML_TRY(juml_comm_allreduce(self->comm, &is_made, 1, MPI_INT, MPI_MIN));
    *found = (window_finding){.exists = is_made, .is_passive = NAN};
    if (!is_made)
        return JUML_OK;
    int *model = NULL, has_model = 0;
    JUML_TRY_MPI(MPI_Win_set_errhandler(self->window, MPI_ERRORS_RETURN));
    JUML_TRY_MPI(MPI_Win_get_attr(self->window, MPI_WIN_MODEL, (void *)&model, &has_model));
    found->is_unified = has_model && *model == MPI_WIN_UNIFIED;
    JUML_TRY(juml_probe_ends_alone(self, &(probe_trial){.task = lock_and_put}, &found->is_passive));
    return juml_mpi_check(MPI_Win_free(&self->window));
}

juml_status juml_probe_passive_rma(probe *self)
{
    enum { SIZE = 64 };
    MPI_Comm mpi = self->comm->mpi;
    void *base = NULL;
    window_finding allocated, created;
    JUML_TRY(examine_window(self, MPI_Win_allocate(SIZE, 1, MPI_INFO_NULL, mpi, (void *)&base, &self->window),
                            &allocated));
    JUML_TRY(examine_window(self, MPI_Win_create(self->incoming, SIZE, 1, MPI_INFO_NULL, mpi, &self->window),
                            &created));
    const window_finding *best = allocated.exists ? &allocated : &created;
    juml_probe_number(self, "value", JUML_FACT_SWITCH, best->exists ? best->is_passive : 0);
    juml_probe_word(self, "memory_model", !best->exists ? NULL : best->is_unified ? "unified" : "separate");
    juml_probe_number(self, "win_allocate", JUML_FACT_SWITCH, allocated.exists);
    juml_probe_number(self, "win_create", JUML_FACT_SWITCH, created.exists);
    juml_probe_number(self, "win_create_is_passive", JUML_FACT_SWITCH, created.is_passive);
    if (!best->exists)
        juml_probe_say(self, "No window can be made on this transport, so one-sided calls fail");
    else if (isnan(best->is_passive))
        juml_probe_say(self,
                       "Whether a put needs its target's help shows only between two ranks that get to run");
    else if (best->is_passive)
        juml_probe_say(
            self, "Lock, put and unlock end while the target computes, so a shared counter needs no server");
    else
        juml_probe_say(self, "Lock, put and unlock wait until the target calls MPI, so a rank that computes "
                             "holds up all that use its window");
    if (allocated.exists && (!created.exists || created.is_passive < allocated.is_passive))
        juml_probe_say(self, "; use MPI_Win_allocate, since %s",
                       created.exists ? "a window from MPI_Win_create waits" : "MPI_Win_create fails");
    juml_probe_say(self, ".");
    return JUML_OK;
}

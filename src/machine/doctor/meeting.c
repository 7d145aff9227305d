#include "comm/traffic.h"
#include "machine/doctor/probe.h"

#include <errno.h>
#include <math.h>
#include <time.h>

enum { EAGER_LOOKS = 100, SETTLING_ROUNDS = 3 };

void juml_probe_rest(double seconds)
{
    struct timespec left = {.tv_sec = (time_t)seconds, .tv_nsec = (long)(fmod(seconds, 1) * 1e9)};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

juml_status juml_probe_await_for(MPI_Request *request, double seconds, MPI_Status *status)
{
    const double start = MPI_Wtime();
    for (int64_t look = 0;; look++) {
        /* The clock is read first, so that the last look comes after the time is up, however late that is. */
        const double waited = MPI_Wtime() - start;
        int done = 0;
        JUML_TRY_MPI(MPI_Test(request, &done, status));
        if (done || (waited > seconds && look > EAGER_LOOKS))
            return JUML_OK;
        if (look > EAGER_LOOKS)
            juml_probe_rest(fmin(waited / 16, 1e-3));
    }
}

juml_status juml_probe_await(MPI_Request *request, MPI_Status *status)
{
    return juml_probe_await_for(request, INFINITY, status);
}

juml_status juml_probe_barrier(const juml_comm *comm)
{
    MPI_Request request = MPI_REQUEST_NULL;
    juml_count_allreduce(comm, 0);
    JUML_TRY_MPI(MPI_Ibarrier(comm->mpi, &request));
    return juml_probe_await(&request, MPI_STATUS_IGNORE);
}

juml_status juml_probe_post_send(const probe *self, int to, int bytes, MPI_Request *request)
{
    juml_count_message(self->comm, to, bytes);
    return juml_mpi_check(
        MPI_Isend(self->outgoing, bytes, MPI_BYTE, to, TAG_PAYLOAD, self->comm->mpi, request));
}

juml_status juml_probe_post_receive(const probe *self, int from, int bytes, MPI_Request *request)
{
    return juml_mpi_check(
        MPI_Irecv(self->incoming, bytes, MPI_BYTE, from, TAG_PAYLOAD, self->comm->mpi, request));
}

juml_status juml_probe_receive(const probe *self, int from, int bytes)
{
    MPI_Request request = MPI_REQUEST_NULL;
    JUML_TRY(juml_probe_post_receive(self, from, bytes, &request));
    return juml_probe_await(&request, MPI_STATUS_IGNORE);
}

juml_status juml_probe_pass(const probe *self, int from, int to, double *note)
{
    const juml_comm *comm = self->comm;
    MPI_Request request = MPI_REQUEST_NULL;
    if (from == to || (comm->rank != from && comm->rank != to))
        return JUML_OK;
    if (comm->rank == from) {
        juml_count_message(comm, to, sizeof *note);
        JUML_TRY_MPI(MPI_Isend(note, 1, MPI_DOUBLE, to, TAG_NOTE, comm->mpi, &request));
    } else {
        JUML_TRY_MPI(MPI_Irecv(note, 1, MPI_DOUBLE, from, TAG_NOTE, comm->mpi, &request));
    }
    return juml_probe_await(&request, MPI_STATUS_IGNORE);
}

juml_status juml_probe_settle(const probe *self, int one, int other)
{
    double note = 0;
    for (int round = 0; round < SETTLING_ROUNDS; round++) {
        JUML_TRY(juml_probe_pass(self, one, other, &note));
        JUML_TRY(juml_probe_pass(self, other, one, &note));
    }
    return JUML_OK;
}

#include "comm/comm.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "comm/traffic.h"

#include <stddef.h>
#include <stdio.h>

enum { MESSAGE_LIMIT = 1 << 27 };

juml_status juml_mpi_check(int code)
{
    if (code == MPI_SUCCESS)
        return JUML_OK;
    char reason[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    MPI_Error_string(code, reason, &length);
    return juml_fail(JUML_ERROR_MPI, "MPI failed: %s", reason);
}

static juml_status adopt(MPI_Comm mpi, juml_comm *comm)
{
    *comm = (juml_comm){.mpi = mpi, .message_limit = MESSAGE_LIMIT};
    JUML_TRY(juml_mpi_check(MPI_Comm_set_errhandler(mpi, MPI_ERRORS_RETURN)));
    JUML_TRY(juml_mpi_check(MPI_Comm_rank(mpi, &comm->rank)));
    return juml_mpi_check(MPI_Comm_size(mpi, &comm->size));
}

juml_status juml_comm_open(MPI_Comm parent, juml_comm *comm)
{
    if (parent == MPI_COMM_NULL)
        return juml_fail(JUML_ERROR_ARGUMENT, "the communicator is MPI_COMM_NULL");
    int inter = 0;
    JUML_TRY(juml_mpi_check(MPI_Comm_test_inter(parent, &inter)));
    if (inter)
        return juml_fail(JUML_ERROR_ARGUMENT, "an intercommunicator cannot be used; merge it first");
    MPI_Comm mpi = MPI_COMM_NULL;
    JUML_TRY(juml_mpi_check(MPI_Comm_dup(parent, &mpi)));
    JUML_TRY(adopt(mpi, comm));
    return juml_comm_agree(comm, JUML_NEW(comm->ledger, comm->size));
}

static juml_status adopt_part(const juml_comm *whole, MPI_Comm mpi, juml_comm *part)
{
    JUML_TRY(adopt(mpi, part));
    JUML_TRY(juml_comm_agree(whole, JUML_NEW(part->members, part->size)));
    const int own = whole->members ? whole->members[whole->rank] : whole->rank;
    part->ledger = whole->ledger;
    return juml_mpi_check(MPI_Allgather(&own, 1, MPI_INT, part->members, 1, MPI_INT, mpi));
}

juml_status juml_comm_open_host(const juml_comm *comm, juml_comm *host)
{
    JUML_TRY(juml_comm_agree(comm, JUML_OK));
    MPI_Comm mpi = MPI_COMM_NULL;
    JUML_TRY(juml_mpi_check(MPI_Comm_split_type(comm->mpi, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &mpi)));
    return adopt_part(comm, mpi, host);
}

juml_status juml_comm_split(const juml_comm *comm, int colour, juml_comm *part)
{
    JUML_TRY(juml_comm_agree(comm, JUML_OK));
    MPI_Comm mpi = MPI_COMM_NULL;
    JUML_TRY(juml_mpi_check(MPI_Comm_split(comm->mpi, colour, 0, &mpi)));
    return adopt_part(comm, mpi, part);
}

void juml_comm_close(juml_comm *comm)
{
    int finalized = 0;
    MPI_Finalized(&finalized);
    if (comm->size > 0 && !finalized)
        MPI_Comm_free(&comm->mpi);
    if (!comm->members)
        free(comm->ledger);
    free(comm->members);
    *comm = (juml_comm){0};
}

juml_status juml_comm_create(MPI_Comm parent, juml_comm **comm)
{
    if (!comm)
        return juml_fail(JUML_ERROR_ARGUMENT, "%s was given NULL", __func__);
    *comm = NULL;
    juml_comm draft = {0};
    juml_status status = juml_comm_open(parent, &draft);
    if (status == JUML_OK)
        status = juml_comm_agree(&draft, JUML_COPY(*comm, &draft, 1));
    if (status != JUML_OK) {
        juml_comm_close(&draft);
        free(*comm);
        *comm = NULL;
    }
    return status;
}

void juml_comm_destroy(juml_comm *comm)
{
    if (comm)
        juml_comm_close(comm);
    free(comm);
}

int juml_comm_rank(const juml_comm *comm)
{
    return comm->rank;
}

int juml_comm_ranks(const juml_comm *comm)
{
    return comm->size;
}

juml_status juml_comm_agree(const juml_comm *comm, juml_status status)
{
    juml_error *error = juml_thread_error();
    if (status != JUML_OK && error->agreed_on == comm && error->status == status)
        return status;
    if (status != JUML_OK && error->status != status)
        juml_fail(status, "rank %d failed with status %d and gave no reason", comm->rank, (int)status);
    error->agreed_on = NULL;

    int culprit = status == JUML_OK ? comm->size : comm->rank;
    if (comm->ledger)
        juml_count_allreduce(comm, sizeof culprit);
    if (comm->size > 1)
        JUML_TRY(juml_mpi_check(MPI_Allreduce(MPI_IN_PLACE, &culprit, 1, MPI_INT, MPI_MIN, comm->mpi)));
    if (culprit == comm->size)
        return JUML_OK;
    JUML_TRY(juml_mpi_check(MPI_Bcast(error, offsetof(juml_error, agreed_on), MPI_BYTE, culprit, comm->mpi)));
    error->agreed_on = comm;
    return error->status;
}

juml_status juml_comm_require_same(const juml_comm *comm, uint64_t value, const char *what)
{
    uint64_t ones_and_zeros[2] = {value, ~value};
    JUML_TRY(juml_comm_allreduce(comm, ones_and_zeros, 2, MPI_UINT64_T, MPI_BOR));
    if (ones_and_zeros[0] & ones_and_zeros[1])
        return juml_fail(JUML_ERROR_ARGUMENT, "the ranks disagree about %s", what);
    return JUML_OK;
}

juml_status juml_comm_allreduce(const juml_comm *comm, void *values, int64_t count, MPI_Datatype type,
                                MPI_Op op)
{
    JUML_TRY(juml_comm_agree(comm, JUML_OK));
    int size = 0;
    JUML_TRY(juml_mpi_check(MPI_Type_size(type, &size)));
    for (int64_t done = 0; done < count && comm->size > 1; done += comm->message_limit) {
        const int now = (int)juml_min(count - done, comm->message_limit);
        juml_count_allreduce(comm, (int64_t)now * size);
        JUML_TRY(juml_mpi_check(
            MPI_Allreduce(MPI_IN_PLACE, (char *)values + done * size, now, type, op, comm->mpi)));
    }
    return JUML_OK;
}

juml_status juml_comm_broadcast(const juml_comm *comm, void *bytes, int64_t size, int root)
{
    JUML_TRY(juml_comm_agree(comm, JUML_OK));
    for (int64_t done = 0; done < size; done += comm->message_limit) {
        const int now = (int)juml_min(size - done, comm->message_limit);
        juml_count_broadcast(comm, now, root);
        JUML_TRY(juml_mpi_check(MPI_Bcast((char *)bytes + done, now, MPI_BYTE, root, comm->mpi)));
    }
    return JUML_OK;
}

juml_status juml_comm_allgather(const juml_comm *comm, const void *mine, int size, void *all)
{
    JUML_TRY(juml_comm_agree(comm, JUML_OK));
    juml_count_allgather(comm, size);
    return juml_mpi_check(MPI_Allgather(mine, size, MPI_BYTE, all, size, MPI_BYTE, comm->mpi));
}

juml_status juml_comm_alltoall(const juml_comm *comm, const void *outgoing, int size, void *incoming)
{
    JUML_TRY(juml_comm_agree(comm, JUML_OK));
    juml_count_alltoall(comm, size);
    return juml_mpi_check(MPI_Alltoall(outgoing, size, MPI_BYTE, incoming, size, MPI_BYTE, comm->mpi));
}

juml_status juml_comm_offsets(const juml_comm *comm, int64_t count, int64_t *offsets)
{
    JUML_TRY(juml_comm_allgather(comm, &count, sizeof count, offsets + 1));
    offsets[0] = 0;
    for (int rank = 0; rank < comm->size; rank++)
        offsets[rank + 1] += offsets[rank];
    return JUML_OK;
}

static juml_status fetch_all(const juml_comm *comm, int64_t *offsets, const void *mine, int64_t size,
                             void **all, int64_t *total)
{
    JUML_TRY(juml_comm_offsets(comm, size, offsets));
    *total = offsets[comm->size];
    *all = juml_allocate(*total, 1);
    return *all ? juml_comm_fetch(comm, offsets, mine, 1, 0, *total, *all) : JUML_ERROR_MEMORY;
}

juml_status juml_comm_concatenate(const juml_comm *comm, const void *mine, int64_t size, void **all,
                                  int64_t *total)
{
    *all = NULL;
    int64_t *offsets = NULL;
    JUML_TRY(JUML_NEW(offsets, comm->size + 1));
    const juml_status status = fetch_all(comm, offsets, mine, size, all, total);
    free(offsets);
    return status;
}

#include "comm/comm.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "comm/state.h"
#include "comm/traffic.h"

#include <stddef.h>
#include <string.h>

enum { MESSAGE_LIMIT = 1 << 27 };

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
    const juml_status status = JUML_NEW(comm->ledger, comm->size);
    JUML_TRY(juml_comm_agree(comm, status == JUML_OK ? juml_comm_state_create(comm, NULL) : status));
    const char *profile = getenv("JUML_TUNING");
    return juml_comm_load_tuning(comm, profile && *profile ? profile : NULL);
}

static juml_status adopt_part(const juml_comm *whole, MPI_Comm mpi, juml_comm *part)
{
    JUML_TRY(adopt(mpi, part));
    const juml_status status = JUML_NEW(part->members, part->size);
    JUML_TRY(juml_comm_agree(whole, status == JUML_OK ? juml_comm_state_create(part, whole) : status));
    const int own = whole->members ? whole->members[whole->rank] : whole->rank;
    part->ledger = whole->ledger;
    part->meter = whole->meter;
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
    if (comm->state && !finalized)
        (void)juml_queue_finish(comm);
    if (comm->size > 0 && !finalized)
        MPI_Comm_free(&comm->mpi);
    juml_comm_state_destroy(comm->state);
    if (!comm->members)
        free(comm->ledger);
    free(comm->members);
    *comm = (juml_comm){0};
}

juml_status juml_comm_create(MPI_Comm parent, juml_comm **comm)
{
    if (!comm)
        return juml_null_argument(__func__);
    *comm = NULL;
    int initialized = 0, finalized = 0;
    MPI_Initialized(&initialized);
    MPI_Finalized(&finalized);
    if (!initialized || finalized)
        return juml_fail(JUML_ERROR_MPI, "%s must come between MPI_Init and MPI_Finalize", __func__);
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

static juml_status greatest_of_all(const juml_comm *comm, int64_t *words, int count)
{
    if (comm->state) { /* one that is being opened may have none */
        JUML_TRY(juml_queue_admit(comm));
        JUML_TRY(juml_queue_finish(comm));
    }
    if (comm->ledger)
        juml_count_allreduce(comm, count * (int64_t)sizeof *words);
    return comm->size > 1 ? JUML_WAIT(comm, juml_mpi_check(MPI_Allreduce(MPI_IN_PLACE, words, count,
                                                                         MPI_INT64_T, MPI_MAX, comm->mpi)))
                          : JUML_OK;
}

juml_status juml_comm_agree_on(const juml_comm *comm, juml_status status, int64_t most[JUML_AGREED_WORDS])
{
    juml_error *error = juml_thread_error();
    if (status != JUML_OK && error->agreed_on == comm && error->status == status)
        return status;
    if (status != JUML_OK && error->status != status)
        juml_fail(status, "rank %d failed with status %d and gave no reason", comm->rank, (int)status);
    error->agreed_on = NULL;

    int64_t words[1 + JUML_AGREED_WORDS] = {status == JUML_OK ? 0 : comm->size - comm->rank};
    memcpy(words + 1, most, sizeof words - sizeof *words);
    JUML_TRY(greatest_of_all(comm, words, JUML_LENGTH(words)));
    memcpy(most, words + 1, sizeof words - sizeof *words);
    if (words[0] == 0)
        return JUML_OK;
    const int culprit = comm->size - (int)words[0];
    JUML_TRY(juml_mpi_check(MPI_Bcast(error, offsetof(juml_error, agreed_on), MPI_BYTE, culprit, comm->mpi)));
    error->agreed_on = comm;
    return error->status;
}

juml_status juml_comm_agree(const juml_comm *comm, juml_status status)
{
    return comm ? juml_comm_agree_on(comm, status, (int64_t[JUML_AGREED_WORDS]){0})
                : juml_null_argument(__func__);
}

juml_status juml_comm_require_same(const juml_comm *comm, uint64_t value, const char *what)
{
    int64_t most[JUML_AGREED_WORDS] = {(int64_t)value, (int64_t)~value};
    JUML_TRY(juml_comm_agree_on(comm, JUML_OK, most));
    if (most[0] != ~most[1]) /* the greatest is not the least */
        return juml_fail(JUML_ERROR_ARGUMENT, "the ranks disagree about %s", what);
    return JUML_OK;
}

juml_status juml_comm_allreduce(const juml_comm *comm, void *values, int64_t count, MPI_Datatype type,
                                MPI_Op op)
{
    JUML_TRY(juml_comm_agree(comm, JUML_OK));
    return juml_allreduce(comm, values, count, type, op);
}

juml_status juml_comm_broadcast(const juml_comm *comm, void *bytes, int64_t size, int root)
{
    JUML_TRY(juml_comm_agree(comm, JUML_OK));
    return juml_broadcast(comm, bytes, size, root);
}

juml_status juml_comm_allgather(const juml_comm *comm, const void *mine, int size, void *all)
{
    JUML_TRY(juml_comm_agree(comm, JUML_OK));
    juml_count_allgather(comm, size);
    return JUML_WAIT(comm,
                     juml_mpi_check(MPI_Allgather(mine, size, MPI_BYTE, all, size, MPI_BYTE, comm->mpi)));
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
                             bool wants, void **all, int64_t *total)
{
    JUML_TRY(juml_comm_offsets(comm, size, offsets));
    *total = wants ? offsets[comm->size] : 0;
    *all = juml_allocate(*total, 1);
    return *all ? juml_comm_fetch(comm, offsets, mine, 1, 0, *total, *all) : JUML_ERROR_MEMORY;
}

static juml_status concatenate(const juml_comm *comm, const void *mine, int64_t size, bool wants, void **all,
                               int64_t *total)
{
    *all = NULL;
    int64_t *offsets = NULL;
    JUML_TRY(JUML_NEW(offsets, comm->size + 1));
    const juml_status status = fetch_all(comm, offsets, mine, size, wants, all, total);
    free(offsets);
    return status;
}

juml_status juml_comm_concatenate(const juml_comm *comm, const void *mine, int64_t size, void **all,
                                  int64_t *total)
{
    return concatenate(comm, mine, size, true, all, total);
}

juml_status juml_comm_collect(const juml_comm *comm, const void *mine, int64_t size, void **all,
                              int64_t *total)
{
    return concatenate(comm, mine, size, comm->rank == 0, all, total);
}

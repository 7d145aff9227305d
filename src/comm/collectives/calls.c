/* The allreduce and the broadcast as they are called: each chooses its method, and goes to MPI or to the
 * runner. */
#include "base/integers.h"
#include "comm/collectives/reductions.h"
#include "comm/state.h"
#include "comm/traffic.h"

#include <inttypes.h>

static int call_mpi(const juml_comm *comm, const juml_operation *operation, int count)
{
    char *values = (char *)operation->values + operation->passed * operation->size;
    if (operation->collective == JUML_BROADCAST) {
        juml_count_broadcast(comm, count, operation->root);
        return operation->is_blocking ? MPI_Bcast(values, count, MPI_BYTE, operation->root, comm->mpi)
                                      : MPI_Ibcast(values, count, MPI_BYTE, operation->root, comm->mpi,
                                                   juml_queue_request(comm));
    }
    juml_count_allreduce(comm, count * operation->size);
    return operation->is_blocking
               ? MPI_Allreduce(MPI_IN_PLACE, values, count, operation->type, operation->op, comm->mpi)
               : MPI_Iallreduce(MPI_IN_PLACE, values, count, operation->type, operation->op, comm->mpi,
                                juml_queue_request(comm));
}

static juml_status advance_by_mpi(const juml_comm *comm, juml_operation *operation, bool waits)
{
    for (;;) {
        bool is_over = true;
        JUML_TRY(operation->is_blocking ? JUML_OK : juml_queue_poll(comm, waits, &is_over));
        operation->is_done = is_over && (operation->passed == operation->count || comm->size == 1);
        if (!is_over || operation->is_done)
            return JUML_OK;
        const int count = (int)juml_min(operation->count - operation->passed, comm->message_limit);
        JUML_TRY(juml_mpi_check(call_mpi(comm, operation, count)));
        operation->passed += count;
    }
}

static juml_status submit(const juml_comm *comm, juml_operation *operation, juml_request *request)
{
    JUML_TRY(juml_queue_admit(comm));
    int64_t bytes = 0;
    if (operation->count < 0 || __builtin_mul_overflow(operation->count, operation->size, &bytes))
        return juml_fail(JUML_ERROR_ARGUMENT, "%s cannot take a count of %" PRId64,
                         juml_collective_name(operation->collective), operation->count);
    if (!operation->values && bytes > 0)
        return juml_null_argument(juml_collective_name(operation->collective));
    operation->is_blocking = !request;
    operation->variant =
        juml_rules_choose(&comm->state->rules, operation->collective, bytes, request != NULL);
    bool is_own = operation->variant.method != 0 && bytes > 0 && comm->size > 1;
    if (is_own && operation->collective == JUML_ALLREDUCE)
        JUML_TRY(juml_reduction_is_plain(operation, &is_own));
    if (is_own)
        JUML_TRY(juml_runner_prepare(comm, operation));
    operation->advance = is_own ? juml_runner_advance : advance_by_mpi;
    return juml_queue_submit(comm, operation, request);
}

static juml_status allreduce(const juml_comm *comm, void *values, int64_t count, MPI_Datatype type, MPI_Op op,
                             juml_request *request)
{
    if (type == MPI_DATATYPE_NULL || op == MPI_OP_NULL)
        return juml_fail(JUML_ERROR_ARGUMENT, "allreduce needs a type and an operation");
    MPI_Aint first = 0, extent = 0;
    JUML_TRY(juml_mpi_check(MPI_Type_get_extent(type, &first, &extent)));
    juml_operation operation = {.collective = JUML_ALLREDUCE,
                                .values = values,
                                .count = count,
                                .size = extent,
                                .type = type,
                                .op = op};
    return submit(comm, &operation, request);
}

static juml_status broadcast(const juml_comm *comm, void *bytes, int64_t size, int root,
                             juml_request *request)
{
    if (root < 0 || root >= comm->size)
        return juml_fail(JUML_ERROR_ARGUMENT, "the root is %d, but the ranks are 0 to %d", root,
                         comm->size - 1);
    juml_operation operation = {
        .collective = JUML_BROADCAST, .values = bytes, .count = size, .size = 1, .root = root};
    return submit(comm, &operation, request);
}

juml_status juml_allreduce(const juml_comm *comm, void *values, int64_t count, MPI_Datatype type, MPI_Op op)
{
    return comm ? allreduce(comm, values, count, type, op, NULL) : juml_null_argument(__func__);
}

juml_status juml_allreduce_begin(const juml_comm *comm, void *values, int64_t count, MPI_Datatype type,
                                 MPI_Op op, juml_request *request)
{
    return comm && request ? allreduce(comm, values, count, type, op, request) : juml_null_argument(__func__);
}

juml_status juml_broadcast(const juml_comm *comm, void *bytes, int64_t size, int root)
{
    return comm ? broadcast(comm, bytes, size, root, NULL) : juml_null_argument(__func__);
}

juml_status juml_broadcast_begin(const juml_comm *comm, void *bytes, int64_t size, int root,
                                 juml_request *request)
{
    return comm && request ? broadcast(comm, bytes, size, root, request) : juml_null_argument(__func__);
}

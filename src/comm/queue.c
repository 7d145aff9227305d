#include "comm/queue.h"

#include "comm/state.h"
#include "comm/traffic.h"

#include <inttypes.h>

static juml_status advance_to(const juml_comm *comm, juml_request last, bool waits)
{
    juml_queue *queue = &comm->state->queue;
    if (queue->failure != JUML_OK)
        return juml_fail(queue->failure, "an earlier collective failed on this communicator");
    while (queue->ended < last) {
        juml_operation *oldest = &queue->operations[queue->ended % JUML_QUEUE_LENGTH];
        queue->failure = JUML_WAIT(comm, oldest->advance(comm, oldest, waits));
        if (queue->failure != JUML_OK || !oldest->is_done)
            break;
        queue->ended++;
    }
    return queue->failure;
}

juml_status juml_queue_admit(const juml_comm *comm)
{
    if (comm->state->queue.is_streaming)
        return juml_fail(JUML_ERROR_ARGUMENT, "a stream's producer or handler cannot make a collective call");
    juml_error *error = juml_thread_error();
    if (error->agreed_on == comm)
        error->agreed_on = NULL; /* the ranks have gone on, so the same status again is a new failure */
    return JUML_OK;
}

juml_status juml_queue_finish(const juml_comm *comm)
{
    return advance_to(comm, comm->state->queue.begun, true);
}

juml_status juml_queue_submit(const juml_comm *comm, juml_operation *operation, juml_request *request)
{
    juml_queue *queue = &comm->state->queue;
    if (operation->is_blocking) {
        JUML_TRY(juml_queue_finish(comm));
        return JUML_WAIT(comm, operation->advance(comm, operation, true));
    }
    JUML_TRY(advance_to(comm, queue->begun + 1 - JUML_QUEUE_LENGTH, true));
    queue->operations[queue->begun % JUML_QUEUE_LENGTH] = *operation;
    *request = ++queue->begun;
    return advance_to(comm, queue->begun, false);
}

MPI_Request *juml_queue_request(const juml_comm *comm)
{
    comm->state->queue.has_request = true;
    return &comm->state->queue.request;
}

juml_status juml_queue_poll(const juml_comm *comm, bool waits, bool *is_over)
{
    juml_queue *queue = &comm->state->queue;
    int is_complete = 1;
    if (queue->has_request)
        JUML_TRY(juml_mpi_check(waits ? MPI_Wait(&queue->request, MPI_STATUS_IGNORE)
                                      : MPI_Test(&queue->request, &is_complete, MPI_STATUS_IGNORE)));
    queue->has_request = !is_complete;
    *is_over = is_complete;
    return JUML_OK;
}

static juml_status check_request(const juml_comm *comm, juml_request request)
{
    if (request < 1 || request > comm->state->queue.begun)
        return juml_fail(JUML_ERROR_ARGUMENT, "request %" PRId64 " was not begun on this communicator",
                         request);
    return JUML_OK;
}

juml_status juml_comm_test(const juml_comm *comm, juml_request request, bool *is_done)
{
    if (!comm || !is_done)
        return juml_null_argument(__func__);
    JUML_TRY(check_request(comm, request));
    JUML_TRY(advance_to(comm, comm->state->queue.begun, false));
    *is_done = comm->state->queue.ended >= request;
    return JUML_OK;
}

juml_status juml_comm_wait(const juml_comm *comm, juml_request request)
{
    if (!comm)
        return juml_null_argument(__func__);
    JUML_TRY(check_request(comm, request));
    return advance_to(comm, request, true);
}

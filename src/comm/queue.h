/* The collectives that have begun and not ended. They run one at a time and in order, so they can share tags
 * and buffers, and the oldest can always end. */
#ifndef JUML_COMM_QUEUE_H
#define JUML_COMM_QUEUE_H

#include "comm/comm.h"
#include "comm/methods.h"

typedef struct juml_operation juml_operation;

/* Does what can be done now, or with `waits` all that is left. */
typedef juml_status juml_advance(const juml_comm *comm, juml_operation *operation, bool waits);

struct juml_operation {
    juml_advance *advance;
    bool is_blocking; /* on all ranks; MPI's blocking calls do not pair with the others */
    bool is_started, is_done;
    juml_collective collective;
    juml_variant variant;

    void *values;        /* of an exchange, those that come in */
    int64_t count, size; /* elements, and the bytes of one */
    MPI_Datatype type;
    MPI_Op op;
    int root;
    int64_t passed; /* elements, to MPI's own call */

    const struct juml_alltoall *exchange;
    const void *outgoing;
    bool is_timed;
};

enum { JUML_QUEUE_LENGTH = 16 };

typedef struct juml_queue {
    juml_operation operations[JUML_QUEUE_LENGTH];
    juml_request begun, ended;
    MPI_Request request; /* of the oldest, if it is one of MPI's own */
    bool has_request;
    juml_status failure; /* nothing can run after one */
    bool is_streaming;   /* the ranks are in a stream's run, each at a point of its own */
} juml_queue;

/* Precedes every collective, and refuses one that the other ranks could not join. */
juml_status juml_queue_admit(const juml_comm *comm);

/* Runs a blocking operation to its end. Of any other it keeps a copy, and gives the request. */
juml_status juml_queue_submit(const juml_comm *comm, juml_operation *operation, juml_request *request);

/* Ends them all. It precedes every call that waits for other ranks, since those may be waiting for these. */
juml_status juml_queue_finish(const juml_comm *comm);

/* For an operation that is a call of MPI's: the place for its request, and then whether that is over. */
MPI_Request *juml_queue_request(const juml_comm *comm);
juml_status juml_queue_poll(const juml_comm *comm, bool waits, bool *is_over);

#endif

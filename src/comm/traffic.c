#include "comm/traffic.h"

#include "base/integers.h"

enum { SHORT_VECTOR = 1 << 14 };

static void count(const juml_comm *comm, int to, int64_t bytes, int64_t messages)
{
    if (to == comm->rank)
        return;
    juml_traffic *entry = &comm->ledger[comm->members ? comm->members[to] : to];
    entry->bytes += bytes;
    entry->messages += messages;
    if (comm->meter) {
        comm->meter->sent.bytes += bytes;
        comm->meter->sent.messages += messages;
    }
}

void juml_count_message(const juml_comm *comm, int to, int64_t bytes)
{
    count(comm, to, bytes, 1);
}

/* Doubling distances for a short vector, and else a ring. */
void juml_count_allreduce(const juml_comm *comm, int64_t bytes)
{
    const int64_t steps = 2 * (int64_t)(comm->size - 1);
    if (bytes > SHORT_VECTOR)
        count(comm, juml_comm_ahead(comm, 1), steps * bytes / comm->size, steps);
    else
        for (int64_t distance = 1; distance < comm->size; distance *= 2)
            count(comm, juml_comm_ahead(comm, distance), bytes, 1);
}

/* A binomial tree. */
void juml_count_broadcast(const juml_comm *comm, int64_t bytes, int root)
{
    const int place = juml_comm_ahead(comm, comm->size - root);
    for (int64_t distance = 1; place + distance < comm->size && !(place & distance); distance *= 2)
        count(comm, juml_comm_ahead(comm, distance), bytes, 1);
}

/* Bruck's doubling. */
void juml_count_allgather(const juml_comm *comm, int64_t block_bytes)
{
    for (int64_t distance = 1; distance < comm->size; distance *= 2)
        count(comm, juml_comm_ahead(comm, distance), block_bytes * juml_min(distance, comm->size - distance),
              1);
}

void juml_count_alltoall(const juml_comm *comm, int64_t block_bytes)
{
    for (int to = 0; to < comm->size; to++)
        count(comm, to, block_bytes, 1);
}

juml_traffic juml_comm_traffic(const juml_comm *comm, int to)
{
    if (!comm || to < 0 || to >= comm->size)
        return (juml_traffic){0};
    return comm->ledger[comm->members ? comm->members[to] : to];
}

void juml_wait_begin(const juml_comm *comm)
{
    if (comm->meter && comm->meter->depth++ == 0)
        comm->meter->waited -= MPI_Wtime();
}

juml_status juml_wait_end(const juml_comm *comm, juml_status status)
{
    if (comm->meter && --comm->meter->depth == 0)
        comm->meter->waited += MPI_Wtime();
    return status;
}

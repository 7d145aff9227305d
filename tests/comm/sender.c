/* Makes one collective call by each method named, and prints what it sent as lines of JSON: the sender, the
 * receiver, the bytes and the messages. It uses only the public header. Usage: sender COLLECTIVE BYTES
 * METHOD... */
#include <juml/comm.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RANKS = 64, ROOT = 5 };

static juml_status call(const juml_comm *comm, juml_collective collective, juml_alltoall *exchange,
                        char *bytes, int64_t size)
{
    if (collective == JUML_ALLREDUCE)
        return juml_allreduce(comm, bytes, size, MPI_BYTE, MPI_BOR);
    return collective == JUML_BROADCAST ? juml_broadcast(comm, bytes, size, ROOT)
                                        : juml_alltoall_run(exchange, bytes, bytes + size * MOST_RANKS);
}

static juml_status report(juml_comm *comm, juml_collective collective, const char *method,
                          juml_alltoall *exchange, char *bytes, int64_t size)
{
    JUML_TRY(juml_comm_set_method(comm, collective, method, 0));
    JUML_TRY(call(comm, collective, exchange, bytes, size)); /* the first call has to prepare */
    juml_traffic before[MOST_RANKS] = {0};
    for (int to = 0; to < juml_comm_ranks(comm); to++)
        before[to] = juml_comm_traffic(comm, to);
    JUML_TRY(call(comm, collective, exchange, bytes, size));
    for (int to = 0; to < juml_comm_ranks(comm); to++) {
        const juml_traffic now = juml_comm_traffic(comm, to);
        if (now.messages > before[to].messages)
            printf("[\"%s\", %d, %d, %lld, %lld]\n", method, juml_comm_rank(comm), to,
                   (long long)(now.bytes - before[to].bytes),
                   (long long)(now.messages - before[to].messages));
    }
    return JUML_OK;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    juml_collective collective = JUML_ALLREDUCE;
    while (strcmp(juml_collective_name(collective), argv[1]) != 0)
        collective++;
    const int64_t size = strtoll(argv[2], NULL, 10);
    char *bytes = calloc((size_t)2 * MOST_RANKS, (size_t)size);
    int64_t ones[MOST_RANKS], received[MOST_RANKS];
    for (int rank = 0; rank < MOST_RANKS; rank++)
        ones[rank] = collective == JUML_ALLTOALL;
    juml_comm *comm = NULL;
    juml_alltoall *exchange = NULL;
    juml_status status = juml_comm_create(MPI_COMM_WORLD, &comm);
    if (status == JUML_OK && collective == JUML_ALLTOALL)
        status = juml_alltoall_create(comm, ones, (size_t)size, received, &exchange);
    for (int i = 3; i < argc && status == JUML_OK; i++)
        status = report(comm, collective, argv[i], exchange, bytes, size);
    if (status != JUML_OK)
        (void)fprintf(stderr, "%s\n", juml_last_error());
    juml_alltoall_destroy(exchange);
    juml_comm_destroy(comm);
    free(bytes);
    MPI_Finalize();
    return status != JUML_OK;
}

/* The seconds of one halo exchange. STENCIL is as for `juml map --traffic`, with up to three axes.
 *
 *     halo STENCIL BYTES             as the ranks are placed
 *     halo STENCIL BYTES TOPOLOGY    in the communicator that juml_comm_reorder() makes for this network */
#include "base/memory.h"
#include "mapping/pattern.h"

#include <stdio.h>

enum { NEIGHBOURS = 6, ROUNDS = 4 };

static void check(juml_status status)
{
    if (status == JUML_OK)
        return;
    (void)fprintf(stderr, "%s\n", juml_last_error());
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static int find_neighbours(const juml_pattern *stencil, MPI_Comm comm, int *neighbours)
{
    int rank = 0, count = 0;
    MPI_Comm_rank(comm, &rank);
    for (int64_t i = 0; i < stencil->flows.count; i++)
        if (stencil->flows.items[i].from == rank)
            neighbours[count++] = stencil->flows.items[i].to;
    return count;
}

static MPI_Comm reorder(const juml_pattern *stencil, const char *network)
{
    static const double bytes[NEIGHBOURS] = {1, 1, 1, 1, 1, 1};
    int neighbours[NEIGHBOURS];
    const int count = find_neighbours(stencil, MPI_COMM_WORLD, neighbours);
    juml_comm *world = NULL;
    juml_topology *topology = NULL;
    MPI_Comm reordered = MPI_COMM_NULL;
    check(juml_comm_create(MPI_COMM_WORLD, &world));
    check(juml_comm_rank(world) == 0 ? juml_topology_create(network, &topology) : JUML_OK);
    check(juml_comm_reorder(world, topology, count, neighbours, bytes, NULL, &reordered));
    juml_topology_destroy(topology);
    juml_comm_destroy(world);
    return reordered;
}

static double exchange(const juml_pattern *stencil, MPI_Comm comm, int bytes)
{
    int neighbours[NEIGHBOURS];
    const int count = find_neighbours(stencil, comm, neighbours);
    char *halos = NULL;
    check(JUML_NEW(halos, (int64_t)(NEIGHBOURS + 1) * bytes));
    MPI_Request requests[2 * NEIGHBOURS];
    for (int i = 0; i < count; i++) {
        MPI_Recv_init(halos + (int64_t)(i + 1) * bytes, bytes, MPI_BYTE, neighbours[i], 0, comm,
                      &requests[i]);
        MPI_Send_init(halos, bytes, MPI_BYTE, neighbours[i], 0, comm, &requests[count + i]);
    }
    MPI_Barrier(comm);
    double seconds = -MPI_Wtime();
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Startall(2 * count, requests);
        for (int i = 0, ended = 0; i < 2 * count; i++)
            MPI_Waitany(2 * count, requests, &ended, MPI_STATUS_IGNORE);
    }
    seconds += MPI_Wtime();
    for (int i = 0; i < 2 * count; i++)
        MPI_Request_free(&requests[i]);
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, comm);
    free(halos);
    return seconds / ROUNDS;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    check(argc >= 3 ? JUML_OK : juml_fail(JUML_ERROR_ARGUMENT, "usage: halo STENCIL BYTES [TOPOLOGY]"));
    juml_pattern *stencil = NULL;
    check(juml_pattern_open(argv[1], NULL, &stencil));
    const double seconds = exchange(stencil, argc > 3 ? reorder(stencil, argv[3]) : MPI_COMM_WORLD,
                                    (int)strtol(argv[2], NULL, 10));
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        printf("%.6g\n", seconds);
    juml_pattern_destroy(stencil);
    return MPI_Finalize();
}

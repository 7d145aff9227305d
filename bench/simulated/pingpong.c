/* What a simulated platform gives: the time of one message from rank 0 to each other rank, short and long. */
#include <mpi.h>
#include <stdio.h>

enum { SHORT = 8, LONG = 1 << 20, TRIPS = 10 };

static double one_way(int rank, int peer, int bytes)
{
    static char message[LONG];
    MPI_Barrier(MPI_COMM_WORLD);
    double start = 0;
    for (int trip = -1; trip < TRIPS; trip++) { /* the first only brings the two into step */
        if (trip == 0)
            start = MPI_Wtime();
        if (rank == 0)
            MPI_Send(message, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD);
        if (rank == 0 || rank == peer)
            MPI_Recv(message, bytes, MPI_BYTE, peer - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank == peer)
            MPI_Send(message, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    }
    return (MPI_Wtime() - start) / (2 * TRIPS);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank = 0, ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int peer = 1; peer < ranks; peer++) {
        const double latency = one_way(rank, peer, SHORT), bandwidth = LONG / one_way(rank, peer, LONG);
        if (rank == 0)
            printf("{\"rank\": %d, \"seconds\": %.4g, \"bytes_per_second\": %.4g}\n", peer, latency,
                   bandwidth);
    }
    return MPI_Finalize();
}

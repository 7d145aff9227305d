/* Plain MPI: one allreduce of so many bytes. */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const int bytes = (int)strtol(argv[1], NULL, 10);
    char *values = calloc(1, (size_t)bytes);
    MPI_Allreduce(MPI_IN_PLACE, values, bytes, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
    free(values);
    return MPI_Finalize();
}

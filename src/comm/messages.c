/* Messages between two ranks. */
#include "comm/traffic.h"

juml_status juml_mpi_check(int code)
{
    if (code == MPI_SUCCESS)
        return JUML_OK;
    char reason[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    MPI_Error_string(code, reason, &length);
    return juml_fail(JUML_ERROR_MPI, "MPI failed: %s", reason);
}

juml_status juml_comm_send(const juml_comm *comm, const void *bytes, int size, int to, int tag,
                           MPI_Request *request)
{
    juml_count_message(comm, to, size);
    return juml_mpi_check(MPI_Isend(bytes, size, MPI_BYTE, to, tag, comm->mpi, request));
}

juml_status juml_comm_poll(MPI_Request *requests, int count, bool waits, bool *has_ended)
{
    int which = MPI_UNDEFINED;
    JUML_TRY(juml_mpi_check(waits ? MPI_Waitany(count, requests, &which, MPI_STATUS_IGNORE)
                                  : MPI_Testany(count, requests, &which, &(int){0}, MPI_STATUS_IGNORE)));
    *has_ended = waits || which != MPI_UNDEFINED;
    return JUML_OK;
}

juml_status juml_comm_round_trip(const juml_comm *comm, int peer, bool begins, void *bytes, int size)
{
    juml_count_message(comm, peer, size);
    if (begins)
        JUML_TRY(juml_mpi_check(MPI_Send(bytes, size, MPI_BYTE, peer, JUML_TAG_TRIPS, comm->mpi)));
    JUML_TRY(
        juml_mpi_check(MPI_Recv(bytes, size, MPI_BYTE, peer, JUML_TAG_TRIPS, comm->mpi, MPI_STATUS_IGNORE)));
    return begins ? JUML_OK
                  : juml_mpi_check(MPI_Send(bytes, size, MPI_BYTE, peer, JUML_TAG_TRIPS, comm->mpi));
}

/* The communication layer: collectives with a choice of methods. It needs MPI alone, and serves any MPI
 * program. Its calls stand where MPI's would, so as with those, all ranks pass the same counts, types and
 * roots. */
#ifndef JUML_COMM_H
#define JUML_COMM_H

#include <juml/types.h>

/* A C++ program would else need the library of MPI's C++ bindings, which MPI 3 removed. One that still uses
 * them includes <mpi.h> first. */
#ifndef OMPI_SKIP_MPICXX
#define OMPI_SKIP_MPICXX 1
#endif
#ifndef MPICH_SKIP_MPICXX
#define MPICH_SKIP_MPICXX 1
#endif
#include <mpi.h>

typedef struct juml_comm juml_comm;

/* COLLECTIVE over `parent`, which is duplicated. MPI is running. If rank 0 has the environment variable
 * JUML_TUNING, that profile is loaded. */
JUML_API juml_status juml_comm_create(MPI_Comm parent, juml_comm **comm);

/* COLLECTIVE. */
JUML_API void juml_comm_destroy(juml_comm *comm);

JUML_API int juml_comm_rank(const juml_comm *comm);
JUML_API int juml_comm_ranks(const juml_comm *comm);

/* COLLECTIVE. Makes a local outcome everyone's: if `status` is a failure on any rank, all get the status and
 * the message of the lowest such rank. A failure that the last collective gave all ranks passes without
 * waiting, and so does its bare status: make one of your own with juml_fail(). */
JUML_API juml_status juml_comm_agree(const juml_comm *comm, juml_status status);

/* --- Collectives. For speed they do not agree first, so a rank that has failed must not skip one. --- */

/* COLLECTIVE. In place, and all ranks get the same bytes. Methods differ in the order of the operands, and so
 * in how they round floats. An operation that does not commute, or a type with gaps or from Fortran, is left
 * to MPI. */
JUML_API juml_status juml_allreduce(const juml_comm *comm, void *values, int64_t count, MPI_Datatype type,
                                    MPI_Op op);

/* COLLECTIVE. */
JUML_API juml_status juml_broadcast(const juml_comm *comm, void *bytes, int64_t size, int root);

/* An exchange in which each rank has its own items for each, to be run any number of times. It tries the
 * methods on its first runs, keeps the fastest, and tries again if that slows down. A later exchange with a
 * like pattern goes on from what was learnt. */
typedef struct juml_alltoall juml_alltoall;

/* COLLECTIVE. This rank has send_counts[r] items for rank r, and learns in receive_counts[r] how many will
 * come from it. Destroy the exchange before its communicator; that is local. */
JUML_API juml_status juml_alltoall_create(const juml_comm *comm, const int64_t *send_counts, size_t item_size,
                                          int64_t *receive_counts, juml_alltoall **exchange);
JUML_API void juml_alltoall_destroy(juml_alltoall *exchange);

/* COLLECTIVE. Both arrays are in the order of the ranks. They do not overlap. If one rank's do, or
 * are NULL, the first run fails on all ranks, but a later one may fail on that rank alone. */
JUML_API juml_status juml_alltoall_run(juml_alltoall *exchange, const void *outgoing, void *incoming);

/* --- The same in two phases. Leave the arrays, types and operations alone until the request is done. ---
 *
 * Requests end in the order in which they began. They advance only during calls on their communicator, so
 * while one is open, do not wait for another rank in any other way. Beginning one may itself wait for the
 * other ranks, when it needs more room than those before it, or times its method. */

/* It holds nothing, and need not be waited for if a later one is. */
typedef int64_t juml_request;

/* COLLECTIVE, all three. */
JUML_API juml_status juml_allreduce_begin(const juml_comm *comm, void *values, int64_t count,
                                          MPI_Datatype type, MPI_Op op, juml_request *request);
JUML_API juml_status juml_broadcast_begin(const juml_comm *comm, void *bytes, int64_t size, int root,
                                          juml_request *request);
JUML_API juml_status juml_alltoall_begin(juml_alltoall *exchange, const void *outgoing, void *incoming,
                                         juml_request *request);

JUML_API juml_status juml_comm_test(const juml_comm *comm, juml_request request, bool *is_done);
JUML_API juml_status juml_comm_wait(const juml_comm *comm, juml_request request);

/* --- The choice of methods. Without a profile it is "mpi", the library's own call. --- */

typedef enum juml_collective {
    JUML_ALLREDUCE = 0,
    JUML_BROADCAST = 1,
    JUML_ALLTOALL = 2,
    JUML_SPARSE_ALLTOALL = 3 /* no rank has items for more than a quarter of the ranks */
} juml_collective;

/* NULL past the end. Method 0 is "mpi". */
JUML_API const char *juml_collective_name(juml_collective collective);
JUML_API const char *juml_method_name(juml_collective collective, int index);

/* COLLECTIVE. Follows a profile that `juml tune` wrote, or none for NULL. Only rank 0 reads the path. */
JUML_API juml_status juml_comm_load_tuning(juml_comm *comm, const char *path);

/* NULL, or a sentence if the profile was made on fewer ranks, with other ranks to a host, or on another MPI
 * or processor. It is the same on all ranks, and lasts until the next profile. */
JUML_API const char *juml_comm_tuning_warning(const juml_comm *comm);

/* COLLECTIVE. Uses one method whatever the size; NULL goes back to the profile. A vector travels in segments
 * of `segment` bytes, several at a time, or whole for 0. Each kind of all-to-all has its own setting. */
JUML_API juml_status juml_comm_set_method(juml_comm *comm, juml_collective collective, const char *method,
                                          int64_t segment);

/* COLLECTIVE. Names the switches above this rank from the top down, such as "hall2.rack7". Ranks are grouped
 * by these and then by host. NULL restores the default: JUML_GROUP, or else SLURM_TOPOLOGY_ADDR less its
 * node. */
JUML_API juml_status juml_comm_set_group(juml_comm *comm, const char *switches);

/* --- What was sent --- */

typedef struct juml_traffic {
    int64_t bytes, messages;
} juml_traffic;

/* What this rank has sent to rank `to`. The MPI library does not tell what its own collectives send, so those
 * count as the textbook's method would send them. */
JUML_API juml_traffic juml_comm_traffic(const juml_comm *comm, int to);

#endif

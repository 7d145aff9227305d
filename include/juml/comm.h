/* The communication layer. It needs MPI alone, and serves any MPI program. */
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

/* COLLECTIVE over `parent`, which is duplicated. MPI is running. */
JUML_API juml_status juml_comm_create(MPI_Comm parent, juml_comm **comm);

/* COLLECTIVE. */
JUML_API void juml_comm_destroy(juml_comm *comm);

JUML_API int juml_comm_rank(const juml_comm *comm);
JUML_API int juml_comm_ranks(const juml_comm *comm);

/* COLLECTIVE. Makes a local outcome everyone's: if `status` is a failure on any rank, all get the status and
 * the message of the lowest such rank. A failure that these ranks have agreed on passes without a message. */
JUML_API juml_status juml_comm_agree(const juml_comm *comm, juml_status status);

typedef struct juml_traffic {
    int64_t bytes, messages;
} juml_traffic;

/* What this rank has sent to rank `to`. The MPI library does not tell what its own collectives send, so those
 * count as the textbook's method would send them. */
JUML_API juml_traffic juml_comm_traffic(const juml_comm *comm, int to);

#endif

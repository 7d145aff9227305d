/* A context says where work runs: on which ranks, and on what back end on each. */
#ifndef JUML_CONTEXT_H
#define JUML_CONTEXT_H

#include <juml/comm.h>

typedef struct juml_context juml_context;

typedef enum juml_phase { JUML_PHASE_READ = 0, JUML_PHASE_COMPUTE = 1, JUML_PHASE_WRITE = 2 } juml_phase;

/* `done` of at most `total` steps of `task` are over. Returning false on any rank ends the call with
 * JUML_STOPPED; a fit that has a checkpoint first ends its step and saves. */
typedef bool juml_progress_handler(void *user, const char *task, int64_t done, int64_t total);

/* A call is succeeding, but the user should know something. Every rank hears the same warnings. */
typedef void juml_warning_handler(void *user, const char *message);

/* A device of this host, or a back end that has none. The library owns it, and may add fields at the end. */
typedef struct juml_device_info {
    juml_backend backend;
    const char *name;    /* NULL for a back end without devices */
    const char *problem; /* why it cannot be used; NULL if it can */
    bool is_gpu;
    int64_t memory; /* its own, in bytes; 0 for the CPU back end */
} juml_device_info;

/* `device` is valid during the call. */
typedef void juml_device_handler(void *user, const juml_device_info *device);

/* Shows `handler` the devices of every back end. It needs neither a context nor MPI. */
JUML_API void juml_list_devices(juml_device_handler *handler, void *user);

/* COLLECTIVE over `comm`, which is duplicated; no other communicator is touched. If MPI is not running, this
 * starts it and finalises it when the program exits with status 0. Ranks may ask for different back ends, and
 * those of one host take its devices in turn. */
JUML_API juml_status juml_context_create(juml_backend backend, MPI_Comm comm, juml_context **context);

/* COLLECTIVE. The same for other languages than C. `comm` is a Fortran handle, as mpi4py's py2f() gives, or
 * one of these two, for which MPI need not be running. */
#define JUML_COMM_WORLD (INT64_C(1) << 32)
#define JUML_COMM_SELF (INT64_C(2) << 32)
JUML_API juml_status juml_context_create_foreign(juml_backend backend, int64_t comm, juml_context **context);

/* COLLECTIVE. */
JUML_API void juml_context_destroy(juml_context *context);

JUML_API int juml_context_rank(const juml_context *context);
JUML_API int juml_context_ranks(const juml_context *context);

/* The context's own, through which all its messages go. */
JUML_API juml_comm *juml_context_comm(juml_context *context);

/* This rank's back end; never JUML_BACKEND_GPU, which stands for one of the others. */
JUML_API juml_backend juml_context_backend(const juml_context *context);

/* The name of this rank's device; on the CPU, of the instruction set in use. */
JUML_API const char *juml_context_device(const juml_context *context);

/* COLLECTIVE. Data that is read from now on is dealt to the ranks in proportion to their weights. A rank may
 * pass 0, but not all. Results do not depend on the weights. */
JUML_API juml_status juml_context_set_weight(juml_context *context, double weight);

/* COLLECTIVE. Sets each rank's weight to its speed, which it measures in a fraction of a second. */
JUML_API juml_status juml_context_measure_weights(juml_context *context);

/* The fraction of the rows that a rank is dealt. */
JUML_API double juml_context_share(const juml_context *context, int rank);

/* This rank's threads: OMP_NUM_THREADS if that is set, else its part of the host's cores. */
JUML_API int juml_context_threads(const juml_context *context);

/* COLLECTIVE; ranks may pass different numbers. 0 restores the default. */
JUML_API juml_status juml_context_set_threads(juml_context *context, int threads);

/* COLLECTIVE. Data that does not fit in `bytes` on a rank is streamed from its file, and what is kept for
 * each of its rows goes to scratch files. A call that needs its rows in memory refuses them before it reads.
 * 0 restores the default, the rank's part of the host's or the control group's memory. */
JUML_API juml_status juml_context_set_memory(juml_context *context, int64_t bytes);

/* COLLECTIVE. From now on DBSCAN gives neighbouring regions to ranks that are near one another; its results
 * stay the same. The arguments are rank 0's, as in topology.h. A NULL description stands for JUML_TOPOLOGY,
 * and NULL hosts then stand for JUML_HOSTS; that is the default. */
JUML_API juml_status juml_context_set_topology(juml_context *context, const char *description,
                                               const char *hosts);

/* The cores of this rank's host that the launcher could use, but bound no rank to. */
JUML_API int juml_context_idle_cores(const juml_context *context);

/* Handlers run on the calling thread. NULL, the default, is silence. */
JUML_API void juml_context_on_progress(juml_context *context, juml_progress_handler *handler, void *user);
JUML_API void juml_context_on_warning(juml_context *context, juml_warning_handler *handler, void *user);

/* Tells the context's warning handler. Call it on all ranks alike. */
JUML_API void juml_warn(juml_context *context, const char *format, ...) JUML_PRINTF(2);

/* The wall time that this rank has spent in a phase since the context was made. */
JUML_API double juml_context_seconds(const juml_context *context, juml_phase phase);

/* The library owns it, and may add fields at the end. */
typedef struct juml_cost {
    const char *phase;
    double seconds;
    double waiting; /* those of them spent in communication, or waiting for it */
    juml_traffic sent;
} juml_cost;

/* From now on, tells the steps of algorithms apart and times communication. Not from within a handler. */
JUML_API void juml_context_start_profile(juml_context *context);

/* This rank's cost of one of a profile's phases, valid until the next call with the context; NULL past the
 * last. All ranks list the same phases, which do not overlap. Later versions may list others. */
JUML_API const juml_cost *juml_context_cost(juml_context *context, int index);

/* COLLECTIVE. Makes a local outcome everyone's: if `status` is a failure on any rank, all get the status and
 * the message of the lowest such rank. `status` comes from a juml call or from juml_fail().
 *
 * Every collective call begins with this agreement. So a rank that fails by itself may skip the collective
 * calls that follow and come straight here, and the others fail in the call that they are in. */
JUML_API juml_status juml_context_agree(juml_context *context, juml_status status);

#endif

/* What the probes share. A probe is collective over its `comm`, leaves no message unreceived, and writes down
 * what it found. Only rank 0's notes count. */
#ifndef JUML_MACHINE_DOCTOR_PROBE_H
#define JUML_MACHINE_DOCTOR_PROBE_H

#include "context/context.h"

#include <juml/doctor.h>

#define JUML_TRY_MPI(call) JUML_TRY(juml_mpi_check(call))

enum { PROBE_BUFFER = 8 << 20, PROBE_LARGE = 1 << 20, PROBE_MOST_FACTS = 8 };
enum { TAG_NOTE, TAG_PAYLOAD };

typedef struct probe {
    const juml_context *context;
    const juml_comm *comm; /* all ranks, or the pair: rank 0 and a distant one, if there is another */
    const juml_comm *host;
    int near, far;   /* of all ranks, the first other on rank 0's host and the first elsewhere; or 0 */
    double patience; /* the seconds after which an operation that has not ended is taken to wait */
    void *outgoing, *incoming; /* PROBE_BUFFER bytes each */

    /* What the steps of a trial share. */
    int bytes;
    MPI_Request request;
    MPI_Win window;

    juml_fact facts[PROBE_MOST_FACTS];
    int fact_count;
    char meaning[512];
} probe;

typedef juml_status probe_step(probe *self);

probe_step juml_probe_eager_limit, juml_probe_tag_bound, juml_probe_large_count;       /* messages.c */
probe_step juml_probe_fairness, juml_probe_bsend, juml_probe_cancel;                   /* queues.c */
probe_step juml_probe_async_progress, juml_probe_passive_rma;                          /* progress.c */
probe_step juml_probe_collective_sync, juml_probe_reduction_order, juml_probe_reorder; /* collectives.c */
probe_step juml_probe_thread_level, juml_probe_wtime;                                  /* clocks.c */
probe_step juml_probe_binding, juml_probe_oversubscription, juml_probe_devices;        /* hosts.c */
probe_step juml_probe_parallel_io;                                                     /* storage.c */

/* --- finding.c --- */

/* A NAN or a NULL is unknown. The name and the word outlive the probe. */
void juml_probe_number(probe *self, const char *name, juml_fact_type type, double number);
void juml_probe_word(probe *self, const char *name, const char *word);

/* Adds to the meaning. */
void juml_probe_say(probe *self, const char *format, ...) JUML_PRINTF(2);

/* --- meeting.c. These sleep while they wait, so that ranks that share a core let each other run. --- */

void juml_probe_rest(double seconds);

/* Gives up after `seconds`, and leaves the request active. */
juml_status juml_probe_await_for(MPI_Request *request, double seconds, MPI_Status *status);
juml_status juml_probe_await(MPI_Request *request, MPI_Status *status);
juml_status juml_probe_barrier(const juml_comm *comm);

/* Starts a send of `outgoing`, or a receive into `incoming`, with TAG_PAYLOAD. */
juml_status juml_probe_post_send(const probe *self, int to, int bytes, MPI_Request *request);
juml_status juml_probe_post_receive(const probe *self, int from, int bytes, MPI_Request *request);
juml_status juml_probe_receive(const probe *self, int from, int bytes);

/* Rank `to` gets rank `from`'s `*note`. Other ranks do nothing, and so does a rank that is both. */
juml_status juml_probe_pass(const probe *self, int from, int to, double *note);

/* Notes go to and fro, after which MPI has had its chance to deliver all that the two had posted. */
juml_status juml_probe_settle(const probe *self, int one, int other);

/* --- waiting.c. Whether one rank's `task` ends without another's help. The help always comes in the end. ---
 */

typedef struct probe_trial {
    probe_step *task;
    probe_step *before; /* the other's, for juml_probe_ends_alone(); may be NULL */
    probe_step *help;   /* the other's; may be NULL */
} probe_trial;

/* Rank `late` keeps calling MPI, but holds back its help. Any third rank helps at once. */
juml_status juml_probe_ends_early(probe *self, const probe_trial *trial, int eager, int late, double *ends);

/* Rank 0 has the task, while rank 1 of the pair makes no MPI call. NAN if the host was too busy to tell. */
juml_status juml_probe_ends_alone(probe *self, const probe_trial *trial, double *ends);

#endif

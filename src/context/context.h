/* The inside of a context. */
#ifndef JUML_CONTEXT_CONTEXT_H
#define JUML_CONTEXT_CONTEXT_H

#include "backend/kernels.h"
#include "comm/comm.h"
#include "context/host.h"
#include "context/phases.h"
#include "mapping/site.h"

#include <juml/blocks.h>
#include <juml/context.h>

typedef struct juml_progress {
    const char *task;
    int64_t done, total;
} juml_progress;

struct juml_context {
    juml_comm comm;
    juml_device *device;
    juml_host_share host; /* the defaults */
    int threads;
    int64_t memory;
    _Atomic int64_t held; /* of that, by store.h */
    double *weights;      /* size + 1 running totals of the ranks' weights; NULL if they are equal */
    int64_t tile_rows;    /* a multiple of JUML_SEED_BLOCK; tests lower it */

    juml_site site; /* on the network; see juml_context_find_site() */
    bool has_sought_site;

    /* In a search, the rows of its last fit; else 0. Defaults follow these, and neither a fold's rows nor a
     * team's ranks. */
    int64_t searched_rows;

    juml_progress_handler *on_progress;
    void *progress_user;
    juml_progress progress;              /* of the fit whose step is under way; else zeros */
    bool defers_stops, is_asked_to_stop; /* a fit with checkpoints stops only between two steps */
    juml_warning_handler *on_warning;
    void *warning_user;

    juml_phase phase;
    juml_accounts accounts;
};

/* Tells the progress handler, which may stop this rank. */
juml_status juml_context_progress(juml_context *context, const char *task, int64_t done, int64_t total);

/* Local. For a long step of a fit: repeats `progress`, so that the handler need not wait to stop it. */
juml_status juml_context_linger(juml_context *context);

/* Like juml_context_afford_whole(), for what shrinks with the rank's share of the rows. */
juml_status juml_context_afford(const juml_context *context, double bytes, const char *what);

/* Deals `rows` to the ranks as size + 1 offsets. */
void juml_context_partition(const juml_context *context, int64_t rows, int64_t *offsets);

/* COLLECTIVE. Makes `site` valid: if no topology was set, it follows the environment. */
juml_status juml_context_find_site(juml_context *context);

#endif

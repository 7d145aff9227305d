/* The table of probes, and the loop that runs them. */
#include "base/memory.h"
#include "comm/traffic.h"
#include "machine/doctor/probe.h"

#include <limits.h>
#include <math.h>
#include <string.h>

typedef enum cast { ALL_RANKS, PAIR } cast;

static const struct {
    const char *name;
    probe_step *run;
    cast cast;
    int ranks_needed;
} probes[] = {
    {"eager_limit", juml_probe_eager_limit, ALL_RANKS, 2},
    {"async_progress", juml_probe_async_progress, PAIR, 2},
    {"collective_sync", juml_probe_collective_sync, ALL_RANKS, 2},
    {"reduction_order", juml_probe_reduction_order, ALL_RANKS, 3},
    {"any_source_fairness", juml_probe_fairness, ALL_RANKS, 2},
    {"bsend", juml_probe_bsend, PAIR, 2},
    {"cancel", juml_probe_cancel, PAIR, 2},
    {"tag_bound", juml_probe_tag_bound, PAIR, 1},
    {"large_count", juml_probe_large_count, PAIR, 1},
    {"thread_level", juml_probe_thread_level, PAIR, 1},
    {"wtime", juml_probe_wtime, ALL_RANKS, 2},
    {"passive_rma", juml_probe_passive_rma, PAIR, 2},
    {"reorder", juml_probe_reorder, ALL_RANKS, 4},
    {"binding", juml_probe_binding, ALL_RANKS, 1},
    {"oversubscription", juml_probe_oversubscription, ALL_RANKS, 1},
    {"devices", juml_probe_devices, ALL_RANKS, 1},
    {"parallel_io", juml_probe_parallel_io, ALL_RANKS, 2},
};

enum { PROBES = sizeof probes / sizeof *probes };

typedef struct examination {
    juml_comm all, pair, host; /* its own, so that no tag or wildcard meets another's messages */
    bool is_in_pair;
    probe blank;
} examination;

const char *juml_doctor_probe_name(int index)
{
    return index >= 0 && index < PROBES ? probes[index].name : NULL;
}

static juml_status choose(const char *const *names, int count, uint64_t *chosen)
{
    if (count < 0 || (count > 0 && !names))
        return juml_fail(JUML_ERROR_ARGUMENT, "juml_doctor was given no list of %d names", count);
    for (int i = 0; i < PROBES && count == 0; i++)
        *chosen |= (uint64_t)(probes[i].run != juml_probe_large_count) << i;
    for (int n = 0; n < count; n++) {
        int i = 0;
        while (i < PROBES && (!names[n] || strcmp(probes[i].name, names[n]) != 0))
            i++;
        if (i == PROBES)
            return juml_fail(JUML_ERROR_ARGUMENT, "there is no probe '%s'", names[n] ? names[n] : "");
        *chosen |= UINT64_C(1) << i;
    }
    return JUML_OK;
}

static juml_status find_peers(examination *self)
{
    const int rank = self->all.rank;
    int first_of_host = rank;
    JUML_TRY(juml_comm_allreduce(&self->host, &first_of_host, 1, MPI_INT, MPI_MIN));
    int peers[] = {first_of_host == 0 && rank > 0 ? rank : INT_MAX, first_of_host > 0 ? rank : INT_MAX};
    JUML_TRY(juml_comm_allreduce(&self->all, peers, 2, MPI_INT, MPI_MIN));
    self->blank.near = peers[0] == INT_MAX ? 0 : peers[0];
    self->blank.far = peers[1] == INT_MAX ? 0 : peers[1];
    self->is_in_pair = rank == 0 || rank == (self->blank.far ? self->blank.far : self->blank.near);
    return juml_comm_split(&self->all, self->is_in_pair, &self->pair);
}

/* A slow network and a busy host both stretch a large broadcast. The first also makes the connections. */
static juml_status set_patience(examination *self)
{
    enum { ROUNDS = 3 };
    double start = 0, *patience = &self->blank.patience;
    for (int round = -1; round < ROUNDS; round++) {
        MPI_Request request = MPI_REQUEST_NULL;
        if (round == 0)
            start = MPI_Wtime();
        juml_count_broadcast(&self->all, PROBE_LARGE, 0);
        JUML_TRY_MPI(MPI_Ibcast(self->blank.incoming, PROBE_LARGE, MPI_BYTE, 0, self->all.mpi, &request));
        JUML_TRY(juml_probe_await(&request, MPI_STATUS_IGNORE));
        JUML_TRY(juml_probe_barrier(&self->all));
    }
    *patience = fmin(0.06 + 4 * (MPI_Wtime() - start) / ROUNDS, 2);
    return juml_comm_allreduce(&self->all, patience, 1, MPI_DOUBLE, MPI_MAX);
}

static juml_status prepare(examination *self, const juml_context *context)
{
    probe *blank = &self->blank;
    *blank = (probe){.context = context, .host = &self->host};
    JUML_TRY(juml_comm_split(&context->comm, 0, &self->all));
    JUML_TRY(juml_comm_open_host(&self->all, &self->host));
    blank->outgoing = juml_allocate(PROBE_BUFFER, 1);
    blank->incoming = juml_allocate(PROBE_BUFFER, 1);
    JUML_TRY(juml_comm_agree(&self->all, blank->outgoing && blank->incoming ? JUML_OK : JUML_ERROR_MEMORY));
    JUML_TRY(find_peers(self));
    return set_patience(self);
}

static juml_status run_probe(const examination *self, int index, juml_finding_handler *handler, void *user)
{
    probe work = self->blank;
    work.comm = probes[index].cast == PAIR ? &self->pair : &self->all;
    const juml_status status =
        probes[index].cast == PAIR && !self->is_in_pair ? JUML_OK : probes[index].run(&work);
    JUML_TRY(juml_probe_barrier(&self->all)); /* the ranks without a part sleep here, and would spin below */
    JUML_TRY(juml_comm_agree(&self->all, status));
    if (self->all.rank == 0 && handler)
        handler(user, &(juml_finding){.probe = probes[index].name,
                                      .meaning = work.meaning,
                                      .facts = work.facts,
                                      .fact_count = work.fact_count,
                                      .ranks_needed = probes[index].ranks_needed});
    return JUML_OK;
}

static juml_status examine(examination *self, juml_context *context, uint64_t chosen,
                           juml_finding_handler *handler, void *user)
{
    JUML_TRY(juml_comm_require_same(&context->comm, chosen, "the probes to run"));
    JUML_TRY(prepare(self, context));
    for (int i = 0; i < PROBES; i++) {
        if (!(chosen >> i & 1))
            continue;
        JUML_TRY(run_probe(self, i, handler, user));
        JUML_TRY(juml_comm_agree(&self->all, juml_context_progress(context, "probing", i + 1, PROBES)));
    }
    return JUML_OK;
}

juml_status juml_doctor(juml_context *context, const char *const *names, int count,
                        juml_finding_handler *handler, void *user)
{
    if (!context)
        return juml_fail(JUML_ERROR_ARGUMENT, "%s was given NULL", __func__);
    examination self = {0};
    uint64_t chosen = 0;
    juml_status status = choose(names, count, &chosen);
    if (status == JUML_OK)
        status = examine(&self, context, chosen, handler, user);
    status = juml_context_agree(context, status);
    juml_comm_close(&self.pair);
    juml_comm_close(&self.host);
    juml_comm_close(&self.all);
    free(self.blank.outgoing);
    free(self.blank.incoming);
    return status;
}

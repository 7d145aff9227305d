/* The all-to-all as it is called. At a check, the ranks compare what they are about to send and how long
 * their last run took, within the agreement that they would make anyway. From that each derives the same
 * method. */
#include "comm/exchange.h"

#include "base/hash.h"
#include "base/integers.h"
#include "base/memory.h"
#include "comm/state.h"

#include <inttypes.h>
#include <limits.h>

enum {
    RUNS_BETWEEN_CHECKS = 128,
    RUNS_ON_TRUST = 32, /* a profile's method is not put on trial for a pattern that comes only a few times */
    SPARSE_SHARE = 4
};
enum { PEERS, LONGEST, REACH, NEGATED_BLOCK, HAS_SHORT, NANOSECONDS };

static void describe(const juml_alltoall *self, const void *outgoing, int64_t *words)
{
    const juml_comm *comm = self->comm;
    const int64_t items = self->sent[0].count, limit = juml_relay_limit(comm->size);
    bool is_uniform = true;
    for (int rank = 0; rank < comm->size; rank++) {
        const juml_span out = self->sent[rank], in = self->received[rank];
        const int64_t travelling = rank == comm->rank ? 0 : juml_bytes_for(self, outgoing, rank);
        words[PEERS] += travelling > 0;
        words[HAS_SHORT] |= travelling > 0 && travelling <= limit;
        words[LONGEST] = juml_max(words[LONGEST], out.count * self->size);
        words[REACH] = juml_max(
            words[REACH],
            juml_max(out.count ? out.first + out.count : 0, in.count ? in.first + in.count : 0) * self->size);
        is_uniform &= out.count == items && out.first == rank * items && in.first == out.first;
    }
    words[NEGATED_BLOCK] = is_uniform ? -items * self->size : 0;
    words[NANOSECONDS] = (int64_t)(comm->state->habits.seconds * 1e9);
}

static juml_collective kind_of(const juml_alltoall *self)
{
    return self->pattern.peers * SPARSE_SHARE <= self->comm->size ? JUML_SPARSE_ALLTOALL : JUML_ALLTOALL;
}

static bool can_run(const juml_alltoall *self, int method)
{
    return method != 0 ||
           (self->pattern.reach <= INT_MAX && self->pattern.longest <= self->comm->message_limit);
}

static unsigned find_candidates(const juml_alltoall *self)
{
    const int ranks = self->comm->size;
    unsigned candidates = 0;
    for (int method = 0; juml_method_at(JUML_ALLTOALL, method); method++) {
        const juml_scheme scheme = juml_method_at(JUML_ALLTOALL, method)->scheme;
        const bool is_pointless = juml_relay_dimensions(scheme, ranks) > 0 &&
                                  !(self->pattern.has_short && juml_relay_is_distinct(scheme, ranks));
        candidates |= (unsigned)(can_run(self, method) && !is_pointless) << method;
    }
    return candidates;
}

static int64_t magnitude(int64_t count)
{
    return count > 0 ? 64 - __builtin_clzll((uint64_t)count) : 0;
}

/* Patterns within a factor of two count as one. */
static uint64_t key_of(const juml_alltoall *self, bool is_blocking)
{
    const juml_pattern *pattern = &self->pattern;
    const int64_t traits[] = {magnitude(pattern->peers), magnitude(pattern->longest),
                              magnitude(pattern->reach), pattern->is_uniform,
                              self->is_census,           is_blocking};
    return juml_hash_words(JUML_HASH_START, traits, JUML_LENGTH(traits));
}

/* That of the rules. Where MPI's counts cannot hold the blocks, the sparse method stands in. */
static int preferred(const juml_alltoall *self)
{
    const juml_rules *rules = &self->comm->state->rules;
    const int method = juml_rules_choose(rules, kind_of(self), self->pattern.longest, false).method;
    const bool is_guided = rules->fitting > 0 || rules->is_forced[kind_of(self)];
    return can_run(self, method) && (is_guided || !rules->is_placed) ? method : JUML_SPARSE_METHOD;
}

void juml_comm_expect_placed(const juml_comm *comm)
{
    comm->state->rules.is_placed = true;
}

static juml_status compare(juml_alltoall *self, const void *outgoing)
{
    int64_t words[JUML_AGREED_WORDS] = {0};
    JUML_TRY(juml_queue_finish(self->comm)); /* the timed run may be among them */
    describe(self, outgoing, words);
    JUML_TRY(juml_comm_agree_on(self->comm, JUML_OK, words));
    juml_habits_learn(&self->comm->state->habits, words[NANOSECONDS]);
    self->pattern = (juml_pattern){words[PEERS], words[LONGEST], words[REACH],
                                   -words[NEGATED_BLOCK] == words[LONGEST], words[HAS_SHORT]};
    return JUML_OK;
}

static bool is_forced(const juml_alltoall *self)
{
    return self->comm->state->rules.is_forced[kind_of(self)];
}

static bool is_check_due(const juml_alltoall *self)
{
    return self->runs == 0 || (self->runs >= self->next_check && !is_forced(self));
}

static void choose(juml_alltoall *self, bool is_blocking)
{
    const int first = preferred(self);
    const juml_rules *rules = &self->comm->state->rules;
    bool is_settled = false;
    self->method = juml_habits_choose(
        &self->comm->state->habits, key_of(self, is_blocking), find_candidates(self) | 1U << first, first,
        rules->fitting > 0 || rules->is_placed ? RUNS_ON_TRUST : 0, &is_settled);
    self->next_check = self->runs + (is_settled ? RUNS_BETWEEN_CHECKS : 1);
}

static juml_status run(juml_alltoall *self, const void *outgoing, void *incoming, juml_request *request)
{
    const juml_comm *comm = self->comm;
    juml_operation operation = {.advance = juml_transfer_advance,
                                .is_blocking = !request,
                                .exchange = self,
                                .outgoing = outgoing,
                                .values = incoming};
    JUML_TRY(juml_queue_admit(comm));
    const bool checks = is_check_due(self);
    if (checks)
        JUML_TRY(compare(self, outgoing));
    operation.is_timed = checks && !is_forced(self) && comm->size > 1;
    if (operation.is_timed)
        choose(self, !request);
    else if (is_forced(self) || comm->size == 1)
        self->method = comm->size == 1 && !is_forced(self) ? JUML_SPARSE_METHOD : preferred(self);
    operation.variant.method = self->method;
    const juml_status status =
        juml_transfer_prepare(comm, juml_method_at(JUML_ALLTOALL, self->method)->scheme);
    if (status != JUML_OK) {
        comm->state->habits.timed = 0;
        self->next_check = 0;
        return status;
    }
    self->runs++;
    return juml_queue_submit(comm, &operation, request);
}

/* --- For the library: once --- */

juml_status juml_exchange_spans(const juml_comm *comm, const void *outgoing, const juml_span *sent,
                                void *incoming, const juml_span *received, int64_t size)
{
    juml_alltoall once = {.comm = comm, .sent = sent, .received = received, .size = size};
    return run(&once, outgoing, incoming, NULL);
}

/* One item for each rank if `counts` is NULL. */
static const juml_span *end_to_end(const int64_t *counts, int ranks, juml_span *spans)
{
    int64_t first = 0;
    for (int rank = 0; rank < ranks; first += spans[rank++].count)
        spans[rank] = (juml_span){first, counts ? counts[rank] : 1};
    return spans;
}

static juml_status run_once(juml_alltoall once, const void *outgoing, const int64_t *send_counts,
                            void *incoming, const int64_t *receive_counts)
{
    juml_span *spans = NULL;
    JUML_TRY(JUML_NEW(spans, 2 * (int64_t)once.comm->size));
    once.sent = end_to_end(send_counts, once.comm->size, spans);
    once.received = end_to_end(receive_counts, once.comm->size, spans + once.comm->size);
    const juml_status status = run(&once, outgoing, incoming, NULL);
    free(spans);
    return status;
}

juml_status juml_exchange_items(const juml_comm *comm, const void *outgoing, const int64_t *send_counts,
                                void *incoming, const int64_t *receive_counts, int64_t size)
{
    return run_once((juml_alltoall){.comm = comm, .size = size}, outgoing, send_counts, incoming,
                    receive_counts);
}

juml_status juml_comm_alltoall(const juml_comm *comm, const void *outgoing, int size, void *incoming)
{
    return juml_exchange_items(comm, outgoing, NULL, incoming, NULL, size);
}

juml_status juml_exchange_counts(const juml_comm *comm, const int64_t *send_counts, int64_t *receive_counts)
{
    return run_once((juml_alltoall){.comm = comm, .size = sizeof *send_counts, .is_census = true},
                    send_counts, NULL, receive_counts, NULL);
}

/* --- For users: any number of times --- */

static juml_status check_counts(const juml_comm *comm, const int64_t *counts, size_t size)
{
    int64_t items = 0, bytes = 0;
    for (int rank = 0; rank < comm->size; rank++)
        if (counts[rank] < 0 || __builtin_add_overflow(items, counts[rank], &items) ||
            __builtin_mul_overflow(items, size, &bytes))
            return juml_fail(JUML_ERROR_ARGUMENT,
                             "rank %d cannot exchange %" PRId64 " items of %zu bytes with rank %d",
                             comm->rank, counts[rank], size, rank);
    return JUML_OK;
}

static juml_status create(const juml_comm *comm, const int64_t *send_counts, size_t size,
                          int64_t *receive_counts, juml_alltoall **made)
{
    JUML_TRY(check_counts(comm, send_counts, size));
    JUML_TRY(juml_comm_require_same(comm, size, "the size of an item"));
    *made = juml_allocate(1, sizeof **made + 2 * (size_t)comm->size * sizeof(juml_span));
    if (!*made)
        return JUML_ERROR_MEMORY;
    juml_span *spans = (juml_span *)(*made + 1);
    JUML_TRY(juml_exchange_counts(comm, send_counts, receive_counts));
    JUML_TRY(check_counts(comm, receive_counts, size));
    **made = (juml_alltoall){.comm = comm,
                             .sent = end_to_end(send_counts, comm->size, spans),
                             .received = end_to_end(receive_counts, comm->size, spans + comm->size),
                             .size = (int64_t)size};
    return JUML_OK;
}

juml_status juml_alltoall_create(const juml_comm *comm, const int64_t *send_counts, size_t item_size,
                                 int64_t *receive_counts, juml_alltoall **exchange)
{
    if (!comm)
        return juml_null_argument(__func__);
    juml_alltoall *made = NULL;
    const bool is_complete = send_counts && receive_counts && exchange;
    const juml_status status =
        juml_comm_agree(comm, !is_complete ? juml_null_argument(__func__)
                              : send_counts == receive_counts
                                  ? juml_fail(JUML_ERROR_ARGUMENT, "the two lists of counts are one array")
                                  : create(comm, send_counts, item_size, receive_counts, &made));
    if (status != JUML_OK)
        free(made);
    if (exchange)
        *exchange = status == JUML_OK ? made : NULL;
    return status;
}

void juml_alltoall_destroy(juml_alltoall *exchange)
{
    if (exchange)
        (void)juml_queue_finish(exchange->comm); /* a run that is under way needs it */
    free(exchange);
}

static uintptr_t bytes_in_all(const juml_alltoall *self, const juml_span *spans)
{
    const juml_span last = spans[self->comm->size - 1];
    return (uintptr_t)((last.first + last.count) * self->size);
}

static juml_status check_arrays(const juml_alltoall *self, const void *outgoing, const void *incoming)
{
    const uintptr_t out = (uintptr_t)outgoing, sent = bytes_in_all(self, self->sent);
    const uintptr_t in = (uintptr_t)incoming, received = bytes_in_all(self, self->received);
    if ((sent > 0 && !outgoing) || (received > 0 && !incoming))
        return juml_fail(JUML_ERROR_ARGUMENT, "rank %d gave the exchange NULL for an array that has items",
                         self->comm->rank);
    if (sent > 0 && received > 0 && out < in + received && in < out + sent)
        return juml_fail(JUML_ERROR_ARGUMENT, "the two arrays of the exchange overlap on rank %d",
                         self->comm->rank);
    return JUML_OK;
}

/* A mistake shows as a rule on the first run, in which the other ranks are there to hear of it. */
static juml_status check_and_run(juml_alltoall *self, const void *outgoing, void *incoming,
                                 juml_request *request)
{
    const juml_status status = check_arrays(self, outgoing, incoming);
    if (status != JUML_OK)
        return is_check_due(self) ? juml_comm_agree(self->comm, status) : status;
    return run(self, outgoing, incoming, request);
}

juml_status juml_alltoall_run(juml_alltoall *exchange, const void *outgoing, void *incoming)
{
    return exchange ? check_and_run(exchange, outgoing, incoming, NULL) : juml_null_argument(__func__);
}

juml_status juml_alltoall_begin(juml_alltoall *exchange, const void *outgoing, void *incoming,
                                juml_request *request)
{
    return exchange && request ? check_and_run(exchange, outgoing, incoming, request)
                               : juml_null_argument(__func__);
}

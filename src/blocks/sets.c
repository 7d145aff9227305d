/* Union-find across ranks.
 *
 * An element's parent is never greater than itself, so it lies on the same rank or on a lower one. Each rank
 * counts from its own first element, which makes a parent on a lower rank negative. The top of an element is
 * its last ancestor on its own rank: either the root of its set, or tied to a lower rank.
 *
 * A pair is streamed to the holder of its greater element. If the two are tied to different elements of lower
 * ranks, those are a new pair. So pairs only move down the ranks, and their number never grows. */
#include <juml/sets.h>

#include "base/hash.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/union_find.h"
#include "blocks/sort/keyed.h"
#include "comm/route.h"
#include "context/context.h"

#include <juml/stream.h>

#include <inttypes.h>
#include <string.h>

enum { BLOCK = 2048, LEAST_TRAFFIC = 1 << 20, LEAST_BACKLOG = 1 << 24, REMEMBERED = 1 << 12 };

struct juml_sets {
    juml_context *context;
    int64_t *offsets;
    int64_t first, count;
    juml_parent *parents;
    juml_stream *stream; /* of pairs */
    bool is_broken;      /* pairs were lost on their way, and earlier unions with them */
};

static juml_stream_handler take_pair;

static int threads_for(const juml_sets *sets, int64_t work)
{
    return work > (int64_t)4 * BLOCK ? sets->context->threads : 1;
}

static juml_status create(juml_context *context, int64_t count, juml_sets **made)
{
    if (count < 0)
        return juml_fail(JUML_ERROR_ARGUMENT, "a rank cannot hold %" PRId64 " elements", count);
    JUML_TRY(juml_context_afford(context, (double)count * sizeof(juml_parent), "the sets"));
    JUML_TRY(JUML_NEW(*made, 1));
    juml_sets *sets = *made;
    *sets = (juml_sets){.context = context, .count = count};
    JUML_TRY(JUML_NEW(sets->offsets, context->comm.size + 1));
    JUML_TRY(JUML_NEW(sets->parents, count));
    JUML_TRY(juml_comm_offsets(&context->comm, count, sets->offsets));
    sets->first = sets->offsets[context->comm.rank];
#pragma omp parallel for num_threads(threads_for(sets, count))
    for (int64_t element = 0; element < count; element++)
        juml_set_parent(sets->parents, element, element);
    const juml_stream_options options = {.size = sizeof options,
                                         .backlog = juml_max(context->memory, LEAST_BACKLOG)};
    return juml_stream_create(&context->comm, 2 * sizeof(int64_t), take_pair, &options, &sets->stream);
}

juml_status juml_sets_create(juml_context *context, int64_t count, juml_sets **sets)
{
    juml_sets *made = NULL;
    const juml_status status = juml_context_agree(context, context && sets ? create(context, count, &made)
                                                                           : juml_null_argument(__func__));
    if (status != JUML_OK)
        juml_sets_destroy(made);
    if (sets)
        *sets = status == JUML_OK ? made : NULL;
    return status;
}

void juml_sets_destroy(juml_sets *sets)
{
    if (!sets)
        return;
    juml_stream_destroy(sets->stream);
    free(sets->offsets);
    free((void *)sets->parents);
    free(sets);
}

int64_t juml_sets_first(const juml_sets *sets)
{
    return sets->first;
}

static juml_status require_whole(const juml_sets *sets)
{
    return sets->is_broken
               ? juml_fail(JUML_ERROR_ARGUMENT, "the sets are incomplete, since uniting them failed")
               : JUML_OK;
}

/* All ranks' questions may be bound for one rank. So they go in as many turns as keep each turn's total
 * within what the busiest rank has in hand anyway. */
static juml_status count_turns(const juml_sets *sets, int64_t items, int64_t *turns)
{
    const juml_comm *comm = &sets->context->comm;
    int64_t room = juml_max(juml_max(items, sets->count), juml_min(LEAST_TRAFFIC, comm->message_limit));
    JUML_TRY(juml_comm_allreduce(comm, &room, 1, MPI_INT64_T, MPI_MAX));
    JUML_TRY(juml_comm_allreduce(comm, &items, 1, MPI_INT64_T, MPI_SUM));
    *turns = juml_divide_up(items, room);
    return JUML_OK;
}

static juml_status sort(const juml_sets *sets, juml_keyed *items, int64_t count)
{
    juml_keyed *spare = NULL;
    JUML_TRY(JUML_NEW(spare, count));
    const juml_status status = juml_sort_keyed(items, spare, count, threads_for(sets, count));
    free(spare);
    return status;
}

/* --- The forest of one rank --- */

/* As juml_find_root(), but it stops short of a negative parent. */
static inline int64_t find_top(juml_parent *parents, int64_t element)
{
    for (int64_t parent = juml_parent_of(parents, element); parent != element && parent >= 0;) {
        const int64_t grandparent = juml_parent_of(parents, parent);
        if (grandparent == parent || grandparent < 0)
            return parent;
        juml_set_parent(parents, element, grandparent);
        element = grandparent;
        parent = juml_parent_of(parents, element);
    }
    return element;
}

/* Unites two elements as far as this rank can. False if that leaves the two in `pair` for another rank. */
static inline bool unite_here(juml_parent *parents, int64_t count, int64_t pair[2])
{
    for (int64_t a = pair[0], b = pair[1];;) {
        a = a >= 0 && a < count ? find_top(parents, a) : a;
        b = b >= 0 && b < count ? find_top(parents, b) : b;
        const int64_t greater = juml_max(a, b);
        const int64_t lesser = juml_min(a, b);
        if (a == b)
            return true;
        if (greater < 0 || greater >= count) {
            pair[0] = greater;
            pair[1] = lesser;
            return false;
        }
        int64_t tie = juml_parent_of(parents, greater);
        if (tie >= 0 && tie != greater)
            continue; /* another thread has given it a parent */
        if (tie < 0 && lesser < 0) {
            a = tie;
            b = lesser;
        } else if (atomic_compare_exchange_weak(&parents[greater], &tie, lesser)) {
            if (tie == greater)
                return true;
            a = tie; /* the lesser takes the tie over */
            b = lesser;
        }
    }
}

/* --- Uniting --- */

/* Pairs for other ranks, with one element as the key and the other as the index. */
typedef struct leftovers {
    juml_keyed *pairs;
    int64_t count;
} leftovers;

static void unite_block(juml_sets *sets, const int64_t *pairs, int64_t count, leftovers *left)
{
    juml_keyed found[BLOCK];
    int64_t found_count = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t pair[2] = {pairs[2 * i] - sets->first, pairs[2 * i + 1] - sets->first};
        if (!unite_here(sets->parents, sets->count, pair))
            found[found_count++] = (juml_keyed){(uint64_t)(sets->first + pair[1]), sets->first + pair[0]};
    }
    if (found_count == 0)
        return;
    int64_t place = 0;
#pragma omp atomic capture
    place = left->count += found_count;
    memcpy(left->pairs + place - found_count, found, (size_t)found_count * sizeof *found);
}

/* Sorts by the lesser element and then by the greater, which ends as the key. */
static juml_status drop_repeats(const juml_sets *sets, leftovers *left)
{
    juml_keyed *pairs = left->pairs;
    JUML_TRY(sort(sets, pairs, left->count));
    for (int64_t i = 0; i < left->count; i++)
        pairs[i] = (juml_keyed){(uint64_t)pairs[i].index, (int64_t)pairs[i].key};
    JUML_TRY(sort(sets, pairs, left->count));
    int64_t kept = 0;
    for (int64_t i = 0; i < left->count; i++)
        if (kept == 0 || pairs[i].key != pairs[kept - 1].key || pairs[i].index != pairs[kept - 1].index)
            pairs[kept++] = pairs[i];
    left->count = kept;
    return JUML_OK;
}

/* Local. The caller frees the leftovers, also after a failure. A rank that is alone has none. */
static juml_status unite_locally(juml_sets *sets, const int64_t *pairs, int64_t count, leftovers *left)
{
    *left = (leftovers){0};
    if (sets->context->comm.size > 1)
        JUML_TRY(JUML_NEW(left->pairs, count));
#pragma omp parallel for schedule(guided) num_threads(threads_for(sets, count))
    for (int64_t done = 0; done < count; done += BLOCK)
        unite_block(sets, pairs + 2 * done, juml_min(count - done, BLOCK), left);
    return left->count > 0 ? drop_repeats(sets, left) : JUML_OK;
}

typedef struct merger {
    juml_sets *sets;
    leftovers left;
    int64_t (*passed)[2]; /* some pairs that this rank has passed on, by their hash */
} merger;

static juml_status send_to_holder(juml_stream *stream, const juml_sets *sets, int64_t greater, int64_t lesser)
{
    return juml_stream_send(stream, juml_holder_of(sets->offsets, sets->context->comm.size, greater),
                            (const int64_t[]){greater, lesser});
}

/* Many pairs become the same few as they meet large sets, and need not all go on. */
static juml_status take_pair(juml_stream *stream, void *user, const void *item)
{
    const merger *self = user;
    const juml_sets *sets = self->sets;
    const int64_t *arrived = item;
    int64_t pair[2] = {arrived[0] - sets->first, arrived[1] - sets->first};
    if (unite_here(sets->parents, sets->count, pair))
        return JUML_OK;
    int64_t *known = self->passed[((uint64_t)pair[0] * JUML_HASH_PRIME + (uint64_t)pair[1]) % REMEMBERED];
    if (memcmp(known, pair, sizeof pair) == 0)
        return JUML_OK;
    memcpy(known, pair, sizeof pair);
    return send_to_holder(stream, sets, sets->first + pair[0], sets->first + pair[1]);
}

static juml_status send_leftovers(juml_stream *stream, void *user)
{
    const merger *self = user;
    for (const juml_keyed *pair = self->left.pairs; pair < self->left.pairs + self->left.count; pair++)
        JUML_TRY(send_to_holder(stream, self->sets, (int64_t)pair->key, pair->index));
    return JUML_OK;
}

static juml_status check_pairs(const juml_sets *sets, const int64_t *pairs, int64_t count)
{
    JUML_TRY(require_whole(sets));
    if (count < 0 || count > INT64_MAX / 2 || (count > 0 && !pairs))
        return juml_fail(JUML_ERROR_ARGUMENT, "cannot unite %" PRId64 " pairs%s", count,
                         pairs ? "" : " at NULL");
    const int64_t elements = sets->offsets[sets->context->comm.size];
    int64_t stray = 2 * count;
#pragma omp parallel for reduction(min : stray) num_threads(threads_for(sets, count))
    for (int64_t i = 0; i < 2 * count; i++)
        if ((uint64_t)pairs[i] >= (uint64_t)elements)
            stray = juml_min(stray, i);
    if (stray < 2 * count)
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "pair %" PRId64 " names element %" PRId64 ", but there are %" PRId64 " elements",
                         stray / 2, pairs[stray], elements);
    return JUML_OK;
}

juml_status juml_sets_unite(juml_sets *sets, const int64_t *pairs, int64_t count)
{
    if (!sets)
        return juml_null_argument(__func__);
    JUML_TRY(juml_context_agree(sets->context, check_pairs(sets, pairs, count)));
    merger self = {.sets = sets};
    juml_status status = JUML_NEW(self.passed, REMEMBERED);
    status = status == JUML_OK ? unite_locally(sets, pairs, count, &self.left) : status;
    status = status == JUML_OK ? juml_stream_run(sets->stream, send_leftovers, &self)
                               : juml_context_agree(sets->context, status);
    free(self.left.pairs);
    free((void *)self.passed);
    sets->is_broken = status != JUML_OK;
    return status;
}

/* --- Numbering. An element whose number is not yet known refers to an ancestor instead, as ~ancestor. --- */

typedef struct tally {
    int64_t roots, ties;
} tally;

typedef struct numbering {
    int64_t *numbers;
    tally *before;    /* each block, and then the totals */
    int64_t *offsets; /* of the ranks' sets */
    juml_keyed *tied; /* the tops that lack a number, each with the ancestor that it refers to as its key */
    int64_t tied_count;
    int64_t *questions; /* their different ancestors */
} numbering;

static tally refer_to_tops(juml_sets *sets, int64_t block, int64_t *numbers)
{
    tally found = {0};
    for (int64_t i = block * BLOCK; i < juml_min(sets->count, (block + 1) * BLOCK); i++) {
        const int64_t parent = juml_parent_of(sets->parents, i);
        found.roots += parent == i;
        found.ties += parent < 0;
        numbers[i] = ~(sets->first + (parent < 0 ? parent : find_top(sets->parents, i)));
    }
    return found;
}

static void number_roots(const juml_sets *sets, int64_t block, const numbering *self)
{
    tally next = self->before[block];
    next.roots += self->offsets[sets->context->comm.rank];
    for (int64_t i = block * BLOCK; i < juml_min(sets->count, (block + 1) * BLOCK); i++) {
        const int64_t ancestor = ~self->numbers[i];
        if (ancestor == sets->first + i)
            self->numbers[i] = next.roots++;
        else if (ancestor < sets->first)
            self->tied[next.ties++] = (juml_keyed){(uint64_t)ancestor, i};
    }
}

/* Each tied top takes what its ancestor has: a number, or an ancestor farther on. */
static juml_status jump(const juml_sets *sets, numbering *self)
{
    juml_keyed *tied = self->tied;
    JUML_TRY(sort(sets, tied, self->tied_count));
    int64_t count = 0;
    for (int64_t i = 0; i < self->tied_count; i++)
        if (i == 0 || tied[i].key != tied[i - 1].key)
            self->questions[count++] = (int64_t)tied[i].key;
    int64_t turns = 0;
    JUML_TRY(count_turns(sets, count, &turns));
    for (int64_t turn = 0; turn < turns; turn++) {
        int64_t *some = self->questions + juml_cut(count, turns, turn);
        JUML_TRY(juml_comm_look_up(&sets->context->comm, sets->offsets, self->numbers, some,
                                   self->questions + juml_cut(count, turns, turn + 1) - some, some));
    }

    int64_t unknown = 0;
    for (int64_t i = 0, question = 0; i < self->tied_count; i++) {
        const int64_t answer = self->numbers[tied[i].index] = self->questions[question];
        question += i + 1 < self->tied_count && tied[i + 1].key != tied[i].key;
        if (answer < 0)
            tied[unknown++] = (juml_keyed){(uint64_t)~answer, tied[i].index};
    }
    self->tied_count = unknown;
    return JUML_OK;
}

static juml_status number_tops(juml_sets *sets, numbering *self)
{
    const juml_comm *comm = &sets->context->comm;
    const int64_t blocks = juml_divide_up(sets->count, BLOCK);
    JUML_TRY(JUML_NEW(self->before, blocks + 1));
    JUML_TRY(JUML_NEW(self->offsets, comm->size + 1));
#pragma omp parallel for num_threads(threads_for(sets, sets->count))
    for (int64_t block = 0; block < blocks; block++)
        self->before[block + 1] = refer_to_tops(sets, block, self->numbers);
    for (int64_t block = 0; block < blocks; block++) {
        self->before[block + 1].roots += self->before[block].roots;
        self->before[block + 1].ties += self->before[block].ties;
    }

    self->tied_count = self->before[blocks].ties;
    JUML_TRY(JUML_NEW(self->tied, self->tied_count));
    JUML_TRY(JUML_NEW(self->questions, self->tied_count));
    JUML_TRY(juml_comm_offsets(comm, self->before[blocks].roots, self->offsets));
#pragma omp parallel for num_threads(threads_for(sets, sets->count))
    for (int64_t block = 0; block < blocks; block++)
        number_roots(sets, block, self);
    for (;;) {
        bool any_unknown = self->tied_count > 0;
        JUML_TRY(juml_comm_allreduce(comm, &any_unknown, 1, MPI_C_BOOL, MPI_LOR));
        if (!any_unknown)
            return JUML_OK;
        JUML_TRY(jump(sets, self));
    }
}

static juml_status number(juml_sets *sets, numbering *self, int64_t *set_count)
{
    JUML_TRY(require_whole(sets));
    JUML_TRY(number_tops(sets, self));
    int64_t *numbers = self->numbers;
#pragma omp parallel for num_threads(threads_for(sets, sets->count))
    for (int64_t i = 0; i < sets->count; i++)
        if (numbers[i] < 0)
            numbers[i] = numbers[~numbers[i] - sets->first];
    *set_count = self->offsets[sets->context->comm.size];
    return JUML_OK;
}

juml_status juml_sets_number(juml_sets *sets, int64_t *numbers, int64_t *set_count)
{
    if (!sets)
        return juml_null_argument(__func__);
    numbering self = {0};
    self.numbers = numbers;
    const juml_status status = set_count && (numbers || sets->count == 0) ? number(sets, &self, set_count)
                                                                          : juml_null_argument(__func__);
    free(self.before);
    free(self.offsets);
    free(self.tied);
    free(self.questions);
    return juml_context_agree(sets->context, status);
}

/* A pair is streamed to the holder of its greater element. If the two are tied to different elements of lower
 * ranks, those are a new pair. So pairs only move down the ranks, and their number never grows. */
#include "blocks/sets/sets.h"

#include "base/hash.h"
#include "base/integers.h"
#include "base/memory.h"
#include "comm/route.h"

#include <inttypes.h>
#include <string.h>

enum { REMEMBERED = 1 << 12 };

/* --- Within one rank --- */

/* Unites two elements as far as this rank can. False if that leaves the two in `pair` for another rank. */
static inline bool unite_here(juml_parent *parents, int64_t count, int64_t pair[2])
{
    for (int64_t a = pair[0], b = pair[1];;) {
        a = a >= 0 && a < count ? juml_find_top(parents, a) : a;
        b = b >= 0 && b < count ? juml_find_top(parents, b) : b;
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

/* Pairs for other ranks, with one element as the key and the other as the index. */
typedef struct leftovers {
    juml_keyed *pairs;
    int64_t count;
} leftovers;

static void unite_block(juml_sets *sets, const int64_t *pairs, int64_t count, leftovers *left)
{
    juml_keyed found[JUML_SETS_BLOCK];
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
    JUML_TRY(juml_sets_sort(sets, pairs, left->count));
    for (int64_t i = 0; i < left->count; i++)
        pairs[i] = (juml_keyed){(uint64_t)pairs[i].index, (int64_t)pairs[i].key};
    JUML_TRY(juml_sets_sort(sets, pairs, left->count));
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
#pragma omp parallel for schedule(guided) num_threads(juml_sets_threads(sets, count))
    for (int64_t done = 0; done < count; done += JUML_SETS_BLOCK)
        unite_block(sets, pairs + 2 * done, juml_min(count - done, JUML_SETS_BLOCK), left);
    return left->count > 0 ? drop_repeats(sets, left) : JUML_OK;
}

/* --- Across ranks --- */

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
juml_status juml_sets_take_pair(juml_stream *stream, void *user, const void *item)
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
    JUML_TRY(juml_sets_require_whole(sets));
    if (count < 0 || count > INT64_MAX / 2 || (count > 0 && !pairs))
        return juml_fail(JUML_ERROR_ARGUMENT, "cannot unite %" PRId64 " pairs%s", count,
                         pairs ? "" : " at NULL");
    const int64_t elements = sets->offsets[sets->context->comm.size];
    int64_t stray = 2 * count;
#pragma omp parallel for reduction(min : stray) num_threads(juml_sets_threads(sets, count))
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

/* Sorting on one rank. The items are dealt, in one pass over memory, into buckets that fit the cache and are
 * finished there. A sample shapes the buckets to the keys; one that still is too large is dealt again. */
#include "blocks/sort/items.h"

#include "base/integers.h"
#include "base/memory.h"
#include "blocks/sort/finish.h"
#include "blocks/sort/keyed.h"

#include <omp.h>
#include <string.h>

enum {
    BUCKET_ITEMS = 14000,
    LEAST_BUCKETS = 64,
    MOST_BUCKETS = 4096,
    SAMPLES_PER_BUCKET = 16,
    EVEN_SHARE = 8, /* so many buckets have one that ignores the sample; it bounds the depth for any keys */
    CELL_BITS = 12,
    BITS_IN_CELL = 32 - CELL_BITS,
    FRACTION_BITS = 19,
    ITEMS_PER_THREAD = 1 << 14,
    BATCH = 256,
    PAGE = 4096
};

/* A rising line, straight within each of the equal cells of a range, that gives each position's bucket. */
typedef struct curve {
    juml_range range;
    uint32_t heights[(1 << CELL_BITS) + 1]; /* in buckets, with FRACTION_BITS behind the point */
} curve;

typedef struct workspace {
    juml_range range;
    curve curve;
    int64_t next[MOST_BUCKETS];
    juml_keyed copy[JUML_FINISH_ITEMS]; /* the largest kind */
    uint16_t notes[JUML_FINISH_NOTES * JUML_FINISH_ITEMS];
} workspace;

typedef struct task {
    const juml_kind_of_item *kind;
    const char *from;
    char *to, *spare;
    uint16_t *buckets; /* of each item */
    int64_t count;
    int threads;
    workspace *spaces; /* one for each thread */
} task;

static task part_of(const task *whole, int64_t first, int64_t end)
{
    task part = *whole;
    part.from += first * whole->kind->size;
    part.to += first * whole->kind->size;
    part.spare += first * whole->kind->size;
    part.buckets += first;
    part.count = end - first;
    return part;
}

static task share_of(const task *whole, int thread)
{
    return part_of(whole, juml_cut(whole->count, whole->threads, thread),
                   juml_cut(whole->count, whole->threads, thread + 1));
}

// NOLINTBEGIN(bugprone-macro-parentheses): `thread` is being declared
#define ON_EACH_THREAD(thread)                                                                              \
    _Pragma("omp parallel for num_threads(self->threads) schedule(static, 1)") for (int thread = 0;         \
                                                                                    thread < self->threads; \
                                                                                    thread++)
// NOLINTEND(bugprone-macro-parentheses)

/* --- The curve --- */

static juml_range span_of(juml_range a, juml_range b)
{
    return (juml_range){a.least < b.least ? a.least : b.least,
                        a.greatest > b.greatest ? a.greatest : b.greatest};
}

static juml_range whole_range(const task *self)
{
    ON_EACH_THREAD(thread)
    {
        const task share = share_of(self, thread);
        self->spaces[thread].range = self->kind->range(share.from, share.count);
    }
    juml_range all = self->spaces->range;
    for (int thread = 1; thread < self->threads; thread++)
        all = span_of(all, self->spaces[thread].range);
    return all;
}

/* From anywhere in its stretch of the items, or periodic keys would fool the sample. */
static uint64_t sampled_key(const task *self, int64_t sample, int64_t samples)
{
    const int64_t stride = self->count / samples;
    const uint64_t jitter = (uint64_t)sample * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    return self->kind->key(self->from, sample * stride + (int64_t)(jitter % (uint64_t)stride));
}

static juml_range sampled_range(const task *self, int64_t samples)
{
    juml_range range = {UINT64_MAX, 0};
    for (int64_t i = 0; i < samples; i++) {
        const uint64_t key = sampled_key(self, i, samples);
        range = span_of(range, (juml_range){key, key});
    }
    return range;
}

static void draw_curve(const task *self, juml_range range, int64_t buckets, curve *line)
{
    *line = (curve){.range = range};
    const int64_t samples = buckets * SAMPLES_PER_BUCKET;
    for (int64_t i = 0; i < samples; i++)
        line->heights[(juml_position(range, sampled_key(self, i, samples)) >> BITS_IN_CELL) + 1]++;
    const int64_t cells = (juml_position(range, range.greatest) >> BITS_IN_CELL) + 1;
    const int64_t top = (buckets << FRACTION_BITS) - 1;
    const int64_t per_cell = top / EVEN_SHARE / cells;
    const int64_t per_sample = (top - per_cell * cells) / samples;
    for (int64_t cell = 0; cell < cells; cell++)
        line->heights[cell + 1] =
            (uint32_t)(line->heights[cell] + per_cell + per_sample * line->heights[cell + 1]);
}

static inline uint16_t bucket_at(const curve *line, uint32_t position)
{
    const uint32_t *ends = line->heights + (position >> BITS_IN_CELL);
    const uint64_t along = position & ((1 << BITS_IN_CELL) - 1);
    return (uint16_t)((ends[0] + ((ends[1] - ends[0]) * along >> BITS_IN_CELL)) >> FRACTION_BITS);
}

/* --- Dealing --- */

static void choose_buckets(task share, const curve *line, int64_t *restrict counts)
{
    const int64_t size = share.kind->size;
    uint32_t positions[BATCH];
    for (int64_t first = 0; first < share.count; first += BATCH) {
        const int64_t count = juml_min(BATCH, share.count - first);
        share.kind->locate(share.from + first * size, count, line->range, positions);
        const char *coming = share.from + (first + count) * size;
        uint16_t *restrict buckets = share.buckets + first;
#pragma GCC unroll 4
        for (int64_t i = 0; i < count; i++) {
            __builtin_prefetch(coming + i * size); /* memory works on the next batch meanwhile */
            buckets[i] = bucket_at(line, positions[i]);
            counts[buckets[i]]++;
        }
    }
}

/* Threads that met on a fresh page would each clear one. */
static void touch(char *bytes, int64_t size)
{
    for (int64_t at = 0; at < size; at += PAGE)
        bytes[at] = 0;
}

static void deal(const task *self, int64_t buckets, char *target, int64_t *starts)
{
    ON_EACH_THREAD(thread)
    {
        const task share = share_of(self, thread);
        memset(self->spaces[thread].next, 0, (size_t)buckets * sizeof(int64_t));
        choose_buckets(share, &self->spaces->curve, self->spaces[thread].next);
        touch(target + (share.from - self->from), share.count * self->kind->size);
    }
    int64_t total = 0;
    for (int64_t bucket = 0; bucket < buckets; bucket++) {
        starts[bucket] = total;
        for (int thread = 0; thread < self->threads; thread++) {
            int64_t *next = &self->spaces[thread].next[bucket];
            total += *next;
            *next = total - *next;
        }
    }
    starts[buckets] = total;
    ON_EACH_THREAD(thread)
    {
        const task share = share_of(self, thread);
        self->kind->deal(share.from, share.count, share.buckets, self->spaces[thread].next, target);
    }
}

/* --- Sorting --- */

static void sort(task self, bool is_bucket);

/* A bucket that would keep the other threads waiting is left until all can share it. */
static void sort_buckets(const task *self, const int64_t *starts, int64_t buckets)
{
    const int64_t large = juml_max(JUML_FINISH_ITEMS, self->count / 8 / self->threads);
#pragma omp parallel for num_threads(self->threads) schedule(dynamic, 1 + buckets / 64 / self->threads)
    for (int64_t i = 0; i < buckets; i++) {
        task bucket = part_of(self, starts[i], starts[i + 1]);
        bucket.threads = 1;
        bucket.spaces += omp_get_thread_num();
        const juml_finisher finisher = {self->kind, bucket.spaces->copy, bucket.spaces->notes};
        if (bucket.count <= JUML_FINISH_ITEMS)
            juml_finish(&finisher, bucket.from, bucket.to, bucket.count);
        else if (bucket.count <= large)
            sort(bucket, true);
    }
    for (int64_t i = 0; i < buckets; i++)
        if (starts[i + 1] - starts[i] > large)
            sort(part_of(self, starts[i], starts[i + 1]), true);
}

/* An insertion that may move nothing only reads. */
static bool is_sorted(const task *self)
{
    return self->kind->insert((void *)self->from, self->count, 0) == self->count;
}

static void copy(const task *self)
{
    ON_EACH_THREAD(thread)
    {
        const task share = share_of(self, thread);
        memcpy(share.to, share.from, (size_t)(share.count * self->kind->size));
    }
}

/* The first round saves a pass by taking the sample's range. Later ones take the whole, so that they end. */
static void sort(task self, bool is_bucket)
{
    self.threads = (int)juml_min(self.threads, self.count / ITEMS_PER_THREAD);
    if (is_sorted(&self)) {
        if (self.to != self.from)
            copy(&self);
        return;
    }
    const int64_t buckets = juml_min(juml_max(self.count / BUCKET_ITEMS, LEAST_BUCKETS), MOST_BUCKETS);
    const juml_range range =
        is_bucket ? whole_range(&self) : sampled_range(&self, buckets * SAMPLES_PER_BUCKET);
    draw_curve(&self, range, buckets, &self.spaces->curve);
    int64_t starts[MOST_BUCKETS + 1];
    char *target = self.from == self.to ? self.spare : self.to;
    deal(&self, buckets, target, starts);
    self.from = target;
    sort_buckets(&self, starts, buckets);
}

static juml_status sort_few(const juml_kind_of_item *kind, const void *from, void *to, void *spare,
                            int64_t count)
{
    juml_finisher finisher = {kind, spare, NULL};
    JUML_TRY(JUML_NEW(finisher.notes, JUML_FINISH_NOTES * count));
    juml_finish(&finisher, from, to, count);
    free(finisher.notes);
    return JUML_OK;
}

juml_status juml_sort_items(const juml_kind_of_item *kind, const void *from, void *to, void *spare,
                            int64_t count, int threads)
{
    if (count <= JUML_FINISH_ITEMS)
        return sort_few(kind, from, to, spare, count);
    task whole = {kind, from, to, spare, NULL, count, (int)juml_min(threads, count / ITEMS_PER_THREAD), NULL};
    JUML_TRY(JUML_NEW(whole.spaces, whole.threads));
    const juml_status status = JUML_NEW(whole.buckets, count);
    if (status == JUML_OK)
        sort(whole, false);
    free(whole.buckets);
    free(whole.spaces);
    return status;
}

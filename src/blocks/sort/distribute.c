/* Sorting on one rank. The items are dealt, in one pass over memory, into buckets that fit the cache and are
 * finished there. A sample shapes the buckets to the keys; one that still is too large is dealt again. */
#include "blocks/sort/items.h"

#include "base/integers.h"
#include "base/memory.h"
#include "blocks/sort/keyed.h"

#include <omp.h>
#include <string.h>

enum {
    BUCKET_ITEMS = 12000,
    LEAST_BUCKETS = 64,
    MOST_BUCKETS = 4096,
    SAMPLES_PER_BUCKET = 16,
    EVEN_SHARE = 8, /* so many buckets have one that ignores the sample; it bounds the depth for any keys */
    ITEMS_PER_THREAD = 1 << 14,
    PAGE = 4096
};

typedef struct workspace {
    juml_survey survey;
    juml_curve curve;
    int64_t next[MOST_BUCKETS];
    juml_keyed scratch[JUML_FINISH_ITEMS]; /* the largest kind */
} workspace;

typedef struct task {
    const juml_kind_of_item *kind;
    const char *from;
    char *to, *spare;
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

static juml_survey survey(const task *self)
{
    ON_EACH_THREAD(thread)
    {
        const task share = share_of(self, thread);
        self->spaces[thread].survey = self->kind->survey(share.from, share.count);
    }
    juml_survey all = self->spaces->survey;
    for (int thread = 1; thread < self->threads; thread++) {
        const juml_survey next = self->spaces[thread].survey;
        all.is_sorted &= next.is_sorted && all.greatest <= next.least;
        all.least = next.least < all.least ? next.least : all.least;
        all.greatest = next.greatest > all.greatest ? next.greatest : all.greatest;
    }
    return all;
}

static void draw_curve(const task *self, juml_survey keys, int64_t buckets, juml_curve *curve)
{
    *curve = (juml_curve){.least = keys.least, .stretch = __builtin_clzll(keys.greatest - keys.least)};
    const int64_t samples = buckets * SAMPLES_PER_BUCKET;
    const int64_t stride = self->count / samples;
    uint64_t jitter = 0; /* or periodic keys would fool the sample */
    for (int64_t i = 0; i < samples; i++) {
        jitter += UINT64_C(0x9e3779b97f4a7c15);
        const uint64_t key = self->kind->key(self->from, i * stride + (int64_t)(jitter >> 32) % stride);
        curve->heights[((key - keys.least) << curve->stretch >> (64 - JUML_CURVE_BITS)) + 1]++;
    }
    const int64_t cells =
        (int64_t)((keys.greatest - keys.least) << curve->stretch >> (64 - JUML_CURVE_BITS)) + 1;
    const int64_t top = (buckets << JUML_BUCKET_BITS) - 1;
    const int64_t per_cell = top / EVEN_SHARE / cells;
    const int64_t per_sample = (top - per_cell * cells) / samples;
    for (int64_t cell = 0; cell < cells; cell++)
        curve->heights[cell + 1] =
            (uint32_t)(curve->heights[cell] + per_cell + per_sample * curve->heights[cell + 1]);
}

/* Threads that met on a fresh page would each clear one. */
static void touch(char *bytes, int64_t size)
{
    for (int64_t at = 0; at < size; at += PAGE)
        bytes[at] = 0;
}

static void deal(const task *self, int64_t buckets, char *target, int64_t *starts)
{
    const juml_curve *curve = &self->spaces->curve;
    ON_EACH_THREAD(thread)
    {
        const task share = share_of(self, thread);
        memset(self->spaces[thread].next, 0, (size_t)buckets * sizeof(int64_t));
        self->kind->tally(share.from, share.count, curve, self->spaces[thread].next);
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
        self->kind->deal(share.from, share.count, curve, self->spaces[thread].next, target);
    }
}

static void sort(task self);

/* A bucket that would keep the other threads waiting is left until all can share it. */
static void sort_buckets(const task *self, const int64_t *starts, int64_t buckets)
{
    const int64_t large = juml_max(JUML_FINISH_ITEMS, self->count / 8 / self->threads);
#pragma omp parallel for num_threads(self->threads) schedule(dynamic, 1 + buckets / 64 / self->threads)
    for (int64_t i = 0; i < buckets; i++) {
        task bucket = part_of(self, starts[i], starts[i + 1]);
        bucket.threads = 1;
        bucket.spaces += omp_get_thread_num();
        if (bucket.count <= JUML_FINISH_ITEMS)
            self->kind->finish(bucket.from, bucket.to, bucket.spaces->scratch, bucket.count);
        else if (bucket.count <= large)
            sort(bucket);
    }
    for (int64_t i = 0; i < buckets; i++)
        if (starts[i + 1] - starts[i] > large)
            sort(part_of(self, starts[i], starts[i + 1]));
}

static void copy(const task *self)
{
    ON_EACH_THREAD(thread)
    {
        const task share = share_of(self, thread);
        memcpy(share.to, share.from, (size_t)(share.count * self->kind->size));
    }
}

static void sort(task self)
{
    self.threads = (int)juml_min(self.threads, self.count / ITEMS_PER_THREAD);
    const juml_survey keys = survey(&self);
    if (keys.is_sorted) {
        if (self.to != self.from)
            copy(&self);
        return;
    }
    const int64_t buckets = juml_min(juml_max(self.count / BUCKET_ITEMS, LEAST_BUCKETS), MOST_BUCKETS);
    draw_curve(&self, keys, buckets, &self.spaces->curve);
    int64_t starts[MOST_BUCKETS + 1];
    char *target = self.from == self.to ? self.spare : self.to;
    deal(&self, buckets, target, starts);
    self.from = target;
    sort_buckets(&self, starts, buckets);
}

juml_status juml_sort_items(const juml_kind_of_item *kind, const void *from, void *to, void *spare,
                            int64_t count, int threads)
{
    if (count <= JUML_FINISH_ITEMS) {
        kind->finish(from, to, spare, count);
        return JUML_OK;
    }
    task whole = {kind, from, to, spare, count, (int)juml_min(threads, count / ITEMS_PER_THREAD), NULL};
    JUML_TRY(JUML_NEW(whole.spaces, whole.threads));
    sort(whole);
    free(whole.spaces);
    return JUML_OK;
}

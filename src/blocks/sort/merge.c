/* Merging the runs that a rank has received. */
#include "blocks/sort/items.h"

#include "base/integers.h"

enum { MOST_RUNS = 4, ITEMS_PER_THREAD = 1 << 14 }; /* more runs are sorted sooner than merged */

typedef struct pair {
    const juml_kind_of_item *kind;
    const char *a, *b;
    int64_t a_count, b_count;
} pair;

/* How many of the first `count` merged items come from `a`. */
static int64_t taken_from_a(const pair *runs, int64_t count)
{
    int64_t low = juml_max(0, count - runs->b_count);
    for (int64_t high = juml_min(count, runs->a_count); low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (runs->kind->key(runs->a, middle) <= runs->kind->key(runs->b, count - middle - 1))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Merges the items from `first` to `middle` with those from there to `end`. */
static void merge_two(const juml_kind_of_item *kind, const char *from, char *to, int64_t first,
                      int64_t middle, int64_t end, int threads)
{
    const int64_t size = kind->size;
    const pair runs = {kind, from + first * size, from + middle * size, middle - first, end - middle};
    const int parts = (int)juml_min(threads, juml_divide_up(end - first + 1, ITEMS_PER_THREAD));
#pragma omp parallel for num_threads(parts)
    for (int part = 0; part < parts; part++) {
        const int64_t begin = juml_cut(end - first, parts, part);
        const int64_t count = juml_cut(end - first, parts, part + 1) - begin;
        const int64_t a_begin = taken_from_a(&runs, begin);
        const int64_t a_count = taken_from_a(&runs, begin + count) - a_begin;
        kind->merge(runs.a + a_begin * size, a_count, runs.b + (begin - a_begin) * size, count - a_count,
                    to + (first + begin) * size);
    }
}

juml_status juml_merge_items(const juml_kind_of_item *kind, void *items, void *spare, const int64_t *lengths,
                             int runs, int threads, void **merged)
{
    int64_t starts[MOST_RUNS] = {0}; /* of the runs that do not simply continue the one before */
    int found = 1;
    int64_t count = 0;
    for (int run = 0; run < runs; count += lengths[run++])
        if (count > 0 && lengths[run] > 0 && kind->key(items, count) < kind->key(items, count - 1))
            starts[found++ % MOST_RUNS] = count;
    *merged = found == 2 ? spare : items;
    if (found > MOST_RUNS)
        return juml_sort_items(kind, items, items, spare, count, threads);
    if (found > 1)
        merge_two(kind, items, spare, 0, starts[1], found > 2 ? starts[2] : count, threads);
    if (found > 2) {
        merge_two(kind, items, spare, starts[2], found > 3 ? starts[3] : count, count, threads);
        merge_two(kind, spare, items, 0, starts[2], count, threads);
    }
    return JUML_OK;
}

#include "blocks/sort/keyed.h"

#include "blocks/sort/items.h"

#include <string.h>

juml_status juml_sort_keyed(juml_keyed *items, juml_keyed *spare, int64_t count, int threads)
{
    return juml_sort_items(&juml_keyed_kind, items, items, spare, count, threads);
}

juml_status juml_merge_keyed(juml_keyed *items, juml_keyed *spare, const int64_t *lengths, int runs,
                             int threads)
{
    void *merged = NULL;
    JUML_TRY(juml_merge_items(&juml_keyed_kind, items, spare, lengths, runs, threads, &merged));
    int64_t count = 0;
    for (int run = 0; run < runs; run++)
        count += lengths[run];
    if (merged != items)
        memcpy(items, merged, (size_t)count * sizeof *items);
    return JUML_OK;
}

juml_status juml_cut_keyed(const juml_comm *comm, const juml_keyed *sorted, int64_t count,
                           const int64_t *offsets, int64_t *send_counts)
{
    return juml_cut_items(comm, &juml_keyed_kind, sorted, count, offsets, send_counts);
}

#include "selection/tally.h"

#include "backend/tile.h"
#include "base/memory.h"
#include "base/shuffle.h"

static juml_tally_entry *probe(const juml_tally *tally, const uint64_t keys[2])
{
    for (uint64_t at = juml_mix(juml_mix(0, keys[0]), keys[1]);; at++) {
        juml_tally_entry *entry = &tally->entries[at & (uint64_t)(tally->room - 1)];
        if (entry->count == 0 || (entry->keys[0] == keys[0] && entry->keys[1] == keys[1]))
            return entry;
    }
}

static juml_status enlarge(juml_tally *tally)
{
    juml_tally larger = {.count = tally->count, .room = juml_max(2 * tally->room, 256)};
    JUML_TRY(JUML_NEW(larger.entries, larger.room));
    for (int64_t i = 0; i < tally->room; i++)
        if (tally->entries[i].count > 0)
            *probe(&larger, tally->entries[i].keys) = tally->entries[i];
    free(tally->entries);
    *tally = larger;
    return JUML_OK;
}

juml_status juml_tally_add(juml_tally *tally, const uint64_t keys[2], int64_t count)
{
    JUML_TRY(2 * tally->count >= tally->room ? enlarge(tally) : JUML_OK);
    juml_tally_entry *entry = probe(tally, keys);
    tally->count += entry->count == 0;
    *entry = (juml_tally_entry){{keys[0], keys[1]}, entry->count + count};
    return JUML_OK;
}

static int by_keys(const void *a, const void *b)
{
    const uint64_t *x = a, *y = b;
    const int i = x[0] == y[0];
    return (x[i] > y[i]) - (x[i] < y[i]);
}

juml_status juml_tally_allreduce(juml_tally *tally, const juml_context *context)
{
    int64_t own = 0, size = 0;
    for (int64_t i = 0; i < tally->room; i++)
        if (tally->entries[i].count > 0)
            tally->entries[own++] = tally->entries[i];
    int64_t total = own;
    JUML_TRY(juml_comm_allreduce(&context->comm, &total, 1, MPI_INT64_T, MPI_SUM));
    JUML_TRY(juml_context_afford_whole(context, 2 * (double)total * sizeof(juml_tally_entry),
                                       "the list of groups"));
    void *all = NULL;
    const juml_status status = juml_comm_concatenate(&context->comm, tally->entries,
                                                     own * (int64_t)sizeof(juml_tally_entry), &all, &size);
    free(tally->entries);
    *tally = (juml_tally){.entries = all};
    JUML_TRY(status);
    qsort(all, (size_t)total, sizeof(juml_tally_entry), by_keys);
    for (int64_t i = 0; i < total; i++)
        if (tally->count > 0 && by_keys(&tally->entries[tally->count - 1], &tally->entries[i]) == 0)
            tally->entries[tally->count - 1].count += tally->entries[i].count;
        else
            tally->entries[tally->count++] = tally->entries[i];
    return JUML_OK;
}

juml_tally_entry *juml_tally_find(const juml_tally *tally, const uint64_t keys[2])
{
    return bsearch(keys, tally->entries, (size_t)tally->count, sizeof *tally->entries, by_keys);
}

/* Wide integers, such as ids, keep all their bits. */
juml_status juml_key_of_row(const juml_dataset *dataset, const juml_tile *tile, int64_t row, uint64_t *key)
{
    double value = 0;
    juml_tile_read(tile, row, 1, &value);
    *key = !tile->shift && (tile->type == JUML_INT64 || tile->type == JUML_UINT64)
               ? ((const uint64_t *)tile->values->host)[row]
               : bits_of_double(value + 0.0);
    if (!isfinite(value))
        return juml_fail(JUML_ERROR_DATA, "%s has NaN, an empty cell or an infinity; " JUML_ADVICE_ON_NAN,
                         juml_dataset_name(dataset));
    return JUML_OK;
}

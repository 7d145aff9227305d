#include "backend/gpu/opencl/cache.h"

#include <juml/test.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SIZE = 1 << 16 };

static cache_entry entry_in(const char *folder, uint64_t key)
{
    assert_int_equal(setenv("JUML_CACHE", folder, 1), 0);
    cache_entry entry;
    juml_cache_open(key, &entry);
    return entry;
}

static void fill(const cache_entry *entry, int byte)
{
    unsigned char bytes[SIZE];
    memset(bytes, byte, sizeof bytes);
    juml_cache_write(entry, bytes, sizeof bytes);
}

/* The byte that fills the entry, or -1 if there is none. */
static int filling(const cache_entry *entry)
{
    size_t size = 0;
    unsigned char *bytes = juml_cache_read(entry, &size);
    const int byte = bytes ? bytes[0] : -1;
    assert_true(!bytes || (size == SIZE && memcmp(bytes, bytes + 1, SIZE - 1) == 0));
    free(bytes);
    return byte;
}

JUML_TEST(readers_see_whole_entries_while_all_ranks_write)
{
    const cache_entry entry = entry_in(juml_test_path("new/folder"), 1);
    for (int round = 0; round < 20; round++) {
        fill(&entry, juml_context_rank(context));
        assert_in_range(filling(&entry), 0, juml_context_ranks(context) - 1);
    }
}

JUML_TEST(only_one_rank_makes_an_entry)
{
    cache_entry entry = entry_in(juml_test_path("cache"), 1);
    juml_cache_claim(&entry, 60);
    int makers = filling(&entry) < 0;
    if (makers)
        fill(&entry, 7);
    juml_cache_close(&entry);
    MPI_Allreduce(MPI_IN_PLACE, &makers, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    assert_int_equal(makers, 1);
}

JUML_TEST(a_claim_that_is_never_given_up_stops_no_one)
{
    cache_entry stuck = entry_in(juml_test_path("cache"), (uint64_t)juml_context_rank(context)),
                entry = stuck;
    juml_cache_claim(&stuck, 0);
    juml_cache_claim(&entry, 0);
    fill(&entry, 7);
    assert_int_equal(filling(&entry), 7);
    juml_cache_close(&entry);
    juml_cache_close(&stuck);
}

JUML_TEST(a_damaged_entry_is_absent)
{
    const uint64_t key = 2 * (uint64_t)juml_context_rank(context);
    const cache_entry entry = entry_in(juml_test_path("cache"), key),
                      other = entry_in(juml_test_path("cache"), key + 1);
    const off_t lengths[] = {0, 8, SIZE, SIZE + 9};
    for (int i = 0; i < 4; i++) {
        fill(&entry, 7);
        assert_int_equal(truncate(entry.path, lengths[i]), 0);
        assert_int_equal(filling(&entry), -1);
    }
    fill(&other, 7);
    assert_int_equal(rename(other.path, entry.path), 0);
    assert_int_equal(filling(&entry), -1);
}

JUML_TEST(a_cache_that_cannot_be_written_stays_empty)
{
    FILE *file = fopen(juml_test_path("file"), "w");
    assert_true(file && fclose(file) == 0);
    cache_entry entry = entry_in(juml_test_path("file/cache"), 1);
    juml_cache_claim(&entry, 60);
    fill(&entry, 7);
    assert_int_equal(filling(&entry), -1);
    juml_cache_close(&entry);
}

/* A damaged tile is refused or read, but never crashes. The ranks share the cases. */
#include "fuzz.h"
#include "tiles.h"

enum { CASES = 250, POINTS = 40 };

static void damage(contents file, uint64_t seed)
{
    static const int64_t edges[] = {0, 1, -1, 127, 128, 255, 256, INT32_MAX, INT32_MIN, INT64_MAX};
    for (uint64_t step = 0; step <= seed % 3; step++) {
        const size_t size = (size_t)1 << juml_random_bits(seed, 0, step) % 4;
        const size_t place =
            LAS_HEADER_SIZE + juml_random_bits(seed, 1, step) % (file.size - LAS_HEADER_SIZE - 8);
        const uint64_t bits = juml_random_bits(seed, 2, step);
        juml_las_put(file.bytes + place, size, bits >> 63 ? edges[bits % JUML_LENGTH(edges)] : (int64_t)bits);
    }
}

static void fuzz_tile(juml_context *context, int format, const char *name)
{
    const char *plain = make_tile("plain.las", format, POINTS);
    juml_assert_ok(copy_cloud(context, &plain, 1, name));
    const contents whole = read_file(juml_test_path(name));
    const contents changed = read_file(juml_test_path(name));
    juml_assert_ok(fuzz_bytes(whole.bytes, whole.size));
    int refused = 0;
    for (int seed = juml_context_rank(context); seed < CASES; seed += juml_context_ranks(context)) {
        assert_int_equal(fuzz_bytes(whole.bytes, whole.size * seed / CASES), JUML_ERROR_FILE);
        memcpy(changed.bytes, whole.bytes, whole.size);
        damage(changed, seed);
        const juml_status status = fuzz_bytes(changed.bytes, changed.size);
        assert_true(status == JUML_OK || status == JUML_ERROR_FILE);
        refused += status != JUML_OK;
    }
    MPI_Allreduce(MPI_IN_PLACE, &refused, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    assert_in_range(refused, 1, CASES - 1);
    free(whole.bytes);
    free(changed.bytes);
}

JUML_TEST(damaged_las_is_refused_or_read)
{
    fuzz_tile(context, 3, "a.las");
    fuzz_tile(context, 10, "a.las");
}

/* libFuzzer found that LASzip crashes on a code that starts with ones. This tries them in every place. */
static void put_ones_everywhere(juml_context *context, const char *name)
{
    const contents file = read_file(juml_test_path(name));
    const size_t start = juml_las_get(file.bytes + LAS_POINTS_START, 4);
    const size_t end = juml_min((int64_t)file.size - 4, (int64_t)start + 200);
    for (size_t place = start + juml_context_rank(context); place < end;
         place += juml_context_ranks(context)) {
        const int64_t old = juml_las_get(file.bytes + place, 4);
        juml_las_put(file.bytes + place, 4, -1);
        const juml_status status = fuzz_bytes(file.bytes, file.size);
        assert_true(status == JUML_OK || status == JUML_ERROR_FILE);
        juml_las_put(file.bytes + place, 4, old);
    }
    free(file.bytes);
}

JUML_TEST(damaged_laz_is_refused_or_read)
{
    if (!has_laszip())
        skip();
    fuzz_tile(context, 3, "a.laz");
    put_ones_everywhere(context, "a.laz");
    fuzz_tile(context, 7, "a.laz");
    put_ones_everywhere(context, "a.laz");
}

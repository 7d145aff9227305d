/* A damaged file is refused or read, but never crashes. The ranks share the cases. */
#include "fuzz.h"

#include <juml/random.h>
#include <juml/test.h>

enum { CASES = 1500, ROOM = 256 };

typedef juml_status parser(juml_context *context, const uint8_t *bytes, size_t size);

static size_t damage(uint8_t *bytes, size_t size, uint64_t seed)
{
    static const char telling[] = "\0\1\177\377 \n\",;'():9UF-.";
    for (uint64_t step = 0; step <= seed % 3; step++) {
        const uint64_t bits = juml_random_bits(seed, 0, step);
        bytes[juml_random_bits(seed, 1, step) % size] =
            bits >> 63 ? (uint8_t)telling[bits % (sizeof telling - 1)] : (uint8_t)bits;
    }
    return seed % 7 ? size : 1 + juml_random_bits(seed, 2, 0) % size;
}

static void fuzz(const juml_context *world, parser *parse, const char *whole, size_t size)
{
    juml_context *alone = NULL;
    juml_assert_ok(juml_context_create(JUML_BACKEND_CPU, MPI_COMM_SELF, &alone));
    juml_assert_ok(juml_context_set_threads(alone, 1));
    juml_assert_ok(parse(alone, (const uint8_t *)whole, size));
    int refused = 0;
    for (int seed = juml_context_rank(world); seed < CASES; seed += juml_context_ranks(world)) {
        uint8_t changed[ROOM];
        memcpy(changed, whole, size);
        const juml_status status = parse(alone, changed, damage(changed, size, (uint64_t)seed));
        assert_in_range(status, JUML_OK, JUML_ERROR_FILE);
        refused += status != JUML_OK;
    }
    MPI_Allreduce(MPI_IN_PLACE, &refused, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    assert_in_range(refused, 1, CASES - 1);
    juml_context_destroy(alone);
}

JUML_TEST(a_damaged_table_is_refused_or_read)
{
    static const char table[] =
        "Plots\n\nheight;\"wi\"\"dth\";name\r\n1,5;2;\"a\nb\"\n# note\n-3e2;4;c\n7;;d\n";
    fuzz(context, fuzz_table, table, sizeof table - 1);
}

JUML_TEST(a_damaged_npy_is_refused_or_read)
{
    static const char array[] = "\223NUMPY\1\0\x39\0{'descr': '>i2', 'fortran_order': True, 'shape': (2,3,2)}"
                                "twelve numbers of 2 bytes";
    fuzz(context, fuzz_npy, array, sizeof array - 1);
}

/* Two records of the variable v(t, x), with an attribute. */
JUML_TEST(a_damaged_netcdf_header_is_refused_or_passed)
{
    static const char file[] = "CDF\1\0\0\0\2"
                               "\0\0\0\12\0\0\0\2\0\0\0\1t\0\0\0\0\0\0\0\0\0\0\1x\0\0\0\0\0\0\3"
                               "\0\0\0\0\0\0\0\0\0\0\0\13\0\0\0\1\0\0\0\1v\0\0\0\0\0\0\2\0\0\0\0\0\0\0\1"
                               "\0\0\0\14\0\0\0\1\0\0\0\1u\0\0\0\0\0\0\2\0\0\0\1m\0\0\0"
                               "\0\0\0\3\0\0\0\10\0\0\0\x74six shorts..";
    fuzz(context, fuzz_netcdf, file, sizeof file - 1);
    juml_assert_fails(fuzz_netcdf(context, (const uint8_t *)file, sizeof file - 2), JUML_ERROR_FILE,
                      "header claims");
}

/* Whether two points are neighbours, on every instruction set, against the definition. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/search.h"

#include <juml/random.h>
#include <juml/test.h>

#include <math.h>

enum { POINTS = JUML_LEAF_POINTS, STRIDE = 2 * POINTS, MOST_COLUMNS = 131 };

static double measure(const double *values, int64_t columns, int a, int b)
{
    double sum = 0;
    for (const double *x = values; x < values + columns * STRIDE; x += STRIDE)
        sum += (x[a] - x[b]) * (x[a] - x[b]);
    return sum;
}

/* Each point has a twin in the second packet, whose distance misses the radius by a share of 1 to 2^-63. */
static void scatter_twins(uint64_t seed, int64_t columns, double radius, double *values)
{
    static const double spreads[] = {1e-9, 0.2, 30, 1e25};
    const double offset = seed % 3 ? 0 : 1e6 * radius;
    for (int i = 0; i < POINTS; i++) {
        const uint64_t bits = juml_random_bits(seed, 0, (uint64_t)i);
        const double distance = radius * (1 + ldexp(bits % 2 ? 1 : -1, -(int)(bits / 2 % 64)));
        double *x = values + i;
        for (int64_t c = 0; c < columns; c++, x += STRIDE) {
            const double u = juml_random_real(seed, 1, (uint64_t)(x - values));
            x[0] = offset + u * radius * spreads[seed % 4];
            x[POINTS] = x[0] + (u < 0.5 ? distance : -distance) / sqrt((double)columns);
        }
    }
}

/* Returns how many twins are neighbours. */
static int check_seed(const juml_device *device, uint64_t seed)
{
    static const int64_t widths[] = {2, 3, 7, 8, 32, 33, MOST_COLUMNS};
    static const double radii[] = {1, 0.3, 1e-100, 1e100, 12345};
    static double values[MOST_COLUMNS * STRIDE];
    const int64_t columns = widths[seed % 7];
    const juml_reach reach = juml_reach_of(radii[seed % 5]);
    scatter_twins(seed, columns, reach.radius, values);

    const juml_packet packets[] = {{values, STRIDE, columns}, {values + POINTS, STRIDE, columns}};
    const uint32_t chosen = (uint32_t)juml_random_bits(seed, 2, 0);
    uint32_t neighbours[POINTS];
    juml_searcher_create(device, reach).tests->compare(packets, chosen, packets + 1, &reach, neighbours);
    int near = 0;
    JUML_EACH_BIT (i, chosen) {
        for (int j = 0; j < POINTS; j++)
            assert_int_equal(neighbours[i] >> j & 1,
                             measure(values, columns, (int)i, POINTS + j) <= reach.bound);
        near += (int)(neighbours[i] >> i & 1);
    }
    return near;
}

JUML_TEST(pairs_at_the_radius_fall_on_the_side_that_float64_gives)
{
    enum { SEEDS = 4 * 3 * 5 * 7 };
    const char *const sets[] = {"portable", "avx2", "avx512", "neon"};
    for (int i = juml_context_rank(context); i < 4; i += juml_context_ranks(context)) {
        juml_device *device = NULL;
        if (juml_cpu_open(sets[i], &device) != JUML_OK) {
            assert_true(i > 0);
            continue;
        }
        int near = 0;
        for (uint64_t seed = 0; seed < SEEDS; seed++)
            near += check_seed(device, seed);
        device->kernels->close(device);
        assert_in_range(near, SEEDS * POINTS / 5, SEEDS * POINTS * 2 / 5);
    }
}

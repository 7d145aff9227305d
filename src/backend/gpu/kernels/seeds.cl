/* Seeding for k-means++. Masses are whole numbers, so they add as integers. */

FUNCTION uint32_t seed_word(double measure)
{
    return (uint32_t)((uint64_t)bits_of_double(measure) >> 31) & ~0xffU;
}

FUNCTION double seed_measure(uint32_t word)
{
    return double_of_bits((int64_t)(word & ~0xffU) << 31);
}

FUNCTION uint64_t mass_of(const pass *p, double measure, double weight)
{
    return (uint64_t)ceil(measure * weight * p->job.quantum);
}

/* All threads call it, to add their masses to a total. */
FUNCTION void add_masses(GLOBAL uint64_t *total, uint64_t mass, LOCAL uint64_t *masses)
{
    enum { ADDERS = 8 };
    masses[THREAD] = mass;
    BARRIER;
    uint64_t sum = 0;
    for (int i = THREAD; THREAD < ADDERS && i < THREADS; i += ADDERS)
        sum += masses[i];
    if (sum != 0)
        add_global(total, sum);
    BARRIER;
}

KERNEL(2) try_candidates(ARGUMENTS)
{
    BEGIN_PASS;
    SHARED stage s;
    SHARED uint64_t masses[THREADS];
    uint64_t totals[GPU_DEEP];
    EACH (j, GPU_DEEP)
        totals[j] = 0;
    for (int start = BLOCK * THREADS; start < p->job.rows; start += BLOCKS * THREADS) {
        const int row = if_kept(p, start + THREAD);
        set_batch(s.batch, row);
        double measures[GPU_DEEP];
        measure_step(p, &s, GPU_EUCLIDEAN, 0, measures);
        if (row != NONE) {
            const double current = seed_measure(WORDS[row]), weight = weight_of(p, row);
            uint32_t word = seed_word(current);
            EACH (j, GPU_DEEP) {
                word |= (uint32_t)(j < p->job.count && measures[j] < current) << j;
                totals[j] += mass_of(p, measures[j] < current ? measures[j] : current, weight);
            }
            WORDS[row] = word;
        }
    }
    EACH (j, GPU_DEEP)
        add_masses(&TOTALS[j], totals[j], masses);
}

/* A batch is one block of rows, and only the rows that the winner takes are read. */
KERNEL(4) take_winner(ARGUMENTS)
{
    BEGIN_PASS;
    SHARED stage s;
    SHARED uint64_t masses[THREADS];
    for (int start = BLOCK * THREADS; start < p->job.rows; start += BLOCKS * THREADS) {
        const int row = if_kept(p, start + THREAD);
        uint32_t word = row != NONE ? WORDS[row] : 0;
        set_batch(s.batch, word & p->job.winner ? row : NONE);
        const double measure = measure_one(p, &s, 0);
        if (word & p->job.winner)
            WORDS[row] = word = seed_word(measure);
        const uint64_t mass = row != NONE ? mass_of(p, seed_measure(word), weight_of(p, row)) : 0;
        add_masses(&TOTALS[start / THREADS], mass, masses);
    }
}

/* The ceilings that the benchmark measures the other kernels against. */

#define DEFINE_SPIN(T)                                \
    FUNCTION T spin_##T(int count, T factor)          \
    {                                                 \
        T x[GPU_DEEP], sum = 0;                       \
        EACH (i, GPU_DEEP)                            \
            x[i] = (T)(THREAD + i);                   \
        for (int round = 0; round < count; round++)   \
            EACH (again, GPU_PROBE_FMAS / GPU_DEEP)   \
                EACH (i, GPU_DEEP)                    \
                    x[i] = fma(x[i], factor, factor); \
        EACH (i, GPU_DEEP)                            \
            sum += x[i];                              \
        return sum;                                   \
    }

DEFINE_SPIN(float)
DEFINE_SPIN(double)

/* Each thread reads GPU_DEEP words, or does arithmetic. The result is stored only to keep it alive. */
KERNEL(4) probe(ARGUMENTS)
{
    BEGIN_PASS;
    uint64_t bits = 0;
    if (p->job.form == GPU_PROBE_READING)
        EACH (i, GPU_DEEP)
            bits ^=
                ARRAY(const uint64_t, values, GPU_VALUES)[((int64_t)BLOCK * GPU_DEEP + i) * THREADS + THREAD];
    else if (p->job.form == GPU_PROBE_FLOAT32)
        bits = bits_of_float(spin_float(p->job.count, (float)p->job.scale));
    else
        bits = bits_of_double(spin_double(p->job.count, p->job.scale));
    if (bits == 1)
        TOTALS[0] = bits;
}

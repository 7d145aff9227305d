/* What all kernels share: their arguments, and reading rows. NONE stands wherever there is no row. */

enum { NONE = -1 };

typedef struct pass {
    gpu_job job;
    GLOBAL const char *values, *kept, *weights;
    GLOBAL char *words, *work;
} pass;

#define ARGUMENTS                                                                                \
    gpu_job job, GLOBAL const char *values, GLOBAL const char *kept, GLOBAL const char *weights, \
        GLOBAL char *words, GLOBAL char *work

/* Opens a kernel by declaring `p`. */
#define BEGIN_PASS                                                \
    const pass whole = {job, values, kept, weights, words, work}; \
    const pass *const p = &whole

#define HAS(field) (p->job.field >= 0)
#define ARRAY(T, buffer, index) ((GLOBAL T *)(p->buffer + p->job.arrays[index]))
#define WORK(T, field) ((GLOBAL T *)(p->work + p->job.field))
#define WORDS ARRAY(uint32_t, words, GPU_WORDS)
#define TOTALS WORK(uint64_t, totals)
#define LIST(list) (WORK(int, out) + (int64_t)(list)*p->job.rows)

/* `row` if it is there and kept. */
FUNCTION int if_kept(const pass *p, int row)
{
    const bool there = row < p->job.rows;
    return there && (!HAS(arrays[GPU_KEPT]) || ARRAY(const uint8_t, kept, GPU_KEPT)[row]) ? row : NONE;
}

FUNCTION int listed_row(const pass *p, int list, int length, int place)
{
    return place < length ? LIST(list)[place] : NONE;
}

FUNCTION double weight_of(const pass *p, int row)
{
    const double weight = HAS(arrays[GPU_WEIGHTS]) ? ARRAY(const double, weights, GPU_WEIGHTS)[row] : 1;
    return weight * p->job.weight_scale;
}

FUNCTION int group_of(const pass *p, int row)
{
    return HAS(arrays[GPU_WORDS]) ? (int)(WORDS[row] & p->job.mask) : 0;
}

FUNCTION uint64_t start_of(const pass *p, int row)
{
    return (uint64_t)(uint32_t)max(row, 0) * (uint32_t)p->job.columns;
}

/* Does one case, for the type of the values. The values of juml_type never change. */
#define FOR_TYPE(CASE)     \
    switch (p->job.type) { \
    default:               \
        CASE(0, double)    \
        CASE(1, float)     \
        CASE(2, int8_t)    \
        CASE(3, uint8_t)   \
        CASE(4, int16_t)   \
        CASE(5, uint16_t)  \
        CASE(6, int32_t)   \
        CASE(7, uint32_t)  \
        CASE(8, int64_t)   \
        CASE(9, uint64_t)  \
    }

#define READ_AS(tag, T)                                                                         \
    case tag:                                                                                   \
        EACH (i, GPU_DEEP)                                                                      \
            x[i] = (double)(ARRAY(const T, values, GPU_VALUES) + column)[start_of(p, rows[i])]; \
        break;

/* One column of GPU_DEEP rows, as kernels see it. Neighbouring threads take neighbouring columns. For NONE
 * and past the last column it reads some other cell, which spares a branch, so all the loads go out together.
 */
FUNCTION void read_column(const pass *p, const int *rows, int column, double *x)
{
    column = min(column, p->job.columns - 1);
    FOR_TYPE(READ_AS)
    if (HAS(shift)) {
        const double shift = WORK(const double, shift)[column], factor = WORK(const double, factor)[column];
        EACH (i, GPU_DEEP)
            x[i] = (x[i] - shift) * factor;
    }
}

/* A batch is THREADS slots, each with a row or NONE. The block reads GPU_DEEP of its columns at once: a
 * thread gets column `first + THREAD % GPU_DEEP` of the slots slot_of(0) to slot_of(GPU_DEEP - 1). */
FUNCTION int slot_of(int i)
{
    return THREAD / GPU_DEEP + i * (THREADS / GPU_DEEP);
}

FUNCTION void read_batch(const pass *p, LOCAL const int *batch, int first, double *x)
{
    int rows[GPU_DEEP];
    EACH (i, GPU_DEEP)
        rows[i] = batch[slot_of(i)];
    read_column(p, rows, first + THREAD % GPU_DEEP, x);
}

/* In a pass by strips, a thread keeps to one column, and the block's threads lie over `height` rows. */
typedef struct strip {
    int first, column;
    int lane, height; /* the thread's row of these; threads left over have a lane past the last */
    int start, step;  /* it takes the rows start + i * height for i below GPU_DEEP, and then steps on */
} strip;

FUNCTION strip strip_of(const pass *p)
{
    strip s;
    s.first = BLOCK % p->job.strips * p->job.strip;
    s.column = s.first + THREAD % p->job.strip;
    s.lane = THREAD / p->job.strip;
    s.height = THREADS / p->job.strip;
    s.start = BLOCK / p->job.strips * s.height * GPU_DEEP + s.lane;
    s.step = BLOCKS / p->job.strips * s.height * GPU_DEEP;
    return s;
}

/* All threads call it. Those with a row get its place in the list, for one global atomic a block. */
FUNCTION int append(const pass *p, int list, int row, LOCAL int *tally)
{
    if (THREAD == 0)
        tally[0] = 0;
    BARRIER;
    const int place = row != NONE ? add_local(&tally[0], 1) : 0;
    BARRIER;
    if (THREAD == 0)
        tally[1] = tally[0] > 0 ? (int)add_global(&TOTALS[list], tally[0]) : 0;
    BARRIER;
    if (row != NONE)
        LIST(list)[tally[1] + place] = row;
    return tally[1] + place;
}

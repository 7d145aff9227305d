/* Passes that reduce the rows of each column: extremes and exact sums. */

/* Orders doubles as unsigned integers, all above 0. */
FUNCTION uint64_t key_of(double x)
{
    const int64_t bits = bits_of_double(x);
    return bits < 0 ? ~(uint64_t)bits : (uint64_t)bits | (uint64_t)1 << 63;
}

/* Raises totals[column][3] to the keys of -least, greatest and -finest. */
KERNEL(4) find_extremes(ARGUMENTS)
{
    BEGIN_PASS;
    SHARED double found[3][THREADS];
    const strip s = strip_of(p);
    const int end = s.lane < s.height && s.column < p->job.columns ? p->job.rows : 0;
    double least = INFINITY, greatest = -INFINITY, finest = INFINITY;
    for (int start = s.start; start < end; start += s.step) {
        int rows[GPU_DEEP];
        double x[GPU_DEEP];
        EACH (i, GPU_DEEP)
            rows[i] = if_kept(p, start + i * s.height);
        read_column(p, rows, s.column, x);
        EACH (i, GPU_DEEP) {
            if (rows[i] == NONE)
                continue;
            least = x[i] < least ? x[i] : least;
            greatest = isnan(x[i]) ? INFINITY : x[i] > greatest ? x[i] : greatest;
            finest = x[i] != 0 && fabs(x[i]) < finest ? fabs(x[i]) : finest;
        }
    }
    found[0][THREAD] = -least;
    found[1][THREAD] = greatest;
    found[2][THREAD] = -finest;
    BARRIER;
    for (int kind = s.lane; kind < 3 && s.column < p->job.columns; kind += s.height) {
        double most = -INFINITY;
        for (int lane = 0; lane < s.height; lane++)
            most = fmax(most, found[kind][lane * p->job.strip + s.column - s.first]);
        raise_global(&TOTALS[3 * s.column + kind], key_of(most));
    }
}

/* A block's sums, [groups][depth][copies][strip], in halves: GPUs add 32 bits to local memory in one step,
 * but 64 only by retrying. Threads of one column take different copies, so few additions collide. */
typedef struct table {
    uint32_t low[GPU_TABLE_CELLS], high[GPU_TABLE_CELLS];
} table;

/* Where a thread adds. */
typedef struct target {
    LOCAL table *table;
    int cell; /* of the first group and limb */
    GLOBAL uint64_t *sums;
} target;

FUNCTION void add_digit(const pass *p, const target *to, int group, int limb, int64_t digit)
{
    if (p->job.copies == 0) {
        add_global(&to->sums[((int64_t)group * p->job.depth + limb) * p->job.terms], digit);
        return;
    }
    const int cell = (group * p->job.depth + limb) * p->job.copies * p->job.strip + to->cell;
    const uint32_t low = (uint32_t)digit;
    const uint32_t carry = add_local(&to->table->low[cell], low) > ~low;
    add_local(&to->table->high[cell], (uint32_t)((uint64_t)digit >> 32) + carry);
}

/* Moves a term from one group, or NONE, to another. Adding a rounder leaves the term's nearest multiple of
 * a limb's unit in the low bits of the sum; what is left over is exact, and goes to the next limb down. */
FUNCTION void move_term(const pass *p, const target *to, int from, int group, double term)
{
    double rounder = p->job.rounder;
    for (int limb = p->job.depth - 1; limb >= 0 && term != 0; limb--) {
        const double rounded = term + rounder;
        const int64_t digit = bits_of_double(rounded) - bits_of_double(rounder);
        term -= rounded - rounder;
        rounder *= 1.0 / (double)((int64_t)1 << GPU_LIMB_BITS);
        if (digit != 0)
            add_digit(p, to, group, limb, digit);
        if (digit != 0 && from != NONE)
            add_digit(p, to, from, limb, -digit);
    }
}

/* The terms of base/limbs.h. `y` is scaled, and `v` is the weight. */
FUNCTION void move_value(const pass *p, const target *to, int column, int from, int group, double y, double v)
{
    double term = v * y, rest = 0;
    if (column == p->job.terms - 1) {
        term = p->job.unit;
    } else if (HAS(centres)) {
        const double t = y - WORK(const double, centres)[(int64_t)group * p->job.stride + column];
        term = t * t * v;
    } else if (p->job.weighted) {
        rest = fma(v, y, -term);
    }
    for (; term != 0; term = rest, rest = 0)
        move_term(p, to, from, group, term);
}

FUNCTION void add_some(const pass *p, const target *to, strip s, int start, int length)
{
    int rows[GPU_DEEP], groups[GPU_DEEP], from[GPU_DEEP];
    double x[GPU_DEEP], v[GPU_DEEP];
    EACH (i, GPU_DEEP) {
        const int place = start + i * s.height;
        rows[i] = p->job.listed ? listed_row(p, GPU_MOVED, length, place) : if_kept(p, place);
        from[i] = p->job.listed ? listed_row(p, GPU_MOVED_FROM, length, place) : NONE;
    }
    EACH (i, GPU_DEEP) {
        groups[i] = group_of(p, max(rows[i], 0));
        v[i] = p->job.weighted ? weight_of(p, max(rows[i], 0)) : 1;
    }
    read_column(p, rows, s.column, x);
    const double scale = WORK(const double, scales)[min(s.column, p->job.columns)];
    EACH (i, GPU_DEEP)
        if (rows[i] != NONE)
            move_value(p, to, s.column, from[i], groups[i], s.column < p->job.columns ? x[i] * scale : scale,
                       v[i]);
}

FUNCTION void flush(const pass *p, const target *to, strip s)
{
    for (int limb = s.lane; limb < p->job.groups * p->job.depth; limb += s.height) {
        uint64_t sum = 0;
        for (int copy = 0; copy < p->job.copies; copy++) {
            const int cell = (limb * p->job.copies + copy) * p->job.strip + s.column - s.first;
            sum += (uint64_t)to->table->high[cell] << 32 | to->table->low[cell];
        }
        if (sum != 0)
            add_global(&to->sums[(int64_t)limb * p->job.terms], sum);
    }
}

KERNEL(2) add_terms(ARGUMENTS)
{
    BEGIN_PASS;
    SHARED table sums;
    const strip s = strip_of(p);
    const target to = {&sums, s.lane % max(p->job.copies, 1) * p->job.strip + s.column - s.first,
                       TOTALS + GPU_LISTS + s.column};
    const int length = p->job.listed ? (int)TOTALS[GPU_MOVED] : p->job.rows;
    const bool block_busy = s.start - s.lane < length;
    const bool busy = block_busy && s.lane < s.height && s.column < p->job.terms;

    const int cells = block_busy ? p->job.copies * p->job.groups * p->job.depth * p->job.strip : 0;
    for (int cell = THREAD; cell < cells; cell += THREADS)
        sums.low[cell] = sums.high[cell] = 0;
    BARRIER;
    for (int start = s.start; busy && start < length; start += s.step)
        add_some(p, &to, s, start, length);
    BARRIER;
    if (busy && cells > 0)
        flush(p, &to, s);
}

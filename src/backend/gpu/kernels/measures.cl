/* Measures in float64, exactly as kernels.h defines them.
 *
 * Rows and points pass through local memory GPU_DEEP columns at a time. A thread keeps the measures from one
 * row to GPU_DEEP points in registers. With several lanes a batch has fewer rows, and each lane other points.
 */

enum { STEP_POINTS = GPU_DEEP * GPU_MAX_LANES };

/* The padding spreads a column's cells over the banks. */
typedef struct stage {
    double rows[GPU_DEEP][THREADS + 2];
    double points[GPU_DEEP][STEP_POINTS + 2], precisions[GPU_DEEP][STEP_POINTS + 2];
    int batch[THREADS];
} stage;

FUNCTION int batch_rows(const pass *p)
{
    return THREADS / p->job.lanes;
}

/* This thread's row in the batch, and its first point in a step. */
FUNCTION int own_slot(const pass *p)
{
    return THREAD & (batch_rows(p) - 1);
}

FUNCTION int own_point(const pass *p)
{
    return THREAD / batch_rows(p) * GPU_DEEP;
}

/* Makes the threads' rows the batch, once the block is done with the one before. */
FUNCTION void set_batch(LOCAL int *batch, int row)
{
    BARRIER;
    batch[THREAD] = row;
    BARRIER;
}

FUNCTION void stage_rows(const pass *p, LOCAL stage *s, int first)
{
    double x[GPU_DEEP];
    read_batch(p, s->batch, first, x);
    EACH (i, GPU_DEEP)
        s->rows[THREAD % GPU_DEEP][slot_of(i)] = x[i] * p->job.scale;
}

FUNCTION void stage_points(const pass *p, LOCAL stage *s, int form, int first_point, int first)
{
    const int c = THREAD % GPU_DEEP;
    for (int i = THREAD / GPU_DEEP; i < GPU_DEEP * p->job.lanes; i += THREADS / GPU_DEEP) {
        const int64_t at = (int64_t)min(first_point + i, p->job.count - 1) * p->job.columns +
                           min(first + c, p->job.columns - 1);
        s->points[c][i] = WORK(const double, points)[at];
        if (form == GPU_GAUSSIAN)
            s->precisions[c][i] = WORK(const double, precisions)[at];
    }
}

FUNCTION void add_column(LOCAL const stage *s, int form, int c, double x, int point, double *measures)
{
    double t[GPU_DEEP];
    EACH (j, GPU_DEEP)
        t[j] = x - s->points[c][point + j];
    if (form == GPU_GAUSSIAN)
        EACH (j, GPU_DEEP)
            t[j] *= s->precisions[c][point + j];
    if (form == GPU_MANHATTAN)
        EACH (j, GPU_DEEP)
            measures[j] += fabs(t[j]);
    else
        EACH (j, GPU_DEEP)
            measures[j] = fma(t[j], t[j], measures[j]);
}

/* All threads call it. Each gets the measures, or the scores, of the points from first_point + own_point()
 * on. Those past the last point mean nothing. */
FUNCTION void measure_step(const pass *p, LOCAL stage *s, int form, int first_point, double *measures)
{
    const int slot = own_slot(p), point = own_point(p);
    EACH (j, GPU_DEEP)
        measures[j] = 0;
    for (int first = 0; first < p->job.columns; first += GPU_DEEP) {
        stage_rows(p, s, first);
        stage_points(p, s, form, first_point, first);
        BARRIER;
        for (int c = 0; c < min(p->job.columns - first, (int)GPU_DEEP); c++)
            add_column(s, form, c, s->rows[c][slot], point, measures);
        BARRIER;
    }
    if (form == GPU_GAUSSIAN)
        EACH (j, GPU_DEEP)
            measures[j] = fma(-0.5, measures[j],
                              WORK(const double, offsets)[min(first_point + point + j, p->job.count - 1)]);
}

/* All threads call it. Each gets the measure from the row in its own slot to a point of its choice. */
FUNCTION double measure_one(const pass *p, LOCAL stage *s, int point)
{
    GLOBAL const double *values = WORK(const double, points) + (int64_t)point * p->job.columns;
    double measure = 0;
    for (int first = 0; first < p->job.columns; first += GPU_DEEP) {
        stage_rows(p, s, first);
        BARRIER;
        for (int c = 0; c < min(p->job.columns - first, (int)GPU_DEEP); c++) {
            const double t = s->rows[c][THREAD] - values[first + c];
            measure = p->job.form == GPU_MANHATTAN ? measure + fabs(t) : fma(t, t, measure);
        }
        BARRIER;
    }
    return measure;
}

typedef struct ranking {
    double least, second;
    int best; /* the lowest point with the least; NONE while that is infinite */
} ranking;

FUNCTION ranking rank_in(ranking r, double value, int point)
{
    const bool better = value < r.least || (value == r.least && point < r.best);
    r.second = better ? r.least : value < r.second ? value : r.second;
    r.best = better ? point : r.best;
    r.least = better ? value : r.least;
    return r;
}

/* All threads call it. Those of the first lane get their row's ranking by measure, or by negated score. */
FUNCTION ranking rank_points(const pass *p, LOCAL stage *s, int form)
{
    ranking r = {INFINITY, INFINITY, NONE};
    for (int first = 0; first < p->job.count; first += GPU_DEEP * p->job.lanes) {
        double measures[GPU_DEEP];
        measure_step(p, s, form, first, measures);
        const int point = first + own_point(p);
        EACH (j, GPU_DEEP)
            if (point + j < p->job.count)
                r = rank_in(r, form == GPU_GAUSSIAN ? -measures[j] : measures[j], point + j);
    }
    s->rows[0][THREAD] = r.least;
    s->rows[1][THREAD] = r.second;
    s->batch[THREAD] = r.best;
    BARRIER;
    for (int other = THREAD + batch_rows(p); other < THREADS; other += batch_rows(p)) {
        r = rank_in(r, s->rows[0][other], s->batch[other]);
        r.second = fmin(r.second, s->rows[1][other]);
    }
    return r;
}

/* out[row][point] is a measure or a score. Blocks share out the points too, since there may be few rows. */
KERNEL(2) tabulate(ARGUMENTS)
{
    BEGIN_PASS;
    SHARED stage s;
    const int step = GPU_DEEP * p->job.lanes, steps = (p->job.count - 1) / step + 1;
    const int64_t pieces = (int64_t)((p->job.rows - 1) / batch_rows(p) + 1) * steps;
    for (int64_t piece = BLOCK; piece < pieces; piece += BLOCKS) {
        const int row = if_kept(p, (int)(piece / steps) * batch_rows(p) + own_slot(p));
        const int first = (int)(piece % steps) * step, point = first + own_point(p);
        set_batch(s.batch, THREAD < batch_rows(p) ? row : NONE);
        double measures[GPU_DEEP];
        measure_step(p, &s, p->job.form, first, measures);
        EACH (j, GPU_DEEP)
            if (row != NONE && point + j < p->job.count)
                WORK(double, out)[(int64_t)row * p->job.count + point + j] = measures[j];
    }
}

KERNEL(4) measure_own(ARGUMENTS)
{
    BEGIN_PASS;
    SHARED stage s;
    for (int start = BLOCK * THREADS; start < p->job.rows; start += BLOCKS * THREADS) {
        const int row = if_kept(p, start + THREAD);
        set_batch(s.batch, row);
        const double measure = measure_one(p, &s, row != NONE ? group_of(p, row) : 0);
        if (row != NONE)
            WORK(double, out)[row] = measure;
    }
}

KERNEL(2) find_likeliest(ARGUMENTS)
{
    BEGIN_PASS;
    SHARED stage s;
    for (int start = BLOCK * batch_rows(p); start < p->job.rows; start += BLOCKS * batch_rows(p)) {
        const int row = THREAD < batch_rows(p) ? if_kept(p, start + THREAD) : NONE;
        set_batch(s.batch, row);
        const ranking r = rank_points(p, &s, GPU_GAUSSIAN);
        if (row != NONE)
            WORK(int, out)[row] = r.best;
    }
}

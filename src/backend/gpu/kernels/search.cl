/* The search for the nearest point. Each kernel lists the rows that it leaves to the next, so the host need
 * not look in between and no thread idles on a row that is done:
 *
 *     sift       keeps the rows whose margin holds, and reads only their words
 *     filter_*   places the rows that float32 can be sure of
 *     settle     places the rest in float64
 *     add_terms  moves the rows that changed group between the sums */

#define FILTER_UNIT 0x1p-440
#define FILTER_FLOOR 0x1p-100F

/* Wider than the rounding of any few operations here, a square root of 3 ulp among them. */
#define SHRINK (1 - 0x1p-20F)
#define GROW (1 + 0x1p-20F)

KERNEL(4) sift(ARGUMENTS)
{
    BEGIN_PASS;
    SHARED int tally[2];
    for (int start = BLOCK * THREADS; start < p->job.rows; start += BLOCKS * THREADS) {
        int row = if_kept(p, start + THREAD);
        if (row != NONE && HAS(slack)) {
            const uint32_t word = WORDS[row], group = word & p->job.mask;
            const float left = float_of_bits(word & ~p->job.mask) - WORK(const float, slack)[group];
            if (left > 0) {
                WORDS[row] = (bits_of_float(left * SHRINK) & ~p->job.mask) | group;
                row = NONE;
            }
        }
        append(p, HAS(factors) ? GPU_UNSURE : GPU_DOUBTFUL, row, tally);
    }
}

/* All threads call it. Those with a row give it its group and margin, and list it if it moved. */
FUNCTION void place(const pass *p, int row, int group, float margin, LOCAL int *tally)
{
    const int from = row != NONE && HAS(slack) ? group_of(p, row) : NONE;
    const uint32_t bits = margin > FILTER_FLOOR ? bits_of_float(fmin(margin, 0x1p100F)) : 0;
    if (row != NONE)
        WORDS[row] = (bits & ~p->job.mask) | (uint32_t)group;
    const int moved = from != group ? row : NONE;
    const int at = append(p, GPU_MOVED, moved, tally);
    if (moved != NONE)
        LIST(GPU_MOVED_FROM)[at] = from;
}

FUNCTION double distance_of(const pass *p, double measure)
{
    return (p->job.form == GPU_MANHATTAN ? measure : sqrt(measure)) * FILTER_UNIT;
}

KERNEL(2) settle(ARGUMENTS)
{
    BEGIN_PASS;
    SHARED stage s;
    SHARED int tally[2];
    const int length = (int)TOTALS[GPU_DOUBTFUL];
    for (int start = BLOCK * batch_rows(p); start < length; start += BLOCKS * batch_rows(p)) {
        const int row = THREAD < batch_rows(p) ? listed_row(p, GPU_DOUBTFUL, length, start + THREAD) : NONE;
        set_batch(s.batch, row);
        const ranking r = rank_points(p, &s, p->job.form == GPU_MANHATTAN ? GPU_MANHATTAN : GPU_EUCLIDEAN);
        const double margin = distance_of(p, r.second) * SHRINK - distance_of(p, r.least) * GROW;
        place(p, row, max(r.best, 0), (float)margin, tally);
    }
}

/* The filter is a matrix product. A team of `lanes` threads shares as many rows of the batch, and each thread
 * keeps their products with GPU_DEEP points in registers. */

enum { PANEL = 2 * GPU_DEEP, QUAD = 4 };

/* A thread's best points wait in local memory, since its registers are all taken. */
typedef struct filter_stage {
    union {
        struct {
            float rows[PANEL][THREADS + QUAD];
            float factors[PANEL][STEP_POINTS + GPU_DEEP];
        } in;
        struct {
            float least[GPU_MAX_LANES][THREADS + 1], second[GPU_MAX_LANES][THREADS + 1];
        } out;
    } u;
    int best[GPU_MAX_LANES][THREADS + 1];
} filter_stage;

typedef struct rough_ranking {
    float least, second;
    int best;
} rough_ranking;

/* Ties need no care: they are doubtful. */
FUNCTION rough_ranking rank_roughly(rough_ranking r, float value, int point)
{
    r.second = fmin(r.second, fmax(value, r.least));
    r.best = value < r.least ? point : r.best;
    r.least = fmin(value, r.least);
    return r;
}

/* The first slot of the thread's team. */
FUNCTION int team_slot(int lanes)
{
    return THREAD & -lanes;
}

/* A thread's points come in fours, so that a team's wide loads fall in different banks. */
FUNCTION int point_of(int lanes, int j)
{
    return (j / QUAD * lanes + THREAD % lanes) * QUAD + j % QUAD;
}

FUNCTION void stage_rough_rows(const pass *p, LOCAL filter_stage *s, LOCAL const int *batch, int first)
{
    for (int done = 0; done < min(p->job.columns - first, (int)PANEL); done += GPU_DEEP) {
        const int c = done + THREAD % GPU_DEEP;
        const double origin = WORK(const double, origin)[min(first + c, p->job.columns - 1)];
        double x[GPU_DEEP];
        read_batch(p, batch, first + done, x);
        EACH (i, GPU_DEEP)
            s->u.in.rows[c][slot_of(i)] = (float)fma(x[i], p->job.scale * FILTER_UNIT, -origin);
    }
}

FUNCTION void stage_factors(const pass *p, LOCAL filter_stage *s, int lanes, int first_point, int first)
{
    const int j = THREAD % GPU_DEEP, c = THREAD / GPU_DEEP % PANEL;
    for (int lane = THREAD / (GPU_DEEP * PANEL); lane < lanes; lane += THREADS / (GPU_DEEP * PANEL)) {
        const int64_t group = min(first_point / GPU_DEEP + lane, (p->job.count - 1) / GPU_DEEP);
        const int64_t at = (group * p->job.columns + min(first + c, p->job.columns - 1)) * GPU_DEEP + j;
        s->u.in.factors[c][lane * GPU_DEEP + j] = WORK(const float, factors)[at];
    }
}

FUNCTION void multiply(LOCAL const filter_stage *s, int lanes, int width, float (*sums)[GPU_DEEP])
{
    for (int c = 0; c < width; c++) {
        float y[GPU_MAX_LANES], factors[GPU_DEEP];
        EACH (i, lanes)
            y[i] = s->u.in.rows[c][team_slot(lanes) + i];
        EACH (j, GPU_DEEP)
            factors[j] = s->u.in.factors[c][point_of(lanes, j)];
        EACH (i, lanes)
            EACH (j, GPU_DEEP)
                sums[i][j] = fma(y[i], factors[j], sums[i][j]);
    }
}

/* All threads call it, to rank the points of one step. The first also sums the squares of the thread's row.
 */
FUNCTION void filter_step(const pass *p, LOCAL filter_stage *s, LOCAL const int *batch, int lanes,
                          int first_point, rough_ranking *rankings, float *squares)
{
    float sums[GPU_MAX_LANES][GPU_DEEP];
    EACH (j, GPU_DEEP) {
        const int point = first_point + point_of(lanes, j);
        const float norm = point < p->job.count ? WORK(const float, norms)[point] : INFINITY;
        EACH (i, lanes)
            sums[i][j] = norm;
    }
    for (int first = 0; first < p->job.columns; first += PANEL) {
        if (first_point == 0 || p->job.columns > PANEL)
            stage_rough_rows(p, s, batch, first);
        stage_factors(p, s, lanes, first_point, first);
        BARRIER;
        const int width = min(p->job.columns - first, (int)PANEL);
        for (int c = 0; first_point == 0 && c < width; c++)
            *squares = fma(s->u.in.rows[c][THREAD], s->u.in.rows[c][THREAD], *squares);
        multiply(s, lanes, width, sums);
        BARRIER;
    }
    EACH (i, lanes) {
        rankings[i].best = first_point == 0 ? 0 : NONE;
        EACH (j, GPU_DEEP)
            rankings[i] = rank_roughly(rankings[i], sums[i][j], first_point + point_of(lanes, j));
        if (rankings[i].best != NONE)
            s->best[THREAD % lanes][team_slot(lanes) + i] = rankings[i].best;
    }
}

/* All threads call it. Each gets the whole team's ranking for the row in its own slot. */
FUNCTION rough_ranking merge_team(LOCAL filter_stage *s, int lanes, const rough_ranking *rankings)
{
    EACH (i, lanes) {
        const int lane = THREAD % lanes, slot = team_slot(lanes) + i;
        s->u.out.least[lane][slot] = rankings[i].least;
        s->u.out.second[lane][slot] = rankings[i].second;
    }
    BARRIER;
    rough_ranking r = {INFINITY, INFINITY, 0};
    EACH (lane, lanes) {
        r = rank_roughly(r, s->u.out.least[lane][THREAD], s->best[lane][THREAD]);
        r.second = fmin(r.second, s->u.out.second[lane][THREAD]);
    }
    return r;
}

/* The filter's bound, solved for the measures. It is positive only if the nearest point is certain. */
FUNCTION float rough_margin(const pass *p, rough_ranking r, float squares)
{
    const float error = p->job.error, noise = 4 * error * squares + FILTER_FLOOR;
    const float farthest = fmax(r.least + squares + noise, 0.0F) / (1 - error);
    const float closest = fmax(r.second + squares - noise, 0.0F) / (1 + error);
    return sqrt(closest) * SHRINK - sqrt(farthest) * GROW;
}

FUNCTION void filter(const pass *p, int lanes, LOCAL filter_stage *s, LOCAL int *batch, LOCAL int *tally)
{
    const int length = (int)TOTALS[GPU_UNSURE];
    for (int start = BLOCK * THREADS; start < length; start += BLOCKS * THREADS) {
        const int row = listed_row(p, GPU_UNSURE, length, start + THREAD);
        set_batch(batch, row);
        rough_ranking rankings[GPU_MAX_LANES];
        const rough_ranking unranked = {INFINITY, INFINITY, 0};
        EACH (i, lanes)
            rankings[i] = unranked;
        float squares = 0;
        for (int first_point = 0; first_point < p->job.count; first_point += GPU_DEEP * lanes)
            filter_step(p, s, batch, lanes, first_point, rankings, &squares);
        const rough_ranking r = merge_team(s, lanes, rankings);
        const float margin = rough_margin(p, r, squares);
        if (row != NONE && !(margin > 0))
            LIST(GPU_DOUBTFUL)[add_global(&TOTALS[GPU_DOUBTFUL], 1)] = row;
        place(p, margin > 0 ? row : NONE, r.best, margin, tally);
    }
}

KERNEL(2) filter_few(ARGUMENTS)
{
    BEGIN_PASS;
    SHARED filter_stage s;
    SHARED int batch[THREADS], tally[2];
    filter(p, GPU_FEW_LANES, &s, batch, tally);
}

KERNEL(2) filter_many(ARGUMENTS)
{
    BEGIN_PASS;
    SHARED filter_stage s;
    SHARED int batch[THREADS], tally[2];
    filter(p, GPU_MAX_LANES, &s, batch, tally);
}

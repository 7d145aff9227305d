/* The network's kernels. Like vector.c, this is compiled once for each instruction set. The product is
 * written in vectors; the formulas are made into vectors by the compiler. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/vector/simd.h"
#include "base/integers.h"

/* The most vectors and rows in a tile. */
enum { WIDE = VECTOR_REGISTERS / 8, TALL = 8, STRETCH_BYTES = 24 << 10 };

/* The rows that are judged together, and the most classes that they may have. */
enum { BAND = 16, MOST_BANDED = 128 };
#define EACH_LANE(r) \
    _Pragma("omp simd") for (int64_t r = 0; r < BAND; r++) // NOLINT(bugprone-macro-parentheses)

_Static_assert(WIDE *VECTOR_BYTES <= JUML_PANEL_BYTES, "a packed panel fits the scratch");

INLINE void finish_as(char *arena, const juml_product *job, int64_t column, int64_t lanes, bool is_gated,
                      int activation, bool wide)
{
    const int64_t to_gate = job->gate - job->c;
    for (int64_t row = 0; row < job->rows; row++) {
        const int64_t first = job->c + row * job->c_row + column;
#pragma omp simd
        for (int64_t at = first; at < first + lanes; at++)
            juml_finish(arena, at, at + to_gate, is_gated, activation, wide, juml_load(arena, at, wide));
    }
}

/* The other activations are applied in registers. */
INLINE void finish_panel(char *arena, const juml_product *job, int64_t column, int64_t lanes, bool wide)
{
    if (job->activation == JUML_UNIT_SIGMOID && job->gate < 0)
        finish_as(arena, job, column, lanes, false, JUML_UNIT_SIGMOID, wide);
    else if (job->activation == JUML_UNIT_SIGMOID)
        finish_as(arena, job, column, lanes, true, JUML_UNIT_SIGMOID, wide);
    else if (job->activation == JUML_UNIT_TANH && job->gate < 0)
        finish_as(arena, job, column, lanes, false, JUML_UNIT_TANH, wide);
    else if (job->activation == JUML_UNIT_TANH)
        finish_as(arena, job, column, lanes, true, JUML_UNIT_TANH, wide);
}

#define REAL float
#define REALS floats
#define LANES FLOATS
#define NAMED(name) name##_floats
#include "backend/cpu/vector/product.h"

#define REAL double
#define REALS doubles
#define LANES DOUBLES
#define NAMED(name) name##_doubles
#include "backend/cpu/vector/product.h" // NOLINT(readability-duplicate-include)

static void multiply(char *arena, const juml_product *job, void *scratch)
{
    (job->wide ? multiply_doubles : multiply_floats)(arena, job, scratch);
}

/* juml_judge_softmax() for a band of rows, with a row in each lane, since a few classes would fill no vector.
 */
INLINE void judge_band(char *arena, const juml_judging *job, int64_t first, bool wide)
{
    const double *truths = (const double *)arena + job->truths + first * job->truth_size;
    const int64_t outputs = job->outputs + first * job->stride, end = job->columns * BAND;
    union {
        double wide[MOST_BANDED * BAND];
        float narrow[MOST_BANDED * BAND];
    } turned;
    char *band = (char *)&turned;
    const size_t size = wide ? sizeof(double) : sizeof(float);
    double weight[BAND], truth[BAND], top[BAND], own[BAND], sum[BAND] = {0}, share[BAND];
    for (int64_t r = 0; r < BAND; r++) {
        weight[r] = truths[r * job->truth_size];
        truth[r] = truths[r * job->truth_size + 1];
        top[r] = juml_load(arena, outputs + r * job->stride, wide);
        own[r] = juml_load(arena, outputs + r * job->stride + (int64_t)truth[r], wide);
        for (int64_t c = 0; c < job->columns; c++)
            memcpy(band + (c * BAND + r) * size, arena + (outputs + r * job->stride + c) * size, size);
    }
    for (int64_t at = BAND; at < end; at += BAND)
        EACH_LANE (r)
            top[r] = juml_load(band, at + r, wide) > top[r] ? juml_load(band, at + r, wide) : top[r];
    for (int64_t at = 0; at < end; at += BAND)
        EACH_LANE (r) {
            const double odds = juml_exp(juml_load(band, at + r, wide) - top[r], wide);
            juml_put(band, at + r, wide, odds);
            sum[r] += odds;
        }
    double *tallies = (double *)arena + job->tallies + first;
    EACH_LANE (r) {
        share[r] = 1 / sum[r];
        tallies[r] += weight[r] * (sum[r] >= 1 ? juml_log(sum[r]) + (top[r] - own[r]) : sum[r]);
    }
    for (int64_t c = 0; c < job->columns; c++)
        EACH_LANE (r)
            juml_put(band, c * BAND + r, wide,
                     (juml_load(band, c * BAND + r, wide) * share[r] - ((double)c == truth[r] ? 1 : 0)) *
                         (weight[r] * job->factor));
    for (int64_t r = 0; r < BAND; r++)
        for (int64_t c = 0; c < job->columns; c++)
            memcpy(arena + (outputs + r * job->stride + c) * size, band + (c * BAND + r) * size, size);
}

static void judge(char *arena, const juml_judging *job)
{
    const juml_judging copy = *job; /* which the arena cannot overlap */
    const bool suits_bands = copy.loss == JUML_JUDGE_SOFTMAX && copy.columns <= MOST_BANDED;
    int64_t row = 0;
    for (; suits_bands && row + BAND <= copy.rows; row += BAND) {
        if (copy.wide)
            judge_band(arena, &copy, row, true);
        else
            judge_band(arena, &copy, row, false);
    }
    for (; row < copy.rows; row++)
        juml_judge_row(&copy, arena, row);
}

INLINE void descend_as(char *arena, juml_update job, int64_t first_row, int64_t end_row, bool is_adam,
                       bool wide)
{
    const int64_t lanes = juml_round_up(job.columns, FLOATS);
    for (int64_t row = first_row; row < end_row; row++) {
        const double decay = juml_decay_of(&job, row);
#pragma omp simd
        for (int64_t i = row * job.stride; i < row * job.stride + lanes; i++)
            juml_update_weight(&job, arena, i, decay, is_adam, wide);
    }
}

static void descend(char *arena, const juml_update *job, int64_t first_row, int64_t end_row)
{
    if (job->is_adam && job->wide)
        descend_as(arena, *job, first_row, end_row, true, true);
    else if (job->is_adam)
        descend_as(arena, *job, first_row, end_row, true, false);
    else if (job->wide)
        descend_as(arena, *job, first_row, end_row, false, true);
    else
        descend_as(arena, *job, first_row, end_row, false, false);
}

const juml_layer_kernels VECTOR_LAYERS = {multiply, judge, descend, (WIDE * DOUBLES)};

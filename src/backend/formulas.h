/* The jobs of the network's and the trees' kernels, and the arithmetic that defines their results. Every back
 * end compiles this very text, as C, CUDA C++ or OpenCL C. It has its own exp() and log(), since those of two
 * libraries differ in the last bit. */
#ifndef JUML_BACKEND_FORMULAS_H
#define JUML_BACKEND_FORMULAS_H

#ifdef FUNCTION /* see gpu/kernels/dialect.h */

#define JUML_FORMULA FUNCTION
#define JUML_SEEN GLOBAL

#else

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define JUML_FORMULA static inline __attribute__((always_inline))
#define JUML_SEEN

JUML_FORMULA uint64_t bits_of_double(double x)
{
    uint64_t bits = 0;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

JUML_FORMULA double double_of_bits(uint64_t bits)
{
    double x = 0;
    memcpy(&x, &bits, sizeof x);
    return x;
}

#endif

#define JUML_LN2_HIGH 6.93147180369123816490e-01 /* times a small whole number, it is still exact */
#define JUML_LN2_LOW 1.90821492927058770002e-10

/* To float64's precision if `wide`, else to float32's. Arguments are cut off at 700 either way. */
JUML_FORMULA double juml_exp(double x, bool wide)
{
    x = x < -700 ? -700 : x;
    x = x > 700 ? 700 : x;
    const double rounder = 6755399441055744.0, shifted = x * 1.4426950408889634 + rounder,
                 n = shifted - rounder;
    const double r = x - n * JUML_LN2_HIGH - n * JUML_LN2_LOW;
    double p = 1.0 / 5040;
    if (wide)
        p += r * (1.0 / 40320 +
                  r * (1.0 / 362880 +
                       r * (1.0 / 3628800 +
                            r * (1.0 / 39916800 + r * (1.0 / 479001600 + r * (1.0 / 6227020800))))));
    p = 1 +
        r * (1 + r * (1.0 / 2 + r * (1.0 / 6 + r * (1.0 / 24 + r * (1.0 / 120 + r * (1.0 / 720 + r * p))))));
    return p * double_of_bits(((uint64_t)bits_of_double(shifted) + 1023) << 52);
}

/* For a positive, normal x. */
JUML_FORMULA double juml_log(double x)
{
    const int64_t bits = (int64_t)bits_of_double(x), n = (bits - 0x3fe6a09e667f3bcd) >> 52;
    const double m =
        double_of_bits((uint64_t)bits - ((uint64_t)n << 52)); /* within a factor of sqrt(2) of 1 */
    const double s = (m - 1) / (m + 1), q = s * s;
    const double tail = 1.0 / 11 + q * (1.0 / 13 + q * (1.0 / 15 + q * (1.0 / 17 + q * (1.0 / 19))));
    const double series = 1 + q * (1.0 / 3 + q * (1.0 / 5 + q * (1.0 / 7 + q * (1.0 / 9 + q * tail))));
    return (double)n * JUML_LN2_HIGH + (2 * s * series + (double)n * JUML_LN2_LOW);
}

/* --- A network lives in one arena of doubles if `wide`, and else of floats. Places count in those. --- */

/* Strides and the starts of B and C are multiples of it. */
enum { JUML_LAYER_LANES = 16 };

/* The values of juml_activation and of juml_loss. */
enum { JUML_UNIT_RELU, JUML_UNIT_SIGMOID, JUML_UNIT_TANH, JUML_UNIT_LINEAR };
enum { JUML_JUDGE_SOFTMAX, JUML_JUDGE_SIGMOID, JUML_JUDGE_LINEAR };

JUML_FORMULA double juml_load(JUML_SEEN const char *arena, int64_t place, bool wide)
{
    return wide ? ((JUML_SEEN const double *)arena)[place] : ((JUML_SEEN const float *)arena)[place];
}

/* Tiny numbers become 0 before they decay into subnormal ones, which some processors take ages over. */
JUML_FORMULA void juml_put(JUML_SEEN char *arena, int64_t place, bool wide, double x)
{
    x = fabs(x) < (wide ? 1e-250 : 1e-30) ? 0 : x;
    if (wide)
        ((JUML_SEEN double *)arena)[place] = x;
    else
        ((JUML_SEEN float *)arena)[place] = (float)x;
}

JUML_FORMULA double juml_sigmoid(double x, bool wide)
{
    return 1 / (1 + juml_exp(-x, wide));
}

/* multiply(): s starts as 0, or as C[i][j] if `adds`, and becomes fma(A[i][k], B[k][j], s) for each k in
 * turn, in the arena's precision. Then juml_finish() stores it. A kernel may treat the rows of B and C as if
 * they had whole lanes, where B's columns are adjacent or else zeros. */
typedef struct juml_product {
    int64_t rows, columns, depth;
    int64_t a, a_row, a_step;    /* A[i][k] lies at a + i * a_row + k * a_step */
    int64_t b, b_step, b_column; /* B[k][j] lies at b + k * b_step + j * b_column */
    int64_t c, c_row;
    int64_t gate; /* -1 to apply the activation; else its outputs, laid out like C, to apply its slope */
    int32_t wide, adds, activation, unused;
} juml_product;

JUML_FORMULA void juml_finish(JUML_SEEN char *arena, int64_t place, int64_t gate, bool is_gated,
                              int activation, bool wide, double s)
{
    const double h = is_gated ? juml_load(arena, gate, wide) : 0;
    if (activation == JUML_UNIT_SIGMOID) {
        juml_put(arena, place, wide, is_gated ? s * (h * (1 - h)) : juml_sigmoid(s, wide));
    } else if (activation == JUML_UNIT_TANH) {
        juml_put(arena, place, wide, is_gated ? s * (1 - h * h) : 2 * juml_sigmoid(2 * s, true) - 1);
    } else {
        s = activation == JUML_UNIT_RELU && (is_gated ? !(h > 0) : s < 0) ? 0 : s;
        if (wide)
            ((JUML_SEEN double *)arena)[place] = s;
        else
            ((JUML_SEEN float *)arena)[place] = (float)s;
    }
}

/* judge(): adds each row's weighted loss to its tally, and replaces its outputs with the gradient of `factor`
 * times that. */
typedef struct juml_judging {
    int64_t rows, columns;
    int64_t outputs, stride;
    int64_t truths, truth_size; /* in doubles: a row's weight, and then its class or its values */
    int64_t tallies;            /* in doubles */
    double factor;
    int32_t wide, loss;
} juml_judging;

JUML_FORMULA double juml_judge_softmax(const juml_judging *job, JUML_SEEN char *arena, int64_t at,
                                       int64_t truth, double factor)
{
    const bool wide = job->wide;
    double top = juml_load(arena, at, wide), sum = 0;
    for (int64_t c = 1; c < job->columns; c++)
        top = juml_load(arena, at + c, wide) > top ? juml_load(arena, at + c, wide) : top;
    const double behind = top - juml_load(arena, at + truth, wide);
    for (int64_t c = 0; c < job->columns; c++) {
        const double odds = juml_exp(juml_load(arena, at + c, wide) - top, wide);
        juml_put(arena, at + c, wide, odds);
        sum += odds;
    }
    const double share = 1 / sum;
    for (int64_t c = 0; c < job->columns; c++)
        juml_put(arena, at + c, wide,
                 (juml_load(arena, at + c, wide) * share - (c == truth ? 1 : 0)) * factor);
    return sum >= 1 ? juml_log(sum) + behind : sum; /* or else it is NaN */
}

JUML_FORMULA void juml_judge_row(const juml_judging *job, JUML_SEEN char *arena, int64_t row)
{
    JUML_SEEN const double *truth = (JUML_SEEN const double *)arena + job->truths + row * job->truth_size;
    const int64_t at = job->outputs + row * job->stride;
    const bool is_linear = job->loss == JUML_JUDGE_LINEAR;
    const double factor = truth[0] * job->factor;
    double loss = 0;
    if (job->loss == JUML_JUDGE_SOFTMAX)
        loss = juml_judge_softmax(job, arena, at, (int64_t)truth[1], factor);
    for (int64_t c = 0; job->loss != JUML_JUDGE_SOFTMAX && c < job->columns; c++) {
        const double z = juml_load(arena, at + c, job->wide), y = is_linear ? z : juml_sigmoid(z, job->wide);
        const double error = y - (is_linear ? truth[1 + c] : (double)c == truth[1] ? 1 : 0);
        juml_put(arena, at + c, job->wide, error * (is_linear ? 1 : y * (1 - y)) * factor);
        loss += error * error / 2;
    }
    ((JUML_SEEN double *)arena)[job->tallies + row] += truth[0] * loss;
}

/* descend(): one step of an optimiser on a layer. Its first row holds the biases, which do not decay, unless
 * it is a part of the layer that lacks them. The first moments lie `apart` after the weights, and Adam's
 * second ones as far after those. */
typedef struct juml_update {
    int64_t rows, columns, stride;
    int64_t weights, apart, gradient;
    double rate, decay, momentum, second_momentum, epsilon;
    int32_t wide, is_adam, looks_ahead, lacks_biases;
} juml_update;

JUML_FORMULA double juml_decay_of(const juml_update *job, int64_t row)
{
    return row > 0 || job->lacks_biases ? job->decay : 0;
}

JUML_FORMULA void juml_update_weight(const juml_update *job, JUML_SEEN char *arena, int64_t i, double decay,
                                     bool is_adam, bool wide)
{
    const int64_t at = job->weights + i;
    const double weight = juml_load(arena, at, wide),
                 slope = juml_load(arena, job->gradient + i, wide) + decay * weight;
    const double old = job->momentum * juml_load(arena, at + job->apart, wide);
    const double first = is_adam ? old + (1 - job->momentum) * slope : old - job->rate * slope;
    double move = job->looks_ahead ? job->momentum * first - job->rate * slope : first;
    if (is_adam) {
        const double second = job->second_momentum * juml_load(arena, at + 2 * job->apart, wide) +
                              (1 - job->second_momentum) * (slope * slope);
        juml_put(arena, at + 2 * job->apart, wide, second);
        move = -job->rate * first / (sqrt(second) + job->epsilon);
    }
    juml_put(arena, at + job->apart, wide, first);
    juml_put(arena, at, wide, weight + move);
}

/* --- Trees learn from records: each a row's bin numbers, then perhaps its weight, then perhaps its target.
 * --- */

typedef struct juml_record_form {
    int32_t size, code_size;      /* in bytes */
    int32_t weight_at, target_at; /* of an int64_t and a double; -1 for what is absent */

    /* A histogram is [bins][channels]. The channels are the weight of each class, or else the weight and the
     * sum of juml_target_term(); and last, if `counts_rows`, the number of members. */
    int32_t bins, channels, counts_rows, unused;
} juml_record_form;

/* A row in one tree. */
typedef struct juml_member {
    uint32_t record;
    uint16_t label, times;
} juml_member;

/* The histograms of some members, one for each of some features. */
typedef struct juml_census {
    int64_t first, count;
    int64_t first_feature, features;
    int64_t cells; /* the place of the first histogram */
    double low, scale;
} juml_census;

JUML_FORMULA int64_t juml_member_weight(const juml_record_form *form, JUML_SEEN const char *record,
                                        juml_member member)
{
    return member.times * (form->weight_at < 0 ? 1 : *(JUML_SEEN const int64_t *)(record + form->weight_at));
}

JUML_FORMULA double juml_record_target(const juml_record_form *form, JUML_SEEN const char *record)
{
    return *(JUML_SEEN const double *)(record + form->target_at);
}

JUML_FORMULA int64_t juml_target_term(double target, int64_t weight, double low, double scale)
{
    return (int64_t)((double)weight * ((target - low) * scale));
}

JUML_FORMULA int juml_record_code(JUML_SEEN const char *record, int feature, int code_size)
{
    return code_size == 1 ? ((JUML_SEEN const uint8_t *)record)[feature]
                          : ((JUML_SEEN const uint16_t *)record)[feature];
}

/* A row goes to the next fork if its feature is at most the threshold, and else `right` forks on. A leaf has
 * a threshold of minus infinity and a `right` of 0, so a row that reaches it stays. */
typedef struct juml_fork {
    double threshold;
    int32_t feature, right;
} juml_fork;

#endif

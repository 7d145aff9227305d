/* What a back end does: a few fused passes over a tile of rows.
 *
 * Every result is defined here down to the bit, as float64 operations in a fixed order with no contraction
 * other than the fma() that is written out. cpu/portable.c does just that. Other back ends may take any short
 * cut that provably ends at the same results. Kernels never communicate. They take host pointers, return when
 * their results are in place, and may grow a workspace that belongs to the device.
 *
 * This header needs neither MPI nor the rest of the library, so device modules can be built alone. */
#ifndef JUML_BACKEND_KERNELS_H
#define JUML_BACKEND_KERNELS_H

#include "backend/formulas.h"
#include "backend/tree.h"
#include "base/limbs.h"

#include <string.h>

/* A tile adds at most two terms a row to a sum, so sums need a carry only between tiles. */
enum { JUML_TILE_ROWS = JUML_LIMB_TERMS / 2 };

/* One entry for each row of a rank's share. A device may keep a mirror from first use until release(). While
 * it does, the host must not write the array, and sees what kernels wrote only after fetch(). */
typedef struct juml_array {
    void *host;
    int64_t bytes;
    void *mirror;
    int place; /* the context's note of where `host` lies; nothing to a kernel */
} juml_array;

/* Rows `first` to `first + rows` of the share; arrays are indexed from the start of the share. (Where a share
 * is streamed, each window of it passes for a share.) A kernel sees the value (double)stored, or
 * ((double)stored - shift[c]) * factor[c] where there is a shift. It passes over the rows that are not kept,
 * which may hold anything, and may write anything to their places in a plain output. */
typedef struct juml_tile {
    juml_array *values;  /* [share][columns] of `type` */
    juml_array *kept;    /* uint8_t, 0 or 1; NULL if all are */
    juml_array *weights; /* double, finite and not negative; NULL if all are 1 */
    juml_type type;
    int64_t first, rows, columns; /* `first` is a multiple of JUML_SEED_BLOCK, and rows is at least 1 */
    const double *shift, *factor;
} juml_tile;

/* A row's group is its uint32_t word & mask, or 0 if `words` is NULL. */
typedef struct juml_groups {
    juml_array *words;
    uint32_t mask;
} juml_groups;

/* --- extremes(): widens one juml_extremes for each column. A NaN makes `greatest` infinite. The sign of a
 * zero is not defined, and once a value is not finite nor is anything else, but that `least` or `greatest` is
 * infinite. --- */

typedef struct juml_extremes {
    double least, greatest;
    double finest; /* the least magnitude but zero */
} juml_extremes;

/* --- add_rows(): adds each row to its group's sums as base/limbs.h says. The caller carries. --- */

typedef struct juml_adding {
    juml_groups groups;
    const double *scaled_centres; /* for squares: [groups][stride], zeros after the columns */
    juml_limbs *sums;
} juml_adding;

/* --- Distances. With t = x[c] * scale - values[point][c], the measure from a row to a point starts at 0 and
 * takes the columns in order: fma(t, t, measure) for JUML_EUCLIDEAN, measure + fabs(t) for JUML_MANHATTAN.
 * `scale` is a power of two that keeps rows and points within 2^JUML_SCALED_BITS, so nothing overflows. ---
 */

enum { JUML_SCALED_BITS = 490 };

typedef struct juml_points {
    int64_t count;
    const double *values; /* [count][columns], scaled already */
    double scale;
    juml_metric metric;
} juml_points;

/* measure(): out[row - first][point] is the measure to every point or, with groups, out[row - first] is the
 * measure to the point of the row's group. */
typedef struct juml_measuring {
    juml_points points;
    juml_groups groups;
    double *out;
} juml_measuring;

/* --- nearest(): a row's group becomes the point with the least measure, the lowest among equals.
 *
 * The bits of a row's word outside the mask are a float, its margin: a lower bound on how much farther the
 * second nearest point is than the nearest, as a distance (not squared) times JUML_FILTER_UNIT. 0 is always
 * right. A row whose margin exceeds slack[its group] keeps its group, with the difference as its margin, and
 * needs no search. --- */

#define JUML_FILTER_UNIT 0x1p-440

enum { JUML_FILTER_GROUP = 8, JUML_COARSE_STEPS = 32000 };

/* Optional help for a Euclidean search in float32. With y[c] = (float)fma(x[c], scale * JUML_FILTER_UNIT,
 * -origin[c]), a = norms[p] + sum(y[c] * factors[p][c]) + sum(y[c] * y[c]), added in any order, is within
 * error * (4 * sum(y[c] * y[c]) + m) + JUML_FILTER_FLOOR of m, the measure times JUML_FILTER_UNIT squared.
 * Where that leaves the nearest point in doubt, the measures decide. */
typedef struct juml_filter {
    const double *origin;
    const float
        *factors; /* [count / GROUP][columns][GROUP], with count rounded up; NULL if there is no filter */
    const float *norms; /* infinite for the points added by rounding up */
    float error;        /* below 1/16 */

    /* The factors again as int16, in steps of `coarse_step`, for twice the rate of arithmetic; NULL where
     * that cannot pay. With y rounded to whole steps of |y| / JUML_COARSE_STEPS, the dot product fits an
     * int32, and `a` is off by at most coarse_error * |y| more. */
    const int16_t *coarse; /* [count / GROUP][columns / 2][GROUP][2], with both rounded up */
    float coarse_step, coarse_error;
} juml_filter;

#define JUML_FILTER_FLOOR 0x1p-100F

typedef struct juml_seeking {
    juml_points points;
    juml_filter filter;
    juml_groups groups;
    const float
        *slack; /* [count]; NULL the first time, when the words hold nothing and every row counts as moved */
    juml_limbs
        *sums;     /* a row that moves leaves its old group's sums of values and joins the new; may be NULL */
    int64_t moved; /* increased by the rows that moved */
} juml_seeking;

/* --- Seeding for k-means++. A row's word holds, in its upper 24 bits, the truncated Euclidean measure to the
 * nearest seed, and in bit i whether candidate i would be nearer. The mass of a measure m is the whole number
 * ceil(m * v * quantum), with v = weight * weight_scale or 1. Masses total less than 2^53, so they add
 * exactly.
 *
 * try_seeds(): sets the bits, where measure < juml_seed_measure(word), and adds the mass of the lesser of the
 * two to totals[candidate].
 *
 * take_seed(): rows with a `winner` bit get the word juml_seed_word(measure to the one point). Then
 * totals[row / JUML_SEED_BLOCK] is set to the mass of that block's rows. --- */

enum { JUML_SEED_CANDIDATES = 8, JUML_SEED_BLOCK = 256 };

typedef struct juml_seeding {
    juml_points points;
    juml_array *words;
    uint32_t winner;
    double weight_scale, quantum;
    double *totals;
} juml_seeding;

static inline uint32_t juml_seed_word(double measure)
{
    uint64_t bits = 0;
    memcpy(&bits, &measure, sizeof bits);
    return (uint32_t)(bits >> 31) & ~UINT32_C(0xff);
}

static inline double juml_seed_measure(uint32_t word)
{
    const uint64_t bits = (uint64_t)(word & ~UINT32_C(0xff)) << 31;
    double measure = 0;
    memcpy(&measure, &bits, sizeof measure);
    return measure;
}

/* --- gaussians(): with t = (x[c] - means[g][c]) * precisions[g][c] and q = fma(t, t, q) from 0 over the
 * columns in order, the score of Gaussian g is fma(-0.5, q, offsets[g]). The likeliest is the lowest with the
 * greatest score, or -1 if no score is above minus infinity. One of the two outputs is NULL. --- */

typedef struct juml_scoring {
    int64_t count;
    const double *means, *precisions, *offsets;
    double *scores;     /* [row - first][count] */
    int32_t *likeliest; /* [row - first] */
} juml_scoring;

/* --- count_neighbours(): takes from each query's need the mass of its neighbours among the targets, down to
 * 0. The two trees may be one. A device keeps nothing of them. --- */

typedef struct juml_counting {
    const juml_tree *queries, *targets;
    juml_reach reach;
    int64_t *needs; /* from 0 to JUML_FULL_MASS */
    int64_t work;   /* the CPU back end adds what it did, as cpu/search.h counts it */
} juml_counting;

/* --- multiply(), judge() and descend() are defined in formulas.h. They work in an arena, which a device must
 * be able to hold whole, and may return before they are done; fetch() waits for them. --- */

/* --- add_members(): makes the histograms of formulas.h, in cells that start as zeros. --- */

typedef struct juml_binning {
    juml_record_form form;
    juml_array *records;
    const juml_member *members;
    const juml_census *censuses;
    const int32_t *features;
    int64_t census_count, feature_count, cell_count;
    int64_t *cells;
} juml_binning;

/* --- vote(): out[row - first] is the sum of the values of the row's leaves, from 0 and tree by tree. --- */

typedef struct juml_voting {
    int64_t trees, fork_count, leaf_count, outputs;
    const int64_t *roots;
    const juml_fork *forks;
    const int64_t *leaves; /* for each fork that is a leaf, its row of `values` */
    const double *values;
    double *out;
} juml_voting;

/* --- The table. It only grows, at the end. --- */

typedef struct juml_device juml_device;

typedef struct juml_kernels {
    void (*close)(juml_device *device);

    /* Brings some bytes of an array's host copy up to date. */
    juml_status (*fetch)(juml_device *device, juml_array *array, int64_t offset, int64_t bytes);

    /* Drops the mirror, if there is one, without fetching it. */
    void (*release)(juml_device *device, juml_array *array);

    juml_status (*extremes)(juml_device *device, const juml_tile *tile, juml_extremes *columns);
    juml_status (*add_rows)(juml_device *device, const juml_tile *tile, const juml_adding *job);
    juml_status (*measure)(juml_device *device, const juml_tile *tile, const juml_measuring *job);
    juml_status (*nearest)(juml_device *device, const juml_tile *tile, juml_seeking *job);
    juml_status (*try_seeds)(juml_device *device, const juml_tile *tile, const juml_seeding *job);
    juml_status (*take_seed)(juml_device *device, const juml_tile *tile, const juml_seeding *job);
    juml_status (*gaussians)(juml_device *device, const juml_tile *tile, const juml_scoring *job);
    juml_status (*count_neighbours)(juml_device *device, juml_counting *job);

    /* The host has changed some bytes of an array, and the mirror is to follow. */
    juml_status (*send)(juml_device *device, juml_array *array, int64_t offset, int64_t bytes);

    juml_status (*multiply)(juml_device *device, juml_array *arena, const juml_product *job);
    juml_status (*judge)(juml_device *device, juml_array *arena, const juml_judging *job);
    juml_status (*descend)(juml_device *device, juml_array *arena, const juml_update *job);
    juml_status (*add_members)(juml_device *device, const juml_binning *job);
    juml_status (*vote)(juml_device *device, const juml_tile *tile, const juml_voting *job);
} juml_kernels;

/* An open back end. Each one's own structure starts with this. */
struct juml_device {
    const juml_kernels *kernels;
    juml_backend backend;
    char name[128];
    int threads; /* the host threads that it may use; the context keeps this current */
    int rank;    /* for messages */
};

#endif

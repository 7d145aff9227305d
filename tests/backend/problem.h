/* Seeded inputs for the kernels. Like compare.h, this needs neither MPI nor the test framework. */
#ifndef JUML_TESTS_BACKEND_PROBLEM_H
#define JUML_TESTS_BACKEND_PROBLEM_H

#include "backend/kernels.h"

typedef enum pattern {
    BLOBS,
    LATTICE,   /* small whole numbers, so that points coincide and rows tie exactly */
    NEAR_TIES, /* pairs of points that float32 cannot tell apart */
    OFFSET,    /* a spread that is tiny beside the mean */
    FULL,      /* all that the type can hold */
    DEEP,      /* exponents far apart, for sums of many limbs */
    TINY       /* subnormal numbers */
} pattern;

enum { MASKED = 1, WEIGHTED = 2, RESCALED = 4, MANHATTAN = 8 };

typedef struct recipe {
    pattern pattern;
    juml_type type;
    int64_t rows, columns, points;
    int options;
} recipe;

typedef struct problem {
    recipe recipe;
    juml_array values, kept, weights; /* rows that are not kept hold NaN, or all bits set */
    double *shift, *factor;
    juml_tile tile; /* all the rows */

    juml_bits *bits, weight_bits; /* bound what the kernels see */
    double *centres;              /* [points][columns], some of the rows */
    double *scaled_centres;
    juml_points points; /* the scaled centres */
    uint64_t draws;
} problem;

/* The problem must stay where it is. Destroy it also after a failure; `device` drops its mirrors. */
juml_status problem_create(const recipe *plan, problem *self);
void problem_destroy(problem *self, juml_device *device);

/* The next of the problem's random numbers: in [0, 1), or in [0, count). */
double problem_real(problem *self);
int64_t problem_below(problem *self, int64_t count);

/* A zeroed array with `size` bytes for each row. */
juml_status problem_array(const problem *self, int64_t size, juml_array *array);

/* Zeroed sums with a group for each point. */
juml_status problem_sums(const problem *self, bool squares, juml_limbs *sums);

/* A job whose masses add exactly. */
juml_seeding problem_seeding(const problem *self, juml_array *words);

/* The least mask that holds any of the points' numbers. */
uint32_t problem_mask(const problem *self);

#endif

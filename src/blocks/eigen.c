/* Eigenvectors of a symmetric matrix: Householder's reduction to three diagonals, and implicit QL steps. Both
 * only note their reflections and rotations, and each vector that is wanted then goes back through those.
 *
 * Only the operations that IEEE 754 defines to the bit are used, in an order that neither vectors nor threads
 * change. The reduction pivots, so that large entries gather at the bottom, where QL steps begin: small
 * eigenvalues then keep their digits beside large ones. */
#include <juml/blocks.h>

#include "base/integers.h"
#include "base/memory.h"
#include "base/vectors.h"
#include "context/threads.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

enum { MOST_STEPS = 60, MOST_SIZE = 1 << 20 }; /* an eigenvalue takes about two steps */

/* Beside a largest entry of 1. Products of two greater numbers do not underflow. */
#define NEGLIGIBLE 0x1p-500

enum {
    LANES = 8, /* the partial sums of a dot product */
    STRIP = 32 /* the vectors that one thread takes side by side */
};

typedef struct rotation {
    double cosine, sine;
} rotation;

/* Its rotations turn each coordinate from `last` down to `first` + 1 with the one before. */
typedef struct step {
    int64_t first, last;
} step;

typedef struct problem {
    int64_t size, wanted;
    double *triangle;          /* the lower one, row by row */
    double *diagonal, *beside; /* beside[i] joins i and i + 1 */
    double *strengths;         /* the reflection in row k is I - strengths[k] v v' */
    double *work;
    int64_t *order;   /* each coordinate's place before the pivoting */
    int64_t *ranking; /* each eigenvalue's place before the sorting */

    step *steps;
    rotation *rotations;
    int64_t step_count, step_room, rotation_count, rotation_room;

    double *strips, *vectors; /* [thread][size][STRIP], and the caller's */
    void *strip_memory;
} problem;

static double *row_of(const problem *self, int64_t row)
{
    return self->triangle + row * (row + 1) / 2;
}

static void swap(double *a, double *b)
{
    const double kept = *a;
    *a = *b;
    *b = kept;
}

static void swap_places(int64_t *a, int64_t *b)
{
    const int64_t kept = *a;
    *a = *b;
    *b = kept;
}

/* The first of the entries of greatest magnitude. */
static int64_t largest_of(const double *entries, int64_t count)
{
    int64_t largest = 0;
    for (int64_t i = 1; i < count; i++)
        largest = fabs(entries[i]) > fabs(entries[largest]) ? i : largest;
    return largest;
}

/* --- Three diagonals --- */

/* Of the leading k coordinates, that which row k leans on most, or else the largest. */
static int64_t choose_pivot(const problem *self, int64_t k)
{
    int64_t chosen = k < self->size ? largest_of(row_of(self, k), k) : 0;
    if (k < self->size && row_of(self, k)[chosen] != 0)
        return chosen;
    for (int64_t i = 1; i < k; i++)
        chosen = fabs(row_of(self, i)[i]) > fabs(row_of(self, chosen)[chosen]) ? i : chosen;
    return chosen;
}

/* Makes that the last of them, also in the reflections so far. */
static void pivot(problem *self, int64_t k)
{
    const int64_t chosen = choose_pivot(self, k), last = k - 1;
    for (int64_t i = 0; i < chosen; i++)
        swap(&row_of(self, chosen)[i], &row_of(self, last)[i]);
    swap(&row_of(self, chosen)[chosen], &row_of(self, last)[last]);
    for (int64_t i = chosen + 1; i < last; i++)
        swap(&row_of(self, i)[chosen], &row_of(self, last)[i]);
    for (int64_t i = k; i < self->size; i++)
        swap(&row_of(self, i)[chosen], &row_of(self, i)[last]);
    swap_places(&self->order[chosen], &self->order[last]);
}

/* Replaces the k entries left of the diagonal with the reflection that turns them into one. */
static void make_reflection(problem *self, int64_t k)
{
    double *v = row_of(self, k), others = 0;
    const double last = v[k - 1];
    for (int64_t i = 0; i < k - 1 && last != 0; i++) {
        v[i] /= last;
        others += v[i] * v[i];
    }
    const double length = sqrt(1 + others);
    v[k - 1] = 1 + length;
    self->strengths[k] = others > 0 ? 1 / (length * (1 + length)) : 0;
    self->beside[k - 1] = others > 0 ? -last * length : last;
}

/* w becomes the leading k rows and columns times v. An entry serves its row and its column at once. */
JUML_IN_WIDEST_VECTORS static void multiply(const problem *self, int64_t k, const double *restrict v,
                                            double *restrict w)
{
    for (int64_t i = 0; i < k; i++) {
        const double *restrict row = row_of(self, i);
        double sums[LANES] = {0}, sum = row[i] * v[i];
        int64_t j = 0;
        for (; j + LANES <= i; j += LANES)
#pragma omp simd
            for (int lane = 0; lane < LANES; lane++) {
                sums[lane] += row[j + lane] * v[j + lane];
                w[j + lane] += row[j + lane] * v[i];
            }
        for (; j < i; j++) {
            sum += row[j] * v[j];
            w[j] += row[j] * v[i];
        }
        for (int lane = 0; lane < LANES; lane++)
            sum += sums[lane];
        w[i] = sum;
    }
}

JUML_IN_WIDEST_VECTORS static void reflect_both_sides(problem *self, int64_t k)
{
    const double *restrict v = row_of(self, k), strength = self->strengths[k];
    double *restrict w = self->work, along = 0;
    multiply(self, k, v, w);
    for (int64_t i = 0; i < k; i++) {
        w[i] *= strength;
        along += w[i] * v[i];
    }
    for (int64_t i = 0; i < k; i++)
        w[i] -= strength * along / 2 * v[i];
    for (int64_t i = k - 1; i >= 0; i--) { /* the last rows are still in the cache */
        double *restrict row = row_of(self, i);
        for (int64_t j = 0; j <= i; j++)
            row[j] -= v[i] * w[j] + w[i] * v[j];
    }
}

static void reduce(problem *self)
{
    pivot(self, self->size);
    for (int64_t k = self->size - 1; k > 0; k--) {
        pivot(self, k);
        make_reflection(self, k);
        reflect_both_sides(self, k);
    }
    for (int64_t k = 0; k < self->size; k++)
        self->diagonal[k] = row_of(self, k)[k];
}

/* --- One diagonal --- */

/* hypot() differs from one C library to the next. */
static double length_of(double a, double b)
{
    const double larger = fmax(fabs(a), fabs(b)), smaller = fmin(fabs(a), fabs(b));
    return larger > 0 ? larger * sqrt(1 + (smaller / larger) * (smaller / larger)) : 0;
}

/* The last coordinate that is still joined to `first`. */
static int64_t end_of_block(const problem *self, int64_t first)
{
    const double *d = self->diagonal;
    int64_t last = first;
    while (last + 1 < self->size &&
           fabs(self->beside[last]) > NEGLIGIBLE + DBL_EPSILON / 2 * sqrt(fabs(d[last] * d[last + 1])))
        last++;
    return last;
}

/* Wilkinson's shift makes a bulge at the bottom, and rotations chase it out at the top. */
static void take_step(problem *self, int64_t first, int64_t last)
{
    double *d = self->diagonal, *e = self->beside;
    const double gap = (d[first + 1] - d[first]) / (2 * e[first]);
    double lead = d[last] - d[first] + e[first] / (gap + copysign(length_of(gap, 1), gap));
    double sine = 1, cosine = 1, moved = 0;
    for (int64_t i = last - 1; i >= first; i--) {
        const double bulge = sine * e[i], rest = cosine * e[i], length = length_of(bulge, lead);
        e[i + 1] = length;
        sine = length > 0 ? bulge / length : 0;
        cosine = length > 0 ? lead / length : 1;
        const double below = d[i + 1] - moved, turned = (d[i] - below) * sine + 2 * cosine * rest;
        moved = sine * turned;
        d[i + 1] = below + moved;
        lead = cosine * turned - rest;
        self->rotations[self->rotation_count++] = (rotation){cosine, sine};
    }
    d[first] -= moved;
    e[first] = lead;
    e[last] = 0;
    self->steps[self->step_count++] = (step){first, last};
}

static juml_status diagonalise(problem *self)
{
    for (int64_t first = 0; first < self->size; first++)
        for (int64_t last = 0; (last = end_of_block(self, first)) > first;) {
            if (self->step_count == MOST_STEPS * self->size)
                return juml_fail(JUML_ERROR_DATA, "the eigenvalues do not converge");
            JUML_TRY(juml_reserve(&self->steps, &self->step_room, self->step_count + 1, sizeof *self->steps));
            JUML_TRY(juml_reserve(&self->rotations, &self->rotation_room, self->rotation_count + last - first,
                                  sizeof *self->rotations));
            take_step(self, first, last);
        }
    return JUML_OK;
}

static void sort_values(problem *self)
{
    for (int64_t k = 0; k < self->size; k++) {
        int64_t greatest = k;
        for (int64_t i = k + 1; i < self->size; i++)
            greatest = self->diagonal[i] > self->diagonal[greatest] ? i : greatest;
        swap(&self->diagonal[k], &self->diagonal[greatest]);
        swap_places(&self->ranking[k], &self->ranking[greatest]);
    }
}

/* --- The way back, for a strip with a vector in each column --- */

JUML_IN_WIDEST_VECTORS static void undo_rotations(const problem *self, double *strip)
{
    for (int64_t s = self->step_count - 1, r = self->rotation_count; s >= 0; s--)
        for (int64_t row = self->steps[s].first; row < self->steps[s].last; row++) {
            const rotation turn = self->rotations[--r];
            double *pair = strip + row * STRIP;
            for (int i = 0; i < STRIP; i++) {
                const double upper = pair[i], lower = pair[STRIP + i];
                pair[i] = turn.cosine * upper + turn.sine * lower;
                pair[STRIP + i] = turn.cosine * lower - turn.sine * upper;
            }
        }
}

JUML_IN_WIDEST_VECTORS static void undo_reflections(const problem *self, double *restrict strip)
{
    for (int64_t k = 1; k < self->size; k++) {
        const double *v = row_of(self, k);
        double along[STRIP] = {0};
        for (int64_t row = 0; row < k; row++)
#pragma omp simd
            for (int i = 0; i < STRIP; i++)
                along[i] += v[row] * strip[row * STRIP + i];
        for (int64_t row = 0; row < k; row++) {
            const double factor = self->strengths[k] * v[row];
#pragma omp simd
            for (int i = 0; i < STRIP; i++)
                strip[row * STRIP + i] -= factor * along[i];
        }
    }
}

/* In the caller's coordinates, and with one of its two signs. */
static void hand_out(const problem *self, const double *column, double *vector)
{
    for (int64_t i = 0; i < self->size; i++)
        vector[self->order[i]] = column[i * STRIP];
    const double sign = copysign(1, vector[largest_of(vector, self->size)]);
    for (int64_t i = 0; i < self->size; i++)
        vector[i] = sign * vector[i] + 0.0; /* which leaves no -0 */
}

static juml_status find_vectors(void *user, int thread, int64_t task)
{
    const problem *self = user;
    const int64_t first = task * STRIP, count = juml_min(STRIP, self->wanted - first);
    double *strip = self->strips + thread * self->size * STRIP;
    memset(strip, 0, (size_t)(self->size * STRIP) * sizeof *strip);
    for (int64_t i = 0; i < count; i++)
        strip[self->ranking[first + i] * STRIP + i] = 1;
    undo_rotations(self, strip);
    undo_reflections(self, strip);
    for (int64_t i = 0; i < count; i++)
        hand_out(self, strip + i, self->vectors + (first + i) * self->size);
    return JUML_OK;
}

/* --- The whole --- */

static juml_status check_matrix(int64_t size, const double *matrix)
{
    if (size < 1 || size > MOST_SIZE)
        return juml_fail(JUML_ERROR_ARGUMENT, "a matrix must have 1 to %d rows, not %" PRId64, MOST_SIZE,
                         size);
    for (int64_t i = 0; i < size; i++)
        for (int64_t j = 0; j <= i; j++)
            if (!isfinite(matrix[i * size + j]) || matrix[i * size + j] != matrix[j * size + i])
                return juml_fail(JUML_ERROR_ARGUMENT,
                                 "the matrix is not finite and symmetric in row %" PRId64 ", column %" PRId64,
                                 i, j);
    return JUML_OK;
}

static juml_status allocate(problem *self, int threads)
{
    const int64_t size = self->size;
    JUML_TRY(JUML_NEW(self->triangle, size * (size + 1) / 2));
    JUML_TRY(JUML_NEW(self->order, 2 * size));
    JUML_TRY(JUML_NEW(self->work, 3 * size));
    self->ranking = self->order + size;
    self->beside = self->work + size;
    self->strengths = self->beside + size;
    self->strips =
        juml_allocate_aligned(threads * size * STRIP * (int64_t)sizeof(double), &self->strip_memory);
    return self->strips ? JUML_OK : JUML_ERROR_MEMORY;
}

static juml_status solve(problem *self, const juml_context *context, const double *matrix)
{
    const int64_t size = self->size;
    JUML_TRY(allocate(self, context->threads));
    int exponent = 0;
    (void)frexp(matrix[largest_of(matrix, size * size)], &exponent);
    for (int64_t i = 0; i < size; i++) {
        self->order[i] = self->ranking[i] = i;
        for (int64_t j = 0; j <= i; j++)
            row_of(self, i)[j] = ldexp(matrix[i * size + j], -exponent);
    }
    reduce(self);
    JUML_TRY(diagonalise(self));
    sort_values(self);
    for (int64_t i = 0; i < size; i++)
        self->diagonal[i] = ldexp(self->diagonal[i], exponent);
    return juml_share_tasks(context, juml_divide_up(self->wanted, STRIP), find_vectors, self);
}

// NOLINTBEGIN(readability-non-const-parameter): the results go by way of `self`
juml_status juml_symmetric_eigen(const juml_context *context, int64_t size, const double *matrix,
                                 double *values, int64_t count, double *vectors)
// NOLINTEND(readability-non-const-parameter)
{
    if (!context || !matrix || !values || (count > 0 && !vectors))
        return juml_null_argument(__func__);
    JUML_TRY(check_matrix(size, matrix));
    if (count < 0 || count > size)
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "a matrix of %" PRId64 " rows cannot give %" PRId64 " eigenvectors", size, count);
    problem self = {.size = size, .wanted = count, .diagonal = values, .vectors = vectors};
    const juml_status status = solve(&self, context, matrix);
    free(self.triangle);
    free(self.order);
    free(self.work);
    free(self.steps);
    free(self.rotations);
    free(self.strip_memory);
    return status;
}

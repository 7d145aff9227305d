/* Eigenvectors of a symmetric matrix: Householder's reduction to three diagonals, and implicit QL steps.
 *
 * Only the operations that IEEE 754 defines to the bit are used, and every long loop adds a multiple of one
 * row to another, which vectors can do in no other order. The reduction pivots, so that large entries gather
 * at the bottom, where QL steps begin: small eigenvalues then keep their digits beside large ones. */
#include <juml/blocks.h>

#include "base/integers.h"
#include "base/memory.h"
#include "base/vectors.h"
#include "context/context.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

enum { MOST_STEPS = 60, MOST_SIZE = 1 << 20 }; /* an eigenvalue takes about two steps */

/* Beside a largest entry of 1. Products of two greater numbers do not underflow. */
#define NEGLIGIBLE 0x1p-500

/* Rotations wait in a journal, and are then applied to one strip of columns at a time, in the cache. */
enum { JOURNAL_STEPS = 64, STRIP = 64 };

typedef struct rotation {
    int64_t row; /* and the next */
    double cosine, sine;
} rotation;

typedef struct problem {
    int64_t size;
    double *matrix;
    double *diagonal, *beside; /* beside[i] joins i and i + 1 */
    double *strengths;         /* the reflection in row k is I - strengths[k] v v' */
    double *work;
    int64_t *order; /* each coordinate's place before the pivoting */

    rotation *journal;
    int64_t waiting;
    double *strip;
    void *strip_memory;
} problem;

static double *row_of(const problem *self, int64_t row)
{
    return self->matrix + row * self->size;
}

static void swap(double *a, double *b, int64_t count, int64_t step)
{
    for (int64_t i = 0; i < count * step; i += step) {
        const double kept = a[i];
        a[i] = b[i];
        b[i] = kept;
    }
}

JUML_IN_WIDEST_VECTORS static void add_multiple(double *restrict to, double factor,
                                                const double *restrict from, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        to[i] += factor * from[i];
}

/* The first of the entries of greatest magnitude. */
static int64_t largest_of(const double *entries, int64_t count, int64_t step)
{
    int64_t largest = 0;
    for (int64_t i = 1; i < count; i++)
        largest = fabs(entries[i * step]) > fabs(entries[largest * step]) ? i : largest;
    return largest;
}

/* `work` becomes v' times the leading `count` rows and columns. */
static void combine_rows(const problem *self, const double *v, int64_t count)
{
    memset(self->work, 0, (size_t)count * sizeof *self->work);
    for (int64_t i = 0; i < count; i++)
        add_multiple(self->work, v[i], row_of(self, i), count);
}

/* --- Three diagonals --- */

/* Of the leading k coordinates, makes the last that which row k leans on most, or else the largest. */
static void pivot(problem *self, int64_t k)
{
    int64_t chosen = k < self->size ? largest_of(row_of(self, k), k, 1) : 0;
    if (k == self->size || row_of(self, k)[chosen] == 0)
        chosen = largest_of(self->matrix, k, self->size + 1);
    swap(row_of(self, chosen), row_of(self, k - 1), k, 1);
    swap(self->matrix + chosen, self->matrix + k - 1, self->size, self->size);
    const int64_t place = self->order[chosen];
    self->order[chosen] = self->order[k - 1];
    self->order[k - 1] = place;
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

JUML_IN_WIDEST_VECTORS static void reflect_both_sides(problem *self, int64_t k)
{
    const double *restrict v = row_of(self, k), strength = self->strengths[k];
    combine_rows(self, v, k);
    double *restrict w = self->work, along = 0;
    for (int64_t i = 0; i < k; i++) {
        w[i] *= strength;
        along += w[i] * v[i];
    }
    for (int64_t i = 0; i < k; i++)
        w[i] -= strength * along / 2 * v[i];
    for (int64_t i = 0; i < k; i++) {
        double *restrict row = row_of(self, i);
        for (int64_t j = 0; j < k; j++)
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

/* Replaces the reflections with their product, whose rows are the basis of the three diagonals. */
static void gather_reflections(problem *self)
{
    for (int64_t k = 0; k < self->size; k++) {
        double *v = row_of(self, k);
        combine_rows(self, v, k);
        for (int64_t i = 0; i < k; i++) {
            add_multiple(row_of(self, i), -self->strengths[k] * v[i], self->work, k);
            v[i] = row_of(self, i)[k] = 0;
        }
        v[k] = 1;
    }
    for (int64_t k = 1; k < self->size; k++)
        for (int64_t i = 0; i < k; i++)
            swap(&row_of(self, k)[i], &row_of(self, i)[k], 1, 1);
}

/* --- One diagonal --- */

/* hypot() differs from one C library to the next. */
static double length_of(double a, double b)
{
    const double larger = fmax(fabs(a), fabs(b)), smaller = fmin(fabs(a), fabs(b));
    return larger > 0 ? larger * sqrt(1 + (smaller / larger) * (smaller / larger)) : 0;
}

JUML_IN_WIDEST_VECTORS static void rotate_strip(double *strip, const rotation *journal, int64_t count)
{
    for (const rotation *next = journal; next < journal + count; next++) {
        const double cosine = next->cosine, sine = next->sine;
        double *pair = strip + next->row * STRIP;
        for (int i = 0; i < STRIP; i++) {
            const double upper = pair[i], lower = pair[STRIP + i];
            pair[i] = cosine * upper - sine * lower;
            pair[STRIP + i] = sine * upper + cosine * lower;
        }
    }
}

static void apply_journal(problem *self)
{
    for (int64_t first = 0; first < self->size; first += STRIP) {
        const size_t bytes = (size_t)juml_min(STRIP, self->size - first) * sizeof *self->strip;
        for (int64_t row = 0; row < self->size; row++)
            memcpy(self->strip + row * STRIP, row_of(self, row) + first, bytes);
        rotate_strip(self->strip, self->journal, self->waiting);
        for (int64_t row = 0; row < self->size; row++)
            memcpy(row_of(self, row) + first, self->strip + row * STRIP, bytes);
    }
    self->waiting = 0;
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
        self->journal[self->waiting++] = (rotation){i, cosine, sine};
    }
    d[first] -= moved;
    e[first] = lead;
    e[last] = 0;
}

static juml_status diagonalise(problem *self)
{
    int64_t steps_left = MOST_STEPS * self->size;
    for (int64_t first = 0; first < self->size; first++)
        for (int64_t last = 0; (last = end_of_block(self, first)) > first;) {
            if (steps_left-- == 0)
                return juml_fail(JUML_ERROR_DATA, "the eigenvalues do not converge");
            if (self->waiting > (JOURNAL_STEPS - 1) * self->size)
                apply_journal(self);
            take_step(self, first, last);
        }
    apply_journal(self);
    return JUML_OK;
}

/* --- The whole --- */

/* Greatest first, in the caller's coordinates, and with one of their two signs. */
static void arrange(problem *self)
{
    const int64_t size = self->size;
    for (int64_t k = 0; k < size; k++) {
        int64_t greatest = k;
        for (int64_t i = k + 1; i < size; i++)
            greatest = self->diagonal[i] > self->diagonal[greatest] ? i : greatest;
        swap(&self->diagonal[k], &self->diagonal[greatest], 1, 1);
        double *vector = row_of(self, k);
        swap(vector, row_of(self, greatest), size, 1);
        for (int64_t i = 0; i < size; i++)
            self->work[self->order[i]] = vector[i];
        const double sign = copysign(1, self->work[largest_of(self->work, size, 1)]);
        for (int64_t i = 0; i < size; i++)
            vector[i] = sign * self->work[i] + 0.0; /* which leaves no -0 */
    }
}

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

static juml_status solve(problem *self)
{
    const int64_t size = self->size;
    JUML_TRY(JUML_NEW(self->order, size));
    JUML_TRY(JUML_NEW(self->work, 3 * size));
    JUML_TRY(JUML_NEW(self->journal, JOURNAL_STEPS * size));
    self->strip = juml_allocate_aligned(size * STRIP * (int64_t)sizeof *self->strip, &self->strip_memory);
    if (!self->strip)
        return JUML_ERROR_MEMORY;
    self->beside = self->work + size;
    self->strengths = self->beside + size;
    for (int64_t i = 0; i < size; i++)
        self->order[i] = i;
    int exponent = 0;
    (void)frexp(self->matrix[largest_of(self->matrix, size * size, 1)], &exponent);
    for (int64_t i = 0; i < size * size; i++)
        self->matrix[i] = ldexp(self->matrix[i], -exponent);
    reduce(self);
    gather_reflections(self);
    JUML_TRY(diagonalise(self));
    arrange(self);
    for (int64_t i = 0; i < size; i++)
        self->diagonal[i] = ldexp(self->diagonal[i], exponent);
    return JUML_OK;
}

juml_status juml_symmetric_eigen(int64_t size, double *matrix, double *values)
{
    if (!matrix || !values)
        return juml_null_argument(__func__);
    JUML_TRY(check_matrix(size, matrix));
    problem self = {.size = size, .matrix = matrix, .diagonal = values};
    const juml_status status = solve(&self);
    free(self.order);
    free(self.work);
    free(self.journal);
    free(self.strip_memory);
    return status;
}

/* The silhouette (Rousseeuw 1987) of a sample. Every rank holds the sample, and judges a part of it. */
#include <juml/metrics.h>

#include "base/integers.h"
#include "base/memory.h"
#include "context/threads.h"
#include "data/examples.h"

enum { PURPOSE_OF_SAMPLE = 0x73696c68 };

typedef struct point {
    double label;
    int64_t place;
} point;

typedef struct sample {
    juml_examples examples;
    int64_t size, columns, first;
    int64_t *rows;
    double *own;
    void *all;       /* rows, each with its label last */
    point *points;   /* in the order of their labels */
    double *values;  /* of those, as [columns][size] */
    double *squares; /* [threads][size] */
    juml_sums *sum;
} sample;

static int by_label(const void *a, const void *b)
{
    const point *x = a, *y = b;
    return x->label != y->label ? (x->label > y->label) - (x->label < y->label)
                                : (x->place > y->place) - (x->place < y->place);
}

static juml_status draw(sample *self, uint64_t seed)
{
    const juml_dataset *samples = self->examples.samples;
    const int64_t width = self->columns + 1;
    int64_t own = 0;
    JUML_TRY(juml_context_afford_whole(samples->context,
                                       3 * (double)self->size * (double)width * sizeof(double),
                                       "the sample for the silhouette"));
    JUML_TRY(juml_examples_draw(&self->examples, juml_random_bits(seed, PURPOSE_OF_SAMPLE, 0), self->size,
                                &self->rows, &own));
    JUML_TRY(JUML_NEW(self->own, own * width));
    for (int64_t i = 0; i < own; i++) {
        JUML_TRY(juml_dataset_copy(samples, self->rows[i], 1, self->own + i * width));
        JUML_TRY(juml_dataset_copy(self->examples.truths, self->rows[i], 1,
                                   self->own + i * width + self->columns));
    }
    return juml_comm_concatenate(&samples->context->comm, self->own, own * width * (int64_t)sizeof(double),
                                 &self->all, &(int64_t){0});
}

/* Values are measured in a power of two near the widest range, so that no square overflows or vanishes. */
static juml_status arrange(sample *self)
{
    const juml_extremes *extremes = self->examples.samples->extremes;
    const double *all = self->all;
    const int64_t width = self->columns + 1;
    double widest = 0x1p-1000;
    for (int64_t c = 0; c < self->columns; c++)
        widest = fmax(widest, extremes[c].greatest / 2 - extremes[c].least / 2);
    JUML_TRY(JUML_NEW(self->points, self->size));
    JUML_TRY(JUML_NEW(self->values, self->size * self->columns));
    for (int64_t i = 0; i < self->size; i++)
        self->points[i] = (point){all[i * width + self->columns], i};
    qsort(self->points, (size_t)self->size, sizeof *self->points, by_label);
    for (int64_t i = 0; i < self->size; i++)
        for (int64_t c = 0; c < self->columns; c++)
            self->values[c * self->size + i] =
                ldexp(all[self->points[i].place * width + c] / 2 - extremes[c].least / 2, -ilogb(widest));
    return JUML_OK;
}

static juml_status judge_point(void *user, int thread, int64_t task)
{
    const sample *self = user;
    const int64_t me = self->first + task, size = self->size;
    double *restrict squares = memset(self->squares + thread * size, 0, (size_t)size * sizeof *squares);
    for (const double *column = self->values; column < self->values + self->columns * size; column += size) {
        const double mine = column[me];
        for (int64_t i = 0; i < size; i++)
            squares[i] += (column[i] - mine) * (column[i] - mine);
    }
    double within = NAN, nearest = INFINITY;
    for (int64_t first = 0, end = 0; first < size; first = end) {
        double sum = 0;
        for (; end < size && self->points[end].label == self->points[first].label; end++)
            sum += sqrt(squares[end]);
        if (me < first || me >= end)
            nearest = fmin(nearest, sum / (double)(end - first));
        else if (end - first > 1)
            within = sum / (double)(end - first - 1);
    }
    if (!isnan(within) && fmax(within, nearest) > 0)
        juml_sums_add(self->sum, thread, 0, (nearest - within) / fmax(within, nearest));
    return JUML_OK;
}

static juml_status measure(sample *self, juml_dataset *samples, juml_dataset *labels, uint64_t seed,
                           double *silhouette)
{
    juml_context *context = samples->context;
    if (self->size < 1 || juml_dataset_columns(labels) != 1)
        return juml_fail(JUML_ERROR_ARGUMENT, "a silhouette needs a size above 0, and one column of labels");
    JUML_TRY(juml_examples_open(samples, labels, 0, &self->examples));
    self->size = juml_min(self->size, self->examples.count);
    self->columns = juml_dataset_columns(samples);
    JUML_TRY(draw(self, seed));
    JUML_TRY(arrange(self));
    int64_t clusters = 1;
    for (int64_t i = 1; i < self->size; i++)
        clusters += self->points[i].label != self->points[i - 1].label;
    *silhouette = NAN;
    if (clusters == 1 || clusters == self->size)
        return JUML_OK;
    self->first = juml_cut(self->size, context->comm.size, context->comm.rank);
    JUML_TRY(JUML_NEW(self->squares, context->threads * self->size));
    JUML_TRY(juml_sums_create(context, 1, &self->sum));
    JUML_TRY(juml_share_tasks(context,
                              juml_cut(self->size, context->comm.size, context->comm.rank + 1) - self->first,
                              judge_point, self));
    JUML_TRY(juml_sums_allreduce(self->sum, silhouette));
    *silhouette /= (double)self->size;
    return JUML_OK;
}

juml_status juml_silhouette(juml_dataset *samples, juml_dataset *labels, int64_t size, uint64_t seed,
                            double *silhouette)
{
    sample self = {.size = size};
    const juml_status status = samples && labels && silhouette
                                   ? measure(&self, samples, labels, seed, silhouette)
                                   : juml_null_argument(__func__);
    juml_examples_close(&self.examples);
    juml_sums_destroy(self.sum);
    free(self.rows);
    free(self.own);
    free(self.all);
    free(self.points);
    free(self.values);
    free(self.squares);
    return juml_context_agree(juml_dataset_context(samples), status);
}

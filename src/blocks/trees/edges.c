/* Cuts each feature into bins. A value's bin is the first whose edge is not below it. */
#include "blocks/trees/grove.h"

#include "backend/tile.h"
#include "base/memory.h"
#include "base/order.h"
#include "blocks/sort/keyed.h"
#include "context/threads.h"
#include "data/scan.h"

enum { SAMPLE_VALUES = 1 << 20, PURPOSE_OF_SAMPLE = 0x62696e73 };

typedef struct cutting {
    juml_grove *grove;
    const juml_examples *examples;
    int64_t size; /* of the sample */
    int64_t *rows;
    juml_dataset *sample;
    int64_t first, width; /* the features whose sampled values are at hand */
    double *own;
    void *values;
    juml_keyed *sorted; /* and spare room, for each thread */
} cutting;

static uint64_t key_of(double value)
{
    const uint64_t bits = bits_of_double(value + 0.0);
    return bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
}

static double value_of(uint64_t key)
{
    return double_of_bits(key >> 63 ? key & INT64_MAX : ~key);
}

/* Leaves each key once, with its count for its index. */
static int64_t count_repeats(juml_keyed *sorted, int64_t size)
{
    int64_t count = 0;
    for (int64_t i = 0; i < size; i++) {
        if (count == 0 || sorted[i].key != sorted[count - 1].key)
            sorted[count++] = (juml_keyed){sorted[i].key, 0};
        sorted[count - 1].index++;
    }
    return count;
}

/* Bins of about equal counts, but a frequent value has one to itself. */
static int64_t cut_by_count(const juml_keyed *values, int64_t count, int64_t rows, int64_t most,
                            double *edges)
{
    int64_t made = 0;
    for (int64_t i = 0, filled = 0; i < count; i++) {
        filled += values[i].index;
        const int64_t left = most - made, fair = juml_divide_up(rows, left);
        if (i == count - 1 ||
            (left > 1 && (count - i <= left || filled >= fair || values[i + 1].index >= fair))) {
            edges[made++] = value_of(values[i].key);
            rows -= filled;
            filled = 0;
        }
    }
    return made;
}

/* Ever finer cuts towards both ends, where rare classes tend to lie. */
static int64_t cut_tails(const juml_keyed *values, int64_t count, int64_t rows, int64_t each, double *edges)
{
    int64_t made = 0;
    for (; made < 2 * each && (rows = rows * 7 / 10) > 0; made += 2) {
        int64_t low = 0, high = count - 1;
        for (int64_t below = values[low].index; below < rows;)
            below += values[++low].index;
        for (int64_t above = 0; above < rows && high > 0;)
            above += values[high--].index;
        edges[made] = value_of(values[low].key);
        edges[made + 1] = value_of(values[high].key);
    }
    return made;
}

/* Even steps over the whole range catch rare values that the sample missed. */
static int64_t add_even_steps(juml_extremes range, int64_t count, int64_t most, double *edges)
{
    for (int64_t i = count; i < most; i++) {
        const double share = (double)(i - count + 1) / (double)(most - count + 1);
        edges[i] = range.least * (1 - share) + range.greatest * share;
    }
    qsort(edges, (size_t)most, sizeof *edges, juml_compare_doubles);
    int64_t kept = 1;
    for (int64_t i = 1; i < most; i++)
        if (edges[i] > edges[kept - 1])
            edges[kept++] = edges[i];
    return kept;
}

static int64_t cut(const cutting *self, const juml_keyed *values, int64_t count, juml_extremes range,
                   double *edges)
{
    const int64_t most = self->grove->bins.stride;
    if (self->size == self->examples->count && count <= most)
        return cut_by_count(values, count, self->size, most, edges);
    bool are_whole = range.greatest - range.least < (double)most && fabs(range.least) < 0x1p52 &&
                     range.least == floor(range.least);
    for (int64_t i = 0; i < count && are_whole; i++)
        are_whole = value_of(values[i].key) == floor(value_of(values[i].key));
    if (!are_whole) {
        const int64_t spare = count <= most ? 0 : most / 8;
        int64_t made = cut_by_count(values, count, self->size, most - spare, edges);
        made += cut_tails(values, count, self->size / made, spare * 7 / 16, edges + made);
        return add_even_steps(range, made, most, edges);
    }
    const int64_t steps = (int64_t)(range.greatest - range.least) + 1;
    for (int64_t i = 0; i < steps; i++)
        edges[i] = range.least + (double)i;
    return steps;
}

static juml_status cut_feature(void *user, int thread, int64_t task)
{
    const cutting *self = user;
    const juml_bins *bins = &self->grove->bins;
    const int64_t feature = self->first + task;
    if (feature % self->grove->context->comm.size != self->grove->context->comm.rank)
        return JUML_OK;
    juml_keyed *sorted = self->sorted + 2 * self->size * thread;
    for (int64_t i = 0; i < self->size; i++)
        sorted[i] = (juml_keyed){key_of(((const double *)self->values)[i * self->width + task]), 0};
    JUML_TRY(juml_sort_keyed(sorted, sorted + self->size, self->size, 1));
    bins->counts[feature] =
        (int32_t)cut(self, sorted, count_repeats(sorted, self->size),
                     self->examples->samples->extremes[feature], bins->edges + feature * bins->stride);
    return JUML_OK;
}

static juml_status cut_features(cutting *self)
{
    juml_grove *grove = self->grove;
    int64_t own = 0;
    JUML_TRY(juml_examples_draw(self->examples, juml_random_bits(0, PURPOSE_OF_SAMPLE, 0), self->size,
                                &self->rows, &own));
    JUML_TRY(juml_dataset_extract(self->examples->samples, self->rows, NULL, own, &self->sample));
    const juml_tile tile = juml_dataset_tile(self->sample);
    const int64_t most = juml_min(juml_divide_up(SAMPLE_VALUES, self->size), grove->features);
    JUML_TRY(JUML_NEW(self->own, own * most));
    JUML_TRY(JUML_NEW(self->sorted, 2 * self->size * grove->context->threads));
    for (self->first = 0; self->first < grove->features; self->first += self->width) {
        self->width = juml_min(most, grove->features - self->first);
        for (int64_t row = 0; row < own; row++) {
            double *values = self->own + row * self->width;
            juml_convert(juml_row_in(tile.values, row * tile.columns + self->first,
                                     (int64_t)juml_type_size(tile.type)),
                         tile.type, values, JUML_FLOAT64, self->width);
            for (int64_t c = 0; c < self->width && tile.shift; c++)
                values[c] = (values[c] - tile.shift[self->first + c]) * tile.factor[self->first + c];
        }
        free(self->values);
        JUML_TRY(juml_comm_concatenate(&grove->context->comm, self->own,
                                       own * self->width * (int64_t)sizeof(double), &self->values,
                                       &(int64_t){0}));
        JUML_TRY(juml_share_tasks(grove->context, self->width, cut_feature, self));
    }
    /* Each feature was cut on one rank, and the others have zeros for it. */
    const juml_comm *comm = &grove->context->comm;
    JUML_TRY(juml_comm_allreduce(comm, grove->bins.counts, grove->features, MPI_INT32_T, MPI_BOR));
    return juml_comm_allreduce(comm, grove->bins.edges, grove->features * grove->bins.stride, MPI_UINT64_T,
                               MPI_BOR);
}

juml_status juml_find_edges(juml_grove *grove, const juml_examples *examples, int64_t sample_size)
{
    cutting self = {.grove = grove, .examples = examples, .size = sample_size};
    const juml_status status = cut_features(&self);
    juml_dataset_destroy(self.sample);
    free(self.rows);
    free(self.own);
    free(self.values);
    free(self.sorted);
    return status;
}

/* Exact quantiles. Each rank sorts its part of a column, and no value moves: the ranks find the key at a
 * place of the whole order digit by digit, by adding up how many of their keys lie below each candidate. */
#include <juml/parallel.h>

#include "base/hash.h"
#include "base/memory.h"
#include "blocks/arguments.h"
#include "blocks/sort/items.h"
#include "blocks/sort/rows.h"

#include <math.h>

enum { DIGIT_BITS = 4, DIGITS = 1 << DIGIT_BITS };

typedef struct selection {
    juml_dataset *ready;
    juml_rows rows;
    const juml_kind_of_item *kind;
    char *sorted, *spare;

    int64_t count; /* of places: the two around each quantile */
    int64_t *places;
    uint64_t *keys;           /* at those places, as far as they are known */
    int64_t (*below)[DIGITS]; /* each key with each next digit */
    juml_cell *values;
} selection;

static int64_t count_below(const selection *self, uint64_t key)
{
    int64_t low = 0;
    for (int64_t high = self->rows.count; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (self->kind->key(self->sorted, middle) < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The key at a place is the greatest that has no more keys than that below it. */
static juml_status find_digits(selection *self, int shift)
{
    for (int64_t i = 0; i < self->count; i++)
        for (uint64_t digit = 0; digit < DIGITS; digit++)
            self->below[i][digit] = count_below(self, self->keys[i] | digit << shift);
    JUML_TRY(juml_comm_allreduce(&self->ready->context->comm, self->below, self->count * DIGITS, MPI_INT64_T,
                                 MPI_SUM));
    for (int64_t i = 0; i < self->count; i++) {
        uint64_t digit = DIGITS - 1;
        while (self->below[i][digit] > self->places[i])
            digit--;
        self->keys[i] |= digit << shift;
    }
    return JUML_OK;
}

static juml_status select_values(selection *self, int64_t column)
{
    const juml_context *context = self->ready->context;
    const int64_t size = self->kind->size;
    juml_rows_copy_column(&self->rows, column, self->sorted);
    JUML_TRY(juml_sort_items(self->kind, self->sorted, self->sorted, self->spare, self->rows.count,
                             context->threads));
    memset(self->keys, 0, (size_t)self->count * sizeof *self->keys);
    for (int shift = 8 * (int)size - DIGIT_BITS; shift >= 0; shift -= DIGIT_BITS)
        JUML_TRY(find_digits(self, shift));

    for (int64_t i = 0; i < self->count; i++) { /* the ranks that have a key all have the same bits for it */
        const int64_t at = count_below(self, self->keys[i]);
        self->values[i] = (juml_cell){0};
        if (at < self->rows.count && self->kind->key(self->sorted, at) == self->keys[i])
            memcpy(&self->values[i], self->sorted + at * size, (size_t)size);
    }
    return juml_comm_allreduce(&context->comm, self->values, self->count, MPI_UINT64_T, MPI_BOR);
}

/* NumPy's formula, which is exact at both ends; but not its overflow. */
static double interpolate(double low, double high, double along)
{
    const double gap = high - low;
    if (isinf(gap))
        return low * (1 - along) + high * along;
    return along < 0.5 ? low + gap * along : high - gap * (1 - along);
}

static juml_status check_probabilities(juml_context *context, int64_t count, const double *probabilities)
{
    JUML_TRY(juml_check_count(context, count, "probabilities"));
    uint64_t hash = JUML_HASH_START;
    for (int64_t i = 0; i < count; i++) {
        if (!(probabilities[i] >= 0 && probabilities[i] <= 1))
            return juml_fail(JUML_ERROR_ARGUMENT, "a probability must be from 0 to 1, not %s",
                             juml_spell_real(probabilities[i]).text);
        hash = juml_hash_words(hash, &probabilities[i], 1);
    }
    return juml_comm_require_same(&context->comm, hash, "the probabilities");
}

static juml_status prepare(selection *self, juml_dataset *samples)
{
    JUML_TRY(juml_dataset_hold(samples, 2 * (int64_t)sizeof(double), "finding quantiles"));
    JUML_TRY(juml_dataset_ready(samples, &self->ready));
    if (self->ready->used_rows == 0)
        return juml_fail(JUML_ERROR_DATA, "%s has no rows to take quantiles of", juml_dataset_name(samples));
    JUML_TRY(juml_rows_of(self->ready, &self->rows));
    self->kind = juml_values_kind(self->rows.source->schema.type);
    const int64_t bytes = self->rows.count * self->kind->size;
    JUML_TRY(juml_context_afford(samples->context, 2 * (double)bytes, "sorting a column"));
    JUML_TRY(JUML_NEW(self->sorted, bytes));
    JUML_TRY(JUML_NEW(self->spare, bytes));
    JUML_TRY(JUML_NEW(self->places, self->count));
    JUML_TRY(JUML_NEW(self->keys, self->count));
    JUML_TRY(JUML_NEW(self->below, self->count));
    return JUML_NEW(self->values, self->count);
}

static juml_status find_quantiles(selection *self, juml_dataset *samples, int64_t count,
                                  const double *probabilities, double *quantiles)
{
    JUML_TRY(check_probabilities(samples->context, count, probabilities));
    self->count = 2 * count;
    JUML_TRY(prepare(self, samples));
    const double last = (double)(self->ready->used_rows - 1);
    for (int64_t i = 0; i < count; i++) {
        self->places[2 * i] = (int64_t)floor(last * probabilities[i]);
        self->places[2 * i + 1] = (int64_t)ceil(last * probabilities[i]);
    }
    const juml_schema *schema = &self->rows.source->schema;
    for (int64_t c = 0; c < schema->columns; c++) {
        JUML_TRY(select_values(self, c));
        for (int64_t i = 0; i < count; i++)
            quantiles[i * schema->columns + c] =
                interpolate(juml_value_at(&self->values[2 * i], schema->type, 0),
                            juml_value_at(&self->values[2 * i + 1], schema->type, 0),
                            last * probabilities[i] - (double)self->places[2 * i]);
    }
    return JUML_OK;
}

juml_status juml_quantiles(juml_dataset *samples, int64_t count, const double *probabilities,
                           double *quantiles)
{
    selection self = {0};
    const juml_status status = samples && probabilities && quantiles
                                   ? find_quantiles(&self, samples, count, probabilities, quantiles)
                                   : juml_null_argument(__func__);
    juml_dataset_destroy(self.ready);
    juml_source_release(self.rows.source);
    free(self.sorted);
    free(self.spare);
    free(self.places);
    free(self.keys);
    free(self.below);
    free(self.values);
    return juml_context_agree(juml_dataset_context(samples), status);
}

/* A fixture that owns the datasets and estimators of a test, and short ways to make and read them. */
#ifndef JUML_TESTS_SCOPE_H
#define JUML_TESTS_SCOPE_H

#include <juml/extension.h>
#include <juml/test.h>

#include "base/integers.h"
#include "base/types.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SCOPE_ROOM = 1024 };

typedef struct scope {
    juml_context *context;
    juml_dataset *datasets[SCOPE_ROOM];
    juml_estimator *estimators[SCOPE_ROOM];
    void *blocks[SCOPE_ROOM];
    int dataset_count, estimator_count, block_count;
    char warning[1024]; /* the last one */
} scope;

static inline void scope_hear(void *user, const char *message)
{
    scope *self = user;
    (void)snprintf(self->warning, sizeof self->warning, "%s", message);
}

static inline void scope_set_up(juml_context *context, scope *self)
{
    self->context = context;
    juml_context_on_warning(context, scope_hear, self);
}

static inline void scope_tear_down(scope *self)
{
    for (int i = 0; i < self->dataset_count; i++)
        juml_dataset_destroy(self->datasets[i]);
    for (int i = 0; i < self->estimator_count; i++)
        juml_estimator_destroy(self->estimators[i]);
    for (int i = 0; i < self->block_count; i++)
        free(self->blocks[i]);
}

/* A place for a call to put a new dataset, which latest() then gives. */
static inline juml_dataset **place(scope *self)
{
    assert_true(self->dataset_count < SCOPE_ROOM);
    return &self->datasets[self->dataset_count++];
}

static inline juml_dataset *latest(const scope *self)
{
    return self->datasets[self->dataset_count - 1];
}

static inline void *scratch(scope *self, int64_t count, size_t size)
{
    assert_true(self->block_count < SCOPE_ROOM);
    void *block = self->blocks[self->block_count++] = juml_allocate(count, size);
    assert_non_null(block);
    return block;
}

/* A dataset of a copy of the values, stored as `type`. */
static inline juml_dataset *typed(scope *self, juml_type type, const double *values, int64_t rows,
                                  int64_t columns)
{
    void *stored = scratch(self, rows * columns, juml_type_size(type));
    juml_convert(values, JUML_FLOAT64, stored, type, rows * columns);
    return *place(self) = juml_test_dataset(self->context, stored, type, rows, columns);
}

#define LIST(...) ((const double[]){__VA_ARGS__})
#define MATRIX(columns, ...) \
    typed(self, JUML_FLOAT64, LIST(__VA_ARGS__), JUML_LENGTH(LIST(__VA_ARGS__)) / (columns), columns)
#define COLUMN(...) MATRIX(1, __VA_ARGS__)
#define COLUMN_OF(type, ...) typed(self, type, LIST(__VA_ARGS__), JUML_LENGTH(LIST(__VA_ARGS__)), 1)

/* The last rank holds all of the text, so that it is in another partition than any numbers. */
static inline juml_dataset *text_column(scope *self, const char *const *texts, int64_t rows)
{
    const bool last = juml_context_rank(self->context) == juml_context_ranks(self->context) - 1;
    juml_assert_ok(juml_dataset_wrap_text(self->context, texts, last ? rows : 0, place(self)));
    return latest(self);
}

#define WORDS(...) ((const char *const[]){__VA_ARGS__})
#define TEXT(...) text_column(self, WORDS(__VA_ARGS__), JUML_LENGTH(WORDS(__VA_ARGS__)))

static inline double *values_of(scope *self, juml_dataset *dataset)
{
    const int64_t length = juml_dataset_rows(dataset) * juml_dataset_columns(dataset);
    void *stored = scratch(self, length, sizeof(double));
    juml_assert_ok(juml_dataset_read(dataset, 0, juml_dataset_rows(dataset), stored));
    double *values = scratch(self, length, sizeof *values);
    juml_convert(stored, juml_dataset_type(dataset), values, JUML_FLOAT64, length);
    return values;
}

static inline int64_t used_rows(juml_dataset *dataset)
{
    int64_t rows = -1;
    juml_assert_ok(juml_dataset_count(dataset, &rows));
    return rows;
}

#define assert_all_near(actual, tolerance, ...)                            \
    do {                                                                   \
        const double *found = (actual);                                    \
        for (int at = 0; at < JUML_LENGTH(LIST(__VA_ARGS__)); at++)        \
            juml_assert_near(found[at], LIST(__VA_ARGS__)[at], tolerance); \
    } while (0)

#define assert_all(actual, ...) assert_all_near(actual, 0, __VA_ARGS__)

static inline juml_estimator *estimator_with(scope *self, const char *const *words)
{
    assert_true(self->estimator_count < SCOPE_ROOM);
    juml_estimator **made = &self->estimators[self->estimator_count++];
    juml_assert_ok(juml_estimator_create(self->context, *words++, made));
    for (; *words; words += 2)
        juml_assert_ok(juml_estimator_set(*made, words[0], words[1]));
    return *made;
}

/* The algorithm, and then names and values in turn. */
#define ESTIMATOR(...) estimator_with(self, WORDS(__VA_ARGS__, NULL))

static inline juml_estimator *fitted(juml_estimator *estimator, juml_dataset *samples, juml_dataset *labels)
{
    juml_assert_ok(juml_fit(estimator, samples, labels));
    return estimator;
}

static inline const double *state_of(const juml_estimator *estimator, const char *name)
{
    const juml_state *state = juml_estimator_state(estimator, name);
    assert_non_null(state);
    return state->values;
}

static inline double *predicted(scope *self, const juml_estimator *estimator, juml_dataset *samples)
{
    juml_assert_ok(juml_predict(estimator, samples, place(self)));
    return values_of(self, latest(self));
}

/* Rows around eight centres, the same on every rank. */
static inline double *blobs(scope *self, uint64_t seed, int64_t rows, int64_t columns)
{
    double *values = scratch(self, rows * columns, sizeof *values);
    for (int64_t row = 0; row < rows; row++)
        for (int64_t c = 0; c < columns; c++)
            values[row * columns + c] =
                8 * juml_random_real(seed, 1, juml_random_bits(seed, 2, (uint64_t)row) % 8 * columns + c) +
                3 * juml_random_real(seed, 3, (uint64_t)(row * columns + c));
    return values;
}

#endif

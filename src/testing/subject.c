/* The conformance suite's problem. Its memory is not from juml_allocate(), so injected faults pass it by. */
#include "conformance.h"
#include "testing.h"

#include <juml/random.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COLUMNS = 5, CLASSES = 3 };

static void *allocate(int64_t count, size_t size)
{
    void *block = calloc((size_t)count + 1, size);
    if (!block)
        juml_test_abort("out of memory");
    return block;
}

/* The classes overlap and the values use every bit, so a sum in another order gives another answer. The rows
 * are sorted by class, so most ranks lack some. Few rows lie closer to the middle, so that a radius which
 * finds neighbours among many rows does among them too. */
juml_subject juml_subject_make(const char *algorithm, const char *const *settings, juml_type type,
                               int64_t rows)
{
    juml_subject self = {juml_algorithm_find(algorithm), settings, type, rows, COLUMNS, NULL, NULL};
    if (!self.algorithm)
        juml_test_abort("no algorithm called '%s' is registered", algorithm);
    self.samples = allocate(rows * COLUMNS, juml_type_size(type));
    self.labels = allocate(rows, sizeof *self.labels);
    const double middle = 2.5;
    const double spread = rows < 1000 ? 0.25 : 1;
    for (int64_t i = 0; i < rows * COLUMNS; i++) {
        const int32_t class = (int32_t)(i / COLUMNS * CLASSES / rows);
        const double offset = (double)((class + i % COLUMNS) % CLASSES) - middle;
        const double value = middle + spread * (offset + 3 * juml_random_real(0, 0, (uint64_t)i) / 0.9);
        if (type == JUML_FLOAT32)
            ((float *)self.samples)[i] = (float)value;
        else
            ((double *)self.samples)[i] = value;
        self.labels[i / COLUMNS] = 10 * class + 1;
    }
    return self;
}

void juml_subject_free(juml_subject *subject)
{
    free(subject->samples);
    free(subject->labels);
}

juml_status juml_subject_wrap(const juml_subject *subject, juml_context *context, int64_t first, int64_t end,
                              juml_inputs *inputs)
{
    const char *share = (char *)subject->samples + (size_t)(first * COLUMNS) * juml_type_size(subject->type);
    JUML_TRY(juml_dataset_wrap(context, share, subject->type, end - first, COLUMNS, &inputs->samples));
    if (!juml_subject_has_labels(subject))
        return JUML_OK;
    return juml_dataset_wrap(context, subject->labels + first, JUML_INT32, end - first, 1, &inputs->labels);
}

juml_status juml_subject_wrap_equally(const juml_subject *subject, juml_context *context, juml_inputs *inputs)
{
    const int rank = juml_context_rank(context);
    const int ranks = juml_context_ranks(context);
    return juml_subject_wrap(subject, context, subject->rows * rank / ranks,
                             subject->rows * (rank + 1) / ranks, inputs);
}

void juml_inputs_destroy(juml_inputs *inputs)
{
    juml_dataset_destroy(inputs->samples);
    juml_dataset_destroy(inputs->labels);
    *inputs = (juml_inputs){0};
}

juml_status juml_subject_create(const juml_subject *subject, juml_context *context,
                                juml_estimator **estimator)
{
    JUML_TRY(juml_estimator_create(context, subject->algorithm->name, estimator));
    for (const char *const *setting = subject->settings; setting && *setting; setting += 2)
        JUML_TRY(juml_estimator_set(*estimator, setting[0], setting[1]));
    return JUML_OK;
}

/* FNV-1a, but from 0. */
static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
    return hash;
}

uint64_t juml_test_hash_file(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        juml_test_abort("%s is gone", path);
    uint64_t hash = 0;
    char block[4096];
    for (size_t size = sizeof block; size == sizeof block;) {
        size = fread(block, 1, sizeof block, file);
        hash = hash_bytes(hash, block, size);
    }
    (void)fclose(file);
    return hash;
}

/* Destroys the dataset. */
static juml_status hash_dataset(juml_dataset *dataset, uint64_t *hash)
{
    const int64_t rows = juml_dataset_rows(dataset);
    const size_t row_size =
        (size_t)juml_dataset_columns(dataset) * juml_type_size(juml_dataset_type(dataset));
    void *values = allocate(rows, row_size);
    const juml_status status = juml_dataset_read(dataset, 0, rows, values);
    *hash = hash_bytes(*hash, values, (size_t)rows * row_size);
    free(values);
    juml_dataset_destroy(dataset);
    return status;
}

typedef juml_status operation(const juml_estimator *estimator, juml_dataset *samples, juml_dataset **result);

static juml_status hash_result(operation *apply, const juml_estimator *estimator, juml_dataset *samples,
                               uint64_t *hash)
{
    juml_dataset *result = NULL;
    JUML_TRY(apply(estimator, samples, &result));
    assert_int_equal(juml_dataset_rows(result), juml_dataset_rows(samples));
    return hash_dataset(result, hash);
}

static juml_status hash_fitted_datasets(const juml_estimator *estimator, bool saved, uint64_t *hash)
{
    const juml_algorithm *algorithm = juml_estimator_algorithm(estimator);
    for (const juml_dataset_entry *entry = algorithm->datasets; entry && entry->name; entry++) {
        if (entry->is_saved != saved)
            continue;
        juml_dataset *dataset = NULL;
        JUML_TRY(juml_estimator_dataset(estimator, entry->name, &dataset));
        *hash = hash_bytes(*hash, entry->name, strlen(entry->name));
        JUML_TRY(hash_dataset(dataset, hash));
    }
    return JUML_OK;
}

juml_status juml_answers_take(const juml_estimator *estimator, bool is_loaded, juml_inputs inputs,
                              juml_answers *answers)
{
    const juml_algorithm *algorithm = juml_estimator_algorithm(estimator);
    *answers = (juml_answers){.model = juml_estimator_digest(estimator)};
    JUML_TRY(hash_fitted_datasets(estimator, true, &answers->saved_datasets));
    if (!is_loaded)
        JUML_TRY(hash_fitted_datasets(estimator, false, &answers->other_datasets));
    if (algorithm->predict)
        JUML_TRY(hash_result(juml_predict, estimator, inputs.samples, &answers->labels));
    if (algorithm->predict_proba)
        JUML_TRY(hash_result(juml_predict_proba, estimator, inputs.samples, &answers->probabilities));
    if (algorithm->transform)
        JUML_TRY(hash_result(juml_transform, estimator, inputs.samples, &answers->transformed));
    double score = 0;
    if (algorithm->score || inputs.labels)
        JUML_TRY(juml_score(estimator, inputs.samples, inputs.labels, &score));
    answers->score = hash_bytes(0, &score, sizeof score);
    return JUML_OK;
}

static const char *difference(const juml_answers *a, const juml_answers *b)
{
    if (a->model != b->model)
        return "model";
    if (a->saved_datasets != b->saved_datasets ||
        (a->other_datasets && a->other_datasets != b->other_datasets))
        return "fitted datasets";
    if (a->labels != b->labels)
        return "labels";
    if (a->probabilities != b->probabilities)
        return "probabilities";
    if (a->transformed != b->transformed)
        return "transformed rows";
    return a->score != b->score ? "score" : NULL;
}

void juml_answers_compare(const juml_subject *subject, const juml_answers *actual,
                          const juml_answers *expected, const char *occasion)
{
    const char *part = difference(actual, expected);
    if (part)
        juml_test_abort("%s on %s: the %s changed %s", subject->algorithm->name,
                        juml_type_name(subject->type), part, occasion);
}

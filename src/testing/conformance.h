/* What the two halves of the conformance suite share: a made-up problem, and fingerprints of its answers. */
#ifndef JUML_TESTING_CONFORMANCE_H
#define JUML_TESTING_CONFORMANCE_H

#include <juml/extension.h>
#include <juml/test.h>

/* Enough to be worth several threads, and a prime, so that shares differ. Faults need few. */
enum { JUML_ROWS_FOR_ANSWERS = 14009, JUML_ROWS_FOR_FAULTS = 61 };

/* The algorithm under test, and the whole problem, which every rank holds. */
typedef struct juml_subject {
    const juml_algorithm *algorithm;
    const char *const *settings;
    juml_type type;
    int64_t rows, columns;
    void *samples;
    int32_t *labels;
} juml_subject;

static inline bool juml_subject_has_labels(const juml_subject *subject)
{
    return subject->algorithm->kind == JUML_CLASSIFIER || subject->algorithm->kind == JUML_REGRESSOR;
}

/* The labels may be NULL. */
typedef struct juml_inputs {
    juml_dataset *samples, *labels;
} juml_inputs;

/* Hashes; 0 for what the algorithm does not offer. */
typedef struct juml_answers {
    uint64_t model, labels, probabilities, transformed, score;
    uint64_t saved_datasets, other_datasets; /* the others are 0 for a loaded model */
} juml_answers;

juml_subject juml_subject_make(const char *algorithm, const char *const *settings, juml_type type,
                               int64_t rows);
void juml_subject_free(juml_subject *subject);

/* All of these are collective. The caller destroys what they make, also after a failure. */
juml_status juml_subject_wrap(const juml_subject *subject, juml_context *context, int64_t first, int64_t end,
                              juml_inputs *inputs);
juml_status juml_subject_wrap_equally(const juml_subject *subject, juml_context *context,
                                      juml_inputs *inputs);
juml_status juml_subject_create(const juml_subject *subject, juml_context *context,
                                juml_estimator **estimator);
juml_status juml_answers_take(const juml_estimator *estimator, bool is_loaded, juml_inputs inputs,
                              juml_answers *answers);
void juml_inputs_destroy(juml_inputs *inputs);

/* Fails the test with "<algorithm>: <the part> changed <occasion>". */
void juml_answers_compare(const juml_subject *subject, const juml_answers *actual,
                          const juml_answers *expected, const char *occasion);

/* Local. */
uint64_t juml_test_hash_file(const char *path);

/* The two halves of juml_test_conformance(). */
void juml_conformance_answers(juml_context *context, const char *algorithm, const char *const *settings);
void juml_conformance_faults(juml_context *context, const char *algorithm, const char *const *settings);

#endif

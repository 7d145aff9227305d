/* The rows that a learner learns from, numbered without the gaps that a view leaves. So a row that is left
 * out has no more effect than one that was never there. */
#ifndef JUML_DATA_EXAMPLES_H
#define JUML_DATA_EXAMPLES_H

#include "data/dataset.h"

typedef struct juml_examples {
    juml_dataset *samples, *truths; /* paired and ready; the truths may be NULL */
    int64_t count;
    int64_t first, own; /* this rank's */
} juml_examples;

/* COLLECTIVE. Unless `classes` is 0, the truths are one JUML_INT32 column of numbers below it. The caller
 * closes them, also after a failure. */
juml_status juml_examples_open(juml_dataset *samples, juml_dataset *truths, int64_t classes,
                               juml_examples *examples);
void juml_examples_close(juml_examples *examples);

/* Consecutive examples, as kernels see them. */
typedef struct juml_example_run {
    int64_t first, count;
    const double *values, *truths;
    const double *weights; /* NULL if all are 1 */
    int thread;
} juml_example_run;

typedef void juml_example_function(void *user, const juml_example_run *run);

/* Shows `function`, on all threads, the examples among some rows of this rank's share. `*next` is the number
 * of the first, and moves past the last. */
juml_status juml_examples_visit(const juml_examples *examples, int64_t row, int64_t rows, int64_t *next,
                                juml_example_function *function, void *user);

/* The same for the whole share. */
juml_status juml_examples_visit_all(const juml_examples *examples, juml_example_function *function,
                                    void *user);

/* Draws `size` of all the examples, or every one if there are no more. `*rows` gets this rank's, in order, as
 * rows of its share, and the caller frees it. */
juml_status juml_examples_draw(const juml_examples *examples, uint64_t key, int64_t size, int64_t **rows,
                               int64_t *own);

/* COLLECTIVE. The greatest and the mean of their weights. */
juml_status juml_examples_weigh(const juml_examples *examples, double *greatest, double *mean);

#endif

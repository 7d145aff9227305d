/* A memory limit changes no byte, and what cannot keep to it says so before it reads. */
#include "../scope.h"

#include "data/dataset.h"

#include <juml/juml.h>

enum { ROWS = 3000, COLUMNS = 3, FILL = -99, TIGHT = 1 };

/* The samples have missing cells, and lie in a file with all that goes with them. */
static void make_file(scope *self, int64_t rows)
{
    double *values = blobs(self, 5, rows, COLUMNS), *others = scratch(self, rows, sizeof *others);
    for (int64_t row = 0; row < rows; row++) {
        others[row] = floor(values[row * COLUMNS] / 3);
        values[row * COLUMNS + row % COLUMNS] = row % 41 == 7 ? FILL : values[row * COLUMNS + row % COLUMNS];
    }
    juml_dataset *samples = typed(self, JUML_FLOAT32, values, rows, COLUMNS);
    juml_source_declare_fill(samples->source, FILL);
    juml_assert_ok(juml_dataset_save(samples, juml_test_path("in.h5"), "samples"));
    juml_assert_ok(
        juml_dataset_save(typed(self, JUML_INT16, others, rows, 1), juml_test_path("in.h5"), "labels"));
    for (int64_t row = 0; row < rows; row++)
        others[row] = (double)(row % 5);
    juml_assert_ok(
        juml_dataset_save(typed(self, JUML_FLOAT64, others, rows, 1), juml_test_path("in.h5"), "weights"));
}

static juml_dataset *opened(scope *self, const char *name)
{
    juml_assert_ok(juml_dataset_open(self->context, juml_test_path("in.h5"), name, place(self)));
    return latest(self);
}

static uint64_t mix(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = hash * 1000003 + ((const uint8_t *)bytes)[i];
    return hash;
}

/* Of the dataset as it comes back from a file. */
static uint64_t mix_saved(scope *self, uint64_t hash, juml_dataset *dataset)
{
    juml_assert_ok(juml_dataset_save(dataset, juml_test_path("out.h5"), NULL));
    juml_assert_ok(juml_dataset_open(self->context, juml_test_path("out.h5"), NULL, place(self)));
    const int64_t cells = juml_dataset_rows(dataset) * juml_dataset_columns(dataset);
    return mix(hash, values_of(self, latest(self)), (size_t)cells * sizeof(double));
}

static uint64_t mix_fit(scope *self, uint64_t hash, juml_estimator *estimator, juml_dataset *samples,
                        juml_dataset *labels)
{
    const juml_kind kind = juml_algorithm_kind(juml_estimator_algorithm(fitted(estimator, samples, labels)));
    hash = mix(hash, &(uint64_t){juml_estimator_digest(estimator)}, sizeof hash);
    juml_assert_ok(
        (kind == JUML_CLASSIFIER ? juml_predict_proba : juml_transform)(estimator, samples, place(self)));
    hash = mix_saved(self, hash, latest(self));
    if (kind == JUML_TRANSFORMER)
        return hash;
    double score = 0;
    juml_assert_ok(juml_score(estimator, samples, labels, &score));
    juml_assert_ok(juml_predict(estimator, samples, place(self)));
    return mix_saved(self, mix(hash, &score, sizeof score), latest(self));
}

static uint64_t hash_of_all_jobs(scope *self, int64_t memory)
{
    juml_assert_ok(juml_context_set_memory(self->context, memory));
    juml_dataset *plain = opened(self, "samples"), *labels = opened(self, "labels"),
                 *weights = opened(self, "weights");
    juml_assert_ok(juml_dataset_where(plain, weights, "!=3", place(self)));
    juml_dataset *chosen = latest(self);
    juml_assert_ok(juml_dataset_weigh(chosen, weights, place(self)));
    juml_dataset *samples = latest(self);
    assert_int_equal(plain->source->is_resident, memory != TIGHT);

    juml_column_statistics columns[COLUMNS];
    juml_assert_ok(juml_describe_columns(samples, columns, sizeof *columns));
    uint64_t hash = mix_saved(self, mix(0, columns, sizeof columns), chosen);
    hash = mix_fit(self, hash, ESTIMATOR("kmeans", "n_clusters", "3", "max_iter", "3", "scale", "standard"),
                   samples, NULL);
    hash = mix_fit(self, hash,
                   ESTIMATOR("kmeans", "n_clusters", "2", "init", "random", "n_init", "1", "max_iter", "2"),
                   chosen, NULL);
    hash =
        mix_fit(self, hash, ESTIMATOR("kmeans", "n_clusters", "2", "init", "1,1,1;99,99,99", "max_iter", "2"),
                samples, NULL);
    hash = mix_fit(self, hash, ESTIMATOR("gnb"), samples, labels);
    return mix_fit(self, hash, ESTIMATOR("minmax_scaler"), samples, NULL);
}

JUML_TEST_ALL_F(scope, streamed_jobs_give_the_same_bytes)
{
    make_file(self, ROWS);
    const uint64_t expected = hash_of_all_jobs(self, 0);
    assert_int_equal(hash_of_all_jobs(self, TIGHT), expected);
}

/* So many rows that the seeds come from pools. At the second limit only some arrays fit, and on some ranks.
 */
JUML_TEST_F(scope, streamed_seeding_draws_the_same_rows)
{
    enum { MANY = 70000, SEEDS = 4 };
    make_file(self, MANY);
    const int64_t limits[] = {0, 40000, juml_context_rank(context) % 2 ? 1 << 24 : 6 * MANY};
    double seeds[JUML_LENGTH(limits)][SEEDS * COLUMNS];
    for (int i = 0; i < JUML_LENGTH(limits); i++) {
        juml_assert_ok(juml_context_set_memory(context, limits[i]));
        juml_dataset *samples = NULL;
        juml_assert_ok(juml_dataset_open(context, juml_test_path("in.h5"), "samples", &samples));
        juml_assert_ok(juml_draw_rows(samples, SEEDS, JUML_DRAW_SPREAD, 1, seeds[i]));
        juml_dataset_destroy(samples);
        assert_memory_equal(seeds[i], seeds[0], sizeof seeds[0]);
    }
}

JUML_TEST_F(scope, a_failure_on_one_rank_while_streaming_is_everyones)
{
    make_file(self, 1200 * (int64_t)juml_context_ranks(context));
    juml_assert_ok(juml_context_set_memory(context, TIGHT));
    const bool is_last = juml_context_rank(context) == juml_context_ranks(context) - 1;
    juml_estimator *scaler = ESTIMATOR("standard_scaler");
    juml_dataset *samples = opened(self, "samples");
    for (juml_fault fault = JUML_FAULT_ALLOCATION; fault <= JUML_FAULT_READ; fault++) {
        int64_t n = 0;
        for (bool struck = true; struck;) {
            juml_inject_fault(fault, is_last ? ++n : 0);
            const juml_status status = juml_fit(scaler, samples, NULL);
            struck = juml_inject_fault(fault, 0) == 0;
            MPI_Bcast(&struck, 1, MPI_C_BOOL, juml_context_ranks(context) - 1, MPI_COMM_WORLD);
            assert_int_equal(status, !struck                    ? JUML_OK
                                     : fault == JUML_FAULT_READ ? JUML_ERROR_FILE
                                                                : JUML_ERROR_MEMORY);
        }
        assert_true(!is_last || n > 8);
    }
}

/* What is costly and has no room in a scratch file is always read on another thread. */
JUML_TEST_F(scope, reading_ahead_changes_nothing_and_passes_failures_on)
{
    make_file(self, ROWS * (int64_t)juml_context_ranks(context));
    const uint64_t expected =
        juml_estimator_digest(fitted(ESTIMATOR("standard_scaler"), opened(self, "samples"), NULL));
    juml_dataset *samples = opened(self, "samples");
    samples->source->is_costly = true;
    juml_assert_ok(juml_context_set_memory(context, (context->held + (int64_t)3 * ROWS) / 3 * 4));
    assert_int_equal(setenv("JUML_SCRATCH", juml_test_path("absent"), 1), 0);
    juml_estimator *scaler = fitted(ESTIMATOR("standard_scaler"), samples, NULL);
    assert_false(samples->source->is_resident);
    assert_int_equal(juml_estimator_digest(scaler), expected);
    juml_inject_fault(JUML_FAULT_READ, juml_context_rank(context) == 0 ? 3 : 0);
    juml_assert_fails(juml_fit(scaler, samples, NULL), JUML_ERROR_FILE, "a test asked for this failure");
    assert_int_equal(unsetenv("JUML_SCRATCH"), 0);
}

JUML_TEST_F(scope, what_cannot_stream_refuses_before_it_reads)
{
    make_file(self, ROWS);
    juml_dataset *samples = opened(self, "samples");
    juml_assert_ok(juml_context_set_memory(context, 1000));
    juml_inject_fault(JUML_FAULT_READ, 1);
    juml_assert_fails(juml_fit(ESTIMATOR("dbscan", "eps", "1"), samples, NULL), JUML_ERROR_MEMORY,
                      "dbscan cannot stream");
    juml_assert_fails(juml_sort(samples, 0, NULL, place(self), NULL), JUML_ERROR_MEMORY,
                      " ranks with as much memory");
    assert_int_equal(juml_inject_fault(JUML_FAULT_READ, 0), 1);
}

JUML_TEST_F(scope, a_lack_of_scratch_space_is_named)
{
    make_file(self, ROWS);
    juml_assert_ok(juml_context_set_memory(context, TIGHT));
    assert_int_equal(setenv("JUML_SCRATCH", juml_test_path("absent"), 1), 0);
    int64_t rows = 0;
    juml_assert_fails(juml_dataset_count(opened(self, "samples"), &rows), JUML_ERROR_MEMORY,
                      "set JUML_SCRATCH");
    assert_int_equal(unsetenv("JUML_SCRATCH"), 0);
}

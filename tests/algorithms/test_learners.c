/* The network and the trees. The command line's tests compare them with scikit-learn. */
#include "../scope.h"

#include "backend/formulas.h"
#include "base/shuffle.h"
#include "context/context.h"

enum { ROWS = 1500, COLUMNS = 6 };

JUML_TEST(exp_and_log_are_as_precise_as_the_type)
{
    for (uint64_t i = 0; i < 2000; i++) {
        const double x = (juml_random_real(0, 0, i) - 0.5) * (i % 2 ? 1400 : 2);
        juml_assert_near(juml_exp(x, true) / exp(x), 1, 5e-16);
        juml_assert_near(juml_exp(x, false) / exp(x), 1, 1e-8);
        juml_assert_near(juml_log(exp(x)) / log(exp(x)), 1, 1e-15);
    }
}

JUML_TEST_F(scope, a_shuffle_has_each_number_once)
{
    for (int64_t count = 1; count < 3000; count += count / 2 + 1) {
        const juml_shuffle order = juml_shuffle_of((uint64_t)count, count);
        bool *seen = scratch(self, count, sizeof *seen);
        for (int64_t i = 0; i < count; i++) {
            assert_in_range(juml_shuffled(&order, i), 0, count - 1);
            assert_false(seen[juml_shuffled(&order, i)]);
            seen[juml_shuffled(&order, i)] = true;
        }
    }
}

JUML_TEST_ALL_F(scope, batches_that_lack_classes_still_give_a_column_for_each)
{
    juml_dataset *samples = COLUMN(0, 1, 2, 3), *labels = TEXT("crop", "soil", "urban", "water");
    const juml_estimator *mlp =
        fitted(ESTIMATOR("mlp", "batch_size", "1", "hidden_layer_sizes", "16", "max_iter", "40",
                         "learning_rate_init", "0.03", "scale", "standard"),
               samples, labels);
    juml_assert_ok(juml_predict_proba(mlp, samples, place(self)));
    assert_int_equal(juml_dataset_columns(latest(self)), 4);
    assert_string_equal(juml_dataset_column_name(latest(self), 2), "urban");
    const double *shares = values_of(self, latest(self));
    juml_assert_near(shares[0] + shares[1] + shares[2] + shares[3], 1, 1e-15);
    assert_all(predicted(self, mlp, samples), 0, 1, 2, 3);
    assert_string_equal(juml_dataset_word(latest(self), 3), "water");
}

typedef struct lesson {
    juml_dataset *samples, *weighted, *classes, *targets;
} lesson;

/* Half of the features are constant, so many nodes must try more than their first few. */
static lesson make_lesson(scope *self, int64_t rows)
{
    double *values = blobs(self, 3, rows, COLUMNS), *truths = scratch(self, 3 * rows, sizeof *truths);
    for (int64_t i = 0; i < rows; i++) {
        double *x = values + i * COLUMNS;
        x[3] = x[4] = x[5] = 1;
        truths[i] = x[0] > 8 ? 3 : (double)((int64_t)(x[1] + x[2]) % 3);
        truths[rows + i] = x[0] > 8 ? 5 : x[1] * x[2];
        truths[2 * rows + i] = (double)(i % 4) / 3;
    }
    lesson made = {typed(self, JUML_FLOAT32, values, rows, COLUMNS), NULL,
                   typed(self, JUML_INT8, truths, rows, 1),
                   typed(self, JUML_FLOAT64, truths + rows, rows, 1)};
    juml_dataset *weights = typed(self, JUML_FLOAT64, truths + 2 * rows, rows, 1);
    juml_assert_ok(juml_dataset_weigh(made.samples, weights, place(self)));
    made.weighted = latest(self);
    return made;
}

/* If one rank took a step more, the others would never meet it. */
JUML_TEST_F(scope, shards_of_unequal_size_take_the_same_steps)
{
    const lesson data = make_lesson(self, 150);
    for (const char *const *sync = WORDS("step", "epoch", "3", NULL); *sync; sync++) {
        const juml_estimator *mlp = fitted(ESTIMATOR("mlp", "batch_size", "8", "hidden_layer_sizes", "8",
                                                     "max_iter", "3", "sync", *sync, "scale", "standard"),
                                           data.weighted, data.classes);
        assert_true(state_of(mlp, "loss_curve")[2] < state_of(mlp, "loss_curve")[0]);
    }
}

/* A small batch divides the wide layer's units, and a large one the rows, whose layers are long enough for
 * each rank to move only a slice. Without shuffling the batches are the same for any shards. */
JUML_TEST_ALL_F(scope, shards_change_only_the_rounding_and_their_ranks_change_nothing)
{
    const lesson data = make_lesson(self, 500);
    for (const char *const *batch = WORDS("30", "200", "400", NULL); *batch; batch++) {
        juml_estimator *mlp =
            ESTIMATOR("mlp", "batch_size", *batch, "hidden_layer_sizes", "1100", "max_iter", "2", "shuffle",
                      "false", "precision", "float64", "alpha", "1", "shards", "1");
        const int64_t count =
            juml_estimator_state(fitted(mlp, data.weighted, data.classes), "coefs")->shape[0];
        const double *whole = memcpy(scratch(self, count, sizeof *whole), state_of(mlp, "coefs"),
                                     (size_t)count * sizeof *whole);
        const double loss = *state_of(mlp, "loss");

        juml_assert_ok(juml_estimator_set(mlp, "shards", "5"));
        const uint64_t digest = juml_estimator_digest(fitted(mlp, data.weighted, data.classes));
        for (int64_t i = 0; i < count; i++)
            juml_assert_near(state_of(mlp, "coefs")[i], whole[i], 1e-9);
        juml_assert_near(*state_of(mlp, "loss"), loss, 1e-9);

        juml_assert_ok(juml_context_set_weight(context, context->comm.rank == context->comm.size - 1));
        assert_int_equal(juml_estimator_digest(fitted(mlp, data.weighted, data.classes)), digest);
        juml_assert_ok(juml_context_set_weight(context, 1));
    }
}

JUML_TEST_ALL_F(scope, a_tree_is_the_same_whether_its_nodes_grow_on_all_ranks_or_on_one)
{
    const lesson data = make_lesson(self, ROWS);
    juml_estimator *const estimators[] = {
        ESTIMATOR("tree", "criterion", "entropy", "min_samples_leaf", "3"),
        ESTIMATOR("forest", "n_estimators", "2", "max_features", "1", "max_bins", "40", "max_depth", "5",
                  "oob_score", "true"),
        ESTIMATOR("tree_regressor", "min_impurity_decrease", "0.01"),
        ESTIMATOR("forest_regressor", "n_estimators", "2", "max_leaf_nodes", "9", "max_bins", "100",
                  "min_samples_leaf", "2"),
    };
    for (int i = 0; i < JUML_LENGTH(estimators); i++) {
        juml_dataset *samples = i % 3 ? data.weighted : data.samples,
                     *truths = i < 2 ? data.classes : data.targets;
        context->tile_rows = JUML_TILE_ROWS;
        const uint64_t on_one = juml_estimator_digest(fitted(estimators[i], samples, truths));
        context->tile_rows = JUML_SEED_BLOCK;
        assert_int_equal(juml_estimator_digest(fitted(estimators[i], samples, truths)), on_one);
    }
}

/* Only nodes of more than a tile are found by subtraction. Every feature matters here, so every histogram
 * does. */
JUML_TEST_F(scope, a_parent_less_one_child_has_the_histograms_of_the_other)
{
    enum { MANY = 8 * JUML_SEED_BLOCK };
    double *values = scratch(self, (int64_t)MANY * COLUMNS, sizeof *values),
           *truths = scratch(self, MANY, sizeof *truths);
    for (int i = 0; i < MANY * COLUMNS; i++) {
        values[i] = (double)(juml_random_bits(1, 0, (uint64_t)i) % 8);
        truths[i / COLUMNS] += values[i] > 3;
    }
    juml_dataset *samples = typed(self, JUML_FLOAT32, values, MANY, COLUMNS),
                 *classes = typed(self, JUML_INT8, truths, MANY, 1);
    juml_estimator *tree = ESTIMATOR("tree");
    const uint64_t counted = juml_estimator_digest(fitted(tree, samples, classes));
    context->tile_rows = JUML_SEED_BLOCK;
    assert_int_equal(juml_estimator_digest(fitted(tree, samples, classes)), counted);
}

JUML_TEST_F(scope, a_row_that_is_left_out_is_as_good_as_absent)
{
    const lesson data = make_lesson(self, 200);
    juml_dataset *views[2], *copies[2];
    for (int i = 0; i < 2; i++) {
        juml_assert_ok(juml_dataset_where(i ? data.classes : data.samples, data.targets, ">20", place(self)));
        views[i] = latest(self);
        juml_assert_ok(juml_dataset_compact(views[i], place(self)));
        copies[i] = latest(self);
    }
    juml_estimator *const estimators[] = {ESTIMATOR("forest", "n_estimators", "3"),
                                          ESTIMATOR("mlp", "max_iter", "2", "batch_size", "32")};
    for (int i = 0; i < JUML_LENGTH(estimators); i++) {
        const uint64_t of_view = juml_estimator_digest(fitted(estimators[i], views[0], data.classes));
        assert_int_equal(juml_estimator_digest(fitted(estimators[i], copies[0], copies[1])), of_view);
    }
}

JUML_TEST_ALL_F(scope, thresholds_and_means_keep_every_bit)
{
    juml_dataset *neighbours = COLUMN(1.7e9, nextafter(1.7e9, 2e9), -1.7e308, 1.7e308, 5e-324, 0);
    assert_all(predicted(self, fitted(ESTIMATOR("tree"), neighbours, COLUMN(0, 1, 2, 3, 4, 5)), neighbours),
               0, 1, 2, 3, 4, 5);

    juml_dataset *places = COLUMN(0, 0, 1, 1, 2);
    const juml_estimator *tree =
        fitted(ESTIMATOR("tree_regressor"), places, COLUMN(1, 2, 1e9 + 0.25, 1e9 + 0.5, 1e20));
    assert_all(predicted(self, tree, places), 1.5, 1.5, 1e9 + 0.375, 1e9 + 0.375, 1e20);
}

JUML_TEST_F(scope, a_tree_that_draws_no_row_takes_them_all)
{
    const juml_estimator *forest =
        fitted(ESTIMATOR("forest_regressor", "n_estimators", "12"), COLUMN(1), COLUMN(7));
    assert_all(predicted(self, forest, COLUMN(3)), 7);
}

JUML_TEST(trees_in_which_a_row_could_get_lost_are_refused)
{
    int64_t feature[] = {1, JUML_LEAF, JUML_LEAF}, right[] = {2, 0, 1};
    const juml_trees trees = {
        sizeof trees, 1, 3, 2, 1, (int64_t[]){0}, feature, right, (double[]){0, 0, 0}, (double[]){1, 2}};
    juml_assert_ok(juml_trees_check(&trees, 2));
    juml_assert_fails(juml_trees_check(&trees, 1), JUML_ERROR_DATA, "out of range");
    const int64_t wrong[][2] = {{0, 0}, {0, 3}, {1, -1}, {2, 2}};
    for (int i = 0; i < JUML_LENGTH(wrong); i++) {
        const int64_t sound = right[wrong[i][0]];
        right[wrong[i][0]] = wrong[i][1];
        juml_assert_fails(juml_trees_check(&trees, 2), JUML_ERROR_DATA, "out of range");
        right[wrong[i][0]] = sound;
    }
}

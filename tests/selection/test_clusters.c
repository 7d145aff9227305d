/* The description of clusters, against one process that sees every row. */
#include "../scope.h"

#include "context/context.h"

static juml_dataset *described(scope *self, juml_dataset *samples, juml_dataset *labels)
{
    juml_assert_ok(juml_describe_clusters(samples, labels, place(self)));
    return latest(self);
}

JUML_TEST_F(scope, noise_and_rows_left_out_are_in_no_cluster)
{
    juml_dataset *labels = COLUMN_OF(JUML_INT32, 7, -1, 2, 7, JUML_LEFT_OUT, 7, 5);
    juml_dataset *samples = MATRIX(2, 1, 8, 50, 50, -3, 4, 2, 0, 60, 60, 6, 1, NAN, 0);
    juml_assert_ok(juml_dataset_skip_missing(samples, place(self)));
    juml_dataset *clusters = described(self, latest(self), labels);
    assert_int_equal(juml_dataset_rows(clusters), 2);
    assert_all(values_of(self, clusters), 2, 1, -3, 4, -3, 4, -3, 4, 7, 3, 3, 3, 1, 0, 6, 8);
    const char *const names[] = {"label",  "count",  "centroid_x0", "centroid_x1",
                                 "min_x0", "min_x1", "max_x0",      "max_x1"};
    assert_int_equal(juml_dataset_columns(clusters), JUML_LENGTH(names));
    for (int c = 0; c < JUML_LENGTH(names); c++)
        assert_string_equal(juml_dataset_column_name(clusters, c), names[c]);
}

static void assert_file_holds(const char *path, const char *expected)
{
    char text[256] = "";
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    assert_true(fread(text, 1, sizeof text - 1, file) > 0);
    assert_int_equal(fclose(file), 0);
    assert_string_equal(text, expected);
}

JUML_TEST_F(scope, the_table_is_saved_under_the_names_of_the_samples_even_if_empty)
{
    juml_assert_ok(juml_dataset_save(COLUMN(-0.0, 0.0, 1.5), juml_test_path("in.csv"), "height"));
    juml_assert_ok(juml_dataset_open(context, juml_test_path("in.csv"), NULL, place(self)));
    juml_dataset *samples = latest(self);
    juml_assert_ok(
        juml_dataset_save(described(self, samples, COLUMN(0, 0, 0)), juml_test_path("a.csv"), NULL));
    assert_file_holds(juml_test_path("a.csv"),
                      "label,count,centroid_height,min_height,max_height\n0,3,0.5,0,1.5\n");
    juml_assert_ok(
        juml_dataset_save(described(self, samples, COLUMN(-1, -1, -1)), juml_test_path("b.csv"), NULL));
    assert_file_holds(juml_test_path("b.csv"), "label,count,centroid_height,min_height,max_height\n");
}

JUML_TEST_F(scope, centroids_survive_cancellation_and_overflow)
{
    juml_dataset *samples = COLUMN(1e30, 1.7e308, 1, 1.7e308, 2, 1.7e308, -1e30);
    assert_all(values_of(self, described(self, samples, COLUMN(0, 1, 0, 1, 0, 1, 0))), 0, 4, 0.75, -1e30,
               1e30, 1, 3, 1.7e308, 1.7e308, 1.7e308);
}

/* Values are eighths, so that plain sums are exact too. Labels lie `gap` apart. */
static void check_random(scope *self, int64_t rows, int64_t clusters, double gap)
{
    double *values = scratch(self, rows, sizeof *values);
    double *labels = scratch(self, rows, sizeof *labels);
    double(*expected)[5] = scratch(self, clusters, sizeof *expected);
    for (int64_t row = 0; row < rows; row++) {
        const int64_t cluster = (int64_t)(juml_random_bits(clusters, 0, row) % (clusters + 1)) - 1;
        const double value = values[row] = 1.7e9 + (double)(juml_random_bits(clusters, 1, row) % 999) / 8;
        labels[row] = (double)cluster * gap;
        if (cluster < 0)
            continue;
        double *sums = expected[cluster];
        sums[0] = labels[row];
        sums[2] += value;
        sums[3] = sums[1]++ == 0 ? value : fmin(sums[3], value);
        sums[4] = fmax(sums[4], value);
    }
    int64_t found = 0;
    for (int64_t cluster = 0; cluster < clusters; cluster++) {
        expected[cluster][2] = (double)((long double)expected[cluster][2] / expected[cluster][1]);
        if (expected[cluster][1] > 0)
            memmove(expected[found++], expected[cluster], sizeof *expected);
    }
    juml_dataset *table =
        described(self, typed(self, JUML_FLOAT64, values, rows, 1), typed(self, JUML_INT64, labels, rows, 1));
    assert_int_equal(juml_dataset_rows(table), found);
    assert_memory_equal(values_of(self, table), expected, (size_t)found * sizeof *expected);

    int64_t first = 0;
    int64_t held = 0;
    juml_assert_ok(juml_dataset_share(table, &first, &held));
    assert_true(held <= 2 + 2 * found / juml_context_ranks(self->context));
}

JUML_TEST_F(scope, few_or_many_clusters_are_described_exactly_and_spread_over_the_ranks)
{
    juml_assert_ok(juml_context_set_threads(context, 3));
    check_random(self, 300000, 2, 1);
    check_random(self, 200000, 150000, 1e10);
    context->comm.message_limit = 7;
    for (int64_t rows = 1; rows < 200; rows *= 3)
        check_random(self, rows, 20, 1);
}

JUML_TEST_F(scope, what_is_no_label_is_refused)
{
    juml_dataset *x = COLUMN(1, 2, 3);
    juml_dataset *none = NULL;
    juml_assert_fails(juml_describe_clusters(x, COLUMN(0, 0, 0.5), &none), JUML_ERROR_DATA, "0.5 in row 2");
    juml_assert_fails(juml_describe_clusters(x, COLUMN(0, NAN, 1), &none), JUML_ERROR_DATA, "in row 1");
    juml_assert_fails(juml_describe_clusters(x, TEXT("a", "b", "c"), &none), JUML_ERROR_DATA, "one column");
    juml_assert_fails(juml_describe_clusters(x, COLUMN(0, 1), &none), JUML_ERROR_DATA, "row for row");
    juml_assert_fails(juml_describe_clusters(COLUMN(1, NAN, 3), x, &none), JUML_ERROR_DATA, "NaN");
    assert_null(none);
}

JUML_TEST_F(scope, any_allocation_may_fail_on_one_rank)
{
    juml_dataset *x = COLUMN(1, 2, 3, 4, 5, 6, 7, 8);
    juml_dataset *labels = COLUMN(1, 0, 1, 0, 1, 0, 1, 0);
    juml_dataset **table = place(self);
    const bool is_victim = juml_context_rank(context) == juml_context_ranks(context) / 2;
    for (int64_t n = 1; !*table; n++) {
        juml_inject_fault(JUML_FAULT_ALLOCATION, is_victim ? n : 0);
        const juml_status status = juml_describe_clusters(x, labels, table);
        juml_inject_fault(JUML_FAULT_ALLOCATION, 0);
        assert_int_equal(status, *table ? JUML_OK : JUML_ERROR_MEMORY);
    }
    assert_all(values_of(self, *table), 0, 4, 5, 2, 8, 1, 4, 4, 1, 7);
}

#include "../scope.h"

#include "data/dataset.h"

static juml_dataset *with_fill(juml_dataset *dataset, double fill)
{
    juml_source_declare_fill(dataset->source, fill);
    return dataset;
}

static juml_dataset *joined(scope *self, juml_dataset *a, juml_dataset *b, juml_join direction)
{
    juml_assert_ok(juml_dataset_join((juml_dataset *[]){a, b}, 2, direction, place(self)));
    return latest(self);
}

static int64_t rows_where(scope *self, juml_dataset *values, const char *condition)
{
    juml_assert_ok(juml_dataset_where(values, values, condition, place(self)));
    return used_rows(latest(self));
}

JUML_TEST_ALL_F(scope, a_wrapped_buffer_may_change_between_calls)
{
    float values[] = {1, 2, 3, 6};
    juml_dataset *data = *place(self) = juml_test_dataset(context, values, JUML_FLOAT32, 4, 1);
    juml_estimator *scaler = fitted(ESTIMATOR("standard_scaler"), data, NULL);
    assert_all(state_of(scaler, "mean"), 3);
    values[3] = 1e6F - 6;
    assert_all(state_of(fitted(scaler, data, NULL), "mean"), 250000);
}

JUML_TEST_F(scope, ranks_must_wrap_the_same_shape)
{
    const int rank = juml_context_rank(context);
    juml_assert_fails(juml_dataset_wrap(context, NULL, JUML_INT8, rank == 0, 1, place(self)),
                      JUML_ERROR_ARGUMENT, "at NULL");
    juml_assert_fails(juml_dataset_wrap(context, NULL, JUML_INT8, 0, 0, place(self)), JUML_ERROR_DATA,
                      "0 columns");
    if (juml_context_ranks(context) > 1)
        juml_assert_fails(juml_dataset_wrap(context, NULL, JUML_INT8, 0, 1 + rank, place(self)),
                          JUML_ERROR_ARGUMENT, "disagree");
    double row = 0;
    juml_assert_fails(juml_dataset_read(COLUMN(1, 2), rank ? 0 : 2, 1, &row), JUML_ERROR_ARGUMENT,
                      "from row 2");
}

JUML_TEST_ALL_F(scope, the_first_value_that_is_not_finite_is_named)
{
    double *values = blobs(self, 1, 100, 3);
    values[99 * 3 + 1] = NAN;
    int64_t rows = 0;
    juml_assert_fails(juml_dataset_count(typed(self, JUML_FLOAT64, values, 100, 3), &rows), JUML_ERROR_DATA,
                      "row 99, column 1");
    values[40 * 3 + 2] = -INFINITY;
    juml_dataset *data = typed(self, JUML_FLOAT32, values, 100, 3);
    juml_assert_fails(juml_dataset_count(data, &rows), JUML_ERROR_DATA, "infinity in row 40, column 2");
    juml_assert_ok(juml_dataset_skip_missing(data, place(self)));
    assert_int_equal(used_rows(latest(self)), 98);
}

JUML_TEST_F(scope, joins_promote_types_and_keep_each_parts_fill_apart)
{
    juml_dataset *bytes = with_fill(COLUMN_OF(JUML_UINT8, 0, 200, 7), 0);
    juml_dataset *shorts = with_fill(COLUMN_OF(JUML_INT16, 0, -5, 200), 200);
    juml_dataset *below = joined(self, bytes, shorts, JUML_JOIN_ROWS);
    assert_int_equal(juml_dataset_type(below), JUML_INT32);
    assert_all(values_of(self, below) + 1, 200, 7, 0, -5);
    assert_int_equal(used_rows(below), 4);

    juml_dataset *beside = joined(self, bytes, shorts, JUML_JOIN_COLUMNS);
    assert_int_equal(used_rows(beside), 1);
    assert_all(values_of(self, beside) + 1, 0, 200, -5, 7);
    juml_assert_fails(juml_dataset_join((juml_dataset *[]){below, bytes}, 2, JUML_JOIN_COLUMNS, place(self)),
                      JUML_ERROR_DATA, "side by side");
    juml_assert_fails(juml_dataset_join((juml_dataset *[]){beside, bytes}, 2, JUML_JOIN_ROWS, place(self)),
                      JUML_ERROR_DATA, "2 columns");
}

JUML_TEST_F(scope, one_parts_fill_does_not_excuse_a_nan_in_another)
{
    juml_dataset *declared = with_fill(COLUMN(1, NAN), NAN);
    int64_t rows = 0;
    juml_assert_fails(juml_dataset_count(joined(self, declared, COLUMN(2, NAN), JUML_JOIN_ROWS), &rows),
                      JUML_ERROR_DATA, "row 3");
}

JUML_TEST_F(scope, integers_stay_exact_when_left_out_rows_need_a_fill)
{
    const int64_t large[] = {INT64_MAX, 5};
    juml_dataset *integers = *place(self) = juml_test_dataset(context, large, JUML_INT64, 2, 1);
    assert_int_equal(rows_where(self, integers, ">5"), 1);
    juml_assert_ok(juml_dataset_save(latest(self), juml_test_path("some.h5"), NULL));
    juml_assert_ok(juml_dataset_open(context, juml_test_path("some.h5"), NULL, place(self)));
    int64_t read[2];
    juml_assert_ok(juml_dataset_read(latest(self), 0, 2, read));
    assert_true(read[0] == INT64_MAX && used_rows(latest(self)) == 1);
}

JUML_TEST_F(scope, joined_text_shares_one_dictionary)
{
    juml_dataset *first = TEXT("soil", "", "water");
    juml_dataset *all = joined(self, first, TEXT("crop", "water"), JUML_JOIN_ROWS);
    assert_all(values_of(self, all), 1, -1, 2, 0, 2);
    assert_string_equal(juml_dataset_word(all, 1), "soil");
    assert_int_equal(used_rows(all), 4);
}

JUML_TEST_F(scope, conditions_compare_in_the_columns_own_precision)
{
    juml_dataset *floats = COLUMN_OF(JUML_FLOAT32, 0.1, 0.2, NAN, 0.3);
    assert_int_equal(rows_where(self, floats, "==0.1"), 1);
    assert_int_equal(rows_where(self, floats, "!= 0.1"), 2);
    assert_int_equal(rows_where(self, floats, "<=0.2"), 2);
    assert_int_equal(rows_where(self, floats, ">0.2"), 1);
    const int64_t large[] = {INT64_MAX, INT64_MAX - 1};
    juml_dataset *integers = *place(self) = juml_test_dataset(context, large, JUML_INT64, 2, 1);
    assert_int_equal(rows_where(self, integers, "==9223372036854775806"), 1);
    const uint64_t larger[] = {UINT64_MAX, UINT64_MAX - 1};
    integers = *place(self) = juml_test_dataset(context, larger, JUML_UINT64, 2, 1);
    assert_int_equal(rows_where(self, integers, "==18446744073709551615"), 1);
    juml_assert_fails(juml_dataset_where(floats, floats, "~1", place(self)), JUML_ERROR_ARGUMENT,
                      "must start with");
}

JUML_TEST_F(scope, a_word_that_never_occurs_gets_a_suggestion)
{
    juml_dataset *cover = TEXT("soil", "water", NULL, "soil");
    assert_int_equal(rows_where(self, cover, "!=water"), 2);
    assert_int_equal(rows_where(self, cover, "!=wator"), 3);
    assert_non_null(strstr(self->warning, "did you mean 'water'"));
    juml_assert_fails(juml_dataset_where(cover, cover, "<soil", place(self)), JUML_ERROR_ARGUMENT,
                      "only == and !=");
}

JUML_TEST_F(scope, a_filtered_view_pairs_with_another_partition)
{
    juml_dataset *cover = TEXT("a", "b", "a", "a", "b");
    juml_dataset *flags = COLUMN(1, 1, 0, 1, 1);
    juml_dataset *x = COLUMN(1, NAN, NAN, 3, 100);
    juml_assert_ok(juml_dataset_where(cover, flags, "==1", place(self)));
    juml_dataset *some_cover = latest(self);
    juml_assert_ok(juml_dataset_where(x, some_cover, "==a", place(self)));
    juml_estimator *scaler = fitted(ESTIMATOR("minmax_scaler"), latest(self), NULL);
    assert_all(state_of(scaler, "data_max"), 3);
    assert_int_equal(juml_estimator_rows(scaler), 2);
}

JUML_TEST_F(scope, weights_are_checked)
{
    juml_dataset *data = COLUMN(1, 2, 3);
    juml_dataset *refused[] = {COLUMN(1, -1, 1), COLUMN(0, 0, 0), COLUMN(1, 1), TEXT("a", "b", "c")};
    const char *reasons[] = {"-1 in row 1", "a weight of zero", "row for row", "text"};
    for (int i = 0; i < JUML_LENGTH(refused); i++)
        juml_assert_fails(juml_dataset_weigh(data, refused[i], place(self)), JUML_ERROR_DATA, reasons[i]);
}

static juml_status add_row_number(void *user, const juml_batch *batch)
{
    for (int64_t i = 0; i < batch->rows; i++) {
        if (batch->values[i] > *(double *)user)
            return juml_fail(JUML_ERROR_DATA, "row %d is too large", (int)(batch->first_row + i));
        ((int32_t *)batch->results)[i] = (int32_t)(batch->values[i] + (double)(batch->first_row + i));
    }
    return JUML_OK;
}

JUML_TEST_F(scope, a_map_sees_each_kept_row_and_reports_the_first_failure)
{
    enum { ROWS = 70000 };
    double *values = scratch(self, ROWS, sizeof *values);
    for (int row = 0; row < ROWS; row++)
        values[row] = row % 1000 == 3 ? -1 : row;
    juml_dataset *data = with_fill(typed(self, JUML_INT32, values, ROWS, 1), -1);
    juml_assert_ok(juml_context_set_threads(context, 2));
    juml_assert_ok(juml_dataset_map(data, JUML_INT32, 1, add_row_number, &(double){ROWS}, place(self)));
    const double *results = values_of(self, latest(self));
    for (int row = 0; row < ROWS; row++)
        assert_true(results[row] == (values[row] < 0 ? JUML_LEFT_OUT : 2 * row));
    juml_assert_fails(juml_dataset_map(data, JUML_INT32, 1, add_row_number, &(double){40000}, place(self)),
                      JUML_ERROR_DATA, "row 40001 is too large");
}

JUML_TEST_F(scope, rescaled_views_compose)
{
    juml_dataset *bytes = with_fill(COLUMN_OF(JUML_UINT8, 4, 255, 8), 255);
    juml_assert_ok(juml_dataset_rescale(bytes, LIST(2), LIST(0.5), place(self)));
    juml_dataset *once = latest(self);
    juml_assert_ok(juml_dataset_rescale(once, LIST(1), LIST(10), place(self)));
    const double *values = values_of(self, latest(self));
    assert_true(values[0] == 0 && isnan(values[1]) && values[2] == 20);
    assert_int_equal(used_rows(latest(self)), 2);
}

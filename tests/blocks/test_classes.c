#include "../scope.h"

/* Checks that the labels come back as they were, and returns their class numbers. */
static double *round_trip(scope *self, juml_dataset *labels, const char *first_class, int64_t count)
{
    juml_classes *classes = NULL;
    juml_assert_ok(juml_classes_find(labels, &classes));
    assert_int_equal(juml_classes_count(classes), count);
    assert_string_equal(juml_classes_name(classes, 0), first_class);
    juml_assert_ok(juml_classes_encode(classes, labels, place(self)));
    juml_dataset *numbers = latest(self);
    juml_assert_ok(juml_classes_decode(classes, numbers, place(self)));
    juml_classes_destroy(classes);

    const int64_t rows = juml_dataset_rows(labels);
    const int64_t length = rows * juml_dataset_columns(labels);
    void *before = scratch(self, length, 8);
    void *after = scratch(self, length, 8);
    assert_int_equal(juml_dataset_type(latest(self)), juml_dataset_type(labels));
    juml_assert_ok(juml_dataset_read(labels, 0, rows, before));
    juml_assert_ok(juml_dataset_read(latest(self), 0, rows, after));
    assert_memory_equal(before, after, length * 8);
    return values_of(self, numbers);
}

JUML_TEST_F(scope, any_labels_come_back_the_same)
{
    assert_all(round_trip(self, COLUMN_OF(JUML_INT8, 7, -128, 7, 0), "-128", 3), 2, 0, 2, 1);
    assert_all(round_trip(self, COLUMN_OF(JUML_FLOAT32, 1e10, -3), "-3", 2), 1, 0);
    assert_all(round_trip(self, TEXT("urban", "crop", "", "urban"), "crop", 2), 1, 0, JUML_LEFT_OUT, 1);
    assert_all(round_trip(self, MATRIX(3, 0, 0, 1, 1, 0, 0), "0", 3), 2, 0);
    const uint64_t large[] = {UINT64_MAX, 5, UINT64_MAX - 1};
    assert_all(round_trip(self, *place(self) = juml_test_dataset(context, large, JUML_UINT64, 3, 1), "5", 3),
               2, 0, 1);
}

JUML_TEST_F(scope, threads_find_the_classes_of_their_parts)
{
    enum { ROWS = 1 << 17 };
    juml_assert_ok(juml_context_set_threads(context, 3));
    double *sorted = scratch(self, ROWS, sizeof *sorted);
    for (int row = 0; row < ROWS; row++)
        sorted[row] = row >> 12;
    assert_memory_equal(round_trip(self, typed(self, JUML_FLOAT32, sorted, ROWS, 1), "0", 32), sorted,
                        ROWS * sizeof *sorted);
}

JUML_TEST_F(scope, labels_that_are_no_classes_are_refused)
{
    enum { MANY = 70000 };
    double *distinct = scratch(self, MANY, sizeof *distinct);
    for (int i = 0; i < MANY; i++)
        distinct[i] = i;
    juml_classes *classes = NULL;
    juml_assert_fails(juml_classes_find(COLUMN(1, 2.5), &classes), JUML_ERROR_DATA, "2.5 in row 1");
    juml_assert_fails(juml_classes_find(COLUMN(1, 2, NAN), &classes), JUML_ERROR_DATA, "--missing skip");
    juml_assert_fails(juml_classes_find(MATRIX(2, 0, 1, 1, 1), &classes), JUML_ERROR_DATA,
                      "row 1 is not one 1");
    juml_assert_fails(juml_classes_find(typed(self, JUML_INT32, distinct, MANY, 1), &classes),
                      JUML_ERROR_DATA, "more than");

    juml_assert_ok(juml_classes_find(TEXT("crop", "soil"), &classes));
    juml_dataset *other = TEXT("soil", "snow");
    juml_assert_fails(juml_classes_encode(classes, other, place(self)), JUML_ERROR_DATA, "'snow' in row 1");
    juml_classes_destroy(classes);
}

JUML_TEST_F(scope, the_fill_of_a_prediction_is_never_a_class)
{
    juml_dataset *train = COLUMN(0, 1, 10, 11);
    juml_dataset *holed = COLUMN(0, NAN, 11);
    juml_assert_ok(juml_dataset_skip_missing(holed, place(self)));
    juml_dataset *query = latest(self);
    assert_all(predicted(self, fitted(ESTIMATOR("gnb"), train, COLUMN_OF(JUML_UINT8, 255, 255, 1, 1)), query),
               255, 254, 1);
    assert_all(predicted(self, fitted(ESTIMATOR("gnb"), train, COLUMN_OF(JUML_INT16, -2, -2, 1, 1)), query),
               -2, -3, 1);
    assert_int_equal(used_rows(latest(self)), 2);
    assert_int_equal(*(const int16_t *)juml_dataset_fill(latest(self)), -3);
    assert_null(juml_dataset_fill(train));
}

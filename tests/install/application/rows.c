#include <juml/test.h>

JUML_TEST_ALL(all_rows_are_counted)
{
    juml_dataset *heights = juml_test_dataset(context, (const double[]){0, 1, 10}, JUML_FLOAT64, 3, 1);
    int64_t rows = 0;
    juml_assert_ok(juml_dataset_count(heights, &rows));
    assert_int_equal(rows, 3);
    juml_dataset_destroy(heights);
}

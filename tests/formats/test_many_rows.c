/* More rows than an int32_t can count, in a file that holds only the last chunk of them. */
#include "../scope.h"

#include "data/dataset.h"
#include "formats/hdf5/library.h"

static const int64_t ROWS = (INT64_C(1) << 31) + 5;

static void write_last_row(const char *path)
{
    JUML_SCOPED_ID file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    JUML_SCOPED_ID space = H5Screate_simple(1, &(hsize_t){ROWS}, NULL);
    JUML_SCOPED_ID one = H5Screate(H5S_SCALAR);
    JUML_SCOPED_ID creation = H5Pcreate(H5P_DATASET_CREATE);
    assert_true(H5Pset_chunk(creation, 1, &(hsize_t){1 << 20}) >= 0);
    JUML_SCOPED_ID dataset =
        H5Dcreate2(file, "x", H5T_NATIVE_UINT8, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    assert_true(H5Sselect_elements(space, H5S_SELECT_SET, 1, &(hsize_t){ROWS - 1}) >= 0);
    assert_true(H5Dwrite(dataset, H5T_NATIVE_UINT8, one, space, H5P_DEFAULT, &(uint8_t){1}) >= 0);
}

static juml_dataset *open_many_rows(scope *self)
{
    if (juml_context_rank(self->context) == 0)
        write_last_row(juml_test_path("many.h5"));
    MPI_Barrier(MPI_COMM_WORLD);
    juml_assert_ok(juml_dataset_open(self->context, juml_test_path("many.h5"), NULL, place(self)));
    return latest(self);
}

JUML_TEST_F(scope, rows_past_two_to_the_31_are_read_from_their_place)
{
    juml_dataset *many = open_many_rows(self);
    assert_int_equal(juml_dataset_rows(many), 2147483653);
    uint8_t last[8];
    memset(last, 9, sizeof last);
    juml_assert_ok(juml_dataset_read(many, ROWS - 8, 8, last));
    assert_memory_equal(last, ((uint8_t[8]){[7] = 1}), sizeof last);
}

/* It takes seconds, so it runs only where the numbers within a share pass the limit too. With a sanitizer it
 * would take minutes. */
JUML_TEST_F(scope, one_rank_counts_them_all_and_finds_the_maximum_in_the_last)
{
#ifdef __SANITIZE_ADDRESS__
    skip();
#endif
    if (juml_context_ranks(context) > 1 || context->memory < 2 * ROWS)
        skip();
    juml_dataset *many = open_many_rows(self);
    double least = NAN;
    double greatest = NAN;
    juml_assert_ok(juml_column_bounds(many, &least, &greatest));
    assert_all(LIST(least, greatest), 0, 1);
    juml_dataset *screened = NULL;
    juml_assert_ok(juml_dataset_screen(many, &screened));
    assert_int_equal(screened->used_rows, 2147483653);
    juml_dataset_destroy(screened);
}

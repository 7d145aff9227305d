#include "../scope.h"

#include "data/dataset.h"

/* Row r is (r, -r), and the last rank holds all rows. */
static juml_dataset *numbered_rows(scope *self, int64_t rows)
{
    int16_t(*values)[2] = scratch(self, rows, sizeof *values);
    for (int row = 0; row < rows; row++)
        memcpy(values[row], (int16_t[]){(int16_t)row, (int16_t)-row}, sizeof *values);
    const bool is_last = juml_context_rank(self->context) == juml_context_ranks(self->context) - 1;
    juml_assert_ok(juml_dataset_wrap(self->context, values, JUML_INT16, is_last ? rows : 0, 2, place(self)));
    return latest(self);
}

static juml_dataset *in_a_file(scope *self, juml_dataset *dataset)
{
    juml_assert_ok(juml_dataset_save(dataset, juml_test_path("rows.h5"), "rows"));
    juml_assert_ok(juml_dataset_open(self->context, juml_test_path("rows.h5"), "rows", place(self)));
    return latest(self);
}

static void check_halos(juml_dataset *dataset, int64_t first, int64_t end)
{
    const int64_t widths[] = {0, 1, 4, 17, INT64_MAX};
    for (int i = 0; i < JUML_LENGTH(widths); i++) {
        juml_halo *halo = NULL;
        juml_assert_ok(juml_halo_create(dataset, widths[i], &halo));
        assert_int_equal(halo->first_row, first);
        assert_int_equal(halo->rows, end - first);
        assert_null(halo->kept);
        int64_t count = 0;
        const int16_t *value = halo->values;
        for (int64_t row = 0; row < juml_dataset_rows(dataset) && first < end; row++)
            if (first - row <= widths[i] && row - end < widths[i]) {
                assert_true(value[2 * count] == row && value[2 * count + 1] == -row);
                assert_true(row != first || halo->before == count);
                count++;
            }
        assert_int_equal(halo->before + halo->rows + halo->after, count);
        juml_halo_destroy(halo);
    }
}

JUML_TEST_F(scope, equal_shares_get_halos_of_any_width_by_exchange_and_from_a_file)
{
    const juml_comm *comm = &context->comm;
    context->comm.message_limit = 7;
    for (int64_t rows = 3; rows <= 23; rows += 20) {
        const int64_t first = juml_cut(rows, comm->size, comm->rank);
        const int64_t end = juml_cut(rows, comm->size, comm->rank + 1);
        check_halos(numbered_rows(self, rows), first, end);
        check_halos(in_a_file(self, latest(self)), first, end);
        assert_non_null(latest(self)->source->reader); /* it has not been loaded */
    }
}

JUML_TEST_F(scope, weighted_shares_get_halos_too)
{
    const int64_t rank = juml_context_rank(context);
    const int64_t ranks = juml_context_ranks(context);
    juml_assert_ok(juml_context_set_weight(context, (double)(2 * rank + 1)));
    check_halos(numbered_rows(self, ranks * ranks), rank * rank, (rank + 1) * (rank + 1));
    check_halos(in_a_file(self, latest(self)), rank * rank, (rank + 1) * (rank + 1));
}

JUML_TEST_F(scope, a_halo_says_which_of_its_rows_are_left_out)
{
    juml_dataset *data = COLUMN(0, NAN, 2, 3, NAN, 5, 6, NAN, 8);
    juml_assert_ok(juml_dataset_skip_missing(data, place(self)));
    data = latest(self);
    juml_assert_ok(juml_dataset_rescale(data, LIST(0), LIST(2), place(self)));
    juml_halo *halo = NULL;
    juml_assert_ok(juml_halo_create(latest(self), 2, &halo));
    for (int64_t i = 0; i < halo->before + halo->rows + halo->after; i++) {
        const int64_t row = halo->first_row - halo->before + i;
        assert_int_equal(halo->kept[i], row % 3 != 1);
        assert_true(!halo->kept[i] || ((double *)halo->values)[i] == 2 * (double)row);
    }
    juml_halo_destroy(halo);
}

JUML_TEST_F(scope, a_failure_on_one_rank_leaves_no_halo_on_any)
{
    const bool is_first = juml_context_rank(context) == 0;
    juml_dataset *file = in_a_file(self, numbered_rows(self, 20));
    juml_halo *halo = NULL;
    juml_assert_fails(juml_halo_create(file, is_first ? -1 : 1, &halo), JUML_ERROR_ARGUMENT, "-1 rows wide");
    juml_inject_fault(JUML_FAULT_READ, is_first);
    juml_assert_fails(juml_halo_create(file, 1, &halo), JUML_ERROR_FILE, "cannot read");
    juml_assert_ok(juml_context_set_memory(context, is_first ? 70 : 0));
    juml_assert_fails(juml_halo_create(file, 20, &halo), JUML_ERROR_MEMORY, "with its halo");
    assert_null(halo);
}

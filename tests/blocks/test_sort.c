#include "../scope.h"

#include "context/context.h"

/* --- Data that every rank can make whole, and an order to compare with --- */

typedef enum shape { ANY_BITS, FEW_VALUES, ALL_EQUAL, SHAPES } shape;

static char *values_of_shape(scope *self, shape how, juml_type type, int64_t count)
{
    const size_t size = juml_type_size(type);
    char *values = scratch(self, count, size);
    for (int64_t i = 0; i < count; i++) {
        const uint64_t which = how == ANY_BITS ? (uint64_t)i : juml_random_bits(1, 1, (uint64_t)i) % 5;
        uint64_t bits = juml_random_bits(type, 0, how == ALL_EQUAL ? 0 : which);
        if (juml_type_is_float(type)) /* no NaN */
            bits &= ~(UINT64_C(1) << (8 * size - 3));
        memcpy(values + i * size, &bits, size);
    }
    return values;
}

typedef struct matrix {
    char *values;
    juml_type type;
    int64_t rows, columns, key;
} matrix;

static int compare_rows(const void *first, const void *second, void *user)
{
    const matrix *of = user;
    const int64_t a = *(const int64_t *)first * of->columns + of->key;
    const int64_t b = *(const int64_t *)second * of->columns + of->key;
    switch (of->type) {
#define COMPARE(tag, T)                                                  \
    case tag:                                                            \
        if (((T *)of->values)[a] != ((T *)of->values)[b])                \
            return ((T *)of->values)[a] < ((T *)of->values)[b] ? -1 : 1; \
        break;
        JUML_FOR_TYPES(COMPARE) // NOLINT(bugprone-macro-parentheses)
    }
    return (a > b) - (a < b);
}

static int64_t *stable_order(scope *self, matrix of)
{
    int64_t *order = scratch(self, of.rows, sizeof *order);
    for (int64_t row = 0; row < of.rows; row++)
        order[row] = row;
    qsort_r(order, (size_t)of.rows, sizeof *order, compare_rows, &of);
    return order;
}

/* The first ranks hold the most, and every third holds nothing. */
static juml_dataset *in_uneven_shares(scope *self, matrix of)
{
    const int rank = juml_context_rank(self->context);
    const int ranks = juml_context_ranks(self->context);
    const int64_t first = of.rows - (of.rows >> (rank - rank / 3));
    const int64_t end = rank + 1 == ranks ? of.rows : of.rows - (of.rows >> (rank + 1 - (rank + 1) / 3));
    juml_assert_ok(juml_dataset_wrap(self->context, of.values + first * of.columns * juml_type_size(of.type),
                                     of.type, end - first, of.columns, place(self)));
    return latest(self);
}

static void assert_in_order(scope *self, juml_dataset *sorted, matrix of, const int64_t *order)
{
    const juml_comm *comm = &self->context->comm;
    int64_t first = 0;
    int64_t rows = 0;
    juml_assert_ok(juml_dataset_share(sorted, &first, &rows));
    assert_int_equal(first, juml_cut(of.rows, comm->size, comm->rank));
    assert_int_equal(first + rows, juml_cut(of.rows, comm->size, comm->rank + 1));
    assert_int_equal(juml_dataset_type(sorted), of.type);
    const size_t size = (size_t)of.columns * juml_type_size(of.type);
    char *found = scratch(self, rows, size);
    juml_assert_ok(juml_dataset_read(sorted, first, rows, found));
    int64_t wrong = 0;
    for (int64_t i = 0; i < rows; i++)
        wrong += memcmp(found + i * size, of.values + order[first + i] * size, size) != 0;
    assert_int_equal(wrong, 0);
}

static juml_dataset *sorted_by(scope *self, juml_dataset *data, int64_t column)
{
    juml_assert_ok(juml_sort(data, column, NULL, place(self), NULL));
    return latest(self);
}

static void check_sort(scope *self, shape how, juml_type type, int64_t rows, int64_t columns,
                       bool with_payload)
{
    const matrix data = {values_of_shape(self, how, type, rows * columns), type, rows, columns, columns - 1};
    const matrix payload = {values_of_shape(self, ANY_BITS, JUML_UINT16, rows * 3), JUML_UINT16, rows, 3, 0};
    juml_dataset **sorted = place(self);
    juml_dataset **carried = place(self);
    juml_dataset *even = *place(self) =
        juml_test_dataset(self->context, payload.values, payload.type, rows, 3);
    juml_assert_ok(
        juml_sort(in_uneven_shares(self, data), data.key, with_payload ? even : NULL, sorted, carried));
    const int64_t *order = stable_order(self, data);
    assert_in_order(self, *sorted, data, order);
    if (with_payload)
        assert_in_order(self, *carried, payload, order);
}

/* --- Sorting --- */

JUML_TEST_F(scope, keys_of_every_type_end_sorted_and_balanced)
{
    for (juml_type type = 0; juml_type_name(type); type++)
        for (shape how = 0; how < SHAPES; how++) {
            check_sort(self, how, type, 1000 + type, 1, false);
            check_sort(self, how, type, 300, 1 + type % 3, true);
        }
}

JUML_TEST_F(scope, there_may_be_fewer_rows_than_ranks)
{
    for (int64_t rows = 0; rows < 4; rows++)
        for (int64_t columns = 1; columns <= 2; columns++)
            check_sort(self, ANY_BITS, JUML_FLOAT32, rows, columns, false);
}

JUML_TEST_F(scope, shares_too_large_for_the_cache_are_sorted_on_threads)
{
    juml_assert_ok(juml_context_set_threads(context, 3));
    check_sort(self, ANY_BITS, JUML_FLOAT64, 140000, 1, false);
    check_sort(self, ANY_BITS, JUML_INT8, 140000, 1, false);
    check_sort(self, FEW_VALUES, JUML_INT32, 140000, 1, true);
}

JUML_TEST_F(scope, messages_of_seven_elements_give_the_same_results)
{
    context->comm.message_limit = 7;
    check_sort(self, ANY_BITS, JUML_FLOAT64, 500, 1, false);
    check_sort(self, FEW_VALUES, JUML_INT16, 500, 3, true);
}

JUML_TEST_F(scope, zeros_infinities_and_nans_have_their_places)
{
    const double expected[] = {-INFINITY, -1, -0x1p-149, -0.0, -0.0, 0, 0x1p-149, INFINITY, NAN, -NAN};
    for (juml_type type = JUML_FLOAT64; type <= JUML_FLOAT32; type++) {
        juml_dataset *data =
            COLUMN_OF(type, -NAN, 0, NAN, -0.0, INFINITY, 0x1p-149, -1, -0x1p-149, -0.0, -INFINITY);
        assert_memory_equal(values_of(self, sorted_by(self, data, 0)), expected, sizeof expected);
    }
}

JUML_TEST_F(scope, the_ranks_get_rows_by_their_weights)
{
    const int rank = juml_context_rank(context);
    const int64_t rows = INT64_C(10) * ((juml_context_ranks(context) + 1) / 2);
    const matrix data = {values_of_shape(self, ALL_EQUAL, JUML_INT64, 2 * rows), JUML_INT64, rows, 2, 0};
    juml_assert_ok(juml_context_set_weight(context, rank % 2 ? 0 : 0.1));
    for (int64_t columns = 1; columns <= 2; columns++) {
        int64_t share[2];
        juml_dataset *given = in_uneven_shares(self, (matrix){data.values, data.type, rows, columns, 0});
        juml_assert_ok(juml_dataset_share(sorted_by(self, given, 0), &share[0], &share[1]));
        assert_int_equal(share[0], (rank + 1) / 2 * 10);
        assert_int_equal(share[1], rank % 2 ? 0 : 10);
    }
}

JUML_TEST_F(scope, rows_that_are_left_out_are_dropped)
{
    juml_dataset *keys = COLUMN_OF(JUML_UINT8, 9, 4, 7, 4, 1, 3);
    juml_assert_ok(juml_dataset_where(keys, keys, "!=7", place(self)));
    keys = latest(self);
    assert_all(values_of(self, sorted_by(self, keys, 0)), 1, 3, 4, 4, 9);
    assert_int_equal(juml_dataset_rows(latest(self)), 5);
    assert_int_equal(juml_dataset_type(latest(self)), JUML_UINT8);

    juml_dataset **sorted = place(self);
    juml_dataset **words = place(self);
    juml_assert_ok(juml_sort(keys, 0, TEXT("e", "d", "c", "b", "", "a"), sorted, words));
    assert_int_equal(juml_dataset_rows(*words), 4);
    assert_all(values_of(self, *sorted), 3, 4, 4, 9);
    assert_all(values_of(self, *words), 0, 3, 1, 4);
    assert_string_equal(juml_dataset_word(*words, 3), "d");
}

JUML_TEST_F(scope, a_rescaled_view_is_sorted_by_what_it_shows)
{
    juml_dataset *data = COLUMN_OF(JUML_INT8, 2, 5, 3);
    juml_assert_ok(juml_dataset_rescale(data, LIST(1), LIST(-0.5), place(self)));
    assert_all(values_of(self, sorted_by(self, latest(self), 0)), -2, -1, -0.5);
}

JUML_TEST_F(scope, what_cannot_be_sorted_is_refused_on_every_rank)
{
    juml_dataset *data = MATRIX(2, 1, 2, 3, 4);
    juml_dataset *sorted = data;
    juml_dataset *carried = data;
    const bool is_first = juml_context_rank(context) == 0;
    juml_assert_fails(juml_sort(data, is_first ? 2 : 0, NULL, &sorted, &carried), JUML_ERROR_ARGUMENT,
                      "cannot sort by column 2");
    assert_true(!sorted && !carried);
    if (juml_context_ranks(context) > 1)
        juml_assert_fails(juml_sort(data, is_first, NULL, &sorted, NULL), JUML_ERROR_ARGUMENT, "disagree");
    juml_assert_fails(juml_sort(data, 0, COLUMN(1), &sorted, &carried), JUML_ERROR_DATA, "row for row");
    juml_assert_fails(juml_sort(data, 0, data, &sorted, is_first ? NULL : &carried), JUML_ERROR_ARGUMENT,
                      "NULL");
    juml_dataset *weights = COLUMN(1, 2);
    juml_assert_ok(juml_dataset_weigh(data, weights, place(self)));
    juml_assert_fails(juml_sort(latest(self), 0, NULL, &sorted, NULL), JUML_ERROR_ARGUMENT, "sample weights");
    juml_assert_ok(juml_context_set_memory(context, 40));
    juml_assert_fails(juml_sort(data, 0, NULL, &sorted, NULL), JUML_ERROR_MEMORY, "sorting would take");
}

/* --- Quantiles --- */

JUML_TEST_F(scope, quantiles_of_every_type_are_the_values_at_their_places)
{
    for (juml_type type = 0; juml_type_name(type); type++) {
        matrix data = {values_of_shape(self, type % SHAPES, type, INT64_C(2) * 257), type, 257, 2, 0};
        double found[5][2];
        juml_assert_ok(juml_quantiles(in_uneven_shares(self, data), 5, LIST(0, 0.25, 0.5, 0.75, 1), *found));
        for (; data.key < 2; data.key++) {
            const int64_t *order = stable_order(self, data);
            for (int64_t i = 0; i < 5; i++)
                juml_assert_near(found[i][data.key],
                                 juml_value_at(data.values, type, order[64 * i] * 2 + data.key), 0);
        }
    }
}

/* The expected values are those of numpy.quantile. */
JUML_TEST_F(scope, quantiles_between_two_values_are_interpolated)
{
    double quantiles[4];
    juml_dataset *data = COLUMN(10.1, NAN, -3.3, 0.7, 0.7, 1e9);
    juml_assert_ok(juml_dataset_skip_missing(data, place(self)));
    juml_assert_ok(juml_quantiles(latest(self), 4, LIST(0.1, 0.3, 0.7, 0.99), quantiles));
    assert_all(quantiles, -1.6999999999999997, 0.7, 8.219999999999999, 960000000.4039999);
    juml_assert_ok(juml_quantiles(COLUMN(1.5e308, -1.5e308), 3, LIST(0, 0.5, 0.75), quantiles));
    assert_all(quantiles, -1.5e308, 0, 0.75e308);
}

JUML_TEST_F(scope, quantiles_that_have_no_meaning_are_refused)
{
    double found[1];
    juml_dataset *data = COLUMN(1, 2, 3);
    juml_assert_fails(juml_quantiles(data, 1, LIST(50), found), JUML_ERROR_ARGUMENT, "from 0 to 1, not 50");
    juml_assert_fails(juml_quantiles(data, 1, LIST(NAN), found), JUML_ERROR_ARGUMENT, "from 0 to 1");
    juml_assert_fails(juml_quantiles(COLUMN(1, NAN), 1, LIST(0.5), found), JUML_ERROR_DATA, "row 1");
    juml_assert_ok(juml_dataset_where(data, data, ">3", place(self)));
    juml_assert_fails(juml_quantiles(latest(self), 1, LIST(0.5), found), JUML_ERROR_DATA, "no rows");
}

/* --- Failure --- */

static juml_status sort_alone(juml_dataset *data, juml_dataset **made)
{
    return juml_sort(data, 0, NULL, made, NULL);
}

static juml_status sort_with_payload(juml_dataset *data, juml_dataset **made)
{
    return juml_sort(data, 0, data, made, made + 1);
}

static juml_status find_median(juml_dataset *data, juml_dataset **made)
{
    (void)made;
    return juml_quantiles(data, 1, LIST(0.5), (double[1]){0});
}

JUML_TEST_F(scope, a_lack_of_memory_on_one_rank_fails_all)
{
    juml_status (*const calls[])(juml_dataset *, juml_dataset **) = {sort_alone, sort_with_payload,
                                                                     find_median};
    juml_dataset *data = COLUMN(5, 3, 8, 1, 9, 2, 7, 4);
    const int victim = juml_context_ranks(context) - 1;
    for (int i = 0; i < JUML_LENGTH(calls); i++)
        for (int n = 1, struck = 1; struck; n++) {
            juml_dataset *made[2] = {NULL, NULL};
            juml_inject_fault(JUML_FAULT_ALLOCATION, juml_context_rank(context) == victim ? n : 0);
            const juml_status status = calls[i](data, made);
            struck = juml_inject_fault(JUML_FAULT_ALLOCATION, 0) == 0;
            MPI_Bcast(&struck, 1, MPI_INT, victim, MPI_COMM_WORLD);
            assert_int_equal(status, struck ? JUML_ERROR_MEMORY : JUML_OK);
            assert_true(!struck || (!made[0] && !made[1]));
            juml_dataset_destroy(made[0]);
            juml_dataset_destroy(made[1]);
        }
}

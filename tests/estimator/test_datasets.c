/* Fitted datasets, on an algorithm that memorises the rows whose first value is above a bar. */
#include "../formats/file_checks.h"
#include "../scope.h"

#include "data/dataset.h"
#include "formats/hdf5/values.h"

enum { BAR, FLAW };
enum { SOUND, FORGETS, LEAVES_OUT, MISCOUNTS };
enum { MEMORISED, ROW_NUMBERS, IS_MEMORISED };

typedef struct memory {
    char *rows;
    int64_t *row_numbers;
    int32_t *flags;
} memory;

static juml_status write_flags(void *bar, const juml_batch *batch)
{
    for (int64_t i = 0; i < batch->rows; i++)
        ((int32_t *)batch->results)[i] = batch->values[i * batch->columns] > *(double *)bar;
    return JUML_OK;
}

static juml_status flag_rows(const juml_model *model, juml_dataset *samples, juml_dataset **flags)
{
    double bar = juml_model_parameter(model, BAR)->real;
    return juml_dataset_map(samples, JUML_INT32, 1, write_flags, &bar, flags);
}

static juml_status keep_buffer(juml_fitting *fit, int index, const void *values, juml_type type, int64_t rows,
                               int64_t columns)
{
    juml_dataset *dataset = NULL;
    JUML_TRY(juml_dataset_wrap(fit->context, values, type, rows, columns, &dataset));
    juml_model_keep(fit->model, index, dataset);
    return JUML_OK;
}

static juml_status memorise(juml_fitting *fit)
{
    memory *self = fit->self;
    juml_dataset *flags = NULL;
    JUML_TRY(flag_rows(fit->model, fit->samples, &flags));
    juml_model_keep(fit->model, IS_MEMORISED, flags);

    const juml_type type = juml_dataset_type(fit->samples);
    const int64_t columns = juml_model_features(fit->model);
    const int64_t size = columns * (int64_t)juml_type_size(type);
    int64_t first = 0;
    int64_t rows = 0;
    JUML_TRY(juml_dataset_share(fit->samples, &first, &rows));
    JUML_TRY(JUML_NEW(self->rows, rows * size));
    JUML_TRY(JUML_NEW(self->row_numbers, rows));
    JUML_TRY(JUML_NEW(self->flags, rows));
    JUML_TRY(juml_dataset_read(fit->samples, first, rows, self->rows));
    JUML_TRY(juml_dataset_read(flags, first, rows, self->flags));
    int64_t count = 0;
    for (int64_t row = 0; row < rows; row++)
        if (self->flags[row] == 1) {
            memmove(self->rows + count * size, self->rows + row * size, (size_t)size);
            self->row_numbers[count++] = first + row;
        }

    const int flaw = juml_model_parameter(fit->model, FLAW)->word;
    if (flaw == LEAVES_OUT)
        juml_model_keep(fit->model, MEMORISED, juml_dataset_retain(fit->samples));
    else if (flaw != FORGETS)
        JUML_TRY(keep_buffer(fit, MEMORISED, self->rows, type, count, columns));
    return keep_buffer(fit, ROW_NUMBERS, self->row_numbers, JUML_INT64, flaw == MISCOUNTS ? rows : count, 1);
}

static void forget(void *user)
{
    memory *self = user;
    free(self->rows);
    free(self->row_numbers);
    free(self->flags);
}

static juml_status check(const juml_model *model)
{
    int64_t rows = 0;
    JUML_TRY(juml_dataset_count(juml_model_dataset(model, MEMORISED), &rows));
    if (rows != juml_dataset_rows(juml_model_dataset(model, ROW_NUMBERS)))
        return juml_fail(JUML_ERROR_DATA, "the rows and their numbers do not match");
    return JUML_OK;
}

static const juml_algorithm memoriser = {
    .version = JUML_EXTENSION_VERSION,
    .name = "memoriser",
    .summary = "The rows above a bar",
    .kind = JUML_CLUSTERER,
    .parameters = (const juml_parameter[]){{"bar", JUML_PARAMETER_REAL, NULL, "2.5", -1e9, 1e9, "The bar"},
                                           {"flaw", JUML_PARAMETER_WORD, "none|forgets|leaves-out|miscounts",
                                            "none", 0, 0, "What it gets wrong"},
                                           {0}},
    .datasets =
        (const juml_dataset_entry[]){
            {"memorised", true}, {"row_numbers", true}, {"is_memorised", false}, {0}},
    .self_size = sizeof(memory),
    .begin = memorise,
    .release = forget,
    .check = check,
    .predict = flag_rows,
};

__attribute__((constructor)) static void register_memoriser(void)
{
    if (juml_algorithm_register(&memoriser) != JUML_OK)
        abort();
}

static juml_dataset *dataset_of(scope *self, const juml_estimator *estimator, const char *name)
{
    juml_assert_ok(juml_estimator_dataset(estimator, name, place(self)));
    return latest(self);
}

static juml_estimator *saved_and_loaded(scope *self, const juml_estimator *estimator)
{
    const char *path = juml_test_path("model.h5");
    juml_estimator **loaded = &self->estimators[self->estimator_count++];
    juml_assert_ok(juml_estimator_save(estimator, path));
    juml_assert_ok(juml_estimator_load(self->context, path, loaded));
    assert_int_equal(juml_estimator_digest(*loaded), juml_estimator_digest(estimator));
    return *loaded;
}

JUML_TEST(an_algorithm_with_datasets_conforms)
{
    juml_test_conformance(context, "memoriser", NULL);
}

JUML_TEST_F(scope, datasets_are_listed_and_outlive_their_estimator)
{
    assert_string_equal(juml_algorithm_dataset_name(&memoriser, 2), "is_memorised");
    assert_null(juml_algorithm_dataset_name(&memoriser, 3));
    assert_null(juml_algorithm_dataset_name(juml_algorithm_find("gnb"), 0));
    juml_estimator *estimator = NULL;
    juml_assert_ok(juml_estimator_create(context, "memoriser", &estimator));
    juml_assert_fails(juml_estimator_dataset(estimator, "memorised", place(self)), JUML_ERROR_ARGUMENT,
                      "not been fitted");

    juml_dataset *x = MATRIX(2, 3, 30, 1, 10, NAN, 0, 4, 40);
    juml_assert_ok(juml_dataset_skip_missing(x, place(self)));
    fitted(estimator, latest(self), NULL);
    juml_assert_fails(juml_estimator_dataset(estimator, "memorized", place(self)), JUML_ERROR_ARGUMENT,
                      "'memorised'");
    juml_dataset *memorised = dataset_of(self, estimator, "memorised");
    juml_dataset *flags = dataset_of(self, estimator, "is_memorised");
    juml_estimator_destroy(estimator);
    assert_int_equal(juml_dataset_rows(memorised), 2);
    assert_all(values_of(self, memorised), 3, 30, 4, 40);
    assert_all(values_of(self, flags), 1, 0, JUML_LEFT_OUT, 1);
    assert_int_equal(used_rows(flags), 3);
}

JUML_TEST_F(scope, saved_datasets_keep_their_type_and_need_no_file_once_loaded)
{
    for (juml_type type = 0; juml_type_name(type); type++) {
        juml_dataset *x = COLUMN_OF(type, 7, 1, 9, 2, 100);
        const juml_estimator *loaded = saved_and_loaded(self, fitted(ESTIMATOR("memoriser"), x, NULL));
        if (juml_context_rank(context) == 0)
            assert_int_equal(truncate(juml_test_path("model.h5"), 0), 0);
        assert_int_equal(juml_dataset_type(dataset_of(self, loaded, "memorised")), type);
        assert_all(values_of(self, latest(self)), 7, 9, 100);
        assert_all(values_of(self, dataset_of(self, loaded, "row_numbers")), 0, 2, 4);
        juml_assert_fails(juml_estimator_dataset(loaded, "is_memorised", place(self)), JUML_ERROR_ARGUMENT,
                          "not saved");
    }
}

JUML_TEST_F(scope, a_saved_dataset_may_be_empty_or_scaled)
{
    juml_dataset *x = MATRIX(2, 0, 5, 2, 1);
    const juml_estimator *empty = saved_and_loaded(self, fitted(ESTIMATOR("memoriser"), x, NULL));
    assert_int_equal(juml_dataset_rows(dataset_of(self, empty, "memorised")), 0);
    assert_int_equal(juml_dataset_columns(latest(self)), 2);
    const juml_estimator *scaled = fitted(ESTIMATOR("memoriser", "scale", "standard", "bar", "0"), x, NULL);
    assert_all(values_of(self, dataset_of(self, saved_and_loaded(self, scaled), "memorised")), 1, -1);
}

JUML_TEST_F(scope, the_digest_sees_values_their_order_and_their_type)
{
    juml_dataset *variants[] = {COLUMN(3, 4, 5), COLUMN(3, 5, 4), COLUMN(3, 4, 5.000000000000001),
                                COLUMN_OF(JUML_INT8, 3, 4, 5), COLUMN_OF(JUML_UINT8, 3, 4, 5)};
    uint64_t digests[JUML_LENGTH(variants)];
    for (int i = 0; i < JUML_LENGTH(variants); i++) {
        digests[i] = juml_estimator_digest(fitted(ESTIMATOR("memoriser"), variants[i], NULL));
        for (int j = 0; j < i; j++)
            assert_int_not_equal(digests[i], digests[j]);
    }
}

JUML_TEST_F(scope, an_algorithm_s_mistakes_are_refused)
{
    juml_dataset *x = COLUMN(1, 3, NAN);
    juml_assert_ok(juml_dataset_skip_missing(x, place(self)));
    x = latest(self);
    juml_assert_fails(juml_fit(ESTIMATOR("memoriser", "flaw", "forgets"), x, NULL), JUML_ERROR_ARGUMENT,
                      "did not make its dataset 'memorised'");
    juml_assert_fails(juml_fit(ESTIMATOR("memoriser", "flaw", "leaves-out"), x, NULL), JUML_ERROR_ARGUMENT,
                      "rows left out");

    const char *path = juml_test_path("model.h5");
    juml_estimator *loaded = NULL;
    juml_assert_ok(juml_estimator_save(fitted(ESTIMATOR("memoriser", "flaw", "miscounts"), x, NULL), path));
    juml_assert_fails(juml_estimator_load(context, path, &loaded), JUML_ERROR_FILE,
                      "damaged (the rows and their");

    juml_algorithm clashing = memoriser;
    clashing.name = "clashing";
    clashing.datasets = (const juml_dataset_entry[]){{"parameters", true}, {0}};
    juml_assert_fails(juml_algorithm_register(&clashing), JUML_ERROR_ARGUMENT, "'parameters'");
}

/* Puts a dataset that was never written in the place of another. */
static void replace_with_hollow(const char *path, const char *name, int axes, const int64_t *shape)
{
    JUML_SCOPED_ID file = juml_hdf5_open(path, H5F_ACC_RDWR, path);
    JUML_SCOPED_ID space = juml_hdf5_create_space(axes, shape);
    assert_true(H5Ldelete(file, name, H5P_DEFAULT) >= 0);
    JUML_SCOPED_ID dataset =
        H5Dcreate2(file, name, H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    assert_true(dataset >= 0);
}

JUML_TEST_F(scope, shapes_that_the_file_cannot_hold_are_refused)
{
    const char *path = juml_test_path("model.h5");
    juml_assert_ok(juml_estimator_save(fitted(ESTIMATOR("memoriser"), COLUMN(3, 4), NULL), path));
    const int64_t shapes[][3] = {{INT64_C(1) << 40, 3}, {2, 0}, {0, INT64_C(1) << 40}, {0, 1, 1}};
    for (int i = 0; i < JUML_LENGTH(shapes); i++) {
        juml_estimator *loaded = NULL;
        if (juml_context_rank(context) == 0)
            replace_with_hollow(path, "memorised", shapes[i][2] ? 3 : 2, shapes[i]);
        juml_assert_fails(juml_estimator_load(context, path, &loaded), JUML_ERROR_FILE,
                          "damaged ('memorised' is missing, or has the wrong");
    }
}

/* Each rank count tries other bytes. */
JUML_TEST_F(scope, a_flipped_bit_is_noticed_by_all_ranks_or_harmless)
{
    const char *path = juml_test_path("model.h5");
    const juml_estimator *saved =
        fitted(ESTIMATOR("memoriser"), typed(self, JUML_FLOAT64, blobs(self, 1, 200, 3), 200, 3), NULL);
    juml_assert_ok(juml_estimator_save(saved, path));
    const contents file = read_file(path);
    const double *expected = values_of(self, dataset_of(self, saved, "memorised"));
    const size_t size = (size_t)juml_dataset_rows(latest(self)) * 3 * sizeof *expected;
    int noticed = 0;
    for (size_t at = (size_t)juml_context_ranks(context); at < file.size; at += 197) {
        file.bytes[at] ^= 1U << at % 8;
        if (juml_context_rank(context) == 0)
            write_file(path, file.bytes, file.size);
        file.bytes[at] ^= 1U << at % 8;
        juml_estimator *loaded = NULL;
        const juml_status status = juml_estimator_load(context, path, &loaded);
        if (status == JUML_OK)
            assert_memory_equal(values_of(self, dataset_of(self, loaded, "memorised")), expected, size);
        else
            juml_assert_fails(status, JUML_ERROR_FILE, "damaged");
        noticed += status != JUML_OK;
        juml_estimator_destroy(loaded);
    }
    assert_true(noticed > 20);
    free(file.bytes);
}

JUML_TEST_F(scope, a_disk_that_fills_up_with_the_datasets_changes_nothing)
{
    const char *path = juml_test_path("model.h5");
    juml_assert_ok(juml_estimator_save(fitted(ESTIMATOR("memoriser"), COLUMN(3), NULL), path));
    const contents before = read_file(path);
    const juml_estimator *large =
        fitted(ESTIMATOR("memoriser"), typed(self, JUML_FLOAT64, blobs(self, 1, 20000, 3), 20000, 3), NULL);
    const rlim_t previous = limit_file_size(100000);
    const juml_status status = juml_estimator_save(large, path);
    limit_file_size(previous);
    juml_assert_fails(status, JUML_ERROR_FILE, "File too large");
    assert_file_holds(path, before);
    assert_no_drafts();
    free(before.bytes);
}

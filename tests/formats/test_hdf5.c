/* HDF5 datasets through the library. test_hdf5_files.py compares with h5py. */
#include "file_checks.h"

#include "data/dataset.h"
#include "formats/hdf5/library.h"

enum { ROWS = 5000, COLUMNS = 3 };

static const double *numbers(void)
{
    static double values[ROWS * COLUMNS];
    for (int i = 0; i < ROWS * COLUMNS; i++)
        values[i] = i + 0.25;
    return values;
}

static juml_status save_numbers(juml_context *context, int64_t first, int64_t rows, const char *path,
                                const char *name)
{
    juml_dataset *data = juml_test_dataset(context, numbers() + first * COLUMNS, JUML_FLOAT64, rows, COLUMNS);
    const juml_status status = juml_dataset_save(data, path, name);
    juml_dataset_destroy(data);
    return status;
}

static void assert_numbers(juml_dataset *data, int64_t first, int64_t rows)
{
    static double values[ROWS * COLUMNS];
    assert_int_equal(juml_dataset_rows(data), rows);
    juml_assert_ok(juml_dataset_read(data, 0, rows, values));
    assert_memory_equal(values, numbers() + first * COLUMNS, (size_t)rows * COLUMNS * sizeof *values);
}

static void assert_saved(juml_context *context, const char *path, const char *name, int64_t first,
                         int64_t rows)
{
    juml_dataset *data = NULL;
    juml_assert_ok(juml_dataset_open(context, path, name, &data));
    assert_numbers(data, first, rows);
    juml_dataset_destroy(data);
}

/* --- Reading --- */

typedef struct array {
    int axes;
    hsize_t shape[4], chunk[4]; /* contiguous if the chunk is zero */
    int feature_axis;
    bool big_endian;
} array;

static int64_t cells_from(const array *self, int axis)
{
    int64_t cells = 1;
    for (; axis < self->axes; axis++)
        cells *= (int64_t)self->shape[axis];
    return cells;
}

/* Each cell holds its own place in the file. */
static void write_array(const char *path, const array *self)
{
    int32_t *values = malloc((size_t)cells_from(self, 0) * sizeof *values);
    for (int32_t i = 0; i < cells_from(self, 0); i++)
        values[i] = i;
    JUML_SCOPED_ID file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    JUML_SCOPED_ID space = H5Screate_simple(self->axes, self->shape, NULL);
    JUML_SCOPED_ID creation = H5Pcreate(H5P_DATASET_CREATE);
    if (self->chunk[0])
        assert_true(H5Pset_chunk(creation, self->axes, self->chunk) >= 0 && H5Pset_shuffle(creation) >= 0);
    JUML_SCOPED_ID dataset = H5Dcreate2(file, "x", self->big_endian ? H5T_STD_I32BE : H5T_NATIVE_INT32, space,
                                        H5P_DEFAULT, creation, H5P_DEFAULT);
    assert_true(H5Dwrite(dataset, H5T_NATIVE_INT32, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
    free(values);
}

static void assert_rows(juml_dataset *data, const array *self, int64_t first, int64_t rows)
{
    const int64_t columns = (int64_t)self->shape[self->feature_axis];
    const int64_t inner = cells_from(self, self->feature_axis + 1);
    int32_t *values = malloc((size_t)(rows * columns + 1) * sizeof *values);
    juml_assert_ok(juml_dataset_read(data, first, rows, values));
    int64_t wrong = 0;
    for (int64_t row = first; row < first + rows; row++)
        for (int64_t c = 0; c < columns; c++)
            wrong += values[(row - first) * columns + c] != (row / inner * columns + c) * inner + row % inner;
    assert_int_equal(wrong, 0);
    free(values);
}

/* Each rank cuts the rows at two places of its own, and reads the three pieces in order. */
static void check_array(juml_context *context, const char *path, const array *self, uint64_t seed)
{
    if (juml_context_rank(context) == 0)
        write_array(path, self);
    MPI_Barrier(MPI_COMM_WORLD);
    juml_open_options options = JUML_OPEN_DEFAULTS;
    const juml_spelling axis = juml_spell_real(self->feature_axis - (seed % 2 ? self->axes : 0));
    options.feature_axis = axis.text;
    juml_dataset *data = NULL;
    juml_assert_ok(juml_dataset_open_with(context, path, NULL, &options, &data));
    const int64_t rows = cells_from(self, 0) / (int64_t)self->shape[self->feature_axis];
    assert_int_equal(juml_dataset_rows(data), rows);
    const int64_t a = (int64_t)(juml_random_bits(seed, 1, juml_context_rank(context)) % (rows + 1));
    const int64_t b = a + (int64_t)(juml_random_bits(seed, 2, juml_context_rank(context)) % (rows - a + 1));
    assert_rows(data, self, 0, a);
    assert_rows(data, self, a, b - a);
    assert_rows(data, self, b, rows - b);
    juml_dataset_destroy(data);
    MPI_Barrier(MPI_COMM_WORLD);
}

JUML_TEST(any_rows_of_any_shape_layout_and_feature_axis)
{
    for (uint64_t seed = 0; seed < 80; seed++) {
        array random = {.axes = 2 + (int)(seed % 3), .big_endian = seed % 5 == 0};
        random.feature_axis = (int)(juml_random_bits(seed, 3, 0) % random.axes);
        for (int axis = 0; axis < random.axes; axis++) {
            random.shape[axis] = 1 + juml_random_bits(seed, 4, axis) % 7;
            random.chunk[axis] = seed % 4 < 2 ? 1 + juml_random_bits(seed, 5, axis) % random.shape[axis] : 0;
        }
        check_array(context, juml_test_path("x.h5"), &random, seed);
    }
}

JUML_TEST(arrays_of_several_tiles)
{
    const array arrays[] = {{2, {600001, 4}, {0}, 1, false},
                            {3, {70, 130, 131}, {0}, 0, false},
                            {3, {33, 70, 90}, {2, 3, 7}, 1, true},
                            {3, {9000, 2, 5}, {2100, 1, 2}, 2, false},
                            {2, {3, 400001}, {2, 70000}, 1, false}};
    juml_assert_ok(juml_context_set_threads(context, 2));
    for (int i = 0; i < 5; i++)
        check_array(context, juml_test_path("x.h5"), &arrays[i], i);
}

static herr_t count_error(hid_t stack, void *count)
{
    (void)stack;
    ++*(int *)count;
    return 0;
}

JUML_TEST(the_applications_error_handler_is_neither_called_nor_lost)
{
    const char *path = juml_test_path("x.h5");
    int calls = 0;
    H5Eset_auto2(H5E_DEFAULT, count_error, &calls);
    juml_dataset *data = NULL;
    juml_assert_ok(save_numbers(context, 0, 4, path, "samples"));
    juml_assert_fails(juml_dataset_open(context, path, "sample", &data), JUML_ERROR_FILE,
                      "did you mean 'samples'? Choose from: samples (4 x 3 float64)");
    assert_int_equal(calls, 0);
    assert_true(H5Dclose(H5I_INVALID_HID) < 0);
    assert_int_equal(calls, 1);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    assert_int_equal(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL), 0);
}

JUML_TEST(a_file_that_the_application_has_open_can_be_read)
{
    const char *path = juml_test_path("x.h5");
    juml_assert_ok(save_numbers(context, 0, 9, path, NULL));
    JUML_SCOPED_ID file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    assert_true(file >= 0);
    assert_saved(context, path, NULL, 0, 9);
}

JUML_TEST(a_file_cut_short_before_or_after_opening_is_called_truncated)
{
    const char *path = juml_test_path("x.h5");
    juml_dataset *data = NULL;
    juml_dataset *again = NULL;
    int64_t rows = 0;
    juml_assert_ok(save_numbers(context, 0, ROWS, path, NULL));
    juml_assert_ok(juml_dataset_open(context, path, NULL, &data));
    assert_int_equal(truncate(path, sizeof(double[ROWS][COLUMNS]) - 1), 0);
    juml_assert_fails(juml_dataset_count(data, &rows), JUML_ERROR_FILE, "truncated");
    juml_dataset_destroy(data);
    juml_assert_fails(juml_dataset_open(context, path, NULL, &again), JUML_ERROR_FILE, "truncated");
}

/* --- Writing --- */

JUML_TEST(the_bytes_are_those_that_one_rank_writes)
{
    char own[32];
    (void)snprintf(own, sizeof own, "own%d.h5", juml_context_rank(context));
    juml_context *alone = NULL;
    juml_assert_ok(juml_context_create(JUML_BACKEND_CPU, MPI_COMM_SELF, &alone));
    const char *const names[] = {"a/b/many", "few", "a/none", "a/b/many"};
    const int64_t rows[] = {ROWS, 2, 0, 100};
    for (int i = 0; i < 4; i++) {
        juml_assert_ok(save_numbers(context, 0, rows[i], juml_test_path("all.h5"), names[i]));
        juml_assert_ok(save_numbers(alone, 0, rows[i], juml_test_path(own), names[i]));
        const contents expected = read_file(juml_test_path(own));
        assert_file_holds(juml_test_path("all.h5"), expected);
        free(expected.bytes);
    }
    for (int i = 1; i < 4; i++)
        assert_saved(context, juml_test_path("all.h5"), names[i], 0, rows[i]);
    juml_context_destroy(alone);
}

JUML_TEST(an_open_dataset_holds_no_file_and_notices_a_change)
{
    const char *path = juml_test_path("x.h5");
    juml_dataset *old = NULL;
    int64_t rows = 0;
    juml_assert_ok(save_numbers(context, 0, 50, path, "x"));
    juml_assert_ok(juml_dataset_open(context, path, "x", &old));
    assert_int_equal(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE | H5F_OBJ_DATASET), 0);
    juml_assert_ok(save_numbers(context, 7, 50, path, "x"));
    juml_assert_fails(juml_dataset_count(old, &rows), JUML_ERROR_FILE, "has changed since it was opened");
    juml_dataset_destroy(old);
}

JUML_TEST(a_dataset_can_be_saved_into_its_own_file)
{
    const char *path = juml_test_path("x.h5");
    juml_dataset *data = NULL;
    juml_assert_ok(save_numbers(context, 0, 50, path, "x"));
    juml_assert_ok(juml_dataset_open(context, path, "x", &data));
    juml_assert_ok(juml_dataset_save(data, path, "y"));
    assert_saved(context, path, "x", 0, 50);
    assert_saved(context, path, "y", 0, 50);
    juml_dataset_destroy(data);
}

JUML_TEST(text_and_its_gaps_come_back)
{
    const char *const words[] = {"forêt", NULL, "a", "urban area"};
    juml_dataset *text = NULL;
    juml_assert_ok(juml_dataset_wrap_text(context, words, juml_context_rank(context) == 0 ? 4 : 0, &text));
    juml_assert_ok(juml_dataset_save(text, juml_test_path("x.h5"), "land/cover"));
    juml_dataset_destroy(text);
    juml_assert_ok(juml_dataset_open(context, juml_test_path("x.h5"), NULL, &text));
    int32_t codes[4];
    juml_assert_ok(juml_dataset_read(text, 0, 4, codes));
    assert_memory_equal(codes, ((int32_t[]){1, -1, 0, 2}), sizeof codes);
    assert_string_equal(juml_dataset_word(text, 1), "forêt");
    assert_string_equal(juml_dataset_word(text, 2), "urban area");
    assert_string_equal(juml_dataset_column_name(text, 0), "cover");
    juml_dataset_destroy(text);
}

/* The names of the wide one pass the 64 KiB that an attribute could hold before HDF5 1.8. */
JUML_TEST(the_grid_the_fill_and_the_names_come_back)
{
    for (int64_t columns = 1; columns < 3000; columns += 2400) {
        juml_dataset *data = juml_test_dataset(context, numbers(), JUML_FLOAT64, 6, columns);
        juml_schema *schema = &data->source->schema;
        schema->axes = 2, schema->shape[0] = 2, schema->shape[1] = 3;
        juml_source_declare_fill(data->source, 0.25);
        for (int64_t c = 0; c < columns; c++)
            juml_assert_ok(
                juml_names_add(&schema->column_names, c ? juml_spell_real((double)c).text
                                                        : "a name that makes all the others as wide"));
        juml_dataset *back = NULL;
        int64_t used = 0;
        juml_assert_ok(juml_dataset_save(data, juml_test_path("x.h5"), NULL));
        juml_assert_ok(juml_dataset_open(context, juml_test_path("x.h5"), "data", &back));
        juml_assert_ok(juml_dataset_count(back, &used));
        assert_int_equal(used, 5);
        assert_int_equal(back->source->schema.axes, 2);
        assert_memory_equal(back->source->schema.shape, schema->shape, sizeof schema->shape);
        assert_int_equal(juml_names_hash(0, &back->source->schema.column_names),
                         juml_names_hash(0, &schema->column_names));
        juml_dataset_destroy(back);
        juml_dataset_destroy(data);
    }
}

static void assert_refused(juml_context *context, const char *path, const char *name, const char *part)
{
    bool replaces = false;
    juml_assert_fails(juml_dataset_check_save(context, path, name, &replaces), JUML_ERROR_FILE, part);
    juml_assert_fails(save_numbers(context, 0, 3, path, name), JUML_ERROR_FILE, part);
    assert_no_drafts();
}

JUML_TEST(what_a_save_would_replace_or_refuse_is_known_beforehand)
{
    const char *path = juml_test_path("x.h5");
    bool replaces = true;
    juml_assert_ok(save_numbers(context, 0, 3, path, "group/x"));
    const contents before = read_file(path);
    juml_assert_ok(juml_dataset_check_save(context, path, "other/x", &replaces));
    assert_false(replaces);
    juml_assert_ok(juml_dataset_check_save(context, path, "/group//x", &replaces));
    assert_true(replaces);
    assert_refused(context, path, "group", "'group' is a group");
    assert_refused(context, path, "group/x/y", "'group/x' is not a group");
    assert_refused(context, juml_test_path("absent/x.h5"), NULL, "folder does not exist");
    assert_file_holds(path, before);
    free(before.bytes);

    if (juml_context_rank(context) == 0)
        write_file(juml_test_path("notes.h5"), "notes", 5);
    assert_refused(context, juml_test_path("notes.h5"), NULL, "not an HDF5 file");
}

/* Case 18. The disk is full for the rank that runs HDF5, at each stage, and then for the last rank alone. */
JUML_TEST(a_full_disk_changes_nothing)
{
    const char *path = juml_test_path("x.h5");
    juml_assert_ok(save_numbers(context, 0, 100, path, "x"));
    const contents before = read_file(path);
    const rlim_t limits[] = {100, before.size + 1, sizeof(double[ROWS][COLUMNS]),
                             sizeof(double[ROWS][COLUMNS])};
    for (int i = 0; i < 4; i++) {
        const bool is_full = juml_context_rank(context) == (i < 3 ? 0 : juml_context_ranks(context) - 1);
        const rlim_t previous = is_full ? limit_file_size(limits[i]) : 0;
        const juml_status into_old = save_numbers(context, 0, ROWS, path, "x");
        const juml_status into_new = save_numbers(context, 0, ROWS, juml_test_path("new.h5"), "x");
        if (is_full)
            limit_file_size(previous);
        assert_int_equal(into_old, JUML_ERROR_FILE);
        juml_assert_fails(into_new, JUML_ERROR_FILE, "File too large");
        assert_file_holds(path, before);
        assert_int_equal(access(juml_test_path("new.h5"), F_OK), -1);
        assert_no_drafts();
    }
    free(before.bytes);
}

static juml_status copy_columns(juml_context *context, const char *path)
{
    juml_dataset *data = NULL;
    juml_status status = juml_dataset_open(context, path, "a,a", &data);
    if (status == JUML_OK)
        status = juml_dataset_save(data, path, "group/b");
    juml_dataset_destroy(data);
    return status;
}

JUML_TEST(any_allocation_may_fail_on_one_rank)
{
    const char *path = juml_test_path("x.h5");
    juml_assert_ok(save_numbers(context, 0, 10, path, "a"));
    juml_status status = JUML_ERROR_MEMORY;
    for (int64_t n = 1; status != JUML_OK; n++) {
        juml_inject_fault(JUML_FAULT_ALLOCATION, juml_context_rank(context) == 0 ? n : 0);
        status = copy_columns(context, path);
        juml_inject_fault(JUML_FAULT_ALLOCATION, 0);
        assert_true(status == JUML_OK || status == JUML_ERROR_MEMORY);
        assert_int_equal(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL), 0);
    }
    assert_no_drafts();
}

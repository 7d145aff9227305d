#include "files.h"

/* The bytes as they are on disk, for the caller to free. */
static char *bytes_of(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    assert_int_equal(fseek(file, 0, SEEK_END), 0);
    *size = (size_t)ftell(file);
    rewind(file);
    char *bytes = juml_allocate((int64_t)*size + 1, 1);
    assert_int_equal(fread(bytes, 1, *size, file), *size);
    assert_int_equal(fclose(file), 0);
    return bytes;
}

static void check_text(juml_dataset *dataset, const char *file, const char *name, const char *expected)
{
    size_t size = 0;
    juml_assert_ok(juml_dataset_save(dataset, juml_test_path(file), name));
    char *text = bytes_of(juml_test_path(file), &size);
    assert_string_equal(text, expected);
    free(text);
}

static juml_dataset *save_and_open(juml_dataset *dataset, const char *file, const char *name)
{
    juml_dataset *again = NULL;
    juml_assert_ok(juml_dataset_save(dataset, juml_test_path(file), name));
    juml_assert_ok(juml_dataset_open(dataset->context, juml_test_path(file), NULL, &again));
    assert_int_equal(juml_dataset_rows(again), juml_dataset_rows(dataset));
    assert_int_equal(juml_dataset_columns(again), juml_dataset_columns(dataset));
    return again;
}

JUML_TEST(numbers_are_short_and_have_a_header)
{
    juml_dataset *data = juml_test_dataset(context, (float[]){0.1F, -0.0F, 3, 1e20F}, JUML_FLOAT32, 2, 2);
    check_text(data, "a.csv", NULL, "x0,x1\n0.1,-0\n3,1e+20\n");
    check_text(data, "a.tsv", "h,=w", "h\t\"'=w\"\n0.1\t-0\n3\t1e+20\n");
    check_text(data, "a.csv", "p", "p0,p1\n0.1,-0\n3,1e+20\n");
    juml_assert_fails(juml_dataset_save(data, juml_test_path("a.csv"), "a,b,c"), JUML_ERROR_ARGUMENT,
                      "3 names for the 2 columns");
    juml_dataset *again = save_and_open(data, "a.csv", "5,-7");
    assert_string_equal(juml_dataset_column_name(again, 0), "5");
    assert_string_equal(juml_dataset_column_name(again, 1), "-7");
    juml_dataset_destroy(again);
    juml_dataset_destroy(data);

    data = juml_test_dataset(context, (int64_t[]){INT64_MIN, INT64_MAX}, JUML_INT64, 2, 1);
    check_text(data, "a.csv", NULL, "value\n-9223372036854775808\n9223372036854775807\n");
    juml_dataset_destroy(data);
}

JUML_TEST(fills_keep_their_rows)
{
    juml_dataset *data = juml_test_dataset(context, (int32_t[]){1, -2, 255}, JUML_INT32, 3, 1);
    juml_source_declare_fill(data->source, JUML_LEFT_OUT);
    check_text(data, "a.csv", NULL, "value\n1\nNaN\n255\n");
    juml_assert_ok(juml_names_add(&data->source->schema.column_names, "cluster"));
    check_text(data, "a.csv", NULL, "cluster\n1\n-2\n255\n");
    juml_dataset *again = NULL;
    juml_assert_ok(juml_dataset_open(context, juml_test_path("a.csv"), NULL, &again));
    assert_true(juml_source_is_fill(again->source, (int64_t[]){JUML_LEFT_OUT}, 0));
    juml_dataset_destroy(again);
    juml_source_declare_fill(data->source, 255);
    check_text(data, "a.csv", "band", "band\n1\n-2\nNaN\n");
    juml_dataset_destroy(save_and_open(data, "a.csv", NULL));
    juml_dataset_destroy(data);
}

JUML_TEST(text_reads_back_as_it_was)
{
    static const char *const texts[] = {"value", "=1+1", "'=2", "'tis", "",         "-3", "@a", "# b",
                                        "a,b",   "a;b",  " c ", "\td",  "e\r\nf\"", "NA", "\"", "\u00e9"};
    const int64_t first = juml_cut(JUML_LENGTH(texts), context->comm.size, context->comm.rank);
    const int64_t end = juml_cut(JUML_LENGTH(texts), context->comm.size, context->comm.rank + 1);
    juml_dataset *data = NULL;
    juml_assert_ok(juml_dataset_wrap_text(context, texts + first, end - first, &data));
    for (int i = 0; i < 2; i++) {
        juml_dataset *again = save_and_open(data, i ? "a.tsv" : "a.csv", NULL);
        int32_t *codes = values_of(again);
        for (int row = 0; row < JUML_LENGTH(texts); row++)
            assert_string_equal(codes[row] < 0 ? "" : juml_dataset_word(again, codes[row]), texts[row]);
        free(codes);
        juml_dataset_destroy(again);
    }
    juml_dataset_destroy(data);
}

JUML_TEST(random_doubles_read_back_to_the_bit)
{
    enum { ROWS = 500, COLUMNS = 3 };
    double values[ROWS * COLUMNS];
    uint64_t seed = 1;
    for (int i = 0; i < ROWS * COLUMNS; i++)
        values[i] = ldexp((double)(int64_t)draw(&seed), i % 2 ? -63 : (int)(draw(&seed) % 2090) - 1135);
    juml_dataset *data = juml_test_dataset(context, values, JUML_FLOAT64, ROWS, COLUMNS);
    juml_dataset *again = save_and_open(data, "a.tsv.gz", NULL);
    void *read = values_of(again);
    assert_memory_equal(read, values, sizeof values);
    free(read);
    juml_dataset_destroy(again);
    juml_dataset_destroy(data);
}

/* Enough rows for several chunks, and for more than one round on few ranks. */
static char *save_many(juml_context *context, const char *file, size_t *size)
{
    enum { ROWS = 200000 };
    static uint8_t values[ROWS];
    for (int row = 0; row < ROWS; row++)
        values[row] = (uint8_t)(row / 900);
    juml_dataset *data = juml_test_dataset(context, values, JUML_UINT8, ROWS, 1);
    juml_dataset *again = save_and_open(data, file, NULL);
    int64_t *read = values_of(again);
    for (int row = 0; row < ROWS; row++)
        assert_true(read[row] == values[row]);
    free(read);
    juml_dataset_destroy(again);
    juml_dataset_destroy(data);
    return bytes_of(juml_test_path(file), size);
}

JUML_TEST(gzipped_bytes_do_not_depend_on_ranks_or_threads)
{
    size_t size = 0;
    juml_assert_ok(juml_context_set_threads(context, 1 + context->comm.rank % 2));
    char *together = save_many(context, "a.csv.gz", &size);
    if (context->comm.rank == 0) {
        juml_context *alone = NULL;
        juml_assert_ok(juml_context_create(JUML_BACKEND_CPU, MPI_COMM_SELF, &alone));
        juml_assert_ok(juml_context_set_threads(alone, 3));
        size_t own_size = 0;
        char *own = save_many(alone, "b.csv.gz", &own_size);
        assert_int_equal(own_size, size);
        assert_memory_equal(own, together, size);
        free(own);
        juml_context_destroy(alone);
    }
    free(together);
}

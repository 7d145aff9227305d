/* Wherever the cuts between ranks, threads and blocks fall, the rows and the messages are the same. */
#include "files.h"

#include <sys/stat.h>
#include <unistd.h>

enum { ROWS = 40 };

typedef struct word {
    const char *cell, *text;
} word;

static const word words[] = {
    {"oak", "oak"},
    {"5\" disk", "5\" disk"},
    {"\"a,b\"", "a,b"},
    {"\"\n1,oak,2\n\"", "\n1,oak,2\n"},
    {"\"x\"\"\r\n\"\"y\"", "x\"\r\n\"y"},
    {"\"x\n# no comment\n\n,\"\"\"", "x\n# no comment\n\n,\""},
    {"\"x\r,\"", "x\r,"},
};

typedef struct messy {
    char *text;
    size_t size;
    int word[ROWS];
    int line[ROWS];
} messy;

static int count_lines(const char *text)
{
    int lines = 1;
    for (; *text; text++)
        lines += *text == '\n' || (*text == '\r' && text[1] != '\n');
    return lines;
}

/* Row i is "i,word,i.5", except that from the row `bad` on every seventh ends in `flaw`. */
static messy make_messy(uint64_t seed, int bad, const char *flaw)
{
    static const char *const endings[] = {"\n", "\r\n", "\r", "\n\n", "\n,,\r\n", "\n# a,\"note\n"};
    messy made = {0};
    FILE *out = open_memstream(&made.text, &made.size);
    (void)fputs("id,kind,height", out);
    for (int row = 0; row < ROWS; row++) {
        (void)fputs(endings[draw(&seed) % JUML_LENGTH(endings)], out);
        assert_int_equal(fflush(out), 0);
        made.line[row] = count_lines(made.text);
        made.word[row] = (int)(draw(&seed) % JUML_LENGTH(words));
        (void)fprintf(out, "%d,%s,%d.5%s", row, words[made.word[row]].cell, row,
                      row >= bad && (row - bad) % 7 == 0 ? flaw : "");
    }
    assert_int_equal(fclose(out), 0);
    return made;
}

static void check_messy(juml_context *context, const char *path, const messy *made, int64_t block_bytes)
{
    juml_dataset *numbers = NULL;
    juml_dataset *kinds = NULL;
    juml_assert_ok(open_in_blocks(context, path, NULL, block_bytes, &numbers));
    juml_assert_ok(open_in_blocks(context, path, "kind", block_bytes, &kinds));
    assert_int_equal(juml_dataset_rows(numbers), ROWS);
    assert_int_equal(juml_source_first(numbers->source),
                     juml_cut(ROWS, context->comm.size, context->comm.rank));
    double(*values)[2] = values_of(numbers);
    int32_t *codes = values_of(kinds);
    for (int row = 0; row < ROWS; row++) {
        assert_true(values[row][0] == row && values[row][1] == row + 0.5);
        const char *text = words[made->word[row]].text;
        assert_string_equal(juml_dataset_word(kinds, codes[row]), text);
    }
    free(values);
    free(codes);
    juml_dataset_destroy(numbers);
    juml_dataset_destroy(kinds);
}

JUML_TEST(quoted_line_ends_survive_every_cut)
{
    for (int seed = 1; seed <= 24; seed++) {
        juml_assert_ok(juml_context_set_threads(context, seed % 8 == 0 ? 3 : 1));
        messy made = make_messy((uint64_t)seed, ROWS, "");
        check_messy(context, put(context, seed % 5 ? "a.csv" : "a.gz", made.text), &made, seed);
        free(made.text);
    }
}

JUML_TEST(the_first_flaw_is_reported_with_its_true_line)
{
    static const char *const flaws[][2] = {{"m", ", column 'height'"}, {",1", ": the row that starts"}};
    for (int bad = 12; bad < ROWS; bad += 3) {
        juml_assert_ok(juml_context_set_threads(context, bad % 4 == 0 ? 3 : 1));
        messy made = make_messy((uint64_t)bad, bad, flaws[bad % 2][0]);
        char expected[64];
        (void)snprintf(expected, sizeof expected, "line %d%s", made.line[bad], flaws[bad % 2][1]);
        juml_dataset *dataset = NULL;
        juml_assert_fails(open_in_blocks(context, put(context, "a.csv", made.text), NULL, 16, &dataset),
                          bad % 2 ? JUML_ERROR_FILE : JUML_ERROR_DATA, expected);
        free(made.text);
    }
}

JUML_TEST(ranks_may_outnumber_the_lines)
{
    juml_dataset *dataset = NULL;
    juml_assert_ok(open_in_blocks(context, put(context, "a.csv", "42"), NULL, 1, &dataset));
    int64_t *values = values_of(dataset);
    assert_int_equal(juml_dataset_type(dataset), JUML_INT64);
    assert_int_equal(juml_dataset_rows(dataset), 1);
    assert_int_equal(values[0], 42);
    free(values);
    juml_dataset_destroy(dataset);
}

/* A header, 300 times `early` and then 400 times `late`: the change comes below any sample. */
static const char *put_long(juml_context *context, const char *name, const char *early, const char *late)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    (void)fputs("a,b\n", out);
    for (int row = 0; row < 700; row++)
        (void)fputs(row < 300 ? early : late, out);
    assert_int_equal(fclose(out), 0);
    for (char *nul = text; (nul = strchr(nul, '@')); nul++)
        *nul = '\0';
    const char *path = put_bytes(context, name, text, size);
    free(text);
    return path;
}

static void check_last_value(juml_context *context, const char *path, const char *names, int64_t columns,
                             double expected)
{
    juml_dataset *dataset = NULL;
    juml_assert_ok(open_in_blocks(context, path, names, 256, &dataset));
    assert_int_equal(juml_dataset_columns(dataset), columns);
    assert_int_equal(juml_dataset_type(dataset), JUML_FLOAT64);
    double *values = values_of(dataset);
    assert_true(values[700 * columns - 1] == expected);
    free(values);
    juml_dataset_destroy(dataset);
}

JUML_TEST(the_whole_table_decides_what_a_column_is)
{
    check_last_value(context, put_long(context, "a.csv", "1,\n", "1,2\n"), NULL, 2, 2);
    check_last_value(context, put_long(context, "a.gz", "1,2\n", "1,2.5\n"), "b", 1, 2.5);
    juml_dataset *dataset = NULL;
    juml_assert_fails(
        open_in_blocks(context, put_long(context, "a.csv", "1,?\n", "1,2\n"), NULL, 256, &dataset),
        JUML_ERROR_DATA, "line 2, column 'b': '?'");
    juml_assert_fails(
        open_in_blocks(context, put_long(context, "a.csv", "1,2\n", "1\n"), NULL, 256, &dataset),
        JUML_ERROR_FILE, "line 302: the row");
}

JUML_TEST(binary_and_damaged_files_are_refused)
{
    juml_dataset *dataset = NULL;
    juml_assert_fails(
        juml_dataset_open(context, put_bytes(context, "a.csv", "\xff\xfeh\0\n\0", 6), NULL, &dataset),
        JUML_ERROR_FILE, "save it as a UTF-8 text table");
    juml_assert_fails(
        open_in_blocks(context, put_long(context, "a.csv", "1,2\n", "1,2@\n"), NULL, 64, &dataset),
        JUML_ERROR_FILE, "line 302: there is a NUL byte");

    const char *path = put_long(context, "a.gz", "1,2\n", "3,4\n");
    struct stat facts;
    if (context->comm.rank == 0)
        assert_true(stat(path, &facts) == 0 && truncate(path, facts.st_size - 4) == 0);
    MPI_Barrier(context->comm.mpi);
    juml_assert_fails(juml_dataset_open(context, path, NULL, &dataset), JUML_ERROR_FILE,
                      "gzip data is truncated");
}

JUML_TEST(a_failure_on_one_rank_reaches_all)
{
    const char *path = put(context, "a.csv", "h,kind\n1,oak\n2,\"fir\"\n3,oak\n");
    const bool culprit = context->comm.rank == juml_min(1, context->comm.size - 1);
    for (int fault = JUML_FAULT_ALLOCATION; fault <= JUML_FAULT_READ; fault++) {
        for (int n = 1, struck = true; struck; n++) {
            juml_dataset *dataset = NULL;
            juml_inject_fault((juml_fault)fault, culprit ? n : 0);
            juml_status status = juml_dataset_open(context, path, "kind", &dataset);
            if (status == JUML_OK)
                status = juml_dataset_save(dataset, juml_test_path("b.csv.gz"), NULL);
            struck = juml_inject_fault((juml_fault)fault, 0) == 0 && culprit;
            MPI_Allreduce(MPI_IN_PLACE, &struck, 1, MPI_INT, MPI_MAX, context->comm.mpi);
            const juml_status failure = fault == JUML_FAULT_READ ? JUML_ERROR_FILE : JUML_ERROR_MEMORY;
            assert_int_equal(status, struck ? failure : JUML_OK);
            assert_int_equal(access(juml_test_path("b.csv.gz"), F_OK) == 0,
                             !struck || fault == JUML_FAULT_READ);
            juml_dataset_destroy(dataset);
        }
    }
}

/* Files as people save them. */
#include "files.h"

typedef struct example {
    const char *text;
    const char *expected; /* "names: row / row", or "error: " and a part of the message */
    const char *names, *warning;
    juml_header header;
    char separator, decimal;
    const char *exclude, *prefer;
} example;

enum { ROOM = 1024 };

static void keep_warning(void *kept, const char *message)
{
    (void)snprintf(kept, ROOM, "%s", message);
}

static void describe(juml_dataset *dataset, FILE *out)
{
    const juml_schema *schema = &dataset->source->schema;
    void *values = values_of(dataset);
    (void)fprintf(out, "%s:", juml_names_list(&schema->column_names).text);
    for (int64_t i = 0; i < schema->rows * schema->columns; i++) {
        const juml_spelling number = juml_spell_value(values, schema->type, i);
        const char *cell = schema->is_text ? juml_dataset_word(dataset, ((int32_t *)values)[i]) : number.text;
        (void)fprintf(out, "%s %s", i > 0 && i % schema->columns == 0 ? " /" : "", cell ? cell : "(missing)");
    }
    free(values);
}

static void check(juml_context *context, const example *given)
{
    const juml_open_options options = {sizeof options, NULL,          given->exclude,
                                       given->prefer,  given->header, given->separator,
                                       given->decimal, false,         false};
    char warning[ROOM] = "";
    char result[ROOM] = "";
    juml_context_on_warning(context, keep_warning, warning);
    juml_dataset *dataset = NULL;
    const char *path = put(context, "plots.csv", given->text);
    const bool opened = juml_dataset_open_with(context, path, given->names, &options, &dataset) == JUML_OK;
    FILE *out = fmemopen(result, sizeof result, "w");
    if (opened)
        describe(dataset, out);
    else
        (void)fputs(juml_last_error(), out);
    assert_int_equal(fclose(out), 0);
    juml_dataset_destroy(dataset);
    juml_context_on_warning(context, NULL, NULL);

    const bool fails = strncmp(given->expected, "error: ", 7) == 0;
    if (fails ? opened || !strstr(result, given->expected + 7) : strcmp(result, given->expected) != 0)
        fail_msg("\n%s\ngives     %s\nand not   %s", given->text, result, given->expected);
    if (given->warning ? !strstr(warning, given->warning) : *warning != '\0')
        fail_msg("\n%s\nwarns '%s'", given->text, warning);
}

#define CHECK(...) check(context, &(example){.text = __VA_ARGS__})
#define GIVES(result) .expected = (result)
#define FAILS(part) .expected = "error: " part
#define CLEAN GIVES("h, w: 1.5 20 / -3 4.25")
#define BARE GIVES(": 1.5 20 / -3 4.25")

JUML_TEST(separators_are_found)
{
    CHECK("h,w\n1.5,20\n-3,4.25\n", CLEAN);
    CHECK("h;w\n1.5;20\n-3;4.25\n", CLEAN);
    CHECK("h;w\n1,5;20\n-3;4,25\n", CLEAN);
    CHECK("h\tw\n1,5\t20\n-3\t4,25\n", CLEAN);
    CHECK("h|w\n1.5|20\n-3|4.25\n", CLEAN);
    CHECK("  h    w\n 1.5 \t20 \n  -3  4.25\n", CLEAN);
    CHECK("h w\n1,5 20\n-3 4,25\n", CLEAN);
    CHECK("h ,  w\n 1.5,  20\n  -3 , 4.25\n", CLEAN);
    CHECK("sep=:\nh:w\n1.5:20\n-3:4.25\n", CLEAN);
    CHECK("h~w\n1.5~20\n-3~4.25\n", CLEAN, .separator = '~');
    CHECK("h,w\n\"1,5\",20\n-3,\"4,25\"\n", CLEAN);
    CHECK("tags,h,w\na;b,1.5,20\nc;d,-3,4.25\n", CLEAN);
    CHECK("when,h,w\n2024-01-02 12:00,1.5,20\n2024-01-03 12:00,-3,4.25\n", CLEAN);
    CHECK("site;h;w\nOak, old;1,5;20\nFir, new;-3;4,25\n", CLEAN);
    CHECK("site h w\n\"Old oak\"  1.5 20\n\"\" -3 4.25\n", CLEAN);
    CHECK("site h\na,b 1.5\nc,d 2.5\n", GIVES("h: 1.5 / 2.5"));
    CHECK("site n\n\"Old oak\" 7\n\"Fir\" 2\n", GIVES("n: 7 / 2"));
    CHECK("1.5;20\n-3;4.25\n", BARE);
    CHECK("1.5  20\t\"Old oak\"\n-3  4.25\t\"Fir\"\n", BARE);
    CHECK("1,5\n", FAILS("the separator must be"), .separator = '"');
}

JUML_TEST(the_habits_of_editors_and_spreadsheets_change_nothing)
{
    CHECK("\xef\xbb\xbfh,w\r\n1.5,20\r\n-3,4.25\r\n", CLEAN);
    CHECK("\xef\xbb\xbf"
          "1.5,20\n-3,4.25",
          BARE);
    CHECK("h,w\r1.5,20\r-3,4.25\r", CLEAN);
    CHECK("\"h\",\"w\"\n\"1.5\", \"20\"\n\"\",\"\"\n\"-3\",\"4.25\"", CLEAN,
          .warning = "1 empty row is skipped");
    CHECK("\n\nh;w\n;\n1,5;20\n  \n-3;4,25\n;;;\n\n", CLEAN, .warning = "1 empty row is skipped");
    CHECK("h,w\n1.5,20 \n-3,4.25 ", CLEAN);
    CHECK("h,w,\n1.5,20,\n-3,4.25,\n", CLEAN);
    CHECK("h,w\n1.5,20,\n-3,4.25,,\n", CLEAN);
    CHECK("h,w,\n1.5,20\n-3,4.25\n", CLEAN);
    CHECK("size,h,w\n5\" disk,1.5,20\n\"say \"\"hi\"\"\",-3,4.25\n", CLEAN);
}

JUML_TEST(titles_and_comments_are_skipped)
{
    CHECK("Plots of 2024\n\nh,w\n1.5,20\n-3,4.25\n", CLEAN);
    CHECK("Plots;\n;\nh;w\n1,5;20\n-3;4,25\n", CLEAN);
    CHECK("Plots of 2024\n1.5,20\n-3,4.25\n", BARE);
    CHECK("# a,\"b\n#c\nh,w\n1.5,20\n#9,9\n# ,\"\n-3,4.25\n", CLEAN);
    CHECK("# h w\n1.5 20\n-3 4.25\n", CLEAN);
    CHECK("colour,h,w\n#ff0000,1.5,20\n# a note\n#00ff00,-3,4.25\n", CLEAN);
    CHECK("h,w\n#N/A,20\n-3,4.25\n", GIVES("h, w: nan 20 / -3 4.25"));
    CHECK("2,oak,fir\n1,5,0\n2,7,1\n", GIVES(": 1 5 0 / 2 7 1"), .warning = "line 1 is skipped as a title");
    CHECK(",size,size\nsite,h,w\nA,1.5,20\nB,-3,4.25\n", CLEAN, .warning = "line 2 is taken as the header");
    CHECK("h,w\n1.5,20\n-3,4.25\n# the end", CLEAN);
    CHECK("site,h\n,cm\nA,1\nB,2\n", GIVES("site: (missing) / A / B"), .names = "site", .warning = "units");
    CHECK("site,h\nA,1\nB,2\nTotal,3\n", GIVES("h: 1 / 2 / 3"), .warning = "looks like totals");
}

JUML_TEST(an_index_is_left_out)
{
    CHECK(",h,w\n0,1.5,20\n1,-3,4.25\n", CLEAN, .warning = "taken for an index");
    CHECK("Unnamed: 0,h,w\n0,1.5,20\n1,-3,4.25\n", CLEAN, .warning = "taken for an index");
    CHECK("\"h\" \"w\"\n\"7\" 1.5 20\n\"2\" -3 4.25\n", CLEAN, .warning = "taken for an index");
    CHECK("h\tw\ngene1\t1.5\t20\ngene2\t-3\t4.25\n", CLEAN, .names = "h,w");
    CHECK(",0,1\n0,1.5,20\n1,-3,4.25\n", GIVES("0, 1: 1.5 20 / -3 4.25"), .warning = "index");
    CHECK("h,w\n7.5,1.5,20\n2.5,-3,4.25\n", FAILS("line 1: there are 2 names, but the rows below have 3"));
    CHECK("site,h\nA,1,5\nB,2,25\n", FAILS("line 1: there are 2 names"));
}

JUML_TEST(doubt_is_put_to_the_user)
{
    const char *years = "site,2019,2020,2021\nA,5,3,8\nB,4,9,1\n";
    CHECK(years, FAILS("--header yes or --header no"));
    CHECK(years, GIVES("2020: 3 / 9"), .header = JUML_HEADER_YES, .names = "2020");
    CHECK(years, GIVES(": 2020 / 3 / 9"), .header = JUML_HEADER_NO, .names = "2");
    CHECK("0\n.1\n.2\n.3\n.4\n.5\n.6\n.7\n.8\n.9\n", FAILS("--header yes or --header no"));
    CHECK("1,2,3\n4,5,6\n7,8,9\n", GIVES(": 1 2 3 / 4 5 6 / 7 8 9"));
    CHECK("1,2,3,4\n5,6,7,8\n", GIVES(": 1 2 3 4 / 5 6 7 8"));
    CHECK("id,400,415\n1,0.5,0.25\n2,0.5,0.75\n", FAILS("use --header yes"));
    CHECK("a,b,2020\n1,5,3\n", GIVES("a, b, 2020: 1 5 3"), .warning = "--header");

    CHECK("h;w\n1,125;20\n3;4,250\n",
          FAILS("line 2, column 'h': '1,125' could have decimals or a thousands"));
    CHECK("h;w\n1.125;20\n", FAILS("--decimal"));
    CHECK("h;w\n1,125;20\n", GIVES("h, w: 1.125 20"), .decimal = ',');
    CHECK("h;w\n1,125;0,5\n", GIVES("h, w: 1.125 0.5"));
    CHECK("h;w\n1,125;20\n", FAILS("'1,125' has a comma"), .decimal = '.');
    CHECK("h;w\n1,5;2,5\n1.200;3\n", FAILS("line 3, column 'h': '1.200' has a point"));
    CHECK("h\n1,5\n2,25\n", FAILS("'1,5' could be one number or two"));
    CHECK("7,5\n2,05\n", FAILS("line 2: '2,05' could be one number or two"));
    CHECK("h\n1,5\n2,25\n", GIVES("h: 1.5 / 2.25"), .decimal = ',');
}

JUML_TEST(bad_rows_are_named)
{
    CHECK("h,w\n1,2\n\n3\n5,6\n",
          FAILS("line 4: the row that starts with '3' has 1 cell, but the table has 2"));
    CHECK("h,w\n1,2\n3,4,5\n5,6\n", FAILS("line 3: the row that starts with '3' has 3 cells"));
    CHECK("A,1\nB,7,4\nC,5,6\n", FAILS("line 1: the row"));
    CHECK("h,w\n1,2\n3,\"4\n5,6\n", FAILS("line 3: a quote is never closed"));
    CHECK("\"h,w\n1,2\n", FAILS("line 1: a quote is never closed"));
    CHECK("s,w\n\"Big\" oak,1\n\"fir\",2\n", FAILS("line 2: a cell goes on after its closing quote"));
    CHECK("h,w\n1,2\n3,about 4\n5,6\n", FAILS("line 3, column 'w': 'about 4' is not a number"));
    CHECK("h,w\ncm,kg\n1,2\n3,4\n", FAILS("line 2, column 'h': 'cm' is not a number"));
    CHECK("h,w\n1,\"1,200.5\"\n3,\"2,400.5\"\n", FAILS("'1,200.5' is not a plain number"));
    CHECK("h,w\n1,2\n", FAILS("line 1, column 0: 'h' is not a"), .header = JUML_HEADER_NO);
    CHECK("h,w\n", FAILS("has no rows below its header"));
    CHECK("# nothing\n\n", FAILS("has no rows"));
    CHECK("a,b\nx,y\nx,y\n", FAILS("has no columns of numbers"), .header = JUML_HEADER_YES);
}

JUML_TEST(names_choose_columns)
{
    const char *text = "site,h,H,Big W,7\nA,1,5,2,9\nB,3,4,8,6\n";
    CHECK(text, GIVES("H, h: 5 1 / 4 3"), .names = "H,h", .header = JUML_HEADER_YES);
    text = "site,h,H,Big W,n\nA,1,5,2,9\nB,3,4,8,6\n";
    CHECK(text, GIVES("Big W: 2 / 8"), .names = " big w ");
    CHECK(text, GIVES("n, h, H: 9 1 5 / 6 3 4"), .names = "-1,1-2");
    CHECK(text, GIVES("Big W, n: 2 9 / 8 6"), .names = "3--1");
    CHECK(text, GIVES("h, Big W: 1 2 / 3 8"), .exclude = "H,-1,absent");
    CHECK(text, GIVES("n, h: 9 1 / 6 3"), .prefer = "n,h");
    CHECK(text, GIVES("h: 1 / 3"), .prefer = "h,absent", .exclude = "2-4");
    CHECK(text, GIVES("h: 1 / 3"), .prefer = "n,n", .exclude = "2-4");
    CHECK(text, GIVES("h: 1 / 3"), .prefer = "1,2", .exclude = "2-4");
    CHECK(text, FAILS("did you mean 'site'? Choose from: site, h, H, Big W, n"), .names = "sitte");
    CHECK(text, FAILS("no column '1-5'"), .names = "1-5");
    CHECK(text, FAILS("line 2, column 'site': 'A' is text"), .names = "h,site");
    CHECK(text, FAILS("no columns besides"), .exclude = "0-4");
    CHECK("h,h\n1,2\n", FAILS("2 columns named 'h'"), .names = "h");
    CHECK("1,5\n", FAILS("it has no header, so choose by number from 0 to 1"), .names = "h");
    CHECK("h,w,note\n1.5,20,\n-3,4.25,\n", CLEAN, .warning = "are left out: note");
    CHECK("h,id\n1,7\n2,x\n3,y\n", GIVES("h: 1 / 2 / 3"), .warning = "are left out: id");
}

JUML_TEST(a_single_column_keeps_its_kind)
{
    CHECK("n\n9007199254740993\n-1\n", GIVES("n: 9007199254740993 / -1"));
    CHECK("n\n18446744073709551615\n1\n", GIVES("n: 18446744073709551615 / 1"));
    CHECK("n\n18446744073709551615\n-1\n", GIVES("n: 1.8446744073709552e+19 / -1"),
          .warning = "beyond 2^53 are rounded");
    CHECK("n\n4\nNA\n\"\"\n5\n", GIVES("n: 4 / nan / nan / 5"));
    CHECK("h,kind\n1, oak \n2,\n3,\" a,b\"\n", GIVES("kind: oak / (missing) /  a,b"), .names = "kind");
    CHECK("oak\nfir\noak\n", GIVES(": oak / fir / oak"));
    CHECK("class 1\nclass 2\nclass 1\n", GIVES(": class 1 / class 2 / class 1"));
    CHECK("kind\nfir\noak\n", GIVES("kind: fir / oak"), .warning = "'kind' is taken as a column's name");
    CHECK("kind\nfir\noak\n", GIVES("kind: fir / oak"), .names = "kind");
    CHECK("kind\nEU\nNA\n", GIVES("kind: EU / NA"), .names = "kind", .warning = "NA and the like are words");
}

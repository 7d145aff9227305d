#include "report/summary.h"

#include "report/scores.h"
#include "report/table.h"

#include <stdio.h>
#include <string.h>

enum { LABEL_WIDTH = 15, MOST_LISTED = 20, MOST_ROWS = 100, MOST_STATE_COLUMNS = 8, LONGEST_PARAMETER = 60 };

/* --- Lines --- */

static void start_line(const char *label)
{
    printf("%-*s ", LABEL_WIDTH, label);
}

static void print_count(json_int_t count, const char *noun)
{
    printf("%" JSON_INTEGER_FORMAT " %s%s", count, noun, count == 1 ? "" : "s");
}

static json_int_t integer_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static void print_list(const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list) && i < MOST_LISTED; i++) {
        printf("%s", i ? ", " : "");
        print_value(json_array_get(list, i));
    }
    if (json_array_size(list) > MOST_LISTED)
        printf(" and %zu more", json_array_size(list) - MOST_LISTED);
}

/* A value or a list; nothing for NULL. */
static void print_line(const char *label, const json_t *value)
{
    if (!value)
        return;
    start_line(label);
    if (json_is_array(value))
        print_list(value);
    else
        print_value(value);
    printf("\n");
}

static void print_fact(const json_t *report, const char *key)
{
    print_line(key, json_object_get(report, key));
}

static void print_and_release(json_t *rows)
{
    print_table(rows);
    json_decref(rows);
}

/* --- The data --- */

static void print_grid(const json_t *axes)
{
    if (!axes)
        return;
    start_line("grid");
    for (size_t i = 0; i < json_array_size(axes); i++) {
        const json_t *name = json_object_get(json_array_get(axes, i), "name");
        printf("%s%" JSON_INTEGER_FORMAT, i ? " x " : "", integer_at(json_array_get(axes, i), "length"));
        if (json_is_string(name)) {
            printf(" (");
            print_value(name);
            printf(")");
        }
    }
    printf("\n");
}

/* Under their keys, or under `first_heading` for the first. */
static void print_records(const json_t *records, const char *first_heading, const char *const *keys)
{
    json_t *rows = json_pack("[[s]]", first_heading);
    for (const char *const *key = keys + 1; *key; key++)
        json_array_append_new(json_array_get(rows, 0), json_string(*key));
    for (size_t i = 0; i < json_array_size(records) && i < MOST_ROWS; i++) {
        json_t *row = json_array();
        for (const char *const *key = keys; *key; key++)
            json_array_append(row, json_object_get(json_array_get(records, i), *key));
        json_array_append_new(rows, row);
    }
    print_and_release(rows);
    if (json_array_size(records) > MOST_ROWS)
        printf("  and %zu more; --json lists all\n", json_array_size(records) - MOST_ROWS);
}

static void print_shape(const json_t *report)
{
    if (!json_object_get(report, "rows"))
        return;
    const json_t *data = json_object_get(report, "data");
    const json_int_t skipped = integer_at(report, "rows_skipped");
    start_line(data ? "read" : "fitted to");
    print_count(integer_at(report, "rows") + skipped, "row");
    printf(" x ");
    print_count(integer_at(report, "features"), "feature");
    if (data) {
        printf(" of %s from ", json_string_value(json_object_get(report, "type")));
        print_value(data);
    }
    printf("\n");
    print_grid(json_object_get(report, "grid"));
    if (skipped > 0) {
        start_line("left out");
        print_count(skipped, "row");
        printf(", which leaves %" JSON_INTEGER_FORMAT "\n", integer_at(report, "rows"));
    }
}

static void print_losses(const json_t *losses)
{
    if (!losses)
        return;
    start_line("rows lost");
    printf("those with a label that are masked or not chosen\n");
    print_records(losses, "class", (const char *const[]){"class", "rows", "lost", NULL});
}

static void print_columns(const json_t *columns)
{
    print_records(columns, "column",
                  (const char *const[]){"name", "min", "max", "mean", "std", "missing", NULL});
}

/* Of the columns of several arrays, the first few of each. */
static void print_some_columns(const json_t *contents, json_t *columns)
{
    json_t *some = json_array();
    for (size_t i = 0, first = 0; i < json_array_size(contents); i++) {
        const size_t count = (size_t)integer_at(json_array_get(contents, i), "features");
        for (size_t c = 0; c < count && c < MOST_STATE_COLUMNS; c++)
            json_array_append(some, json_array_get(columns, first + c));
        first += count;
    }
    print_columns(some);
    if (json_array_size(some) < json_array_size(columns))
        printf("  at most %d columns of each are shown; name one, or add --json, to see all\n",
               MOST_STATE_COLUMNS);
    json_decref(some);
}

static void print_contents(const json_t *contents)
{
    int width = 0;
    for (size_t i = 0; i < json_array_size(contents) && i < MOST_ROWS; i++) {
        const int length = (int)json_string_length(json_object_get(json_array_get(contents, i), "address"));
        width = length > width ? length : width;
    }
    for (size_t i = 0; i < json_array_size(contents) && i < MOST_ROWS; i++) {
        const json_t *each = json_array_get(contents, i);
        start_line(i ? "" : "contents");
        const int used = print_value(json_object_get(each, "address"));
        printf("%*s  ", used < width ? width - used : 0, "");
        print_value(json_object_get(each, "description"));
        printf("\n");
    }
    if (json_array_size(contents) > MOST_ROWS)
        printf("  and %zu more; --json lists all\n", json_array_size(contents) - MOST_ROWS);
    for (size_t i = 0; i < json_array_size(contents) && i < MOST_ROWS; i++)
        print_line("not readable", json_object_get(json_array_get(contents, i), "problem"));
}

/* --- The model --- */

static void print_parameters(json_t *parameters)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (parameters, name, value) {
        printf("  %-*s %.*s%s\n", LABEL_WIDTH - 2, name, LONGEST_PARAMETER, json_string_value(value),
               json_string_length(value) > LONGEST_PARAMETER ? "..." : "");
    }
}

static void print_state(const char *name, const json_t *values)
{
    if (json_is_null(values))
        return;
    const size_t rows = json_array_size(values);
    const size_t columns = json_array_size(json_array_get(values, 0));
    if (columns == 0) {
        print_line(name, values);
        return;
    }
    start_line(name);
    printf("%zu x %zu\n", rows, columns);
    if (rows <= MOST_LISTED && columns <= MOST_STATE_COLUMNS)
        print_table(values);
}

static void print_states(json_t *states)
{
    const char *name = NULL;
    json_t *values = NULL;
    json_object_foreach (states, name, values)
        print_state(name, values);
}

static void print_shapes(json_t *datasets)
{
    const char *name = NULL;
    json_t *shape = NULL;
    json_object_foreach (datasets, name, shape) {
        start_line(name);
        printf("%" JSON_INTEGER_FORMAT " x %" JSON_INTEGER_FORMAT "\n",
               json_integer_value(json_array_get(shape, 0)), json_integer_value(json_array_get(shape, 1)));
    }
}

static void print_stage(const json_t *report, const char *key, const char *effect)
{
    json_t *states = json_object_get(report, key);
    if (!states)
        return;
    start_line(key);
    printf("its arrays follow; those above are %s\n", effect);
    print_states(states);
}

static void print_confusion(json_t *classes, const json_t *confusion)
{
    start_line("confusion");
    if (json_array_size(classes) >= MOST_TABLE_COLUMNS) {
        printf("%zu classes; --json gives the matrix\n", json_array_size(classes));
        return;
    }
    printf("a row for each true class, a column for each predicted one\n");
    json_t *rows = json_pack("[[s]]", "");
    json_array_extend(json_array_get(rows, 0), classes);
    for (size_t i = 0; i < json_array_size(classes); i++) {
        json_t *row = json_pack("[O]", json_array_get(classes, i));
        json_array_extend(row, json_array_get(confusion, i));
        json_array_append_new(rows, row);
    }
    print_and_release(rows);
}

/* --- Scores and searches --- */

static void print_per_class(const json_t *per_class)
{
    if (per_class)
        print_records(per_class, "class",
                      (const char *const[]){"class", "precision", "recall", "f1", "support", NULL});
}

static void print_search(const json_t *report)
{
    const json_t *results = json_object_get(report, "results");
    if (!results)
        return;
    start_line("search");
    print_count((json_int_t)json_array_size(results), "candidate");
    printf(" by %s", json_string_value(json_object_get(report, "scoring")));
    if (integer_at(report, "folds") > 1)
        printf(" on %" JSON_INTEGER_FORMAT " folds (%s)", integer_at(report, "folds"),
               json_string_value(json_object_get(report, "split")));
    printf("; * is the best\n");
    print_and_release(search_table(report, MOST_ROWS));
    if (json_array_size(results) > MOST_ROWS)
        printf("  and more; --json lists all\n");
    for (size_t i = 0; i < json_array_size(results) && i < MOST_ROWS; i++)
        if (json_is_string(json_object_get(json_array_get(results, i), "error"))) {
            printf("  %zu failed: ", i + 1);
            print_value(json_object_get(json_array_get(results, i), "error"));
            printf("\n");
        }
    print_fact(report, "best_score");
}

/* --- The whole --- */

static void print_run(const json_t *report)
{
    const json_t *seconds = json_object_get(report, "seconds");
    start_line("ran on");
    print_count(integer_at(report, "ranks"), "rank");
    printf(" x ");
    print_count(integer_at(report, "threads"), "thread");
    printf(", %s\n", json_string_value(json_object_get(report, "backend")));
    if (strcmp(json_string_value(json_object_get(report, "backend")), "cpu") != 0)
        print_line("rank 0's device", json_object_get(report, "device"));
    print_fact(report, "shares");
    start_line("seconds");
    printf("%.3f read, %.3f compute, %.3f write\n", json_real_value(json_object_get(seconds, "read")),
           json_real_value(json_object_get(seconds, "compute")),
           json_real_value(json_object_get(seconds, "write")));
}

static void print_device(const json_t *device)
{
    const json_t *name = json_object_get(device, "name"), *problem = json_object_get(device, "problem");
    start_line(json_string_value(json_object_get(device, "backend")));
    print_value(name);
    if (integer_at(device, "memory") > 0)
        printf(", %.1f GiB%s", (double)integer_at(device, "memory") / (1 << 30),
               json_is_true(json_object_get(device, "gpu")) ? "" : ", not a GPU");
    if (json_is_string(problem)) {
        printf("  unusable: ");
        print_value(problem);
    }
    printf("\n");
}

void summary_print(json_t *report)
{
    const json_t *devices = json_object_get(report, "devices");
    for (size_t i = 0; i < json_array_size(devices); i++)
        print_device(json_array_get(devices, i));
    if (devices)
        return;
    print_fact(report, "estimator");
    print_parameters(json_object_get(report, "parameters"));
    print_contents(json_object_get(report, "contents"));
    print_shape(report);
    print_losses(json_object_get(report, "rows_lost"));
    print_line("resumed at step", json_object_get(report, "resumed_after"));
    print_fact(report, "feature_names");
    print_fact(report, "words");
    if (json_object_get(report, "columns") && json_object_get(report, "data"))
        print_columns(json_object_get(report, "columns"));
    else if (json_object_get(report, "columns"))
        print_some_columns(json_object_get(report, "contents"), json_object_get(report, "columns"));
    if (json_object_get(report, "confusion"))
        print_confusion(json_object_get(report, "classes"), json_object_get(report, "confusion"));
    else
        print_fact(report, "classes");
    print_states(json_object_get(report, "states"));
    print_shapes(json_object_get(report, "datasets"));
    print_states(json_object_get(report, "model"));
    print_stage(report, "pca", "in its components");
    print_stage(report, "scaler", "in scaled units");
    print_per_class(json_object_get(report, "per_class"));
    for (const char *const *score = score_names; *score; score++)
        print_fact(report, *score);
    print_search(report);
    print_fact(report, "digest");
    print_fact(report, "written");
    if (json_object_get(report, "data"))
        print_run(report);
}

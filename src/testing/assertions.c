/* The assertions that cmocka lacks, and a dataset in one line. */
#include "testing.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* cmocka quotes a false assertion's "expression" in its report, which is the way to pass it a message. */
JUML_PRINTF(3) static void fail_at(const char *file, int line, const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    _assert_true(false, message, file, line);
}

static const char *status_name(juml_status status)
{
    static const char *const names[] = {"JUML_OK",         "JUML_ERROR_ARGUMENT", "JUML_ERROR_DATA",
                                        "JUML_ERROR_FILE", "JUML_ERROR_MEMORY",   "JUML_ERROR_BACKEND",
                                        "JUML_ERROR_MPI",  "JUML_STOPPED"};
    return (size_t)status < sizeof names / sizeof *names ? names[status] : "an unknown status";
}

void juml_test_check_status(juml_status actual, juml_status expected, const char *part, const char *call,
                            const char *file, int line)
{
    const char *message = actual == JUML_OK ? "" : juml_last_error();
    if (actual != expected)
        fail_at(file, line, "%s gave %s instead of %s%s%s", call, status_name(actual), status_name(expected),
                *message ? ": " : "", message);
    if (!strstr(message, part))
        fail_at(file, line, "%s said \"%s\", which lacks \"%s\"", call, message, part);
}

void juml_test_check_near(double actual, double expected, double tolerance, const char *expression,
                          const char *file, int line)
{
    const bool near = actual == expected || fabs(actual - expected) <= tolerance;
    if (!near)
        fail_at(file, line, "%s is %.17g, not within %g of %.17g", expression, actual, tolerance, expected);
}

juml_dataset *juml_test_dataset(juml_context *context, const void *all_values, juml_type type, int64_t rows,
                                int64_t columns)
{
    const int64_t rank = juml_context_rank(context);
    const int64_t first = rows * rank / juml_context_ranks(context);
    const int64_t end = rows * (rank + 1) / juml_context_ranks(context);
    const char *share =
        end > first ? (const char *)all_values + (size_t)(first * columns) * juml_type_size(type) : NULL;
    juml_dataset *dataset = NULL;
    juml_assert_ok(juml_dataset_wrap(context, share, type, end - first, columns, &dataset));
    return dataset;
}

/* Runs the registered tests, or those whose names match the arguments, and reports from rank 0. */
#include "testing.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BACKENDS = JUML_BACKEND_CUDA + 1 };

typedef enum need { NEED_OPTIONAL, NEED_REQUIRED, NEED_NONE } need;

typedef struct runner {
    juml_context *world; /* apart from the tests' own contexts, whatever state they leave those in */
    need needs[BACKENDS];
    int passed, skipped;
} runner;

static juml_test *first_test;

void juml_test_register(juml_test *test)
{
    juml_test **link = &first_test;
    while (*link)
        link = &(*link)->next;
    *link = test;
}

JUML_PRINTF(2) static void report(const runner *self, const char *format, ...)
{
    if (juml_context_rank(self->world) != 0)
        return;
    va_list arguments;
    va_start(arguments, format);
    (void)vprintf(format, arguments);
    va_end(arguments);
    (void)fflush(stdout);
}

static juml_backend backend_named(const char *name, size_t length)
{
    for (int backend = 0; backend < BACKENDS; backend++) {
        const char *known = juml_backend_name((juml_backend)backend);
        if (strlen(known) == length && strncmp(known, name, length) == 0)
            return (juml_backend)backend;
    }
    juml_test_abort("JUML_TEST_BACKENDS names '%.*s'; choose from cpu, opencl and cuda", (int)length, name);
}

static void choose_backends(runner *self, const char *list)
{
    for (int backend = 0; backend < BACKENDS; backend++)
        self->needs[backend] = list && *list ? NEED_NONE : NEED_OPTIONAL;
    while (list && *list) {
        const size_t length = strcspn(list, ",");
        self->needs[backend_named(list, length)] = NEED_REQUIRED;
        list += length + (list[length] == ',');
    }
}

/* NULL for a back end that is absent and may be. */
static juml_context *open_context(runner *self, juml_backend backend)
{
    juml_context *context = NULL;
    const juml_status status = juml_context_create(backend, MPI_COMM_WORLD, &context);
    if (status == JUML_OK)
        return context;
    if (status != JUML_ERROR_BACKEND || self->needs[backend] != NEED_OPTIONAL)
        juml_test_abort("cannot test on %s: %s", juml_backend_name(backend), juml_last_error());
    report(self, "not testing on %s: %s\n", juml_backend_name(backend), juml_last_error());
    self->needs[backend] = NEED_NONE;
    return NULL;
}

static void run_on(runner *self, const juml_test *test, juml_backend backend)
{
    juml_context *context = open_context(self, backend);
    if (!context)
        return;
    char title[256];
    (void)snprintf(title, sizeof title, "%s [%s]", test->name, juml_backend_name(backend));
    const double start = MPI_Wtime();

    juml_test_scratch_open();
    const bool finished = juml_test_guard(test, title, context);
    juml_inject_fault(JUML_FAULT_ALLOCATION, 0);
    juml_inject_fault(JUML_FAULT_READ, 0);
    juml_context_destroy(context);
    const bool passed =
        juml_context_agree(self->world, finished ? JUML_OK : juml_fail(JUML_STOPPED, "skipped")) == JUML_OK;
    juml_test_scratch_close();

    self->passed += passed;
    self->skipped += !passed;
    report(self, "%-7s %s %.2f s\n", passed ? "ok" : "skipped", title, MPI_Wtime() - start);
}

static void run(runner *self, const juml_test *test)
{
    if (!test->on_all_backends) {
        run_on(self, test, JUML_BACKEND_CPU);
        return;
    }
    for (int backend = 0; backend < BACKENDS; backend++)
        if (self->needs[backend] != NEED_NONE)
            run_on(self, test, (juml_backend)backend);
}

static bool is_chosen(const juml_test *test, char *const *patterns, int count)
{
    for (int i = 0; i < count; i++)
        if (fnmatch(patterns[i], test->name, 0) == 0)
            return true;
    return count == 0;
}

int main(int argc, char **argv)
{
    runner self = {0};
    if (juml_context_create(JUML_BACKEND_CPU, MPI_COMM_WORLD, &self.world) != JUML_OK) {
        (void)fprintf(stderr, "cannot start the tests: %s\n", juml_last_error());
        return EXIT_FAILURE;
    }
    choose_backends(&self, getenv("JUML_TEST_BACKENDS"));
    for (const juml_test *test = first_test; test; test = test->next)
        if (is_chosen(test, argv + 1, argc - 1))
            run(&self, test);

    const int ranks = juml_context_ranks(self.world);
    const bool ran = self.passed + self.skipped > 0;
    if (ran) {
        report(&self, "%d ok and %d skipped on %d rank%s\n", self.passed, self.skipped, ranks,
               ranks == 1 ? "" : "s");
    } else {
        report(&self, "no test matches; the tests are:\n");
        for (const juml_test *test = first_test; test; test = test->next)
            report(&self, "  %s\n", test->name);
    }
    juml_context_destroy(self.world);
    MPI_Finalize();
    return ran ? EXIT_SUCCESS : EXIT_FAILURE;
}

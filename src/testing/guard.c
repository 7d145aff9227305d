/* Runs one test under cmocka, and turns a failure or a crash on this rank into the end of all ranks. */
#include "testing.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CRASHES = 5 };
static const int crash_signals[CRASHES] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
static struct sigaction outer_actions[CRASHES];
static const char *current_title;
static char crash_message[512];

typedef struct trial {
    const juml_test *test;
    juml_context *context;
    FILE *terminal, *transcript;
    bool finished;
} trial;

static int world_rank(void)
{
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

void juml_test_abort(const char *format, ...)
{
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    (void)fflush(stdout);
    (void)fprintf(stderr, "FAILED on rank %d: %s\n", world_rank(), message);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    _exit(EXIT_FAILURE);
}

void juml_test_note(const char *note)
{
    (void)snprintf(crash_message, sizeof crash_message, "FAILED on rank %d: %s crashed %s\n", world_rank(),
                   current_title, note);
}

static void restore_outer_actions(void)
{
    for (int i = 0; i < CRASHES; i++)
        sigaction(crash_signals[i], &outer_actions[i], NULL);
}

/* cmocka would jump out of a crash, even on another thread. This names the rank and lets MPI or a sanitizer
 * print the stack: a fault happens again on return, and a signal that was sent is sent again. */
static void on_crash(int signal_number, siginfo_t *origin, void *unused)
{
    (void)unused;
    (void)!write(STDERR_FILENO, crash_message, strlen(crash_message));
    restore_outer_actions();
    if (origin->si_code <= 0)
        (void)raise(signal_number);
}

/* cmocka's report goes to the transcript, or every rank would print it. The body's own output does not. */
static void enter_body(void **state)
{
    trial *self = *state;
    const struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (int i = 0; i < CRASHES; i++)
        sigaction(crash_signals[i], &action, NULL);
    stdout = self->terminal;
    self->test->body(self->context);
    self->finished = true;
}

static int leave_body(void **state)
{
    const trial *self = *state;
    stdout = self->transcript;
    return 0;
}

/* In cmocka's subunit report, the reason stands between "[\n" and "]\n". */
static const char *reason_in(char *report)
{
    char *start = strstr(report, "[\n");
    char *end = strrchr(report, ']');
    if (!start || !end || end < start)
        return report;
    *end = '\0';
    return start + 2;
}

bool juml_test_guard(const juml_test *test, const char *title, juml_context *context)
{
    char *report = NULL;
    size_t length = 0;
    trial self = {test, context, stdout, open_memstream(&report, &length), false};
    if (!self.transcript)
        juml_test_abort("%s: out of memory", title);
    current_title = title;
    juml_test_note("");
    for (int i = 0; i < CRASHES; i++)
        sigaction(crash_signals[i], NULL, &outer_actions[i]);

    const struct CMUnitTest unit[] = {{title, enter_body, NULL, leave_body, &self}};
    cmocka_set_message_output(CM_OUTPUT_SUBUNIT);
    stdout = self.transcript;
    const int failures = cmocka_run_group_tests(unit, NULL, NULL);
    stdout = self.terminal;
    restore_outer_actions();
    (void)fclose(self.transcript);
    if (failures)
        juml_test_abort("%s\n%s", title, reason_in(report));
    current_title = NULL;
    free(report);
    return self.finished;
}

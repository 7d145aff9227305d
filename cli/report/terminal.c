#include "report/terminal.h"

#include "report/escape.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BAR_WIDTH = 24 };
static const double SECONDS_BETWEEN_FRAMES = 0.1;

static bool shows_bar;
static int drawn_width; /* 0 while no bar is showing */
static double drawn_at;

void terminal_erase_progress(void)
{
    if (drawn_width > 0)
        (void)fprintf(stderr, "\r%*s\r", drawn_width, "");
    drawn_width = 0;
    (void)fflush(stderr);
}

void terminal_show_progress(const char *task, int64_t done, int64_t total)
{
    if (!shows_bar || (drawn_width > 0 && MPI_Wtime() - drawn_at < SECONDS_BETWEEN_FRAMES))
        return;
    char bar[BAR_WIDTH + 1] = "";
    memset(bar, '#', total > 0 ? (size_t)(BAR_WIDTH * fmin((double)done / (double)total, 1)) : 0);
    char line[80];
    (void)snprintf(line, sizeof line, "%.24s [%-*s] %" PRId64 "/%" PRId64, task, BAR_WIDTH, bar, done, total);
    drawn_width = fprintf(stderr, "\r%-*s", drawn_width, line) - 1;
    drawn_at = MPI_Wtime();
    (void)fflush(stderr);
}

static bool draw_progress(void *user, const char *task, int64_t done, int64_t total)
{
    (void)user;
    terminal_show_progress(task, done, total);
    return true;
}

void terminal_say(const char *kind, const char *message)
{
    terminal_erase_progress();
    (void)fprintf(stderr, "juml: %s: ", kind);
    escape_unprintable(stderr, message);
    (void)fputc('\n', stderr);
    (void)fflush(stderr);
}

/* A table that holds both the samples and the labels is opened twice, and would say the same twice. */
static void warn(void *user, const char *message)
{
    (void)user;
    static char previous[BUFSIZ];
    if (strcmp(message, previous) != 0)
        terminal_say("warning", message);
    (void)snprintf(previous, sizeof previous, "%s", message);
}

void terminal_attach(juml_context *context, bool shows_progress)
{
    juml_context_on_warning(context, warn, NULL);
    shows_bar = shows_progress && isatty(STDERR_FILENO);
    if (shows_bar)
        juml_context_on_progress(context, draw_progress, NULL);
}

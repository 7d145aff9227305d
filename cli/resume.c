#include "resume.h"

#include "report.h"
#include "terminal.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static const double USUAL_INTERVAL = 60;

static volatile sig_atomic_t is_signalled;
static double started_at, time_limit = INFINITY;

static double now(void)
{
    struct timespec time = {0};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void note_signal(int number)
{
    (void)number;
    is_signalled = true;
}

void resume_listen(int count, char *const *words)
{
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    started_at = now();
    for (int i = 0; i < count; i++)
        if (strncmp(words[i], flags[FLAG_CHECKPOINT].name, strlen(flags[FLAG_CHECKPOINT].name)) == 0) {
            sigaction(SIGTERM, &action, NULL);
            sigaction(SIGUSR1, &action, NULL);
        }
}

/* It stops if another step as long as the last would pass the limit. */
static bool may_go_on(void *user, const char *task, int64_t done, int64_t total)
{
    static const char *last_task;
    static double last_at;
    (void)user;
    terminal_show_progress(task, done, total);
    const double at = now(), step = task == last_task ? at - last_at : 0;
    last_task = task;
    last_at = at;
    return !is_signalled && at + step - started_at < time_limit;
}

static juml_status read_seconds(const job *self, flag_id id, double *seconds)
{
    const char *text = argument(&self->arguments, id);
    char *end = NULL;
    if (!text)
        return JUML_OK;
    if (!argument(&self->arguments, FLAG_CHECKPOINT))
        return juml_fail(JUML_ERROR_ARGUMENT, "%s needs --checkpoint, as in --checkpoint fit.ckpt",
                         flags[id].name);
    *seconds = strtod(text, &end);
    if (end == text || *end || !(*seconds >= 0))
        return juml_fail(JUML_ERROR_ARGUMENT, "%s takes a number of seconds, such as 3600, not '%s'",
                         flags[id].name, text);
    return JUML_OK;
}

juml_status resume_prepare(job *self)
{
    const char *path = argument(&self->arguments, FLAG_CHECKPOINT);
    double interval = USUAL_INTERVAL;
    int64_t steps = 0;
    JUML_TRY(read_seconds(self, FLAG_CHECKPOINT_EVERY, &interval));
    JUML_TRY(read_seconds(self, FLAG_TIME_LIMIT, &time_limit));
    if (!path)
        return JUML_OK;
    JUML_TRY(juml_estimator_set_checkpoint(self->estimator, path, interval, &steps, &self->was_fitted));
    juml_context_on_progress(self->context, may_go_on, NULL);
    if (steps > 0)
        report_set(self, "resumed_after", json_integer(steps));
    return JUML_OK;
}

/* The checkpoint of the last step is written just before the outputs. */
bool resume_left(const job *self, const char *path)
{
    struct stat saved, written;
    if (!self->was_fitted || stat(argument(&self->arguments, FLAG_CHECKPOINT), &saved) != 0 ||
        stat(path, &written) != 0)
        return false;
    return written.st_mtim.tv_sec != saved.st_mtim.tv_sec ? written.st_mtim.tv_sec > saved.st_mtim.tv_sec
                                                          : written.st_mtim.tv_nsec >= saved.st_mtim.tv_nsec;
}

void resume_finish(const job *self)
{
    const char *path = argument(&self->arguments, FLAG_CHECKPOINT);
    if (path && juml_context_rank(self->context) == 0 && unlink(path) != 0)
        juml_warn(self->context, "cannot remove the checkpoint %s: %s", path, strerror(errno));
}

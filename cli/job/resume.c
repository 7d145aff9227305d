#include "job/resume.h"

#include "report/report.h"
#include "report/terminal.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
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

static bool always_go_on(void *user, const char *task, int64_t done, int64_t total)
{
    (void)user;
    terminal_show_progress(task, done, total);
    return true;
}

void resume_stop_listening(const job *self)
{
    if (argument(&self->arguments, FLAG_CHECKPOINT))
        juml_context_on_progress(self->context, always_go_on, NULL);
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

/* Beside the checkpoint lies a note of the outputs that runs began to write from it: for each a path and a
 * name, with a zero after either. */
typedef struct note_path {
    char text[PATH_MAX + sizeof ".writing"];
} note_path;

static note_path note_of(const job *self)
{
    note_path path;
    (void)snprintf(path.text, sizeof path.text, "%s.writing", argument(&self->arguments, FLAG_CHECKPOINT));
    return path;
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
    if (!self->was_fitted && juml_context_rank(self->context) == 0) /* it was another checkpoint's */
        unlink(note_of(self).text);
    if (steps > 0)
        report_set(self, "resumed_after", json_integer(steps));
    return JUML_OK;
}

static const char *name_in(const output *target)
{
    return target->is_whole || !target->address.names ? "" : target->address.names;
}

void resume_note_outputs(const job *self)
{
    char folder[PATH_MAX];
    if (!argument(&self->arguments, FLAG_CHECKPOINT) || juml_context_rank(self->context) != 0)
        return;
    FILE *note = getcwd(folder, sizeof folder) ? fopen(note_of(self).text, "ae") : NULL;
    for (int id = 0; note && id < OUTPUT_COUNT; id++) {
        const char *path = self->outputs[id].address.path;
        if (path)
            (void)fprintf(note, "%s/%s%c%s%c", *path == '/' ? "" : folder, path, 0,
                          name_in(&self->outputs[id]), 0);
    }
    if (note) /* a run that lacks the note only needs --force */
        (void)fclose(note);
}

static bool is_noted(const job *self, const output *target)
{
    FILE *note = fopen(note_of(self).text, "re");
    if (!note)
        return false;
    char *path = NULL, *name = NULL;
    size_t path_size = 0, name_size = 0;
    bool found = false;
    while (!found && getdelim(&path, &path_size, 0, note) > 0 && getdelim(&name, &name_size, 0, note) > 0)
        found = same_file(path, target->address.path) && strcmp(name, name_in(target)) == 0;
    free(path);
    free(name);
    (void)fclose(note);
    return found;
}

/* The checkpoint of the last step is written just before the outputs. */
bool resume_left(const job *self, const output *target)
{
    struct stat saved, written;
    if (!self->was_fitted || stat(argument(&self->arguments, FLAG_CHECKPOINT), &saved) != 0 ||
        stat(target->address.path, &written) != 0 || !is_noted(self, target))
        return false;
    return written.st_mtim.tv_sec != saved.st_mtim.tv_sec ? written.st_mtim.tv_sec > saved.st_mtim.tv_sec
                                                          : written.st_mtim.tv_nsec >= saved.st_mtim.tv_nsec;
}

void resume_finish(const job *self)
{
    const char *path = argument(&self->arguments, FLAG_CHECKPOINT);
    if (!path || juml_context_rank(self->context) != 0)
        return;
    if (unlink(path) != 0)
        juml_warn(self->context, "cannot remove the checkpoint %s: %s", path, strerror(errno));
    unlink(note_of(self).text);
    char best[PATH_MAX + sizeof JUML_BEST_ENDING];
    (void)snprintf(best, sizeof best, "%s" JUML_BEST_ENDING, path);
    if (self->search)
        unlink(best);
}

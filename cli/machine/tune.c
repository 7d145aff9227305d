#include "machine/tune.h"

#include "base/units.h"
#include "job/documents.h"
#include "pool.h"
#include "report/report.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define CHECK_SHARE 0.15

static const char *usual_profile;

void tune_prepare(int count, char *const *words)
{
    /* The library would load it for every context, even to print the help, or to make that very file. */
    const char *path = getenv("JUML_TUNING");
    if (path && *path && pool_copy(path, strlen(path), &usual_profile) != JUML_OK)
        return;
    unsetenv("JUML_TUNING");
    for (int i = 0; i < count; i++)
        if (strncmp(words[i], flags[FLAG_EXPORT_OMPI].name, strlen(flags[FLAG_EXPORT_OMPI].name)) == 0)
            setenv("OMPI_MCA_coll_tuned_use_dynamic_rules", "1", 1);
}

juml_status tune_load(job *self)
{
    const char *path = argument(&self->arguments, FLAG_TUNING);
    juml_comm *comm = juml_context_comm(self->context);
    JUML_TRY(
        juml_comm_load_tuning(comm, path || self->arguments.command == &tune_command ? path : usual_profile));
    if (juml_comm_tuning_warning(comm))
        juml_warn(self->context, "%s", juml_comm_tuning_warning(comm));
    return JUML_OK;
}

typedef struct tuning {
    job *job;
    juml_tune_options options;
    char *text, *rules;
    json_t *profile;
} tuning;

static juml_status read_options(const arguments *parsed, juml_tune_options *chosen)
{
    const char *seconds = argument(parsed, FLAG_TIME_LIMIT), *largest = argument(parsed, FLAG_LARGEST);
    char *end = NULL;
    if (seconds && (!((chosen->seconds = strtod(seconds, &end)) > 0) || *end))
        return juml_fail(JUML_ERROR_ARGUMENT, "--time-limit takes seconds above 0, not '%s'", seconds);
    const double number = largest ? strtod(largest, &end) : 0;
    if (largest && (chosen->largest = juml_bytes_in(number, end)) == 0)
        return juml_fail(JUML_ERROR_ARGUMENT, "--largest takes a size such as 512K or 64M, not '%s'",
                         largest);
    chosen->open_mpi = argument(parsed, FLAG_EXPORT_OMPI) != NULL;
    chosen->all_commute = argument(parsed, FLAG_COMMUTATIVE) != NULL;
    if (chosen->all_commute && (!chosen->open_mpi || argument(parsed, FLAG_TUNING)))
        return juml_fail(
            JUML_ERROR_ARGUMENT,
            "--commutative counts only when Open MPI is timed: with --export-ompi, and without --tuning");
    if (argument(parsed, FLAG_TUNING) && argument(parsed, FLAG_OUTPUT))
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "tune --tuning checks a profile and makes none, so it takes no --output");
    return JUML_OK;
}

/* The library has read it already, and found it sound. */
static juml_status read_profile(const char *path, char **text)
{
    FILE *file = fopen(path, "re");
    const bool is_read = file && getdelim(text, &(size_t){0}, '\0', file) > 0;
    const int cause = errno;
    if (file)
        (void)fclose(file);
    return is_read ? JUML_OK : juml_fail(JUML_ERROR_FILE, "cannot read %s: %s", path, strerror(cause));
}

/* On the rank that prints. */
static juml_status digest_profile(tuning *self)
{
    const char *path = argument(&self->job->arguments, FLAG_TUNING);
    JUML_TRY(path ? read_profile(path, &self->text) : JUML_OK);
    JUML_TRY(self->options.open_mpi ? juml_tune_export(self->text, &self->rules) : JUML_OK);
    self->profile = json_loads(self->text + strcspn(self->text, "{"), 0, NULL);
    static const char *const keys[] = {"mpi", "hosts", "links", "rules", "learning", "open_mpi"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        json_object_set(self->job->report, keys[i], json_object_get(self->profile, keys[i]));
    if (path)
        report_set(self->job, "checked", json_text(path));
    return JUML_OK;
}

static void report_comparison(void *user, const juml_comparison *found)
{
    if (((job *)user)->report)
        report_append(user, "gains",
                      json_pack("{ss sI ss sI sf sf sf}", "collective",
                                juml_collective_name(found->collective), "bytes", (json_int_t)found->bytes,
                                "method", found->method, "segment", (json_int_t)found->segment, "mpi_seconds",
                                found->mpi_seconds, "tuned_seconds", found->tuned_seconds, "gain",
                                found->mpi_seconds / found->tuned_seconds));
}

static juml_status write_text(FILE *out, void *text)
{
    (void)fputs(text, out);
    return JUML_OK;
}

static juml_status write_page(FILE *out, void *user)
{
    const tuning *self = user;
    tune_write_page(out, self->job->report, self->profile);
    return JUML_OK;
}

static juml_status run(tuning *self)
{
    job *task = self->job;
    JUML_TRY(read_options(&task->arguments, &self->options));
    JUML_TRY(
        documents_check(task, FLAG_LIST(FLAG_OUTPUT, FLAG_EXPORT_OMPI, FLAG_REPORT), FLAG_LIST(FLAG_TUNING)));
    juml_tune_options learning = self->options, checking = self->options;
    if (!argument(&task->arguments, FLAG_TUNING)) {
        learning.seconds *= 1 - CHECK_SHARE;
        checking.seconds *= CHECK_SHARE;
        JUML_TRY(juml_tune(task->context, &learning, &self->text));
    }
    JUML_TRY(juml_context_agree(task->context, task->report ? digest_profile(self) : JUML_OK));
    JUML_TRY(document_save(task, FLAG_OUTPUT, write_text, self->text));
    JUML_TRY(document_save(task, FLAG_EXPORT_OMPI, write_text, self->rules));
    JUML_TRY(juml_tune_check(task->context, &checking, report_comparison, task));
    return document_save(task, FLAG_REPORT, write_page, self);
}

static juml_status tune(job *task)
{
    tuning self = {.job = task, .options = JUML_TUNE_DEFAULTS};
    const juml_status status = run(&self);
    free(self.text);
    free(self.rules);
    json_decref(self.profile);
    return status;
}

static const flag reworded[FLAG_COUNT] = {
    [FLAG_OUTPUT] = {"--output", "FILE", false, "Where to save the profile, as JSON"},
    [FLAG_REPORT] = {"--report", "FILE", false, "Where to draw the decision maps, as one HTML page"},
    [FLAG_TIME_LIMIT] = {"--time-limit", "SECONDS", false, "For all measurements (default: 60)"},
    [FLAG_TUNING] = {"--tuning", "FILE", false, "Check, draw or export this profile, and make none"},
};

const command tune_command = {
    .name = "tune",
    .usage = "[--output FILE] [--time-limit SECONDS] [--export-ompi FILE]",
    .summary = "Time the collectives' methods on these ranks, and learn which to use where.",
    .subject = SUBJECT_MACHINE,
    .flags = FLAG_LIST(FLAG_OUTPUT, FLAG_REPORT, FLAG_TIME_LIMIT, FLAG_LARGEST, FLAG_EXPORT_OMPI,
                       FLAG_COMMUTATIVE),
    .reworded = reworded,
    .run = tune,
    .summarise = tune_summarise,
};

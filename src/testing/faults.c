/* The second half of the conformance suite: in each stage of a job, the n-th allocation or read fails on one
 * rank, for every n. Leaks are left to LeakSanitizer. */
#include "conformance.h"
#include "testing.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct rig {
    const juml_subject *subject;
    juml_context *context;
    const char *data_path, *model_path, *output_path;
    juml_estimator *estimator; /* fitted; no stage may change it */
    juml_answers answers;
    juml_inputs inputs;
    char occasion[128];
} rig;

/* Makes what it needs afresh, so that nothing cached hides an allocation from the next attempt. */
typedef juml_status stage(rig *self);

static juml_status open_inputs(rig *self)
{
    JUML_TRY(juml_dataset_open(self->context, self->data_path, "samples", &self->inputs.samples));
    if (!juml_subject_has_labels(self->subject))
        return JUML_OK;
    return juml_dataset_open(self->context, self->data_path, "labels", &self->inputs.labels);
}

static juml_status read_inputs(rig *self)
{
    int64_t rows = 0;
    JUML_TRY(open_inputs(self));
    JUML_TRY(juml_dataset_count(self->inputs.samples, &rows));
    assert_int_equal(rows, self->subject->rows);
    return JUML_OK;
}

static juml_status create(rig *self)
{
    juml_estimator *estimator = NULL;
    const juml_status status = juml_subject_create(self->subject, self->context, &estimator);
    juml_estimator_destroy(estimator);
    return status;
}

static juml_status fit(rig *self)
{
    JUML_TRY(juml_subject_wrap_equally(self->subject, self->context, &self->inputs));
    return juml_fit(self->estimator, self->inputs.samples, self->inputs.labels);
}

static juml_status fit_from_file(rig *self)
{
    JUML_TRY(open_inputs(self));
    return juml_fit(self->estimator, self->inputs.samples, self->inputs.labels);
}

static juml_status answer_with(rig *self, const juml_estimator *estimator)
{
    juml_answers answers;
    JUML_TRY(juml_answers_take(estimator, false, self->inputs, &answers));
    juml_answers_compare(self->subject, &answers, &self->answers, self->occasion);
    return JUML_OK;
}

static juml_status predict(rig *self)
{
    JUML_TRY(juml_subject_wrap_equally(self->subject, self->context, &self->inputs));
    return answer_with(self, self->estimator);
}

static juml_status predict_from_file(rig *self)
{
    JUML_TRY(open_inputs(self));
    return answer_with(self, self->estimator);
}

static juml_status save_output(rig *self)
{
    const juml_algorithm *algorithm = self->subject->algorithm;
    juml_dataset *output = NULL;
    JUML_TRY(juml_subject_wrap_equally(self->subject, self->context, &self->inputs));
    if (!algorithm->predict && !algorithm->transform)
        return juml_dataset_save(self->inputs.samples, self->output_path, NULL);
    JUML_TRY(
        (algorithm->predict ? juml_predict : juml_transform)(self->estimator, self->inputs.samples, &output));
    const juml_status status = juml_dataset_save(output, self->output_path, NULL);
    juml_dataset_destroy(output);
    return status;
}

static juml_status save_model(rig *self)
{
    return juml_estimator_save(self->estimator, self->model_path);
}

static juml_status load_model(rig *self)
{
    juml_estimator *loaded = NULL;
    const juml_status status = juml_estimator_load(self->context, self->model_path, &loaded);
    assert_true(status == JUML_OK ? juml_estimator_digest(loaded) == self->answers.model : !loaded);
    juml_estimator_destroy(loaded);
    return status;
}

static void require(const rig *self, bool condition, const char *complaint)
{
    if (!condition)
        juml_test_abort("%s: %s %s; the last error here: %s", self->subject->algorithm->name, complaint,
                        self->occasion, juml_last_error());
}

static void require_agreement(const rig *self, juml_status status)
{
    char mine[1024] = "";
    char first[sizeof mine];
    (void)snprintf(mine, sizeof mine, "%d %s", (int)status, status == JUML_OK ? "" : juml_last_error());
    memcpy(first, mine, sizeof mine);
    MPI_Bcast(first, sizeof first, MPI_CHAR, 0, MPI_COMM_WORLD);
    require(self, strcmp(mine, first) == 0, "the status or the message differs from rank 0's");
}

static glob_t find(const char *pattern)
{
    glob_t found = {0};
    const int code = glob(pattern, GLOB_PERIOD, NULL, &found);
    assert_true(code == 0 || code == GLOB_NOMATCH);
    return found;
}

/* Changes with the number of files, hidden ones too, and with the contents of those that stages write. */
static uint64_t survey_folder(const rig *self)
{
    glob_t found = find(juml_test_path("*"));
    const uint64_t files = found.gl_pathc;
    globfree(&found);
    return files + juml_test_hash_file(self->model_path) + juml_test_hash_file(self->output_path);
}

static bool holds_a_file_open(void)
{
    char folder[PATH_MAX];
    assert_non_null(realpath(juml_test_path(""), folder));
    glob_t descriptors = find("/proc/self/fd/*");
    bool open = false;
    for (size_t i = 0; i < descriptors.gl_pathc; i++) {
        char target[PATH_MAX] = "";
        open |= readlink(descriptors.gl_pathv[i], target, sizeof target - 1) > 0 && strstr(target, folder);
    }
    globfree(&descriptors);
    return open;
}

/* False if the stage was over before the fault could strike. A stage may also succeed in spite of it. */
static bool attempt(rig *self, stage *run, juml_fault fault, int victim, int64_t n)
{
    const bool is_victim = juml_context_rank(self->context) == victim;
    const bool watches_folder = juml_context_rank(self->context) == 0;
    const uint64_t folder = watches_folder ? survey_folder(self) : 0;

    juml_inject_fault(fault, is_victim ? n : 0);
    const juml_status status = run(self);
    int struck = juml_inject_fault(fault, 0) == 0;
    require_agreement(self, status);
    MPI_Bcast(&struck, 1, MPI_INT, victim, MPI_COMM_WORLD);
    juml_inputs_destroy(&self->inputs);

    const juml_status symptom = fault == JUML_FAULT_READ ? JUML_ERROR_FILE : JUML_ERROR_MEMORY;
    require(self, status == JUML_OK || (struck && status == symptom), "the status does not match the fault");
    require(self, juml_estimator_digest(self->estimator) == self->answers.model, "the model changed");
    if (status != JUML_OK && watches_folder)
        require(self, survey_folder(self) == folder, "a file was changed or left behind");
    return struck;
}

static void sweep_on(rig *self, stage *run, const char *task, juml_fault fault, int victim)
{
    int64_t n = 0;
    do {
        (void)snprintf(self->occasion, sizeof self->occasion, "when %s %lld of %s fails on rank %d",
                       fault == JUML_FAULT_READ ? "read" : "allocation", (long long)++n, task, victim);
        juml_test_note(self->occasion);
    } while (attempt(self, run, fault, victim, n));
    require(self, !holds_a_file_open(), "a file was left open before or");
    juml_test_note("");
}

/* The first rank has duties that the others lack, and the last stands for the rest. */
static void sweep(rig *self, stage *run, const char *task, juml_fault fault)
{
    sweep_on(self, run, task, fault, 0);
    if (juml_context_ranks(self->context) > 1)
        sweep_on(self, run, task, fault, juml_context_ranks(self->context) - 1);
}

static void set_up(rig *self)
{
    juml_assert_ok(juml_subject_create(self->subject, self->context, &self->estimator));
    juml_assert_ok(fit(self));
    juml_assert_ok(juml_answers_take(self->estimator, false, self->inputs, &self->answers));
    juml_assert_ok(juml_dataset_save(self->inputs.samples, self->data_path, "samples"));
    if (self->inputs.labels)
        juml_assert_ok(juml_dataset_save(self->inputs.labels, self->data_path, "labels"));
    juml_assert_ok(juml_dataset_save(self->inputs.samples, self->output_path, NULL));
    juml_assert_ok(save_model(self));
    juml_inputs_destroy(&self->inputs);
}

/* A program that hides its symbols from the library would pass every sweep without a single failure. */
static void require_hooks(void)
{
    juml_inject_fault(JUML_FAULT_ALLOCATION, 1);
    free(juml_allocate(1, 1));
    if (juml_inject_fault(JUML_FAULT_ALLOCATION, 0) > 0)
        juml_test_abort("faults do not reach the library; let the program export juml_test_fails_*");
}

void juml_conformance_faults(juml_context *context, const char *algorithm, const char *const *settings)
{
    require_hooks();
    juml_subject subject = juml_subject_make(algorithm, settings, JUML_FLOAT32, JUML_ROWS_FOR_FAULTS);
    rig self = {.subject = &subject,
                .context = context,
                .data_path = juml_test_path("data.h5"),
                .model_path = juml_test_path("model.h5"),
                .output_path = juml_test_path("output.h5")};
    set_up(&self);
    sweep(&self, read_inputs, "opening", JUML_FAULT_ALLOCATION);
    sweep(&self, create, "making the estimator", JUML_FAULT_ALLOCATION);
    sweep(&self, fit, "the fit", JUML_FAULT_ALLOCATION);
    sweep(&self, fit_from_file, "the fit", JUML_FAULT_READ);
    sweep(&self, predict, "using the model", JUML_FAULT_ALLOCATION);
    sweep(&self, predict_from_file, "using the model", JUML_FAULT_READ);
    sweep(&self, save_output, "saving the output", JUML_FAULT_ALLOCATION);
    sweep(&self, save_model, "saving the model", JUML_FAULT_ALLOCATION);
    sweep(&self, load_model, "loading the model", JUML_FAULT_ALLOCATION);
    sweep(&self, load_model, "loading the model", JUML_FAULT_READ);
    juml_estimator_destroy(self.estimator);
    juml_subject_free(&subject);
}

/* The first half of the conformance suite: however a job is run, it gives the answers of one rank alone. */
#include "conformance.h"
#include "testing.h"

#include <math.h>
#include <stdio.h>

typedef struct job {
    juml_inputs inputs;
    juml_estimator *estimator;
    bool is_loaded;
} job;

typedef struct reference {
    const juml_subject *subject;
    juml_answers answers;
    uint64_t file;
} reference;

static job fit_on(const juml_subject *subject, juml_context *context, juml_inputs inputs)
{
    job self = {.inputs = inputs};
    juml_assert_ok(juml_subject_create(subject, context, &self.estimator));
    juml_assert_ok(juml_fit(self.estimator, inputs.samples, inputs.labels));
    return self;
}

static void replace_with_loaded(job *self, const char *path)
{
    juml_estimator_destroy(self->estimator);
    juml_assert_ok(juml_estimator_load(juml_dataset_context(self->inputs.samples), path, &self->estimator));
    self->is_loaded = true;
}

static job fit_on_equal_shares(const juml_subject *subject, juml_context *context)
{
    juml_inputs inputs = {0};
    juml_assert_ok(juml_subject_wrap_equally(subject, context, &inputs));
    return fit_on(subject, context, inputs);
}

static void finish(job *self)
{
    juml_estimator_destroy(self->estimator);
    juml_inputs_destroy(&self->inputs);
}

static void expect(const reference *alone, job self, const char *occasion)
{
    juml_answers answers;
    juml_assert_ok(juml_answers_take(self.estimator, self.is_loaded, self.inputs, &answers));
    juml_answers_compare(alone->subject, &answers, &alone->answers, occasion);
}

static void expect_and_finish(const reference *alone, job self, const char *occasion)
{
    expect(alone, self, occasion);
    finish(&self);
}

static reference work_alone(const juml_subject *subject, const juml_context *world)
{
    char name[32];
    (void)snprintf(name, sizeof name, "alone-%d.h5", juml_context_rank(world));
    const char *path = juml_test_path(name);
    juml_context *context = NULL;
    juml_assert_ok(juml_context_create(juml_context_backend(world), MPI_COMM_SELF, &context));
    juml_assert_ok(juml_context_set_threads(context, 1));

    reference alone = {.subject = subject};
    job self = fit_on_equal_shares(subject, context);
    juml_assert_ok(juml_answers_take(self.estimator, false, self.inputs, &alone.answers));
    juml_assert_ok(juml_estimator_save(self.estimator, path));
    alone.file = juml_test_hash_file(path);
    finish(&self);
    juml_context_destroy(context);
    return alone;
}

static void check_threads(const reference *alone, juml_context *context)
{
    juml_assert_ok(juml_context_set_threads(context, 1));
    expect_and_finish(alone, fit_on_equal_shares(alone->subject, context), "with the number of ranks");
    juml_assert_ok(juml_context_set_threads(context, 3 - juml_context_rank(context) % 2));
    expect_and_finish(alone, fit_on_equal_shares(alone->subject, context), "with the number of threads");
    juml_assert_ok(juml_context_set_threads(context, 0));
}

/* Each gives the first row of a rank. */
typedef int64_t partition(int64_t rows, int64_t rank, int64_t ranks);

static int64_t growing_shares(int64_t rows, int64_t rank, int64_t ranks)
{
    return rows * rank * rank * rank / (ranks * ranks * ranks);
}

static int64_t odd_ranks_only(int64_t rows, int64_t rank, int64_t ranks)
{
    return rank == ranks ? rows : rows * (rank / 2) / (ranks > 1 ? ranks / 2 : 1);
}

static void check_partition(const reference *alone, juml_context *context, partition *first_row,
                            const char *occasion)
{
    const juml_subject *subject = alone->subject;
    const int rank = juml_context_rank(context);
    const int ranks = juml_context_ranks(context);
    juml_inputs inputs = {0};
    juml_assert_ok(juml_subject_wrap(subject, context, first_row(subject->rows, rank, ranks),
                                     first_row(subject->rows, rank + 1, ranks), &inputs));
    expect_and_finish(alone, fit_on(subject, context, inputs), occasion);
}

/* Rank 0 goes straight to a barrier, so a call on MPI_COMM_WORLD would mismatch or hang. The others work in
 * reverse order, so that their ranks in the world are of no use either. */
static void check_subcommunicator(const reference *alone, const juml_context *world)
{
    const int rank = juml_context_rank(world);
    MPI_Comm others = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank == 0 ? MPI_UNDEFINED : 0, -rank, &others);
    if (others != MPI_COMM_NULL) {
        juml_context *context = NULL;
        juml_assert_ok(juml_context_create(juml_context_backend(world), others, &context));
        job self = fit_on_equal_shares(alone->subject, context);
        juml_assert_ok(juml_estimator_save(self.estimator, juml_test_path("others.h5")));
        replace_with_loaded(&self, juml_test_path("others.h5"));
        expect_and_finish(alone, self, "on a sub-communicator");
        juml_context_destroy(context);
        MPI_Comm_free(&others);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void save_and_compare(const reference *alone, const juml_estimator *estimator, const char *path,
                             const char *occasion)
{
    juml_assert_ok(juml_estimator_save(estimator, path));
    if (juml_test_hash_file(path) != alone->file)
        juml_test_abort("%s: the model file changed %s", alone->subject->algorithm->name, occasion);
}

static void check_files(const reference *alone, juml_context *context)
{
    job self = fit_on_equal_shares(alone->subject, context);
    save_and_compare(alone, self.estimator, juml_test_path("model.h5"), "with the number of ranks");
    replace_with_loaded(&self, juml_test_path("model.h5"));
    expect(alone, self, "on loading");
    save_and_compare(alone, self.estimator, juml_test_path("copy.h5"), "on loading");
    juml_assert_ok(juml_fit(self.estimator, self.inputs.samples, self.inputs.labels));
    self.is_loaded = false;
    expect_and_finish(alone, self, "on fitting a loaded estimator again");
}

static bool never_go_on(void *user, const char *task, int64_t done, int64_t total)
{
    (void)user, (void)task, (void)done, (void)total;
    return false;
}

/* The last rank stops the fit after every step, and a new estimator goes on, with the rows divided another
 * way. */
static void check_checkpoints(const reference *alone, juml_context *context)
{
    const juml_subject *subject = alone->subject;
    const int rank = juml_context_rank(context), ranks = juml_context_ranks(context);
    const char *path = juml_test_path("fit.ckpt");
    if (!subject->algorithm->step || (!subject->algorithm->resume && subject->algorithm->self_size > 0))
        return;
    juml_context_on_progress(context, rank == ranks - 1 ? never_go_on : NULL, NULL);
    bool is_done = false;
    for (int64_t runs = 0, steps = 0; !is_done; runs++) {
        partition *first_row = runs % 2 ? growing_shares : odd_ranks_only;
        job self = {0};
        juml_assert_ok(juml_subject_wrap(subject, context, first_row(subject->rows, rank, ranks),
                                         first_row(subject->rows, rank + 1, ranks), &self.inputs));
        juml_assert_ok(juml_subject_create(subject, context, &self.estimator));
        juml_assert_ok(juml_estimator_set_checkpoint(self.estimator, path, INFINITY, &steps, &is_done));
        assert_int_equal(steps, runs);
        const juml_status status = juml_fit(self.estimator, self.inputs.samples, self.inputs.labels);
        juml_assert_ok(status == JUML_STOPPED && !is_done ? JUML_OK : status);
        if (status == JUML_OK)
            expect(alone, self, "on going on from checkpoints");
        finish(&self);
    }
    juml_context_on_progress(context, NULL, NULL);
    if (rank == 0)
        assert_int_equal(remove(path), 0);
}

static void spoil_last_value(juml_subject *subject)
{
    const int64_t last = subject->rows * subject->columns - 1;
    if (subject->type == JUML_FLOAT32)
        ((float *)subject->samples)[last] = NAN;
    else
        ((double *)subject->samples)[last] = NAN;
}

static void check_failed_fit(const reference *alone, juml_context *context)
{
    const juml_subject *subject = alone->subject;
    juml_subject spoilt = juml_subject_make(subject->algorithm->name, NULL, subject->type, 100);
    spoil_last_value(&spoilt);
    juml_inputs inputs = {0};
    juml_assert_ok(juml_subject_wrap_equally(&spoilt, context, &inputs));

    const job self = fit_on_equal_shares(subject, context);
    juml_assert_fails(juml_fit(self.estimator, inputs.samples, inputs.labels), JUML_ERROR_DATA, "row 99");
    expect_and_finish(alone, self, "after a fit that failed");
    juml_inputs_destroy(&inputs);
    juml_subject_free(&spoilt);
}

static void check_answers(juml_context *context, const char *algorithm, const char *const *settings,
                          juml_type type)
{
    juml_subject subject = juml_subject_make(algorithm, settings, type, JUML_ROWS_FOR_ANSWERS);
    const reference alone = work_alone(&subject, context);
    check_threads(&alone, context);
    check_partition(&alone, context, growing_shares, "with uneven shares");
    check_partition(&alone, context, odd_ranks_only, "with ranks that have no rows");
    check_subcommunicator(&alone, context);
    check_files(&alone, context);
    check_checkpoints(&alone, context);
    check_failed_fit(&alone, context);
    juml_subject_free(&subject);
}

/* Faults strike only the first and the last rank, so further ranks would add nothing but time. */
enum { MOST_RANKS_FOR_FAULTS = 4 };

void juml_conformance_answers(juml_context *context, const char *algorithm, const char *const *settings)
{
    check_answers(context, algorithm, settings, JUML_FLOAT64);
    check_answers(context, algorithm, settings, JUML_FLOAT32);
}

void juml_test_conformance(juml_context *context, const char *algorithm, const char *const *settings)
{
    juml_conformance_answers(context, algorithm, settings);
    if (juml_context_ranks(context) <= MOST_RANKS_FOR_FAULTS)
        juml_conformance_faults(context, algorithm, settings);
}

/* Times a fit, for bench/scaling.py:  scaling ROUNDS ESTIMATOR SAMPLES COLUMNS LABELS [NAME=VALUE]...
 *
 * The simulator cannot run HDF5, so the samples are a file of bare float32 and the labels one of int32, or -.
 */
#include <juml/juml.h>

#include "base/integers.h"
#include "base/memory.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { ROUNDS = 1, ESTIMATOR, SAMPLES, COLUMNS, LABELS, PARAMETERS };

#ifdef JUML_SIMULATED
/* SimGrid 3.32 leaves its clock of computation running in this call, and would charge a rank for the work
 * that the others do meanwhile. */
int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *copy)
{
    smpi_bench_end();
    const int code = PMPI_Comm_dup(comm, copy);
    smpi_bench_begin();
    return code;
}
#endif

typedef struct share {
    char *values;
    int64_t rows;
    juml_dataset *dataset;
} share;

typedef struct job {
    juml_context *context;
    juml_estimator *estimator;
    share samples, labels;
} job;

static juml_status read_share(juml_context *context, const char *path, int64_t row_size, share *mine)
{
    struct stat facts;
    if (row_size < 1 || stat(path, &facts) != 0)
        return juml_fail(JUML_ERROR_FILE, "%s has no rows", path);
    const int rank = juml_context_rank(context), ranks = juml_context_ranks(context);
    const int64_t first = juml_cut(facts.st_size / row_size, ranks, rank);
    mine->rows = juml_cut(facts.st_size / row_size, ranks, rank + 1) - first;
    JUML_TRY(JUML_NEW(mine->values, mine->rows * row_size));
    FILE *file = fopen(path, "re");
    const bool is_read =
        file && fseek(file, first * row_size, SEEK_SET) == 0 &&
        (int64_t)fread(mine->values, (size_t)row_size, (size_t)mine->rows, file) == mine->rows;
    if (file)
        (void)fclose(file);
    return is_read ? JUML_OK : juml_fail(JUML_ERROR_FILE, "cannot read %s", path);
}

static juml_status prepare(job *self, char **words)
{
    const int64_t columns = strtol(words[COLUMNS], NULL, 10);
    JUML_TRY(read_share(self->context, words[SAMPLES], columns * (int64_t)sizeof(float), &self->samples));
    JUML_TRY(juml_dataset_wrap(self->context, self->samples.values, JUML_FLOAT32, self->samples.rows, columns,
                               &self->samples.dataset));
    if (strcmp(words[LABELS], "-") != 0) {
        JUML_TRY(read_share(self->context, words[LABELS], sizeof(int32_t), &self->labels));
        JUML_TRY(juml_dataset_wrap(self->context, self->labels.values, JUML_INT32, self->labels.rows, 1,
                                   &self->labels.dataset));
    }
    JUML_TRY(juml_estimator_create(self->context, words[ESTIMATOR], &self->estimator));
    for (char **word = words + PARAMETERS; *word; word++) {
        const char *name = strsep(word, "=");
        JUML_TRY(juml_estimator_set(self->estimator, name, *word));
    }
    return JUML_OK;
}

typedef struct laps {
    const char *estimator;
    int64_t done;
    double began, best;
} laps;

/* The ranks agree after every step, so one rank's clock serves. A fit's first step has no known start. */
static bool time_step(void *user, const char *task, int64_t done, int64_t total)
{
    (void)total;
    laps *steps = user;
    if (strcmp(task, steps->estimator) != 0 || done == steps->done)
        return true;
    const double now = MPI_Wtime();
    if (done > 1)
        steps->best = fmin(steps->best, now - steps->began);
    steps->began = now;
    steps->done = done;
    return true;
}

/* The best of the rounds, each from when all ranks begin until the last has ended, and the best step. */
static juml_status time_fits(const job *self, int64_t rounds)
{
    laps steps = {juml_algorithm_name(juml_estimator_algorithm(self->estimator)), .best = DBL_MAX};
    juml_context_on_progress(self->context, time_step, &steps);
    double best = INFINITY;
    for (int64_t round = 0; round < rounds; round++) {
        JUML_TRY(juml_context_agree(self->context, JUML_OK));
        double seconds = -MPI_Wtime();
        JUML_TRY(juml_fit(self->estimator, self->samples.dataset, self->labels.dataset));
        seconds += MPI_Wtime();
        MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        best = fmin(best, seconds);
    }
    juml_context_on_progress(self->context, NULL, NULL);
    if (juml_context_rank(self->context) == 0)
        printf("{\"seconds\": %.6g, \"step_seconds\": %.6g, \"digest\": \"%016" PRIx64 "\"}\n", best,
               steps.best, juml_estimator_digest(self->estimator));
    return JUML_OK;
}

/* For 0 rounds: rank 0's phases of one fit. That is slower, since the simulator charges for the clock. */
static juml_status print_profile(const job *self)
{
    juml_context_start_profile(self->context);
    JUML_TRY(juml_fit(self->estimator, self->samples.dataset, self->labels.dataset));
    const juml_cost *cost = NULL;
    for (int i = 0; juml_context_rank(self->context) == 0 && (cost = juml_context_cost(self->context, i));
         i++)
        if (cost->sent.messages > 0 || cost->seconds > 0)
            printf("%-16s %8.3f ms, %8.3f waiting, %6" PRId64 " messages, %9" PRId64 " bytes\n", cost->phase,
                   cost->seconds * 1e3, cost->waiting * 1e3, cost->sent.messages, cost->sent.bytes);
    return JUML_OK;
}

static juml_status run(job *self, int count, char **words)
{
    if (count < PARAMETERS)
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "usage: ROUNDS ESTIMATOR SAMPLES COLUMNS LABELS [NAME=VALUE]...");
    JUML_TRY(juml_context_create(JUML_BACKEND_CPU, MPI_COMM_WORLD, &self->context));
    JUML_TRY(juml_context_agree(self->context, prepare(self, words)));
    const int64_t rounds = strtol(words[ROUNDS], NULL, 10);
    return rounds > 0 ? time_fits(self, rounds) : print_profile(self);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    job self = {0};
    const juml_status status = run(&self, argc, argv);
    if (status != JUML_OK)
        (void)fprintf(stderr, "%s\n", juml_last_error());
    juml_estimator_destroy(self.estimator);
    juml_dataset_destroy(self.samples.dataset);
    juml_dataset_destroy(self.labels.dataset);
    juml_context_destroy(self.context);
    free(self.samples.values);
    free(self.labels.values);
    MPI_Finalize();
    return status != JUML_OK;
}

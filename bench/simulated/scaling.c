/* Times a fit, for bench/scaling.py:  scaling ROUNDS ESTIMATOR SAMPLES COLUMNS LABELS [NAME=VALUE]...
 *
 * The simulator cannot run HDF5, so the samples are a file of bare float32 and the labels one of int32, or -.
 */
#include <juml/juml.h>

#include "base/integers.h"
#include "base/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { ROUNDS = 1, ESTIMATOR, SAMPLES, COLUMNS, LABELS, PARAMETERS };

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
    const bool is_read = file && fseek(file, first * row_size, SEEK_SET) == 0 &&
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

/* The best of the rounds, each from when all ranks begin until the last has ended. */
static juml_status time_fits(const job *self, int64_t rounds)
{
    double best = INFINITY;
    for (int64_t round = 0; round < rounds; round++) {
        JUML_TRY(juml_context_agree(self->context, JUML_OK));
        double seconds = -MPI_Wtime();
        JUML_TRY(juml_fit(self->estimator, self->samples.dataset, self->labels.dataset));
        seconds += MPI_Wtime();
        MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        best = fmin(best, seconds);
    }
    if (juml_context_rank(self->context) == 0)
        printf("{\"seconds\": %.6g, \"digest\": \"%016" PRIx64 "\"}\n", best,
               juml_estimator_digest(self->estimator));
    return JUML_OK;
}

static juml_status run(job *self, int count, char **words)
{
    if (count < PARAMETERS)
        return juml_fail(JUML_ERROR_ARGUMENT, "usage: ROUNDS ESTIMATOR SAMPLES COLUMNS LABELS [NAME=VALUE]...");
    JUML_TRY(juml_context_create(JUML_BACKEND_CPU, MPI_COMM_WORLD, &self->context));
    JUML_TRY(juml_context_agree(self->context, prepare(self, words)));
    return time_fits(self, strtol(words[ROUNDS], NULL, 10));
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

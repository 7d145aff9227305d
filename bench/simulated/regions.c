/* DBSCAN on points at random in a cube, with or without JUML_TOPOLOGY: its seconds and its digest.
 *
 *     regions POINTS_OF_A_RANK EPS */
#include <juml/juml.h>
#include <juml/memory.h>
#include <juml/random.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { COLUMNS = 3 };

typedef struct run {
    juml_context *context;
    double *points;
    juml_dataset *samples;
    juml_estimator *dbscan;
} run;

static juml_status measure(run *self, int64_t rows, const char *eps)
{
    JUML_TRY(juml_context_create(JUML_BACKEND_CPU, MPI_COMM_WORLD, &self->context));
    const int rank = juml_context_rank(self->context);
    JUML_TRY(JUML_NEW(self->points, rows * COLUMNS));
    for (int64_t i = 0; i < rows * COLUMNS; i++)
        self->points[i] = juml_random_real(0, (uint64_t)rank, (uint64_t)i);
    JUML_TRY(juml_dataset_wrap(self->context, self->points, JUML_FLOAT64, rows, COLUMNS, &self->samples));
    JUML_TRY(juml_estimator_create(self->context, "dbscan", &self->dbscan));
    JUML_TRY(juml_estimator_set(self->dbscan, "eps", eps));
    const double start = MPI_Wtime();
    JUML_TRY(juml_fit(self->dbscan, self->samples, NULL));
    if (rank == 0)
        printf("%.6g %016" PRIx64 "\n", MPI_Wtime() - start, juml_estimator_digest(self->dbscan));
    return JUML_OK;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    run self = {0};
    const juml_status status = argc == 3 ? measure(&self, strtoll(argv[1], NULL, 10), argv[2])
                                         : juml_fail(JUML_ERROR_ARGUMENT, "usage: regions POINTS EPS");
    if (status != JUML_OK)
        (void)fprintf(stderr, "%s\n", juml_last_error());
    juml_estimator_destroy(self.dbscan);
    juml_dataset_destroy(self.samples);
    juml_context_destroy(self.context);
    free(self.points);
    MPI_Finalize();
    return status != JUML_OK;
}

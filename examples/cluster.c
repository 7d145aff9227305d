/* Clusters the rows of a file and saves their labels: cluster INPUT K OUTPUT. Run it alone or under mpirun.
 */
#include <juml/juml.h>

#include <stdio.h>

typedef struct job {
    juml_context *context;
    juml_dataset *samples, *labels;
    juml_estimator *kmeans;
} job;

static juml_status cluster(job *my, const char *input, const char *k, const char *output)
{
    JUML_TRY(juml_context_create(JUML_BACKEND_CPU, MPI_COMM_WORLD, &my->context));
    JUML_TRY(juml_dataset_open(my->context, input, NULL, &my->samples));
    JUML_TRY(juml_estimator_create(my->context, "kmeans", &my->kmeans));
    JUML_TRY(juml_estimator_set(my->kmeans, "n_clusters", k));
    JUML_TRY(juml_fit(my->kmeans, my->samples, NULL));
    JUML_TRY(juml_predict(my->kmeans, my->samples, &my->labels));
    return juml_dataset_save(my->labels, output, "labels");
}

int main(int argc, char **argv)
{
    job my = {0};
    const juml_status status = argc == 4 ? cluster(&my, argv[1], argv[2], argv[3])
                                         : juml_fail(JUML_ERROR_ARGUMENT, "usage: cluster INPUT K OUTPUT");
    if (status != JUML_OK && (!my.context || juml_context_rank(my.context) == 0))
        (void)fprintf(stderr, "%s\n", juml_last_error());
    juml_dataset_destroy(my.labels);
    juml_dataset_destroy(my.samples);
    juml_estimator_destroy(my.kmeans);
    juml_context_destroy(my.context);
    return status != JUML_OK;
}

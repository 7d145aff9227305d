/* Fits Gaussian naive Bayes to one HDF5 file and scores it on another: classify TRAIN TEST. Each file holds
 * the datasets "samples" and "labels". Run it alone or under mpirun. */
#include <juml/juml.h>

#include <stdio.h>

typedef struct job {
    juml_context *context;
    juml_estimator *gnb;
    juml_dataset *samples, *labels, *test_samples, *test_labels;
    double accuracy;
} job;

static juml_status classify(job *my, const char *train, const char *test)
{
    /* A back end and a communicator are all the parallel code there is. */
    JUML_TRY(juml_context_create(JUML_BACKEND_CPU, MPI_COMM_WORLD, &my->context));
    JUML_TRY(juml_estimator_create(my->context, "gnb", &my->gnb));

    /* Opening reads only the shapes. Each rank reads its own rows when the fit asks for them. */
    JUML_TRY(juml_dataset_open(my->context, train, "samples", &my->samples));
    JUML_TRY(juml_dataset_open(my->context, train, "labels", &my->labels));
    JUML_TRY(juml_fit(my->gnb, my->samples, my->labels));

    JUML_TRY(juml_dataset_open(my->context, test, "samples", &my->test_samples));
    JUML_TRY(juml_dataset_open(my->context, test, "labels", &my->test_labels));
    return juml_score(my->gnb, my->test_samples, my->test_labels, &my->accuracy);
}

int main(int argc, char **argv)
{
    job my = {0};
    const juml_status status = argc == 3 ? classify(&my, argv[1], argv[2])
                                         : juml_fail(JUML_ERROR_ARGUMENT, "usage: classify TRAIN TEST");
    if (!my.context || juml_context_rank(my.context) == 0) {
        if (status == JUML_OK)
            printf("accuracy %.4f\n", my.accuracy);
        else
            (void)fprintf(stderr, "%s\n", juml_last_error());
    }
    juml_dataset_destroy(my.test_labels);
    juml_dataset_destroy(my.test_samples);
    juml_dataset_destroy(my.labels);
    juml_dataset_destroy(my.samples);
    juml_estimator_destroy(my.gnb);
    juml_context_destroy(my.context);
    return status != JUML_OK;
}

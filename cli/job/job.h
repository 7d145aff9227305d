/* One run of a command. The job owns every handle, so a command may return at any failure.
 *
 * A command goes through the same stages in the same order, so that a mistake is found before any long work:
 * it lists its inputs, checks its outputs, opens the inputs, computes, writes, and fills in its report. */
#ifndef JUML_CLI_JOB_H
#define JUML_CLI_JOB_H

#include "job/address.h"
#include "usage/options.h"

#include <juml/juml.h>

#include <jansson.h>

typedef enum role {
    ROLE_SAMPLES,
    ROLE_LABELS,
    ROLE_WEIGHTS,
    ROLE_GROUPS,
    ROLE_CONDITION,
    ROLE_PARAMETER
} role;

/* One DATA. */
typedef struct part {
    address address; /* once it is open, with the names that the library chose */
    bool is_guess;   /* a bare word, taken for a name since it is no file */
    int64_t rows;    /* -1 if it was opened as part of the cloud */
} part;

/* The parts that make one dataset. */
typedef struct input {
    struct input *next;
    role role;
    const char *detail; /* a condition such as "!=2", or a parameter's name */
    part *parts;
    int count;
    juml_dataset *dataset;
} input;

/* In the order of writing: the largest first, since a full disk should stop the first write. */
typedef enum output_id {
    OUTPUT_PROBABILITIES,
    OUTPUT_RESULT,
    OUTPUT_CORE,
    OUTPUT_SUMMARY,
    OUTPUT_PICTURE,
    OUTPUT_MODEL,
    OUTPUT_REPORT,
    OUTPUT_TRAFFIC, /* profile.c writes it, once the command has ended */
    OUTPUT_COUNT
} output_id;

typedef struct output {
    address address; /* the path is NULL if the output is not wanted */
    bool is_whole;   /* it takes the whole file, not one dataset of it */
    bool is_cloud;   /* it is a copy of the job's cloud, and the names are those of a new dimension */
    bool replaces;
    juml_dataset *dataset;
} output;

typedef struct job {
    arguments arguments;
    options options;
    juml_context *context;
    juml_estimator *estimator;
    input *inputs;     /* a list that starts with the samples */
    juml_cloud *cloud; /* of the samples' first `cloud_paths` parts; NULL if they are no point clouds */
    int cloud_paths;
    output outputs[OUTPUT_COUNT];
    bool was_fitted; /* its checkpoint has the last step already */
    juml_search *search;
    juml_dataset *folds;
    juml_dataset *judged; /* the predictions that the report's scores are of, if not the result */
    json_t *report;       /* NULL on the ranks that do not print */
} job;

/* COLLECTIVE. Loads the command's MODEL. */
juml_status job_load_model(job *self);

juml_kind job_kind(const job *self);

bool job_is_supervised(const job *self);

/* Fails unless --labels is given for a classifier or regressor, and else only if clusters are to be `judged`.
 */
juml_status job_check_labels(const job *self, bool judged);

/* Passes on the outcome of applying a model, with advice if the samples have another number of features. */
juml_status job_advise(const job *self, juml_status status);

/* COLLECTIVE. Makes OUTPUT_RESULT: classes, clusters or transformed samples, and its name in an HDF5 file. */
juml_status job_apply_model(job *self);
const char *job_result_name(const job *self);

/* COLLECTIVE. */
void job_end(job *self);

#endif

#include "job/clusters.h"
#include "job/inputs.h"
#include "job/outputs.h"
#include "report/report.h"

static juml_status predict(job *self)
{
    const bool wants_result = argument(&self->arguments, FLAG_OUTPUT) || clusters_wanted(self);
    const bool wants_probabilities = argument(&self->arguments, FLAG_PROBABILITIES) != NULL;
    if (!wants_result && !wants_probabilities)
        return juml_fail(JUML_ERROR_ARGUMENT, "predict needs --output, as in --output labels.csv");
    JUML_TRY(inputs_list(self));
    JUML_TRY(job_load_model(self));
    JUML_TRY(clusters_check_estimator(self));
    JUML_TRY(outputs_check(self, job_result_name(self)));
    JUML_TRY(inputs_open(self));
    JUML_TRY(outputs_check_shapes(self));
    JUML_TRY(clusters_check_samples(self));

    if (wants_probabilities)
        JUML_TRY(job_advise(self, juml_predict_proba(self->estimator, inputs_dataset(self, ROLE_SAMPLES),
                                                     &self->outputs[OUTPUT_PROBABILITIES].dataset)));
    if (wants_result)
        JUML_TRY(job_advise(self, job_apply_model(self)));
    JUML_TRY(clusters_summarise(self));
    int64_t rows = 0; /* counting the samples would take another pass over them */
    JUML_TRY(juml_dataset_count(self->outputs[wants_result ? OUTPUT_RESULT : OUTPUT_PROBABILITIES].dataset,
                                &rows));
    report_samples(self, rows);
    return outputs_write(self);
}

const command predict_command = {
    .name = "predict",
    .usage = "MODEL DATA... --output DATA [--probabilities DATA]",
    .summary = "Write the cluster, the prediction or the scaled values of each row.",
    .subject = SUBJECT_MODEL,
    .flags = FLAG_LIST(FLAG_OUTPUT, FLAG_PROBABILITIES, CLUSTER_FLAGS),
    .run = predict,
};

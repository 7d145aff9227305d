/* What can be made of clusters besides their labels: --summary and --picture. */
#ifndef JUML_CLI_CLUSTERS_H
#define JUML_CLI_CLUSTERS_H

#include "job/job.h"

#define CLUSTER_FLAGS FLAG_SUMMARY, FLAG_PICTURE

/* Whether the labels are needed for either. */
bool clusters_wanted(const job *self);

/* Fail unless the estimator, and once they are open the samples, suit what is wanted. */
juml_status clusters_check_estimator(const job *self);
juml_status clusters_check_samples(const job *self);

/* COLLECTIVE. Makes OUTPUT_SUMMARY from OUTPUT_RESULT, if it is wanted. */
juml_status clusters_summarise(job *self);

#endif

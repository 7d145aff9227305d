/* From the DATA on a command line to datasets: inputs_list.c finds them, and inputs_open.c opens them. */
#ifndef JUML_CLI_INPUTS_H
#define JUML_CLI_INPUTS_H

#include "job/job.h"

/* COLLECTIVE. Lists the samples, labels, weights and conditions. It reads nothing but the headers of a cloud.
 */
juml_status inputs_list(job *self);

/* How many of the samples' files hold different rows. Stacked ones do not, so the first stands for all. */
int inputs_row_parts(const job *self);

/* Adds the DATA that holds a parameter's numbers, at the end of the list. */
juml_status inputs_list_parameter(job *self, const char *parameter, const char *text);

/* COLLECTIVE. Opens all that is listed, and narrows the samples. */
juml_status inputs_open(job *self);

/* COLLECTIVE. Replaces the samples or the labels with a view that follows --where and --weights. */
juml_status inputs_narrow(job *self, role narrowed);

/* NULL if there is none. */
juml_dataset *inputs_dataset(const job *self, role wanted);

#endif

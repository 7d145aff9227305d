/* The readable form of a report. It prints the parts that the report has, and cuts long lists short. */
#ifndef JUML_CLI_SUMMARY_H
#define JUML_CLI_SUMMARY_H

#include <jansson.h>

void summary_print(json_t *report);

#endif

/* Fills the charts with measurements, the most telling first, until the time is up. */
#ifndef JUML_MACHINE_TUNER_SURVEY_H
#define JUML_MACHINE_TUNER_SURVEY_H

#include "machine/tuner/chart.h"

#include <juml/tune.h>

enum { JUML_MOST_CHARTS = JUML_COLLECTIVES + 4 };

typedef struct juml_survey {
    juml_context *context;
    juml_tune_options options;
    bool skips_dense; /* the all-to-all, whose ranks^2 flows a simulator cannot follow */
    double start;
    juml_links links;
    juml_row rows[JUML_MOST_ROWS];
    int row_count;
    juml_chart charts[JUML_MOST_CHARTS]; /* ours, and then Open MPI's */
    int chart_count;
} juml_survey;

/* COLLECTIVE. Set the context and the options. The caller frees it, also after a failure. */
juml_status juml_survey_run(juml_survey *survey);
void juml_survey_free(juml_survey *survey);

/* Local. Learns the rules from the charts, and gives the profile's text. */
juml_status juml_survey_conclude(juml_survey *survey, char **profile);

#endif

/* The times of a contest's candidates: a row for each size of communicator, and a column for each size of
 * message. What was not measured is estimated by a model, which is scaled to agree with the measurements
 * nearby. */
#ifndef JUML_MACHINE_TUNER_CHART_H
#define JUML_MACHINE_TUNER_CHART_H

#include "machine/tuner/contest.h"

enum { JUML_MOST_ROWS = 64, JUML_COLUMNS_AN_OCTAVE = 4 };

/* Powers of two suit other methods than the sizes between, so they have rows of their own. */
typedef struct juml_row {
    int ranks;       /* that are timed */
    int least, most; /* that it stands for */
    int hosts;
} juml_row;

/* Returns how many there are. The last has all `ranks`. */
int juml_rows_list(int least_ranks, int ranks, juml_row *rows);

/* 8, 16, 24, 32, 40, 48, 56, 64, 80, 96... */
int64_t juml_column_bytes(int column);

/* How many columns have at most so many bytes. */
int juml_columns_up_to(int64_t bytes);

typedef struct juml_chart {
    juml_contest contest;
    const juml_links *links;
    juml_link_model model;
    double model_error; /* the typical factor by which it misses, less one, once it is scaled */
    const juml_row *rows;
    int row_count, columns;
    int64_t largest;
    double *seconds; /* [rows][columns][candidates]; 0 if not measured */
} juml_chart;

static inline double *juml_chart_cell(const juml_chart *chart, int row, int column)
{
    return chart->seconds + ((int64_t)row * chart->columns + column) * chart->contest.count;
}

/* Those that its arrays have room for. */
int juml_chart_columns(const juml_chart *chart, int row);

juml_call juml_chart_call(const juml_chart *chart, int row, int column);

/* The measured time, or else an estimate; NaN for a candidate that was never timed. */
double juml_chart_estimate(const juml_chart *chart, int row, int column, int candidate);

/* Of those measured in a cell. */
int juml_chart_winner(const juml_chart *chart, int row, int column);

/* Takes the model that follows the measurements best. */
void juml_chart_choose_model(juml_chart *chart);

/* For each cell and candidate, how much slower than the best it would be, as a fraction. It is infinite
 * unless the candidate is the default, or beat that at a measured size next to this. With `is_split`,
 * candidate 0 stands for MPI's call in two phases. */
void juml_chart_losses(const juml_chart *chart, bool is_split, double *losses);

#endif

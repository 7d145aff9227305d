#include "machine/tuner/survey.h"

#include "base/memory.h"
#include "comm/seating.h"
#include "context/context.h"
#include "machine/tuner/open_mpi.h"

#include <math.h>

enum { COARSEST = 4 * JUML_COLUMNS_AN_OCTAVE, RECOUNTS = 3, PROGRESS_STEPS = 100 };

/* A candidate sits out if it is expected to be so many times slower than the best: beyond all measurements,
 * and between two. */
#define HOPELESS_AFAR 3.0
#define HOPELESS_NEAR 1.6
#define LINKS_SHARE 0.05

typedef struct row_survey {
    juml_survey *survey;
    juml_track track;
    int row;
    double end; /* in seconds from the start */
    MPI_Comm ompi_comms[JUML_MOST_CHARTS][JUML_MOST_CANDIDATES];
} row_survey;

/* COLLECTIVE. The same on all ranks. */
static juml_status read_clock(const juml_survey *survey, const juml_comm *comm, double *seconds)
{
    const double elapsed = MPI_Wtime() - survey->start;
    int64_t microseconds[JUML_AGREED_WORDS] = {(int64_t)(elapsed * 1e6)};
    const int64_t done = (int64_t)(fmin(elapsed / survey->options.seconds, 1) * PROGRESS_STEPS);
    JUML_TRY(juml_comm_agree_on(comm, juml_context_progress(survey->context, "tuning", done, PROGRESS_STEPS),
                                microseconds));
    *seconds = (double)microseconds[0] * 1e-6;
    return JUML_OK;
}

/* Returns the seconds that one round should take. */
static double enter_candidates(const row_survey *self, const juml_chart *chart, int column, double hopeless,
                               juml_heat *heat)
{
    double estimates[JUML_MOST_CANDIDATES] = {0}, best = INFINITY, total = 0;
    for (int candidate = 0; candidate < chart->contest.count; candidate++) {
        heat->takes_part[candidate] =
            juml_contest_admits(&chart->contest, candidate, &self->track, heat->bytes);
        estimates[candidate] =
            heat->takes_part[candidate] ? juml_chart_estimate(chart, self->row, column, candidate) : NAN;
        best = fmin(best, estimates[candidate]);
    }
    for (int candidate = 0; candidate < chart->contest.count; candidate++) {
        if (candidate > 0 && candidate != chart->contest.split && estimates[candidate] > hopeless * best)
            heat->takes_part[candidate] = false;
        if (heat->takes_part[candidate] && !isinf(best))
            total += isnan(estimates[candidate]) ? best : estimates[candidate];
    }
    return total;
}

/* The best of many noisy times is partly luck. So a winner meets the default again, and the worse result
 * stands. */
static juml_status recount(row_survey *self, juml_chart *chart, int column, juml_heat *heat)
{
    double *seconds = juml_chart_cell(chart, self->row, column);
    bool is_recounted[JUML_MOST_CANDIDATES] = {true};
    for (int winner = 0, recounts = 0; !is_recounted[winner = juml_chart_winner(chart, self->row, column)];
         recounts++) {
        if (recounts == RECOUNTS) {
            seconds[winner] = seconds[0];
            recounts--;
            continue;
        }
        is_recounted[winner] = true;
        for (int candidate = 0; candidate < chart->contest.count; candidate++)
            heat->takes_part[candidate] = candidate == 0 || candidate == winner;
        JUML_TRY(juml_heat_run(&self->track, heat));
        seconds[winner] = fmax(seconds[winner], seconds[0] * heat->seconds[winner] / heat->seconds[0]);
    }
    return JUML_OK;
}

static juml_status measure_cell(row_survey *self, juml_chart *chart, int column, double hopeless)
{
    double now = 0;
    JUML_TRY(read_clock(self->survey, &self->track.comm, &now));
    juml_heat heat = {.contest = &chart->contest,
                      .ompi_comms = self->ompi_comms[chart - self->survey->charts],
                      .bytes = juml_column_bytes(column),
                      .budget = (self->end - now) / 16};
    if (now + 4 * enter_candidates(self, chart, column, hopeless, &heat) >= self->end)
        return JUML_OK;
    JUML_TRY(juml_heat_run(&self->track, &heat));
    for (int candidate = 0; candidate < chart->contest.count; candidate++)
        juml_chart_cell(chart, self->row, column)[candidate] = heat.seconds[candidate];
    heat.budget /= RECOUNTS + 1;
    return heat.is_noisy ? recount(self, chart, column, &heat) : JUML_OK;
}

static bool is_measured(const row_survey *self, const juml_chart *chart, int column)
{
    return column >= 0 && column < chart->columns && juml_chart_cell(chart, self->row, column)[0] > 0;
}

/* Each octave is measured, and the sizes inside one only where the winner changes. */
static bool is_due(const row_survey *self, const juml_chart *chart, int column, int stride)
{
    if (is_measured(self, chart, column))
        return false;
    if (stride >= JUML_COLUMNS_AN_OCTAVE) /* column 3 is the first of those that are a power of two */
        return column % stride == 3 || column == 0 || column == juml_chart_columns(chart, self->row) - 1;
    int below = column, above = column;
    while (below > 0 && !is_measured(self, chart, below))
        below--;
    while (above < chart->columns - 1 && !is_measured(self, chart, above))
        above++;
    return (column + 1) % stride == 0 && is_measured(self, chart, below) && is_measured(self, chart, above) &&
           juml_chart_winner(chart, self->row, below) != juml_chart_winner(chart, self->row, above);
}

/* Short messages come first in each pass, since they tell what the long ones will cost. */
static juml_status sweep(row_survey *self)
{
    juml_survey *survey = self->survey;
    for (int stride = COARSEST; stride > 0; stride /= 2) {
        for (int column = 0; column < survey->charts[0].columns; column++)
            for (juml_chart *chart = survey->charts; chart < survey->charts + survey->chart_count; chart++)
                if (column < juml_chart_columns(chart, self->row) && is_due(self, chart, column, stride))
                    JUML_TRY(measure_cell(self, chart, column,
                                          stride == COARSEST ? HOPELESS_AFAR : HOPELESS_NEAR));
        for (int i = 0; i < survey->chart_count; i++)
            juml_chart_choose_model(&survey->charts[i]);
    }
    return JUML_OK;
}

static juml_status sweep_with_comms(row_survey *self)
{
    juml_survey *survey = self->survey;
    juml_status status = JUML_OK;
    int opened = JUML_COLLECTIVES;
    for (; opened < survey->chart_count && status == JUML_OK; opened++)
        status = juml_ompi_open_comms(&survey->charts[opened].contest, &self->track.comm,
                                      self->ompi_comms[opened]);
    if (status == JUML_OK)
        status = sweep(self);
    while (opened-- > JUML_COLLECTIVES)
        juml_ompi_close_comms(&survey->charts[opened].contest, self->ompi_comms[opened]);
    return status;
}

/* Only the ranks on the track know what it found. */
static juml_status share_row(const juml_survey *survey, int row)
{
    const juml_comm *comm = &survey->context->comm;
    const juml_seating *seating = NULL;
    JUML_TRY(juml_comm_seating(comm, &seating));
    for (const juml_chart *chart = survey->charts; chart < survey->charts + survey->chart_count; chart++)
        JUML_TRY(juml_comm_broadcast(comm, juml_chart_cell(chart, row, 0),
                                     (int64_t)sizeof(double) * chart->columns * chart->contest.count,
                                     seating->order[0]));
    return JUML_OK;
}

static juml_status survey_row(juml_survey *survey, int row, double end)
{
    const juml_comm *comm = &survey->context->comm;
    row_survey self = {.survey = survey, .row = row, .end = end};
    juml_status status = juml_track_open(comm, survey->rows[row].ranks, survey->options.largest, &self.track);
    if (status == JUML_OK && self.track.hosts > 0)
        status = sweep_with_comms(&self);
    status = juml_comm_agree(comm, status);
    juml_track_close(&self.track);
    JUML_TRY(status);
    JUML_TRY(share_row(survey, row));
    for (int i = 0; i < survey->chart_count; i++)
        juml_chart_choose_model(&survey->charts[i]);
    return JUML_OK;
}

static juml_status draw_charts(juml_survey *survey)
{
    const juml_comm *comm = &survey->context->comm;
    const juml_seating *seating = NULL;
    JUML_TRY(juml_comm_seating(comm, &seating));
    survey->row_count = juml_rows_list(survey->options.least_ranks, comm->size, survey->rows);
    for (juml_row *row = survey->rows; row < survey->rows + survey->row_count; row++)
        row->hosts = juml_seating_group(seating, 0, seating->order[row->ranks - 1]) + 1;
    survey->chart_count = survey->options.open_mpi ? JUML_MOST_CHARTS : JUML_COLLECTIVES;
    for (int i = 0; i < survey->chart_count; i++) {
        juml_chart *chart = &survey->charts[i];
        *chart =
            (juml_chart){.links = &survey->links,
                         .model = JUML_PLOGP,
                         .rows = survey->rows,
                         .row_count = survey->row_count,
                         .columns = juml_columns_up_to(survey->options.largest),
                         .largest = i == JUML_ALLTOALL && survey->skips_dense ? 0 : survey->options.largest};
        if (i < JUML_COLLECTIVES)
            juml_contest_of((juml_collective)i, &chart->contest);
        else
            juml_ompi_contest(i - JUML_COLLECTIVES, survey->options.all_commute, &chart->contest);
        JUML_TRY(JUML_NEW(chart->seconds, (int64_t)chart->row_count * chart->columns * chart->contest.count));
    }
    return JUML_OK;
}

/* The whole job matters most, and may take two thirds of the time. The smaller ones share what is left. */
juml_status juml_survey_run(juml_survey *survey)
{
    const juml_comm *comm = &survey->context->comm;
    const double limit = survey->options.seconds;
    survey->start = MPI_Wtime();
    JUML_TRY(draw_charts(survey));
    JUML_TRY(juml_links_measure(comm, limit * LINKS_SHARE, &survey->links));
    for (int row = survey->row_count - 1; row >= 0; row--) {
        double now = 0;
        JUML_TRY(read_clock(survey, comm, &now));
        const double share = row > 0 && row == survey->row_count - 1 ? 2.0 / 3 : 1.0 / (row + 1);
        if (now < limit)
            JUML_TRY(survey_row(survey, row, now + (limit - now) * share));
    }
    return JUML_OK;
}

void juml_survey_free(juml_survey *survey)
{
    for (int i = 0; i < survey->chart_count; i++)
        free(survey->charts[i].seconds);
}

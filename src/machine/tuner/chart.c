#include "machine/tuner/chart.h"

#include "base/integers.h"

#include <math.h>
#include <stdlib.h>

/* What a method must gain to take the default's place. */
#define MARGIN 1.03

/* How far a measurement vouches for that: a factor of four in bytes, and of two in ranks. */
enum { REACH_IN_COLUMNS = 2 * JUML_COLUMNS_AN_OCTAVE, REACH_IN_ROWS = 2 };

int juml_rows_list(int least_ranks, int ranks, juml_row *rows)
{
    int count = 0;
    for (int64_t power = 2; power <= ranks; power *= 2) {
        const int most = (int)juml_min(2 * power - 1, ranks), least = (int)juml_max(power + 1, least_ranks);
        if (power >= least_ranks)
            rows[count++] = (juml_row){.ranks = (int)power, .least = (int)power, .most = (int)power};
        if (least <= most)
            rows[count++] =
                (juml_row){.ranks = most == ranks ? ranks : (int)juml_max(power + power / 2, least),
                           .least = least,
                           .most = most};
    }
    return count;
}

int64_t juml_column_bytes(int column)
{
    const int step = column + 1, octave = step / JUML_COLUMNS_AN_OCTAVE;
    return octave == 0 ? 8 * (int64_t)step
                       : (int64_t)(JUML_COLUMNS_AN_OCTAVE + step % JUML_COLUMNS_AN_OCTAVE) << (octave + 2);
}

int juml_columns_up_to(int64_t bytes)
{
    int columns = 0;
    while (juml_column_bytes(columns) <= bytes)
        columns++;
    return columns;
}

int juml_chart_columns(const juml_chart *chart, int row)
{
    return juml_columns_up_to(juml_contest_limit(&chart->contest, chart->rows[row].ranks, chart->largest));
}

juml_call juml_chart_call(const juml_chart *chart, int row, int column)
{
    return (juml_call){chart->contest.collective, chart->rows[row].ranks, chart->rows[row].hosts,
                       juml_column_bytes(column)};
}

static double modelled(const juml_chart *chart, int row, int column, int candidate)
{
    const juml_entrant *entry = &chart->contest.candidates[candidate];
    return fmax(juml_predict_seconds(chart->links, chart->model, juml_chart_call(chart, row, column),
                                     entry->like, entry->variant.segment),
                1e-9);
}

/* The logarithm of the factor by which the model misses a measurement. */
static double miss(const juml_chart *chart, int row, int column, int candidate)
{
    return log(juml_chart_cell(chart, row, column)[candidate] / modelled(chart, row, column, candidate));
}

/* The nearest columns on both sides in which a candidate was timed; the same twice if they are all on one. */
typedef struct witnesses {
    int row, below, above;
} witnesses;

static bool find_in_row(const juml_chart *chart, int row, int column, int candidate, witnesses *found)
{
    if (row < 0 || row >= chart->row_count)
        return false;
    int below = column, above = column;
    while (below >= 0 && juml_chart_cell(chart, row, below)[candidate] == 0)
        below--;
    while (above < chart->columns && juml_chart_cell(chart, row, above)[candidate] == 0)
        above++;
    *found = (witnesses){row, below >= 0 ? below : above, above < chart->columns ? above : below};
    return below >= 0 || above < chart->columns;
}

static bool find_witnesses(const juml_chart *chart, int row, int column, int candidate, witnesses *found)
{
    for (int away = 0; away < chart->row_count; away++)
        if (find_in_row(chart, row + away, column, candidate, found) ||
            find_in_row(chart, row - away, column, candidate, found))
            return true;
    return false;
}

double juml_chart_estimate(const juml_chart *chart, int row, int column, int candidate)
{
    witnesses near;
    if (!find_witnesses(chart, row, column, candidate, &near))
        return NAN;
    const double along =
        near.above > near.below ? (double)(column - near.below) / (near.above - near.below) : 0;
    return modelled(chart, row, column, candidate) *
           exp((1 - along) * miss(chart, near.row, near.below, candidate) +
               along * miss(chart, near.row, near.above, candidate));
}

int juml_chart_winner(const juml_chart *chart, int row, int column)
{
    const double *seconds = juml_chart_cell(chart, row, column);
    int best = 0;
    for (int candidate = 1; candidate < chart->contest.count; candidate++)
        if (candidate != chart->contest.split && seconds[candidate] > 0 &&
            seconds[candidate] * (best ? 1 : MARGIN) < seconds[best])
            best = candidate;
    return best;
}

/* How well each measurement is foretold from the one before it in its row. */
static double model_error(const juml_chart *chart)
{
    double total = 0, count = 0;
    for (int row = 0; row < chart->row_count; row++)
        for (int candidate = 0; candidate < chart->contest.count; candidate++)
            for (int column = 0, previous = -1; column < chart->columns; column++) {
                if (juml_chart_cell(chart, row, column)[candidate] == 0)
                    continue;
                total +=
                    previous < 0
                        ? 0
                        : fabs(miss(chart, row, column, candidate) - miss(chart, row, previous, candidate));
                count += previous >= 0;
                previous = column;
            }
    return expm1(total / fmax(count, 1));
}

void juml_chart_choose_model(juml_chart *chart)
{
    juml_chart tried = *chart;
    chart->model_error = INFINITY;
    for (tried.model = JUML_HOCKNEY; tried.model < JUML_LINK_MODELS; tried.model++) {
        tried.model_error = model_error(&tried);
        if (tried.model_error < chart->model_error)
            *chart = tried;
    }
}

/* Whether a measurement that is near enough to a cell shows the candidate to be faster than the usual one. */
static bool testifies(const juml_chart *chart, int row, int column, int distance, int candidate, int usual)
{
    const double *seconds = juml_chart_cell(chart, row, column);
    return abs(distance) <= REACH_IN_COLUMNS && seconds[candidate] > 0 &&
           seconds[candidate] * MARGIN < seconds[usual];
}

static double claim(const juml_chart *chart, int row, int column, int candidate, int usual)
{
    witnesses near;
    if (column < 0 || !find_witnesses(chart, row, column, usual, &near))
        return candidate ? INFINITY : 1;
    const double bar = juml_chart_estimate(chart, row, column, usual);
    if (candidate == 0)
        return bar;
    const double own = juml_chart_estimate(chart, row, column, candidate) * MARGIN;
    const bool is_proven = abs(near.row - row) <= REACH_IN_ROWS &&
                           (testifies(chart, near.row, near.below, column - near.below, candidate, usual) ||
                            testifies(chart, near.row, near.above, column - near.above, candidate, usual));
    return is_proven && own < bar && candidate != chart->contest.split ? own : INFINITY;
}

void juml_chart_losses(const juml_chart *chart, bool is_split, double *losses)
{
    const int candidates = chart->contest.count;
    for (int row = 0; row < chart->row_count; row++)
        for (int column = 0; column < chart->columns; column++, losses += candidates) {
            /* Past the row's end, its last choice holds. */
            const int known = (int)juml_min(column, juml_chart_columns(chart, row) - 1);
            double best = INFINITY;
            for (int candidate = 0; candidate < candidates; candidate++) {
                losses[candidate] = claim(chart, row, known, candidate, is_split ? chart->contest.split : 0);
                best = fmin(best, losses[candidate]);
            }
            for (int candidate = 0; candidate < candidates; candidate++)
                losses[candidate] = losses[candidate] / best - 1;
        }
}

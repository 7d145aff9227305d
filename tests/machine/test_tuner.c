/* The tuner's reasoning, on a machine that is made up. */
#include "../scope.h"

#include "machine/tuner/chart.h"
#include "machine/tuner/quadtree.h"

/* A link that is exactly LogGP. */
static juml_link_fit made_link(double latency, double overhead, double gap, double per_byte)
{
    juml_link_fit link = {.sizes = JUML_LINK_SIZES};
    for (int i = 0; i < link.sizes; i++) {
        link.one_way[i] = latency + 2 * overhead + juml_link_size(i) * per_byte;
        link.gap[i] = gap + juml_link_size(i) * per_byte;
        link.send_overhead[i] = link.receive_overhead[i] = overhead;
    }
    juml_link_fit_models(&link);
    return link;
}

JUML_TEST(the_models_recover_the_parameters_of_a_link)
{
    const juml_links links = {.network = made_link(3e-6, 5e-7, 1e-6, 1e-10)};
    juml_assert_near(links.network.hockney.latency, 4e-6, 1e-12);
    juml_assert_near(links.network.hockney.per_byte, 1e-10, 1e-16);
    juml_assert_near(links.network.loggp.latency, 3e-6, 1e-9);
    juml_assert_near(links.network.loggp.gap, 1e-6, 1e-12);
    juml_assert_near(links.network.plogp_latency, 3e-6, 1e-12);
    const juml_call call = {JUML_ALLREDUCE, 16, 16, 1600000};
    for (juml_link_model model = JUML_HOCKNEY; model < JUML_LINK_MODELS; model++) {
        juml_assert_near(juml_predict_seconds(&links, model, call, (juml_method){.scheme = JUML_BY_RING}, 0),
                         30 * (4e-6 + 1e-5), 1e-7);
        juml_assert_near(
            juml_predict_seconds(&links, model, call, (juml_method){.scheme = JUML_BY_DOUBLING}, 0),
            4 * (4e-6 + 16e-5), 1e-7);
    }
}

JUML_TEST(the_rows_cover_each_size_of_communicator_once)
{
    for (int ranks = 2; ranks < 70; ranks++)
        for (int least = 2; least <= ranks; least++) {
            juml_row rows[JUML_MOST_ROWS];
            const int count = juml_rows_list(least, ranks, rows);
            assert_true(rows[0].least == least && rows[count - 1].most == ranks &&
                        rows[count - 1].ranks == ranks);
            for (int i = 0; i < count; i++)
                assert_true(rows[i].least <= rows[i].ranks && rows[i].ranks <= rows[i].most &&
                            (i == 0 || rows[i].least == rows[i - 1].most + 1));
        }
}

/* LogGP's figure, off by a factor for each candidate and a little by the size. MPI's own is mediocre. */
static double true_seconds(const juml_chart *chart, int row, int column, int candidate)
{
    const juml_entrant *entry = &chart->contest.candidates[candidate];
    const double factor = candidate ? 1 + 0.3 * juml_random_real(0, 0, (uint64_t)candidate) : 1.5;
    return factor * (1 + 0.002 * column) *
           juml_predict_seconds(chart->links, JUML_LOGGP, juml_chart_call(chart, row, column), entry->like,
                                entry->variant.segment);
}

/* The mean loss against the true best, of a tree that saw every other row and every eighth column. */
static double learn(scope *self, juml_collective collective, int most_levels)
{
    const juml_links links = {.network = made_link(3e-6, 5e-7, 1e-6, 1e-10)};
    juml_row rows[JUML_MOST_ROWS];
    juml_chart chart = {
        .links = &links, .rows = rows, .row_count = juml_rows_list(2, 128, rows), .largest = 1 << 23};
    juml_contest_of(collective, &chart.contest);
    chart.columns = juml_columns_up_to(chart.largest);
    const int candidates = chart.contest.count;
    const int64_t cells = (int64_t)chart.row_count * chart.columns;
    chart.seconds = scratch(self, cells * candidates, sizeof(double));
    for (int row = 0; row < chart.row_count; row++) {
        rows[row].hosts = rows[row].ranks;
        for (int column = 3; column < chart.columns && row % 4 < 2; column += 8)
            for (int candidate = 0; candidate < candidates; candidate++)
                juml_chart_cell(&chart, row, column)[candidate] =
                    true_seconds(&chart, row, column, candidate);
    }
    juml_chart_choose_model(&chart);
    assert_true(collective != JUML_BROADCAST ||
                chart.model != JUML_HOCKNEY); /* it knows nothing of pipelines */
    double *losses = scratch(self, cells * candidates, sizeof *losses), total = 0;
    juml_chart_losses(&chart, false, losses);
    juml_quadtree tree = {losses,
                          chart.row_count,
                          chart.columns,
                          candidates,
                          0.02,
                          most_levels,
                          .choices = scratch(self, cells, sizeof(int))};
    juml_quadtree_learn(&tree);
    assert_true(tree.levels <= most_levels);
    for (int cell = 0; cell < cells; cell++) {
        double best = INFINITY;
        for (int candidate = 0; candidate < candidates; candidate++)
            best = fmin(best, true_seconds(&chart, cell / chart.columns, cell % chart.columns, candidate));
        total +=
            true_seconds(&chart, cell / chart.columns, cell % chart.columns, tree.choices[cell]) / best - 1;
    }
    return total / (double)cells;
}

JUML_TEST_F(scope, a_quadtree_from_few_measurements_is_near_the_best)
{
    for (juml_collective collective = JUML_ALLREDUCE; collective <= JUML_BROADCAST; collective++) {
        assert_true(learn(self, collective, 0) > 0.1);
        assert_true(learn(self, collective, 4) < 0.1);
        assert_true(learn(self, collective, 12) < 0.02);
    }
}

JUML_TEST_F(scope, no_model_takes_the_place_of_the_default_without_a_measured_win)
{
    const juml_links links = {.network = made_link(3e-6, 5e-7, 1e-6, 1e-10)};
    const juml_row row = {64, 64, 64, 64};
    juml_chart chart = {.links = &links,
                        .rows = &row,
                        .row_count = 1,
                        .largest = 1 << 23,
                        .columns = juml_columns_up_to(1 << 23)};
    juml_contest_of(JUML_BROADCAST, &chart.contest);
    const int candidates = chart.contest.count;
    chart.seconds = scratch(self, (int64_t)chart.columns * candidates, sizeof(double));
    for (int candidate = 0; candidate < candidates; candidate++)
        chart.seconds[candidate] = candidate ? 0.99e-5 : 1e-5;
    double promised = INFINITY;
    for (int candidate = 1; candidate < candidates; candidate++)
        promised = fmin(promised, juml_chart_estimate(&chart, 0, chart.columns - 1, candidate));
    assert_true(promised < 0.7 * juml_chart_estimate(&chart, 0, chart.columns - 1, 0));
    double *losses = scratch(self, (int64_t)chart.columns * candidates, sizeof *losses);
    juml_chart_losses(&chart, false, losses);
    for (int i = 0; i < chart.columns * candidates; i++)
        assert_true(i % candidates ? isinf(losses[i]) : losses[i] == 0);

    chart.seconds[1] /= 2; /* a win among short messages says nothing of long ones */
    juml_chart_losses(&chart, false, losses);
    assert_true(losses[1] == 0 && isinf(losses[20 * candidates + 1]));
}

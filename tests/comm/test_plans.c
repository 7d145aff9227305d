/* What the collectives decide without a message. */
#include "../scope.h"

#include "comm/alltoall/habits.h"
#include "comm/collectives/clusters.h"

/* --- Habits --- */

static int run_habit(juml_habits *habits, uint64_t key, const int64_t *times, bool *is_settled)
{
    const int method = juml_habits_choose(habits, key, 0x17, 0, 0, is_settled);
    assert_true(0x17 >> method & 1);
    juml_habits_learn(habits, times[method]);
    return method;
}

static int settle(juml_habits *habits, uint64_t key, const int64_t *times)
{
    bool is_settled = false;
    int method = run_habit(habits, key, times, &is_settled);
    is_settled = false;
    for (int runs = 0; !is_settled; runs++) {
        assert_true(runs < 20);
        method = run_habit(habits, key, times, &is_settled);
    }
    return method;
}

JUML_TEST(an_exchange_keeps_a_clear_winner_for_each_pattern_until_it_slows_down)
{
    juml_habits habits = {0};
    const int64_t fourth_wins[] = {100, 80, 900, 1, 30}, close[] = {100, 95, 99, 1, 97},
                  changed[] = {100, 40, 900, 1, 500};
    bool is_settled = false;
    assert_int_equal(run_habit(&habits, 1, fourth_wins, &is_settled), 0);
    assert_int_equal(settle(&habits, 1, fourth_wins), 4);
    assert_int_equal(settle(&habits, 2, close), 0);
    assert_int_equal(run_habit(&habits, 1, fourth_wins, &is_settled), 4);
    assert_true(is_settled);
    assert_int_equal(settle(&habits, 1, changed), 1);
}

/* --- Clusters --- */

enum { MOST = 7 };

typedef struct machine {
    juml_clusters clusters;
    juml_link links[JUML_MOST_CLUSTERS * JUML_MOST_CLUSTERS];
} machine;

static double end_of(const juml_clusters *clusters, const double *free_at)
{
    double end = 0;
    for (int c = 0; c < clusters->count; c++) {
        const juml_link inner = clusters->links[c * clusters->count + c];
        end = fmax(end, free_at[c] + ceil(log2(clusters->hosts[c])) * (inner.latency + inner.per_byte));
    }
    return end;
}

static void hop(const juml_clusters *clusters, int from, int to, double *free_at)
{
    free_at[from] += clusters->links[from * clusters->count + to].per_byte;
    free_at[to] = free_at[from] + clusters->links[from * clusters->count + to].latency;
}

// NOLINTNEXTLINE(misc-no-recursion): one level for each cluster
static double best_of_all_orders(const juml_clusters *clusters, const double *free_at)
{
    double best = end_of(clusters, free_at);
    for (int from = 0; from < clusters->count; from++)
        for (int to = 0; to < clusters->count && !isinf(free_at[from]); to++)
            if (isinf(free_at[to])) {
                double next[MOST];
                memcpy(next, free_at, sizeof next);
                hop(clusters, from, to, next);
                best = fmin(best, best_of_all_orders(clusters, next));
            }
    return best;
}

/* What the plan for one byte really takes. */
static double follow_plan(const juml_clusters *clusters, int root)
{
    juml_hop hops[JUML_MOST_CLUSTERS];
    double free_at[JUML_MOST_CLUSTERS];
    const double promised = juml_clusters_plan(clusters, root, 1, hops);
    for (int c = 0; c < clusters->count; c++)
        free_at[c] = c == root ? 0 : INFINITY;
    for (int i = 0; i < clusters->count - 1; i++)
        hop(clusters, hops[i].from, hops[i].to, free_at);
    juml_assert_near(end_of(clusters, free_at), promised, 1e-9);
    return promised;
}

JUML_TEST_F(scope, clusters_on_uniform_links_take_log2_rounds)
{
    machine *uniform = scratch(self, 1, sizeof *uniform);
    for (int count = 1; count <= JUML_MOST_CLUSTERS; count += 1 + count / 8) {
        uniform->clusters = (juml_clusters){.count = count, .links = uniform->links};
        for (int link = 0; link < count * count; link++) {
            uniform->links[link] = (juml_link){0, 1};
            uniform->clusters.hosts[link % count] = 1;
        }
        juml_assert_near(follow_plan(&uniform->clusters, count / 3), ceil(log2(count)), 0);
    }
}

JUML_TEST_F(scope, the_tree_between_clusters_is_near_the_best_of_all)
{
    machine *drawn = scratch(self, 1, sizeof *drawn);
    double total = 0, worst = 0;
    const int cases = 30;
    for (uint64_t seed = 0; seed < (uint64_t)cases; seed++) {
        const int count = seed < 2 ? MOST : 3 + (int)seed % 4;
        drawn->clusters = (juml_clusters){.count = count, .links = drawn->links};
        for (int a = 0; a < count; a++) {
            drawn->clusters.hosts[a] = 1 << juml_random_bits(seed, 0, (uint64_t)a) % 7;
            for (int b = 0; b <= a; b++)
                drawn->links[a * count + b] = drawn->links[b * count + a] = (juml_link){
                    juml_random_real(seed, 1, (uint64_t)a * MOST + (uint64_t)b) * (a == b ? 0.1 : 1),
                    0.1 + juml_random_real(seed, 2, (uint64_t)a * MOST + (uint64_t)b) * (a == b ? 0.3 : 1)};
        }
        const double unreached[MOST] = {0, INFINITY, INFINITY, INFINITY, INFINITY, INFINITY, INFINITY};
        const double ratio =
            follow_plan(&drawn->clusters, 0) / best_of_all_orders(&drawn->clusters, unreached);
        assert_true(ratio > 1 - 1e-9);
        total += ratio;
        worst = fmax(worst, ratio);
    }
    assert_true(total / cases < 1.03 && worst < 1.2);
}

JUML_TEST(clusters_are_found_in_noisy_latencies_and_not_in_switches)
{
    enum { HOSTS = 12 };
    const int truth[HOSTS] = {0, 1, 0, 2, 1, 1, 0, 3, 2, 0, 1, 2};
    for (int is_spread = 0; is_spread < 2; is_spread++) {
        double latencies[HOSTS][HOSTS];
        for (int a = 0; a < HOSTS; a++)
            for (int b = 0; b <= a; b++)
                latencies[a][b] = latencies[b][a] = (1 + juml_random_real(0, (uint64_t)a, (uint64_t)b) / 2) *
                                                    (truth[a] == truth[b]       ? 1e-6
                                                     : !is_spread               ? 2e-6
                                                     : truth[a] + truth[b] == 1 ? 1e-4
                                                                                : 2e-2);
        juml_clusters found = {0};
        juml_assert_ok(juml_clusters_find(latencies[0], HOSTS, &found));
        assert_int_equal(found.count, is_spread ? 4 : 1);
        for (int host = 0; host < HOSTS; host++)
            assert_int_equal(found.of_host[host], is_spread ? truth[host] : 0);
        juml_clusters_free(&found);
    }
}

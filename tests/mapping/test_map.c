#include "../scope.h"

#include "base/shuffle.h"
#include "mapping/pattern.h"

enum { MOST_RANKS = 1024, MOST_LINKS = 128 };

typedef struct trial {
    juml_topology *topology;
    juml_pattern *pattern;
    juml_map_options options;
    int placement[MOST_RANKS];
} trial;

static void trial_set_up(juml_context *context, trial *self)
{
    (void)context;
    self->options = (juml_map_options)JUML_MAP_DEFAULTS;
    self->options.effort = 0.01;
}

static void trial_tear_down(trial *self)
{
    juml_topology_destroy(self->topology);
    juml_pattern_destroy(self->pattern);
    self->topology = NULL;
    self->pattern = NULL;
}

/* `traffic` may be NULL. */
static void begin(trial *self, const char *network, const char *hosts, int cores, const char *traffic)
{
    trial_tear_down(self);
    juml_assert_ok(juml_topology_create(network, &self->topology));
    juml_assert_ok(juml_topology_allocate(self->topology, hosts, cores));
    if (traffic)
        juml_assert_ok(juml_pattern_open(traffic, self->topology, &self->pattern));
}

static juml_map_cost cost_of(trial *self, double *loads)
{
    juml_map_cost cost = {.size = sizeof cost};
    juml_assert_ok(juml_map_assess(self->topology, self->pattern, self->placement, &cost, loads));
    return cost;
}

/* It checks that every rank has a slot of its own. */
static juml_map_cost mapped(trial *self, int cores)
{
    int room[MOST_RANKS] = {0};
    juml_assert_ok(juml_map(self->topology, self->pattern, &self->options, self->placement));
    for (int i = 0; juml_topology_host(self->topology, i) >= 0; i++)
        room[juml_topology_host(self->topology, i)] = cores;
    for (int rank = 0; rank < self->pattern->ranks; rank++)
        assert_true(room[self->placement[rank]]-- > 0);
    return cost_of(self, NULL);
}

/* --- Regular traffic --- */

JUML_TEST_F(trial, shuffled_grids_are_embedded)
{
    static const struct {
        const char *traffic, *network, *hosts;
        int cores;
        double hops_per_byte;
    } cases[] = {
        {"stencil:8x8:shuffled", "mesh:8x8", NULL, 1, 1},
        {"stencil:5x11:shuffled", "mesh:12x6", NULL, 1, 1},
        {"stencil:4x6x5:shuffled", "mesh:6x5x4", NULL, 1, 1},
        {"stencil:3x4x7:periodic:shuffled", "torus:7x3x4", NULL, 1, 1},
        {"stencil:8x8:periodic:shuffled", "hypercube:6", NULL, 1, 1},
        {"stencil:4x16:shuffled", "mesh:4x4x4", NULL, 1, 1},
        {"stencil:2x3:shuffled", "mesh:5x5", "6-8,11-13", 1, 1},
        {"ring:64:shuffled", "hypercube:6", NULL, 1, 1},
        {"ring:30:shuffled", "mesh:6x5", NULL, 1, 1},
        {"stencil:16x32:shuffled", "torus:8x8x8", NULL, 1, (976.0 + 3 * 16) / 976},
        {"stencil:16x16:shuffled", "mesh:4x4", NULL, 16, 2 * 3 * 16 / 480.0}, /* tiles of 4x4 */
        {"stencil:8x8:periodic:shuffled", "fattree:16x4", NULL, 1,
         2 + 2 * 32 / 128.0}, /* and under switches */
    };
    self->options.effort = 0;
    for (int i = 0; i < JUML_LENGTH(cases); i++) {
        begin(self, cases[i].network, cases[i].hosts, cases[i].cores, cases[i].traffic);
        const juml_map_cost cost = mapped(self, cases[i].cores);
        juml_assert_near(cost.hop_bytes / cost.bytes, cases[i].hops_per_byte, 1e-12);
    }
}

JUML_TEST_F(trial, light_traffic_does_not_hide_a_stencil)
{
    begin(self, "mesh:20x20", NULL, 1, "stencil:20x20:shuffled");
    juml_pattern *stencil = self->pattern;
    const int64_t count = stencil->flows.count;
    for (int rank = 0; rank < 2 * stencil->ranks; rank++)
        juml_assert_ok(
            juml_pattern_add(stencil, rank / 2, rank % 2 ? 0 : rank / 2 * 7 % stencil->ranks, 1e-3));
    mapped(self, 1);
    stencil->flows.count = count;
    assert_int_equal(cost_of(self, NULL).dilation, 1);
}

/* --- Any traffic --- */

static void draw_traffic(trial *self, uint64_t seed, int ranks, int count)
{
    juml_flow flows[MOST_RANKS];
    for (int i = 0; i < count; i++)
        flows[i] =
            (juml_flow){(int)(juml_mix(seed, 3ULL * i) % ranks), (int)(juml_mix(seed, 3ULL * i + 1) % ranks),
                        ldexp(1, (int)(juml_mix(seed, 3ULL * i + 2) % (seed % 5 ? 6 : 60)))};
    juml_assert_ok(juml_pattern_create(ranks, flows, count, &self->pattern));
}

static void hear(void *user, const char *method, double hop_bytes, const char *problem)
{
    (void)method;
    *(double *)user = problem ? *(double *)user : fmin(*(double *)user, hop_bytes);
}

JUML_TEST_F(trial, the_best_method_wins_and_a_seed_repeats)
{
    const char *const *networks =
        WORDS("mesh:4x9", "torus:3x3x4", "hypercube:5", "fattree:4x3x3/1x2x2", "kns:6,2", "dragonfly:4x3x3",
              "otis:ring:6", "mesh:2x2x2x2x2x3", "ring:33", "fattree:32/1");
    const char *const *hosts = WORDS(NULL, "0-20", "31,2,4-9,17,22-25,11", "5");
    const char *more = getenv("JUML_TEST_SEEDS");
    for (uint64_t seed = 0; seed < (more ? strtoull(more, NULL, 10) : 60); seed++) {
        const int cores = 1 + (int)(juml_mix(seed, 1000) % 3);
        begin(self, networks[seed % 10], hosts[juml_mix(seed, 1001) % 4], cores, NULL);
        int slots = 0, first[MOST_RANKS];
        while (juml_topology_host(self->topology, slots / cores) >= 0)
            slots++;
        const int ranks = seed % 3 ? slots : 1 + (int)(juml_mix(seed, 1002) % (uint64_t)slots);
        draw_traffic(self, seed, ranks, (int)(juml_mix(seed, 1003) % (4ULL * ranks)));
        juml_assert_ok(juml_map_in_order(self->topology, ranks, self->placement));
        double best = cost_of(self, NULL).hop_bytes;
        self->options = (juml_map_options){sizeof self->options, seed, 0.01, hear, &best};
        const double found = mapped(self, cores).hop_bytes;
        juml_assert_near(found, best, 1e-8 * best);
        memcpy(first, self->placement, sizeof first);
        mapped(self, cores);
        assert_memory_equal(first, self->placement, sizeof first);
    }
}

static double least_by_brute_force(trial *self, int done, unsigned used)
{
    if (done == self->pattern->ranks)
        return cost_of(self, NULL).hop_bytes;
    double least = INFINITY;
    for (int node = 0; node < juml_topology_nodes(self->topology); node++)
        if (!(used >> node & 1)) {
            self->placement[done] = node;
            least = fmin(least, least_by_brute_force(self, done + 1, used | 1U << node));
        }
    return least;
}

JUML_TEST_F(trial, small_problems_are_solved_exactly)
{
    self->options.effort = 1;
    for (uint64_t seed = 1; seed < 5; seed++) {
        begin(self, WORDS("mesh:2x4", "ring:7", "fattree:2x2x2", "dragonfly:2x2x2")[seed - 1], NULL, 1, NULL);
        draw_traffic(self, seed, 7, 14);
        const double least = least_by_brute_force(self, 0, 0);
        juml_assert_near(mapped(self, 1).hop_bytes, least, 0);
    }
}

/* --- Loads --- */

JUML_TEST_F(trial, all_to_all_loads_a_mesh_most_in_the_middle)
{
    double loads[2 * MOST_LINKS];
    int added[MOST_LINKS];
    begin(self, "mesh:8x8", NULL, 1, "all-to-all");
    juml_assert_ok(juml_map_in_order(self->topology, 64, self->placement));
    juml_assert_near(cost_of(self, loads).bisection_bytes, 32 * 32, 0);
    juml_assert_ok(juml_map_widen(self->topology, loads, 48, added));
    for (int i = 0; i < juml_topology_links(self->topology); i++) {
        const juml_link_info link = juml_topology_link(self->topology, i);
        const int along = link.to == link.from + 1 ? link.from % 8 : link.from / 8;
        const double expected = LIST(56, 96, 120, 128, 120, 96, 56)[along];
        assert_all(loads + 2L * i, expected, expected);
        assert_int_equal(added[i], expected > 96);
    }
    int route[3];
    assert_int_equal(juml_topology_route(self->topology, 9, 0, route), 2);
    assert_int_equal(route[1], 8); /* along the row first */
}

JUML_TEST_F(trial, a_fat_tree_spreads_all_to_all_evenly)
{
    double loads[2 * MOST_LINKS];
    begin(self, "fattree:4x4/1x2", NULL, 1, "all-to-all");
    juml_assert_ok(juml_map_in_order(self->topology, 16, self->placement));
    cost_of(self, loads);
    for (int i = 0; i < 2 * juml_topology_links(self->topology); i++)
        juml_assert_near(loads[i], i < 2 * 16 ? 15 : 4 * 12 / 2, 0);
}

/* --- Failures --- */

static juml_status whole_job(trial *self, const char *network, const char *hosts)
{
    double loads[2 * MOST_LINKS];
    juml_map_cost cost = {.size = sizeof cost};
    JUML_TRY(juml_topology_create(network, &self->topology));
    JUML_TRY(juml_topology_allocate(self->topology, hosts, 2));
    JUML_TRY(juml_pattern_open("stencil:3x4:shuffled", NULL, &self->pattern));
    JUML_TRY(juml_map(self->topology, self->pattern, &self->options, self->placement));
    JUML_TRY(juml_map_assess(self->topology, self->pattern, self->placement, &cost, loads));
    return juml_map_widen(self->topology, loads, 3, (int[MOST_LINKS]){0});
}

JUML_TEST_F(trial, any_allocation_may_fail)
{
    const char *path = juml_test_path("topology.conf");
    FILE *file = fopen(path, "w");
    assert_true(file && fputs("SwitchName=a Nodes=n[0-2]\nSwitchName=b Nodes=n[3-6] Switches=a", file) >= 0 &&
                fclose(file) == 0);
    self->options.effort = 0;
    for (int kind = 0; kind < 2; kind++)
        for (int64_t n = 1, left = 0; left == 0; n++) {
            juml_inject_fault(JUML_FAULT_ALLOCATION, n);
            const juml_status status = whole_job(self, kind ? path : "torus:3x3", "n[0-5]");
            left = juml_inject_fault(JUML_FAULT_ALLOCATION, 0);
            assert_int_equal(status, left ? JUML_OK : JUML_ERROR_MEMORY);
            trial_tear_down(self);
        }
}

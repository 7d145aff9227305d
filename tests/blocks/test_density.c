#include "../scope.h"

#include "blocks/density/steps.h"

/* --- Against brute force --- */

typedef struct problem {
    int64_t rows, columns, min_samples, min_size;
    double radius;
    double *x, *weights;
} problem;

static bool are_neighbours(const problem *p, const double *a, const double *b)
{
    double sum = 0;
    for (int64_t c = 0; c < p->columns; c++)
        sum += (a[c] - b[c]) * (a[c] - b[c]);
    return sum <= p->radius * p->radius;
}

static bool near(const problem *p, int64_t i, int64_t j)
{
    return are_neighbours(p, p->x + i * p->columns, p->x + j * p->columns);
}

/* As in the first paper: a cluster is grown whole before the next begins. */
static void grow_clusters(scope *self, const problem *p, const double *core, double *labels)
{
    int64_t *stack = scratch(self, p->rows, sizeof *stack);
    for (int64_t i = 0; i < p->rows; i++)
        labels[i] = JUML_NOISE;
    for (int64_t seed = 0, cluster = 0; seed < p->rows; seed++) {
        if (!core[seed] || labels[seed] != JUML_NOISE)
            continue;
        labels[stack[0] = seed] = (double)cluster++;
        for (int64_t pending = 1; pending > 0;) {
            const int64_t i = stack[--pending];
            for (int64_t j = 0; core[i] && j < p->rows; j++)
                if (labels[j] == JUML_NOISE && near(p, i, j))
                    labels[stack[pending++] = j] = labels[seed];
        }
    }
}

static int64_t solve(scope *self, const problem *p, double *core, double *labels)
{
    for (int64_t i = 0; i < p->rows; i++) {
        double mass = 0;
        for (int64_t j = 0; j < p->rows; j++)
            mass += near(p, i, j) * p->weights[j];
        core[i] = mass >= (double)p->min_samples;
    }
    grow_clusters(self, p, core, labels);
    int64_t *sizes = (int64_t *)scratch(self, p->rows + 1, sizeof *sizes) + 1;
    for (int64_t i = 0; i < p->rows; i++)
        sizes[(int64_t)labels[i]]++;
    int64_t clusters = 0;
    for (int64_t k = JUML_NOISE; k < p->rows; k++)
        sizes[k] = k != JUML_NOISE && sizes[k] >= p->min_size ? clusters++ : JUML_NOISE;
    for (int64_t i = 0; i < p->rows; i++) {
        labels[i] = (double)sizes[(int64_t)labels[i]];
        core[i] = core[i] && labels[i] != JUML_NOISE;
    }
    return clusters;
}

/* Lattices have ties at the radius and duplicates; nested scales and wild values make deep trees. */
static double coordinate(uint64_t seed, const problem *p, int64_t row, int64_t c)
{
    const double u = juml_random_real(seed, 1, (uint64_t)(row * p->columns + c));
    const uint64_t group = juml_random_bits(seed, 2, (uint64_t)row) % 12;
    const double centre = juml_random_real(seed, 3, group * (uint64_t)p->columns + (uint64_t)c);
    const double side = pow((double)p->rows, 1.0 / (double)p->columns);
    switch (seed % 5) {
    case 0:
        return floor(u * (side + 1));
    case 1:
        return 1e9 + u * side * 1.2;
    case 2:
        return 40 * centre + u * (double)group / sqrt((double)p->columns);
    case 3:
        return group == 0 ? (u - 0.5) * 1e150 : ldexp(centre, 5 * (int)group) + u * side / 2;
    default:
        return c == 0 ? (double)row * 0.6 * (1 + 0.002 * u) : u / (double)p->columns;
    }
}

static problem make_problem(scope *self, uint64_t seed)
{
    static const int64_t columns[] = {1, 2, 2, 3, 3, 70, 19};
    const uint64_t bits = juml_random_bits(seed, 0, 0);
    problem p = {.rows = 1 + (int64_t)(bits % 4 ? bits / 4 % 1500 : bits / 4 % 40),
                 .columns = columns[seed % 7],
                 .min_samples = 1 + (int64_t)((bits >> 20) % (seed % 4 ? 6 : 60)),
                 .min_size = seed % 6 == 1 ? 9 : 1,
                 .radius = 1 + 0.5 * (double)((bits >> 40) % 3)};
    p.x = scratch(self, p.rows * p.columns, sizeof *p.x);
    p.weights = scratch(self, p.rows, sizeof *p.weights);
    for (int64_t row = 0; row < p.rows; row++) {
        for (int64_t c = 0; c < p.columns; c++)
            p.x[row * p.columns + c] = coordinate(seed, &p, row, c);
        p.weights[row] =
            seed % 3 || row == 0 ? 1 : (double)(juml_random_bits(seed, 4, (uint64_t)row) % 9) / 4;
    }
    return p;
}

/* The first rows, moved a little, against all with the labels of the answer. */
static void check_label_within(scope *self, const problem *p, juml_dataset *points,
                               juml_dataset *point_labels)
{
    const double *labels = values_of(self, point_labels);
    const int64_t rows = juml_min(p->rows, 300);
    double *moved = scratch(self, rows * p->columns, sizeof *moved);
    for (int64_t i = 0; i < rows * p->columns; i++)
        moved[i] = p->x[i] + (i % p->columns ? 0 : 1);
    juml_dataset *samples = typed(self, JUML_FLOAT64, moved, rows, p->columns);
    juml_assert_ok(juml_label_within(samples, points, point_labels, p->radius, place(self)));
    const double *found = values_of(self, latest(self));
    for (int64_t i = 0; i < rows; i++) {
        double least = INFINITY;
        for (int64_t j = 0; j < p->rows; j++)
            if (labels[j] >= 0 && labels[j] < least &&
                are_neighbours(p, moved + i * p->columns, p->x + j * p->columns))
                least = labels[j];
        juml_assert_near(found[i], least == INFINITY ? JUML_NOISE : least, 0);
    }
}

static int64_t check_seed(juml_context *context, uint64_t seed)
{
    scope own = {.context = context}, *self = &own;
    const problem p = make_problem(self, seed);
    double *core = scratch(self, p.rows, sizeof *core), *labels = scratch(self, p.rows, sizeof *labels);
    const int64_t clusters = solve(self, &p, core, labels);

    juml_dataset *samples = typed(self, JUML_FLOAT64, p.x, p.rows, p.columns);
    if (seed % 3 == 0) {
        juml_dataset *weights = typed(self, JUML_FLOAT32, p.weights, p.rows, 1);
        juml_assert_ok(juml_dataset_weigh(samples, weights, place(self)));
        samples = latest(self);
    }
    juml_dataset **found = place(self), **found_core = place(self);
    int64_t count = -1;
    juml_assert_ok(
        juml_density_clusters(samples, p.radius, p.min_samples, p.min_size, found, found_core, &count));
    assert_memory_equal(values_of(self, *found_core), core, (size_t)p.rows * sizeof *core);
    assert_memory_equal(values_of(self, *found), labels, (size_t)p.rows * sizeof *labels);
    assert_int_equal(count, clusters);
    check_label_within(self, &p, samples, *found);
    scope_tear_down(self);
    return clusters;
}

JUML_TEST_ALL(clusters_are_those_of_brute_force)
{
    const char *more = getenv("JUML_TEST_SEEDS");
    const uint64_t seeds = more                                                ? strtoull(more, NULL, 10)
                           : juml_context_backend(context) == JUML_BACKEND_CPU ? 35
                                                                               : 7;
    uint64_t with_several = 0;
    for (uint64_t seed = 0; seed < seeds; seed++)
        with_several += check_seed(context, seed) > 1;
    assert_true(with_several >= seeds / 4);
}

JUML_TEST(short_messages_and_many_rounds_of_visits_change_nothing)
{
    context->comm.message_limit = 7;
    context->tile_rows = 64;
    for (uint64_t seed = 35; seed < 41; seed++)
        check_seed(context, seed);
}

/* --- Balance --- */

/* Half of the points are so dense that they need almost no search, and half are just too sparse for cores. */
JUML_TEST_F(scope, ranks_share_the_work_of_a_skewed_cloud)
{
    enum { ROWS = 150000, COLUMNS = 3 };
    double *x = scratch(self, (int64_t)ROWS * COLUMNS, sizeof *x);
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        const double u = juml_random_real(5, 0, (uint64_t)i);
        x[i] = i / COLUMNS % 2 ? 20 * u : 3 * u * u * u;
    }
    juml_dataset *samples = typed(self, JUML_FLOAT64, x, ROWS, COLUMNS);
    juml_assert_ok(juml_dataset_ready(samples, place(self)));
    juml_clustering job = {.radius = 1, .min_samples = 45, .min_size = 1};
    juml_assert_ok(juml_cluster_by_density(latest(self), &job));
    juml_source_release(job.labels);
    juml_source_release(job.core);
    int64_t total = job.work;
    juml_assert_ok(juml_comm_allreduce(&context->comm, &total, 1, MPI_INT64_T, MPI_SUM));
    assert_true((double)job.work <= 1.2 * (double)total / context->comm.size);
}

JUML_TEST_F(scope, bad_arguments_are_refused_on_all_ranks)
{
    juml_dataset *x = COLUMN(1, 2, 3), *labels = NULL, *core = NULL;
    int64_t count = 0;
    juml_assert_fails(juml_density_clusters(x, NAN, 2, 1, &labels, &core, &count), JUML_ERROR_ARGUMENT,
                      "radius");
    juml_assert_fails(juml_density_clusters(x, 1, context->comm.rank, 1, &labels, &core, &count),
                      JUML_ERROR_ARGUMENT, "min_samples");
    juml_assert_fails(juml_density_clusters(x, 1, 2, 1, NULL, &core, &count), JUML_ERROR_ARGUMENT, "NULL");
    assert_null(core);
    juml_assert_fails(juml_label_within(MATRIX(2, 1, 2), x, COLUMN_OF(JUML_INT32, 0, 0, 1), 1, &labels),
                      JUML_ERROR_DATA, "2 columns");
    juml_assert_fails(juml_label_within(x, x, x, 1, &labels), JUML_ERROR_ARGUMENT, "int32");
}

/* A simulation that analyses itself as it runs. Heat spreads from a burner into a plate with cold edges, and
 * every few steps k-means finds the plate's temperature zones, in the simulation's own memory. The output is
 * the same on any number of ranks. */
#include <juml/juml.h>

#include <stdio.h>
#include <stdlib.h>

enum { SIZE = 64, STEPS = 200, EVERY = 50, ZONES = 3 };

/* This rank's rows of the plate are cell[1] to cell[rows]. The two around them mirror its neighbours'. */
typedef struct strip {
    int first, rows;
    int above, below;
    double (*cell)[SIZE], (*flow)[SIZE];
} strip;

static void give_up(const char *reason)
{
    (void)fprintf(stderr, "%s\n", reason);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static void check(juml_status status)
{
    if (status != JUML_OK)
        give_up(juml_last_error());
}

static strip take_strip(int rank, int ranks)
{
    strip my = {.first = SIZE * rank / ranks,
                .above = rank > 0 ? rank - 1 : MPI_PROC_NULL,
                .below = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL};
    my.rows = SIZE * (rank + 1) / ranks - my.first;
    my.cell = calloc(my.rows + 2, sizeof *my.cell);
    my.flow = calloc(my.rows + 2, sizeof *my.flow);
    if (my.rows == 0 || !my.cell || !my.flow)
        give_up("each rank needs a row of the plate, and memory for it");
    return my;
}

static void shift_row(const double *row, int to, double *halo, int from)
{
    MPI_Sendrecv(row, SIZE, MPI_DOUBLE, to, 0, halo, SIZE, MPI_DOUBLE, from, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

static bool is_on_burner(int y, int x)
{
    return abs(y - SIZE / 3) < 6 && abs(x - SIZE / 2) < 10;
}

static void advance(strip *my)
{
    double(*t)[SIZE] = my->cell;
    shift_row(t[1], my->above, t[my->rows + 1], my->below);
    shift_row(t[my->rows], my->below, t[0], my->above);
    for (int y = 1; y <= my->rows; y++)
        for (int x = 1; x < SIZE - 1; x++)
            my->flow[y][x] = t[y - 1][x] + t[y + 1][x] + t[y][x - 1] + t[y][x + 1] - 4 * t[y][x];
    for (int y = 1; y <= my->rows; y++)
        for (int x = 1; x < SIZE - 1; x++)
            t[y][x] += 0.2 * my->flow[y][x] + is_on_burner(my->first + y - 1, x);
}

static void print_zones(int step, const juml_estimator *kmeans)
{
    const double *temperatures = juml_estimator_state(kmeans, "cluster_centers")->values;
    printf("step %3d: zones at", step);
    for (int zone = 0; zone < ZONES; zone++)
        printf(" %20.17g", temperatures[zone]);
    printf("\n");
}

int main(int argc, char **argv)
{
    int provided = 0, rank = 0, ranks = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    strip my = take_strip(rank, ranks);

    /* Each cell is a sample. The field is wrapped once and never copied, so each fit sees it as it is then.
     */
    juml_context *context = NULL;
    juml_dataset *field = NULL;
    juml_estimator *kmeans = NULL;
    check(juml_context_create(JUML_BACKEND_CPU, MPI_COMM_WORLD, &context));
    check(juml_dataset_wrap(context, my.cell + 1, JUML_FLOAT64, (int64_t)my.rows * SIZE, 1, &field));
    check(juml_estimator_create(context, "kmeans", &kmeans));
    check(juml_estimator_set_int(kmeans, "n_clusters", ZONES));
    check(juml_estimator_set_real(kmeans, "tol", 0));

    for (int step = 1; step <= STEPS; step++) {
        advance(&my);
        if (step % EVERY != 0)
            continue;
        check(juml_fit(kmeans, field, NULL));
        if (rank == 0)
            print_zones(step, kmeans);
    }

    juml_estimator_destroy(kmeans);
    juml_dataset_destroy(field);
    juml_context_destroy(context);
    free(my.flow);
    free(my.cell);
    MPI_Finalize();
    return 0;
}

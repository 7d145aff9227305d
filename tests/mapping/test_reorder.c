/* These run on one host, whose ranks stand for the allocated nodes in order. */
#include "../scope.h"

#include "blocks/density/deal.h"

enum { MOST_RANKS = 64, ROWS = 6000 };

/* A line of nodes, to which the ranks are dealt from both ends in turn. */
typedef struct line {
    char network[16], hosts[4 * MOST_RANKS];
    int node; /* this rank's */
} line;

static line line_of(const juml_comm *comm)
{
    line made = {0};
    assert_true(comm->size <= MOST_RANKS);
    (void)snprintf(made.network, sizeof made.network, "mesh:%d", comm->size);
    for (int rank = 0, length = 0; rank < comm->size; rank++) {
        const int node = rank % 2 ? comm->size - 1 - rank / 2 : rank / 2;
        length += sprintf(made.hosts + length, "%d,", node);
        made.node = rank == comm->rank ? node : made.node;
    }
    return made;
}

/* The ranks' `places` rise or fall along the line. */
static void assert_in_line(const juml_comm *comm, double place)
{
    double places[MOST_RANKS] = {0};
    places[line_of(comm).node] = place;
    juml_assert_ok(juml_comm_allreduce(comm, places, comm->size, MPI_DOUBLE, MPI_SUM));
    for (int node = 1; node < comm->size; node++)
        assert_true((places[node] - places[node - 1]) * (places[1] - places[0]) > 0);
}

static juml_status reorder_chain(const juml_comm *comm, const juml_topology *topology, int *new_rank)
{
    MPI_Comm reordered = MPI_COMM_NULL;
    JUML_TRY(juml_comm_reorder(comm, topology, comm->rank > 0, (int[]){comm->rank - 1}, LIST(1000), NULL,
                               &reordered));
    MPI_Comm_rank(reordered, new_rank);
    MPI_Comm_free(&reordered);
    return JUML_OK;
}

JUML_TEST(a_chain_of_ranks_is_laid_along_a_line)
{
    const juml_comm *comm = &context->comm;
    juml_topology *topology = NULL;
    int rank = -1;
    juml_assert_ok(reorder_chain(comm, NULL, &rank));
    assert_int_equal(rank, comm->rank); /* on one host no order is better */
    if (comm->rank == 0) {
        juml_assert_ok(juml_topology_create(line_of(comm).network, &topology));
        juml_assert_ok(juml_topology_allocate(topology, line_of(comm).hosts, 1));
    }
    juml_assert_ok(reorder_chain(comm, topology, &rank));
    assert_in_line(comm, rank);
    juml_topology_destroy(topology);
}

JUML_TEST(a_failure_on_one_rank_is_that_of_all)
{
    const juml_comm *comm = &context->comm;
    const bool is_last = comm->rank == comm->size - 1;
    MPI_Comm reordered = MPI_COMM_NULL;
    juml_assert_fails(juml_comm_reorder(comm, NULL, is_last, (int[]){comm->size}, LIST(1), NULL, &reordered),
                      JUML_ERROR_DATA, "the ranks are 0 to");
    juml_assert_fails(juml_comm_reorder(comm, NULL, is_last, NULL, NULL, NULL, &reordered),
                      JUML_ERROR_ARGUMENT, "NULL");
    juml_assert_fails(juml_comm_reorder(comm, NULL, -is_last, NULL, NULL, NULL, &reordered),
                      JUML_ERROR_ARGUMENT, "-1 targets");
    juml_assert_fails(juml_context_set_topology(context, NULL, "2"), JUML_ERROR_ARGUMENT, "need a topology");
    juml_assert_fails(juml_context_set_topology(context, "mesh:2", "2"), JUML_ERROR_ARGUMENT, "not among");
    for (int culprit = 0; culprit < comm->size; culprit += (int)juml_max(comm->size - 1, 1)) {
        juml_status status = JUML_ERROR_MEMORY;
        for (int n = 1; status != JUML_OK; n++) {
            juml_inject_fault(JUML_FAULT_ALLOCATION, comm->rank == culprit ? n : 0);
            status = reorder_chain(comm, NULL, &(int){0});
            juml_inject_fault(JUML_FAULT_ALLOCATION, 0);
            assert_true(status == JUML_OK || status == JUML_ERROR_MEMORY);
        }
    }
}

/* --- DBSCAN --- */

/* In random order along a line, and much denser at one end, so that they are dealt again by work. */
static juml_dataset *skewed_points(scope *self)
{
    double *x = scratch(self, ROWS, sizeof *x);
    for (int i = 0; i < ROWS; i++)
        x[i] = 1000 * pow(juml_random_real(1, 0, (uint64_t)i), 3);
    return typed(self, JUML_FLOAT64, x, ROWS, 1);
}

JUML_TEST_F(scope, neighbouring_regions_go_to_neighbouring_nodes)
{
    const line network = line_of(&context->comm);
    juml_assert_ok(juml_context_set_topology(context, network.network, network.hosts));
    juml_dataset *samples = skewed_points(self);
    juml_assert_ok(juml_records_admit(samples, place(self)));
    juml_records records = {0};
    juml_cloud cloud = {0};
    juml_assert_ok(juml_records_read(latest(self), false, &records));
    juml_assert_ok(juml_deal_points(latest(self), &records, &(juml_task){juml_reach_of(2), 40}, &cloud));
    assert_in_line(&context->comm, *juml_box_of(&cloud.tree, 0));
    free(records.bytes);
    juml_cloud_free(&cloud);
}

JUML_TEST_F(scope, a_topology_changes_no_cluster)
{
    const line network = line_of(&context->comm);
    juml_dataset *samples = skewed_points(self);
    const uint64_t plain = juml_estimator_digest(fitted(ESTIMATOR("dbscan", "eps", "0.4"), samples, NULL));
    juml_assert_ok(juml_context_set_topology(context, network.network, network.hosts));
    assert_int_equal(juml_estimator_digest(fitted(ESTIMATOR("dbscan", "eps", "0.4"), samples, NULL)), plain);
}

#include "../scope.h"

#include "comm/state.h"

static void group_in_pairs(juml_comm *comm)
{
    char group[16];
    (void)snprintf(group, sizeof group, "rack%d", comm->rank / 2);
    juml_assert_ok(juml_comm_set_group(comm, group));
}

static void assert_same_everywhere(const juml_comm *comm, const double *values, int count)
{
    double first[64];
    memcpy(first, values, (size_t)count * sizeof *values);
    MPI_Bcast(first, count, MPI_DOUBLE, 0, comm->mpi);
    assert_memory_equal(first, values, (size_t)count * sizeof *values);
}

JUML_TEST(all_ranks_get_the_same_rounding_and_the_same_zeros)
{
    juml_comm *comm = juml_context_comm(context);
    for (int method = 1; juml_method_name(JUML_ALLREDUCE, method); method++)
        for (int is_grouped = 0; is_grouped < 2; is_grouped++) {
            juml_assert_ok(
                juml_comm_set_method(comm, JUML_ALLREDUCE, juml_method_name(JUML_ALLREDUCE, method), 0));
            is_grouped ? group_in_pairs(comm) : juml_assert_ok(juml_comm_set_group(comm, NULL));
            double sums[64], least[64];
            for (int i = 0; i < 64; i++) {
                sums[i] =
                    ldexp(juml_random_real(1, (uint64_t)comm->rank, (uint64_t)i) - 0.5, i * comm->rank % 50);
                least[i] = sums[i] < 0 ? -0.0 : 0.0;
            }
            juml_assert_ok(juml_allreduce(comm, sums, 64, MPI_DOUBLE, MPI_SUM));
            juml_assert_ok(juml_allreduce(comm, least, 64, MPI_DOUBLE, MPI_MIN));
            assert_same_everywhere(comm, sums, 64);
            assert_same_everywhere(comm, least, 64);
        }
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature
static void append_digits(void *left, void *right, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int64_t i = 0, *a = left, *b = right; i < *count; i++)
        b[i] += a[i] * (int64_t)pow(10, floor(log10((double)b[i])) + 1);
}

JUML_TEST(an_operation_that_does_not_commute_and_a_type_with_gaps_are_still_right)
{
    juml_comm *comm = juml_context_comm(context);
    juml_assert_ok(juml_comm_set_method(comm, JUML_ALLREDUCE, "ring", 0));
    MPI_Op op = MPI_OP_NULL;
    MPI_Op_create(append_digits, 0, &op);
    int64_t digits = comm->rank + 1, expected = 0;
    juml_assert_ok(juml_allreduce(comm, &digits, 1, MPI_INT64_T, op));
    MPI_Op_free(&op);
    for (int rank = 0; rank < comm->size; rank++)
        expected = 10 * expected + rank + 1;
    assert_int_equal(digits, expected);

    struct {
        double value;
        int rank;
    } best[3] = {{comm->rank, comm->rank}, {-comm->rank, comm->rank}, {1, comm->rank}};
    comm->message_limit = 2;
    juml_assert_ok(juml_allreduce(comm, best, 3, MPI_DOUBLE_INT, MPI_MAXLOC));
    assert_true(best[0].rank == comm->size - 1 && best[1].rank == 0 && best[2].rank == 0);
}

JUML_TEST(ranks_may_wait_for_their_requests_at_different_times)
{
    enum { REQUESTS = 3 * JUML_QUEUE_LENGTH };
    juml_comm *comm = juml_context_comm(context);
    group_in_pairs(comm);
    juml_assert_ok(juml_comm_set_method(comm, JUML_ALLREDUCE, "hierarchical_ring", 16));
    int values[REQUESTS][REQUESTS + 1];
    juml_request requests[REQUESTS];
    for (int i = 0; i < REQUESTS; i++) {
        for (int j = 0; j <= i; j++)
            values[i][j] = comm->rank + j;
        juml_assert_ok(i % 3 ? juml_allreduce_begin(comm, values[i], i + 1, MPI_INT, MPI_MAX, &requests[i])
                             : juml_broadcast_begin(comm, values[i], (i + 1) * (int64_t)sizeof(int),
                                                    comm->size - 1, &requests[i]));
        if (comm->rank == 0)
            juml_assert_ok(juml_comm_wait(comm, requests[i]));
    }
    juml_assert_ok(juml_comm_agree(comm, JUML_OK)); /* which must not keep rank 0 waiting */
    for (int i = REQUESTS - 1; i >= 0; i--) {
        juml_assert_ok(juml_comm_wait(comm, requests[i]));
        for (int j = 0; j <= i; j++)
            assert_int_equal(values[i][j], comm->size - 1 + j);
    }
    juml_assert_fails(juml_comm_wait(comm, requests[REQUESTS - 1] + 1), JUML_ERROR_ARGUMENT, "not begun");
}

static juml_status use_everything(juml_comm **comm, juml_alltoall **exchange)
{
    int64_t counts[2][64] = {{1}}, values[100] = {0};
    JUML_TRY(juml_comm_create(MPI_COMM_WORLD, comm));
    JUML_TRY(juml_comm_set_group(*comm, (*comm)->rank % 2 ? "odd" : "even"));
    juml_rule rule = {JUML_ALLREDUCE, 0, 99, 0, 999, {.method = 5}, false};
    JUML_TRY(juml_comm_follow(*comm, &(juml_profile){.rules = &rule, .count = 1}));
    JUML_TRY(juml_comm_set_method(*comm, JUML_BROADCAST, "clusters", 0));
    JUML_TRY(juml_comm_set_method(*comm, JUML_ALLTOALL, "hypercube", 0));
    JUML_TRY(juml_allreduce(*comm, values, 100, MPI_INT64_T, MPI_SUM));
    JUML_TRY(juml_broadcast(*comm, values, sizeof values, 0));
    JUML_TRY(juml_alltoall_create(*comm, counts[0], 8, counts[1], exchange));
    return juml_alltoall_run(*exchange, counts[0], values);
}

JUML_TEST(a_lack_of_memory_on_one_rank_is_every_ranks_failure)
{
    const bool is_victim = juml_context_rank(context) == juml_context_ranks(context) - 1;
    for (int64_t n = 1;; n++) {
        juml_comm *comm = NULL;
        juml_alltoall *exchange = NULL;
        juml_inject_fault(JUML_FAULT_ALLOCATION, is_victim ? n : 0);
        const juml_status status = use_everything(&comm, &exchange);
        int is_spared = juml_inject_fault(JUML_FAULT_ALLOCATION, 0) > 0;
        MPI_Allreduce(MPI_IN_PLACE, &is_spared, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
        assert_int_equal(status, is_spared ? JUML_OK : JUML_ERROR_MEMORY);
        juml_alltoall_destroy(exchange);
        juml_comm_destroy(comm);
        if (is_spared) {
            assert_true(n > 5);
            return;
        }
    }
}

JUML_TEST(wrong_calls_are_refused_on_all_ranks)
{
    juml_comm *comm = juml_context_comm(context);
    const bool is_last = comm->rank == comm->size - 1;
    int64_t counts[2][64] = {{is_last ? -1 : 0}};
    juml_alltoall *exchange = NULL;
    juml_assert_fails(juml_comm_set_method(comm, JUML_ALLREDUCE, is_last ? "rong" : "ring", 0),
                      JUML_ERROR_ARGUMENT, "it has mpi, doubling");
    juml_assert_fails(juml_comm_set_group(comm, is_last ? "a.b.c.d.e.f.g.h.i" : "a"), JUML_ERROR_ARGUMENT,
                      "8 switches");
    juml_assert_fails(juml_broadcast(comm, counts, 8, comm->size), JUML_ERROR_ARGUMENT, "root");
    juml_assert_fails(juml_allreduce(comm, counts, -1, MPI_INT, MPI_SUM), JUML_ERROR_ARGUMENT, "-1");
    juml_assert_fails(juml_alltoall_create(comm, counts[0], 8, counts[1], &exchange), JUML_ERROR_ARGUMENT,
                      "-1 items");
    assert_null(exchange);
    if (comm->size > 1)
        juml_assert_fails(juml_comm_set_method(comm, JUML_ALLREDUCE, is_last ? "ring" : "halving", 0),
                          JUML_ERROR_ARGUMENT, "disagree");
}

JUML_TEST(an_operation_that_does_not_suit_its_type_fails_under_any_method)
{
    juml_comm *comm = juml_context_comm(context);
    juml_assert_ok(juml_comm_set_method(comm, JUML_ALLREDUCE, "ring", 0));
    assert_int_equal(juml_allreduce(comm, (double[9]){0}, 9, MPI_DOUBLE, MPI_BAND),
                     comm->size > 1 ? JUML_ERROR_MPI : JUML_OK);
}

JUML_TEST(one_ranks_wrong_arrays_fail_the_first_exchange_on_all)
{
    juml_comm *comm = juml_context_comm(context);
    const bool is_last = comm->rank == comm->size - 1;
    int64_t counts[2][64] = {{0}}, values[3] = {0};
    counts[0][comm->rank] = 1;
    juml_alltoall *exchange = NULL;
    juml_assert_ok(juml_alltoall_create(comm, counts[0], sizeof *values, counts[1], &exchange));
    juml_assert_fails(juml_alltoall_run(exchange, values, is_last ? NULL : values + 1), JUML_ERROR_ARGUMENT,
                      "NULL");
    juml_assert_fails(juml_alltoall_run(exchange, values, values + !is_last), JUML_ERROR_ARGUMENT, "overlap");
    juml_assert_ok(juml_alltoall_run(exchange, values, values + 1));
    juml_alltoall_destroy(exchange);
}

JUML_TEST(a_failure_that_was_passed_over_does_not_stand_for_a_later_one)
{
    juml_comm *comm = juml_context_comm(context);
    juml_assert_fails(juml_comm_load_tuning(comm, juml_test_path("absent")), JUML_ERROR_FILE, "absent");
    juml_assert_ok(juml_allreduce(comm, &(int){0}, 1, MPI_INT, MPI_SUM));
    assert_int_equal(juml_comm_agree(comm, comm->rank == 0 ? JUML_ERROR_FILE : JUML_OK), JUML_ERROR_FILE);
}

JUML_TEST(the_first_rule_that_matches_counts_also_in_a_part)
{
    juml_comm *comm = juml_context_comm(context), alone = {0};
    juml_rule rules[] = {{JUML_BROADCAST, 0, 99, 0, 99, {1, 0}, true},
                         {JUML_BROADCAST, 1, 1, 10, 20, {2, 0}, false},
                         {JUML_BROADCAST, 0, 99, 20, 30, {3, 64}, false}};
    juml_assert_ok(juml_comm_follow(comm, &(juml_profile){.rules = rules, .count = JUML_LENGTH(rules)}));
    juml_assert_ok(juml_comm_split(comm, comm->rank, &alone));
    assert_int_equal(juml_rules_choose(&comm->state->rules, JUML_BROADCAST, 20, false).method,
                     comm->size > 1 ? 3 : 2);
    assert_int_equal(juml_rules_choose(&alone.state->rules, JUML_BROADCAST, 20, false).method, 2);
    assert_int_equal(juml_rules_choose(&alone.state->rules, JUML_BROADCAST, 20, true).method, 1);
    assert_int_equal(juml_rules_choose(&alone.state->rules, JUML_BROADCAST, 31, false).method, 0);
    assert_int_equal(juml_rules_choose(&alone.state->rules, JUML_ALLREDUCE, 20, false).method, 0);
    juml_comm_close(&alone);
}

JUML_TEST(a_profile_from_another_platform_gets_a_warning)
{
    const juml_platform tuned = {{"MPI 1"}, {"Chip 1"}, 64, 16, {"blocks"}};
    const struct {
        juml_platform job;
        const char *says;
    } cases[] = {{tuned, NULL},
                 {{{"MPI 1"}, {"Chip 1"}, 64, 16, {"scattered"}}, "scattered"},
                 {{{"MPI 1"}, {""}, 8, 8, {"blocks"}}, NULL},
                 {{{"MPI 1"}, {"Chip 1"}, 20, 16, {"blocks"}}, NULL},
                 {{{"MPI 1"}, {"Chip 1"}, 8, 4, {"blocks"}}, "16 of its ranks on a host, and this job has 4"},
                 {{{"MPI 1"}, {"Chip 1"}, 64, 32, {"blocks"}}, "this job has 32"},
                 {{{"MPI 1"}, {"Chip 1"}, 65, 16, {"blocks"}}, "64 ranks, and this job has 65"},
                 {{{"MPI 2"}, {"Chip 1"}, 64, 16, {"blocks"}}, "MPI 1, and this job has MPI 2"},
                 {{{"MPI 1"}, {"Chip 2"}, 64, 16, {"blocks"}}, "Chip 1, and this job has Chip 2"}};
    for (int i = 0; i < JUML_LENGTH(cases); i++) {
        const juml_misfit misfit = juml_platform_compare(&tuned, &cases[i].job);
        assert_true(cases[i].says ? strstr(misfit.text, cases[i].says) != NULL : !*misfit.text);
    }
    assert_string_equal(juml_make_from(" MPI:\t 1 , more", ",").name, "MPI: 1");

    juml_comm *comm = juml_context_comm(context);
    juml_platform found;
    juml_assert_ok(juml_comm_set_group(comm, comm->rank % 2 ? "odd" : "even"));
    juml_assert_ok(juml_platform_find(comm, &found));
    assert_string_equal(found.placement.name, comm->size > 2 ? "scattered" : "blocks");
    juml_profile profile = {&(juml_rule){0}, 1, comm->rank == 0 ? tuned : (juml_platform){.ranks = 0}};
    for (; profile.count >= 0; profile.count--) { /* a tuning may find nothing better than MPI's calls */
        juml_assert_ok(juml_comm_follow(comm, &profile));
        assert_int_equal(juml_comm_tuning_warning(comm) != NULL, comm->size > 1);
        juml_assert_ok(juml_comm_load_tuning(comm, NULL));
        assert_null(juml_comm_tuning_warning(comm));
    }
}

JUML_TEST(ranks_are_seated_by_the_switches_that_slurm_or_the_user_names)
{
    juml_comm *comm = juml_context_comm(context);
    const juml_seating *seating = NULL;
    char address[64];
    (void)snprintf(address, sizeof address, "top.leaf%d.node%d", comm->rank % 2 ? 9 : 10, comm->rank);
    setenv("SLURM_TOPOLOGY_ADDR", address, 1);
    juml_assert_ok(juml_comm_seating(comm, &seating));
    assert_int_equal(seating->levels[0].groups, comm->size > 1 ? 2 : 1);
    for (int place = 0, odd = comm->size / 2; place < comm->size; place++)
        assert_int_equal(seating->order[place], place < odd ? 2 * place + 1 : 2 * (place - odd));

    (void)snprintf(address, sizeof address, "hall%d.rack%d", comm->rank / 4, comm->rank / 2);
    setenv("JUML_GROUP", address, 1);
    juml_assert_ok(juml_comm_set_group(comm, NULL));
    juml_assert_ok(juml_comm_seating(comm, &seating));
    assert_int_equal(seating->count, 1 + (comm->size > 2) + (comm->size > 4));
    assert_int_equal(juml_seating_group(seating, 0, comm->rank), comm->rank / 2);
    unsetenv("SLURM_TOPOLOGY_ADDR");
    unsetenv("JUML_GROUP");
}

/* Union-find across ranks and threads, against the plainest serial one. */
#include "../scope.h"

#include "context/context.h"

enum { EQUAL, GROWING, ODD_RANKS_ONLY, PARTITIONS };
enum { SPARSE, DENSE, NEARBY, CHAIN, STAR_ON_FIRST, STAR_ON_LAST, COMB, SHAPES };

typedef struct graph {
    int64_t elements, count;
    int64_t *pairs;    /* all of them, on every rank */
    int64_t *expected; /* the number of each element's set */
    int64_t sets;
} graph;

static int64_t draw(uint64_t seed, int64_t counter, int64_t below)
{
    return (int64_t)(juml_random_bits(seed, 0, (uint64_t)counter) % (uint64_t)below);
}

static void make_pair(int shape, uint64_t seed, int64_t n, int64_t i, int64_t pair[2])
{
    const int64_t any = draw(seed, 2 * i, n);
    const int64_t partners[SHAPES] = {[SPARSE] = draw(seed, 2 * i + 1, n),
                                      [DENSE] = draw(seed, 2 * i + 1, n),
                                      [NEARBY] = (any + draw(seed, 2 * i + 1, 4)) % n,
                                      [CHAIN] = juml_min(i + 1, n - 1),
                                      [STAR_ON_FIRST] = 0,
                                      [STAR_ON_LAST] = n - 1,
                                      [COMB] = (i + n / 7 + 1) % n};
    pair[i % 2] = shape == CHAIN || shape == COMB ? i : any;
    pair[1 - i % 2] = partners[shape];
}

static int64_t root_of(int64_t *parents, int64_t element)
{
    while (parents[element] != element)
        element = parents[element] = parents[parents[element]];
    return element;
}

static graph make_graph(int shape, uint64_t seed, int64_t elements)
{
    graph self = {.elements = elements,
                  .count = shape == SPARSE  ? elements / 2
                           : shape == DENSE ? 3 * elements
                           : shape == COMB  ? elements * 6 / 7
                                            : elements};
    int64_t *parents = juml_allocate(elements, sizeof *parents);
    self.pairs = juml_allocate(2 * self.count, sizeof *self.pairs);
    self.expected = juml_allocate(elements, sizeof *self.expected);
    for (int64_t i = 0; i < elements; i++)
        parents[i] = i;
    for (int64_t i = 0; i < self.count; i++) {
        make_pair(shape, seed, elements, i, self.pairs + 2 * i);
        const int64_t a = root_of(parents, self.pairs[2 * i]);
        const int64_t b = root_of(parents, self.pairs[2 * i + 1]);
        parents[juml_max(a, b)] = juml_min(a, b);
    }
    for (int64_t i = 0; i < elements; i++)
        self.expected[i] = parents[i] == i ? self.sets++ : self.expected[root_of(parents, i)];
    free(parents);
    return self;
}

static void free_graph(graph *self)
{
    free(self->pairs);
    free(self->expected);
}

static int64_t start_of(int partition, int64_t count, int64_t rank, int64_t ranks)
{
    if (partition == ODD_RANKS_ONLY && rank < ranks)
        return count * (rank / 2) / juml_max(ranks / 2, 1);
    return partition == GROWING ? count * rank * rank / (ranks * ranks) : count * rank / ranks;
}

/* Elements and pairs are dealt to the ranks in ways that the seed chooses. Numbering between batches must do
 * no harm. */
static juml_status solve(juml_context *context, const graph *problem, uint64_t seed, juml_sets **sets,
                         int64_t *numbers)
{
    const int rank = juml_context_rank(context);
    const int ranks = juml_context_ranks(context);
    const int partition = (int)draw(seed, -1, PARTITIONS);
    const int64_t first = start_of(partition, problem->elements, rank, ranks);
    const int64_t held = start_of(partition, problem->elements, rank + 1, ranks) - first;
    JUML_TRY(juml_sets_create(context, held, sets));
    assert_int_equal(juml_sets_first(*sets), first);

    const int64_t batches = 1 + draw(seed, -2, 3);
    int64_t set_count = -1;
    for (int64_t batch = 0; batch < batches; batch++) {
        const int dealing = (int)draw(seed, -3 - batch, PARTITIONS);
        const int64_t turn = (rank + draw(seed, -10 - batch, ranks)) % ranks;
        const int64_t from = juml_cut(problem->count, batches, batch);
        const int64_t count = juml_cut(problem->count, batches, batch + 1) - from;
        const int64_t mine = start_of(dealing, count, turn, ranks);
        JUML_TRY(juml_sets_unite(*sets, problem->pairs + 2 * (from + mine),
                                 start_of(dealing, count, turn + 1, ranks) - mine));
        JUML_TRY(juml_sets_number(*sets, numbers, &set_count));
    }
    assert_int_equal(set_count, problem->sets);
    assert_memory_equal(numbers, problem->expected + first, (size_t)held * sizeof *numbers);
    return JUML_OK;
}

static void check_shapes(scope *self, uint64_t seed, int64_t elements)
{
    int64_t *numbers = scratch(self, elements, sizeof *numbers);
    for (int shape = 0; shape < SHAPES; shape++) {
        graph problem = make_graph(shape, seed, elements);
        juml_sets *sets = NULL;
        juml_assert_ok(solve(self->context, &problem, seed * SHAPES + shape, &sets, numbers));
        juml_sets_destroy(sets);
        free_graph(&problem);
    }
}

JUML_TEST_F(scope, sets_are_those_of_a_serial_union_find)
{
    for (int64_t elements = 0; elements < 400; elements = 2 * elements + 1)
        check_shapes(self, (uint64_t)elements, elements);
}

JUML_TEST_F(scope, so_they_are_in_many_turns_of_short_messages)
{
    context->comm.message_limit = 7;
    check_shapes(self, 1, 150);
}

JUML_TEST_F(scope, so_they_are_on_several_threads)
{
    juml_assert_ok(juml_context_set_threads(context, 3));
    check_shapes(self, 2, 80021);
}

JUML_TEST(elements_out_of_range_are_refused_and_change_nothing)
{
    const int64_t ranks = juml_context_ranks(context);
    const bool is_last = juml_context_rank(context) == ranks - 1;
    juml_sets *sets = NULL;
    juml_assert_fails(juml_sets_create(context, is_last ? -1 : 2, &sets), JUML_ERROR_ARGUMENT, "-1 elements");
    juml_assert_fails(juml_sets_create(context, INT64_MAX, &sets), JUML_ERROR_MEMORY, "the sets");
    juml_assert_ok(juml_sets_create(context, 2, &sets));
    const int64_t strays[] = {2 * ranks, -1, INT64_MIN};
    for (int i = 0; i < JUML_LENGTH(strays); i++)
        juml_assert_fails(juml_sets_unite(sets, (const int64_t[]){0, 1, 0, is_last ? strays[i] : 1}, 2),
                          JUML_ERROR_ARGUMENT, "pair 1 names element");
    juml_assert_fails(juml_sets_unite(sets, NULL, is_last), JUML_ERROR_ARGUMENT, "at NULL");
    int64_t numbers[2];
    int64_t set_count = 0;
    juml_assert_ok(juml_sets_number(sets, numbers, &set_count));
    assert_int_equal(set_count, 2 * ranks);
    juml_sets_destroy(sets);
}

JUML_TEST(any_allocation_may_fail_on_one_rank)
{
    graph problem = make_graph(SPARSE, 3, 60);
    int64_t numbers[60];
    const bool is_victim = juml_context_rank(context) == juml_context_ranks(context) / 2;
    juml_status status = JUML_ERROR_MEMORY;
    for (int64_t n = 1; status != JUML_OK; n++) {
        juml_sets *sets = NULL;
        juml_inject_fault(JUML_FAULT_ALLOCATION, is_victim ? n : 0);
        status = solve(context, &problem, 3, &sets, numbers);
        juml_inject_fault(JUML_FAULT_ALLOCATION, 0);
        assert_true(status == JUML_OK || status == JUML_ERROR_MEMORY);
        juml_sets_destroy(sets);
    }
    free_graph(&problem);
}

JUML_TEST(sets_that_lost_pairs_refuse_to_be_numbered)
{
    if (juml_context_ranks(context) == 1)
        skip();
    juml_sets *sets = NULL;
    int64_t number = 0;
    int64_t set_count = 0;
    juml_assert_ok(juml_sets_create(context, 1, &sets));
    juml_inject_fault(JUML_FAULT_ALLOCATION, juml_context_rank(context) == 0 ? 2 : 0);
    juml_assert_fails(juml_sets_unite(sets, (const int64_t[]){0, 1}, 1), JUML_ERROR_MEMORY, "out of memory");
    juml_assert_fails(juml_sets_number(sets, &number, &set_count), JUML_ERROR_ARGUMENT, "incomplete");
    juml_sets_destroy(sets);
}

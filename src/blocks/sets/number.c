/* Numbers the sets. An element whose number is not yet known refers to an ancestor instead, as ~ancestor. */
#include "blocks/sets/sets.h"

#include "base/integers.h"
#include "base/memory.h"
#include "comm/route.h"

enum { LEAST_TRAFFIC = 1 << 20 };

typedef struct tally {
    int64_t roots, ties;
} tally;

typedef struct numbering {
    int64_t *numbers;
    tally *before;    /* each block, and then the totals */
    int64_t *offsets; /* of the ranks' sets */
    juml_keyed *tied; /* the tops that lack a number, each with the ancestor that it refers to as its key */
    int64_t tied_count;
    int64_t *questions; /* their different ancestors */
} numbering;

static tally refer_to_tops(juml_sets *sets, int64_t block, int64_t *numbers)
{
    tally found = {0};
    for (int64_t i = block * JUML_SETS_BLOCK; i < juml_min(sets->count, (block + 1) * JUML_SETS_BLOCK); i++) {
        const int64_t parent = juml_parent_of(sets->parents, i);
        found.roots += parent == i;
        found.ties += parent < 0;
        numbers[i] = ~(sets->first + (parent < 0 ? parent : juml_find_top(sets->parents, i)));
    }
    return found;
}

static void number_roots(const juml_sets *sets, int64_t block, const numbering *self)
{
    tally next = self->before[block];
    next.roots += self->offsets[sets->context->comm.rank];
    for (int64_t i = block * JUML_SETS_BLOCK; i < juml_min(sets->count, (block + 1) * JUML_SETS_BLOCK); i++) {
        const int64_t ancestor = ~self->numbers[i];
        if (ancestor == sets->first + i)
            self->numbers[i] = next.roots++;
        else if (ancestor < sets->first)
            self->tied[next.ties++] = (juml_keyed){(uint64_t)ancestor, i};
    }
}

/* All ranks' questions may be bound for one rank. So they go in as many turns as keep each turn's total
 * within what the busiest rank has in hand anyway. */
static juml_status count_turns(const juml_sets *sets, int64_t items, int64_t *turns)
{
    const juml_comm *comm = &sets->context->comm;
    int64_t room = juml_max(juml_max(items, sets->count), juml_min(LEAST_TRAFFIC, comm->message_limit));
    JUML_TRY(juml_comm_allreduce(comm, &room, 1, MPI_INT64_T, MPI_MAX));
    JUML_TRY(juml_comm_allreduce(comm, &items, 1, MPI_INT64_T, MPI_SUM));
    *turns = juml_divide_up(items, room);
    return JUML_OK;
}

/* Each tied top takes what its ancestor has: a number, or an ancestor farther on. */
static juml_status jump(const juml_sets *sets, numbering *self)
{
    juml_keyed *tied = self->tied;
    JUML_TRY(juml_sets_sort(sets, tied, self->tied_count));
    int64_t count = 0;
    for (int64_t i = 0; i < self->tied_count; i++)
        if (i == 0 || tied[i].key != tied[i - 1].key)
            self->questions[count++] = (int64_t)tied[i].key;
    int64_t turns = 0;
    JUML_TRY(count_turns(sets, count, &turns));
    for (int64_t turn = 0; turn < turns; turn++) {
        int64_t *some = self->questions + juml_cut(count, turns, turn);
        JUML_TRY(juml_comm_look_up(&sets->context->comm, sets->offsets, self->numbers, some,
                                   self->questions + juml_cut(count, turns, turn + 1) - some, some));
    }

    int64_t unknown = 0;
    for (int64_t i = 0, question = 0; i < self->tied_count; i++) {
        const int64_t answer = self->numbers[tied[i].index] = self->questions[question];
        question += i + 1 < self->tied_count && tied[i + 1].key != tied[i].key;
        if (answer < 0)
            tied[unknown++] = (juml_keyed){(uint64_t)~answer, tied[i].index};
    }
    self->tied_count = unknown;
    return JUML_OK;
}

static juml_status number_tops(juml_sets *sets, numbering *self)
{
    const juml_comm *comm = &sets->context->comm;
    const int64_t blocks = juml_divide_up(sets->count, JUML_SETS_BLOCK);
    JUML_TRY(JUML_NEW(self->before, blocks + 1));
    JUML_TRY(JUML_NEW(self->offsets, comm->size + 1));
#pragma omp parallel for num_threads(juml_sets_threads(sets, sets->count))
    for (int64_t block = 0; block < blocks; block++)
        self->before[block + 1] = refer_to_tops(sets, block, self->numbers);
    for (int64_t block = 0; block < blocks; block++) {
        self->before[block + 1].roots += self->before[block].roots;
        self->before[block + 1].ties += self->before[block].ties;
    }

    self->tied_count = self->before[blocks].ties;
    JUML_TRY(JUML_NEW(self->tied, self->tied_count));
    JUML_TRY(JUML_NEW(self->questions, self->tied_count));
    JUML_TRY(juml_comm_offsets(comm, self->before[blocks].roots, self->offsets));
#pragma omp parallel for num_threads(juml_sets_threads(sets, sets->count))
    for (int64_t block = 0; block < blocks; block++)
        number_roots(sets, block, self);
    for (;;) {
        bool any_unknown = self->tied_count > 0;
        JUML_TRY(juml_comm_allreduce(comm, &any_unknown, 1, MPI_C_BOOL, MPI_LOR));
        if (!any_unknown)
            return JUML_OK;
        JUML_TRY(jump(sets, self));
    }
}

static juml_status number(juml_sets *sets, numbering *self, int64_t *set_count)
{
    JUML_TRY(juml_sets_require_whole(sets));
    JUML_TRY(number_tops(sets, self));
    int64_t *numbers = self->numbers;
#pragma omp parallel for num_threads(juml_sets_threads(sets, sets->count))
    for (int64_t i = 0; i < sets->count; i++)
        if (numbers[i] < 0)
            numbers[i] = numbers[~numbers[i] - sets->first];
    *set_count = self->offsets[sets->context->comm.size];
    return JUML_OK;
}

juml_status juml_sets_number(juml_sets *sets, int64_t *numbers, int64_t *set_count)
{
    if (!sets)
        return juml_null_argument(__func__);
    numbering self = {0};
    self.numbers = numbers;
    const juml_status status = set_count && (numbers || sets->count == 0) ? number(sets, &self, set_count)
                                                                          : juml_null_argument(__func__);
    free(self.before);
    free(self.offsets);
    free(self.tied);
    free(self.questions);
    return juml_context_agree(sets->context, status);
}

#include "selection/dealer.h"

#include "base/error.h"
#include "comm/onesided/heap.h"
#include "comm/traffic.h"

/* Fewer would lose more by sparing one than rounds usually lose by waiting. */
enum { FEWEST_TEAMS_TO_SPARE_ONE = 8 };

/* More than any search has tasks. */
static const int64_t CLOSED = (int64_t)1 << 42;

static const double SECONDS_BETWEEN_LOOKS = 0.1;

void juml_dealer_end(juml_dealer *dealer)
{
    juml_rma_destroy(dealer->rma);
    juml_heap_destroy(dealer->heap);
    dealer->rma = NULL;
    dealer->heap = NULL;
}

/* Where MPI answers only while the holder is inside it, a draw could wait for the whole of the holder's fit.
 */
static juml_status open_counter(juml_dealer *self, const juml_comm *whole, const juml_teams *teams)
{
    const juml_error before = *juml_thread_error();
    JUML_TRY(juml_comm_agree(whole, JUML_OK));
    const juml_status status = juml_heap_create(whole, sizeof *self->counter, NULL, &self->heap);
    if (status != JUML_OK) { /* the search can do without */
        *juml_thread_error() = before;
        return JUML_OK;
    }
    self->team = &teams->context->comm;
    self->holder = juml_team_leader(teams, whole->size, teams->count - 1);
    JUML_TRY(juml_heap_allocate(self->heap, sizeof *self->counter, (void **)&self->counter));
    JUML_TRY(juml_comm_agree(whole, juml_rma_create(self->heap, &self->rma)));
    bool is_passive = false;
    JUML_TRY(juml_rma_is_passive(self->rma, self->counter, self->holder, &is_passive));
    if (!is_passive && teams->count >= FEWEST_TEAMS_TO_SPARE_ONE)
        self->workers--;
    else if (!is_passive)
        juml_dealer_end(self);
    return JUML_OK;
}

juml_status juml_dealer_begin(juml_dealer *dealer, const juml_comm *whole, const juml_teams *teams,
                              int64_t tasks)
{
    if (dealer->workers == 0)
        dealer->workers = teams->count;
    if (!dealer->was_tried && teams->count > 1 && tasks > teams->count) {
        dealer->was_tried = true;
        JUML_TRY(open_counter(dealer, whole, teams));
    }
    if (dealer->heap && whole->rank == dealer->holder)
        JUML_TRY(juml_rma_atomic(dealer->rma, JUML_ATOMIC_SWAP, dealer->counter, dealer->workers,
                                 dealer->holder, NULL));
    return juml_comm_agree(whole, JUML_OK);
}

static juml_status ask_holder(const juml_dealer *self, juml_atomic operation, bool lingers, int64_t *task)
{
    JUML_TRY(juml_rma_atomic(self->rma, operation, self->counter, 1, self->holder, task));
    return lingers && *task < CLOSED
               ? juml_rma_wait_while(self->rma, self->counter, *task, SECONDS_BETWEEN_LOOKS, task)
               : JUML_OK;
}

static juml_status ask(const juml_dealer *self, juml_atomic operation, bool lingers, int64_t *task)
{
    *task = CLOSED;
    if (!self->heap)
        return JUML_OK;
    if (self->team->rank == 0)
        JUML_TRY(JUML_WAIT(self->team, ask_holder(self, operation, lingers, task)));
    return juml_comm_broadcast(self->team, task, sizeof *task, 0);
}

juml_status juml_dealer_look(const juml_dealer *dealer, bool serves, int64_t *task)
{
    return ask(dealer, JUML_ATOMIC_FETCH, serves, task);
}

juml_status juml_dealer_draw(const juml_dealer *dealer, int64_t *task)
{
    return ask(dealer, JUML_ATOMIC_ADD, false, task);
}

juml_status juml_dealer_close(const juml_dealer *dealer)
{
    return dealer->heap && dealer->team->rank == 0
               ? juml_rma_atomic(dealer->rma, JUML_ATOMIC_ADD, dealer->counter, CLOSED, dealer->holder, NULL)
               : JUML_OK;
}

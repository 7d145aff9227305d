#include "comm/collectives/runner.h"

#include "base/integers.h"
#include "base/memory.h"
#include "comm/state.h"
#include "comm/traffic.h"

#include <sched.h>
#include <string.h>

enum { LONGEST_SEGMENT = 16 << 20, PATIENT_POLLS = 200 };

static const juml_method *method_of(const juml_operation *operation)
{
    return juml_method_at(operation->collective, operation->variant.method);
}

static bool uses_boxes(const juml_comm *comm, const juml_operation *operation)
{
    const juml_comm_state *state = comm->state;
    return method_of(operation)->is_hierarchical && state->runner.boxes.exist &&
           operation->size <= JUML_BOX_BYTES && state->seating.levels[0].groups < comm->size;
}

/* In elements. All segments but the last have this length, and that one is not much shorter. */
static int64_t segment_length(const juml_comm *comm, const juml_operation *operation)
{
    int64_t bytes = uses_boxes(comm, operation) ? JUML_BOX_BYTES : LONGEST_SEGMENT;
    if (operation->variant.segment > 0)
        bytes = juml_min(bytes, operation->variant.segment);
    const int64_t most = juml_min(juml_max(bytes / operation->size, 1), comm->message_limit);
    return operation->count <= most
               ? operation->count
               : juml_divide_up(operation->count, juml_divide_up(operation->count, most));
}

/* --- Preparing --- */

static void free_schedule(juml_schedule *schedule)
{
    free(schedule->rounds);
    free(schedule->ranks);
    *schedule = (juml_schedule){0};
}

void juml_runner_free(juml_runner *runner)
{
    free_schedule(&runner->schedule);
    juml_boxes_close(&runner->boxes);
    juml_clusters_free(&runner->clusters);
    free(runner->arrivals);
    *runner = (juml_runner){0};
}

static juml_status make_schedule(const juml_comm *comm, juml_schedule *schedule)
{
    juml_status status = JUML_NEW(schedule->rounds, juml_most_rounds(comm->size));
    if (status == JUML_OK)
        status = JUML_NEW(schedule->ranks, juml_most_team_ranks(comm->size));
    status = juml_comm_agree(comm, status);
    if (status != JUML_OK)
        free_schedule(schedule);
    return status;
}

static juml_status make_arrivals(const juml_comm *comm, int64_t bytes, juml_runner *runner)
{
    char *larger = NULL;
    bytes = juml_max(bytes, juml_min(2 * runner->arrivals_size, JUML_LANES * (int64_t)LONGEST_SEGMENT));
    const juml_status status = juml_comm_agree(comm, JUML_NEW(larger, bytes));
    free(status == JUML_OK ? runner->arrivals : larger);
    JUML_TRY(status);
    runner->arrivals = larger;
    runner->arrivals_size = bytes;
    return JUML_OK;
}

static juml_status find_clusters(const juml_comm *comm, juml_clusters *clusters)
{
    const juml_status status = juml_clusters_measure(comm, clusters);
    if (status != JUML_OK)
        juml_clusters_free(clusters);
    return status;
}

juml_status juml_runner_prepare(const juml_comm *comm, const juml_operation *operation)
{
    juml_runner *runner = &comm->state->runner;
    const juml_seating *seating = NULL;
    JUML_TRY(juml_comm_seating(comm, &seating));
    if (!runner->schedule.rounds)
        JUML_TRY(make_schedule(comm, &runner->schedule));
    if (method_of(operation)->is_hierarchical)
        JUML_TRY(juml_boxes_open(comm, seating, &runner->boxes));
    if (method_of(operation)->scheme == JUML_BY_CLUSTERS && runner->clusters.count == 0)
        JUML_TRY(find_clusters(comm, &runner->clusters));
    if (operation->collective != JUML_ALLREDUCE)
        return JUML_OK;
    const int64_t length = segment_length(comm, operation);
    const int64_t bytes = juml_min(operation->count, JUML_LANES * length) * operation->size;
    return bytes > runner->arrivals_size ? make_arrivals(comm, bytes, runner) : JUML_OK;
}

static void write_schedule(const juml_comm *comm, const juml_operation *operation, juml_runner *runner)
{
    const juml_method *method = method_of(operation);
    const juml_position position = {&comm->state->seating, &runner->clusters, comm->rank, comm->size,
                                    uses_boxes(comm, operation)};
    const int64_t bytes = method->scheme == JUML_BY_CLUSTERS ? operation->count : position.has_boxes;
    if (runner->method == method && runner->root == operation->root && runner->bytes == bytes)
        return;
    runner->method = method;
    runner->root = operation->root;
    runner->bytes = bytes;
    runner->schedule.count = runner->schedule.ranks_used = 0;
    if (operation->collective == JUML_ALLREDUCE)
        juml_schedule_allreduce(&position, method, &runner->schedule);
    else
        juml_schedule_broadcast(&position, method, operation->root, operation->count, &runner->schedule);
}

static void start(const juml_comm *comm, const juml_operation *operation, juml_runner *runner)
{
    write_schedule(comm, operation, runner);
    runner->tickets += runner->segments;
    runner->length = segment_length(comm, operation);
    runner->segments =
        runner->length == operation->count ? 1 : juml_divide_up(operation->count, runner->length);
    runner->oldest = 0;
    memset(runner->lanes, 0, sizeof runner->lanes);
    for (int i = 0; i < 2 * JUML_LANES; i++)
        runner->requests[i] = MPI_REQUEST_NULL;
}

/* --- One round of one segment --- */

typedef struct work {
    const juml_comm *comm;
    const juml_operation *operation;
    juml_runner *runner;
    int64_t segment, count;
    char *values;
    int lane;
} work;

typedef struct stretch {
    int64_t at; /* bytes into the segment */
    int count, bytes;
} stretch;

static int64_t element_at(const work *self, int fraction, int parts)
{
    return parts == 1 ? self->count * fraction : self->count * fraction / parts;
}

static stretch locate(const work *self, juml_part part)
{
    const int64_t first = element_at(self, part.first, part.parts),
                  count = element_at(self, part.end, part.parts) - first;
    return (stretch){first * self->operation->size, (int)count, (int)(count * self->operation->size)};
}

static juml_status combine(const work *self, const char *from, char *into, int count)
{
    return count ? juml_mpi_check(
                       MPI_Reduce_local(from, into, count, self->operation->type, self->operation->op))
                 : JUML_OK;
}

static char *arrivals_of(const work *self)
{
    return self->runner->arrivals + self->lane * self->runner->length * self->operation->size;
}

static MPI_Request *requests_of(const work *self)
{
    return &self->runner->requests[2 * (int64_t)self->lane];
}

static juml_status post_messages(const work *self, const juml_round *round)
{
    const stretch in = locate(self, round->received), out = locate(self, round->sent);
    const int tag = JUML_TAG_LANES + self->lane;
    if (round->from != JUML_NOBODY && in.count > 0)
        JUML_TRY(juml_mpi_check(
            MPI_Irecv(round->merge == JUML_REPLACE ? self->values + in.at : arrivals_of(self), in.bytes,
                      MPI_BYTE, round->from, tag, self->comm->mpi, requests_of(self))));
    if (round->to == JUML_NOBODY || out.count == 0)
        return JUML_OK;
    return juml_comm_send(self->comm, self->values + out.at, out.bytes, round->to, tag,
                          requests_of(self) + 1);
}

static juml_status merge_arrivals(const work *self, const juml_round *round)
{
    const stretch in = locate(self, round->received);
    if (round->merge != JUML_COMBINE_OWN_FIRST)
        return round->merge == JUML_COMBINE ? combine(self, arrivals_of(self), self->values + in.at, in.count)
                                            : JUML_OK;
    JUML_TRY(combine(self, self->values + in.at, arrivals_of(self), in.count));
    memcpy(self->values + in.at, arrivals_of(self), (size_t)in.bytes);
    return JUML_OK;
}

static juml_status try_messages(const work *self, const juml_round *round, bool *is_over)
{
    juml_runner_lane *lane = &self->runner->lanes[self->lane];
    if (!lane->is_posted)
        JUML_TRY(post_messages(self, round));
    *is_over = requests_of(self)[0] == MPI_REQUEST_NULL && requests_of(self)[1] == MPI_REQUEST_NULL;
    lane->is_posted = !*is_over;
    return *is_over ? merge_arrivals(self, round) : JUML_OK;
}

static int64_t ticket_of(const work *self)
{
    return self->runner->tickets + self->segment + 1;
}

static juml_mailbox *box_of(const work *self, const juml_round *round, int rank)
{
    const int box = (int)(ticket_of(self) % JUML_LANES) + (round->medium == JUML_BOX_UP ? 0 : JUML_LANES);
    return juml_mailbox_of(&self->runner->boxes, &self->comm->state->seating, rank, box);
}

static bool try_post(const work *self, const juml_round *round)
{
    juml_mailbox *box = box_of(self, round, self->comm->rank);
    if (atomic_load_explicit(&box->readers, memory_order_acquire) != 0)
        return false;
    const stretch out = locate(self, round->sent), hole = locate(self, round->received);
    const int64_t end = out.at + out.bytes, after = hole.bytes ? hole.at + hole.bytes : out.at;
    if (hole.bytes)
        memcpy(box->values + out.at, self->values + out.at, (size_t)(hole.at - out.at));
    memcpy(box->values + after, self->values + after, (size_t)(end - after));
    juml_count_message(self->comm, round->to, end - out.at - hole.bytes);
    atomic_store_explicit(&box->readers, round->readers, memory_order_relaxed);
    atomic_store_explicit(&box->ticket, ticket_of(self), memory_order_release);
    return true;
}

static juml_status try_take(const work *self, const juml_round *round, bool *is_over)
{
    juml_mailbox *box = box_of(self, round, round->from);
    *is_over = atomic_load_explicit(&box->ticket, memory_order_acquire) == ticket_of(self);
    if (!*is_over)
        return JUML_OK;
    const stretch in = locate(self, round->received);
    if (round->merge == JUML_REPLACE)
        memcpy(self->values + in.at, box->values + in.at, (size_t)in.bytes);
    else
        JUML_TRY(combine(self, box->values + in.at, self->values + in.at, in.count));
    atomic_fetch_sub_explicit(&box->readers, 1, memory_order_release);
    return JUML_OK;
}

/* --- All segments --- */

typedef struct sweep {
    bool has_moved, awaits_box, awaits_message;
} sweep;

/* Takes a segment as far as it can go now, but not into the round in which the one before it is. */
static juml_status move_segment(const work *self, int end, sweep *found)
{
    juml_runner_lane *lane = &self->runner->lanes[self->lane];
    for (bool is_over = true; is_over && lane->round < end; lane->round += is_over) {
        const juml_round *round = &self->runner->schedule.rounds[lane->round];
        if (round->medium == JUML_MESSAGES)
            JUML_TRY(try_messages(self, round, &is_over));
        else if (round->from == JUML_NOBODY)
            is_over = try_post(self, round);
        else
            JUML_TRY(try_take(self, round, &is_over));
        found->has_moved |= is_over;
        found->awaits_box |= !is_over && round->medium != JUML_MESSAGES;
        found->awaits_message |= !is_over && round->medium == JUML_MESSAGES;
    }
    return JUML_OK;
}

static juml_status move_segments(const juml_comm *comm, const juml_operation *operation, sweep *found)
{
    juml_runner *runner = &comm->state->runner;
    int end = runner->schedule.count;
    for (int64_t s = runner->oldest; s < juml_min(runner->segments, runner->oldest + JUML_LANES); s++) {
        const work self = {comm,
                           operation,
                           runner,
                           s,
                           juml_min(runner->length, operation->count - s * runner->length),
                           (char *)operation->values + s * runner->length * operation->size,
                           (int)(s % JUML_LANES)};
        JUML_TRY(move_segment(&self, end, found));
        end = runner->lanes[self.lane].round;
        if (end == runner->schedule.count) {
            runner->lanes[self.lane].round = 0;
            runner->oldest++;
        }
    }
    return JUML_OK;
}

/* The rank that is awaited may need this one's core, or a message that MPI has yet to send from here. */
static juml_status give_way(const juml_comm *comm)
{
    sched_yield();
    return juml_mpi_check(MPI_Iprobe(comm->rank, JUML_TAG_LANES, comm->mpi, &(int){0}, MPI_STATUS_IGNORE));
}

juml_status juml_runner_advance(const juml_comm *comm, juml_operation *operation, bool waits)
{
    juml_runner *runner = &comm->state->runner;
    if (!operation->is_started)
        start(comm, operation, runner);
    operation->is_started = true;
    for (int64_t polls = 0;; polls++) {
        sweep found = {0};
        JUML_TRY(move_segments(comm, operation, &found));
        operation->is_done = runner->oldest == runner->segments;
        if (operation->is_done)
            return JUML_OK;
        bool has_arrived = false;
        if (found.awaits_message)
            JUML_TRY(juml_comm_poll(runner->requests, runner->segments > 1 ? 2 * JUML_LANES : 2,
                                    waits && !found.awaits_box, &has_arrived));
        if (found.has_moved || has_arrived)
            polls = 0;
        else if (!waits)
            return JUML_OK;
        else if (polls > PATIENT_POLLS)
            JUML_TRY(give_way(comm));
    }
}

/* When items may move, so that memory stays bounded and nothing waits for ever.
 *
 * A producer waits for room. A handler cannot, so what it sends into a full lane joins the rank's backlog.
 * The rank then handles no item of a producer until the backlog has gone, and none of a handler while it is
 * past an allowance. That holds back whoever sends to it, and so on back to the producers.
 *
 * Only handlers that pass items round a circle can so come to wait for each other. The waves find that jam.
 * The allowances then grow, and no producer's item is handled anywhere until all backlogs have drained. */
#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/text.h"
#include "comm/state.h"
#include "comm/stream/lanes.h"

enum { LARGEST_ITEM = 1 << 20, MOST_DIMENSIONS = 31, USUAL_BACKLOG = 1 << 30 };

/* A stack: where each item makes several, going deep first keeps fewer of them waiting. */
typedef struct backlog {
    char *records;
    size_t stride;
    int64_t count, room, allowance, limit;
} backlog;

typedef enum stage { AT_REST, PRODUCING, FINISHING } stage;

struct juml_stream {
    const juml_comm *owner;
    juml_comm comm; /* a duplicate, on which any message is the stream's */
    juml_stream_handler *handler;
    void *user;
    juml_lanes lanes;
    juml_waves waves;
    backlog backlog;
    void *in_hand; /* an item off the backlog, whose place the handler may fill */
    stage stage;
    bool is_handling, is_draining;
    bool is_culprit; /* the failure is this rank's own */
    juml_error failure;
};

/* --- Failing. A rank that knows of a failure drops all items, but still answers every message. --- */

static juml_status note(juml_stream *self, juml_status status)
{
    if (status == JUML_OK || self->failure.status != JUML_OK)
        return status;
    if (juml_thread_error()->status != status)
        juml_fail(status, "rank %d failed with status %d and gave no reason", self->comm.rank, (int)status);
    self->failure = *juml_thread_error();
    self->failure.agreed_on = NULL;
    self->is_culprit = true;
    return status;
}

static juml_status recall_failure(const juml_stream *self)
{
    *juml_thread_error() = self->failure;
    return self->failure.status;
}

static juml_status drop_items(juml_stream *self)
{
    self->backlog.count = 0;
    for (juml_lane *lane = self->lanes.lanes; lane < self->lanes.lanes + self->lanes.count; lane++) {
        lane->filled = 0;
        JUML_TRY(lane->end > 0 ? juml_lane_release(&self->lanes, lane) : JUML_OK);
    }
    return JUML_OK;
}

/* --- Moving items. What these functions return is a failure of MPI itself. --- */

static inline bool may_handle(const juml_stream *self, juml_origin origin)
{
    return origin == JUML_FROM_HANDLER ? self->backlog.count < self->backlog.allowance
                                       : self->backlog.count == 0 && !self->is_draining;
}

static inline void handle(juml_stream *self, const void *item)
{
    self->is_handling = true;
    const juml_status status = self->handler(self, self->user, item);
    self->is_handling = false;
    if (status != JUML_OK)
        note(self, status);
}

static inline bool has_room(const juml_stream *self, int to, juml_origin origin)
{
    return to == self->comm.rank ? may_handle(self, origin)
                                 : juml_lane_to(&self->lanes, to, origin)->filled < self->lanes.capacity;
}

static inline juml_status pass(juml_stream *self, int to, juml_origin origin, const void *item)
{
    if (to != self->comm.rank)
        return juml_lane_put(&self->lanes, juml_lane_to(&self->lanes, to, origin), to, item);
    handle(self, item);
    return JUML_OK;
}

static juml_status work_off_backlog(juml_stream *self)
{
    backlog *waiting = &self->backlog;
    while (waiting->count > 0 && self->failure.status == JUML_OK) {
        const char *top = waiting->records + (size_t)(waiting->count - 1) * waiting->stride;
        const int to = juml_rank_in_record(top, self->lanes.item_size);
        if (to != self->comm.rank && !has_room(self, to, JUML_FROM_HANDLER))
            break;
        waiting->count--;
        JUML_TRY(pass(self, to, JUML_FROM_HANDLER, memcpy(self->in_hand, top, self->lanes.item_size)));
    }
    return JUML_OK;
}

static juml_status unpack(juml_stream *self, juml_lane *lane, bool *has_moved)
{
    const size_t size = self->lanes.item_size, stride = self->lanes.stride;
    for (; lane->next < lane->end; lane->next++) {
        const char *record = lane->arrived + (size_t)lane->next * stride;
        const int to = stride > size ? juml_rank_in_record(record, size) : self->comm.rank;
        if (self->failure.status != JUML_OK || !has_room(self, to, lane->origin))
            return JUML_OK;
        *has_moved = true;
        JUML_TRY(pass(self, to, lane->origin, record));
        JUML_TRY(self->backlog.count > 0 ? work_off_backlog(self) : JUML_OK);
    }
    return juml_lane_release(&self->lanes, lane);
}

/* Does all that can be done until the next message. Buffers leave part full only once the producer is done.
 */
static juml_status advance(juml_stream *self)
{
    juml_lanes *lanes = &self->lanes;
    for (bool has_moved = true; has_moved && self->failure.status == JUML_OK;) {
        has_moved = false;
        JUML_TRY(work_off_backlog(self));
        for (int i = 0; i < lanes->count; i++)
            JUML_TRY(lanes->lanes[i].end > 0 ? unpack(self, &lanes->lanes[i], &has_moved) : JUML_OK);
    }
    if (self->failure.status != JUML_OK)
        return drop_items(self);
    for (int i = 0; i < lanes->count && self->stage == FINISHING; i++)
        JUML_TRY(juml_lane_launch(lanes, &lanes->lanes[i]));
    return JUML_OK;
}

/* --- Waiting --- */

static int64_t usual_allowance(const juml_stream *self)
{
    return juml_max(juml_min(self->lanes.capacity * self->lanes.count, self->backlog.limit / 2), 1);
}

static void obey(juml_stream *self, const juml_census *news)
{
    if (news->failure && self->failure.status == JUML_OK)
        self->failure =
            (juml_error){(juml_status)news->failure, "the stream has failed on another rank", NULL};
    if (news->verdict == JUML_OVER)
        self->stage = AT_REST;
    if (news->verdict == JUML_JAMMED) {
        self->is_draining = true;
        self->backlog.allowance = juml_max(self->backlog.allowance, self->backlog.count * 3 / 2 + 1);
    }
    if (news->verdict == JUML_DRAINED) {
        self->is_draining = false;
        self->backlog.allowance = usual_allowance(self);
    }
}

/* At a standstill, a rank with items in a lane is waiting for a receipt. */
static juml_census take_census(const juml_stream *self)
{
    juml_census own = {.sent = self->lanes.sent,
                       .received = self->lanes.received,
                       .busy = self->stage == PRODUCING,
                       .backlog = self->backlog.count,
                       .failure = (int32_t)self->failure.status};
    for (int i = 0; i < self->lanes.count; i++)
        own.busy |= self->lanes.lanes[i].is_awaiting;
    return own;
}

/* For a rank that can do nothing more: takes one message or verdict, and does what that makes possible. */
static juml_status await(juml_stream *self)
{
    const juml_census *news = NULL;
    JUML_TRY(juml_waves_offer(&self->waves, take_census(self), &news));
    if (!news) {
        int tag = 0;
        JUML_TRY(juml_lanes_receive(&self->lanes, &tag));
        JUML_TRY(tag < JUML_WAVE_TAGS ? juml_waves_hear(&self->waves, tag, self->lanes.spare, &news)
                                      : JUML_OK);
    }
    if (news)
        obey(self, news);
    return advance(self);
}

/* --- Sending and running --- */

static juml_status defer(juml_stream *self, int to, const void *item)
{
    backlog *waiting = &self->backlog;
    if (waiting->count == waiting->limit)
        return juml_fail(JUML_ERROR_MEMORY,
                         "the items that handlers sent on rank %d outgrew the backlog of %s", self->comm.rank,
                         juml_spell_bytes((double)waiting->limit * (double)waiting->stride).text);
    JUML_TRY(juml_reserve(&waiting->records, &waiting->room, waiting->count + 1, waiting->stride));
    juml_write_record(waiting->records + (size_t)waiting->count++ * waiting->stride, waiting->stride, item,
                      self->lanes.item_size, to);
    return JUML_OK;
}

static inline juml_status send(juml_stream *self, int to, const void *item)
{
    if (!item)
        return juml_fail(JUML_ERROR_ARGUMENT, "juml_stream_send was given NULL");
    if (to < 0 || to >= self->comm.size)
        return juml_fail(JUML_ERROR_ARGUMENT, "an item is for rank %d, but the ranks are 0 to %d", to,
                         self->comm.size - 1);
    if (self->is_handling)
        return to != self->comm.rank && has_room(self, to, JUML_FROM_HANDLER)
                   ? pass(self, to, JUML_FROM_HANDLER, item)
                   : defer(self, to, item);
    while (!has_room(self, to, JUML_FROM_PRODUCER)) {
        JUML_TRY(await(self));
        JUML_TRY(self->failure.status);
    }
    JUML_TRY(pass(self, to, JUML_FROM_PRODUCER, item));
    return self->backlog.count > 0 ? work_off_backlog(self) : JUML_OK;
}

juml_status juml_stream_send(juml_stream *stream, int to, const void *item)
{
    if (!stream || stream->stage == AT_REST)
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "only the producer or the handler of a running stream may send");
    const juml_status status = stream->failure.status == JUML_OK ? send(stream, to, item) : JUML_OK;
    if (status != JUML_OK)
        note(stream, status);
    return stream->failure.status == JUML_OK ? JUML_OK : recall_failure(stream);
}

static juml_status finish(juml_stream *self)
{
    self->stage = FINISHING;
    JUML_TRY(advance(self));
    while (self->stage != AT_REST)
        JUML_TRY(await(self));
    return juml_lanes_settle(&self->lanes);
}

juml_status juml_stream_run(juml_stream *stream, juml_stream_producer *producer, void *user)
{
    if (!stream || stream->stage != AT_REST)
        return juml_fail(JUML_ERROR_ARGUMENT, "the stream is NULL, or is running already");
    JUML_TRY(juml_comm_agree(stream->owner, JUML_OK)); /* so no rank is still in the run before */
    stream->user = user;
    stream->comm.meter = stream->owner->meter; /* a profile may have begun since the last run */
    stream->failure.status = JUML_OK;
    stream->is_culprit = stream->is_draining = false;
    stream->backlog.allowance = usual_allowance(stream);
    juml_waves_begin(&stream->waves, &stream->comm);
    JUML_TRY(juml_lanes_listen(&stream->lanes));
    stream->stage = PRODUCING;
    stream->owner->state->queue.is_streaming = true;
    note(stream, producer ? producer(stream, user) : JUML_OK);
    const juml_status status = finish(stream);
    stream->owner->state->queue.is_streaming = false;
    if (status != JUML_OK || stream->failure.status == JUML_OK)
        return status;
    return juml_comm_agree(stream->owner, stream->is_culprit ? recall_failure(stream) : JUML_OK);
}

/* --- Creating --- */

static juml_status check(size_t item_size, juml_stream_handler *handler, const juml_stream_options *options)
{
    if (!handler)
        return juml_fail(JUML_ERROR_ARGUMENT, "a stream needs a handler");
    if (item_size < 1 || item_size > LARGEST_ITEM)
        return juml_fail(JUML_ERROR_ARGUMENT, "an item has 1 to 2^20 bytes, not %zu", item_size);
    if (options->size != sizeof *options)
        return juml_fail(JUML_ERROR_ARGUMENT, "the stream's options must start with their size");
    if (options->buffer_items < 0 || options->backlog < 0 || options->dimensions < 0 ||
        options->dimensions > MOST_DIMENSIONS)
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "a stream's options cannot be negative, nor its dimensions over %d",
                         MOST_DIMENSIONS);
    return JUML_OK;
}

static juml_status create(const juml_comm *comm, size_t item_size, juml_stream_handler *handler,
                          const juml_stream_options *options, juml_stream **made)
{
    JUML_TRY(check(item_size, handler, options));
    JUML_TRY(JUML_NEW(*made, 1));
    juml_stream *self = *made;
    const size_t stride = juml_addressed_size(item_size);
    const int64_t limit = (options->backlog ? options->backlog : USUAL_BACKLOG) / (int64_t)stride;
    *self = (juml_stream){.owner = comm, .handler = handler, .backlog = {.stride = stride, .limit = limit}};
    self->in_hand = juml_allocate(1, item_size);
    JUML_TRY(self->in_hand ? juml_lanes_prepare(&self->lanes, comm, item_size, options) : JUML_ERROR_MEMORY);
    const uint64_t shape =
        ((uint64_t)self->lanes.capacity << 21 | item_size) << 5 | (uint64_t)options->dimensions;
    JUML_TRY(juml_comm_require_same(comm, shape, "the stream's items, buffers or dimensions"));
    self->comm = *comm; /* it borrows the ledger */
    self->comm.mpi = MPI_COMM_NULL;
    return juml_mpi_check(MPI_Comm_dup(comm->mpi, &self->comm.mpi));
}

juml_status juml_stream_create(const juml_comm *comm, size_t item_size, juml_stream_handler *handler,
                               const juml_stream_options *options, juml_stream **stream)
{
    static const juml_stream_options defaults = {.size = sizeof defaults};
    juml_stream *made = NULL;
    juml_status status = comm && stream
                             ? create(comm, item_size, handler, options ? options : &defaults, &made)
                             : juml_fail(JUML_ERROR_ARGUMENT, "%s was given NULL", __func__);
    status = comm ? juml_comm_agree(comm, status) : status;
    if (status != JUML_OK)
        juml_stream_destroy(made);
    else
        made->lanes.comm = &made->comm;
    if (stream)
        *stream = status == JUML_OK ? made : NULL;
    return status;
}

void juml_stream_destroy(juml_stream *stream)
{
    if (!stream)
        return;
    int finalized = 0;
    MPI_Finalized(&finalized);
    if (stream->comm.size > 0 && stream->comm.mpi != MPI_COMM_NULL && !finalized)
        MPI_Comm_free(&stream->comm.mpi);
    juml_lanes_free(&stream->lanes);
    free(stream->backlog.records);
    free(stream->in_hand);
    free(stream);
}

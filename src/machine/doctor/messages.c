/* The limits of one message. */
#include "base/memory.h"
#include "base/text.h"
#include "comm/traffic.h"
#include "machine/doctor/probe.h"

#include <limits.h>
#include <math.h>

/* --- The eager limit. MPI_Send is MPI_Isend and MPI_Wait, so the test needs no clock. --- */

static juml_status is_eager(probe *self, int peer, int bytes, double *eager)
{
    MPI_Request send = MPI_REQUEST_NULL;
    if (self->comm->rank == 0)
        JUML_TRY(juml_probe_post_send(self, peer, bytes, &send));
    JUML_TRY(juml_probe_settle(self, 0, peer));
    JUML_TRY(juml_probe_await_for(&send, 0, MPI_STATUS_IGNORE));
    *eager = send == MPI_REQUEST_NULL;
    JUML_TRY(juml_probe_pass(self, 0, peer, eager));
    if (self->comm->rank == peer)
        JUML_TRY(juml_probe_receive(self, 0, bytes));
    return juml_probe_await(&send, MPI_STATUS_IGNORE);
}

/* It grows fourfold until a send waits, and then bisects. */
static juml_status find_eager_limit(probe *self, int peer, double *limit)
{
    if (self->comm->rank != 0 && self->comm->rank != peer)
        return JUML_OK;
    int goes = 0, waits = PROBE_BUFFER + 1;
    while (waits - goes > 1) {
        const int middle = goes + (waits - goes) / 2;
        const int bytes = 4 * goes + 64 < middle ? 4 * goes + 64 : middle;
        double eager = 0;
        JUML_TRY(is_eager(self, peer, bytes, &eager));
        *(eager ? &goes : &waits) = bytes;
    }
    *limit = goes;
    return JUML_OK;
}

juml_status juml_probe_eager_limit(probe *self)
{
    double own = NAN, near = NAN, far = NAN;
    JUML_TRY(find_eager_limit(self, 0, &own));
    if (self->near)
        JUML_TRY(find_eager_limit(self, self->near, &near));
    if (self->far)
        JUML_TRY(find_eager_limit(self, self->far, &far));
    const double limit = self->comm->size > 1 ? fmin(near, far) : own;
    juml_probe_number(self, "value", JUML_FACT_BYTES, limit);
    juml_probe_number(self, "to_itself", JUML_FACT_BYTES, own);
    juml_probe_number(self, "within_host", JUML_FACT_BYTES, near);
    juml_probe_number(self, "between_hosts", JUML_FACT_BYTES, far);
    if (limit == PROBE_BUFFER)
        juml_probe_say(self,
                       "No MPI_Send of up to %s waits for its receive, so a program that needs such "
                       "buffering works here and deadlocks elsewhere.",
                       juml_spell_bytes(limit).text);
    else if (self->comm->size == 1)
        juml_probe_say(self,
                       "A rank that sends itself more than %.0f bytes before it posts the receive deadlocks.",
                       limit);
    else
        juml_probe_say(self,
                       "An MPI_Send of more than %.0f bytes waits for its receive, so two ranks that both "
                       "send first deadlock above that size.",
                       limit);
    return JUML_OK;
}

/* --- The largest tag and a large count: one message from rank 0 to the last of the pair --- */

static juml_status transfer(const probe *self, const void *from, void *to, MPI_Datatype type, int tag,
                            MPI_Status *status)
{
    const juml_comm *pair = self->comm;
    const int last = pair->size - 1;
    MPI_Count bytes = 0;
    JUML_TRY_MPI(MPI_Type_size_x(type, &bytes));
    if (pair->rank == 0)
        juml_count_message(pair, last, bytes);
    return juml_mpi_check(MPI_Sendrecv(
        from, pair->rank == 0, type, pair->rank == 0 ? last : MPI_PROC_NULL, tag, to, pair->rank == last,
        type, pair->rank == last ? 0 : MPI_PROC_NULL, MPI_ANY_TAG, pair->mpi, status));
}

juml_status juml_probe_tag_bound(probe *self)
{
    int *bound = NULL, found = 0;
    JUML_TRY_MPI(MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, (void *)&bound, &found));
    const int tag = found ? *bound : SHRT_MAX; /* what the standard promises */
    MPI_Status status;
    JUML_TRY(transfer(self, self->outgoing, self->incoming, MPI_INT, tag, &status));
    double arrives = status.MPI_TAG == tag;
    JUML_TRY(juml_probe_pass(self, self->comm->size - 1, 0, &arrives));
    juml_probe_number(self, "value", JUML_FACT_COUNT, tag);
    juml_probe_number(self, "arrives", JUML_FACT_SWITCH, arrives);
    if (arrives)
        juml_probe_say(self, "Tags up to %d work here, but a portable program keeps to %d.", tag, SHRT_MAX);
    else
        juml_probe_say(self, "A message with the largest tag arrives with another, so keep to %d.", SHRT_MAX);
    return JUML_OK;
}

/* Just past what an int counts. Only some blocks get a mark, so the sender touches few pages. */
enum { BLOCK = 1 << 20, BLOCKS = (1 << 11) + 1, MARK_EVERY = 64 };

static unsigned char mark(int64_t block)
{
    return (unsigned char)(block % UCHAR_MAX + 1);
}

static juml_status send_blocks(const probe *self, MPI_Datatype type, unsigned char *from, unsigned char *to,
                               double *intact)
{
    for (int64_t block = 1; from && block <= BLOCKS; block += MARK_EVERY)
        from[block * BLOCK - 1] = mark(block);
    MPI_Status status;
    MPI_Count count = 0;
    JUML_TRY(transfer(self, from, to, type, TAG_PAYLOAD, &status));
    if (to)
        JUML_TRY_MPI(MPI_Get_elements_x(&status, type, &count));
    *intact = count == (MPI_Count)BLOCKS * BLOCK;
    for (int64_t block = 1; to && *intact && block <= BLOCKS; block += MARK_EVERY)
        *intact = to[block * BLOCK - 1] == mark(block);
    return juml_probe_pass(self, self->comm->size - 1, 0, intact);
}

static juml_status send_as_one_element(const probe *self, unsigned char *from, unsigned char *to,
                                       double *intact)
{
    MPI_Datatype type = MPI_DATATYPE_NULL;
    JUML_TRY_MPI(MPI_Type_vector(BLOCKS, BLOCK, BLOCK, MPI_BYTE, &type));
    juml_status status = juml_mpi_check(MPI_Type_commit(&type));
    if (status == JUML_OK)
        status = send_blocks(self, type, from, to, intact);
    MPI_Type_free(&type);
    return status;
}

juml_status juml_probe_large_count(probe *self)
{
    const bool sends = self->comm->rank == 0, receives = self->comm->rank == self->comm->size - 1;
    unsigned char *from = NULL, *to = NULL;
    juml_status status = juml_context_afford_whole(self->context, (double)BLOCKS * BLOCK * (sends + receives),
                                                   "the large_count probe");
    if (status == JUML_OK && sends)
        status = JUML_NEW(from, (int64_t)BLOCKS * BLOCK);
    if (status == JUML_OK && receives)
        status = JUML_NEW(to, (int64_t)BLOCKS * BLOCK);
    double intact = 0;
    status = juml_comm_agree(self->comm, status);
    if (status == JUML_OK)
        status = send_as_one_element(self, from, to, &intact);
    free(from);
    free(to);
    juml_probe_number(self, "value", JUML_FACT_SWITCH, intact);
    juml_probe_number(self, "sent", JUML_FACT_BYTES, (double)BLOCKS * BLOCK);
    juml_probe_number(self, "wide_calls", JUML_FACT_SWITCH, MPI_VERSION >= 4);
    if (intact)
        juml_probe_say(self, "More than 2 GiB arrive whole as one element of a derived type%s.",
                       MPI_VERSION >= 4 ? ", and MPI_Send_c takes such counts as they are"
                                        : "; counts themselves are ints");
    else
        juml_probe_say(self, "A message of more than 2 GiB arrives damaged, so send it in pieces.");
    return status;
}

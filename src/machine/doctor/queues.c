/* What becomes of messages that wait: their order, their buffer and their cancelling. */
#include "base/integers.h"
#include "comm/traffic.h"
#include "machine/doctor/probe.h"

#include <math.h>

/* --- MPI_ANY_SOURCE --- */

enum { MOST_SENDERS = 8, MESSAGES_EACH = 6 };

/* The highest rank goes first, so that the order of arrival is not that of the ranks. */
static juml_status queue_in_turn(probe *self, int first, int senders, MPI_Request *sends)
{
    double note = 0;
    for (int sender = first + senders - 1; sender >= first; sender--) {
        JUML_TRY(juml_probe_pass(self, 0, sender, &note));
        for (int i = 0; i < MESSAGES_EACH && self->comm->rank == sender; i++)
            JUML_TRY(juml_probe_post_send(self, 0, 1, &sends[i]));
        JUML_TRY(juml_probe_settle(self, sender, 0));
    }
    return JUML_OK;
}

static juml_status serve(probe *self, int senders)
{
    int longest_run = 0;
    bool rises = true, falls = true;
    for (int i = 0, run = 0, last = 0; i < senders * MESSAGES_EACH; i++) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Status status;
        JUML_TRY(juml_probe_post_receive(self, MPI_ANY_SOURCE, 1, &request));
        JUML_TRY(juml_probe_await(&request, &status));
        rises &= i == 0 || status.MPI_SOURCE >= last;
        falls &= i == 0 || status.MPI_SOURCE <= last;
        run = status.MPI_SOURCE == last ? run + 1 : 1;
        longest_run = (int)juml_max(longest_run, run);
        last = status.MPI_SOURCE;
    }
    juml_probe_word(self, "value",
                    longest_run == 1 ? "round robin"
                    : falls          ? "by arrival"
                    : rises          ? "by rank"
                                     : "mixed");
    juml_probe_number(self, "senders", JUML_FACT_COUNT, senders);
    juml_probe_number(self, "longest_run", JUML_FACT_COUNT, longest_run);
    juml_probe_say(
        self, "A receive from MPI_ANY_SOURCE %s.",
        longest_run == 1 ? "serves waiting senders in turn, so none starves, but messages are not taken in "
                           "the order of their arrival"
        : falls ? "takes the oldest message, so none starves, but a burst from one sender holds up the others"
        : rises ? "prefers the lowest rank, so a busy low rank starves the others"
                : "follows no simple order, so a server that must be fair posts a receive for each client");
    return JUML_OK;
}

juml_status juml_probe_fairness(probe *self)
{
    if (self->comm->size == 1) {
        juml_probe_word(self, "value", NULL);
        juml_probe_say(self,
                       "Whether a receive from MPI_ANY_SOURCE can starve a sender shows only among several.");
        return JUML_OK;
    }
    const int first = self->comm->size > 2; /* of two ranks, rank 0 must be a sender too */
    const int senders = (int)juml_min(self->comm->size - first, MOST_SENDERS);
    MPI_Request sends[MESSAGES_EACH];
    for (int i = 0; i < MESSAGES_EACH; i++)
        sends[i] = MPI_REQUEST_NULL;
    JUML_TRY(queue_in_turn(self, first, senders, sends));
    if (self->comm->rank == 0)
        JUML_TRY(serve(self, senders));
    for (int i = 0; i < MESSAGES_EACH; i++)
        JUML_TRY(juml_probe_await(&sends[i], MPI_STATUS_IGNORE));
    return JUML_OK;
}

/* --- MPI_Bsend --- */

/* The attached buffer is the second half of `outgoing`. */
static juml_status attach(const probe *self)
{
    return juml_mpi_check(MPI_Buffer_attach((char *)self->outgoing + PROBE_BUFFER / 2, PROBE_LARGE));
}

static juml_status detach(void)
{
    void *buffer = NULL;
    int size = 0;
    return juml_mpi_check(MPI_Buffer_detach((void *)&buffer, &size));
}

static juml_status try_size(const probe *self, MPI_Comm own, int bytes, bool *fits)
{
    JUML_TRY_MPI(MPI_Comm_set_errhandler(own, MPI_ERRORS_RETURN));
    JUML_TRY(attach(self));
    *fits = MPI_Bsend(self->outgoing, bytes, MPI_BYTE, 0, TAG_PAYLOAD, own) == MPI_SUCCESS;
    if (*fits)
        JUML_TRY_MPI(MPI_Recv(self->incoming, bytes, MPI_BYTE, 0, TAG_PAYLOAD, own, MPI_STATUS_IGNORE));
    return detach();
}

/* The buffer is the sender's own affair, so it sends to itself. Each try has a new communicator: once Open
 * MPI 4.1 has refused a buffered send, no later message on that one arrives. */
static juml_status find_capacity(const probe *self, int *capacity)
{
    *capacity = 0;
    for (int too_many = PROBE_LARGE + 1; too_many - *capacity > 1;) {
        const int bytes = *capacity + (too_many - *capacity) / 2;
        bool fits = false;
        MPI_Comm own = MPI_COMM_NULL;
        JUML_TRY_MPI(MPI_Comm_dup(MPI_COMM_SELF, &own));
        const juml_status status = try_size(self, own, bytes, &fits);
        MPI_Comm_free(&own);
        JUML_TRY(status);
        *(fits ? capacity : &too_many) = bytes;
    }
    return JUML_OK;
}

static juml_status send_and_detach(probe *self)
{
    JUML_TRY(attach(self));
    juml_count_message(self->comm, 1, PROBE_LARGE / 2);
    JUML_TRY_MPI(MPI_Bsend(self->outgoing, PROBE_LARGE / 2, MPI_BYTE, 1, TAG_PAYLOAD, self->comm->mpi));
    return detach();
}

static juml_status receive_buffered(probe *self)
{
    return juml_probe_receive(self, 0, PROBE_LARGE / 2);
}

juml_status juml_probe_bsend(probe *self)
{
    int capacity = 0;
    double returns = NAN;
    JUML_TRY(juml_comm_agree(self->comm, self->comm->rank == 0 ? find_capacity(self, &capacity) : JUML_OK));
    const probe_trial trial = {.task = send_and_detach, .help = receive_buffered};
    if (self->comm->size > 1)
        JUML_TRY(juml_probe_ends_early(self, &trial, 0, 1, &returns));
    juml_probe_number(self, "value", JUML_FACT_BYTES, capacity);
    juml_probe_number(self, "attached", JUML_FACT_BYTES, PROBE_LARGE);
    juml_probe_number(self, "declared_overhead", JUML_FACT_BYTES, MPI_BSEND_OVERHEAD);
    juml_probe_number(self, "detach_waits", JUML_FACT_SWITCH, 1 - returns);
    juml_probe_say(self, "MPI_Bsend keeps %d bytes of the attached buffer for itself%s.",
                   PROBE_LARGE - capacity,
                   returns == 0 ? ", and MPI_Buffer_detach waits until a large message is received" : "");
    return JUML_OK;
}

/* --- MPI_Cancel --- */

static juml_status was_cancelled(MPI_Request *request, double *cancelled)
{
    MPI_Status status;
    int flag = 0;
    JUML_TRY(juml_probe_await(request, &status));
    JUML_TRY_MPI(MPI_Test_cancelled(&status, &flag));
    *cancelled = flag;
    return JUML_OK;
}

/* Waiting for a send that MPI did not cancel would never end, so its receive is posted first. */
static juml_status cancel_send(probe *self, double *cancelled)
{
    const int rank = self->comm->rank, last = self->comm->size - 1;
    MPI_Request send = MPI_REQUEST_NULL, receive = MPI_REQUEST_NULL;
    if (rank == 0) {
        juml_count_message(self->comm, last, 1);
        JUML_TRY_MPI(MPI_Issend(self->outgoing, 1, MPI_BYTE, last, TAG_PAYLOAD, self->comm->mpi, &send));
        JUML_TRY_MPI(MPI_Cancel(&send));
    }
    JUML_TRY(juml_probe_settle(self, 0, last));
    if (rank == last)
        JUML_TRY(juml_probe_post_receive(self, 0, 1, &receive));
    if (rank == 0)
        JUML_TRY(was_cancelled(&send, cancelled));
    JUML_TRY(juml_probe_pass(self, 0, last, cancelled));
    if (rank == last && *cancelled)
        JUML_TRY_MPI(MPI_Cancel(&receive));
    return juml_probe_await(&receive, MPI_STATUS_IGNORE);
}

/* Likewise, a receive that stays gets a message. */
static juml_status cancel_receive(probe *self, double *cancelled)
{
    MPI_Request send = MPI_REQUEST_NULL, receive = MPI_REQUEST_NULL;
    JUML_TRY(juml_probe_post_receive(self, 0, 1, &receive));
    JUML_TRY_MPI(MPI_Cancel(&receive));
    JUML_TRY(juml_probe_post_send(self, 0, 1, &send));
    JUML_TRY(was_cancelled(&receive, cancelled));
    if (*cancelled)
        JUML_TRY(juml_probe_receive(self, 0, 1));
    return juml_probe_await(&send, MPI_STATUS_IGNORE);
}

juml_status juml_probe_cancel(probe *self)
{
    double sends = 0, receives = 0;
    JUML_TRY(cancel_send(self, &sends));
    if (self->comm->rank == 0)
        JUML_TRY(cancel_receive(self, &receives));
    juml_probe_word(self, "value", receives ? (sends ? "both" : "receives") : (sends ? "sends" : "neither"));
    juml_probe_number(self, "receives", JUML_FACT_SWITCH, receives);
    juml_probe_number(self, "sends", JUML_FACT_SWITCH, sends);
    juml_probe_say(self, "MPI_Cancel %s an unmatched receive; %s.",
                   receives ? "withdraws" : "does not withdraw",
                   sends ? "it withdraws a send too, which MPI 4 deprecates"
                         : "a send stays, and waiting for it hangs until someone receives it");
    return JUML_OK;
}

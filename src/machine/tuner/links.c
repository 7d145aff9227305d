/* Times the messages to which models.c fits its models, as Kielmann, Bal and Verstoep do for PLogP. */
#include "base/memory.h"
#include "comm/seating.h"
#include "comm/traffic.h"
#include "machine/tuner/models.h"

#include <math.h>

enum { TRIALS = 5, BURST = 16 };

typedef struct pair {
    const juml_comm *comm;
    int peer;
    bool leads;
    char *message;
} pair;

static juml_status send(const pair *self, int bytes)
{
    juml_count_message(self->comm, self->peer, bytes);
    return juml_mpi_check(
        MPI_Send(self->message, bytes, MPI_BYTE, self->peer, JUML_TAG_TRIPS, self->comm->mpi));
}

static juml_status receive(const pair *self, int bytes)
{
    return juml_mpi_check(MPI_Recv(self->message, bytes, MPI_BYTE, self->peer, JUML_TAG_TRIPS,
                                   self->comm->mpi, MPI_STATUS_IGNORE));
}

/* Keeps the least time since `start`, which the rest of the machine has disturbed least. */
static void note(double *least, double start, double share)
{
    const double seconds = fmax((MPI_Wtime() - start) * share, 1e-9);
    *least = *least > 0 ? fmin(*least, seconds) : seconds;
}

static juml_status follow(const pair *self, int bytes)
{
    for (int trip = 0; trip < 2; trip++)
        JUML_TRY(juml_comm_round_trip(self->comm, self->peer, false, self->message, bytes));
    for (int i = 0; i < BURST; i++)
        JUML_TRY(receive(self, bytes));
    return send(self, 0);
}

static juml_status lead(const pair *self, int size, juml_link_fit *link)
{
    const int bytes = juml_link_size(size);
    double start = MPI_Wtime();
    JUML_TRY(juml_comm_round_trip(self->comm, self->peer, true, self->message, bytes));
    note(&link->one_way[size], start, 0.5);

    start = MPI_Wtime();
    JUML_TRY(send(self, bytes));
    note(&link->send_overhead[size], start, 1);
    while (MPI_Wtime() - start < 3 * link->one_way[size]) /* until the answer is waiting */
        continue;
    start = MPI_Wtime();
    JUML_TRY(receive(self, bytes));
    note(&link->receive_overhead[size], start, 1);

    start = MPI_Wtime() + link->one_way[0]; /* the acknowledgement is not part of the gap */
    for (int i = 0; i < BURST; i++)
        JUML_TRY(send(self, bytes));
    JUML_TRY(receive(self, 0));
    note(&link->gap[size], start, 1.0 / BURST);
    return JUML_OK;
}

static juml_status measure_link(const juml_comm *comm, int leader, int follower, double seconds,
                                char *message, juml_link_fit *link)
{
    const pair self = {comm, leader + follower - comm->rank, comm->rank == leader, message};
    const double start = MPI_Wtime();
    int64_t is_late[JUML_AGREED_WORDS] = {0};
    for (; link->sizes < JUML_LINK_SIZES && !is_late[0]; link->sizes++) {
        for (int trial = 0; trial < TRIALS && (self.leads || comm->rank == follower); trial++)
            JUML_TRY(self.leads ? lead(&self, link->sizes, link)
                                : follow(&self, juml_link_size(link->sizes)));
        is_late[0] =
            self.leads && link->sizes > 0 && MPI_Wtime() - start > seconds / 4; /* the next takes longer */
        JUML_TRY(juml_comm_agree_on(comm, JUML_OK, is_late));
    }
    JUML_TRY(juml_comm_broadcast(comm, link, sizeof *link, leader));
    juml_link_fit_models(link);
    return JUML_OK;
}

juml_status juml_links_measure(const juml_comm *comm, double seconds, juml_links *links)
{
    const juml_seating *seating = NULL;
    JUML_TRY(juml_comm_seating(comm, &seating));
    const juml_tier *hosts = &seating->levels[0];
    int shared = 0;
    while (shared < hosts->groups && hosts->starts[shared + 1] - hosts->starts[shared] == 1)
        shared++;
    char *message = NULL;
    *links = (juml_links){0};
    juml_status status = juml_comm_agree(comm, JUML_NEW(message, juml_link_size(JUML_LINK_SIZES - 1)));
    const int *near = seating->order + hosts->starts[shared];
    if (status == JUML_OK && shared < hosts->groups)
        status = measure_link(comm, near[0], near[1], seconds / 2, message, &links->host);
    if (status == JUML_OK && hosts->groups > 1)
        status = measure_link(comm, seating->order[0], seating->order[comm->size - 1], seconds / 2, message,
                              &links->network);
    free(message);
    return status;
}

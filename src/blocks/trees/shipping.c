/* Takes the members of each small bud to one rank, in rounds of bounded size, has its threads grow the twigs,
 * and gives every rank all of those. */
#include "blocks/trees/grove.h"

#include "base/memory.h"
#include "comm/exchange.h"
#include "context/threads.h"

enum { TWIGS_PER_THREAD = 8, BYTES_PER_THREAD = 16 << 20, AHEAD = 128 };

/* One round. A letter is a member and then its record. */
typedef struct shipment {
    juml_grove *grove;
    const juml_comm *comm;
    int64_t letter_size;
    juml_bud *buds; /* in the order of the ranks that will grow them */
    int *homes;
    int64_t *loads;
    int64_t count, first_own, own;

    int64_t *send_counts, *receive_counts; /* for each rank */
    int64_t *starts;                       /* of each bud's letters among the outgoing */
    int64_t *arrivals;                     /* likewise among the incoming, for each rank and each own bud */
    char *outgoing, *incoming;
} shipment;

static int by_falling_size(const void *a, const void *b)
{
    const juml_bud *x = a, *y = b;
    return x->rows != y->rows ? (x->rows < y->rows) - (x->rows > y->rows)
                              : (x->place > y->place) - (x->place < y->place);
}

/* Each bud, from the largest, goes to the rank that would finish it first. A rank with no share of rows gets
 * none. */
static int choose_home(const shipment *self, int64_t rows)
{
    int best = 0;
    double soonest = INFINITY;
    for (int rank = 0; rank < self->comm->size; rank++) {
        const double end = (double)(self->loads[rank] + rows) / self->grove->threads[rank];
        if (end < soonest && juml_context_share(self->grove->context, rank) > 0) {
            soonest = end;
            best = rank;
        }
    }
    return best;
}

static void choose_buds(shipment *self, const juml_bud *waiting, int64_t count)
{
    const juml_grove *grove = self->grove;
    const int64_t each =
        juml_max(juml_min(TWIGS_PER_THREAD * grove->few, BYTES_PER_THREAD / self->letter_size), grove->few);
    int64_t *ends = self->send_counts;
    memset(self->loads, 0, (size_t)self->comm->size * sizeof *self->loads);
    memset(ends, 0, (size_t)self->comm->size * sizeof *ends);
    self->count = 0;
    for (int64_t rows = 0; self->count < count && (rows < each * grove->all_threads || self->comm->size == 1);
         self->count++) {
        const int home = self->homes[self->count] = choose_home(self, waiting[self->count].rows);
        self->loads[home] += waiting[self->count].rows;
        rows += waiting[self->count].rows;
        ends[home]++;
    }
    self->own = ends[self->comm->rank];
    for (int rank = 1; rank < self->comm->size; rank++)
        ends[rank] += ends[rank - 1];
    self->first_own = ends[self->comm->rank] - self->own;
    for (int64_t b = self->count - 1; b >= 0; b--)
        self->buds[--ends[self->homes[b]]] = waiting[b];
}

static bool is_own(const shipment *self, int64_t bud)
{
    return bud >= self->first_own && bud < self->first_own + self->own;
}

static void copy_records(const juml_grove *grove, const juml_bud *bud, char *to, int64_t stride)
{
    const juml_member *members = grove->members + bud->first;
    const char *records = grove->records.host;
    const int64_t size = grove->form.size;
    for (int64_t i = 0; i < bud->count; i++) {
        __builtin_prefetch(records + members[juml_min(i + AHEAD, bud->count - 1)].record * size, 0, 2);
        memcpy(to + i * stride, records + members[i].record * size, (size_t)size);
    }
}

static juml_status pack(void *user, int thread, int64_t task)
{
    (void)thread;
    const shipment *self = user;
    const juml_bud *bud = &self->buds[task];
    char *letters = self->outgoing + self->starts[task] * self->letter_size;
    if (is_own(self, task))
        return JUML_OK;
    juml_copy_strided(self->grove->members + bud->first, sizeof(juml_member), letters, self->letter_size,
                      bud->count, sizeof(juml_member));
    copy_records(self->grove, bud, letters + sizeof(juml_member), self->letter_size);
    return JUML_OK;
}

static int64_t to_running_totals(int64_t *counts, int64_t count)
{
    int64_t total = 0;
    for (int64_t i = 0; i < count; i++) {
        total += counts[i];
        counts[i] = total - counts[i];
    }
    return counts[count] = total;
}

/* First each rank tells a bud's home how many members it has of it. send_counts holds each rank's first bud.
 */
static juml_status exchange(shipment *self)
{
    const int ranks = self->comm->size;
    int64_t *firsts = memcpy(self->loads, self->send_counts, (size_t)ranks * sizeof *firsts);
    firsts[ranks] = self->count;
    for (int rank = 0; rank < ranks; rank++) {
        self->send_counts[rank] = firsts[rank + 1] - firsts[rank];
        self->receive_counts[rank] = self->own;
    }
    for (int64_t b = 0; b < self->count; b++)
        self->starts[b] = is_own(self, b) ? 0 : self->buds[b].count;
    JUML_TRY(juml_reserve(&self->arrivals, &(int64_t){0}, ranks * self->own + 1, sizeof *self->arrivals));
    JUML_TRY(juml_exchange_items(self->comm, self->starts, self->send_counts, self->arrivals,
                                 self->receive_counts, sizeof(int64_t)));

    JUML_TRY(juml_reserve(&self->outgoing, &(int64_t){0}, to_running_totals(self->starts, self->count) + 1,
                          (size_t)self->letter_size));
    JUML_TRY(juml_reserve(&self->incoming, &(int64_t){0},
                          to_running_totals(self->arrivals, ranks * self->own) + 1,
                          (size_t)self->letter_size));
    for (int rank = 0; rank < ranks; rank++) {
        self->send_counts[rank] = self->starts[firsts[rank + 1]] - self->starts[firsts[rank]];
        self->receive_counts[rank] =
            self->arrivals[(rank + 1) * self->own] - self->arrivals[rank * self->own];
    }
    JUML_TRY(juml_share_tasks(self->grove->context, self->count, pack, self));
    return juml_exchange_items(self->comm, self->outgoing, self->send_counts, self->incoming,
                               self->receive_counts, self->letter_size);
}

static juml_status unpack_and_grow(void *user, int thread, int64_t task)
{
    const shipment *self = user;
    const juml_grove *grove = self->grove;
    juml_worker *worker = &grove->workers[thread];
    const juml_bud *bud = &self->buds[self->first_own + task];
    const int64_t size = grove->form.size;
    copy_records(grove, bud, worker->records, size);
    memcpy(worker->members, grove->members + bud->first, (size_t)bud->count * sizeof(juml_member));
    for (int64_t rank = 0, filled = bud->count; rank < self->comm->size; rank++) {
        const int64_t *arrival = &self->arrivals[rank * self->own + task], count = arrival[1] - arrival[0];
        const char *letters = self->incoming + *arrival * self->letter_size;
        juml_copy_strided(letters, self->letter_size, worker->members + filled, sizeof(juml_member), count,
                          sizeof(juml_member));
        juml_copy_strided(letters + sizeof(juml_member), self->letter_size, worker->records + filled * size,
                          size, count, size);
        filled += count;
    }
    for (int64_t i = 0; i < bud->rows; i++)
        worker->members[i].record = (uint32_t)i;
    return juml_grow_twig(grove, worker, *bud);
}

static juml_status gather_twigs(juml_grove *grove)
{
    juml_parcel *all = &grove->workers[0].parcel;
    for (int thread = 1; thread < grove->worker_count; thread++) {
        juml_parcel *each = &grove->workers[thread].parcel;
        JUML_TRY(juml_reserve(&all->bytes, &all->room, all->size + each->size, 1));
        if (each->size > 0)
            memcpy(all->bytes + all->size, each->bytes, (size_t)each->size);
        all->size += each->size;
        each->size = 0;
    }
    int64_t size = 0;
    free(grove->twigs);
    JUML_TRY(juml_comm_concatenate(&grove->context->comm, all->bytes, all->size, &grove->twigs, &size));
    all->size = 0;
    for (int64_t at = 0; at < size;) {
        const juml_twig *twig = (const juml_twig *)((const char *)grove->twigs + at);
        grove->joints[twig->joint].twig = twig;
        at += (int64_t)sizeof *twig + twig->knots * (int64_t)sizeof(juml_knot) +
              twig->leaves * grove->outputs * (int64_t)sizeof(double);
    }
    return JUML_OK;
}

static juml_status ship(shipment *self)
{
    juml_grove *grove = self->grove;
    const int64_t ranks = self->comm->size;
    JUML_TRY(JUML_NEW(self->buds, grove->small_count));
    JUML_TRY(JUML_NEW(self->homes, grove->small_count));
    JUML_TRY(JUML_NEW(self->starts, grove->small_count + 1));
    JUML_TRY(JUML_NEW(self->send_counts, 3 * ranks + 1));
    self->receive_counts = self->send_counts + ranks;
    self->loads = self->receive_counts + ranks;
    qsort(grove->small, (size_t)grove->small_count, sizeof *grove->small, by_falling_size);
    for (int64_t done = 0; done < grove->small_count; done += self->count) {
        choose_buds(self, grove->small + done, grove->small_count - done);
        JUML_TRY(exchange(self));
        JUML_TRY(juml_share_tasks(grove->context, self->own, unpack_and_grow, self));
    }
    return gather_twigs(grove);
}

juml_status juml_ship_buds(juml_grove *grove)
{
    shipment self = {.grove = grove,
                     .comm = &grove->context->comm,
                     .letter_size = (int64_t)sizeof(juml_member) + grove->form.size};
    const juml_status status = ship(&self);
    free(self.buds);
    free(self.homes);
    free(self.starts);
    free(self.send_counts);
    free(self.arrivals);
    free(self.outgoing);
    free(self.incoming);
    return status;
}

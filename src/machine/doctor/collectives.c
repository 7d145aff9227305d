/* What collectives do beyond giving their result. */
#include "base/hash.h"
#include "base/text.h"
#include "comm/traffic.h"
#include "machine/doctor/probe.h"

#include <limits.h>
#include <math.h>

/* --- Whether they synchronise --- */

static juml_status broadcast(probe *self)
{
    juml_count_broadcast(self->comm, self->bytes, 0);
    return juml_mpi_check(MPI_Bcast(self->incoming, self->bytes, MPI_BYTE, 0, self->comm->mpi));
}

static void count_to_root(const probe *self)
{
    if (self->comm->rank > 0)
        juml_count_message(self->comm, 0, self->bytes);
}

static juml_status reduce(probe *self)
{
    count_to_root(self);
    return juml_mpi_check(MPI_Reduce(self->outgoing, self->incoming, self->bytes / (int)sizeof(uint64_t),
                                     MPI_UINT64_T, MPI_BOR, 0, self->comm->mpi));
}

static juml_status gather(probe *self)
{
    count_to_root(self);
    return juml_mpi_check(MPI_Gather(self->outgoing, self->bytes, MPI_BYTE, self->incoming, self->bytes,
                                     MPI_BYTE, 0, self->comm->mpi));
}

/* The largest of 8, 64, 512... bytes up to which `eager` leaves before `late` has entered; 0 for none. */
static juml_status find_early_size(probe *self, probe_step *call, int eager, int late, double *largest)
{
    const probe_trial trial = {.task = call, .help = call};
    const int most = call == gather ? PROBE_BUFFER / self->comm->size : PROBE_BUFFER;
    *largest = 0;
    for (self->bytes = 8; self->bytes <= most && self->bytes <= PROBE_LARGE; self->bytes *= 8) {
        double leaves = 0;
        JUML_TRY(juml_probe_ends_early(self, &trial, eager, late, &leaves));
        if (!leaves)
            break;
        *largest = self->bytes;
    }
    return JUML_OK;
}

juml_status juml_probe_collective_sync(probe *self)
{
    /* In the usual trees, rank 1 is a child of the root and the last rank is a leaf. */
    const int last = self->comm->size - 1;
    double broadcasts = NAN, reduces = NAN, gathers = NAN;
    if (last > 0) {
        JUML_TRY(find_early_size(self, broadcast, 0, 1, &broadcasts));
        JUML_TRY(find_early_size(self, reduce, last, 0, &reduces));
        JUML_TRY(find_early_size(self, gather, last, 0, &gathers));
    }
    const double largest = fmax(broadcasts, fmax(reduces, gathers));
    juml_probe_number(self, "value", JUML_FACT_SWITCH, last > 0 ? (double)(largest == 0) : NAN);
    juml_probe_number(self, "bcast_leaves_early_to", JUML_FACT_BYTES, broadcasts);
    juml_probe_number(self, "reduce_leaves_early_to", JUML_FACT_BYTES, reduces);
    juml_probe_number(self, "gather_leaves_early_to", JUML_FACT_BYTES, gathers);
    if (last == 0)
        juml_probe_say(self, "Whether a collective waits for a late rank shows only among several.");
    else if (largest == 0)
        juml_probe_say(self, "MPI_Bcast, MPI_Reduce and MPI_Gather all wait for a late rank, which other "
                             "MPIs do not promise.");
    else
        juml_probe_say(self,
                       "A rank can leave a small MPI_Bcast, MPI_Reduce or MPI_Gather before another has "
                       "entered, so they are no "
                       "barrier, and a program that counts on not waiting can deadlock with larger data.");
    return JUML_OK;
}

/* --- The order of a sum --- */

/* A vector repeats these terms, so all its periods have one true sum. */
enum { PERIOD = 32 };

/* Of both signs and sizes up to 2^16, so that another order of adding soon rounds otherwise. */
static double term(int rank, int place)
{
    const uint64_t bits =
        juml_hash_integer(juml_hash_integer(JUML_HASH_START, rank), place) * 0x9e3779b97f4a7c15;
    return ldexp((double)(bits >> 11) * 0x1p-52 - 1, (int)(bits % 17)) / 3;
}

/* Hashes the sums of a vector, and says whether each period equals `expected`. */
static juml_status sum(probe *self, int count, const double *expected, bool *matches, uint64_t *hash)
{
    double *terms = self->outgoing, *sums = self->incoming;
    for (int i = 0; i < count; i++)
        terms[i] = i < PERIOD ? term(self->comm->rank, i) : terms[i - PERIOD];
    juml_count_allreduce(self->comm, count * (int64_t)sizeof *terms);
    JUML_TRY_MPI(MPI_Allreduce(terms, sums, count, MPI_DOUBLE, MPI_SUM, self->comm->mpi));
    *matches = true;
    for (int i = 0; i < count; i++)
        *matches &= sums[i] == expected[i % PERIOD];
    *hash = juml_hash_words(*hash, sums, count);
    return JUML_OK;
}

/* The ranks arrive in rising or in falling order. `first` gets the sums of the shortest vector. */
static juml_status sum_all_lengths(probe *self, bool rising, double *first, int *changes_at, uint64_t *hash)
{
    const double place = (double)self->comm->rank / self->comm->size;
    bool matches = true;
    *hash = JUML_HASH_START;
    for (int count = PERIOD; count * sizeof(double) <= PROBE_LARGE; count *= 2) {
        juml_probe_rest(2e-3 * (rising ? place : 1 - place));
        JUML_TRY(sum(self, count, first, &matches, hash));
        if (count == PERIOD)
            memcpy(first, self->incoming, PERIOD * sizeof *first);
        else if (!matches && *changes_at == INT_MAX)
            *changes_at = count * (int)sizeof(double);
    }
    return JUML_OK;
}

static bool is_in_rank_order(const double *sums, int ranks)
{
    for (int place = 0; place < PERIOD; place++) {
        double total = 0;
        for (int rank = 0; rank < ranks; rank++)
            total += term(rank, place);
        if (total != sums[place])
            return false;
    }
    return true;
}

juml_status juml_probe_reduction_order(probe *self)
{
    double first[PERIOD] = {0};
    int changes_at = INT_MAX;
    uint64_t once = 0, again = 0;
    JUML_TRY(sum_all_lengths(self, true, first, &changes_at, &once));
    JUML_TRY(sum_all_lengths(self, false, first, &changes_at, &again));
    uint64_t bits[] = {once ^ again, once, ~once};
    JUML_TRY(juml_comm_allreduce(self->comm, bits, 3, MPI_UINT64_T, MPI_BOR));
    const bool repeats = !bits[0], is_shared = !(bits[1] & bits[2]), is_fixed = changes_at == INT_MAX;
    const bool is_serial = is_in_rank_order(first, self->comm->size);
    juml_probe_word(self, "value",
                    !repeats     ? "by run"
                    : !is_shared ? "by rank"
                    : !is_fixed  ? "by length"
                    : is_serial  ? "serial"
                                 : "fixed");
    juml_probe_number(self, "same_each_time", JUML_FACT_SWITCH, repeats);
    juml_probe_number(self, "same_on_all_ranks", JUML_FACT_SWITCH, is_shared);
    juml_probe_number(self, "same_as_one_rank", JUML_FACT_SWITCH, is_serial && is_fixed);
    juml_probe_number(self, "changes_at", JUML_FACT_BYTES, is_fixed ? NAN : (double)changes_at);
    if (self->comm->size < 3)
        juml_probe_say(
            self,
            "Fewer than three terms have one sum in any order, so rounding can differ only with more ranks.");
    else
        juml_probe_say(
            self, "The last bits of a floating-point MPI_Allreduce %s; juml's own sums are exact.",
            !repeats     ? "change from one call to the next"
            : !is_shared ? "differ between the ranks, which may then take different branches"
            : !is_fixed  ? "change with the length of the vector, and so with how a program packs its sums"
            : !is_serial ? "repeat, but are not those of a serial sum, and so change with the number of ranks"
                         : "are those of a serial sum in the order of the ranks, which MPI does not promise");
    return JUML_OK;
}

/* --- reorder = 1 --- */

static juml_status is_reordered(MPI_Comm shuffled, int ranks, int *moved)
{
    int sides[2] = {0}, before = 0, after = 0;
    MPI_Comm grid = MPI_COMM_NULL;
    JUML_TRY_MPI(MPI_Dims_create(ranks, 2, sides));
    JUML_TRY_MPI(MPI_Cart_create(shuffled, 2, sides, (int[]){1, 1}, 1, &grid));
    MPI_Comm_rank(shuffled, &before);
    MPI_Comm_rank(grid, &after);
    *moved = before != after;
    return juml_mpi_check(MPI_Comm_free(&grid));
}

juml_status juml_probe_reorder(probe *self)
{
    /* The hosts take turns, and the ranks of each go backwards: an order that leaves room to gain. */
    MPI_Comm shuffled = MPI_COMM_NULL;
    int moved = 0;
    JUML_TRY_MPI(MPI_Comm_split(self->comm->mpi, 0, self->host->size - self->host->rank, &shuffled));
    const juml_status status = is_reordered(shuffled, self->comm->size, &moved);
    MPI_Comm_free(&shuffled);
    JUML_TRY(status);
    JUML_TRY(juml_comm_allreduce(self->comm, &moved, 1, MPI_INT, MPI_SUM));
    juml_probe_number(self, "value", JUML_FACT_SWITCH, self->comm->size > 1 ? (double)(moved > 0) : NAN);
    juml_probe_number(self, "ranks_moved", JUML_FACT_COUNT, moved);
    juml_probe_say(
        self, "%s",
        moved ? "MPI_Cart_create renumbers ranks when it may, so take the rank from the new communicator."
              : "MPI_Cart_create moved no rank although it was free to, so placing neighbours together is up "
                "to the program or the launcher.");
    return JUML_OK;
}

/* Each rank is sent its slice of every term, adds them, and all gather the slices. Where terms are few or
 * short, each rank's slice is the whole segment, which saves the second round. */
#include "comm/ordered.h"

#include "base/integers.h"
#include "base/memory.h"
#include "comm/exchange.h"

#include <string.h>

enum { SHORT_NUMBERS = 1 << 14, STRIP = 1024 };

static int64_t count_terms(const juml_ordered_sum *sum)
{
    return sum->holders[sum->comm->size];
}

static int64_t own_terms(const juml_ordered_sum *sum)
{
    return sum->holders[sum->comm->rank + 1] - sum->holders[sum->comm->rank];
}

static bool is_sliced(const juml_ordered_sum *sum, int segment)
{
    const int64_t length = sum->cuts[segment + 1] - sum->cuts[segment];
    return sum->comm->size > 1 && count_terms(sum) > 2 && count_terms(sum) * length > SHORT_NUMBERS;
}

static juml_span slice_of(const juml_ordered_sum *sum, int segment, int rank)
{
    const int64_t length = sum->cuts[segment + 1] - sum->cuts[segment];
    if (!is_sliced(sum, segment))
        return (juml_span){sum->cuts[segment], length};
    const int64_t first = juml_cut(length, sum->comm->size, rank);
    return (juml_span){sum->cuts[segment] + first, juml_cut(length, sum->comm->size, rank + 1) - first};
}

static char *own_term(const juml_ordered_sum *sum, int64_t index, int64_t first)
{
    return sum->terms + (index * sum->cuts[sum->segments] + first) * (int64_t)juml_type_size(sum->type);
}

/* Where this rank has its slice of a term. */
static char *term_at(const juml_ordered_sum *sum, int segment, int64_t term)
{
    const juml_span slice = slice_of(sum, segment, sum->comm->rank);
    const int64_t own = term - sum->holders[sum->comm->rank];
    if (own >= 0 && own < own_terms(sum))
        return own_term(sum, own, slice.first);
    const int64_t place = sum->received_at[segment] + (own < 0 ? term : term - own_terms(sum)) * slice.count;
    return sum->received + place * (int64_t)juml_type_size(sum->type);
}

static MPI_Datatype mpi_type(const juml_ordered_sum *sum)
{
    return sum->type == JUML_FLOAT64 ? MPI_DOUBLE : MPI_FLOAT;
}

juml_status juml_ordered_prepare(juml_ordered_sum *sum)
{
    const int64_t others = count_terms(sum) - own_terms(sum);
    JUML_TRY(JUML_NEW(sum->received_at, sum->segments + 1));
    for (int s = 0; s < sum->segments; s++)
        sum->received_at[s + 1] = sum->received_at[s] + others * slice_of(sum, s, sum->comm->rank).count;
    JUML_TRY(JUML_NEW(sum->received, sum->received_at[sum->segments] * (int64_t)juml_type_size(sum->type)));
    JUML_TRY(JUML_NEW(sum->counts, 2 * (int64_t)sum->comm->size));
    sum->requests =
        juml_allocate(sum->segments * (others + own_terms(sum) * sum->comm->size), sizeof(MPI_Request));
    return sum->requests ? JUML_OK : JUML_ERROR_MEMORY;
}

void juml_ordered_free(juml_ordered_sum *sum)
{
    free(sum->received);
    free(sum->received_at);
    free(sum->requests);
    free(sum->counts);
}

juml_status juml_ordered_start(juml_ordered_sum *sum, int segment)
{
    const juml_comm *comm = sum->comm;
    const int length = (int)slice_of(sum, segment, comm->rank).count, tag = 1 + segment;
    for (int distance = 1; distance < comm->size; distance++) {
        const int from = (comm->rank + comm->size - distance) % comm->size,
                  to = (comm->rank + distance) % comm->size;
        for (int64_t term = sum->holders[from]; term < sum->holders[from + 1]; term++)
            JUML_TRY(juml_mpi_check(MPI_Irecv(term_at(sum, segment, term), length, mpi_type(sum), from, tag,
                                              comm->mpi, &sum->requests[sum->pending++])));
        const juml_span theirs = slice_of(sum, segment, to);
        for (int64_t own = 0; own < own_terms(sum); own++)
            JUML_TRY(
                juml_mpi_check(MPI_Isend(own_term(sum, own, theirs.first), (int)theirs.count, mpi_type(sum),
                                         to, tag, comm->mpi, &sum->requests[sum->pending++])));
    }
    /* Many libraries move messages only while they are being called. */
    return juml_mpi_check(MPI_Testall(sum->pending, sum->requests, &(int){0}, MPI_STATUSES_IGNORE));
}

/* The total takes the place of a term, so only the last addition may write there. */
/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define ADD_STRIP(T)                                                                            \
    {                                                                                           \
        T partial[STRIP];                                                                       \
        const T *so_far = (T *)term_at(sum, segment, 0) + done;                                 \
        T *total = (T *)own_term(sum, 0, slice.first + done);                                   \
        if (count_terms(sum) == 1)                                                              \
            memmove(total, so_far, count * sizeof(T));                                          \
        for (int64_t term = 1; term < count_terms(sum); term++, so_far = partial) {             \
            const T *next = (T *)term_at(sum, segment, term) + done;                            \
            T *to = term + 1 < count_terms(sum) ? partial : total;                              \
            _Pragma("omp simd") for (size_t i = 0; i < count; i++) to[i] = so_far[i] + next[i]; \
        }                                                                                       \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

static void add_slice(const juml_ordered_sum *sum, int segment)
{
    const juml_span slice = slice_of(sum, segment, sum->comm->rank);
    for (int64_t done = 0; done < slice.count; done += STRIP) {
        const size_t count = (size_t)juml_min(slice.count - done, STRIP);
        if (sum->type == JUML_FLOAT64)
            ADD_STRIP(double)
        else
            ADD_STRIP(float)
    }
}

static juml_status gather_slices(const juml_ordered_sum *sum, int segment)
{
    int *displacements = sum->counts + sum->comm->size;
    for (int rank = 0; rank < sum->comm->size; rank++) {
        const juml_span slice = slice_of(sum, segment, rank);
        sum->counts[rank] = (int)slice.count;
        displacements[rank] = (int)(slice.first - sum->cuts[segment]);
    }
    return juml_mpi_check(MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL,
                                         own_term(sum, 0, sum->cuts[segment]), sum->counts, displacements,
                                         mpi_type(sum), sum->comm->mpi));
}

juml_status juml_ordered_finish(juml_ordered_sum *sum)
{
    const int pending = sum->pending;
    sum->pending = 0;
    JUML_TRY(juml_mpi_check(MPI_Waitall(pending, sum->requests, MPI_STATUSES_IGNORE)));
    for (int segment = 0; segment < sum->segments; segment++) {
        add_slice(sum, segment);
        JUML_TRY(is_sliced(sum, segment) ? gather_slices(sum, segment) : JUML_OK);
    }
    return JUML_OK;
}

/* Each rank is sent its slice of every term, and adds them. Where the terms are short, each rank's slice is
 * the whole segment, which saves the round that gathers the slices. */
#include "comm/ordered.h"

#include "base/integers.h"
#include "base/memory.h"
#include "comm/traffic.h"

#include <string.h>

enum { SHORT_NUMBERS = 1 << 14, STRIP = 1024 };

static int64_t count_terms(const juml_ordered_sum *sum)
{
    return sum->holders[sum->comm->size];
}

static int64_t terms_of(const juml_ordered_sum *sum, int rank)
{
    return sum->holders[rank + 1] - sum->holders[rank];
}

static int64_t own_terms(const juml_ordered_sum *sum)
{
    return terms_of(sum, sum->comm->rank);
}

static int64_t number_size(const juml_ordered_sum *sum)
{
    return (int64_t)juml_type_size(sum->type);
}

bool juml_ordered_is_sliced(const juml_ordered_sum *sum, int segment)
{
    const int64_t length = sum->cuts[segment + 1] - sum->cuts[segment];
    return sum->comm->size > 1 && count_terms(sum) * length > SHORT_NUMBERS;
}

static juml_span slice_of(const juml_ordered_sum *sum, int segment, int rank)
{
    const int64_t length = sum->cuts[segment + 1] - sum->cuts[segment];
    if (!juml_ordered_is_sliced(sum, segment))
        return (juml_span){sum->cuts[segment], length};
    const int64_t grains = juml_divide_up(length, JUML_SLICE_GRAIN),
                  first = juml_cut(grains, sum->comm->size, rank) * JUML_SLICE_GRAIN,
                  end = juml_cut(grains, sum->comm->size, rank + 1) * JUML_SLICE_GRAIN;
    return (juml_span){sum->cuts[segment] + first, juml_max(juml_min(end, length) - first, 0)};
}

juml_span juml_ordered_slice(const juml_ordered_sum *sum, int segment)
{
    return slice_of(sum, segment, sum->comm->rank);
}

static char *own_term(const juml_ordered_sum *sum, int64_t index, int64_t first)
{
    return sum->terms + (index * sum->cuts[sum->segments] + first) * number_size(sum);
}

/* Where this rank has its slice of a term. */
static char *term_at(const juml_ordered_sum *sum, int segment, int64_t term)
{
    const juml_span slice = slice_of(sum, segment, sum->comm->rank);
    const int64_t own = term - sum->holders[sum->comm->rank];
    if (own >= 0 && own < own_terms(sum))
        return own_term(sum, own, slice.first);
    const int64_t place = sum->received_at[segment] + (own < 0 ? term : term - own_terms(sum)) * slice.count;
    return sum->received + place * number_size(sum);
}

static MPI_Datatype mpi_type(const juml_ordered_sum *sum)
{
    return sum->type == JUML_FLOAT64 ? MPI_DOUBLE : MPI_FLOAT;
}

/* --- Messages --- */

static MPI_Request *requests_of(const juml_ordered_sum *sum, int segment)
{
    return sum->requests + segment * (sum->made / sum->segments);
}

/* One message has a slice of each of a rank's terms. They lie `stride` numbers apart. */
static juml_status make_request(juml_ordered_sum *sum, int segment, int from, int to, char *first,
                                int64_t stride)
{
    int count = (int)slice_of(sum, segment, to).count;
    MPI_Datatype type = mpi_type(sum);
    if (terms_of(sum, from) > 1) {
        JUML_TRY(juml_mpi_check(MPI_Type_create_hvector((int)terms_of(sum, from), count,
                                                        stride * number_size(sum), type, &type)));
        JUML_TRY(juml_mpi_check(MPI_Type_commit(&type)));
        count = 1;
    }
    MPI_Request *request = &sum->requests[sum->made];
    const int code = to == sum->comm->rank
                         ? MPI_Recv_init(first, count, type, from, 1 + segment, sum->comm->mpi, request)
                         : MPI_Send_init(first, count, type, to, 1 + segment, sum->comm->mpi, request);
    sum->made += code == MPI_SUCCESS;
    if (type != mpi_type(sum))
        MPI_Type_free(&type);
    return juml_mpi_check(code);
}

static juml_status make_requests(juml_ordered_sum *sum, int segment)
{
    const juml_comm *comm = sum->comm;
    for (int distance = 1; distance < comm->size; distance++) {
        const int from = juml_comm_ahead(comm, comm->size - distance);
        if (terms_of(sum, from) > 0)
            JUML_TRY(make_request(sum, segment, from, comm->rank, term_at(sum, segment, sum->holders[from]),
                                  juml_ordered_slice(sum, segment).count));
    }
    for (int distance = 1; distance < comm->size && own_terms(sum) > 0; distance++) {
        const int to = juml_comm_ahead(comm, distance);
        JUML_TRY(make_request(sum, segment, comm->rank, to,
                              own_term(sum, 0, slice_of(sum, segment, to).first), sum->cuts[sum->segments]));
    }
    return JUML_OK;
}

juml_status juml_ordered_prepare(juml_ordered_sum *sum)
{
    const int64_t others = count_terms(sum) - own_terms(sum);
    JUML_TRY(JUML_NEW(sum->received_at, sum->segments + 1));
    for (int s = 0; s < sum->segments; s++)
        sum->received_at[s + 1] = sum->received_at[s] + others * slice_of(sum, s, sum->comm->rank).count;
    JUML_TRY(JUML_NEW(sum->received, sum->received_at[sum->segments] * number_size(sum)));
    JUML_TRY(JUML_NEW(sum->counts, 2 * (int64_t)sum->comm->size));
    sum->requests = juml_allocate(2 * (int64_t)sum->segments * sum->comm->size, sizeof(MPI_Request));
    if (!sum->requests)
        return JUML_ERROR_MEMORY;
    for (int s = 0; s < sum->segments; s++)
        JUML_TRY(make_requests(sum, s));
    return JUML_OK;
}

void juml_ordered_free(juml_ordered_sum *sum)
{
    int finalized = 0;
    MPI_Finalized(&finalized);
    for (int64_t i = 0; i < sum->made && !finalized; i++)
        MPI_Request_free(&sum->requests[i]);
    free(sum->received);
    free(sum->received_at);
    free(sum->requests);
    free(sum->counts);
}

static juml_status set_off(MPI_Request *requests, int count)
{
    int code = MPI_Startall(count, requests);
#ifndef JUML_SIMULATED /* where messages move by themselves, and each test slows the simulator for good */
    /* Many libraries move messages only while they are being called. */
    if (code == MPI_SUCCESS)
        code = MPI_Testall(count, requests, &(int){0}, MPI_STATUSES_IGNORE);
#endif
    return juml_mpi_check(code);
}

juml_status juml_ordered_start(const juml_ordered_sum *sum, int segment)
{
    const int count = (int)(sum->made / sum->segments);
    for (int to = 0; to < sum->comm->size && own_terms(sum) > 0; to++)
        juml_count_message(sum->comm, to,
                           own_terms(sum) * slice_of(sum, segment, to).count * number_size(sum));
    return count > 0 ? JUML_WAIT(sum->comm, set_off(requests_of(sum, segment), count)) : JUML_OK;
}

/* --- Totals --- */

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

juml_status juml_ordered_reduce(const juml_ordered_sum *sum, int segment)
{
    const int count = (int)(sum->made / sum->segments);
    if (count > 0)
        JUML_TRY(JUML_WAIT(
            sum->comm, juml_mpi_check(MPI_Waitall(count, requests_of(sum, segment), MPI_STATUSES_IGNORE))));
    add_slice(sum, segment);
    return JUML_OK;
}

static juml_status gather(const juml_ordered_sum *sum, char *parts, MPI_Datatype type, int64_t bytes)
{
    juml_count_allgather(sum->comm, bytes / sum->comm->size);
    return JUML_WAIT(sum->comm,
                     juml_mpi_check(MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, parts, sum->counts,
                                                   sum->counts + sum->comm->size, type, sum->comm->mpi)));
}

juml_status juml_ordered_gather(const juml_ordered_sum *sum, int segment, char *vector)
{
    if (!juml_ordered_is_sliced(sum, segment))
        return JUML_OK;
    const int64_t start = sum->cuts[segment];
    for (int rank = 0; rank < sum->comm->size; rank++) {
        const juml_span slice = slice_of(sum, segment, rank);
        sum->counts[rank] = (int)slice.count;
        sum->counts[sum->comm->size + rank] = (int)(slice.first - start);
    }
    return gather(sum, vector + start * number_size(sum), mpi_type(sum),
                  (sum->cuts[segment + 1] - start) * number_size(sum));
}

juml_status juml_ordered_share(const juml_ordered_sum *sum, char *blocks, int64_t size)
{
    if (sum->comm->size == 1)
        return JUML_OK;
    for (int rank = 0; rank < sum->comm->size; rank++) {
        sum->counts[rank] = (int)(terms_of(sum, rank) * size);
        sum->counts[sum->comm->size + rank] = (int)(sum->holders[rank] * size);
    }
    return gather(sum, blocks, MPI_BYTE, count_terms(sum) * size);
}

juml_status juml_ordered_total(const juml_ordered_sum *sum, int segment)
{
    JUML_TRY(juml_ordered_start(sum, segment));
    JUML_TRY(juml_ordered_reduce(sum, segment));
    return juml_ordered_gather(sum, segment, sum->terms);
}

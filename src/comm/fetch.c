/* Moves ranges of rows from the ranks that hold them to the ranks that want them. */
#include "comm/exchange.h"

#include "base/integers.h"
#include "base/memory.h"

/* The rows of `wanted` that `holder` has, numbered from the row `origin`. */
static juml_span overlap(juml_span wanted, const int64_t *offsets, int holder, int64_t origin)
{
    const int64_t first = juml_max(wanted.first, offsets[holder]);
    const int64_t end = juml_min(wanted.first + wanted.count, offsets[holder + 1]);
    return (juml_span){first - origin, juml_max(0, end - first)};
}

juml_status juml_plan_fetch(const juml_comm *comm, const int64_t *offsets, int64_t first, int64_t count,
                            juml_span **spans)
{
    JUML_TRY(JUML_NEW(*spans, 2 * (int64_t)comm->size));
    juml_span *sent = *spans, *received = sent + comm->size;
    const juml_span wanted = {first, count};
    JUML_TRY(juml_comm_allgather(comm, &wanted, sizeof wanted, sent));
    for (int rank = 0; rank < comm->size; rank++) {
        sent[rank] = overlap(sent[rank], offsets, comm->rank, offsets[comm->rank]);
        received[rank] = overlap(wanted, offsets, rank, first);
    }
    return JUML_OK;
}

juml_status juml_comm_fetch(const juml_comm *comm, const int64_t *offsets, const void *mine, int64_t row_size,
                            int64_t first, int64_t count, void *out)
{
    juml_span *spans = NULL;
    juml_status status = juml_plan_fetch(comm, offsets, first, count, &spans);
    if (status == JUML_OK)
        status = juml_exchange_spans(comm, mine, spans, out, spans + comm->size, row_size);
    free(spans);
    return status;
}

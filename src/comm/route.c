#include "comm/route.h"

#include "base/memory.h"
#include "comm/exchange.h"

#include <inttypes.h>
#include <string.h>

static juml_status begin(const juml_comm *comm, int64_t count, juml_route *route)
{
    *route = (juml_route){.comm = comm, .sent = count};
    JUML_TRY(JUML_NEW(route->send_counts, comm->size));
    JUML_TRY(JUML_NEW(route->receive_counts, comm->size));
    return JUML_NEW(route->places, count);
}

/* Until now `places` holds each item's rank. */
static juml_status complete(juml_route *route)
{
    const int ranks = route->comm->size;
    for (int64_t i = 0; i < route->sent; i++)
        route->send_counts[route->places[i]]++;
    int64_t *next = route->receive_counts;
    for (int rank = 1; rank < ranks; rank++)
        next[rank] = next[rank - 1] + route->send_counts[rank - 1];
    for (int64_t i = 0; i < route->sent; i++)
        route->places[i] = next[route->places[i]]++;

    JUML_TRY(juml_exchange_counts(route->comm, route->send_counts, route->receive_counts));
    for (int rank = 0; rank < ranks; rank++)
        route->received += route->receive_counts[rank];
    return JUML_OK;
}

juml_status juml_route_to_ranks(const juml_comm *comm, const int *ranks, int64_t count, juml_route *route)
{
    JUML_TRY(begin(comm, count, route));
    for (int64_t i = 0; i < count; i++) {
        if (ranks[i] < 0 || ranks[i] >= comm->size)
            return juml_fail(JUML_ERROR_ARGUMENT,
                             "item %" PRId64 " is for rank %d, but the ranks are 0 to %d", i, ranks[i],
                             comm->size - 1);
        route->places[i] = ranks[i];
    }
    return complete(route);
}

int juml_holder_of(const int64_t *offsets, int ranks, int64_t number)
{
    int holder = 0;
    for (int left = ranks; left > 1; left -= left / 2)
        holder += offsets[holder + left / 2] <= number ? left / 2 : 0;
    return holder;
}

juml_status juml_route_to_holders(const juml_comm *comm, const int64_t *offsets, const int64_t *numbers,
                                  int64_t count, juml_route *route)
{
    JUML_TRY(begin(comm, count, route));
    for (int64_t i = 0; i < count; i++) {
        if (numbers[i] < offsets[0] || numbers[i] >= offsets[comm->size])
            return juml_fail(JUML_ERROR_ARGUMENT, "there is no number %" PRId64 " among %" PRId64, numbers[i],
                             offsets[comm->size]);
        route->places[i] = juml_holder_of(offsets, comm->size, numbers[i]);
    }
    return complete(route);
}

/* The usual size gets a copy that is one instruction. */
static inline void copy_item(char *to, const char *from, int64_t size)
{
    if (size == sizeof(int64_t))
        memcpy(to, from, sizeof(int64_t));
    else
        memcpy(to, from, (size_t)size);
}

juml_status juml_route_send(const juml_route *route, const void *items, int64_t size, void *incoming)
{
    char *outgoing = juml_allocate(route->sent, (size_t)size);
    if (!outgoing)
        return JUML_ERROR_MEMORY;
    for (int64_t i = 0; i < route->sent; i++)
        copy_item(outgoing + route->places[i] * size, (const char *)items + i * size, size);
    const juml_status status =
        juml_exchange_items(route->comm, outgoing, route->send_counts, incoming, route->receive_counts, size);
    free(outgoing);
    return status;
}

juml_status juml_route_answer(const juml_route *route, const void *answers, int64_t size, void *incoming)
{
    char *arrived = juml_allocate(route->sent, (size_t)size);
    if (!arrived)
        return JUML_ERROR_MEMORY;
    const juml_status status =
        juml_exchange_items(route->comm, answers, route->receive_counts, arrived, route->send_counts, size);
    for (int64_t i = 0; i < route->sent && status == JUML_OK; i++)
        copy_item((char *)incoming + i * size, arrived + route->places[i] * size, size);
    free(arrived);
    return status;
}

void juml_route_free(juml_route *route)
{
    free(route->send_counts);
    free(route->receive_counts);
    free(route->places);
    *route = (juml_route){0};
}

static juml_status answer(const juml_route *route, int64_t first, const int64_t *mine, const int64_t *numbers,
                          int64_t *found)
{
    int64_t *asked = NULL;
    JUML_TRY(JUML_NEW(asked, route->received));
    juml_status status = juml_route_send(route, numbers, sizeof *numbers, asked);
    if (status == JUML_OK) {
        for (int64_t i = 0; i < route->received; i++)
            asked[i] = mine[asked[i] - first];
        status = juml_route_answer(route, asked, sizeof *asked, found);
    }
    free(asked);
    return status;
}

juml_status juml_comm_look_up(const juml_comm *comm, const int64_t *offsets, const int64_t *mine,
                              const int64_t *numbers, int64_t count, int64_t *found)
{
    juml_route route;
    juml_status status = juml_route_to_holders(comm, offsets, numbers, count, &route);
    if (status == JUML_OK)
        status = answer(&route, offsets[comm->rank], mine, numbers, found);
    juml_route_free(&route);
    return status;
}

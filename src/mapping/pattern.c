#include "mapping/pattern.h"

#include "base/error.h"
#include "base/memory.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

/* So that no sum of hop-bytes overflows. */
#define MOST_BYTES 1e100

juml_status juml_pattern_set_ranks(juml_pattern *self, double ranks)
{
    if (ranks < 1 || ranks > JUML_MOST_RANKS)
        return juml_fail(JUML_ERROR_DATA, "traffic can have 1 to %d ranks, not %.10g", JUML_MOST_RANKS,
                         ranks);
    self->ranks = (int)ranks;
    return JUML_OK;
}

juml_status juml_pattern_add(juml_pattern *self, int64_t from, int64_t to, double bytes)
{
    if (from < 0 || to < 0 || from >= self->ranks || to >= self->ranks)
        return juml_fail(JUML_ERROR_DATA,
                         "rank %" PRId64 " sends to rank %" PRId64 ", but the ranks are 0 to %d", from, to,
                         self->ranks - 1);
    if (!(bytes >= 0 && bytes <= MOST_BYTES))
        return juml_fail(JUML_ERROR_DATA,
                         "rank %" PRId64 " sends %g bytes to rank %" PRId64
                         "; bytes are numbers from 0 to %g",
                         from, bytes, to, MOST_BYTES);
    if (from == to || bytes == 0)
        return JUML_OK;
    if (self->flows.count == JUML_MOST_FLOWS)
        return juml_fail(JUML_ERROR_DATA, "traffic can have %d entries that are not 0", JUML_MOST_FLOWS);
    return juml_edges_add(&self->flows, (int)from, (int)to, bytes);
}

juml_status juml_pattern_deliver(juml_status status, juml_pattern *draft, juml_pattern **pattern)
{
    if (status == JUML_OK)
        juml_edges_merge(&draft->flows, true);
    else
        juml_pattern_destroy(draft);
    if (pattern)
        *pattern = status == JUML_OK ? draft : NULL;
    return status;
}

juml_status juml_require_square(int64_t rows, int64_t columns)
{
    if (rows == columns)
        return JUML_OK;
    return juml_fail(JUML_ERROR_DATA,
                     "the matrix is not square: it has %" PRId64 " rows and %" PRId64
                     " columns, and traffic needs one of each for every rank",
                     rows, columns);
}

static juml_status add_flows(juml_pattern *self, int ranks, const juml_flow *flows, int64_t count)
{
    JUML_TRY(juml_pattern_set_ranks(self, ranks));
    for (int64_t i = 0; i < count; i++)
        JUML_TRY(juml_pattern_add(self, flows[i].from, flows[i].to, flows[i].bytes));
    return JUML_OK;
}

juml_status juml_pattern_create(int ranks, const juml_flow *flows, int64_t count, juml_pattern **pattern)
{
    juml_pattern *draft = NULL;
    juml_status status = pattern && (flows || count <= 0) ? JUML_NEW(draft, 1) : juml_null_argument(__func__);
    if (status == JUML_OK)
        status = add_flows(draft, ranks, flows, count);
    return juml_pattern_deliver(status, draft, pattern);
}

static juml_status read_any(const char *description, const juml_topology *topology, juml_pattern *self)
{
    const char *ending = strrchr(description, '.');
    if (ending && strcasecmp(ending, ".mtx") == 0)
        return juml_read_market(description, self);
    bool found = false;
    JUML_TRY(juml_read_monitoring(description, self, &found));
    if (found)
        return JUML_OK;
    if (juml_is_pattern_name(description))
        return juml_make_pattern(description, topology, self);
    return juml_fail(strpbrk(description, "./") ? JUML_ERROR_FILE : JUML_ERROR_ARGUMENT,
                     "the traffic '%s' is no file, no prefix of Open MPI's .prof files, and none of ring:64, "
                     "stencil:8x8 and all-to-all:64",
                     description);
}

juml_status juml_pattern_open(const char *description, const juml_topology *topology, juml_pattern **pattern)
{
    juml_pattern *draft = NULL;
    juml_status status = description && pattern ? JUML_NEW(draft, 1) : juml_null_argument(__func__);
    if (status == JUML_OK)
        status = read_any(description, topology, draft);
    return juml_pattern_deliver(status, draft, pattern);
}

void juml_pattern_destroy(juml_pattern *pattern)
{
    if (pattern)
        free(pattern->flows.items);
    free(pattern);
}

int juml_pattern_ranks(const juml_pattern *pattern)
{
    return pattern->ranks;
}

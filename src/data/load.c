/* Moves a source's values: from its reader to the ranks' shares, and from those to any rank. */
#include "data/source.h"

#include "base/faults.h"
#include "base/integers.h"
#include "base/memory.h"
#include "comm/exchange.h"

/* Each step may decode a chunk again, so none is much smaller than one. */
int64_t juml_source_step(const juml_source *source)
{
    const int64_t decoder = JUML_CHUNK_COPIES * source->chunk_bytes;
    return juml_max(juml_store_step(source->context) - decoder / 4, juml_max(source->chunk_bytes / 4, 1));
}

juml_status juml_source_copy(const juml_source *source, int64_t row, int64_t rows, void *out)
{
    const int64_t size = juml_source_row_size(source);
    if (rows == 0)
        return JUML_OK;
    if (!source->is_resident) {
        JUML_TRY(juml_allow_read(source->name));
        return source->reader->read(source, juml_source_first(source) + row, rows, out);
    }
    JUML_TRY(juml_array_page_in(&source->values, row * size, rows * size, false));
    memcpy(out, (const char *)source->values.host + row * size, (size_t)(rows * size));
    juml_array_page_out(&source->values, row * size, rows * size);
    return JUML_OK;
}

/* --- Any rows --- */

/* Copies the rows that the ranks want of this one, and points the spans at the copies. */
static juml_status pack(const juml_source *source, juml_span *sent, char **packed)
{
    const int64_t size = juml_source_row_size(source);
    int64_t total = 0;
    for (int rank = 0; rank < source->context->comm.size; rank++)
        total += sent[rank].count;
    JUML_TRY(JUML_NEW(*packed, total * size));
    for (int64_t rank = 0, done = 0; rank < source->context->comm.size; done += sent[rank++].count) {
        JUML_TRY(juml_source_copy(source, sent[rank].first, sent[rank].count, *packed + done * size));
        sent[rank].first = done;
    }
    return JUML_OK;
}

static juml_status fetch_from_shares(const juml_source *source, int64_t first, int64_t rows, void *out)
{
    const juml_comm *comm = &source->context->comm;
    juml_span *spans = NULL;
    char *packed = NULL;
    juml_status status = juml_plan_fetch(comm, source->offsets, first, rows, &spans);
    if (status == JUML_OK && (!source->is_resident || source->values.place == JUML_IN_SCRATCH))
        status = pack(source, spans, &packed);
    if (status == JUML_OK)
        status = juml_exchange_spans(comm, packed ? packed : source->values.host, spans, out,
                                     spans + comm->size, juml_source_row_size(source));
    free(spans);
    free(packed);
    return status;
}

juml_status juml_source_read(const juml_source *source, int64_t first, int64_t rows, void *out)
{
    juml_context *context = source->context;
    JUML_TRY(juml_allow_read(source->name));
    if (source->is_resident || source->access == JUML_OWN_ROWS)
        return fetch_from_shares(source, first, rows, out);
    const juml_phase previous = juml_context_enter(context, JUML_PHASE_READ);
    const juml_status status =
        juml_comm_agree(&context->comm, source->reader->read(source, first, rows, out));
    juml_context_enter(context, previous);
    return status;
}

/* --- Whole shares --- */

/* Reads the share of `to` into `values`: at once, or into a scratch file in steps. */
static juml_status read_share(juml_source *from, const juml_source *to, juml_array *values)
{
    const int64_t rows = juml_source_held(to), size = juml_source_row_size(to);
    to->context->held += JUML_CHUNK_COPIES * from->chunk_bytes;
    const juml_status status = juml_array_create(to->context, rows, size, to->name, values);
    to->context->held -= JUML_CHUNK_COPIES * from->chunk_bytes;
    JUML_TRY(status);
    const bool in_steps = values->place == JUML_IN_SCRATCH || from->access == JUML_OWN_ROWS;
    const int64_t step =
        in_steps ? juml_divide_up((from->access == JUML_OWN_ROWS ? 1 : 2) * juml_source_step(from), size)
                 : juml_max(rows, 1);
    int64_t steps = juml_max(juml_divide_up(rows, step), 1);
    JUML_TRY(juml_comm_allreduce(&to->context->comm, &steps, 1, MPI_INT64_T, MPI_MAX));
    from->read_end = juml_source_first(to) + rows;
    for (int64_t row = 0; steps > 0; steps--) {
        const int64_t now = juml_min(step, rows - row);
        JUML_TRY(juml_array_page_in(values, row * size, now * size, true));
        JUML_TRY(juml_source_read(from, juml_source_first(to) + row, now, (char *)values->host + row * size));
        juml_array_page_out(values, row * size, now * size);
        row += now;
    }
    return JUML_OK;
}

/* The ranks end up all resident, or all as they were. */
static juml_status make_resident(juml_source *from, juml_source *to)
{
    juml_array values = {0};
    const juml_status status = juml_comm_agree(&to->context->comm, read_share(from, to, &values));
    from->read_end = 0;
    if (status != JUML_OK) {
        juml_array_destroy(to->context, &values);
        return status;
    }
    to->values = values;
    to->is_resident = true;
    if (!to->is_part)
        juml_source_close_reader(to);
    return JUML_OK;
}

/* A failure must not leave one rank's source with a partition that the others lack. */
static juml_status with_partition(juml_source *source, juml_status (*action)(juml_source *))
{
    if (source->is_resident)
        return JUML_OK;
    const bool was_lazy = !source->offsets;
    juml_status status = juml_source_deal(source);
    if (status == JUML_OK)
        status = action(source);
    if (status != JUML_OK && was_lazy) {
        free(source->offsets);
        source->offsets = NULL;
    }
    return status;
}

static juml_status load(juml_source *source)
{
    return make_resident(source, source);
}

juml_status juml_source_load(juml_source *source)
{
    return with_partition(source, load);
}

/* What is costly to read is decoded once, into a scratch file, if there is room for that. */
static juml_status load_or_stream(juml_source *source)
{
    const juml_context *context = source->context;
    const double bytes = (double)juml_source_held(source) * (double)juml_source_row_size(source);
    bool loads = source->access == JUML_ALL_TOGETHER || juml_store_fits(context, bytes) ||
                 (source->is_costly && juml_store_has_scratch(context, bytes));
    JUML_TRY(juml_comm_allreduce(&context->comm, &loads, 1, MPI_C_BOOL, MPI_LAND));
    return loads ? load(source) : JUML_OK;
}

juml_status juml_source_prepare(juml_source *source)
{
    return with_partition(source, load_or_stream);
}

juml_status juml_source_partition(juml_source *source, const int64_t *offsets, juml_source **result)
{
    const int ranks = source->context->comm.size;
    JUML_TRY(juml_source_create_as(source->context, source->name, &source->schema, result));
    JUML_TRY(juml_source_deal(*result));
    const size_t size = (size_t)(ranks + 1) * sizeof *offsets;
    if (memcmp(offsets, source->offsets ? source->offsets : (*result)->offsets, size) != 0) {
        memcpy((*result)->offsets, offsets, size);
        return make_resident(source, *result);
    }
    juml_source_release(*result);
    *result = juml_source_retain(source);
    return juml_source_prepare(source);
}

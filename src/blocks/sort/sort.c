/* Parallel sorting by regular sampling: each rank sorts its share, the shares are cut at the exact places
 * where the ranks' results begin, and each rank merges the runs that it is sent.
 *
 * The items of these steps are the values of a lone column. For wider rows they are keys, which the rows
 * follow. */
#include <juml/parallel.h>

#include "base/integers.h"
#include "base/memory.h"
#include "blocks/sort/items.h"
#include "blocks/sort/rows.h"
#include "comm/exchange.h"

#include <inttypes.h>

enum { DATA, PAYLOAD, PARTS };

typedef struct part {
    juml_dataset *screened;
    juml_rows rows;
    void *arrived; /* the rows from all ranks, not yet merged */
    juml_source *result;
    juml_dataset *sorted;
} part;

typedef struct sorter {
    juml_context *context;
    part parts[PARTS];
    int part_count;

    int64_t *offsets; /* of the results */
    int64_t *send_counts, *receive_counts;
    int64_t sent, received;

    const juml_kind_of_item *kind;
    void *items, *spare; /* with room for either count */
} sorter;

/* --- The steps --- */

static juml_status make_room(sorter *self, const juml_kind_of_item *kind, int64_t more_bytes_per_row)
{
    const int64_t room = juml_max(self->sent, self->received);
    const int64_t bytes_per_row = 2 * kind->size + JUML_SORT_BYTES + more_bytes_per_row;
    JUML_TRY(juml_context_afford(self->context, (double)room * (double)bytes_per_row, "sorting"));
    self->kind = kind;
    self->items = juml_allocate(room, (size_t)kind->size);
    self->spare = juml_allocate(room, (size_t)kind->size);
    return self->items && self->spare ? JUML_OK : JUML_ERROR_MEMORY;
}

static juml_status sort_share(sorter *self, const void *unsorted)
{
    return juml_sort_items(self->kind, unsorted, self->items, self->spare, self->sent,
                           self->context->threads);
}

/* The runs arrive in the spare array. */
static juml_status send_runs(sorter *self)
{
    const juml_comm *comm = &self->context->comm;
    JUML_TRY(juml_cut_items(comm, self->kind, self->items, self->sent, self->offsets, self->send_counts));
    JUML_TRY(juml_exchange_counts(comm, self->send_counts, self->receive_counts));
    return juml_exchange_items(comm, self->items, self->send_counts, self->spare, self->receive_counts,
                               self->kind->size);
}

static juml_status merge_runs(sorter *self)
{
    void *merged = NULL;
    JUML_TRY(juml_merge_items(self->kind, self->spare, self->items, self->receive_counts,
                              self->context->comm.size, self->context->threads, &merged));
    if (merged == self->spare)
        self->spare = self->items;
    self->items = merged;
    return JUML_OK;
}

static juml_status create_result(part *of)
{
    const juml_source *like = of->rows.source;
    juml_schema schema = like->schema;
    schema.rows = of->screened->used_rows;
    schema.axes = 0; /* Sorted rows no longer lie where the input's did. */
    schema.frame = NULL;
    return juml_source_create_as(like->context, like->name, &schema, &of->result);
}

/* --- A lone column --- */

static juml_status sort_values(sorter *self)
{
    part *data = &self->parts[DATA];
    const int64_t size = juml_source_row_size(data->rows.source);
    JUML_TRY(make_room(self, juml_values_kind(data->rows.source->schema.type), size));
    if (data->rows.kept)
        juml_rows_copy_column(&data->rows, 0, self->items);
    JUML_TRY(sort_share(self, data->rows.kept ? self->items : data->rows.source->values.host));
    if (self->context->comm.size > 1) {
        JUML_TRY(send_runs(self));
        JUML_TRY(merge_runs(self));
    }
    JUML_TRY(create_result(data));
    void *trimmed = realloc(self->items, (size_t)(juml_max(self->received, 1) * size));
    void *values = trimmed ? trimmed : self->items;
    self->items = NULL;
    return juml_source_adopt(data->result, values, self->received);
}

/* --- Rows --- */

static juml_status send_rows(const sorter *self, part *of)
{
    const int64_t size = juml_source_row_size(of->rows.source);
    char *outgoing = NULL;
    of->arrived = juml_allocate(self->received, (size_t)size);
    JUML_TRY(of->arrived ? JUML_NEW(outgoing, self->sent * size) : JUML_ERROR_MEMORY);
    juml_gather(of->rows.source->values.host, size, self->items, self->sent, self->context->threads,
                outgoing);
    const juml_status status = juml_exchange_items(&self->context->comm, outgoing, self->send_counts,
                                                   of->arrived, self->receive_counts, size);
    free(outgoing);
    return status;
}

static juml_status send_keys_and_rows(sorter *self)
{
    JUML_TRY(send_runs(self));
    for (int i = 0; i < self->part_count; i++)
        JUML_TRY(send_rows(self, &self->parts[i]));
    juml_keyed *keys = self->spare;
    for (int64_t i = 0; i < self->received; i++)
        keys[i].index = i;
    return merge_runs(self);
}

static juml_status sort_rows(sorter *self, int64_t column)
{
    const bool is_alone = self->context->comm.size == 1;
    int64_t row_size = 0;
    for (int i = 0; i < self->part_count; i++)
        row_size += juml_source_row_size(self->parts[i].rows.source);
    JUML_TRY(make_room(self, &juml_keyed_kind, (is_alone ? 2 : 3) * row_size));
    juml_rows_list_keys(&self->parts[DATA].rows, column, self->items);
    JUML_TRY(sort_share(self, self->items));
    if (!is_alone)
        JUML_TRY(send_keys_and_rows(self));
    free(self->spare);
    self->spare = NULL;
    for (part *each = self->parts; each < self->parts + self->part_count; each++) {
        JUML_TRY(create_result(each));
        JUML_TRY(juml_source_allocate(each->result, self->offsets));
        juml_gather(is_alone ? each->rows.source->values.host : each->arrived,
                    juml_source_row_size(each->result), self->items, self->received, self->context->threads,
                    each->result->values.host);
    }
    return JUML_OK;
}

/* --- The whole --- */

static juml_status plan_shares(sorter *self)
{
    const juml_comm *comm = &self->context->comm;
    JUML_TRY(JUML_NEW(self->offsets, comm->size + 1));
    JUML_TRY(JUML_NEW(self->send_counts, comm->size));
    JUML_TRY(JUML_NEW(self->receive_counts, comm->size));
    juml_context_partition(self->context, self->parts[DATA].screened->used_rows, self->offsets);
    self->sent = self->parts[DATA].rows.count;
    self->received = self->offsets[comm->rank + 1] - self->offsets[comm->rank];
    return JUML_OK;
}

static juml_status sort(sorter *self, juml_dataset *data, int64_t column, juml_dataset *payload)
{
    const int64_t columns = juml_dataset_columns(data);
    if (column < 0 || column >= columns)
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "cannot sort by column %" PRId64 ": the columns of %s are 0 to %" PRId64, column,
                         juml_dataset_name(data), columns - 1);
    JUML_TRY(juml_comm_require_same(&self->context->comm, (uint64_t)column * 2 + (payload != NULL),
                                    "what to sort"));
    part *parts = self->parts;
    const int64_t row_size = juml_source_row_size(data->source);
    const int64_t whole_size = row_size + (payload ? juml_source_row_size(payload->source) : 0);
    JUML_TRY(juml_dataset_hold(data, 3 * whole_size - row_size + 2 * (int64_t)sizeof(juml_keyed), "sorting"));
    if (payload)
        JUML_TRY(juml_dataset_hold(payload, 2 * whole_size + row_size + 2 * (int64_t)sizeof(juml_keyed),
                                   "sorting"));
    JUML_TRY(payload ? juml_dataset_pair(data, payload, &parts[DATA].screened, &parts[PAYLOAD].screened)
                     : juml_dataset_screen(data, &parts[DATA].screened));
    for (int i = 0; i < self->part_count; i++)
        JUML_TRY(juml_rows_of(parts[i].screened, &parts[i].rows));
    JUML_TRY(plan_shares(self));
    JUML_TRY(columns == 1 && !payload ? sort_values(self) : sort_rows(self, column));
    for (int i = 0; i < self->part_count; i++)
        JUML_TRY(juml_dataset_from_source(parts[i].result, &parts[i].sorted));
    return JUML_OK;
}

static void release(sorter *self)
{
    for (part *each = self->parts; each < self->parts + PARTS; each++) {
        juml_dataset_destroy(each->screened);
        juml_source_release(each->rows.source);
        juml_source_release(each->result);
        free(each->arrived);
    }
    free(self->offsets);
    free(self->send_counts);
    free(self->receive_counts);
    free(self->items);
    free(self->spare);
}

juml_status juml_sort(juml_dataset *data, int64_t column, juml_dataset *payload, juml_dataset **sorted,
                      juml_dataset **sorted_payload)
{
    if (sorted_payload)
        *sorted_payload = NULL;
    if (!data || !sorted || (payload && !sorted_payload))
        return juml_dataset_deliver(juml_dataset_context(data), juml_null_argument(__func__), NULL, sorted);
    const juml_phase previous = juml_context_enter(data->context, JUML_PHASE_COMPUTE);
    sorter self = {.context = data->context, .part_count = payload ? PARTS : 1};
    juml_status status = sort(&self, data, column, payload);
    release(&self);
    status = juml_dataset_deliver(self.context, status, self.parts[DATA].sorted, sorted);
    if (status == JUML_OK && payload)
        *sorted_payload = self.parts[PAYLOAD].sorted;
    else
        juml_dataset_destroy(self.parts[PAYLOAD].sorted);
    juml_context_enter(self.context, previous);
    return status;
}

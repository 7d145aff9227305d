#include "blocks/density/deal.h"

#include "base/integers.h"
#include "base/memory.h"
#include "base/order.h"
#include "blocks/density/holders.h"
#include "blocks/sort/rows.h"

enum { SAMPLED_VALUES = 1 << 16, FEWEST_SAMPLES = 16, MOST_SAMPLES = 1024, TRIMMED_ONE_IN = 64, MARGIN = 16 };

typedef struct dealer {
    juml_context *context;
    juml_records *records;
    juml_grid grid;
    juml_keyed *items;
    int *holders;     /* the rank of each stretch */
    int64_t *lengths; /* of this rank's part of each stretch */
    int64_t *offsets, *send_counts, *receive_counts;
} dealer;

/* --- The grid. A few wild values must not leave all other points in one cell. --- */

/* `column` has room for a value of each sample. */
static void frame_samples(const juml_dataset *ready, const juml_records *samples, double *column, double *box)
{
    const int64_t columns = samples->columns, trimmed = samples->count / TRIMMED_ONE_IN;
    double widest = 0;
    for (int64_t c = 0; c < columns && samples->count > 0; c++) {
        for (int64_t i = 0; i < samples->count; i++)
            column[i] = juml_record_at(samples, i)->x[c];
        qsort(column, (size_t)samples->count, sizeof *column, juml_compare_doubles);
        box[c] = column[trimmed];
        box[columns + c] = column[samples->count - 1 - trimmed];
        widest = fmax(widest, box[columns + c] - box[c]);
    }
    const double margin = widest > 0 ? MARGIN * widest : INFINITY;
    for (int64_t c = 0; c < columns; c++) {
        box[c] = fmax(box[c] - margin, ready->extremes[c].least);
        box[columns + c] = fmin(box[columns + c] + margin, ready->extremes[c].greatest);
    }
}

static juml_status gather_samples(const juml_dataset *ready, const juml_records *records,
                                  juml_records *samples)
{
    const int64_t wanted =
        juml_min(juml_max(SAMPLED_VALUES / records->columns, FEWEST_SAMPLES), MOST_SAMPLES);
    const int64_t step = ready->used_rows / wanted + 1, count = juml_divide_up(records->count, step);
    const int64_t size = juml_record_size(records);
    char *mine = NULL;
    JUML_TRY(JUML_NEW(mine, count * size));
    for (int64_t i = 0; i < count; i++)
        memcpy(mine + i * size, juml_record_at(records, i * step), (size_t)size);
    void *all = NULL;
    int64_t bytes = 0;
    const juml_status status = juml_comm_concatenate(&ready->context->comm, mine, count * size, &all, &bytes);
    *samples = (juml_records){bytes / size, records->columns, records->weighted, all};
    free(mine);
    return status;
}

static juml_status lay_grid(const juml_dataset *ready, const juml_records *records, juml_grid *grid)
{
    juml_records samples = {0};
    double *box = NULL;
    juml_status status = gather_samples(ready, records, &samples);
    if (status == JUML_OK)
        status = JUML_NEW(box, 2 * records->columns + samples.count);
    if (status == JUML_OK) {
        frame_samples(ready, &samples, box + 2 * records->columns, box);
        juml_grid_lay(grid, box, records->columns);
    }
    free(samples.bytes);
    free(box);
    return status;
}

/* --- The curve --- */

/* Records that have just been received are a sorted run from each rank. */
static juml_status sort_by_cell(dealer *self, bool received)
{
    const int threads = self->context->threads;
    const int64_t count = self->records->count;
    JUML_TRY(juml_list_records(self->records, threads, &self->items));
    juml_grid_locate(&self->grid, self->records, self->items, count, threads);
    juml_keyed *spare = NULL;
    JUML_TRY(JUML_NEW(spare, count));
    const juml_status status = received ? juml_merge_keyed(self->items, spare, self->receive_counts,
                                                           self->context->comm.size, threads)
                                        : juml_sort_keyed(self->items, spare, count, threads);
    free(spare);
    return status;
}

static void forget_order(dealer *self)
{
    free(self->items);
    self->items = NULL;
}

/* What is sent lies in the order of the ranks. `offsets` is overwritten. */
static void address_stretches(dealer *self)
{
    const int ranks = self->context->comm.size;
    for (int i = 0; i < ranks; i++)
        self->send_counts[self->holders[i]] = self->lengths[i];
    self->offsets[0] = 0;
    for (int rank = 0; rank < ranks; rank++)
        self->offsets[rank + 1] = self->offsets[rank] + self->send_counts[rank];
}

static juml_status put_in_order(dealer *self)
{
    juml_records *records = self->records;
    const int64_t size = juml_record_size(records);
    char *sorted = NULL;
    JUML_TRY(JUML_NEW(sorted, records->count * size));
    address_stretches(self);
    const juml_keyed *items = self->items;
    for (int stretch = 0; stretch < self->context->comm.size; items += self->lengths[stretch++])
        juml_gather(records->bytes, size, items, self->lengths[stretch], self->context->threads,
                    sorted + self->offsets[self->holders[stretch]] * size);
    free(records->bytes);
    records->bytes = sorted;
    forget_order(self);
    return JUML_OK;
}

static juml_status exchange(dealer *self)
{
    JUML_TRY(juml_records_exchange(self->context, self->records, self->send_counts, self->receive_counts));
    return sort_by_cell(self, true);
}

static juml_status build(dealer *self, juml_cloud *cloud)
{
    const juml_status status = juml_cloud_build(self->context, self->records, self->items, cloud);
    forget_order(self);
    return status;
}

static juml_status deal_by_count(dealer *self, int64_t total, const juml_task *task, juml_cloud *cloud)
{
    const juml_comm *comm = &self->context->comm;
    JUML_TRY(sort_by_cell(self, false));
    if (comm->size > 1) {
        juml_context_partition(self->context, total, self->offsets);
        JUML_TRY(juml_cut_keyed(comm, self->items, self->records->count, self->offsets, self->lengths));
        if (task)
            JUML_TRY(juml_choose_holders(self->context, &self->grid, self->records, self->items,
                                         self->lengths, task->reach.radius, self->holders));
        JUML_TRY(put_in_order(self));
        JUML_TRY(exchange(self));
    }
    return build(self, cloud);
}

/* Only points that are with their neighbours can tell how much work they are, so this comes second. */
static juml_status deal_by_work(dealer *self, const juml_task *task, juml_cloud *cloud)
{
    bool is_fair = true;
    JUML_TRY(juml_share_work(self->context, cloud, task, self->holders, &is_fair, self->lengths));
    if (is_fair)
        return JUML_OK;
    JUML_TRY(juml_records_allocate(self->context, self->records, cloud->tree.points));
    address_stretches(self);
    for (int64_t stretch = 0, first = 0; stretch < self->context->comm.size;
         first += self->lengths[stretch++]) {
#pragma omp parallel for num_threads(self->context->threads) if (self->lengths[stretch] > JUML_FEW_ROWS)
        for (int64_t i = 0; i < self->lengths[stretch]; i++)
            juml_cloud_copy_point(cloud, first + i, self->records, self->offsets[self->holders[stretch]] + i);
    }
    juml_cloud_free(cloud);
    JUML_TRY(exchange(self));
    return build(self, cloud);
}

static juml_status deal(dealer *self, const juml_dataset *ready, const juml_task *task, juml_cloud *cloud)
{
    const int ranks = self->context->comm.size;
    JUML_TRY(JUML_NEW(self->offsets, ranks + 1));
    JUML_TRY(JUML_NEW(self->send_counts, ranks));
    JUML_TRY(JUML_NEW(self->receive_counts, ranks));
    JUML_TRY(JUML_NEW(self->lengths, ranks));
    JUML_TRY(JUML_NEW(self->holders, ranks));
    for (int rank = 0; rank < ranks; rank++)
        self->holders[rank] = rank;
    JUML_TRY(lay_grid(ready, self->records, &self->grid));
    JUML_TRY(deal_by_count(self, ready->used_rows, task, cloud));
    return task && ranks > 1 ? deal_by_work(self, task, cloud) : JUML_OK;
}

juml_status juml_deal_points(const juml_dataset *ready, juml_records *records, const juml_task *task,
                             juml_cloud *cloud)
{
    dealer self = {.context = ready->context, .records = records};
    const juml_status status = deal(&self, ready, task, cloud);
    free(self.items);
    free(self.holders);
    free(self.lengths);
    free(self.offsets);
    free(self.send_counts);
    free(self.receive_counts);
    return status;
}

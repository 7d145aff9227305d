/* Deals rows to folds. Each row has a key: its class, its group or its block. */
#include <juml/search.h>

#include "backend/tile.h"
#include "base/memory.h"
#include "base/shuffle.h"
#include "base/sized.h"
#include "selection/tally.h"

#include <inttypes.h>

enum { MOST_FOLDS = 1 << 16, PURPOSE_OF_FOLDS = 0x666f6c64 };

/* The rows of one key. */
typedef struct bundle {
    int64_t rows;
    int64_t first; /* to be kept together: its fold. To be spread: the rows with lower keys. */
    int64_t next;  /* to be spread: how many of its rows come before this rank's next. Else: its entry. */
    uint64_t luck;
} bundle;

typedef struct dealing {
    juml_fold_plan plan;
    juml_context *context;
    juml_dataset *labelled, *labels, *numbers;
    juml_classes *classes;
    juml_dataset *rows, *keys; /* paired; the keys may be NULL */
    juml_tally tally;
    bundle *bundles; /* for each entry of the tally */
    int64_t *counts;
    juml_source *folds;
} dealing;

static bool keeps_together(const dealing *self)
{
    return self->plan.split >= JUML_SPLIT_GROUPED;
}

static juml_status key_of(const dealing *self, const juml_tile *keys, int64_t row, int64_t first_row,
                          uint64_t key[2])
{
    const juml_schema *grid = &self->rows->source->schema;
    double place[2] = {0};
    key[0] = key[1] = 0;
    if (self->plan.split != JUML_SPLIT_BLOCKS)
        return self->keys ? juml_key_of_row(self->keys, keys, row, key) : JUML_OK;
    if (self->keys) {
        juml_tile_read(keys, row, 1, place);
    } else {
        const int64_t width = grid->shape[grid->axes - 1], cell = first_row + row,
                      line = cell / width % grid->shape[grid->axes - 2];
        place[0] = (double)line;
        place[1] = (double)(cell % width);
    }
    for (int i = 0; i < 2; i++)
        key[i] = bits_of_double(floor(place[i] / self->plan.block_size) + 0.0);
    return JUML_OK;
}

typedef juml_status row_function(dealing *self, const uint64_t key[2], int32_t *fold);

static juml_status for_each_row(dealing *self, row_function *function)
{
    juml_tile keys = self->keys ? juml_dataset_tile(self->keys) : (juml_tile){0};
    juml_array *folds = NULL;
    JUML_SCAN_ROWS(scan, self->rows);
    if (self->keys)
        juml_scan_with_source(&scan, &keys.values, self->keys->source, JUML_TO_READ);
    juml_scan_with_source(&scan, &folds, self->folds, JUML_TO_WRITE);
    JUML_EACH_TILE (scan)
        for (int64_t row = scan.tile.first; row < scan.tile.first + scan.tile.rows; row++) {
            uint64_t key[2];
            if (!juml_tile_keeps(&scan.tile, row))
                continue;
            JUML_TRY(key_of(self, &keys, row, scan.first_row, key));
            JUML_TRY(function(self, key, (int32_t *)folds->host + row));
        }
    return JUML_OK;
}

static bundle *bundle_of(const dealing *self, const uint64_t key[2])
{
    return &self->bundles[juml_tally_find(&self->tally, key) - self->tally.entries];
}

static juml_status count_row(dealing *self, const uint64_t key[2], int32_t *fold)
{
    (void)fold;
    return juml_tally_add(&self->tally, key, 1);
}

/* --- Keys that are spread: their rows are shuffled, laid end to end, and dealt in turn --- */

static juml_status count_own_row(dealing *self, const uint64_t key[2], int32_t *fold)
{
    (void)fold;
    self->counts[bundle_of(self, key) - self->bundles]++;
    return JUML_OK;
}

static juml_status spread_row(dealing *self, const uint64_t key[2], int32_t *fold)
{
    bundle *mine = bundle_of(self, key);
    const juml_shuffle order = juml_shuffle_of(mine->luck, mine->rows);
    *fold = (int32_t)((mine->first + juml_shuffled(&order, mine->next++)) % self->plan.folds);
    return JUML_OK;
}

static juml_status spread(dealing *self)
{
    const juml_comm *comm = &self->context->comm;
    const int64_t count = self->tally.count;
    JUML_TRY(JUML_NEW(self->counts, (1 + comm->size) * count));
    JUML_TRY(for_each_row(self, count_own_row));
    JUML_TRY(juml_comm_allgather(comm, self->counts, (int)(count * (int64_t)sizeof(int64_t)),
                                 self->counts + count));
    int64_t rarest = INT64_MAX;
    for (int64_t i = 0; i < count; i++) {
        self->bundles[i].first = i ? self->bundles[i - 1].first + self->bundles[i - 1].rows : 0;
        rarest = juml_min(rarest, self->bundles[i].rows);
        for (int rank = 0; rank < comm->rank; rank++)
            self->bundles[i].next += self->counts[(1 + rank) * count + i];
    }
    if (rarest < self->plan.folds)
        juml_warn(self->context,
                  "the rarest class has %" PRId64 " row%s, so some of the %" PRId64 " folds lack it", rarest,
                  rarest == 1 ? "" : "s", self->plan.folds);
    return for_each_row(self, spread_row);
}

/* --- Keys that stay together: from the largest, each joins the smallest fold --- */

static int by_falling_size(const void *a, const void *b)
{
    const bundle *x = a, *y = b;
    return x->rows != y->rows ? (x->rows < y->rows) - (x->rows > y->rows)
                              : (x->luck > y->luck) - (x->luck < y->luck);
}

static int by_entry(const void *a, const void *b)
{
    return (((const bundle *)a)->next > ((const bundle *)b)->next) -
           (((const bundle *)a)->next < ((const bundle *)b)->next);
}

static juml_status follow_bundle(dealing *self, const uint64_t key[2], int32_t *fold)
{
    *fold = (int32_t)bundle_of(self, key)->first;
    return JUML_OK;
}

static juml_status keep_together(dealing *self)
{
    const int64_t count = self->tally.count, folds = self->plan.folds;
    if (count < folds)
        return juml_fail(JUML_ERROR_DATA,
                         "the rows in use lie in %" PRId64 " %s, too few for %" PRId64
                         " folds; use fewer folds%s",
                         count, self->plan.split == JUML_SPLIT_BLOCKS ? "blocks" : "groups", folds,
                         self->plan.split == JUML_SPLIT_BLOCKS ? " or smaller blocks" : "");
    JUML_TRY(JUML_NEW(self->counts, folds));
    for (int64_t i = 0; i < count; i++)
        self->bundles[i].next = i;
    qsort(self->bundles, (size_t)count, sizeof *self->bundles, by_falling_size);
    for (bundle *each = self->bundles; each < self->bundles + count; each++) {
        for (int64_t fold = 1; fold < folds; fold++)
            each->first = self->counts[fold] < self->counts[each->first] ? fold : each->first;
        self->counts[each->first] += each->rows;
    }
    qsort(self->bundles, (size_t)count, sizeof *self->bundles, by_entry);
    return for_each_row(self, follow_bundle);
}

/* --- The whole --- */

static juml_status check_plan(const juml_fold_plan *plan, const juml_dataset *samples,
                              const juml_dataset *labels)
{
    if ((unsigned)plan->split > JUML_SPLIT_BLOCKS || (plan->split == JUML_SPLIT_STRATIFIED && !labels) ||
        (plan->split == JUML_SPLIT_GROUPED && !plan->groups))
        return juml_fail(JUML_ERROR_ARGUMENT, "the split is unknown, or lacks its labels or groups");
    if (plan->folds < 2 || plan->folds > MOST_FOLDS)
        return juml_fail(JUML_ERROR_ARGUMENT, "there must be 2 to %d folds, not %" PRId64, MOST_FOLDS,
                         plan->folds);
    const bool in_blocks = plan->split == JUML_SPLIT_BLOCKS;
    if (in_blocks && !isnormal(fmax(plan->block_size, 0)))
        return juml_fail(JUML_ERROR_ARGUMENT, "the size of a block must be above 0, not %g",
                         plan->block_size);
    if (in_blocks && !plan->groups && samples->source->schema.axes < 2)
        return juml_fail(JUML_ERROR_DATA,
                         "the rows of %s form no grid, so blocks need their coordinates, as in --groups x,y",
                         juml_dataset_name(samples));
    if (plan->split >= JUML_SPLIT_GROUPED && plan->groups &&
        juml_dataset_columns(plan->groups) > 1 + in_blocks)
        return juml_fail(JUML_ERROR_DATA,
                         "%s has %" PRId64
                         " columns; groups have one, or up to two coordinates with a block size",
                         juml_dataset_name(plan->groups), juml_dataset_columns(plan->groups));
    return JUML_OK;
}

static juml_status find_keys(dealing *self, juml_dataset *samples, juml_dataset *labels)
{
    JUML_TRY(labels ? juml_dataset_pair(samples, labels, &self->labelled, &self->labels)
                    : juml_dataset_screen(samples, &self->labelled));
    juml_dataset *keys = keeps_together(self) ? self->plan.groups : NULL;
    if (self->plan.split == JUML_SPLIT_STRATIFIED) {
        JUML_TRY(juml_classes_find(self->labels, &self->classes));
        JUML_TRY(juml_classes_encode(self->classes, self->labels, &self->numbers));
        keys = self->numbers;
    }
    if (!keys)
        return juml_dataset_screen(self->labelled, &self->rows);
    JUML_TRY(juml_dataset_pair(self->labelled, keys, &self->rows, &self->keys));
    if (self->rows->used_rows < self->labelled->used_rows)
        juml_warn(self->context, "%" PRId64 " rows are missing in %s, and so are in no fold",
                  self->labelled->used_rows - self->rows->used_rows, juml_dataset_name(keys));
    return self->plan.split == JUML_SPLIT_BLOCKS ? juml_dataset_ready(self->keys, &self->numbers) : JUML_OK;
}

static juml_status deal(dealing *self, juml_dataset *samples, juml_dataset *labels,
                        const juml_fold_plan *given)
{
    JUML_TRY(JUML_TAKE_SIZED(juml_fold_plan, given, &self->plan));
    JUML_TRY(check_plan(&self->plan, samples, labels));
    JUML_TRY(find_keys(self, samples, labels));
    if (self->rows->used_rows < self->plan.folds)
        return juml_fail(JUML_ERROR_DATA,
                         "cannot make %" PRId64 " folds of the %" PRId64 " rows in use of %s",
                         self->plan.folds, self->rows->used_rows, juml_dataset_name(samples));
    JUML_TRY(juml_results_create(self->rows, "the folds", JUML_INT32, 1, &self->folds));
    JUML_TRY(for_each_row(self, count_row));
    JUML_TRY(juml_tally_allreduce(&self->tally, self->context));
    JUML_TRY(JUML_NEW(self->bundles, self->tally.count));
    for (int64_t i = 0; i < self->tally.count; i++)
        self->bundles[i] = (bundle){.rows = self->tally.entries[i].count,
                                    .luck = juml_random_bits(self->plan.seed, PURPOSE_OF_FOLDS, (uint64_t)i)};
    JUML_TRY(keeps_together(self) ? keep_together(self) : spread(self));
    return juml_results_fill(self->rows, self->folds);
}

juml_status juml_make_folds(juml_dataset *samples, juml_dataset *labels, const juml_fold_plan *plan,
                            juml_dataset **folds)
{
    dealing self = {.context = juml_dataset_context(samples)};
    const juml_status status =
        samples && plan ? deal(&self, samples, labels, plan) : juml_null_argument(__func__);
    juml_dataset *const views[] = {self.labelled, self.labels, self.numbers, self.rows, self.keys};
    for (int i = 0; i < JUML_LENGTH(views); i++)
        juml_dataset_destroy(views[i]);
    juml_classes_destroy(self.classes);
    free(self.tally.entries);
    free(self.bundles);
    free(self.counts);
    return juml_source_deliver(self.context, status, self.folds, folds);
}

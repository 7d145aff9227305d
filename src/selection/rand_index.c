/* The adjusted Rand index (Hubert and Arabie 1985), from the pairs of rows that each labelling keeps
 * together. */
#include <juml/metrics.h>

#include "backend/tile.h"
#include "base/memory.h"
#include "selection/tally.h"

typedef struct comparison {
    juml_dataset *labels[2];
    juml_tally cells, margins[2];
} comparison;

static juml_status count_cells(comparison *self)
{
    juml_tile other = juml_dataset_tile(self->labels[1]);
    JUML_SCAN(scan, self->labels[0]);
    juml_scan_with_source(&scan, &other.values, self->labels[1]->source, JUML_TO_READ);
    JUML_EACH_TILE (scan)
        for (int64_t row = scan.tile.first; row < scan.tile.first + scan.tile.rows; row++) {
            uint64_t keys[2];
            if (!juml_tile_keeps(&scan.tile, row))
                continue;
            JUML_TRY(juml_key_of_row(self->labels[0], &scan.tile, row, &keys[0]));
            JUML_TRY(juml_key_of_row(self->labels[1], &other, row, &keys[1]));
            JUML_TRY(juml_tally_add(&self->cells, keys, 1));
        }
    return JUML_OK;
}

static long double count_pairs(const juml_tally_entry *entries, int64_t count)
{
    long double pairs = 0;
    for (int64_t i = 0; i < count; i++)
        pairs += (long double)entries[i].count * (entries[i].count - 1) / 2;
    return pairs;
}

static juml_status compare(comparison *self, juml_dataset *truth, juml_dataset *predicted, double *index)
{
    if (juml_dataset_columns(truth) != 1 || juml_dataset_columns(predicted) != 1)
        return juml_fail(JUML_ERROR_DATA, "the adjusted Rand index compares labels of one column each");
    JUML_TRY(juml_dataset_pair(predicted, truth, &self->labels[0], &self->labels[1]));
    const long double rows = self->labels[0]->used_rows;
    if (rows == 0)
        return juml_fail(JUML_ERROR_DATA, "no row has both a prediction and a label in %s",
                         juml_dataset_name(truth));
    JUML_TRY(count_cells(self));
    JUML_TRY(juml_tally_allreduce(&self->cells, truth->context));
    long double pairs[2];
    for (int side = 0; side < 2; side++) {
        for (const juml_tally_entry *cell = self->cells.entries;
             cell < self->cells.entries + self->cells.count; cell++)
            JUML_TRY(
                juml_tally_add(&self->margins[side], (const uint64_t[]){cell->keys[side], 0}, cell->count));
        pairs[side] = count_pairs(self->margins[side].entries, self->margins[side].room);
    }
    const long double both = count_pairs(self->cells.entries, self->cells.count),
                      most = (pairs[0] + pairs[1]) / 2;
    const long double by_chance = pairs[0] * pairs[1] / (rows * (rows - 1) / 2);
    *index = both == most ? 1 : (double)((both - by_chance) / (most - by_chance));
    return JUML_OK;
}

juml_status juml_adjusted_rand(juml_dataset *truth, juml_dataset *predicted, double *index)
{
    comparison self = {0};
    const juml_status status =
        truth && predicted && index ? compare(&self, truth, predicted, index) : juml_null_argument(__func__);
    for (int side = 0; side < 2; side++) {
        juml_dataset_destroy(self.labels[side]);
        free(self.margins[side].entries);
    }
    free(self.cells.entries);
    return juml_context_agree(juml_dataset_context(truth), status);
}

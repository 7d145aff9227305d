/* How many rows of each class the samples' masks take away. */
#include <juml/blocks.h>

#include "backend/tile.h"
#include "base/integers.h"
#include "base/memory.h"
#include "data/scan.h"

typedef struct census {
    juml_dataset *skipping, *labelled; /* the labels, less those that are missing themselves */
    juml_dataset *samples, *used;      /* paired */
    juml_dataset *numbers, *all_numbers, *used_numbers, *paired;
    juml_classes *classes;
    int64_t *counts; /* of each class's rows, and then of those in use */
} census;

static juml_status tally(juml_dataset *numbers, int64_t *counts)
{
    JUML_SCAN(scan, numbers);
    JUML_EACH_TILE (scan)
        for (int64_t row = scan.tile.first; row < scan.tile.first + scan.tile.rows; row++)
            if (juml_tile_keeps(&scan.tile, row))
                counts[((const int32_t *)scan.tile.values->host)[row]]++;
    return JUML_OK;
}

static juml_status describe(census *self, juml_dataset *samples, juml_dataset *labels,
                            juml_lost_rows_handler *handler, void *user)
{
    JUML_TRY(juml_dataset_skip_missing(labels, &self->skipping));
    JUML_TRY(juml_dataset_screen(self->skipping, &self->labelled));
    JUML_TRY(juml_dataset_pair(samples, self->labelled, &self->samples, &self->used));
    if (self->used->used_rows == self->labelled->used_rows)
        return JUML_OK;
    const juml_status found = juml_classes_find(self->labelled, &self->classes);
    if (found != JUML_OK)
        return found == JUML_ERROR_DATA ? JUML_OK : found;
    JUML_TRY(juml_classes_encode(self->classes, self->labelled, &self->numbers));
    JUML_TRY(juml_dataset_screen(self->numbers, &self->all_numbers));
    JUML_TRY(juml_dataset_pair(self->samples, self->all_numbers, &self->paired, &self->used_numbers));

    const int64_t count = juml_classes_count(self->classes);
    JUML_TRY(JUML_NEW(self->counts, 2 * count));
    JUML_TRY(tally(self->all_numbers, self->counts));
    JUML_TRY(tally(self->used_numbers, self->counts + count));
    JUML_TRY(juml_comm_allreduce(&samples->context->comm, self->counts, 2 * count, MPI_INT64_T, MPI_SUM));
    for (int64_t i = 0; i < count; i++)
        handler(user, juml_classes_name(self->classes, i), self->counts[i],
                self->counts[i] - self->counts[count + i]);
    return JUML_OK;
}

juml_status juml_describe_lost_rows(juml_dataset *samples, juml_dataset *labels,
                                    juml_lost_rows_handler *handler, void *user)
{
    census self = {0};
    const juml_status status = samples && labels && handler ? describe(&self, samples, labels, handler, user)
                                                            : juml_null_argument(__func__);
    juml_dataset *const made[] = {self.skipping, self.labelled,    self.samples,      self.used,
                                  self.numbers,  self.all_numbers, self.used_numbers, self.paired};
    for (int i = 0; i < JUML_LENGTH(made); i++)
        juml_dataset_destroy(made[i]);
    juml_classes_destroy(self.classes);
    free(self.counts);
    return juml_context_agree(juml_dataset_context(samples), status);
}

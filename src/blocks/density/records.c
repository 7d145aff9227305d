#include "blocks/density/records.h"

#include "backend/tile.h"
#include "base/integers.h"
#include "base/memory.h"
#include "comm/exchange.h"

#include <juml/density.h>

#include <float.h>
#include <math.h>

#include <inttypes.h>

/* Beside two copies of its record, a point needs about this much while it is sorted and clustered. */
enum { WORKING_BYTES = 24, MOST_POINTS = 1 << 30, ROWS_AT_A_TIME = 256 };

juml_status juml_records_allocate(const juml_context *context, juml_records *records, int64_t count)
{
    if (count > MOST_POINTS)
        return juml_fail(JUML_ERROR_DATA,
                         "rank %d would hold %" PRId64 " points, past the limit of 2^30; use more ranks",
                         context->comm.rank, count);
    const int64_t size = juml_record_size(records);
    JUML_TRY(juml_context_afford(context, (double)count * (double)(2 * size + WORKING_BYTES),
                                 "the index of the points"));
    free(records->bytes);
    records->count = count;
    records->bytes = juml_allocate(count, (size_t)size);
    return records->bytes ? JUML_OK : JUML_ERROR_MEMORY;
}

int64_t juml_density_bytes(int64_t columns)
{
    return 2 * juml_record_size(&(juml_records){.columns = columns, .weighted = true}) + WORKING_BYTES;
}

juml_status juml_records_admit(juml_dataset *samples, juml_dataset **ready)
{
    JUML_TRY(juml_dataset_hold(samples, juml_density_bytes(juml_dataset_columns(samples)),
                               "a search for neighbours"));
    return juml_dataset_ready(samples, ready);
}

/* Reads the rows from `first` to `end` into the records from `index` on. */
static void read_rows(juml_dataset *ready, int64_t first, int64_t end, const juml_records *records,
                      int64_t index, double *buffer)
{
    const juml_tile tile = juml_dataset_tile(ready);
    const int64_t origin = juml_source_first(ready->source);
    const int64_t step = juml_divide_up(ROWS_AT_A_TIME, tile.columns);
    for (int64_t row = first; row < end; row += step) {
        const int64_t rows = juml_min(step, end - row);
        juml_tile_read(&tile, row, rows, buffer);
        for (int64_t i = 0; i < rows; i++) {
            if (!juml_tile_keeps(&tile, row + i))
                continue;
            juml_record *record = juml_record_at(records, index++);
            record->tag = origin + row + i;
            for (int64_t c = 0; c < tile.columns; c++)
                record->x[c] = buffer[i * tile.columns + c];
            if (records->weighted)
                record->x[tile.columns] = juml_tile_weight(&tile, row + i);
        }
    }
}

static juml_status read_parts(juml_dataset *ready, const int64_t *starts, juml_records *records)
{
    const int parts = ready->context->threads;
    const int64_t rows = juml_source_held(ready->source);
    const int64_t room = ROWS_AT_A_TIME + records->columns;
    JUML_TRY(juml_records_allocate(ready->context, records, starts[parts]));
    double *buffers = NULL;
    JUML_TRY(JUML_NEW(buffers, parts * room));
#pragma omp parallel for num_threads(parts) if (rows > JUML_FEW_ROWS)
    for (int part = 0; part < parts; part++)
        read_rows(ready, juml_cut(rows, parts, part), juml_cut(rows, parts, part + 1), records, starts[part],
                  buffers + part * room);
    free(buffers);
    return JUML_OK;
}

juml_status juml_records_read(juml_dataset *ready, bool with_weights, juml_records *records)
{
    *records =
        (juml_records){.columns = juml_dataset_columns(ready), .weighted = with_weights && ready->weights};
    int64_t *starts = NULL;
    juml_status status =
        juml_count_flags(ready->context, ready->kept.host, juml_source_held(ready->source), &starts);
    if (status == JUML_OK)
        status = read_parts(ready, starts, records);
    free(starts);
    return status;
}

int64_t juml_records_weigh(const juml_records *records, int64_t min_samples)
{
    if (!records->weighted)
        return min_samples;
    const double enough = (double)min_samples, unit = ldexp(1, DBL_MANT_DIG - 2 - ilogb(enough));
    for (int64_t i = 0; i < records->count; i++) {
        double *weight = &juml_record_at(records, i)->x[records->columns];
        *weight = ceil(fmin(*weight, enough) * unit);
    }
    return (int64_t)(enough * unit);
}

juml_status juml_records_exchange(juml_context *context, juml_records *records, const int64_t *send_counts,
                                  int64_t *receive_counts)
{
    JUML_TRY(juml_exchange_counts(&context->comm, send_counts, receive_counts));
    int64_t count = 0;
    for (int rank = 0; rank < context->comm.size; rank++)
        count += receive_counts[rank];
    char *outgoing = records->bytes;
    records->bytes = NULL;
    juml_status status = juml_records_allocate(context, records, count);
    if (status == JUML_OK)
        status = juml_exchange_items(&context->comm, outgoing, send_counts, records->bytes, receive_counts,
                                     juml_record_size(records));
    free(outgoing);
    return status;
}

/* Draws rows to start from. At random, they are the rows whose exponential clocks ring first (Efraimidis and
 * Spirakis 2006); spread.c has the other way. */
#include <juml/blocks.h>

#include "backend/tile.h"
#include "base/memory.h"
#include "blocks/arguments.h"
#include "blocks/spread.h"
#include "comm/shortlist.h"

/* Clocks are numbered by kept row, so that leaving rows out is the same as deleting them. */
static juml_status count_kept_before(juml_dataset *ready, int64_t *before)
{
    const juml_comm *comm = &ready->context->comm;
    int64_t kept = 0;
    JUML_TRY(juml_dataset_count_own(ready, &kept));
    int64_t *offsets = NULL;
    JUML_TRY(JUML_NEW(offsets, comm->size + 1));
    const juml_status status = juml_comm_offsets(comm, kept, offsets);
    *before = offsets[comm->rank];
    free(offsets);
    return status;
}

static juml_status race(juml_dataset *ready, uint64_t seed, juml_shortlist *first, int64_t *rows,
                        double *points, int64_t *drawn)
{
    int64_t clock = 0;
    JUML_TRY(count_kept_before(ready, &clock));
    JUML_SCAN_ROWS(scan, ready);
    JUML_EACH_TILE (scan) {
        const juml_tile *tile = &scan.tile;
        for (int64_t row = tile->first; row < tile->first + tile->rows; row++) {
            if (!juml_tile_keeps(tile, row))
                continue;
            const double chance = juml_random_real(seed, JUML_PURPOSE_CLOCKS, (uint64_t)clock++);
            const double weight = juml_tile_weight(tile, row);
            if (weight > 0)
                juml_shortlist_offer(first, tile->weights ? -log1p(-chance) / weight : chance,
                                     scan.first_row + row);
        }
    }
    JUML_TRY(juml_shortlist_allreduce(first, &ready->context->comm, drawn));
    for (int64_t i = 0; i < *drawn; i++)
        rows[i] = first->entries[i].row;
    return juml_dataset_pick(ready, rows, *drawn, points);
}

static juml_status draw_at_random(juml_dataset *ready, int64_t count, uint64_t seed, double *points,
                                  int64_t *drawn)
{
    int64_t *rows = NULL;
    JUML_TRY(JUML_NEW(rows, count));
    juml_shortlist first = {0};
    juml_status status = juml_shortlist_create(count, &first);
    if (status == JUML_OK)
        status = race(ready, seed, &first, rows, points, drawn);
    free(first.entries);
    free(rows);
    return status;
}

static juml_status draw(juml_dataset *samples, int64_t count, juml_draw method, uint64_t seed, double *points,
                        juml_dataset **ready)
{
    if (method != JUML_DRAW_SPREAD && method != JUML_DRAW_RANDOM)
        return juml_fail(JUML_ERROR_ARGUMENT, "%d is not a juml_draw", (int)method);
    JUML_TRY(juml_check_count(samples->context, count, "rows to draw"));
    JUML_TRY(juml_dataset_ready(samples, ready));
    int64_t drawn = 0;
    JUML_TRY((method == JUML_DRAW_SPREAD ? juml_draw_spread : draw_at_random)(*ready, count, seed, points,
                                                                              &drawn));
    if (drawn == 0)
        return juml_fail(JUML_ERROR_DATA, "%s has no row with a weight to draw", juml_dataset_name(samples));
    const int64_t columns = juml_dataset_columns(samples);
    for (int64_t i = drawn * columns; i < count * columns; i++)
        points[i] = points[i % columns];
    return JUML_OK;
}

juml_status juml_draw_rows(juml_dataset *samples, int64_t count, juml_draw method, uint64_t seed,
                           double *points)
{
    juml_dataset *ready = NULL;
    const juml_status status = samples && points
                                   ? JUML_AS_PART(samples->context, JUML_PART_SEEDING,
                                                  draw(samples, count, method, seed, points, &ready))
                                   : juml_null_argument(__func__);
    juml_dataset_destroy(ready);
    return juml_context_agree(juml_dataset_context(samples), status);
}

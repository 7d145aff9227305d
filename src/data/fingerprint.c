#include "data/fingerprint.h"

#include "base/hash.h"
#include "base/integers.h"
#include "base/shuffle.h"
#include "data/scan.h"

enum { CELLS_AT_ONCE = 1 << 16 };

/* A cell's value is not read as a number, only as bits. */
static inline uint64_t bits_at(const char *cells, size_t size, int64_t index)
{
    union {
        uint8_t one;
        uint16_t two;
        uint32_t four;
        uint64_t eight;
    } cell;
    memcpy(&cell, cells + index * size, size);
    return size == 1 ? cell.one : size == 2 ? cell.two : size == 4 ? cell.four : cell.eight;
}

/* Mixes each cell with its place. Terms add up in any order, and each is one-to-one in its
 * cell, so a change to one cell always shows. */
static inline uint64_t sum_cells(const char *cells, size_t size, int64_t count, int64_t first)
{
    uint64_t sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += juml_mix(bits_at(cells, size, i), (uint64_t)(first + i));
    return sum;
}

static uint64_t sum_run(const char *cells, size_t size, int64_t count, int64_t first)
{
    return size == 8   ? sum_cells(cells, 8, count, first)
           : size == 4 ? sum_cells(cells, 4, count, first)
           : size == 2 ? sum_cells(cells, 2, count, first)
                       : sum_cells(cells, 1, count, first);
}

/* Of the tile's kept rows, in a lane with `columns` cells of `size` bytes. */
static uint64_t sum_lane(const juml_scan *scan, const juml_array *lane, int64_t columns, size_t size)
{
    const uint8_t *kept = scan->tile.kept ? scan->tile.kept->host : NULL;
    const int64_t step = juml_divide_up(CELLS_AT_ONCE, columns), last = scan->tile.first + scan->tile.rows;
    uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(scan->source->context->threads) if (scan->tile.rows > step)
    for (int64_t first = scan->tile.first; first < last; first += step) {
        const int64_t end = juml_min(first + step, last);
        for (int64_t row = first, run; row < end; row += run + 1) {
            const uint8_t *gap = kept ? memchr(kept + row, 0, (size_t)(end - row)) : NULL;
            run = (gap ? gap - kept : end) - row;
            sum += sum_run(juml_row_in(lane, row, columns * (int64_t)size), size, run * columns,
                           (scan->first_row + row) * columns);
        }
    }
    return sum;
}

juml_status juml_dataset_hash(juml_dataset *screened, uint64_t *hash)
{
    const juml_schema *schema = &screened->source->schema;
    uint64_t sums[2] = {0};
    JUML_SCAN(scan, screened);
    JUML_EACH_TILE (scan) {
        sums[0] += sum_lane(&scan, scan.tile.values, schema->columns, juml_type_size(schema->type));
        sums[1] += scan.tile.weights ? sum_lane(&scan, scan.tile.weights, 1, sizeof(double)) : 0;
    }
    JUML_TRY(juml_comm_allreduce(&screened->source->context->comm, sums, 2, MPI_UINT64_T, MPI_SUM));
    *hash =
        juml_hash_words(JUML_HASH_START, (const int64_t[]){schema->type, schema->rows, schema->columns}, 3);
    *hash = juml_hash_words(*hash, sums, screened->weights ? 2 : 1);
    if (screened->shift)
        *hash = juml_hash_words(juml_hash_words(*hash, screened->shift, schema->columns), screened->factor,
                                schema->columns);
    return JUML_OK;
}

juml_status juml_source_hash(juml_source *source, uint64_t *hash)
{
    return juml_dataset_hash(&(juml_dataset){.source = source}, hash);
}

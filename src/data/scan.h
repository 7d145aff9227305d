/* A pass over a rank's share, a tile at a time, wherever its rows lie.
 *
 *     JUML_SCAN(scan, ready);
 *     juml_scan_with(&scan, &job.words, sizeof(uint32_t), JUML_TO_WRITE);
 *     JUML_EACH_TILE (scan)
 *         JUML_TRY(kernel(device, &scan.tile, &job));
 *
 * Whatever has an entry for each row joins the scan as a lane, by way of the pointer through which the loop
 * reaches it. If all lanes lie in memory, the pointers stay as they are, and a device keeps its mirrors.
 * Otherwise each is turned to a window of its array, and rows count from the window's start. The next windows
 * of streamed sources are read on another thread in the meantime. A scan never communicates. */
#ifndef JUML_DATA_SCAN_H
#define JUML_DATA_SCAN_H

#include "data/dataset.h"

enum { JUML_MOST_LANES = 6 };

typedef enum juml_use { JUML_TO_READ, JUML_TO_WRITE } juml_use;

typedef struct juml_lane {
    juml_array **pointer;
    juml_array *whole, window;
    int64_t row_size;
    juml_use use;
    const juml_source *streamed; /* or NULL */
    char *buffers[2];            /* its present window and the next */
} juml_lane;

typedef struct juml_scan {
    juml_tile tile;
    int64_t origin;    /* the row of the share at which the tile's arrays start */
    int64_t first_row; /* the same, over all ranks */

    /* These may be narrowed before the first tile. */
    int64_t next, end; /* rows of the share */
    int64_t most_rows; /* in a tile; a multiple of the grain */
    int64_t grain;     /* tiles start a multiple of it apart */

    const juml_source *source;
    juml_lane lanes[JUML_MOST_LANES];
    int lane_count;
    bool has_begun, has_windows;
    double started, waited; /* seconds */
    struct juml_forerunner *forerunner;
} juml_scan;

/* Declare a scan that ends with its block. The dataset has a partition. The second leaves its values alone,
 * and has only the mask and the weights; the third is of a bare source. */
// NOLINTBEGIN(bugprone-macro-parentheses): `scan` is being declared
#define JUML_SCAN_OF(scan, start)                           \
    __attribute__((cleanup(juml_scan_end))) juml_scan scan; \
    start
#define JUML_SCAN(scan, dataset) JUML_SCAN_OF(scan, juml_scan_dataset(&scan, dataset, true))
#define JUML_SCAN_ROWS(scan, dataset) JUML_SCAN_OF(scan, juml_scan_dataset(&scan, dataset, false))
#define JUML_SCAN_SOURCE(scan, source) JUML_SCAN_OF(scan, juml_scan_source(&scan, source))

/* Loops over the tiles. Like JUML_TRY, it returns from the calling function if one cannot be had. */
#define JUML_EACH_TILE(scan)             \
    while (__extension__({               \
        JUML_TRY(juml_scan_next(&scan)); \
        scan.tile.rows > 0;              \
    }))
// NOLINTEND(bugprone-macro-parentheses)

void juml_scan_dataset(juml_scan *scan, juml_dataset *dataset, bool with_values);
void juml_scan_source(juml_scan *scan, juml_source *source);
juml_status juml_scan_next(juml_scan *scan);
void juml_scan_end(juml_scan *scan);

/* Add a lane: the array at `*pointer` unless that is NULL, or the values of a source in the same partition.
 * The pointer must outlive the scan. */
void juml_scan_with(juml_scan *scan, juml_array **pointer, int64_t row_size, juml_use use);
void juml_scan_with_source(juml_scan *scan, juml_array **pointer, juml_source *source, juml_use use);

/* Says that the loop will change the tile's mask. */
void juml_scan_to_mask(juml_scan *scan);

/* Where a row's entry lies in a lane. */
static inline void *juml_row_in(const juml_array *lane, int64_t row, int64_t row_size)
{
    return (char *)lane->host + row * row_size;
}

#endif

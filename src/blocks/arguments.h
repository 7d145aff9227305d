/* Checks on the arguments that several blocks take. */
#ifndef JUML_BLOCKS_ARGUMENTS_H
#define JUML_BLOCKS_ARGUMENTS_H

#include "data/scan.h"

#include <inttypes.h>

/* COLLECTIVE. A count of groups, points or Gaussians, each of which may become a column. */
static inline juml_status juml_check_count(juml_context *context, int64_t count, const char *of_what)
{
    if (count < 1 || count > JUML_MAX_COLUMNS)
        return juml_fail(JUML_ERROR_ARGUMENT, "there must be 1 to %d %s, not %" PRId64, JUML_MAX_COLUMNS,
                         of_what, count);
    return juml_comm_require_same(&context->comm, (uint64_t)count, of_what);
}

/* Group or class numbers index arrays, so those of the kept rows must be below `count`. */
static inline juml_status juml_check_numbers(juml_dataset *screened, int64_t count)
{
    uint32_t greatest = 0;
    JUML_SCAN(scan, screened);
    JUML_EACH_TILE (scan) {
        const uint32_t *numbers = scan.tile.values->host;
        const uint8_t *kept = scan.tile.kept ? scan.tile.kept->host : NULL;
        for (int64_t row = scan.tile.first, end = row + scan.tile.rows; row < end; row++) {
            const uint32_t number = kept ? numbers[row] * kept[row] : numbers[row];
            greatest = number > greatest ? number : greatest;
        }
    }
    if (greatest >= count)
        return juml_fail(JUML_ERROR_DATA, "%s holds %" PRId32 ", which is not from 0 to %" PRId64,
                         juml_dataset_name(screened), (int32_t)greatest, count - 1);
    return JUML_OK;
}

#endif

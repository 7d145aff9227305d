/* The table at the end of a LAZ file's points, which holds the size of each chunk.
 *
 * LASzip's interface keeps it to itself, but it is what lets many threads and ranks share one file. */
#ifndef JUML_FORMATS_LAS_CHUNK_TABLE_H
#define JUML_FORMATS_LAS_CHUNK_TABLE_H

#include <juml/types.h>

/* A version and the number of chunks come before the coded entries. */
enum { LAZ_TABLE_COUNT = 4, LAZ_TABLE_HEAD = 8 };

/* No table of `count` numbers is longer, with its head. */
static inline int64_t juml_laz_table_bound(int64_t count)
{
    return LAZ_TABLE_HEAD + 8 * count + 8;
}

/* Decodes `count` numbers from a table of at most `size` bytes: the sizes of the chunks or, if `is_variable`,
 * each one's points and then its size. Sets `*is_whole` to whether the bytes were enough. */
juml_status juml_laz_table_decode(const uint8_t *table, int64_t size, bool is_variable, uint32_t *numbers,
                                  int64_t count, bool *is_whole);

/* Makes the table of chunks that hold equal numbers of points. `table` has room for the bound. */
juml_status juml_laz_table_encode(const uint32_t *sizes, int64_t count, uint8_t *table, int64_t *size);

#endif

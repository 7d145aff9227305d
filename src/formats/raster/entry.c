/* Rasters in the table of formats. */
#include "formats/raster/entry.h"

#include "formats/paths.h"

#include <string.h>

/* GDAL is slow to load, so it is not asked about what looks like a table: text, in any encoding or gzipped.
 * The rasters that are text themselves are known by their first words. */
static bool recognises(const char *path)
{
    static const char *const openings[] = {"<VRTDataset", "ncols", "NCOLS", "north:", "DSAA"};
    char start[1024] = "";
    const size_t length = (size_t)juml_read_start(path, start, sizeof start - 1);
    if (juml_has_ending(path, ".tif .tiff .jp2 .vrt"))
        return true;
    if (juml_has_ending(path, juml_table_format.endings) || strncmp(start, "\x1f\x8b", 2) == 0 ||
        strncmp(start, "\xff\xfe", 2) == 0 || strncmp(start, "\xfe\xff", 2) == 0)
        return false;
    bool may_be = juml_has_ending(path, ".img .bil .bip .bsq .dem .hgt .rst .sdat");
    for (size_t i = 0; i < length; i++)
        may_be |= (unsigned char)start[i] < '\t';
    for (size_t i = 0; i < sizeof openings / sizeof *openings; i++)
        may_be |= strncmp(start + strspn(start, " "), openings[i], strlen(openings[i])) == 0;
    return may_be && juml_raster_identifies(path);
}

const juml_format_entry juml_raster_format = {.endings = ".tif .tiff",
                                              .recognises = recognises,
                                              .open = juml_raster_open,
                                              .list = juml_raster_list,
                                              .admit = juml_raster_admit,
                                              .save = juml_raster_save};

/* Reads rows of a raster. Each thread opens the file for itself and takes a run of whole lines of blocks. */
#include "formats/raster/bands.h"

#include "base/integers.h"
#include "base/memory.h"
#include "context/threads.h"

#include <malloc.h>
#include <string.h>

enum { LEAST_PER_THREAD = 1 << 20, HELD_BY_A_THREAD = 8 << 20 };

typedef struct reading {
    const juml_source *source;
    const juml_bands *bands;
    int64_t first, end, line_rows;
    char *out;
    GDALDatasetH raster;
} reading;

typedef struct window {
    int x, y, width, height;
} window;

static juml_status apply_masks(const reading *self, window part, uint8_t *valid, char *values)
{
    const juml_schema *schema = &self->source->schema;
    const int64_t cells = (int64_t)part.width * part.height;
    const size_t size = juml_type_size(schema->type);
    juml_widen(values, self->bands->stored, schema->type, cells * schema->columns);
    for (int c = 0; c < self->bands->count; c++) {
        GDALRasterBandH band = juml_gdal.GDALGetRasterBand(self->raster, self->bands->numbers[c]);
        if (juml_gdal.GDALRasterIOEx(juml_gdal.GDALGetMaskBand(band), GF_Read, part.x, part.y, part.width,
                                     part.height, valid, part.width, part.height, GDT_Byte, 0, 0,
                                     NULL) != CE_None)
            return juml_gdal_fail("read", self->source->name);
        for (int64_t i = 0; i < cells; i++)
            if (!valid[i])
                memcpy(values + (i * schema->columns + c) * size, &schema->fill, size);
    }
    return JUML_OK;
}

/* GDAL would keep every block that it has read, up to a twentieth of the host's memory. */
static juml_status read_window(void *user, const juml_box *box, void *values)
{
    const reading *self = user;
    const juml_bands *bands = self->bands;
    const window part = {(int)box->start[1], (int)box->start[0], (int)box->count[1], (int)box->count[0]};
    const int64_t size = (int64_t)juml_type_size(bands->stored), pixel = size * bands->count;
    if (juml_gdal.GDALDatasetRasterIOEx(self->raster, GF_Read, part.x, part.y, part.width, part.height,
                                        values, part.width, part.height, juml_gdal_type_of(bands->stored),
                                        bands->count, bands->numbers, pixel, pixel * part.width, size,
                                        NULL) != CE_None)
        return juml_gdal_fail("read", self->source->name);
    uint8_t *valid = NULL;
    JUML_TRY(JUML_NEW(valid, bands->has_masks ? (int64_t)part.width * part.height : 0));
    const juml_status status = bands->has_masks ? apply_masks(self, part, valid, values) : JUML_OK;
    free(valid);
    juml_gdal.GDALFlushCache(self->raster);
#ifdef __GLIBC__ /* which would keep the room of large blocks, and seldom fit the next ones into it */
    if (self->source->chunk_bytes > 0)
        malloc_trim(0);
#endif
    return status;
}

static juml_status read_lines(void *user, int thread, const juml_tile *lines)
{
    (void)thread;
    reading self = *(const reading *)user;
    const int64_t first = juml_max(lines->first * self.line_rows, self.first);
    const int64_t end = juml_min((lines->first + lines->rows) * self.line_rows, self.end);
    JUML_WITH_GDAL(self.source->name);
    JUML_RASTER raster = self.raster = juml_gdal_open(self.bands->stamp.path, self.source->name);
    if (!raster)
        return JUML_ERROR_FILE;
    return juml_layout_read(&self.bands->layout, first, end - first, read_window, &self,
                            self.out + (first - self.first) * juml_source_row_size(self.source));
}

/* A tight memory limit allows fewer threads. */
static juml_status read_cells(const juml_source *source, int64_t first, int64_t rows, void *out)
{
    const juml_bands *bands = source->state;
    reading self = {source, bands, first, first + rows, bands->layout.chunk[0] * bands->layout.shape[1],
                    out,    NULL};
    if (rows == 0)
        return JUML_OK;
    JUML_TRY(juml_stamp_check(&bands->stamp, source->name));
    const juml_tile lines = {.first = first / self.line_rows,
                             .rows = juml_divide_up(self.end, self.line_rows) - first / self.line_rows};
    const int64_t affordable = juml_divide_up(
        juml_source_step(source), juml_max(HELD_BY_A_THREAD, JUML_CHUNK_COPIES * source->chunk_bytes));
    const int64_t worthwhile = juml_divide_up(rows * juml_source_row_size(source), LEAST_PER_THREAD);
    return juml_share_tile(source->context, &lines,
                           juml_divide_up(lines.rows, juml_min(affordable, worthwhile)), read_lines, &self);
}

static void close_bands(void *state)
{
    juml_bands *self = state;
    free(self->stamp.path);
    juml_names_clear(&self->names);
    free(self->numbers);
    free(self);
}

const juml_reader juml_bands_reader = {read_cells, close_bands};

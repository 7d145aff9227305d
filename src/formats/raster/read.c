/* Reads rows of a raster. Each thread opens the file for itself and takes a run of whole blocks. */
#include "formats/raster/bands.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"

#include <string.h>

enum { STRIP_BYTES = 2 << 20 };

typedef struct reading {
    const juml_source *source;
    const juml_bands *bands;
    int64_t first;
    char *out;
    GDALDatasetH raster;
    uint8_t *valid;
} reading;

typedef struct window {
    int x, y, width, height;
} window;

static juml_status apply_masks(const reading *self, window part, char *values)
{
    const juml_schema *schema = &self->source->schema;
    const int64_t cells = (int64_t)part.width * part.height;
    const size_t size = juml_type_size(schema->type);
    juml_widen(values, self->bands->stored, schema->type, cells * schema->columns);
    for (int c = 0; c < self->bands->count; c++) {
        GDALRasterBandH band = juml_gdal.GDALGetRasterBand(self->raster, self->bands->numbers[c]);
        if (juml_gdal.GDALRasterIOEx(juml_gdal.GDALGetMaskBand(band), GF_Read, part.x, part.y, part.width,
                                     part.height, self->valid, part.width, part.height, GDT_Byte, 0, 0,
                                     NULL) != CE_None)
            return juml_gdal_fail("read", self->source->name);
        for (int64_t i = 0; i < cells; i++)
            if (!self->valid[i])
                memcpy(values + (i * schema->columns + c) * size, &schema->fill, size);
    }
    return JUML_OK;
}

/* The window is whole lines, or a part of one. */
static juml_status read_window(const reading *self, window part)
{
    const juml_bands *bands = self->bands;
    const int64_t size = (int64_t)juml_type_size(bands->stored), pixel = size * bands->count;
    char *values = self->out + ((int64_t)part.y * bands->width + part.x - self->first) *
                                   juml_source_row_size(self->source);
    if (juml_gdal.GDALDatasetRasterIOEx(self->raster, GF_Read, part.x, part.y, part.width, part.height,
                                        values, part.width, part.height, juml_gdal_type_of(bands->stored),
                                        bands->count, bands->numbers, pixel, pixel * part.width, size,
                                        NULL) != CE_None)
        return juml_gdal_fail("read", self->source->name);
    return bands->has_masks ? apply_masks(self, part, values) : JUML_OK;
}

static int strip_lines(const reading *self)
{
    const juml_bands *bands = self->bands;
    const int64_t lines = STRIP_BYTES / (bands->width * juml_source_row_size(self->source));
    return (int)juml_min(juml_round_up(juml_max(lines, 1), bands->block_lines), bands->height);
}

/* GDAL would keep every block that it has read, up to a twentieth of the host's memory. */
static juml_status read_strips(const reading *self, int64_t cell, int64_t end)
{
    const int width = self->bands->width, lines = strip_lines(self);
    while (cell < end) {
        window part = {(int)(cell % width), (int)(cell / width), width, 1};
        if (part.x > 0 || end - cell < width)
            part.width = (int)juml_min(width - part.x, end - cell);
        else
            part.height = (int)juml_min(lines - part.y % lines, (end - cell) / width);
        JUML_TRY(read_window(self, part));
        cell += (int64_t)part.width * part.height;
        if (cell % ((int64_t)lines * width) == 0)
            juml_gdal.GDALFlushCache(self->raster);
    }
    return JUML_OK;
}

static juml_status read_run(reading self, int64_t cell, int64_t end)
{
    JUML_WITH_GDAL(self.source->name);
    JUML_RASTER raster = self.raster = juml_gdal_open(self.bands->stamp.path, self.source->name);
    if (!raster)
        return JUML_ERROR_FILE;
    JUML_TRY(JUML_NEW(self.valid, self.bands->has_masks
                                      ? juml_min((int64_t)strip_lines(&self) * self.bands->width, end - cell)
                                      : 0));
    const juml_status status = read_strips(&self, cell, end);
    free(self.valid);
    return status;
}

/* Each thread has a strip of blocks in hand, so a tight memory limit allows fewer. */
static juml_status read_cells(const juml_source *source, int64_t first, int64_t rows, void *out)
{
    const reading self = {.source = source, .bands = source->state, .first = first, .out = out};
    if (rows == 0)
        return JUML_OK;
    JUML_TRY(juml_stamp_check(&self.bands->stamp, source->name));
    const int64_t strip = (int64_t)strip_lines(&self) * self.bands->width;
    const int64_t first_strip = first / strip, strips = juml_divide_up(first + rows, strip) - first_strip;
    const int64_t affordable =
        juml_max(juml_store_step(source->context) / (strip * juml_source_row_size(source)), 1);
    const int threads = (int)juml_min(juml_min(source->context->threads, strips), affordable);
    int culprit = threads;
    juml_error failure;
#pragma omp parallel for num_threads(threads) schedule(static, 1)
    for (int thread = 0; thread < threads; thread++) {
        const int64_t from = (first_strip + juml_cut(strips, threads, thread)) * strip;
        const int64_t to = (first_strip + juml_cut(strips, threads, thread + 1)) * strip;
        const juml_status status = read_run(self, juml_max(from, first), juml_min(to, first + rows));
#pragma omp critical(juml_raster_read)
        if (status != JUML_OK && thread < culprit) {
            culprit = thread;
            failure = *juml_thread_error();
        }
    }
    return culprit == threads ? JUML_OK : juml_fail(failure.status, "%s", failure.message);
}

static void close_bands(void *state)
{
    juml_bands *self = state;
    free(self->stamp.path);
    free(self->numbers);
    free(self);
}

const juml_reader juml_bands_reader = {read_cells, close_bands};

/* Writes a source as a compressed GeoTIFF. The rows come to rank 0 a strip at a time, since GDAL cannot share
 * a file between processes. */
#include "formats/raster/library.h"

#include "base/integers.h"
#include "base/memory.h"
#include "formats/colours.h"
#include "formats/replace.h"

#include <juml/blocks.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { STRIP_BYTES = 256 << 10, STRIPS_AT_ONCE = 16, MOST_BANDS = UINT16_MAX };

typedef struct writer {
    juml_source *source;
    const char *name;
    juml_draft draft;
    int width, height, strip_lines;
    juml_type type;  /* in the file */
    int64_t colours; /* for classes and clusters, the greatest + 1; else 0 */
    GDALDatasetH raster;
    char *values;
    int64_t *labels;
} writer;

juml_status juml_raster_admit(const juml_source *source, const char *path, const char *name)
{
    (void)name;
    JUML_WITH_GDAL(path);
    const juml_schema *schema = source ? &source->schema : NULL;
    if (!schema)
        return JUML_OK;
    const juml_frame *frame = schema->frame;
    if (frame && frame->part_count > 0 && frame->parts[0]->is_map)
        return juml_fail(JUML_ERROR_DATA,
                         "cannot write %s: a GeoTIFF holds one map, but %s is several files end to end; use "
                         "--stack if they "
                         "are bands of one scene, or else take them one by one or write netCDF",
                         path, source->name);
    if (schema->axes < 2)
        return juml_fail(JUML_ERROR_DATA,
                         "cannot write %s: the rows of %s are no grid; for an array, say which axis has the "
                         "features with --feature-axis",
                         path, source->name);
    const int64_t height = schema->shape[schema->axes - 2], width = schema->shape[schema->axes - 1];
    if (height * width != schema->rows || schema->rows == 0 || juml_max(height, width) > INT32_MAX)
        return juml_fail(
            JUML_ERROR_DATA,
            "cannot write %s: a GeoTIFF holds one map of 1 to 2^31 cells a side, but %s has %" PRId64
            " cells in maps of %" PRId64 " x %" PRId64
            "; make the other axis the features with --feature-axis, or write netCDF",
            path, source->name, schema->rows, height, width);
    return JUML_OK;
}

/* --- Class maps --- */

/* Only unsigned bytes and 16-bit numbers can have a colour table. Their greatest value is nodata. */
static juml_status choose_type(writer *self)
{
    const juml_schema *schema = &self->source->schema;
    self->type = schema->type;
    if (!schema->is_text && (schema->columns > 1 || !schema->has_labels))
        return JUML_OK;
    juml_column_statistics range = {.maximum = (double)schema->words.count - 1};
    juml_dataset *labels = NULL;
    juml_status status = schema->is_text ? JUML_OK : juml_dataset_from_source(self->source, &labels);
    if (labels)
        status = juml_describe_columns(labels, &range, sizeof range);
    juml_dataset_destroy(labels);
    if (status == JUML_OK && range.minimum >= 0 && range.maximum < UINT16_MAX) {
        self->colours = (int64_t)range.maximum + 1;
        self->type = range.maximum < UINT8_MAX ? JUML_UINT8 : JUML_UINT16;
    }
    return status;
}

static int64_t class_nodata(const writer *self)
{
    return self->type == JUML_UINT8 ? UINT8_MAX : UINT16_MAX;
}

static void narrow_labels(const writer *self, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        self->labels[i] = juml_source_is_fill(self->source, self->values, i)
                              ? class_nodata(self)
                              : (int64_t)juml_value_at(self->values, self->source->schema.type, i);
    juml_convert(self->labels, JUML_INT64, self->values, self->type, count);
}

static void describe_classes(const writer *self, GDALRasterBandH band)
{
    const juml_names *words = &self->source->schema.words;
    GDALColorTableH table = juml_gdal.GDALCreateColorTable(GPI_RGB);
    for (int label = 0; label < self->colours; label++) {
        const int64_t colour = juml_colour_of((uint64_t)label);
        juml_gdal.GDALSetColorEntry(table, label,
                                    &(GDALColorEntry){(short)(colour >> 16), (short)(colour >> 8 & 0xff),
                                                      (short)(colour & 0xff), 0xff});
    }
    juml_gdal.GDALSetRasterColorTable(band, table);
    juml_gdal.GDALDestroyColorTable(table);
    juml_gdal.GDALSetRasterNoDataValue(band, (double)class_nodata(self));
    for (int code = 0; code < words->count; code++) {
        char key[32];
        (void)snprintf(key, sizeof key, "CLASS_%d", code);
        juml_gdal.GDALSetMetadataItem(band, key, words->items[code], NULL);
    }
}

/* --- What rank 0 does --- */

static void describe_band(const writer *self, int column)
{
    const juml_schema *schema = &self->source->schema;
    GDALRasterBandH band = juml_gdal.GDALGetRasterBand(self->raster, column + 1);
    const char *name =
        self->name && schema->columns == 1 ? self->name : juml_names_at(&schema->column_names, column);
    int64_t bits = 0;
    memcpy(&bits, &schema->fill, sizeof bits);
    if (name)
        juml_gdal.GDALSetDescription(band, name);
    if (self->colours > 0)
        describe_classes(self, band);
    else if (schema->has_fill && schema->type == JUML_INT64)
        juml_gdal.GDALSetRasterNoDataValueAsInt64(band, bits);
    else if (schema->has_fill && schema->type == JUML_UINT64)
        juml_gdal.GDALSetRasterNoDataValueAsUInt64(band, (uint64_t)bits);
    else if (schema->has_fill)
        juml_gdal.GDALSetRasterNoDataValue(band, juml_value_at(&schema->fill, schema->type, 0));
}

static juml_status place_raster(const writer *self, const juml_frame *frame)
{
    juml_gdal.GDALSetGeoTransform(self->raster, (double *)frame->transform);
    if (frame->crs)
        juml_gdal.GDALSetProjection(self->raster, frame->crs);
    if (frame->crs || !frame->mapping)
        return JUML_OK;
    JUML_RASTER origin = juml_gdal_open_origin(juml_frame_origin(frame));
    if (!origin)
        return JUML_ERROR_FILE;
    double transform[6];
    if (juml_gdal.GDALGetGeoTransform(origin, transform) == CE_None && frame->transform[1] != 0) {
        /* It may have turned kilometres into metres. */
        const double unit = pow(10, round(log10(fabs(transform[1] / frame->transform[1]))));
        for (int i = 0; i < 6; i++)
            transform[i] = frame->transform[i] * unit;
        juml_gdal.GDALSetGeoTransform(self->raster, transform);
    }
    juml_gdal.GDALSetProjection(self->raster, juml_gdal.GDALGetProjectionRef(origin));
    return JUML_OK;
}

static juml_status create_raster(writer *self)
{
    const juml_schema *schema = &self->source->schema;
    char path[PATH_MAX], lines[32], threads[32];
    (void)snprintf(lines, sizeof lines, "BLOCKYSIZE=%d", self->strip_lines);
    (void)snprintf(threads, sizeof threads, "NUM_THREADS=%d", self->source->context->threads);
    const bool needs_sign = self->type == JUML_INT8 && juml_gdal_type_of(JUML_INT8) == GDT_Byte;
    const char *options[] = {"COMPRESS=DEFLATE",
                             "ZLEVEL=1",
                             "BIGTIFF=IF_SAFER",
                             lines,
                             threads,
                             self->colours > 0 ? "PHOTOMETRIC=PALETTE" : "PHOTOMETRIC=MINISBLACK",
                             needs_sign ? "PIXELTYPE=SIGNEDBYTE" : NULL,
                             NULL};
    if (realpath(self->draft.path, path))
        self->raster =
            juml_gdal.GDALCreate(juml_gdal.GDALGetDriverByName("GTiff"), path, self->width, self->height,
                                 (int)schema->columns, juml_gdal_type_of(self->type), (char **)options);
    if (!self->raster)
        return juml_gdal_fail("write", self->draft.name);
    for (int column = 0; column < schema->columns; column++)
        describe_band(self, column);
    return schema->frame && schema->frame->has_transform ? place_raster(self, schema->frame) : JUML_OK;
}

/* GDAL may learn of a full disk only when it flushes or closes, and then says so only in its last error. */
static juml_status check_written(const writer *self)
{
    return juml_gdal.CPLGetLastErrorType() >= CE_Failure ? juml_gdal_fail("write", self->draft.name)
                                                         : JUML_OK;
}

static juml_status write_lines(const writer *self, int line, int lines)
{
    const int bands = (int)self->source->schema.columns;
    const int64_t size = (int64_t)juml_type_size(self->type);
    if (self->colours > 0)
        narrow_labels(self, (int64_t)lines * self->width);
    juml_gdal.CPLErrorReset();
    if (juml_gdal.GDALDatasetRasterIOEx(self->raster, GF_Write, 0, line, self->width, lines, self->values,
                                        self->width, lines, juml_gdal_type_of(self->type), bands, NULL,
                                        size * bands, size * bands * self->width, size, NULL) != CE_None)
        return juml_gdal_fail("write", self->draft.name);
    juml_gdal.GDALFlushCache(self->raster);
    return check_written(self);
}

/* --- What every rank does --- */

static juml_status write_strips(writer *self)
{
    const bool writes = self->source->context->comm.rank == 0;
    const int step = (int)juml_min((int64_t)self->strip_lines * STRIPS_AT_ONCE, self->height);
    const int64_t most_rows = writes ? (int64_t)step * self->width : 0;
    JUML_TRY(
        JUML_NEW(self->values, most_rows * juml_max(juml_source_row_size(self->source), sizeof(uint16_t))));
    JUML_TRY(JUML_NEW(self->labels, self->colours > 0 ? most_rows : 0));
    JUML_TRY(writes ? create_raster(self) : JUML_OK);
    for (int64_t line = 0; line < self->height; line += step) {
        const int64_t lines = writes ? juml_min(step, self->height - line) : 0;
        JUML_TRY(juml_source_read(self->source, line * self->width, lines * self->width, self->values));
        JUML_TRY(writes ? write_lines(self, (int)line, (int)lines) : JUML_OK);
    }
    return JUML_OK;
}

/* Without side files, which would stay behind under the draft's name. */
static juml_status write_raster(writer *self, const char *path)
{
    const juml_schema *schema = &self->source->schema;
    JUML_TRY(juml_draft_begin(&self->source->context->comm, path, &self->draft));
    if (schema->columns > MOST_BANDS)
        return juml_fail(JUML_ERROR_DATA, "cannot write %s: a GeoTIFF has at most %d bands", path,
                         MOST_BANDS);
    self->height = (int)schema->shape[schema->axes - 2];
    self->width = (int)schema->shape[schema->axes - 1];
    self->strip_lines = (int)juml_min(
        juml_divide_up(STRIP_BYTES, self->width * juml_max(juml_source_row_size(self->source), 4)),
        self->height);
    JUML_TRY(choose_type(self));
    JUML_WITH_GDAL(path);
    juml_gdal.CPLSetThreadLocalConfigOption("GDAL_PAM_ENABLED", "NO");
    const juml_status status = write_strips(self);
    juml_gdal.CPLErrorReset();
    juml_gdal_close(&self->raster);
    juml_gdal.CPLSetThreadLocalConfigOption("GDAL_PAM_ENABLED", NULL);
    return status == JUML_OK ? check_written(self) : status;
}

/* The overviews, statistics or mask of the raster that was replaced would be taken for the new one's. */
static void remove_side_files(const char *path)
{
    static const char *const endings[] = {".ovr", ".aux.xml", ".msk"};
    char side[PATH_MAX];
    for (int i = 0; i < JUML_LENGTH(endings); i++)
        if (snprintf(side, sizeof side, "%s%s", path, endings[i]) < PATH_MAX)
            (void)remove(side);
}

static juml_status find_system(const char *path, bool *has_system)
{
    char local[PATH_MAX];
    JUML_WITH_GDAL(path);
    JUML_RASTER raster = realpath(path, local) ? juml_gdal_open(local, path) : NULL;
    const char *system = raster ? juml_gdal.GDALGetProjectionRef(raster) : NULL;
    *has_system = system && *system;
    return JUML_OK;
}

/* GDAL would have put a system that GeoTIFF cannot hold in a side file, and says nothing. */
static juml_status warn_of_lost_system(juml_context *context, const juml_frame *frame, const char *path)
{
    bool has_system = true;
    if (!frame || !frame->has_transform || !(frame->crs || frame->mapping))
        return JUML_OK;
    JUML_TRY(context->comm.rank == 0 ? find_system(path, &has_system) : JUML_OK);
    JUML_TRY(juml_comm_broadcast(&context->comm, &has_system, sizeof has_system, 0));
    if (!has_system)
        juml_warn(context, "%s has no coordinate system, since GeoTIFF cannot hold that of %s; netCDF can",
                  path, frame->name);
    return JUML_OK;
}

juml_status juml_raster_save(juml_source *source, const char *path, const char *name)
{
    const juml_frame *frame = source->schema.frame;
    if (frame && (frame->is_map || frame->path) && !frame->has_transform)
        juml_warn(source->context,
                  "%s is not georeferenced, since the cells of %s do not lie on an even grid of x and y",
                  path, frame->name);
    writer self = {.source = source, .name = name};
    const juml_status status = write_raster(&self, path);
    free(self.values);
    free(self.labels);
    JUML_TRY(juml_draft_end(&source->context->comm, &self.draft, status));
    if (source->context->comm.rank == 0)
        remove_side_files(path);
    return warn_of_lost_system(source->context, frame, path);
}

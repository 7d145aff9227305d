/* Learns what a raster holds: its bands, what is missing in them, and where it lies. */
#include "formats/raster/bands.h"

#include "base/integers.h"
#include "base/memory.h"
#include "formats/paths.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

typedef struct band_name {
    char text[256];
} band_name;

static GDALRasterBandH band_at(GDALDatasetH raster, int number)
{
    return juml_gdal.GDALGetRasterBand(raster, number);
}

/* --- Names --- */

static band_name plain_name(int number)
{
    band_name name;
    (void)snprintf(name.text, sizeof name.text, "band%d", number);
    return name;
}

/* Its description, or "band3". Where each band has a file, as for --stack, it is the file's name. */
static band_name name_band(GDALDatasetH raster, int number, const char *path)
{
    band_name name = plain_name(number);
    const char *description = juml_gdal.GDALGetDescription(band_at(raster, number)), *file = basename(path);
    const char *dot = strrchr(file, '.');
    if (*description && !strchr(description, ','))
        (void)snprintf(name.text, sizeof name.text, "%s", description);
    else if (juml_gdal.GDALGetRasterCount(raster) == 1 && !strchr(file, ','))
        (void)snprintf(name.text, sizeof name.text, "%.*s", dot ? (int)(dot - file) : (int)strlen(file),
                       file);
    return name;
}

/* Descriptions are names only if they tell all bands apart. */
static juml_status name_bands(GDALDatasetH raster, const char *path, juml_names *bands)
{
    const int count = juml_gdal.GDALGetRasterCount(raster);
    juml_names distinct = {0};
    juml_status status = JUML_OK;
    for (int number = 1; number <= count && status == JUML_OK; number++) {
        band_name name = name_band(raster, number, path);
        for (char *letter = name.text; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        status = juml_names_insert(&distinct, name.text);
    }
    for (int number = 1; number <= count && status == JUML_OK; number++)
        status = juml_names_add(bands, distinct.count == count ? name_band(raster, number, path).text
                                                               : plain_name(number).text);
    juml_names_clear(&distinct);
    return status;
}

/* Both give 0 if there is none. */
static int band_named(const juml_names *bands, const char *name)
{
    for (int i = 0; i < bands->count; i++)
        if (strcasecmp(bands->items[i], name) == 0)
            return i + 1;
    return 0;
}

/* A number is a position, even if another band has it as its description. */
static int find_band(const juml_names *bands, const char *name)
{
    int64_t number = 0;
    if (!juml_parse_integer(name, &number) && !(number = band_named(bands, name)) &&
        (strncasecmp(name, "band", 4) != 0 || !juml_parse_integer(name + 4, &number)))
        return 0;
    return number >= 1 && number <= bands->count ? (int)number : 0;
}

static juml_status check_raster(GDALDatasetH raster, const char *path)
{
    if (!raster)
        return JUML_ERROR_FILE;
    const int count = juml_gdal.GDALGetRasterCount(raster);
    const char *inner = juml_gdal.GDALGetMetadataItem(raster, "SUBDATASET_1_NAME", "SUBDATASETS");
    if (count == 0 && inner)
        return juml_fail(JUML_ERROR_FILE,
                         "%s holds several rasters; make a file that stands for one, as with: gdal_translate "
                         "-of VRT '%s' one.vrt",
                         path, inner);
    return count > 0 ? JUML_OK : juml_fail(JUML_ERROR_FILE, "%s has no bands", path);
}

static juml_status list_bands(GDALDatasetH raster, const juml_names *bands, juml_contents *contents)
{
    for (int number = 1; number <= bands->count; number++) {
        juml_type type = JUML_FLOAT64;
        const bool is_real = juml_gdal_band_type(band_at(raster, number), &type);
        int has_nodata = false;
        const double nodata = juml_gdal.GDALGetRasterNoDataValue(band_at(raster, number), &has_nodata);
        const char *name = bands->items[number - 1];
        JUML_TRY(juml_contents_add(
            contents, find_band(bands, name) == number ? name : juml_spell_real(number).text,
            "band %d, %d x %d %s%s%s", number, juml_gdal.GDALGetRasterYSize(raster),
            juml_gdal.GDALGetRasterXSize(raster), is_real ? juml_type_name(type) : "complex",
            has_nodata ? ", nodata " : "", has_nodata ? juml_spell_real(nodata).text : ""));
    }
    return JUML_OK;
}

static juml_status refuse_band(GDALDatasetH raster, const char *path, const juml_names *bands,
                               const char *name)
{
    juml_contents contents = {0};
    juml_status status = list_bands(raster, bands, &contents);
    if (status == JUML_OK)
        status = juml_fail(JUML_ERROR_FILE, "%s has no band '%s'; bands count from 1, or %s", path, name,
                           juml_names_suggest(&contents.names, name).text);
    juml_contents_clear(&contents);
    return status;
}

/* --- Choosing --- */

static juml_status take_named(GDALDatasetH raster, const char *path, const juml_names *names,
                              juml_bands *self)
{
    JUML_TRY(JUML_NEW(self->numbers, names->count));
    for (self->count = 0; self->count < names->count; self->count++)
        if (!(self->numbers[self->count] = find_band(&self->names, names->items[self->count])))
            return refuse_band(raster, path, &self->names, names->items[self->count]);
    return JUML_OK;
}

/* Takes none unless it has all. These are no user's words, so none stands for a position; and a name that
 * comes again was another file's. */
static void take_preferred(const juml_names *preferred, juml_bands *self)
{
    for (int64_t i = 0; i < preferred->count; i++) {
        const int number = band_named(&self->names, preferred->items[i]);
        if (number == 0) {
            memset(self->numbers, 0, (size_t)self->count * sizeof *self->numbers);
            self->count = 0;
            return;
        }
        int place = 0;
        while (place < self->count && self->numbers[place] != number)
            place++;
        if (place == self->count)
            self->numbers[self->count++] = number;
    }
}

/* An alpha band that serves as the mask is no feature. */
static juml_status take_usual(GDALDatasetH raster, const char *path, const juml_names *excluded,
                              juml_bands *self)
{
    const int count = juml_gdal.GDALGetRasterCount(raster);
    const bool has_alpha = juml_gdal.GDALGetMaskFlags(band_at(raster, 1)) & GMF_ALPHA;
    for (int64_t i = 0; i < excluded->count; i++) {
        const int number = find_band(&self->names, excluded->items[i]);
        if (number > 0)
            self->numbers[number - 1] = -1;
    }
    for (int number = 1; number <= count; number++) {
        if (self->numbers[number - 1] != 0)
            continue;
        if (has_alpha && juml_gdal.GDALGetRasterColorInterpretation(band_at(raster, number)) == GCI_AlphaBand)
            self->alpha = number;
        else
            self->numbers[self->count++] = number;
    }
    return self->count > 0 ? JUML_OK : juml_fail(JUML_ERROR_FILE, "%s has no other band", path);
}

/* Bands without descriptions are known only by their places, which another sensor uses for others. */
static void warn_of_other_bands(juml_context *context, const char *path, int64_t others,
                                const juml_bands *self)
{
    if (others > 0 && strcmp(self->names.items[self->numbers[0] - 1], plain_name(self->numbers[0]).text) == 0)
        juml_warn(context,
                  "%s has %d bands without names, of which %d are taken by their places; if those are the "
                  "right ones, name them, as in %s:1,2",
                  path, (int)self->names.count, self->count, path);
}

static juml_status choose_bands(juml_context *context, GDALDatasetH raster, const char *path,
                                const juml_names *names, const juml_open_options *options, juml_bands *self)
{
    JUML_TRY(name_bands(raster, path, &self->names));
    if (names->count > 0)
        return take_named(raster, path, names, self);
    JUML_TRY(JUML_NEW(self->numbers, self->names.count));
    juml_names preferred = {0}, excluded = {0};
    juml_status status = options->prefer ? juml_names_split(&preferred, options->prefer, ',') : JUML_OK;
    if (status == JUML_OK && options->exclude)
        status = juml_names_split(&excluded, options->exclude, ',');
    take_preferred(&preferred, self);
    const bool has_alpha = juml_gdal.GDALGetMaskFlags(band_at(raster, 1)) & GMF_ALPHA;
    if (self->count > 0)
        warn_of_other_bands(context, path, self->names.count - self->count - excluded.count - has_alpha,
                            self);
    if (status == JUML_OK && self->count == 0)
        status = take_usual(raster, path, &excluded, self);
    juml_names_clear(&preferred);
    juml_names_clear(&excluded);
    return status;
}

/* --- The schema --- */

static juml_status find_types(GDALDatasetH raster, const char *path, juml_source *source)
{
    juml_bands *self = source->state;
    for (int c = 0; c < self->count; c++) {
        GDALRasterBandH band = band_at(raster, self->numbers[c]);
        juml_type type = JUML_FLOAT64;
        if (!juml_gdal_band_type(band, &type))
            return juml_fail(JUML_ERROR_FILE, "band %d of %s holds complex numbers, which juml cannot use",
                             self->numbers[c], path);
        if (c > 0 && (type == JUML_INT8) != (self->stored == JUML_INT8))
            return juml_fail(JUML_ERROR_FILE,
                             "%s mixes signed bytes with other types; join its bands with --stack", path);
        self->stored = c > 0 ? juml_type_promote(self->stored, type) : type;
        JUML_TRY(juml_names_add(&source->schema.column_names, self->names.items[self->numbers[c] - 1]));
    }
    source->schema.type = self->stored;
    return JUML_OK;
}

/* Before 3.7, GDAL takes a negative nodata of signed bytes for none. */
static int mask_flags(GDALRasterBandH band, juml_type type)
{
    int has_nodata = false;
    juml_gdal.GDALGetRasterNoDataValue(band, &has_nodata);
    const int flags = juml_gdal.GDALGetMaskFlags(band);
    return flags == GMF_ALL_VALID && has_nodata && type == JUML_INT8 ? GMF_NODATA : flags;
}

/* Whether every value that the band's mask hides is `*nodata`, and a cell can hold that. GDAL's masks of
 * floats allow for the rounding with which some programs write the greatest of them. */
static bool has_plain_nodata(GDALRasterBandH band, juml_type type, double *nodata)
{
    juml_type own = type;
    *nodata = juml_gdal.GDALGetRasterNoDataValue(band, NULL);
    if (mask_flags(band, type) != GMF_NODATA || !juml_gdal_band_type(band, &own) || own != type)
        return false;
    if (juml_type_is_float(type))
        return isnan(*nodata) || (fabs(*nodata) < 1e30 && *nodata == floor(*nodata));
    juml_cell cell;
    juml_convert(&(int64_t){fabs(*nodata) < 0x1p53 ? (int64_t)*nodata : 0}, JUML_INT64, &cell, type, 1);
    return juml_value_at(&cell, type, 0) == *nodata;
}

static void find_fill(GDALDatasetH raster, juml_source *source)
{
    juml_bands *self = source->state;
    double first = 0;
    bool is_plain = true, has_any = false;
    for (int c = 0; c < self->count; c++) {
        GDALRasterBandH band = band_at(raster, self->numbers[c]);
        double nodata = 0;
        has_any |= mask_flags(band, self->stored) != GMF_ALL_VALID;
        is_plain &= has_plain_nodata(band, self->stored, &nodata) &&
                    (c == 0 || nodata == first || (isnan(nodata) && isnan(first)));
        first = c == 0 ? nodata : first;
    }
    self->has_masks = has_any && !is_plain;
    if (is_plain)
        juml_source_declare_fill(source, first);
    else if (has_any)
        juml_source_invent_fill(source);
}

static juml_status find_frame(GDALDatasetH raster, juml_source *source)
{
    juml_schema *schema = &source->schema;
    JUML_TRY(juml_frame_create(source->name, 2, schema->shape, &schema->frame));
    juml_frame *frame = schema->frame;
    JUML_TRY(juml_format(&frame->axis[0].name, "y"));
    JUML_TRY(juml_format(&frame->axis[1].name, "x"));
    double transform[6];
    if (juml_gdal.GDALGetGeoTransform(raster, transform) == CE_None)
        juml_frame_place(frame, transform);
    else
        frame->is_map = juml_gdal.GDALGetGCPCount(raster) > 0;
    frame->same_crs = juml_raster_same_crs;
    const char *crs = juml_gdal.GDALGetProjectionRef(raster);
    return crs && *crs ? juml_format(&frame->crs, "%s", crs) : JUML_OK;
}

/* GDAL calls the last of four 8-bit bands alpha unless it is told otherwise, even if that is the near
 * infrared. */
static void warn_of_surprises(GDALDatasetH raster, const juml_source *source)
{
    const juml_bands *self = source->state;
    if (self->alpha)
        juml_warn(source->context,
                  "band %d of %s is marked as alpha, so it is a mask and no feature; if it is data, name the "
                  "bands, as in :1,2,3,4",
                  self->alpha, source->name);
    for (int c = 0; c < self->count; c++) {
        const double scale = juml_gdal.GDALGetRasterScale(band_at(raster, self->numbers[c]), NULL);
        const double offset = juml_gdal.GDALGetRasterOffset(band_at(raster, self->numbers[c]), NULL);
        if (scale != 1 || offset != 0) {
            juml_warn(source->context,
                      "%s is read as it is stored, without its scale of %g and offset of %g; to apply them, "
                      "use gdal_translate -unscale",
                      source->name, scale, offset);
            return;
        }
    }
}

/* The bytes of a pixel that are decoded together. */
static int64_t pixel_in_block(GDALDatasetH raster, const juml_bands *self)
{
    const char *order = juml_gdal.GDALGetMetadataItem(raster, "INTERLEAVE", "IMAGE_STRUCTURE");
    const int64_t bands = order && strcmp(order, "PIXEL") == 0 ? self->names.count : self->count;
    return juml_max(bands * (int64_t)juml_type_size(self->stored), self->layout.cell_size);
}

static juml_status add_files(GDALDatasetH raster, const char *own, juml_names *files)
{
    char **list = raster ? juml_gdal.GDALGetFileList(raster) : NULL;
    juml_status status = JUML_OK;
    char path[PATH_MAX];
    for (int i = 0; list && list[i] && status == JUML_OK; i++)
        if (realpath(list[i], path) && strcmp(path, own) != 0 && juml_names_find(files, path) < 0)
            status = juml_names_add(files, path);
    juml_gdal.CSLDestroy(list);
    return status;
}

/* GDAL does not list the sources of a VRT's sources. */
static juml_status find_other_files(GDALDatasetH raster, const char *own, juml_names *files)
{
    JUML_TRY(add_files(raster, own, files));
    for (int64_t i = 0; i < files->count; i++) {
        JUML_RASTER inner =
            juml_has_ending(files->items[i], ".vrt") ? juml_gdal_open(files->items[i], own) : NULL;
        JUML_TRY(add_files(inner, own, files));
    }
    return JUML_OK;
}

static juml_status describe(GDALDatasetH raster, const char *path, juml_source *source)
{
    juml_bands *self = source->state;
    juml_schema *schema = &source->schema;
    schema->axes = 2;
    schema->shape[0] = juml_gdal.GDALGetRasterYSize(raster);
    schema->shape[1] = juml_gdal.GDALGetRasterXSize(raster);
    schema->rows = schema->shape[0] * schema->shape[1];
    schema->columns = self->count;
    source->is_costly = true;
    JUML_TRY(find_types(raster, path, source));
    find_fill(raster, source);
    int block_width = 0, block_height = 0;
    juml_gdal.GDALGetBlockSize(band_at(raster, self->numbers[0]), &block_width, &block_height);
    self->layout = (juml_layout){.axes = 2,
                                 .shape = {schema->shape[0], schema->shape[1]},
                                 .chunk = {block_height > 0 ? block_height : 1, block_width},
                                 .cell_size = juml_source_row_size(source)};
    JUML_TRY(juml_layout_afford(&self->layout, pixel_in_block(raster, self), source));
    JUML_TRY(find_other_files(raster, self->stamp.path, &source->other_files));
    warn_of_surprises(raster, source);
    return find_frame(raster, source);
}

static juml_status spell_classes(GDALRasterBandH band, juml_source **source)
{
    juml_names words = {0};
    juml_status status = JUML_OK;
    for (const char *word = ""; word && status == JUML_OK;) {
        char key[32];
        (void)snprintf(key, sizeof key, "CLASS_%d", (int)words.count);
        if ((word = juml_gdal.GDALGetMetadataItem(band, key, NULL)))
            status = juml_names_add(&words, word);
    }
    if (status == JUML_OK)
        status = juml_spell_classes(&words, source);
    juml_names_clear(&words);
    return status;
}

juml_status juml_raster_open(juml_context *context, const char *path, const juml_names *names,
                             const juml_open_options *options, juml_source **source)
{
    if (options->feature_axis && *options->feature_axis &&
        !juml_is_listed("band,0,none", options->feature_axis))
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "the features of the raster %s are its bands; it has no feature axis '%s'", path,
                         options->feature_axis);
    JUML_WITH_GDAL(path);
    JUML_TRY(juml_source_create(context, path, source));
    JUML_TRY(juml_name_source(*source, path, names));
    juml_bands *self = NULL;
    JUML_TRY(JUML_NEW(self, 1));
    (*source)->reader = &juml_bands_reader;
    (*source)->state = self;
    JUML_TRY(juml_stamp_take(path, &self->stamp));
    JUML_RASTER raster = juml_gdal_open(self->stamp.path, path);
    JUML_TRY(check_raster(raster, path));
    JUML_TRY(choose_bands(context, raster, path, names, options, self));
    if (self->count > 1 && options->feature_axis && strcmp(options->feature_axis, "none") == 0)
        return juml_fail(JUML_ERROR_ARGUMENT, "%s has %d bands, which are its features; name one, as in %s:1",
                         path, self->count, path);
    JUML_TRY(describe(raster, path, *source));
    return options->as_labels ? spell_classes(band_at(raster, self->numbers[0]), source) : JUML_OK;
}

juml_status juml_raster_list(juml_context *context, const char *path, const juml_open_options *options,
                             juml_contents *contents)
{
    (void)context, (void)options;
    JUML_WITH_GDAL(path);
    juml_stamp stamp = {0};
    JUML_TRY(juml_stamp_take(path, &stamp));
    JUML_RASTER raster = juml_gdal_open(stamp.path, path);
    free(stamp.path);
    JUML_TRY(check_raster(raster, path));
    juml_names bands = {0};
    juml_status status = name_bands(raster, path, &bands);
    if (status == JUML_OK)
        status = list_bands(raster, &bands, contents);
    juml_names_clear(&bands);
    return status;
}

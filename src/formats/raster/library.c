#include "formats/raster/library.h"

#include "base/integers.h"
#include "formats/plugin.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#define SYMBOL(name) #name " "

struct juml_gdal_functions juml_gdal;

static void start(void)
{
    juml_gdal.CPLPushErrorHandler(juml_gdal.CPLQuietErrorHandler);
    juml_gdal.GDALAllRegister();
    juml_gdal.CPLPopErrorHandler();
}

static juml_plugin plugin = {.title = "GDAL",
                             .package = "libgdal",
                             .variable = "JUML_GDAL",
                             .file = JUML_GDAL_LIBRARY,
                             .symbols = JUML_GDAL_FUNCTIONS(SYMBOL),
                             .functions = &juml_gdal,
                             .start = start};

/* --- Entering and leaving --- */

/* A local file, such as a VRT, may name a remote one, or hold a script. */
static const char *const settings[][2] = {{"CPL_VSIL_CURL_ALLOWED_FILENAME", "none"},
                                          {"GDAL_VRT_ENABLE_PYTHON", "NO"}};

static _Thread_local int depth;

static CPLHTTPResult *refuse_fetch(const char *url, CSLConstList options, GDALProgressFunc progress,
                                   void *progress_user, CPLHTTPFetchWriteFunc write, void *write_user,
                                   void *user)
{
    (void)url, (void)options, (void)progress, (void)progress_user, (void)write, (void)write_user, (void)user;
    CPLHTTPResult *result = juml_gdal.VSICalloc(1, sizeof *result);
    if (result)
        *result =
            (CPLHTTPResult){.nStatus = 1, .pszErrBuf = juml_gdal.VSIStrdup("juml reads local files only")};
    return result;
}

juml_status juml_gdal_enter(const char *path, bool *has_entered)
{
    JUML_TRY(juml_plugin_require(&plugin, path));
    *has_entered = true;
    if (depth++ > 0)
        return JUML_OK;
    juml_gdal.CPLPushErrorHandler(juml_gdal.CPLQuietErrorHandler);
    juml_gdal.CPLHTTPPushFetchCallback(refuse_fetch, NULL);
    juml_gdal.CPLErrorReset();
    for (int i = 0; i < JUML_LENGTH(settings); i++)
        juml_gdal.CPLSetThreadLocalConfigOption(settings[i][0], settings[i][1]);
    return JUML_OK;
}

void juml_gdal_leave(const bool *has_entered)
{
    if (!*has_entered || --depth > 0)
        return;
    for (int i = 0; i < JUML_LENGTH(settings); i++)
        juml_gdal.CPLSetThreadLocalConfigOption(settings[i][0], NULL);
    juml_gdal.CPLHTTPPopFetchCallback();
    juml_gdal.CPLPopErrorHandler();
}

juml_status juml_gdal_fail(const char *verb, const char *name)
{
    const char *reason = juml_gdal.CPLGetLastErrorMsg();
    return juml_fail(JUML_ERROR_FILE, "cannot %s %s: GDAL reports \"%.*s\"", verb, name,
                     (int)strcspn(reason, "\n"), *reason ? reason : "a failure");
}

/* --- Files --- */

GDALDatasetH juml_gdal_open(const char *path, const char *name)
{
    GDALDatasetH raster = juml_gdal.GDALOpenEx(
        path, GDAL_OF_RASTER | GDAL_OF_READONLY | GDAL_OF_VERBOSE_ERROR, NULL, NULL, NULL);
    if (!raster)
        juml_gdal_fail("open", name);
    return raster;
}

void juml_gdal_close(const GDALDatasetH *raster)
{
    if (*raster)
        juml_gdal.GDALClose(*raster);
}

static juml_status identify(const char *path)
{
    char local[PATH_MAX];
    JUML_WITH_GDAL(path);
    return realpath(path, local) && juml_gdal.GDALIdentifyDriverEx(local, GDAL_OF_RASTER, NULL, NULL)
               ? JUML_OK
               : JUML_ERROR_FILE;
}

bool juml_raster_identifies(const char *path)
{
    return identify(path) == JUML_OK;
}

/* --- Types and systems --- */

static const char *const type_names[] = {
    [JUML_FLOAT64] = "Float64", [JUML_FLOAT32] = "Float32", [JUML_INT8] = "Int8",   [JUML_UINT8] = "Byte",
    [JUML_INT16] = "Int16",     [JUML_UINT16] = "UInt16",   [JUML_INT32] = "Int32", [JUML_UINT32] = "UInt32",
    [JUML_INT64] = "Int64",     [JUML_UINT64] = "UInt64"};

GDALDataType juml_gdal_type_of(juml_type type)
{
    const GDALDataType found = juml_gdal.GDALGetDataTypeByName(type_names[type]);
    return found == GDT_Unknown ? GDT_Byte : found;
}

bool juml_gdal_band_type(GDALRasterBandH band, juml_type *type)
{
    const char *name = juml_gdal.GDALGetDataTypeName(juml_gdal.GDALGetRasterDataType(band));
    const char *pixel = juml_gdal.GDALGetMetadataItem(band, "PIXELTYPE", "IMAGE_STRUCTURE");
    name = pixel && strcmp(pixel, "SIGNEDBYTE") == 0 ? "Int8"
           : name && strcmp(name, "Float16") == 0    ? "Float32"
                                                     : name;
    for (int i = 0; name && i < JUML_LENGTH(type_names); i++)
        if (strcmp(name, type_names[i]) == 0) {
            *type = (juml_type)i;
            return true;
        }
    return false;
}

static juml_status compare_systems(const char *a, const char *b, bool *same)
{
    static const char *const options[] = {"IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES",
                                          "CRITERION=EQUIVALENT_EXCEPT_AXIS_ORDER_GEOGCRS", NULL};
    JUML_WITH_GDAL("a coordinate system");
    OGRSpatialReferenceH first = juml_gdal.OSRNewSpatialReference(a),
                         second = juml_gdal.OSRNewSpatialReference(b);
    *same = first && second && juml_gdal.OSRIsSameEx(first, second, options);
    if (first)
        juml_gdal.OSRRelease(first);
    if (second)
        juml_gdal.OSRRelease(second);
    return JUML_OK;
}

bool juml_gdal_same_crs(const char *a, const char *b)
{
    bool same = false;
    return compare_systems(a, b, &same) == JUML_OK && same;
}

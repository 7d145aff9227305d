#include "formats/raster/library.h"

#include "base/integers.h"
#include "base/loader.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define SYMBOL(name) #name " "

struct juml_gdal_functions juml_gdal;

static void start(void)
{
    juml_gdal.CPLPushErrorHandler(juml_gdal.CPLQuietErrorHandler);
    juml_gdal.GDALAllRegister();
    juml_gdal.CPLPopErrorHandler();
}

static juml_loader loader = {.title = "GDAL",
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
    JUML_TRY(juml_loader_require(&loader, path));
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

GDALDatasetH juml_gdal_open_origin(const juml_frame *frame)
{
    char address[2 * PATH_MAX];
    (void)snprintf(address, sizeof address, "NETCDF:\"%s\":%s", frame->path, frame->variable);
    return juml_gdal_open(address, frame->name);
}

#define SYSTEM __attribute__((cleanup(release_system))) OGRSpatialReferenceH

static void release_system(const OGRSpatialReferenceH *system)
{
    if (*system)
        juml_gdal.OSRRelease(*system);
}

/* NULL if GDAL cannot make one of it. */
static OGRSpatialReferenceH system_of(const juml_frame *frame)
{
    JUML_RASTER origin = frame->crs ? NULL : juml_gdal_open_origin(frame);
    const char *text = origin ? juml_gdal.GDALGetProjectionRef(origin) : frame->crs;
    OGRSpatialReferenceH system = text && *text ? juml_gdal.OSRNewSpatialReference(text) : NULL;
    if (system)
        juml_gdal.OSRSetAxisMappingStrategy(system, OAMS_TRADITIONAL_GIS_ORDER);
    return system;
}

/* Whether three corners of the grid keep their numbers from one system to the other. */
static bool keeps_corners(const juml_frame *frame, OGRSpatialReferenceH from, OGRSpatialReferenceH to)
{
    const double *t = frame->transform, cell = fmin(hypot(t[1], t[4]), hypot(t[2], t[5]));
    const double rows = (double)frame->shape[frame->axes - 2] - 1,
                 columns = (double)frame->shape[frame->axes - 1] - 1;
    OGRCoordinateTransformationH change = juml_gdal.OCTNewCoordinateTransformation(from, to);
    bool same = change != NULL;
    for (int corner = 0; corner < 3 && same; corner++) {
        const double row = corner == 1 ? rows + 0.5 : 0.5, column = corner == 2 ? columns + 0.5 : 0.5;
        const double x = t[0] + column * t[1] + row * t[2], y = t[3] + column * t[4] + row * t[5];
        double new_x = x, new_y = y;
        same = juml_gdal.OCTTransform(change, 1, &new_x, &new_y, NULL) &&
               hypot(new_x - x, new_y - y) <= cell / 100;
    }
    if (change)
        juml_gdal.OCTDestroyCoordinateTransformation(change);
    return same;
}

/* A grid mapping seldom names its datum, so it is judged by where it puts the grid. */
static juml_status compare_systems(const juml_frame *a, const juml_frame *b, bool *same)
{
    static const char *const options[] = {"IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES",
                                          "CRITERION=EQUIVALENT_EXCEPT_AXIS_ORDER_GEOGCRS", NULL};
    JUML_WITH_GDAL("a coordinate system");
    SYSTEM first = system_of(a);
    SYSTEM second = system_of(b);
    *same = first && second &&
            (juml_gdal.OSRIsSameEx(first, second, options) ||
             (!(a->crs && b->crs) && a->has_transform && keeps_corners(a, first, second)));
    return JUML_OK;
}

bool juml_raster_same_crs(const juml_frame *a, const juml_frame *b)
{
    bool same = false;
    return compare_systems(a, b, &same) == JUML_OK && same;
}

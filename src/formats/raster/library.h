/* Calling GDAL, which is loaded on first use: without printing, and without reaching for the network. */
#ifndef JUML_FORMATS_RASTER_LIBRARY_H
#define JUML_FORMATS_RASTER_LIBRARY_H

#include "formats/raster/entry.h"

#include <cpl_conv.h>
#include <cpl_http.h>
#include <gdal.h>
#include <ogr_srs_api.h>

// clang-format off
#define JUML_GDAL_FUNCTIONS(X)                                                                               \
    X(CPLErrorReset) X(CPLGetLastErrorMsg) X(CPLGetLastErrorType) X(CPLHTTPPopFetchCallback)                 \
    X(CPLHTTPPushFetchCallback) X(CPLPopErrorHandler) X(CPLPushErrorHandler) X(CPLQuietErrorHandler)         \
    X(CPLSetThreadLocalConfigOption) X(GDALAllRegister) X(GDALClose) X(GDALCreate) X(GDALCreateColorTable)   \
    X(GDALDatasetRasterIOEx) X(GDALDestroyColorTable) X(GDALFlushCache) X(GDALGetBlockSize)                  \
    X(GDALGetDataTypeByName) X(GDALGetDataTypeName) X(GDALGetDescription) X(GDALGetFileList) X(CSLDestroy)   \
    X(GDALGetDriverByName) X(GDALGetGCPCount) X(GDALGetGeoTransform) X(GDALGetMaskBand) X(GDALGetMaskFlags)  \
    X(GDALGetMetadataItem) X(GDALGetProjectionRef) X(GDALGetRasterBand) X(GDALGetRasterColorInterpretation)  \
    X(GDALGetRasterCount) X(GDALGetRasterDataType) X(GDALGetRasterNoDataValue) X(GDALGetRasterOffset)        \
    X(GDALGetRasterScale) X(GDALGetRasterXSize) X(GDALGetRasterYSize) X(GDALIdentifyDriverEx) X(GDALOpenEx)  \
    X(GDALRasterIOEx) X(GDALSetColorEntry) X(GDALSetDescription) X(GDALSetGeoTransform)                      \
    X(GDALSetMetadataItem) X(GDALSetProjection) X(GDALSetRasterColorTable) X(GDALSetRasterNoDataValue)       \
    X(GDALSetRasterNoDataValueAsInt64) X(GDALSetRasterNoDataValueAsUInt64) X(OSRIsSameEx)                    \
    X(OSRNewSpatialReference) X(OSRRelease) X(VSICalloc) X(VSIStrdup) X(OSRSetAxisMappingStrategy)           \
    X(OCTNewCoordinateTransformation) X(OCTTransform) X(OCTDestroyCoordinateTransformation)
// clang-format on

#define JUML_GDAL_POINTER(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)

extern struct juml_gdal_functions {
    JUML_GDAL_FUNCTIONS(JUML_GDAL_POINTER)
} juml_gdal;

/* Loads GDAL for the sake of `path`, and keeps it quiet and local on this thread until the end of the block.
 * Like JUML_TRY, it returns from the calling function if it cannot. */
#define JUML_WITH_GDAL(path)                                                 \
    __attribute__((cleanup(juml_gdal_leave))) bool has_entered_gdal = false; \
    JUML_TRY(juml_gdal_enter(path, &has_entered_gdal))

juml_status juml_gdal_enter(const char *path, bool *has_entered);
void juml_gdal_leave(const bool *has_entered);

/* Declares a raster that is closed at the end of its block, unless it is NULL. */
#define JUML_RASTER __attribute__((cleanup(juml_gdal_close))) GDALDatasetH

void juml_gdal_close(const GDALDatasetH *raster);

/* NULL with a failure recorded. A `path` from the root cannot be taken for one of GDAL's connection strings.
 */
GDALDatasetH juml_gdal_open(const char *path, const char *name);

/* Fails with "cannot <verb> <name>" and GDAL's reason. */
juml_status juml_gdal_fail(const char *verb, const char *name);

/* A GDAL that has no signed bytes takes them for unsigned ones. */
GDALDataType juml_gdal_type_of(juml_type type);

/* False for complex numbers. */
bool juml_gdal_band_type(GDALRasterBandH band, juml_type *type);

/* The netCDF variable of a frame, for GDAL knows how to turn its grid mapping into a coordinate system. NULL
 * with a failure recorded. */
GDALDatasetH juml_gdal_open_origin(const juml_frame *frame);

#endif

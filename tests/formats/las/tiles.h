/* Small tiles for the tests in C. Those in Python compare with laspy. */
#ifndef JUML_TESTS_FORMATS_LAS_TILES_H
#define JUML_TESTS_FORMATS_LAS_TILES_H

#include "../file_checks.h"

#include "formats/las/bytes.h"
#include "formats/las/file.h"

#include <juml/files.h>

/* COLLECTIVE. Writes LAS 1.4 with a VLR and an EVLR. Point i has x = i / 4 and an intensity of i. */
static inline const char *make_tile(const char *name, int format, int64_t points)
{
    static const char wkt[] = "PROJCS[\"grid\",AUTHORITY[\"EPSG\",\"28992\"]]";
    const int64_t point_size = juml_las_shape_of(format, 0).extra;
    const int64_t start = LAS_LONGEST_HEADER + VLR_HEAD + sizeof wkt;
    const int64_t end = start + points * point_size;
    uint8_t *bytes = juml_allocate(end + EVLR_HEAD, 1);
    assert_non_null(bytes);
    juml_las_put_text(bytes, 4, "LASF");
    const int64_t fields[][3] = {
        {LAS_MAJOR, 1, 1},
        {LAS_MINOR, 1, 4},
        {LAS_HEADER_SIZE, 2, LAS_LONGEST_HEADER},
        {LAS_POINTS_START, 4, start},
        {LAS_VLR_COUNT, 4, 1},
        {LAS_FORMAT, 1, format},
        {LAS_POINT_SIZE, 2, point_size},
        {LAS_EVLR_START, 8, end},
        {LAS_EVLR_COUNT, 4, 1},
        {LAS_COUNT, 8, points},
        {LAS_LONGEST_HEADER + VLR_ID, 2, 2112},
        {LAS_LONGEST_HEADER + VLR_SIZE, 2, sizeof wkt},
    };
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        juml_las_put(bytes + fields[i][0], (size_t)fields[i][1], fields[i][2]);
    memcpy(bytes + LAS_SCALES, (const double[]){0.25, 0.25, 0.25}, 3 * sizeof(double));
    juml_las_put_text(bytes + LAS_LONGEST_HEADER + VLR_USER, 16, "LASF_Projection");
    memcpy(bytes + LAS_LONGEST_HEADER + VLR_HEAD, wkt, sizeof wkt);
    for (int64_t i = 0; i < points; i++) {
        uint8_t *point = bytes + start + i * point_size;
        for (int64_t place = 0; place < point_size; place++)
            point[place] = (uint8_t)(juml_random_bits(0, place, i) % 3);
        juml_las_put(point, 4, i);
        juml_las_put(point + 12, 2, i);
    }
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        write_file(juml_test_path(name), bytes, (size_t)(end + EVLR_HEAD));
    MPI_Barrier(MPI_COMM_WORLD);
    free(bytes);
    return juml_test_path(name);
}

static inline bool has_laszip(void)
{
    return juml_laz_require("the test") == JUML_OK;
}

/* COLLECTIVE. Copies a cloud with its intensity added again, as "echo". */
static inline juml_status copy_cloud(juml_context *context, const char *const *paths, int count,
                                     const char *to)
{
    juml_cloud *cloud = NULL;
    juml_dataset *values = NULL;
    juml_status status = juml_cloud_open(context, paths, count, &cloud);
    if (status == JUML_OK)
        status = juml_cloud_dataset(cloud, "intensity", NULL, &values);
    if (status == JUML_OK)
        status = juml_cloud_save(cloud, values, juml_test_path(to), "echo");
    juml_dataset_destroy(values);
    juml_cloud_destroy(cloud);
    return status;
}

#endif

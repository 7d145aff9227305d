/* Clouds through the library: shared reads, and writes that fail. */
#include "tiles.h"

enum { POINTS = 50 };

static void assert_counts_up(juml_dataset *intensity, int64_t tiles)
{
    uint16_t values[2 * POINTS];
    assert_int_equal(juml_dataset_rows(intensity), tiles * POINTS);
    juml_assert_ok(juml_dataset_read(intensity, 0, tiles * POINTS, values));
    for (int64_t i = 0; i < tiles * POINTS; i++)
        assert_int_equal(values[i], i % POINTS);
}

JUML_TEST(one_pass_serves_the_datasets_of_a_cloud)
{
    const char *paths[] = {make_tile("a.las", 0, POINTS), make_tile("b.las", 6, POINTS)};
    juml_cloud *cloud = NULL;
    juml_dataset *points = NULL, *intensity = NULL;
    juml_assert_ok(juml_cloud_open(context, paths, 2, &cloud));
    juml_assert_ok(juml_cloud_dataset(cloud, NULL, NULL, &points));
    juml_assert_ok(juml_cloud_dataset(cloud, "intensity", NULL, &intensity));
    juml_cloud_destroy(cloud);
    int64_t first = 0, rows = 0;
    juml_assert_ok(juml_dataset_share(points, &first, &rows));
    make_tile("a.las", 0, 0);
    make_tile("b.las", 0, 0);
    juml_assert_ok(juml_dataset_share(intensity, &first, &rows));
    assert_counts_up(intensity, 2);
    juml_dataset_destroy(points);
    juml_dataset_destroy(intensity);
}

JUML_TEST(a_tile_that_changes_is_noticed)
{
    juml_dataset *points = NULL;
    int64_t rows = 0;
    juml_assert_ok(juml_dataset_open(context, make_tile("a.las", 0, POINTS), NULL, &points));
    make_tile("a.las", 0, POINTS + 1);
    juml_assert_fails(juml_dataset_count(points, &rows), JUML_ERROR_FILE, "has changed since it was opened");
    juml_dataset_destroy(points);
}

static void assert_only_tiles_in(const char *pattern, size_t count)
{
    glob_t found;
    (void)glob(juml_test_path(pattern), 0, NULL, &found);
    assert_int_equal(found.gl_pathc, count);
    globfree(&found);
    assert_no_drafts();
}

JUML_TEST(a_full_disk_leaves_every_old_tile)
{
    const char *old[] = {make_tile("a.las", 0, 1), make_tile("b.las", 0, 1)};
    juml_assert_ok(copy_cloud(context, old, 2, "out"));
    const contents before = read_file(juml_test_path("out/a.las"));
    const char *paths[] = {make_tile("a.las", 0, POINTS), make_tile("b.las", 0, 5000)};
    const rlim_t usual = limit_file_size(20000);
    juml_assert_fails(copy_cloud(context, paths, 2, "out"), JUML_ERROR_FILE, "out/b.las: File too large");
    juml_assert_fails(copy_cloud(context, paths, 2, "new"), JUML_ERROR_FILE, "File too large");
    juml_assert_fails(copy_cloud(context, paths + 1, 1, "out/a.las"), JUML_ERROR_FILE, "File too large");
    limit_file_size(1000); /* LASzip's file in memory is under this limit too */
    assert_int_equal(copy_cloud(context, paths + 1, 1, "new.laz"), JUML_ERROR_FILE);
    limit_file_size(usual);
    assert_file_holds(juml_test_path("out/a.las"), before);
    assert_only_tiles_in("out/*", 2);
    assert_only_tiles_in("new*", 0);
    free(before.bytes);
}

static juml_status copy_and_draw(juml_context *context, const char *const *paths, const char *folder)
{
    JUML_TRY(copy_cloud(context, paths, 2, folder));
    juml_dataset *points = NULL, *labels = NULL;
    juml_status status = juml_dataset_open(context, paths[0], "x,return_number", &points);
    if (status == JUML_OK)
        status = juml_dataset_open(context, paths[0], "intensity", &labels);
    if (status == JUML_OK)
        status = juml_picture_save(points, labels, juml_test_path("top.png"));
    juml_dataset_destroy(points);
    juml_dataset_destroy(labels);
    return status;
}

/* The first rank makes the drafts, and the last one writes points. */
JUML_TEST(an_allocation_that_fails_on_one_rank_stops_all)
{
    const char *paths[] = {make_tile("a.las", 0, POINTS), make_tile("b.las", 6, POINTS)};
    const char *folder = has_laszip() ? "out.laz" : "out.las";
    const int ranks = juml_context_ranks(context);
    const bool is_culprit = juml_context_rank(context) == (ranks % 2 ? ranks - 1 : 0);
    for (int n = 1, struck = true; struck; n += ranks > 3 ? 9 : 1) {
        juml_inject_fault(JUML_FAULT_ALLOCATION, is_culprit ? n : 0);
        const juml_status status = copy_and_draw(context, paths, folder);
        struck = juml_inject_fault(JUML_FAULT_ALLOCATION, 0) == 0 && is_culprit;
        MPI_Allreduce(MPI_IN_PLACE, &struck, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
        assert_int_equal(status, struck ? JUML_ERROR_MEMORY : JUML_OK);
        assert_only_tiles_in("out.*/*.part", 0);
    }
    juml_dataset *echo = NULL;
    juml_assert_ok(juml_dataset_open(context, juml_test_path(folder), "echo", &echo));
    assert_counts_up(echo, 2);
    juml_dataset_destroy(echo);
}

/* Finds the tiles of a cloud, and checks that they belong together. */
#include "formats/las/cloud.h"

#include "base/hash.h"
#include "base/memory.h"
#include "formats/las/projection.h"
#include "formats/paths.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>

/* --- Listing --- */

static int is_tile(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && juml_has_ending(entry->d_name, juml_las_format.endings);
}

/* The order of the points must not depend on the locale. */
static int in_byte_order(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static juml_status list_folder(const char *folder, juml_names *paths)
{
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_tile, in_byte_order);
    if (count < 0)
        return juml_fail(JUML_ERROR_FILE, "cannot open %s: %s", folder, strerror(errno));
    juml_status status = JUML_OK;
    if (count == 0)
        status =
            juml_fail(JUML_ERROR_FILE, "cannot open %s: it is a folder with no LAS or LAZ files", folder);
    const char *slash = juml_has_ending(folder, "/") ? "" : "/";
    char *path = NULL;
    for (int i = 0; i < count; i++) {
        if (status == JUML_OK)
            status = juml_format(&path, "%s%s%s", folder, slash, entries[i]->d_name);
        if (status == JUML_OK)
            status = juml_names_add(paths, path);
        free(entries[i]);
    }
    free(path);
    free(entries);
    return status;
}

static juml_status list_tiles(juml_cloud *cloud, const char *const *paths, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        if (!paths[i])
            return juml_fail(JUML_ERROR_ARGUMENT, "path %" PRId64 " of the cloud is NULL", i);
        const bool is_folder = juml_is_folder(paths[i]);
        cloud->is_tiled |= is_folder || count > 1;
        JUML_TRY(is_folder ? list_folder(paths[i], &cloud->paths) : juml_names_add(&cloud->paths, paths[i]));
    }
    JUML_TRY(count == 1   ? juml_format(&cloud->name, "%s", paths[0])
             : count == 2 ? juml_format(&cloud->name, "%s with %s", paths[0], paths[1])
                          : juml_format(&cloud->name, "%s with %" PRId64 " more", paths[0], count - 1));
    return juml_comm_require_same(&cloud->context->comm, juml_names_hash(cloud->is_tiled, &cloud->paths),
                                  "the files of the cloud");
}

/* --- Surveying --- */

typedef struct facts {
    int64_t points;
    juml_las_projection projection;
} facts;

static juml_status survey_tile(const char *path, facts *found)
{
    juml_las_file file;
    juml_status status = juml_las_open(path, &file);
    if (status == JUML_OK)
        status = juml_las_read_projection(&file, &found->projection);
    found->points = file.points;
    juml_las_close(&file);
    return status;
}

/* Each rank opens its share of the tiles, and leaves the others' facts zero. */
static juml_status survey(juml_cloud *cloud, facts *all)
{
    const juml_comm *comm = &cloud->context->comm;
    const int64_t tiles = cloud->paths.count;
    for (int64_t i = juml_las_first_tile(cloud, comm->rank); i < juml_las_first_tile(cloud, comm->rank + 1);
         i++)
        JUML_TRY(survey_tile(cloud->paths.items[i], &all[i]));
    JUML_TRY(juml_comm_allreduce(comm, all, tiles * (int64_t)sizeof *all, MPI_BYTE, MPI_BOR));
    JUML_TRY(JUML_NEW(cloud->firsts, tiles + 1));
    for (int64_t i = 0; i < tiles; i++)
        cloud->firsts[i + 1] = juml_min(cloud->firsts[i] + all[i].points, INT64_MAX / 4);
    return JUML_OK;
}

static juml_status compare_codes(const juml_cloud *cloud, const facts *all, int kind)
{
    int64_t first = 0;
    for (int64_t i = 1; i < cloud->paths.count; i++) {
        const int64_t expected = all[first].projection.codes[kind];
        const int64_t found = all[i].projection.codes[kind];
        if (expected && found && found != expected)
            return juml_fail(JUML_ERROR_DATA,
                             "%s is in EPSG:%" PRId64 " but %s in EPSG:%" PRId64
                             ", so they are not one cloud; reproject one of them",
                             cloud->paths.items[first], expected, cloud->paths.items[i], found);
        first = expected ? first : i;
    }
    return JUML_OK;
}

/* One system has many spellings, so only its code can prove a difference. */
static juml_status compare_projections(const juml_cloud *cloud, const facts *all)
{
    JUML_TRY(compare_codes(cloud, all, 0));
    JUML_TRY(compare_codes(cloud, all, 1));
    const juml_las_projection *first = &all[0].projection;
    for (int64_t i = 1; i < cloud->paths.count; i++) {
        const juml_las_projection *other = &all[i].projection;
        if (other->hash != first->hash && !(other->codes[0] && first->codes[0])) {
            juml_warn(cloud->context,
                      "%s and %s describe their projections differently; their coordinates are taken as they "
                      "are",
                      cloud->paths.items[0], cloud->paths.items[i]);
            break;
        }
    }
    return JUML_OK;
}

/* --- The cloud --- */

juml_status juml_las_open_cloud(juml_context *context, const char *const *paths, int64_t count,
                                juml_cloud **cloud)
{
    JUML_TRY(JUML_NEW(*cloud, 1));
    **cloud = (juml_cloud){.references = 1, .context = context};
    JUML_TRY(list_tiles(*cloud, paths, count));
    facts *all = NULL;
    JUML_TRY(JUML_NEW(all, (*cloud)->paths.count));
    juml_status status = survey(*cloud, all);
    if (status == JUML_OK)
        status = compare_projections(*cloud, all);
    free(all);
    return status;
}

juml_status juml_cloud_open(juml_context *context, const char *const *paths, int64_t count,
                            juml_cloud **cloud)
{
    if (cloud)
        *cloud = NULL;
    if (!context || !paths || !cloud)
        return juml_context_agree(context, juml_null_argument(__func__));
    if (count < 1)
        return juml_context_agree(context, juml_fail(JUML_ERROR_ARGUMENT, "a cloud needs at least one path"));
    const juml_phase previous = juml_context_enter(context, JUML_PHASE_READ);
    const juml_status status = juml_context_agree(context, juml_las_open_cloud(context, paths, count, cloud));
    juml_context_enter(context, previous);
    if (status != JUML_OK) {
        juml_cloud_destroy(*cloud);
        *cloud = NULL;
    }
    return status;
}

void juml_cloud_destroy(juml_cloud *cloud)
{
    if (!cloud || --cloud->references > 0)
        return;
    juml_names_clear(&cloud->paths);
    free(cloud->firsts);
    free(cloud->name);
    free(cloud);
}

juml_status juml_las_open_tile(const juml_cloud *cloud, int64_t tile, juml_las_file *file)
{
    JUML_TRY(juml_las_open(cloud->paths.items[tile], file));
    if (file->points != cloud->firsts[tile + 1] - cloud->firsts[tile])
        return juml_fail(JUML_ERROR_FILE, "%s has changed since it was opened", file->path);
    return JUML_OK;
}

/* --- Failures on threads --- */

void juml_las_note(juml_las_failure *failure, int64_t step, juml_status status)
{
    if (status == JUML_OK)
        return;
#pragma omp critical(juml_las_note)
    if (failure->error.status == JUML_OK || step < failure->step)
        *failure = (juml_las_failure){step, *juml_thread_error()};
}

juml_status juml_las_raise(const juml_las_failure *failure)
{
    const juml_error *error = &failure->error;
    return error->status == JUML_OK ? JUML_OK : juml_fail(error->status, "%s", error->message);
}

#include "formats/las/destination.h"

#include "base/hash.h"
#include "base/memory.h"
#include "formats/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static juml_status cannot_write(const char *path, int error)
{
    return juml_fail(JUML_ERROR_FILE, "cannot write %s: %s", path,
                     error == ENOENT ? "its folder does not exist" : strerror(error));
}

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Without slashes at its end. */
static int length_of(const char *folder)
{
    size_t length = strlen(folder);
    while (length > 1 && folder[length - 1] == '/')
        length--;
    return (int)length;
}

/* --- Naming --- */

/* A folder that is named like a file gives its tiles that ending. */
static juml_status name_copy(const juml_las_destination *self, const char *tile, char **target)
{
    const char *endings = juml_las_format.endings;
    const int folder = length_of(self->path);
    const int size = (int)strlen(".las");
    JUML_TRY(juml_format(target, "%.*s", folder, self->path));
    const char *name = last_part(tile);
    const int stem = (int)strlen(name) - (juml_has_ending(name, endings) ? size : 0);
    const char *ending = juml_has_ending(*target, endings) ? self->path + folder - size
                         : name[stem]                      ? name + stem
                                                           : ".las";
    return juml_format(target, "%s/%.*s%.*s", *target, stem, name, size, ending);
}

static juml_status name_copies(juml_las_destination *self)
{
    const juml_names *tiles = &self->cloud->paths;
    juml_names sorted = {0};
    char *target = NULL;
    juml_status status = JUML_OK;
    for (int64_t i = 0; i < tiles->count && status == JUML_OK; i++) {
        status = name_copy(self, tiles->items[i], &target);
        if (status == JUML_OK)
            status = juml_names_insert(&sorted, target);
        if (status == JUML_OK && sorted.count == i)
            status =
                juml_fail(JUML_ERROR_ARGUMENT, "%s and %s would both be written as %s; rename one",
                          tiles->items[juml_names_find(&self->targets, target)], tiles->items[i], target);
        if (status == JUML_OK)
            status = juml_names_add(&self->targets, target);
    }
    free(target);
    juml_names_clear(&sorted);
    return status;
}

bool juml_las_destination_compresses(const juml_las_destination *self, int64_t tile)
{
    return juml_has_ending(self->targets.items[tile], ".laz");
}

/* --- Checking, on rank 0 --- */

typedef struct node {
    uint64_t device, number;
} node;

static int compare_nodes(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(node));
}

static juml_status check_target(const char *target, const node *tiles, int64_t count, bool *replaces)
{
    struct stat old;
    if (stat(target, &old) != 0)
        return errno == ENOENT ? JUML_OK : cannot_write(target, errno);
    if (bsearch(&(node){old.st_dev, old.st_ino}, tiles, (size_t)count, sizeof *tiles, compare_nodes))
        return juml_fail(JUML_ERROR_ARGUMENT, "writing %s would change an input; choose another place",
                         target);
    if (!S_ISREG(old.st_mode))
        return juml_fail(JUML_ERROR_FILE, "cannot write %s: it is not a regular file", target);
    *replaces = true;
    return access(target, W_OK) == 0 ? JUML_OK : cannot_write(target, errno);
}

static juml_status check_targets(const juml_las_destination *self, bool *replaces)
{
    const juml_names *paths = &self->cloud->paths;
    if (self->is_folder && !juml_is_folder(self->path) && access(self->path, F_OK) == 0)
        return juml_fail(JUML_ERROR_FILE, "cannot write the tiles into %s: it is not a folder", self->path);
    node *tiles = NULL;
    JUML_TRY(JUML_NEW(tiles, paths->count));
    struct stat facts;
    for (int64_t i = 0; i < paths->count; i++)
        if (stat(paths->items[i], &facts) == 0)
            tiles[i] = (node){facts.st_dev, facts.st_ino};
    qsort(tiles, (size_t)paths->count, sizeof *tiles, compare_nodes);
    juml_status status = JUML_OK;
    for (int64_t i = 0; i < paths->count && status == JUML_OK; i++)
        status = check_target(self->targets.items[i], tiles, paths->count, replaces);
    free(tiles);
    return status;
}

/* --- The folder of drafts --- */

static juml_status draft_path(const juml_las_destination *self, int64_t tile, char path[PATH_MAX])
{
    const char *target = self->targets.items[tile];
    return snprintf(path, PATH_MAX, "%s/%s", self->drafts, last_part(target)) < PATH_MAX
               ? JUML_OK
               : cannot_write(target, ENAMETOOLONG);
}

/* It lies inside a folder that exists, since that may be a file system of its own. */
static juml_status make_folder(juml_las_destination *self)
{
    const char *inside = juml_is_folder(self->path) ? "/tiles" : "";
    char path[PATH_MAX];
    for (int attempt = 0;; attempt++) {
        if (snprintf(path, sizeof path, "%.*s%s.%d-%d.part", length_of(self->path), self->path, inside,
                     (int)getpid(), attempt) >= PATH_MAX)
            return cannot_write(self->path, ENAMETOOLONG);
        if (mkdir(path, 0777) == 0)
            break;
        if (errno != EEXIST)
            return cannot_write(self->path, errno);
    }
    memcpy(self->drafts, path, sizeof path);
    return JUML_OK;
}

/* An existing target lends its draft its permissions. */
static juml_status make_drafts(juml_las_destination *self)
{
    JUML_TRY(make_folder(self));
    for (int64_t i = 0; i < self->targets.count; i++) {
        char path[PATH_MAX];
        struct stat old;
        JUML_TRY(draft_path(self, i, path));
        const int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor < 0)
            return cannot_write(self->targets.items[i], errno);
        if (stat(self->targets.items[i], &old) == 0)
            (void)fchmod(descriptor, old.st_mode & 0777);
        close(descriptor);
    }
    return JUML_OK;
}

static juml_status move_drafts(const juml_las_destination *self)
{
    if (!juml_is_folder(self->path))
        return rename(self->drafts, self->path) == 0 ? JUML_OK : cannot_write(self->path, errno);
    for (int64_t i = 0; i < self->targets.count; i++) {
        char path[PATH_MAX];
        JUML_TRY(draft_path(self, i, path));
        if (rename(path, self->targets.items[i]) != 0)
            return cannot_write(self->targets.items[i], errno);
    }
    (void)rmdir(self->drafts);
    return JUML_OK;
}

/* The others wait, since a launcher kills rank 0 as soon as one of them exits with the failure. */
static void discard_drafts(juml_las_destination *self)
{
    const juml_comm *comm = &self->cloud->context->comm;
    if (comm->rank == 0 && *self->drafts) {
        const int folder = open(self->drafts, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        for (int64_t i = 0; folder >= 0 && i < self->targets.count; i++)
            (void)unlinkat(folder, last_part(self->targets.items[i]), 0);
        if (folder >= 0)
            close(folder);
        (void)rmdir(self->drafts);
    }
    *self->drafts = '\0';
    MPI_Barrier(comm->mpi);
}

static juml_status try_folder(juml_las_destination *self)
{
    const juml_comm *comm = &self->cloud->context->comm;
    juml_status status = comm->rank == 0 ? make_folder(self) : JUML_OK;
    if (status == JUML_OK)
        status = juml_comm_broadcast(comm, self->drafts, sizeof self->drafts, 0);
    if (status == JUML_OK && !juml_is_folder(self->drafts))
        status =
            juml_fail(JUML_ERROR_FILE, "cannot write %s: its folder is not shared by all ranks", self->path);
    status = juml_comm_agree(comm, status);
    discard_drafts(self);
    return status;
}

/* --- Either kind --- */

juml_status juml_las_destination_choose(const juml_cloud *cloud, const char *path, juml_las_destination *self,
                                        bool *replaces)
{
    const juml_comm *comm = &cloud->context->comm;
    *self = (juml_las_destination){.cloud = cloud, .path = path, .draft.descriptor = -1, .tile = -1};
    self->is_folder = cloud->is_tiled || juml_has_ending(path, "/") || juml_is_folder(path);
    JUML_TRY(juml_comm_require_same(comm, juml_hash_text(self->is_folder, path), "the file to write"));
    if (!*path || (!self->is_folder && !juml_has_ending(path, juml_las_format.endings)))
        return juml_fail(JUML_ERROR_ARGUMENT, "cannot write a cloud as '%s'; end the name in .las, .laz or /",
                         path);
    JUML_TRY(self->is_folder ? name_copies(self) : juml_names_add(&self->targets, path));
    *replaces = false;
    if (comm->rank == 0)
        JUML_TRY(check_targets(self, replaces));
    JUML_TRY(juml_comm_broadcast(comm, replaces, sizeof *replaces, 0));
    return self->is_folder ? try_folder(self) : juml_draft_check(comm, path, replaces);
}

juml_status juml_las_destination_begin(juml_las_destination *self)
{
    const juml_comm *comm = &self->cloud->context->comm;
    JUML_TRY(juml_comm_agree(comm, JUML_OK));
    self->has_begun = true;
    if (!self->is_folder)
        return juml_draft_begin(comm, self->path, &self->draft);
    if (comm->rank == 0)
        JUML_TRY(make_drafts(self));
    return juml_comm_broadcast(comm, self->drafts, sizeof self->drafts, 0);
}

juml_status juml_las_destination_turn_to(juml_las_destination *self, int64_t tile)
{
    if (!self->is_folder || tile == self->tile)
        return JUML_OK;
    JUML_TRY(juml_draft_close(&self->draft, JUML_OK));
    self->tile = tile;
    self->draft.name = self->targets.items[tile];
    return draft_path(self, tile, self->draft.path);
}

static juml_status end_folder(juml_las_destination *self, juml_status status)
{
    const juml_comm *comm = &self->cloud->context->comm;
    status = juml_comm_agree(comm, juml_draft_close(&self->draft, status));
    status = juml_comm_agree(comm, comm->rank == 0 && status == JUML_OK ? move_drafts(self) : status);
    if (status != JUML_OK)
        discard_drafts(self);
    return status;
}

juml_status juml_las_destination_end(juml_las_destination *self, juml_status status)
{
    const juml_comm *comm = &self->cloud->context->comm;
    if (!self->has_begun)
        status = juml_comm_agree(comm, status);
    else
        status = self->is_folder ? end_folder(self, status) : juml_draft_end(comm, &self->draft, status);
    juml_names_clear(&self->targets);
    return status;
}

#include "job/clouds.h"

#include "pool.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

static bool is_named_like_a_tile(const char *path)
{
    return has_ending(path, ".las") || has_ending(path, ".laz");
}

juml_status clouds_open(job *self, int count)
{
    const char **paths = NULL;
    JUML_TRY(POOL_NEW(paths, count));
    for (int i = 0; i < count; i++) {
        paths[i] = self->inputs->parts[i].address.path;
        if (!is_named_like_a_tile(paths[i]) && !is_folder(paths[i]))
            return JUML_OK;
    }
    self->cloud_paths = count;
    return juml_cloud_open(self->context, paths, count, &self->cloud);
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool clouds_hold(const job *self, const input *list)
{
    bool holds = self->cloud && list->count == self->cloud_paths;
    for (int i = 0; holds && i < list->count; i++)
        holds = same_text(list->parts[i].address.path, self->inputs->parts[i].address.path) &&
                same_text(list->parts[i].address.names, list->parts[0].address.names);
    return holds;
}

/* For several tiles, a name without any ending is a folder to make. */
bool clouds_take(const job *self, const char *path)
{
    if (!self->cloud)
        return false;
    const bool is_tiled = self->cloud_paths > 1 || is_folder(self->inputs->parts[0].address.path);
    return is_named_like_a_tile(path) || has_ending(path, "/") || is_folder(path) ||
           (is_tiled && !strchr(path + folder_length(path), '.'));
}

bool is_tile_of(const char *folder, const char *path)
{
    char inside[PATH_MAX];
    return is_named_like_a_tile(path) &&
           snprintf(inside, sizeof inside, "%s/%s", folder, path + folder_length(path)) < PATH_MAX &&
           same_file(inside, path);
}

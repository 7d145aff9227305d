/* The inside of a cloud: its tiles, which are files whose points follow one another.
 *
 * All ranks know the tiles' paths and sizes. A file is open only while a thread works on it, so a cloud may
 * have any number of them. */
#ifndef JUML_FORMATS_LAS_CLOUD_H
#define JUML_FORMATS_LAS_CLOUD_H

#include "base/error.h"
#include "base/integers.h"
#include "formats/format.h"
#include "formats/las/file.h"

struct juml_cloud {
    int references; /* its datasets have one each until they are read */
    juml_context *context;
    char *name;
    bool is_tiled; /* it was named by a folder, or by several paths */
    juml_names paths;
    int64_t *firsts;                /* each tile's first point, and then the count of all */
    struct juml_las_choice *unread; /* a list; see read.c */
};

/* COLLECTIVE. The caller destroys the cloud, also after a failure. */
juml_status juml_las_open_cloud(juml_context *context, const char *const *paths, int64_t count,
                                juml_cloud **cloud);

/* COLLECTIVE. A lazy source of attributes. The caller releases it, also after a failure. */
juml_status juml_las_source(juml_cloud *cloud, const juml_names *names, const juml_open_options *options,
                            juml_source **source);

/* Opens a tile, and fails if it is no longer as the cloud found it. The caller closes it in any case. */
juml_status juml_las_open_tile(const juml_cloud *cloud, int64_t tile, juml_las_file *file);

/* Where the tiles start that a rank looks at when each must be looked at once. */
static inline int64_t juml_las_first_tile(const juml_cloud *cloud, int rank)
{
    return juml_cut(cloud->paths.count, cloud->context->comm.size, rank);
}

/* The last of `count` running totals that is at most `value`. */
static inline int64_t juml_las_locate(const int64_t *totals, int64_t count, int64_t value)
{
    int64_t low = 0;
    for (int64_t high = count; high - low > 1;) {
        const int64_t middle = (low + high) / 2;
        *(totals[middle] <= value ? &low : &high) = middle;
    }
    return low;
}

/* The earliest failure among the numbered steps of a parallel loop. */
typedef struct juml_las_failure {
    int64_t step;
    juml_error error;
} juml_las_failure;

void juml_las_note(juml_las_failure *failure, int64_t step, juml_status status);

/* Makes it the calling thread's, if there was one. */
juml_status juml_las_raise(const juml_las_failure *failure);

#endif

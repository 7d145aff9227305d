/* count_neighbours() on a device.
 *
 * The targets go there one part at a time, each a subtree that fits the workspace. If they are the queries
 * too, a part's own points are counted where they lie. Any other queries that are in reach of the part, and
 * still in need, are gathered and sent in chunks. So a large tree costs little more than one copy of it. */
#include "backend/gpu/gpu.h"

#include "base/integers.h"
#include "base/memory.h"

#include <stddef.h>

_Static_assert(sizeof(gpu_node) == sizeof(juml_node) &&
                   offsetof(gpu_node, count) == offsetof(juml_node, count) &&
                   offsetof(gpu_node, size) == offsetof(juml_node, size),
               "nodes go to the device as they are");

/* A chunk of so many fills any GPU several times over. */
enum { MOST_QUERIES = 1 << 20, WORD = 8 };

typedef struct census {
    juml_gpu *gpu;
    const juml_counting *counting;
    gpu_job job;
    int64_t part_room, chunk; /* in bytes, and in queries */
    int32_t part;             /* its root */
    bool is_uploaded;

    /* The gathered queries, in the staging memory. */
    int64_t gathered;
    int64_t *points, *needs;
    double *values; /* [columns][chunk] */
} census;

/* --- The workspace: the needs of a chunk | its values | a part --- */

static int64_t bytes_of_part(const juml_tree *tree, int32_t root)
{
    const int64_t width = tree->masses ? 1 : 0;
    const juml_node *node = &tree->nodes[root];
    return node->count * (tree->columns + width) * WORD +
           node->size * ((2 * tree->columns + width) * WORD + (int64_t)sizeof(juml_node));
}

/* The root of the first part from `node` on. A leaf is a part even if it does not fit. */
static int32_t next_part(const census *self, int32_t node)
{
    const juml_tree *tree = self->counting->targets;
    while (node < tree->node_count && tree->nodes[node].size > 1 &&
           bytes_of_part(tree, node) > self->part_room)
        node++;
    return node;
}

/* Divides the room that there is now, and gives the bytes that are then needed. */
static int64_t plan(census *self)
{
    const juml_tree *tree = self->counting->targets;
    const int64_t room = juml_gpu_chunk_room(self->gpu, 0);
    const int64_t per_query = (tree->columns + 1) * WORD;
    const int64_t most = juml_min(self->counting->queries->points, MOST_QUERIES);
    self->chunk = juml_max(juml_min(room / 4 / per_query, most), 1);
    self->part_room = room - self->chunk * per_query;
    self->job.out = 0;
    self->job.queries = self->chunk * WORD;
    self->job.points = self->chunk * per_query;
    int64_t largest = 0;
    for (int32_t node = 0; (node = next_part(self, node)) < tree->node_count; node += tree->nodes[node].size)
        largest = juml_max(largest, bytes_of_part(tree, node));
    return self->job.points + largest;
}

/* Where other programs hold memory, the parts shrink, and when they shrink no more a mirror goes. */
static juml_status make_room(census *self)
{
    for (;;) {
        const int64_t bytes = plan(self);
        const juml_status status = juml_gpu_reserve(self->gpu, bytes);
        if (status != JUML_ERROR_MEMORY)
            return status;
        if (plan(self) < bytes)
            continue;
        if (juml_gpu_mirrored(self->gpu) == 0)
            return status;
        JUML_TRY(juml_gpu_evict(self->gpu));
    }
}

static juml_status make_staging(census *self)
{
    juml_gpu *gpu = self->gpu;
    JUML_TRY(
        juml_reserve(&gpu->staging, &gpu->staging_bytes, self->chunk * (self->job.columns + 2) * WORD, 1));
    self->points = (int64_t *)gpu->staging;
    self->needs = self->points + self->chunk;
    self->values = (double *)(self->needs + self->chunk);
    return JUML_OK;
}

/* Copies to offset `*at`, and moves that past the copy. */
static juml_status upload(const census *self, int64_t *at, const void *from, int64_t bytes)
{
    *at += bytes;
    return self->gpu->runtime->upload(self->gpu->queue, self->gpu->work, *at - bytes, from, bytes);
}

static juml_status upload_columns(const census *self, int64_t *at, const double *values, int64_t stride,
                                  int64_t count)
{
    for (int64_t c = 0; c < self->job.columns; c++)
        JUML_TRY(upload(self, at, values + c * stride, count * WORD));
    return JUML_OK;
}

/* The nodes go last, since only they are not whole words. */
static juml_status upload_part(census *self)
{
    const juml_tree *tree = self->counting->targets;
    const juml_node *root = &tree->nodes[self->part];
    const int64_t points = root->count, nodes = root->size;
    gpu_job *job = &self->job;
    job->first = root->first;
    job->stride = root->count;
    job->count = root->size;
    int64_t at = job->points;
    JUML_TRY(upload_columns(self, &at, tree->values + root->first, tree->stride, points));
    job->boxes = at;
    JUML_TRY(upload(self, &at, juml_box_of(tree, self->part), nodes * 2 * tree->columns * WORD));
    if (tree->masses) {
        job->masses = at;
        JUML_TRY(upload(self, &at, tree->masses + root->first, points * WORD));
        job->node_masses = at;
        JUML_TRY(upload(self, &at, tree->node_masses + self->part, nodes * WORD));
    }
    job->nodes = at;
    self->is_uploaded = true;
    return upload(self, &at, root, nodes * (int64_t)sizeof *root);
}

/* --- Counting --- */

/* `own` is as in the job. Queries differ much in their work, so the device deals out the blocks itself. */
static juml_status count_chunk(census *self, int64_t own, int64_t *needs, int64_t count)
{
    const juml_gpu *gpu = self->gpu;
    if (!self->is_uploaded)
        JUML_TRY(upload_part(self));
    self->job.own = (int32_t)own;
    self->job.rows = (int32_t)count;
    JUML_TRY(upload(self, &(int64_t){self->job.out}, needs, count * WORD));
    void *const buffers[GPU_BUFFERS] = {gpu->work, gpu->work, gpu->work, gpu->work, gpu->work};
    JUML_TRY(gpu->runtime->launch(gpu->queue, GPU_seek_neighbours, (int)juml_divide_up(count, THREADS),
                                  &self->job, buffers));
    return gpu->runtime->download(gpu->queue, gpu->work, self->job.out, needs, count * WORD);
}

static juml_status count_own(census *self, const juml_node *root)
{
    int64_t *needs = self->counting->needs + root->first;
    for (int64_t done = 0; done < root->count; done += self->chunk)
        JUML_TRY(count_chunk(self, done, needs + done, juml_min(root->count - done, self->chunk)));
    return JUML_OK;
}

static juml_status count_gathered(census *self)
{
    const int64_t count = self->gathered;
    self->gathered = 0;
    JUML_TRY(upload_columns(self, &(int64_t){self->job.queries}, self->values, self->chunk, count));
    JUML_TRY(count_chunk(self, -1, self->needs, count));
    for (int64_t i = 0; i < count; i++)
        self->counting->needs[self->points[i]] = self->needs[i];
    return JUML_OK;
}

static juml_status gather(census *self, const juml_node *leaf)
{
    const juml_tree *queries = self->counting->queries;
    for (int64_t point = leaf->first; point < leaf->first + leaf->count; point++) {
        if (self->counting->needs[point] == 0)
            continue;
        const int64_t place = self->gathered++;
        self->points[place] = point;
        self->needs[place] = self->counting->needs[point];
        for (int64_t c = 0; c < queries->columns; c++)
            self->values[c * self->chunk + place] = queries->values[c * queries->stride + point];
        if (self->gathered == self->chunk)
            JUML_TRY(count_gathered(self));
    }
    return JUML_OK;
}

static juml_status count_in_part(census *self)
{
    const juml_tree *queries = self->counting->queries, *targets = self->counting->targets;
    const juml_reach reach = self->counting->reach;
    const double *box = juml_box_of(targets, self->part);
    self->is_uploaded = false;
    for (int32_t at = 0; at < queries->node_count;) {
        const juml_node *node = &queries->nodes[at];
        const bool is_part = queries == targets && at == self->part;
        const bool is_far =
            juml_box_gap(juml_box_of(queries, at), box, queries->columns, reach.scale) > reach.bound;
        if (is_part)
            JUML_TRY(count_own(self, node));
        else if (!is_far && node->size == 1)
            JUML_TRY(gather(self, node));
        at += is_part || is_far ? node->size : 1;
    }
    return self->gathered > 0 ? count_gathered(self) : JUML_OK;
}

static juml_status count(census *self)
{
    const juml_tree *targets = self->counting->targets;
    JUML_TRY(make_room(self));
    JUML_TRY(make_staging(self));
    for (int32_t node = 0; (node = next_part(self, node)) < targets->node_count;
         node += targets->nodes[node].size) {
        self->part = node;
        JUML_TRY(count_in_part(self));
    }
    return JUML_OK;
}

juml_status juml_gpu_count_neighbours(juml_device *device, juml_counting *job)
{
    census self = {.gpu = (juml_gpu *)device,
                   .counting = job,
                   .job = {.masses = -1,
                           .node_masses = -1,
                           .scale = job->reach.scale,
                           .bound = job->reach.bound,
                           .columns = (int32_t)job->targets->columns}};
    JUML_TRY(juml_gpu_check(self.gpu));
    if (job->queries->points == 0 || job->targets->points == 0)
        return JUML_OK;
    return juml_gpu_note(self.gpu, count(&self));
}

/* Saves a cloud with one more value for each point.
 *
 * Every tile is cut into chunks whose size does not depend on the ranks. In each round the threads of all
 * ranks make a few chunks each, the ranks share the lengths, and each writes its own. What surrounds the
 * points is written last, when all the lengths are known. */
#include "formats/las/copy.h"
#include "formats/las/destination.h"

#include "base/hash.h"
#include "base/memory.h"

#include <inttypes.h>
#include <omp.h>

enum { CHUNKS_PER_THREAD = 4 };

typedef struct chunk {
    uint8_t *bytes;
    int64_t size;
    int64_t origin; /* where its tile's first chunk goes */
} chunk;

/* A thread keeps its last tile open, since its next chunk is likely to be there too. */
typedef struct worker {
    juml_las_copy copy;
    int64_t tile;
} worker;

typedef struct writer {
    const juml_cloud *cloud;
    juml_las_dimension added;
    juml_source *source; /* of its values; NULL if there is none */
    juml_las_destination destination;

    int64_t *first_chunks; /* of each tile, and then the count of all */
    int64_t *totals;       /* running totals of the chunks' bytes */
    int64_t *turns;        /* running totals over the ranks of a round's chunks */
    worker *workers;
    chunk *chunks; /* this rank's in a round */
    char *values;  /* of their points */
} writer;

/* --- Tiles and chunks --- */

static juml_status open_copy(const writer *self, int64_t tile, juml_las_copy *copy)
{
    const bool compress = juml_las_destination_compresses(&self->destination, tile);
    juml_las_close_copy(copy);
    JUML_TRY(juml_las_open_tile(self->cloud, tile, &copy->file));
    if (compress)
        JUML_TRY(juml_laz_require(self->destination.targets.items[tile]));
    return juml_las_plan_copy(copy, &self->added, compress);
}

static int64_t tile_of(const writer *self, int64_t number)
{
    return juml_las_locate(self->first_chunks, self->cloud->paths.count + 1, number);
}

/* Past the last chunk, it is the count of the points. */
static int64_t first_point(const writer *self, int64_t number)
{
    const int64_t tile = tile_of(self, number);
    return self->cloud->firsts[tile] + (number - self->first_chunks[tile]) * LAZ_CHUNK;
}

static int64_t value_size(const writer *self)
{
    return self->source ? juml_source_row_size(self->source) : 0;
}

/* Spreads points out in place, from the last, and puts a value after each. */
static void widen(uint8_t *points, int64_t size, const char *values, int64_t added, int64_t count)
{
    for (int64_t i = count - 1; added > 0 && i >= 0; i--) {
        memmove(points + i * (size + added), points + i * size, (size_t)size);
        memcpy(points + i * (size + added) + size, values + i * added, (size_t)added);
    }
}

static juml_status make_chunk(const writer *self, int64_t number, const char *values, worker *hand,
                              chunk *made)
{
    const int64_t tile = tile_of(self, number);
    const int64_t first = first_point(self, number);
    const int64_t count = first_point(self, number + 1) - first;
    juml_las_copy *copy = &hand->copy;
    if (!copy->chunks_start || hand->tile != tile)
        JUML_TRY(open_copy(self, tile, copy));
    hand->tile = tile;
    *made = (chunk){.size = count * copy->shape.size, .origin = copy->chunks_start};
    JUML_TRY(JUML_NEW(made->bytes, made->size));
    JUML_TRY(juml_las_read_points(&copy->file, first - self->cloud->firsts[tile], count, made->bytes));
    widen(made->bytes, copy->file.shape.size, values, value_size(self), count);
    if (!copy->is_compressed)
        return JUML_OK;
    uint8_t *points = made->bytes;
    made->bytes = NULL;
    const juml_status status = juml_laz_encode(copy->shape, points, count, &made->bytes, &made->size);
    free(points);
    if (status == JUML_OK || status == JUML_ERROR_MEMORY)
        return status;
    return juml_fail(JUML_ERROR_FILE, "cannot write %s: %s", self->destination.targets.items[tile],
                     juml_last_error());
}

/* --- Rounds --- */

static juml_status make_chunks(writer *self, int64_t begin, int64_t end)
{
    const int64_t first = first_point(self, begin);
    if (self->source)
        JUML_TRY(juml_source_read(self->source, first, first_point(self, end) - first, self->values));
    juml_las_failure failure = {0};
#pragma omp parallel for num_threads(self->cloud->context->threads) schedule(dynamic) if (end - begin > 1)
    for (int64_t i = begin; i < end; i++)
        juml_las_note(&failure, i,
                      make_chunk(self, i, self->values + (first_point(self, i) - first) * value_size(self),
                                 &self->workers[omp_get_thread_num()], &self->chunks[i - begin]));
    return juml_las_raise(&failure);
}

static juml_status write_chunk(writer *self, int64_t number, chunk *made)
{
    const int64_t tile = tile_of(self, number);
    const int64_t place = made->origin + self->totals[number] - self->totals[self->first_chunks[tile]];
    JUML_TRY(juml_las_destination_turn_to(&self->destination, tile));
    JUML_TRY(juml_draft_write(&self->destination.draft, place, made->bytes, made->size));
    free(made->bytes);
    made->bytes = NULL;
    return JUML_OK;
}

/* A round with fewer chunks than there is room for is shared in the same proportions. */
static juml_status write_round(writer *self, int64_t first, int64_t count)
{
    const juml_comm *comm = &self->cloud->context->comm;
    const int64_t begin = first + self->turns[comm->rank] * count / self->turns[comm->size];
    const int64_t end = first + self->turns[comm->rank + 1] * count / self->turns[comm->size];
    JUML_TRY(make_chunks(self, begin, end));
    for (int64_t i = begin; i < end; i++)
        self->totals[i + 1] = self->chunks[i - begin].size;
    JUML_TRY(juml_comm_allreduce(comm, self->totals + first + 1, count, MPI_INT64_T, MPI_SUM));
    for (int64_t i = first; i < first + count; i++)
        self->totals[i + 1] += self->totals[i];
    for (int64_t i = begin; i < end; i++)
        JUML_TRY(write_chunk(self, i, &self->chunks[i - begin]));
    return JUML_OK;
}

static int64_t turn_size(const writer *self)
{
    return (int64_t)self->cloud->context->threads * CHUNKS_PER_THREAD;
}

static juml_status write_points(writer *self)
{
    const juml_comm *comm = &self->cloud->context->comm;
    const int64_t tiles = self->cloud->paths.count;
    const int64_t *firsts = self->cloud->firsts;
    JUML_TRY(JUML_NEW(self->first_chunks, tiles + 1));
    for (int64_t i = 0; i < tiles; i++)
        self->first_chunks[i + 1] =
            self->first_chunks[i] + juml_divide_up(firsts[i + 1] - firsts[i], LAZ_CHUNK);
    const int64_t chunks = self->first_chunks[tiles];
    JUML_TRY(JUML_NEW(self->totals, chunks + 1));
    JUML_TRY(JUML_NEW(self->turns, comm->size + 1));
    JUML_TRY(JUML_NEW(self->chunks, turn_size(self)));
    JUML_TRY(JUML_NEW(self->values, juml_min(turn_size(self) * LAZ_CHUNK, firsts[tiles]) * value_size(self)));
    JUML_TRY(juml_comm_offsets(comm, turn_size(self), self->turns));
    for (int64_t done = 0; done < chunks; done += self->turns[comm->size])
        JUML_TRY(write_round(self, done, juml_min(self->turns[comm->size], chunks - done)));
    return JUML_OK;
}

static juml_status write_frames(writer *self)
{
    const int rank = self->cloud->context->comm.rank;
    juml_las_copy *copy = &self->workers->copy;
    for (int64_t i = juml_las_first_tile(self->cloud, rank); i < juml_las_first_tile(self->cloud, rank + 1);
         i++) {
        const int64_t *chunks = self->first_chunks + i;
        JUML_TRY(open_copy(self, i, copy));
        JUML_TRY(juml_las_destination_turn_to(&self->destination, i));
        JUML_TRY(juml_las_write_frame(copy, self->totals + chunks[0], chunks[1] - chunks[0],
                                      &self->destination.draft));
    }
    return JUML_OK;
}

/* --- The whole --- */

static juml_status check_name(const juml_context *context, const char *name)
{
    JUML_TRY(juml_comm_require_same(&context->comm, name ? juml_hash_text(JUML_HASH_START, name) : 0,
                                    "the name of the dimension"));
    if (name && (!*name || strlen(name) > LAS_NAME_SIZE || strchr(name, ',')))
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "a dimension's name has 1 to %d bytes and no comma, unlike '%s'", LAS_NAME_SIZE,
                         name);
    if (name && juml_las_is_standard(name))
        return juml_fail(JUML_ERROR_ARGUMENT, "'%s' is a standard attribute; give the new one another name",
                         name);
    return JUML_OK;
}

static juml_status prepare(writer *self, const char *path, bool *replaces)
{
    const juml_context *context = self->cloud->context;
    const int rank = context->comm.rank;
    JUML_TRY(check_name(context, self->added.name));
    JUML_TRY(juml_las_destination_choose(self->cloud, path, &self->destination, replaces));
    JUML_TRY(JUML_NEW(self->workers, context->threads));
    for (int64_t i = juml_las_first_tile(self->cloud, rank); i < juml_las_first_tile(self->cloud, rank + 1);
         i++) {
        JUML_TRY(open_copy(self, i, &self->workers->copy));
        self->workers->tile = i;
    }
    return JUML_OK;
}

static juml_status take_values(writer *self, juml_dataset *values)
{
    const juml_cloud *cloud = self->cloud;
    const int64_t points = cloud->firsts[cloud->paths.count];
    const juml_schema *schema = &values->source->schema;
    JUML_TRY(juml_require_context(cloud->context, values));
    if (schema->is_text || schema->columns != 1)
        return juml_fail(JUML_ERROR_DATA,
                         "a cloud takes one number for each point, but %s has %s; write it to a "
                         "table or to HDF5",
                         juml_dataset_name(values), schema->is_text ? "text" : "several columns");
    if (schema->rows != points)
        return juml_fail(JUML_ERROR_DATA, "%s has %" PRId64 " rows, but %s has %" PRId64 " points",
                         juml_dataset_name(values), schema->rows, cloud->name, points);
    JUML_TRY(juml_dataset_flatten(values, &self->source));
    schema = &self->source->schema;
    self->added.type = schema->type;
    self->added.no_data = schema->has_fill ? &schema->fill : NULL;
    return JUML_OK;
}

static juml_status save(writer *self, juml_dataset *values, const char *path)
{
    bool replaces = false;
    if (values)
        JUML_TRY(take_values(self, values));
    JUML_TRY(prepare(self, path, &replaces));
    JUML_TRY(juml_las_destination_begin(&self->destination));
    JUML_TRY(write_points(self));
    return write_frames(self);
}

static juml_status finish(writer *self, juml_status status)
{
    for (int i = 0; self->workers && i < self->cloud->context->threads; i++)
        juml_las_close_copy(&self->workers[i].copy);
    for (int64_t i = 0; self->chunks && i < turn_size(self); i++)
        free(self->chunks[i].bytes);
    free(self->first_chunks);
    free(self->totals);
    free(self->turns);
    free(self->workers);
    free(self->chunks);
    free(self->values);
    juml_source_release(self->source);
    return juml_las_destination_end(&self->destination, status);
}

juml_status juml_cloud_save(juml_cloud *cloud, juml_dataset *values, const char *path, const char *name)
{
    if (!cloud || !path || !values != !name)
        return juml_context_agree(cloud ? cloud->context : NULL, juml_null_argument(__func__));
    const juml_phase previous = juml_context_enter(cloud->context, JUML_PHASE_WRITE);
    writer self = {.cloud = cloud, .added.name = name, .destination.cloud = cloud};
    const juml_status status = finish(&self, save(&self, values, path));
    juml_context_enter(cloud->context, previous);
    return status;
}

juml_status juml_cloud_check_save(juml_cloud *cloud, const char *path, const char *name, bool *replaces)
{
    if (!cloud || !path || !replaces)
        return juml_context_agree(cloud ? cloud->context : NULL, juml_null_argument(__func__));
    writer self = {.cloud = cloud, .added = {name, JUML_INT32, NULL}, .destination.cloud = cloud};
    return finish(&self, prepare(&self, path, replaces));
}

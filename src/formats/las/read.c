/* Reads attributes of a cloud. Each rank reads its own range, on all threads and without a word to the
 * others.
 *
 * Decompression costs more than all else, and yields every attribute at once. So a read also serves the
 * cloud's other unread datasets, such as the column of a condition, which keep the values until they are
 * asked.
 */
#include "formats/las/choice.h"

#include "base/memory.h"

enum { PARTS_PER_THREAD = 4, SMALLEST_PART = 1 << 14 };

/* The state of a lazy source. */
typedef struct juml_las_choice {
    juml_cloud *cloud;
    const juml_source *source;
    juml_names names;
    struct juml_las_choice *next; /* in the cloud's list of those that are unread */
    void *ahead;                  /* some rows that were read with another source's; or NULL */
    int64_t first, rows;
} choice;

typedef struct target {
    choice *choice;
    char *values;
} target;

typedef struct pass {
    const juml_cloud *cloud;
    int64_t first, end;
    target *targets; /* the first is the source that was asked */
    int64_t count;
} pass;

/* What a thread needs for one tile. */
typedef struct reading {
    juml_las_file file;
    juml_las_attributes *columns; /* for each target */
    uint8_t *points;
} reading;

/* --- One tile --- */

static void distribute(const pass *self, const reading *tile, int64_t row, int64_t rows)
{
    for (int64_t t = 0; t < self->count; t++) {
        const juml_source *source = self->targets[t].choice->source;
        const juml_schema *schema = &source->schema;
        const int64_t stride = juml_source_row_size(source);
        char *place = self->targets[t].values + row * stride;
        for (int64_t c = 0; c < schema->columns; c++, place += juml_type_size(schema->type))
            juml_las_extract(&tile->columns[t].items[c], tile->points, tile->file.shape.size, rows,
                             (juml_las_column){place, stride, schema->type, schema->fill});
    }
}

static juml_status prepare(const pass *self, int64_t index, reading *tile)
{
    JUML_TRY(juml_las_open_tile(self->cloud, index, &tile->file));
    JUML_TRY(JUML_NEW(tile->points, (int64_t)LAS_BATCH * tile->file.shape.size));
    JUML_TRY(JUML_NEW(tile->columns, self->count));
    tile->file.layers = 0;
    for (int64_t t = 0; t < self->count; t++) {
        const choice *each = self->targets[t].choice;
        JUML_TRY(juml_las_find_columns(&tile->file, &each->names, &each->source->schema, &tile->columns[t]));
        for (int64_t c = 0; c < tile->columns[t].count; c++)
            tile->file.layers |= tile->columns[t].items[c].layer;
    }
    return JUML_OK;
}

/* Moves a cut between two threads to a chunk's edge, so that neither decompresses the other's points. */
static int64_t align(const pass *self, const juml_las_file *file, int64_t origin, int64_t cut)
{
    int64_t point = juml_min(juml_max(cut - origin, 0), file->points);
    if (cut > self->first && cut < self->end)
        point = juml_las_nearest_start(file, point);
    return juml_min(juml_max(origin + point, self->first), self->end);
}

static juml_status read_tile(const pass *self, int64_t index, int64_t begin, int64_t end, reading *tile)
{
    const int64_t origin = self->cloud->firsts[index];
    JUML_TRY(prepare(self, index, tile));
    end = align(self, &tile->file, origin, end);
    for (int64_t point = align(self, &tile->file, origin, begin); point < end; point += LAS_BATCH) {
        const int64_t now = juml_min(LAS_BATCH, end - point);
        JUML_TRY(juml_las_read_points(&tile->file, point - origin, now, tile->points));
        distribute(self, tile, point - self->first, now);
    }
    return JUML_OK;
}

/* --- All tiles --- */

static juml_status read_part(const pass *self, int64_t begin, int64_t end)
{
    const int64_t *firsts = self->cloud->firsts;
    for (int64_t i = juml_las_locate(firsts, self->cloud->paths.count, begin); firsts[i] < end; i++) {
        reading tile = {0};
        const juml_status status = read_tile(self, i, begin, end, &tile);
        for (int64_t t = 0; tile.columns && t < self->count; t++)
            free(tile.columns[t].items);
        free(tile.columns);
        free(tile.points);
        juml_las_close(&tile.file);
        JUML_TRY(status);
    }
    return JUML_OK;
}

static juml_status run(const pass *self)
{
    const int threads = self->cloud->context->threads;
    const int64_t rows = self->end - self->first;
    const int64_t parts = juml_min((int64_t)threads * PARTS_PER_THREAD, juml_divide_up(rows, SMALLEST_PART));
    juml_las_failure failure = {0};
#pragma omp parallel for num_threads(threads) schedule(dynamic) if (parts > 1)
    for (int64_t part = 0; part < parts; part++)
        juml_las_note(&failure, part,
                      read_part(self, self->first + juml_cut(rows, parts, part),
                                self->first + juml_cut(rows, parts, part + 1)));
    return juml_las_raise(&failure);
}

/* --- The reader --- */

static void forget(choice *self)
{
    for (choice **link = &self->cloud->unread; *link; link = &(*link)->next)
        if (*link == self) {
            *link = self->next;
            break;
        }
    free(self->ahead);
    self->ahead = NULL;
}

/* Only sources that are no wider than the one asked come along, which bounds what is held for them. */
static juml_status list_targets(choice *asked, void *out, pass *self)
{
    int64_t most = 1;
    for (const choice *other = self->cloud->unread; other; other = other->next)
        most++;
    JUML_TRY(JUML_NEW(self->targets, most));
    self->targets[self->count++] = (target){asked, out};
    for (choice *other = self->cloud->unread; other; other = other->next) {
        const int64_t size = juml_source_row_size(other->source);
        if (other->ahead || size > juml_source_row_size(asked->source) ||
            (self->end - self->first) * size * most > juml_store_step(self->cloud->context))
            continue;
        target *added = &self->targets[self->count++];
        added->choice = other;
        JUML_TRY(JUML_NEW(added->values, (self->end - self->first) * size));
    }
    return JUML_OK;
}

static juml_status read_afresh(choice *asked, int64_t first, int64_t rows, void *out)
{
    pass self = {.cloud = asked->cloud, .first = first, .end = first + rows};
    juml_status status = list_targets(asked, out, &self);
    if (status == JUML_OK)
        status = run(&self);
    for (int64_t t = 1; t < self.count; t++) {
        choice *other = self.targets[t].choice;
        other->first = first;
        other->rows = rows;
        if (status == JUML_OK)
            other->ahead = self.targets[t].values;
        else
            free(self.targets[t].values);
    }
    free(self.targets);
    return status;
}

static juml_status read_rows(const juml_source *source, int64_t first, int64_t rows, void *out)
{
    choice *self = source->state;
    const bool is_at_hand = self->ahead && self->first == first && self->rows == rows;
    if (is_at_hand)
        memcpy(out, self->ahead, (size_t)(rows * juml_source_row_size(source)));
    forget(self);
    return is_at_hand || rows == 0 ? JUML_OK : read_afresh(self, first, rows, out);
}

static void close_choice(void *state)
{
    choice *self = state;
    forget(self);
    juml_cloud_destroy(self->cloud);
    juml_names_clear(&self->names);
    free(self);
}

juml_status juml_las_source(juml_cloud *cloud, const juml_names *names, const juml_open_options *options,
                            juml_source **source)
{
    static const juml_reader reader = {read_rows, close_choice};
    JUML_TRY(juml_source_create(cloud->context, cloud->name, source));
    choice *self = NULL;
    JUML_TRY(JUML_NEW(self, 1));
    *self = (choice){.cloud = cloud, .source = *source, .next = cloud->unread};
    cloud->unread = self;
    cloud->references++;
    (*source)->reader = &reader;
    (*source)->state = self;
    (*source)->is_costly = true;
    JUML_TRY(juml_names_add_all(&self->names, names));
    return juml_las_choose(cloud, options, &self->names, *source);
}

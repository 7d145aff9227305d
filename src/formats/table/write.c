/* Saves a source as a text table.
 *
 * The rows are cut into chunks whose size does not depend on the ranks. In each round every thread of every
 * rank prints one, the ranks add up the lengths, and each writes its own range. In a gzipped file each chunk
 * is a member of its own, so those bytes do not depend on the ranks either. */
#include "formats/table/table.h"

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "formats/paths.h"
#include "formats/replace.h"
#include "formats/table/print.h"

enum { CHUNK_CELLS = 1 << 16, GZIP_WINDOW = 15 + 16, GZIP_MEMORY = 8 };

typedef struct chunk {
    juml_bytes text, packed;
    juml_error error;
} chunk;

typedef struct writer {
    const juml_source *source;
    const char *names;
    char separator;
    bool compressed;
    int64_t chunk_rows;

    juml_draft draft;
    int64_t written;
    chunk *chunks;          /* one for each thread */
    char *values;           /* of their rows */
    int64_t *turns, *sizes; /* running totals over the ranks of a round's chunks and bytes */
} writer;

static juml_status pack(const juml_bytes *text, juml_bytes *packed)
{
    if (text->count > INT32_MAX)
        return juml_fail(JUML_ERROR_DATA, "the cells are too long to compress; leave .gz off the name");
    z_stream stream = {.next_in = (Bytef *)text->items, .avail_in = (uInt)text->count};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return juml_fail(JUML_ERROR_MEMORY, "out of memory: could not start to compress");
    stream.avail_out = (uInt)deflateBound(&stream, stream.avail_in);
    juml_status status = juml_reserve(&packed->items, &packed->capacity, stream.avail_out, 1);
    stream.next_out = (Bytef *)packed->items;
    if (status == JUML_OK && deflate(&stream, Z_FINISH) != Z_STREAM_END)
        status = juml_fail(JUML_ERROR_FILE, "zlib could not compress the table");
    packed->count = (int64_t)stream.total_out;
    deflateEnd(&stream);
    return status;
}

/* Chunk 0 has the header, so it exists even in a table without rows. */
static juml_status print_chunk(const writer *self, int64_t number, const void *values, chunk *made)
{
    const juml_source *source = self->source;
    const int64_t rows = juml_min(self->chunk_rows, source->schema.rows - number * self->chunk_rows);
    made->text.count = made->packed.count = 0;
    if (number == 0)
        JUML_TRY(juml_print_header(source, self->names, self->separator, &made->text));
    JUML_TRY(juml_print_rows(source, values, rows, self->separator, &made->text));
    return self->compressed && made->text.count > 0 ? pack(&made->text, &made->packed) : JUML_OK;
}

static juml_status print_chunks(writer *self, int64_t first_chunk)
{
    const juml_source *source = self->source;
    const int threads = source->context->threads;
    const int64_t first = juml_min(first_chunk * self->chunk_rows, source->schema.rows);
    const int64_t rows = juml_min(threads * self->chunk_rows, source->schema.rows - first);
    JUML_TRY(juml_source_read(source, first, rows, self->values));
#pragma omp parallel for num_threads(threads) if (rows > self->chunk_rows)
    for (int i = 0; i < threads; i++) {
        const int64_t skipped = juml_min(i * self->chunk_rows, rows);
        chunk made = self->chunks[i]; /* a copy, so that the threads share no cache line */
        if (print_chunk(self, first_chunk + i, self->values + skipped * juml_source_row_size(source),
                        &made) != JUML_OK)
            made.error = *juml_thread_error();
        self->chunks[i] = made;
    }
    for (int i = 0; i < threads; i++)
        if (self->chunks[i].error.status != JUML_OK)
            return juml_fail(self->chunks[i].error.status, "%s", self->chunks[i].error.message);
    return JUML_OK;
}

static const juml_bytes *bytes_of(const writer *self, int thread)
{
    return self->compressed ? &self->chunks[thread].packed : &self->chunks[thread].text;
}

static juml_status write_chunks(writer *self)
{
    const juml_context *context = self->source->context;
    int64_t size = 0;
    for (int i = 0; i < context->threads; i++)
        size += bytes_of(self, i)->count;
    JUML_TRY(juml_comm_offsets(&context->comm, size, self->sizes));
    int64_t offset = self->written + self->sizes[context->comm.rank];
    for (int i = 0; i < context->threads; i++) {
        const juml_bytes *bytes = bytes_of(self, i);
        JUML_TRY(juml_draft_write(&self->draft, offset, bytes->items, bytes->count));
        offset += bytes->count;
    }
    self->written += self->sizes[context->comm.size];
    return JUML_OK;
}

static juml_status write_table(writer *self, const char *path)
{
    const juml_source *source = self->source;
    const juml_comm *comm = &source->context->comm;
    const int threads = source->context->threads;
    JUML_TRY(juml_draft_begin(comm, path, &self->draft));
    JUML_TRY(JUML_NEW(self->chunks, threads));
    JUML_TRY(JUML_NEW(self->values, juml_min(threads * self->chunk_rows, source->schema.rows) *
                                        juml_source_row_size(source)));
    JUML_TRY(JUML_NEW(self->turns, comm->size + 1));
    JUML_TRY(JUML_NEW(self->sizes, comm->size + 1));
    JUML_TRY(juml_comm_offsets(comm, threads, self->turns));

    const int64_t chunks = juml_max(1, juml_divide_up(source->schema.rows, self->chunk_rows));
    for (int64_t done = 0; done < chunks; done += self->turns[comm->size]) {
        JUML_TRY(print_chunks(self, done + self->turns[comm->rank]));
        JUML_TRY(write_chunks(self));
    }
    return JUML_OK;
}

juml_status juml_table_save(juml_source *source, const char *path, const char *name)
{
    writer self = {
        .source = source,
        .names = name,
        .separator = juml_has_ending(path, ".tsv .tsv.gz") ? '\t' : ',',
        .compressed = juml_has_ending(path, ".gz"),
        .chunk_rows = juml_divide_up(CHUNK_CELLS, source->schema.columns),
    };
    const juml_status status = write_table(&self, path);
    for (int i = 0; self.chunks && i < source->context->threads; i++) {
        free(self.chunks[i].text.items);
        free(self.chunks[i].packed.items);
    }
    free(self.chunks);
    free(self.values);
    free(self.turns);
    free(self.sizes);
    return juml_draft_end(&source->context->comm, &self.draft, status);
}

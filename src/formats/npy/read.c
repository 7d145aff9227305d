/* NumPy's .npy files as sources. */
#include "formats/npy/entry.h"

#include "base/integers.h"
#include "base/memory.h"
#include "context/threads.h"
#include "formats/npy/header.h"
#include "formats/paths.h"
#include "formats/stamp.h"

#include <iconv.h>
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

enum { TEXT_STEP_BYTES = 1 << 20, LEAST_PER_THREAD = 1 << 20 };

typedef struct reader {
    const juml_source *source;
    juml_stamp stamp;
    juml_npy_header header;

    char *cells, *spelt; /* the last step of a column of text */
    const char **texts;
} reader;

/* --- Cells as they are stored --- */

#define SWAP(bits)                             \
    for (int64_t i = 0; i < bytes / size; i++) \
    ((uint##bits##_t *)cells)[i] = __builtin_bswap##bits(((uint##bits##_t *)cells)[i])

static void swap_bytes(void *cells, int64_t bytes, int64_t size)
{
    if (size == 2)
        SWAP(16);
    else if (size == 4)
        SWAP(32);
    else if (size == 8)
        SWAP(64);
}

typedef struct reading {
    const juml_npy_header *header;
    juml_plain_array array;
    int64_t first, row_size;
    char *out;
} reading;

static juml_status read_part(void *user, int thread, const juml_tile *part)
{
    (void)thread;
    reading *self = user;
    const juml_npy_header *header = self->header;
    char *out = self->out + (part->first - self->first) * self->row_size;
    JUML_TRY(
        juml_layout_read(&header->layout, part->first, part->rows, juml_read_plain_box, &self->array, out));
    if (header->is_swapped && header->kind != 'S')
        swap_bytes(out, part->rows * self->row_size, header->kind == 'U' ? 4 : header->layout.cell_size);
    return JUML_OK;
}

static juml_status read_cells(const reader *self, int64_t first, int64_t rows, void *out)
{
    const juml_source *source = self->source;
    const juml_layout *layout = &self->header.layout;
    reading job = {.header = &self->header,
                   .array = {.layout = layout, .offset = self->header.size, .name = source->name},
                   .first = first,
                   .row_size = source->schema.columns * layout->cell_size,
                   .out = out};
    for (int axis = 0; axis < layout->axes; axis++)
        job.array.extent.count[juml_stored_axis(layout, axis)] = layout->shape[axis];
    JUML_TRY(juml_stamp_open(&self->stamp, source->name, &job.array.descriptor));
    const juml_status status =
        juml_share_tile(source->context, &(juml_tile){.first = first, .rows = rows},
                        juml_divide_up(LEAST_PER_THREAD, job.row_size), read_part, &job);
    close(job.array.descriptor);
    return status;
}

/* --- Numbers --- */

static float float_of_half(uint16_t bits)
{
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const float size = exponent == 31
                           ? (fraction ? NAN : INFINITY)
                           : ldexpf((float)(exponent ? 1024 + fraction : 2 * fraction), exponent - 25);
    return bits >> 15 ? -size : size;
}

static juml_status read_numbers(const juml_source *source, int64_t first, int64_t rows, void *out)
{
    reader *self = source->state;
    if (rows == 0)
        return JUML_OK;
    JUML_TRY(read_cells(self, first, rows, out));
    const bool has_halves = self->header.kind == 'f' && self->header.layout.cell_size == 2;
    for (int64_t i = has_halves ? rows * source->schema.columns : 0; i-- > 0;) {
        uint16_t half = 0;
        memcpy(&half, (char *)out + i * sizeof half, sizeof half);
        ((float *)out)[i] = float_of_half(half);
    }
    return JUML_OK;
}

/* --- Text --- */

static void forget_step(reader *self)
{
    free(self->cells);
    free(self->spelt);
    free(self->texts);
    self->cells = self->spelt = NULL;
    self->texts = NULL;
}

/* UTF-8 never takes more bytes than the cell has. */
static juml_status read_texts(void *user, int64_t row, int64_t rows, const char *const **texts)
{
    reader *self = user;
    const int64_t size = self->header.layout.cell_size, first = juml_source_first(self->source) + row;
    forget_step(self);
    JUML_TRY(JUML_NEW(self->cells, rows * size));
    JUML_TRY(JUML_NEW(self->spelt, rows * (size + 1)));
    JUML_TRY(JUML_NEW(self->texts, rows));
    JUML_TRY(read_cells(self, first, rows, self->cells));
    *texts = self->texts;
    iconv_t decoder = iconv_open("UTF-8", self->header.kind == 'U' ? JUML_NPY_TEXT : "UTF-8");
    int64_t done = 0;
    for (; done < rows; done++) {
        char *from = self->cells + done * size, *to = self->spelt + done * (size + 1);
        size_t left = (size_t)size, room = left;
        self->texts[done] = to;
        if (iconv(decoder, &from, &left, &to, &room) == (size_t)-1)
            break;
    }
    iconv_close(decoder);
    if (done < rows)
        return juml_fail(JUML_ERROR_DATA, "the text in row %" PRId64 " of %s is not valid Unicode",
                         first + done, self->source->name);
    return JUML_OK;
}

static juml_status load_text(juml_source *source)
{
    reader *self = source->state;
    if (source->schema.columns != 1)
        return juml_fail(JUML_ERROR_DATA, "%s is %s, but text can only be read as one column", source->name,
                         juml_layout_spell(&self->header.layout, NULL).text);
    JUML_TRY(juml_source_deal(source));
    const int64_t step =
        juml_divide_up(TEXT_STEP_BYTES, self->header.layout.cell_size + (int64_t)sizeof(char *));
    JUML_TRY(juml_source_take_text(source, juml_source_held(source), step, read_texts, self));
    juml_source_close_reader(source);
    return JUML_OK;
}

/* --- Opening --- */

static void close_reader(void *state)
{
    reader *self = state;
    forget_step(self);
    free(self->stamp.path);
    free(self);
}

static juml_status read_header(reader *self, const char *path)
{
    JUML_TRY(juml_stamp_take(path, &self->stamp));
    char *bytes = NULL;
    JUML_TRY(JUML_NEW(bytes, JUML_NPY_LONGEST_HEADER));
    const juml_status status = juml_npy_parse(bytes, juml_read_start(path, bytes, JUML_NPY_LONGEST_HEADER),
                                              self->stamp.facts.st_size, path, &self->header);
    free(bytes);
    return status;
}

static juml_status open_array(juml_context *context, const char *path, const juml_names *names,
                              const juml_open_options *options, juml_source **made)
{
    static const juml_reader functions = {read_numbers, close_reader};
    if (names->count > 0)
        return juml_fail(JUML_ERROR_FILE, "%s holds one array without names, and so no '%s'", path,
                         names->items[0]);
    JUML_TRY(juml_source_create(context, path, made));
    juml_source *source = *made;
    reader *self = NULL;
    JUML_TRY(JUML_NEW(self, 1));
    self->source = source;
    source->reader = &functions;
    source->state = self;
    JUML_TRY(read_header(self, path));
    JUML_TRY(juml_layout_choose(&self->header.layout, path, options->feature_axis, NULL));
    juml_layout_count(&self->header.layout, &source->schema);
    source->schema.type = self->header.type;
    source->is_costly = !juml_layout_is_in_order(&self->header.layout);
    JUML_TRY(juml_source_check(source));
    return self->header.kind == 'S' || self->header.kind == 'U' ? load_text(source) : JUML_OK;
}

static bool recognises(const char *path)
{
    char start[sizeof JUML_NPY_MAGIC] = "";
    juml_read_start(path, start, sizeof start - 1);
    return juml_has_ending(path, ".npy .npz") || strcmp(start, JUML_NPY_MAGIC) == 0;
}

const juml_format_entry juml_npy_format = {.endings = ".npy",
                                           .recognises = recognises,
                                           .open = open_array,
                                           .admit = juml_npy_admit,
                                           .save = juml_npy_save};

/* A source is the matrix behind a dataset and its views. It is in one of three states, alike on all ranks:
 *
 *   lazy      A reader can produce its rows, and no rank has a share yet.
 *   streamed  The rows are dealt to the ranks, but stay with the reader; a scan brings them in windows.
 *   resident  Each rank holds its share, in memory or in a scratch file. */
#ifndef JUML_DATA_SOURCE_H
#define JUML_DATA_SOURCE_H

#include "base/names.h"
#include "base/types.h"
#include "context/store.h"
#include "data/frame.h"

enum { JUML_MAX_COLUMNS = 1 << 22, JUML_MAX_WORDS = 1 << 16 };

/* Decoding a chunk holds it as it is stored, as it is decoded, and once more on its way to the rows. */
enum { JUML_CHUNK_COPIES = 3 };

#define JUML_MAX_ROWS (INT64_C(1) << 44)

typedef struct juml_source juml_source;

typedef struct juml_reader {
    /* Stores rows in the source's type. The range may be empty. */
    juml_status (*read)(const juml_source *source, int64_t first, int64_t rows, void *out);
    void (*close)(void *state);
} juml_reader;

/* How a reader may be called. Unless the ranks call it together, it does not communicate, and may be called
 * from another thread. */
typedef enum juml_access {
    JUML_ANY_ROWS = 0,
    JUML_OWN_ROWS,    /* only for the rank's share */
    JUML_ALL_TOGETHER /* by all ranks at once, each for any rows; such a source cannot be streamed */
} juml_access;

/* What the values are and mean; the same on all ranks. */
typedef struct juml_schema {
    int64_t rows, columns;
    juml_type type;
    int axes; /* the rows form a grid of `shape`, such as a scene's pixels; 0 for a plain list */
    int64_t shape[JUML_MAX_AXES];
    juml_frame *frame;       /* where in the world its cells lie; NULL if that is not known */
    juml_names column_names; /* empty, or one for each */
    bool has_fill;           /* cells equal to `fill` are missing; any NaN equals a NaN fill */
    juml_cell fill;
    bool has_labels; /* its one column holds classes or clusters, or it has a column for each class */
    bool is_text;    /* one JUML_INT32 column of places in `words`, with the fill -1 */
    juml_names words;
} juml_schema;

struct juml_source {
    int references;
    juml_context *context;
    char *name;
    juml_schema schema;
    juml_names units;       /* of each variable in it, as its file states them; or empty */
    juml_names other_files; /* that the file it was opened from leads to */

    const juml_reader *reader; /* closed with the source, or once it is resident */
    void *state;
    juml_access access;
    bool is_costly;      /* reading it again takes much longer than reading a plain copy would */
    int64_t chunk_bytes; /* of a chunk so large that decoding it counts against the memory limit; or 0 */
    int64_t read_end;    /* a reading in steps will go on to this row; 0 if there is none */
    bool is_part;        /* another source calls its reader, which must therefore stay */

    int64_t *offsets; /* rank r has rows offsets[r] to offsets[r + 1]; NULL while lazy */
    bool is_resident;
    juml_array values;
    bool borrowed; /* the values are the caller's, and may change between calls */
};

/* An empty source, whose maker fills in the schema and then sets a reader or makes it resident. */
juml_status juml_source_create(juml_context *context, const char *name, juml_source **source);

/* The same with a copy of a schema. */
juml_status juml_source_create_as(juml_context *context, const char *name, const juml_schema *schema,
                                  juml_source **source);

juml_source *juml_source_retain(juml_source *source);
void juml_source_release(juml_source *source);

/* COLLECTIVE. Fails if the ranks' schemas differ or pass the limits above. */
juml_status juml_source_check(const juml_source *source);

/* COLLECTIVE. Makes it resident with `rows` on this rank, which sets schema.rows. It takes `values` over,
 * even if it fails: they are freed with the source unless `borrowed` is set. */
juml_status juml_source_adopt(juml_source *source, void *values, int64_t rows);

/* Points `*texts` at the words of some rows of this rank's share, until the next call. */
typedef juml_status juml_text_reader(void *user, int64_t row, int64_t rows, const char *const **texts);

/* COLLECTIVE. Makes it a resident column of text with `rows` on this rank; NULL and "" are missing. It sets
 * the type, the fill and the words. The second asks for each row twice, at most `step` at a time. */
juml_status juml_source_adopt_text(juml_source *source, const char *const *texts, int64_t rows);
juml_status juml_source_take_text(juml_source *source, int64_t rows, int64_t step, juml_text_reader *read,
                                  void *user);

/* Adds a word to the dictionary unless it is there. */
juml_status juml_source_learn_word(juml_source *source, const char *word);

/* Gives a lazy source the context's partition, unless it has one. */
juml_status juml_source_deal(juml_source *source);

/* Makes it resident with zeros, in a copy of the partition `offsets`, or in the one it has for NULL. */
juml_status juml_source_allocate(juml_source *source, const int64_t *offsets);

void juml_source_close_reader(juml_source *source);

/* The caller may have changed borrowed values since a device mirrored them. */
void juml_source_forget_mirror(juml_source *source);

/* --- load.c: getting at the values. All but the first two are COLLECTIVE. --- */

/* The bytes that one step of a long read may have in hand, beside the decoder's. */
int64_t juml_source_step(const juml_source *source);

/* Copies rows of this rank's share, counted from its start. Any thread may call it. */
juml_status juml_source_copy(const juml_source *source, int64_t row, int64_t rows, void *out);

/* Copies any rows to this rank, whatever the source's state. */
juml_status juml_source_read(const juml_source *source, int64_t first, int64_t rows, void *out);

/* Makes it resident. */
juml_status juml_source_load(juml_source *source);

/* Makes it fit to scan: resident if that is the faster way within the memory limit, and else streamed. */
juml_status juml_source_prepare(juml_source *source);

/* A prepared source with the same values in the partition `offsets`. It is `source` again if that will do.
 * The caller releases it, also after a failure. */
juml_status juml_source_partition(juml_source *source, const int64_t *offsets, juml_source **result);

/* --- Missing values, and sizes --- */

bool juml_source_is_fill(const juml_source *source, const void *values, int64_t index);

/* Declares a fill that no data of the present type is taken to hold: the least value of a wider type, or of
 * this one where none is wider or it is a float. */
void juml_source_invent_fill(juml_source *source);

/* Declares `value`, converted to the source's type, as the fill. */
void juml_source_declare_fill(juml_source *source, double value);

static inline int64_t juml_source_row_size(const juml_source *source)
{
    return source->schema.columns * (int64_t)juml_type_size(source->schema.type);
}

/* This rank's share of a source that is not lazy. */
static inline int64_t juml_source_first(const juml_source *source)
{
    return source->offsets[source->context->comm.rank];
}

static inline int64_t juml_source_held(const juml_source *source)
{
    return source->offsets[source->context->comm.rank + 1] - juml_source_first(source);
}

#endif

/* A source is the matrix behind a dataset and its views. It is lazy, with a reader that can produce any rows,
 * or resident, with each rank holding its share. Loading turns the first into the second. */
#ifndef JUML_DATA_SOURCE_H
#define JUML_DATA_SOURCE_H

#include "base/names.h"
#include "base/types.h"
#include "context/context.h"

enum { JUML_MAX_AXES = 32, JUML_MAX_COLUMNS = 1 << 22, JUML_MAX_WORDS = 1 << 16 };

#define JUML_MAX_ROWS (INT64_C(1) << 44)

typedef struct juml_source juml_source;

typedef struct juml_reader {
    /* Stores rows in the source's type. All ranks call it together, each with its own range, which may be
     * empty. */
    juml_status (*read)(const juml_source *source, int64_t first, int64_t rows, void *out);
    void (*close)(void *state);
} juml_reader;

/* What the values are and mean; the same on all ranks. */
typedef struct juml_schema {
    int64_t rows, columns;
    juml_type type;
    int axes; /* the rows form a grid of `shape`, such as a scene's pixels; 0 for a plain list */
    int64_t shape[JUML_MAX_AXES];
    juml_names column_names; /* empty, or one for each */
    bool has_fill;           /* cells equal to `fill` are missing; any NaN equals a NaN fill */
    juml_cell fill;
    bool is_text; /* one JUML_INT32 column of places in `words`, with the fill -1 */
    juml_names words;
} juml_schema;

struct juml_source {
    int references;
    juml_context *context;
    char *name;
    juml_schema schema;

    const juml_reader *reader; /* NULL once resident; closed with the source */
    void *state;

    int64_t *offsets; /* rank r holds rows offsets[r] to offsets[r + 1]; NULL while lazy */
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

/* COLLECTIVE. The same for a column of text; NULL and "" are missing. It sets the type, the fill and the
 * words. */
juml_status juml_source_adopt_text(juml_source *source, const char *const *texts, int64_t rows);

/* Adds a word to the dictionary unless it is there. */
juml_status juml_source_learn_word(juml_source *source, const char *word);

/* Makes it resident with zeros, in a copy of the partition `offsets`. */
juml_status juml_source_allocate(juml_source *source, const int64_t *offsets);

/* COLLECTIVE. Copies any rows to this rank, whether the source is lazy or resident. */
juml_status juml_source_read(const juml_source *source, int64_t first, int64_t rows, void *out);

/* COLLECTIVE. Makes a lazy source resident in the context's partition. */
juml_status juml_source_load(juml_source *source);

/* COLLECTIVE. A resident source with the same values in the partition `offsets`, or the context's for NULL.
 * It is `source` again if that will do. The caller releases it, also after a failure. */
juml_status juml_source_partition(juml_source *source, const int64_t *offsets, juml_source **result);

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

/* This rank's share of a resident source. */
static inline int64_t juml_source_first(const juml_source *source)
{
    return source->offsets[source->context->comm.rank];
}

static inline int64_t juml_source_held(const juml_source *source)
{
    return source->offsets[source->context->comm.rank + 1] - juml_source_first(source);
}

#endif

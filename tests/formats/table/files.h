/* What the tests of text tables share. */
#ifndef JUML_TESTS_FORMATS_TABLE_FILES_H
#define JUML_TESTS_FORMATS_TABLE_FILES_H

#include "base/integers.h"
#include "base/memory.h"
#include "formats/paths.h"
#include "formats/table/table.h"

#include <juml/random.h>
#include <juml/test.h>

#include <math.h>
#include <stdio.h>
#include <string.h>

/* The same numbers on every rank. */
static inline uint64_t draw(uint64_t *seed)
{
    return *seed = juml_random_bits(*seed, 0, 0);
}

/* COLLECTIVE. A name that ends in .gz gets gzipped. */
static inline const char *put_bytes(juml_context *context, const char *name, const char *bytes, size_t size)
{
    const char *path = juml_test_path(name);
    MPI_Barrier(context->comm.mpi);
    if (context->comm.rank == 0) {
        (void)remove(path);
        gzFile file = gzopen(path, juml_has_ending(path, ".gz") ? "wb" : "wbT");
        assert_int_equal(gzwrite(file, bytes, (unsigned)size), size);
        assert_int_equal(gzclose(file), Z_OK);
    }
    MPI_Barrier(context->comm.mpi);
    return path;
}

static inline const char *put(juml_context *context, const char *name, const char *text)
{
    return put_bytes(context, name, text, strlen(text));
}

/* COLLECTIVE. Small blocks put the cuts between ranks and threads anywhere. */
static inline juml_status open_in_blocks(juml_context *context, const char *path, const char *names,
                                         int64_t block_bytes, juml_dataset **dataset)
{
    const juml_open_options options = JUML_OPEN_DEFAULTS;
    juml_names list = {0};
    if (names)
        juml_assert_ok(juml_names_split(&list, names, ','));
    juml_source *source = NULL;
    const juml_status status = juml_table_open(context, path, &list, &options, block_bytes, &source);
    juml_names_clear(&list);
    return juml_source_deliver(context, status, source, dataset);
}

/* COLLECTIVE. All the values, for the caller to free. */
static inline void *values_of(juml_dataset *dataset)
{
    const int64_t rows = juml_dataset_rows(dataset);
    void *values = juml_allocate(rows, (size_t)juml_source_row_size(dataset->source));
    assert_non_null(values);
    juml_assert_ok(juml_dataset_read(dataset, 0, rows, values));
    return values;
}

#endif

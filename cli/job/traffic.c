#include "job/traffic.h"

#include "job/documents.h"
#include "job/outputs.h"

#include <juml/memory.h>

#include <inttypes.h>
#include <stdlib.h>

enum { FROM, TO, BYTES, FIELDS };

/* The entries that are not 0. Only rank 0 has `all`. */
typedef struct sparse_matrix {
    int ranks;
    int64_t count, *own, *all;
    juml_dataset *entries;
} sparse_matrix;

juml_status traffic_row(const job *self, int64_t **row)
{
    JUML_TRY(JUML_NEW(*row, juml_context_ranks(self->context)));
    for (int to = 0; to < juml_context_ranks(self->context); to++)
        (*row)[to] = juml_comm_traffic(juml_context_comm(self->context), to).bytes;
    return JUML_OK;
}

static bool is_sparse(const job *self)
{
    return has_ending(self->outputs[OUTPUT_TRAFFIC].address.path, ".mtx");
}

/* The row is the caller's, so its dataset lasts only as long as `use`. */
static juml_status with_dataset(job *self, const int64_t *row, juml_status (*use)(job *))
{
    juml_dataset **dataset = &self->outputs[OUTPUT_TRAFFIC].dataset;
    JUML_TRY(juml_dataset_wrap_named(self->context, row, JUML_INT64, 1, juml_context_ranks(self->context),
                                     "the traffic", NULL, dataset));
    const juml_status status = use(self);
    juml_dataset_destroy(*dataset);
    *dataset = NULL;
    return status;
}

static juml_status check_shape(job *self)
{
    const output *target = &self->outputs[OUTPUT_TRAFFIC];
    return juml_dataset_check_shape(target->dataset, target->address.path);
}

juml_status traffic_check(job *self, const int64_t *row)
{
    JUML_TRY(outputs_check_traffic(self));
    return is_sparse(self) ? JUML_OK : with_dataset(self, row, check_shape);
}

static juml_status write_matrix_market(FILE *out, void *user)
{
    const sparse_matrix *matrix = user;
    (void)fprintf(out,
                  "%%%%MatrixMarket matrix coordinate integer general\n"
                  "%% The bytes that the rank of the row sent to that of the column. Rank 0 is number 1.\n"
                  "%d %d %" PRId64 "\n",
                  matrix->ranks, matrix->ranks, matrix->count);
    for (const int64_t *entry = matrix->all; entry < matrix->all + matrix->count * FIELDS; entry += FIELDS)
        (void)fprintf(out, "%" PRId64 " %" PRId64 " %" PRId64 "\n", entry[FROM] + 1, entry[TO] + 1,
                      entry[BYTES]);
    return JUML_OK;
}

static juml_status save_sparse(job *self, const int64_t *row, sparse_matrix *matrix)
{
    const int rank = juml_context_rank(self->context);
    int64_t own = 0;
    JUML_TRY(JUML_NEW(matrix->own, (int64_t)matrix->ranks * FIELDS));
    for (int to = 0; to < matrix->ranks; to++) {
        int64_t *entry = matrix->own + own * FIELDS;
        entry[FROM] = rank;
        entry[TO] = to;
        entry[BYTES] = row[to];
        own += row[to] > 0;
    }
    if (matrix->ranks > 1) { /* else there are no entries, and a dataset must have some */
        JUML_TRY(juml_dataset_wrap(self->context, matrix->own, JUML_INT64, own, FIELDS, &matrix->entries));
        matrix->count = rank == 0 ? juml_dataset_rows(matrix->entries) : 0;
    }
    JUML_TRY(JUML_NEW(matrix->all, matrix->count * FIELDS));
    JUML_TRY(matrix->entries ? juml_dataset_read(matrix->entries, 0, matrix->count, matrix->all) : JUML_OK);
    return document_save(self, FLAG_TRAFFIC_OUT, write_matrix_market, matrix);
}

juml_status traffic_save(job *self, const int64_t *row)
{
    if (!is_sparse(self))
        return with_dataset(self, row, outputs_write_traffic);
    sparse_matrix matrix = {.ranks = juml_context_ranks(self->context)};
    const juml_status status = save_sparse(self, row, &matrix);
    juml_dataset_destroy(matrix.entries);
    free(matrix.own);
    free(matrix.all);
    return status;
}

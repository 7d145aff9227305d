/* The inside of a dataset: a source, and what a view adds to it.
 *
 * A computation starts by making its input ready, and destroys that view when it ends. So nothing that was
 * learnt about the values outlives a call, and a wrapped buffer may change between calls.
 *
 * Functions here that make a dataset or a source leave it to the caller to destroy, also after a failure. */
#ifndef JUML_DATA_DATASET_H
#define JUML_DATA_DATASET_H

#include "data/source.h"

#include <juml/dataset.h>

struct juml_dataset {
    int references;
    juml_context *context;
    juml_source *source;

    juml_array kept;      /* a byte for each row of the share; NULL on all ranks if every row is kept */
    bool skips_nonfinite; /* NaN and infinity count as missing */
    juml_source *weights; /* float64, in the partition of `source`; or NULL */
    juml_bits weight_bits;
    double *shift, *factor; /* NULL unless rescaled */

    bool screened;           /* prepared, and `kept` leaves out the rows with missing values */
    int64_t used_rows;       /* once screened, the kept rows of all ranks */
    juml_extremes *extremes; /* once ready, of each column over all ranks; all are finite */
};

/* COLLECTIVE. End a public call that makes a dataset: they agree on `status`, and then either hand the
 * dataset out or destroy it. `made` may be NULL after a failure. */
juml_status juml_dataset_deliver(juml_context *context, juml_status status, juml_dataset *made,
                                 juml_dataset **out);
juml_status juml_source_deliver(juml_context *context, juml_status status, juml_source *made,
                                juml_dataset **out);

/* A plain dataset, which retains the source. */
juml_status juml_dataset_from_source(juml_source *source, juml_dataset **dataset);

juml_dataset *juml_dataset_retain(juml_dataset *dataset);

/* A copy that its maker may still change. It is not ready. */
juml_status juml_dataset_derive(const juml_dataset *dataset, juml_dataset **view);

bool juml_dataset_is_view(const juml_dataset *dataset);

/* Fails for NULL, and for a dataset of another context. */
juml_status juml_require_context(const juml_context *context, const juml_dataset *dataset);

#define JUML_ADVICE_ON_NAN "to leave such rows out, use --missing skip or juml_dataset_skip_missing()"

/* --- screen.c: which rows count. All are COLLECTIVE, and free if the dataset is that way already. --- */

juml_status juml_dataset_screen(juml_dataset *dataset, juml_dataset **screened);

/* Screens both, moves `others` to the partition of `dataset`, and leaves out of each what the other leaves
 * out. */
juml_status juml_dataset_pair(juml_dataset *dataset, juml_dataset *others, juml_dataset **paired,
                              juml_dataset **paired_others);

/* For work that needs all of a share at hand, and `more_per_row` bytes beside each row. Makes the source
 * resident, or refuses before it reads with the memory that `work` would need. */
juml_status juml_dataset_hold(juml_dataset *dataset, int64_t more_per_row, const char *work);

/* Gives a derived view a mask, if it has none. Local. */
juml_status juml_dataset_make_mask(juml_dataset *view);

/* The kept rows of this rank's share. Local. */
juml_status juml_dataset_count_own(juml_dataset *dataset, int64_t *rows);

/* Sets used_rows from the mask of a derived view, and drops a mask that leaves nothing out. */
juml_status juml_dataset_recount(juml_dataset *view);

/* --- ready.c: what kernels need --- */

/* COLLECTIVE. Screens, refuses text and values that are not finite, and finds the extremes. */
juml_status juml_dataset_ready(juml_dataset *dataset, juml_dataset **ready);

/* COLLECTIVE. The same in place. */
juml_status juml_dataset_make_ready(juml_dataset **dataset);

/* COLLECTIVE. The same after pairing with `groups`, one JUML_INT32 column, unless that is NULL. */
juml_status juml_dataset_ready_grouped(juml_dataset *dataset, juml_dataset *groups, juml_dataset **ready,
                                       juml_dataset **paired_groups);

juml_status juml_require_numbers(const juml_dataset *dataset);

/* COLLECTIVE. Widens each rank's extremes to those of all. A column without values gets zeros. */
juml_status juml_extremes_allreduce(const juml_context *context, juml_extremes *extremes, int64_t columns);

/* Of a ready dataset: the bits that a column's values cover. */
juml_bits juml_dataset_bits(const juml_dataset *ready, int64_t column);

/* The whole share as one tile, for a dataset that is held. Other work goes through data/scan.h. */
juml_tile juml_dataset_tile(juml_dataset *dataset);

/* Some rows of this rank's share as kernels see them, counted from its start. Any thread may call it. */
juml_status juml_dataset_copy(const juml_dataset *dataset, int64_t row, int64_t rows, double *values);

/* COLLECTIVE. Gives all ranks some rows as kernels see them. Each is named by at least the rank that holds
 * it; the others may say -1. */
juml_status juml_dataset_pick(juml_dataset *dataset, const int64_t *rows, int64_t count, double *values);

/* --- results.c: datasets made from others --- */

/* A zeroed source with a row for each row of `screened`, in the same partition and grid. */
juml_status juml_results_create(const juml_dataset *screened, const char *name, juml_type type,
                                int64_t columns, juml_source **results);

/* The same with one column, which it takes over if it succeeds. */
juml_status juml_results_adopt(const juml_dataset *screened, const char *name, juml_type type,
                               juml_array *column, juml_source **results);

/* Gives the rows that `screened` leaves out the fill of `results`. If there is none yet, it declares NaN or
 * JUML_LEFT_OUT. */
juml_status juml_results_fill(juml_dataset *screened, juml_source *results);

/* COLLECTIVE. The dataset as it is written to a file: rescaled, and with a declared fill in the rows that a
 * view leaves out. It is fit to scan, and that of a view is computed as it is read. */
juml_status juml_dataset_flatten(juml_dataset *dataset, juml_source **flat);

/* A streamed source in the partition and grid of `screened`, whose reader makes its rows from that. The
 * reader takes `state` over, even if this fails. */
juml_status juml_results_stream(const juml_dataset *screened, const juml_schema *schema,
                                const juml_reader *reader, void *state, juml_source **results);

/* --- compact.c --- */

/* COLLECTIVE. A screened copy of `count` kept rows of this rank's share, which are in order, with other
 * weights, or none for NULL, and no weight_bits. */
juml_status juml_dataset_extract(juml_dataset *screened, const int64_t *rows, const double *weights,
                                 int64_t count, juml_dataset **extract);

/* --- join.c and join_reader.c --- */

/* COLLECTIVE. A lazy source that retains its parts, or the only part itself. */
juml_status juml_source_join(juml_source *const *parts, int64_t count, juml_join direction,
                             juml_source **joined);

/* Whether any of some integers, now doubles, may have lost digits. The warning is COLLECTIVE. */
bool juml_may_be_rounded(const double *integers, int64_t count, int64_t stride);
juml_status juml_warn_of_rounding(juml_context *context, const char *name, bool rounded);

/* --- compare.c --- */

/* Fails if they are grids whose cells do not match: a transposed or shifted label map, say. */
juml_status juml_compare_grids(const juml_source *a, const juml_source *b);

/* Fails if two lists of column names hold a name in different places, and warns if they differ otherwise. */
juml_status juml_compare_columns(juml_context *context, const juml_names *expected, const char *expected_in,
                                 const juml_names *found, const char *found_in);

#endif

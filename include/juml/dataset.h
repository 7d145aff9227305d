/* A dataset is a matrix whose rows are spread over the ranks of a context. files.h opens and saves them.
 *
 * No call changes a dataset. A view shares its parent's values, has as many rows, and may leave some of them
 * out. Rows with a declared missing value are left out too. Any other NaN or infinity is an error when its
 * row is used. */
#ifndef JUML_DATASET_H
#define JUML_DATASET_H

#include <juml/context.h>
#include <juml/mapping.h>

typedef struct juml_dataset juml_dataset;

typedef enum juml_join { JUML_JOIN_ROWS = 0, JUML_JOIN_COLUMNS = 1 } juml_join;

/* COLLECTIVE. Makes one dataset of each rank's own `rows`, in rank order, without a copy. A rank may have
 * none. The buffer must outlive the dataset and its views; its values may change between calls. A join, a
 * condition or weights taken from it keep what they first saw. */
JUML_API juml_status juml_dataset_wrap(juml_context *context, const void *values, juml_type type,
                                       int64_t rows, int64_t columns, juml_dataset **dataset);

/* COLLECTIVE. The same with a name for messages and, unless `column_names` is NULL, one for each column. */
JUML_API juml_status juml_dataset_wrap_named(juml_context *context, const void *values, juml_type type,
                                             int64_t rows, int64_t columns, const char *name,
                                             const char *const *column_names, juml_dataset **dataset);

/* COLLECTIVE. The same for one column of text, which is copied. NULL and "" are missing values. Text is held
 * as JUML_INT32 codes; juml_dataset_word() spells them. */
JUML_API juml_status juml_dataset_wrap_text(juml_context *context, const char *const *texts, int64_t rows,
                                            juml_dataset **dataset);

/* COLLECTIVE. Puts datasets, which must not be views, below or beside one another, in a type that holds them
 * all. Their values are read when the result is used. Grids that are known to disagree are refused. */
JUML_API juml_status juml_dataset_join(juml_dataset *const *parts, int64_t count, juml_join direction,
                                       juml_dataset **joined);

/* COLLECTIVE. A view of the rows where the one column of `values` meets `condition`: one of == != < <= > >=
 * and then a number or, for == and != on text, a word. A missing value meets no condition. */
JUML_API juml_status juml_dataset_where(juml_dataset *dataset, juml_dataset *values, const char *condition,
                                        juml_dataset **view);

/* COLLECTIVE. A view that also leaves out the rows with a NaN or an infinity. */
JUML_API juml_status juml_dataset_skip_missing(juml_dataset *dataset, juml_dataset **view);

/* COLLECTIVE. A view whose rows count as often as the one column of `weights` says, in fits and scores. */
JUML_API juml_status juml_dataset_weigh(juml_dataset *dataset, juml_dataset *weights, juml_dataset **view);

JUML_API void juml_dataset_destroy(juml_dataset *dataset);

JUML_API juml_context *juml_dataset_context(const juml_dataset *dataset);

/* What messages call the dataset, such as "scene.h5:samples". */
JUML_API const char *juml_dataset_name(const juml_dataset *dataset);

/* The rows of all ranks, with those that are left out. */
JUML_API int64_t juml_dataset_rows(const juml_dataset *dataset);
JUML_API int64_t juml_dataset_columns(const juml_dataset *dataset);
JUML_API juml_type juml_dataset_type(const juml_dataset *dataset);

/* NULL if the columns have no names. */
JUML_API const char *juml_dataset_column_name(const juml_dataset *dataset, int64_t column);

/* Where the rows are the cells of a grid, with the last axis running fastest: an axis's length and its name.
 * They are 0 and NULL past the last axis and for a plain list, and an axis may have no name. */
JUML_API int64_t juml_dataset_axis(const juml_dataset *dataset, int axis);
JUML_API const char *juml_dataset_axis_name(const juml_dataset *dataset, int axis);

/* The value, in juml_dataset_type(), that marks missing cells and the results of rows left out; NULL if none
 * does. */
JUML_API const void *juml_dataset_fill(const juml_dataset *dataset);

/* The text that `code` stands for, from 0 in byte order; NULL past the last word and for a dataset of
 * numbers. */
JUML_API const char *juml_dataset_word(const juml_dataset *dataset, int64_t code);

/* COLLECTIVE. A dataset as it would be saved: no view, and with a declared fill in the rows left out. */
JUML_API juml_status juml_dataset_settle(juml_dataset *view, juml_dataset **plain);

/* COLLECTIVE. Reads and checks the data, and counts the rows that are not left out. */
JUML_API juml_status juml_dataset_count(juml_dataset *dataset, int64_t *used_rows);

/* COLLECTIVE. Fails now, without reading, if `work` that cannot stream would later be refused: work that
 * holds a rank's share, and `more_per_row` bytes for each of its rows. The message says how much would do. */
JUML_API juml_status juml_dataset_check_memory(juml_dataset *dataset, int64_t more_per_row, const char *work);

/* COLLECTIVE. Reads the data if it fits in memory, and says which rows are this rank's. */
JUML_API juml_status juml_dataset_share(juml_dataset *dataset, int64_t *first_row, int64_t *rows);

/* This rank's share where it lies, for as long as the dataset lives. NULL unless the dataset holds it ready:
 * so for a view, a wrapped buffer, and a file that is streamed or has not been read yet. */
JUML_API const void *juml_dataset_values(const juml_dataset *dataset);

/* COLLECTIVE. Copies any range of rows to this rank, in juml_dataset_type(), whether they are left out or
 * not. Ranks may ask for different ranges, such as their shares. */
JUML_API juml_status juml_dataset_read(juml_dataset *dataset, int64_t first_row, int64_t rows, void *values);

/* COLLECTIVE. Gives every rank the traffic in a square matrix with a row for each sender. Where the columns
 * have names, one more may come first that numbers the rows from 0 or from 1. */
JUML_API juml_status juml_pattern_from_matrix(juml_dataset *matrix, juml_pattern **pattern);

#endif

/* Datasets and models in files. Inputs are opened read-only, and a write that fails or is killed changes
 * nothing. */
#ifndef JUML_FILES_H
#define JUML_FILES_H

#include <juml/dataset.h>
#include <juml/estimator.h>

typedef enum juml_header { JUML_HEADER_DETECT = 0, JUML_HEADER_YES = 1, JUML_HEADER_NO = 2 } juml_header;

/* Start from JUML_OPEN_DEFAULTS. A format ignores the options that are not about it. */
typedef struct juml_open_options {
    size_t size;
    const char *feature_axis; /* arrays: the axis of the features, such as "2", "-1" or "none"; the others
                                 count samples */
    const char *exclude;      /* names that are not chosen by default, with commas between: the labels, say */
    const char *prefer;       /* tables: the columns to choose by default, if the table has them all */
    juml_header header;       /* tables: whether a line names the columns */
    char separator;           /* tables: what stands between cells; 0 detects it */
    char decimal;             /* tables: '.' or ','; 0 detects it */
} juml_open_options;

#define JUML_OPEN_DEFAULTS                                                    \
    {                                                                         \
        sizeof(juml_open_options), NULL, NULL, NULL, JUML_HEADER_DETECT, 0, 0 \
    }

/* COLLECTIVE. Opens the HDF5 datasets or table columns in `names`, with commas between. NULL takes the only
 * choice that makes sense, or fails with a list. Numeric arrays are read when first used, and text at once.
 */
JUML_API juml_status juml_dataset_open(juml_context *context, const char *path, const char *names,
                                       juml_dataset **dataset);
JUML_API juml_status juml_dataset_open_with(juml_context *context, const char *path, const char *names,
                                            const juml_open_options *options, juml_dataset **dataset);

/* COLLECTIVE. Writes every row, those left out as a declared fill value, in the format that the path's ending
 * names. It replaces a table whole, and in an HDF5 file only the dataset `name`. A NULL name is "data" in
 * HDF5, and leaves a table's columns their own names. */
JUML_API juml_status juml_dataset_save(juml_dataset *dataset, const char *path, const char *name);

/* COLLECTIVE. The bytes depend on the fitted model alone. Loading checks the whole file and runs no code from
 * it. */
JUML_API juml_status juml_estimator_save(const juml_estimator *estimator, const char *path);
JUML_API juml_status juml_estimator_load(juml_context *context, const char *path, juml_estimator **estimator);

/* COLLECTIVE. Fail now for what would make the save fail after a long job, and say whether it would replace
 * something. */
JUML_API juml_status juml_dataset_check_save(juml_context *context, const char *path, const char *name,
                                             bool *replaces);
JUML_API juml_status juml_estimator_check_save(juml_context *context, const char *path, bool *replaces);

/* COLLECTIVE. Whether the file claims to be a saved model. */
JUML_API juml_status juml_file_is_model(juml_context *context, const char *path, bool *is_model);

#endif

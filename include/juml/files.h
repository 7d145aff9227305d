/* Datasets and models in files. Inputs are opened read-only, and a write that fails or is killed changes
 * nothing. */
#ifndef JUML_FILES_H
#define JUML_FILES_H

#include <juml/dataset.h>
#include <juml/estimator.h>

/* --- Datasets --- */

typedef enum juml_header { JUML_HEADER_DETECT = 0, JUML_HEADER_YES = 1, JUML_HEADER_NO = 2 } juml_header;

/* Start from JUML_OPEN_DEFAULTS. A format ignores the options that are not about it. */
typedef struct juml_open_options {
    size_t size;
    const char *feature_axis; /* arrays: the axis of the features, such as "2", "-1", "time", "0,3" or "none";
                                 the others count samples */
    const char *exclude;      /* names that are not chosen by default, with commas between: the labels, say */
    const char *prefer;       /* the columns or variables to choose by default, if it has them all */
    juml_header header;       /* tables: whether a line names the columns */
    char separator;           /* tables: what stands between cells; 0 detects it */
    char decimal;             /* tables: '.' or ','; 0 detects it */
    bool expects_all;         /* tables: warn of columns of text that are left out by default */
    bool as_labels;           /* read HDF5's enumerations and juml's class maps as names, not numbers */
} juml_open_options;

#define JUML_OPEN_DEFAULTS                                                                  \
    {                                                                                       \
        sizeof(juml_open_options), NULL, NULL, NULL, JUML_HEADER_DETECT, 0, 0, false, false \
    }

/* COLLECTIVE. Opens the HDF5 datasets, netCDF variables, raster bands, table columns or point attributes in
 * `names`, with commas between. NULL takes the only choice that makes sense, or fails with a list. Numeric
 * arrays are read when used, and text at once. */
JUML_API juml_status juml_dataset_open(juml_context *context, const char *path, const char *names,
                                       juml_dataset **dataset);
JUML_API juml_status juml_dataset_open_with(juml_context *context, const char *path, const char *names,
                                            const juml_open_options *options, juml_dataset **dataset);

/* COLLECTIVE. Tells `handler`, on every rank, each name that the file has to open, with its shape and type in
 * a few words. `needs_names` learns whether it has several that could be meant. It and `options` may be NULL.
 */
typedef void juml_content_handler(void *user, const char *name, const char *description);
JUML_API juml_status juml_file_list(juml_context *context, const char *path, const juml_open_options *options,
                                    juml_content_handler *handler, void *user, bool *needs_names);

/* COLLECTIVE. Writes every row, those left out as a declared fill value, in the format that the path's ending
 * names. In an HDF5 file it replaces only the dataset `name`, and any other file whole. A NULL name is "data"
 * in HDF5, and elsewhere leaves the columns their own names. In a .npy file, the name "F" asks for Fortran
 * order. */
JUML_API juml_status juml_dataset_save(juml_dataset *dataset, const char *path, const char *name);

/* --- Models --- */

/* COLLECTIVE. The bytes depend on the fitted model alone. Loading checks the whole file and runs no code from
 * it. It also takes the k-means, naive Bayes and network models of the original JuML. */
JUML_API juml_status juml_estimator_save(const juml_estimator *estimator, const char *path);
JUML_API juml_status juml_estimator_load(juml_context *context, const char *path, juml_estimator **estimator);

/* COLLECTIVE. Whether the file claims to be a saved model. */
JUML_API juml_status juml_file_is_model(juml_context *context, const char *path, bool *is_model);

/* A model's file in memory, for the caller to free. Encoding is local, so it refuses a model with saved
 * datasets that are spread over several ranks. Decoding is COLLECTIVE, and each rank passes all the bytes. */
JUML_API juml_status juml_estimator_encode(const juml_estimator *estimator, void **bytes, int64_t *size);
JUML_API juml_status juml_estimator_decode(juml_context *context, const void *bytes, int64_t size,
                                           juml_estimator **estimator);

/* COLLECTIVE. Makes later fits and searches save their progress in `path` every so many seconds, when the
 * progress handler stops them, and after their last step. A fit that finds the file goes on from it, on any
 * ranks, and ends with the same model; it refuses one from other data or parameters. The caller removes the
 * file when the model is safe. A NULL path ends this. Unless they are NULL, `steps` and `is_done` learn what
 * the file holds now. */
JUML_API juml_status juml_estimator_set_checkpoint(juml_estimator *estimator, const char *path,
                                                   double seconds, int64_t *steps, bool *is_done);

/* --- Point clouds. juml_dataset_open() reads one too; a handle is for several paths, and for writing. --- */

typedef struct juml_cloud juml_cloud;

/* COLLECTIVE. Takes LAS and LAZ files, and folders of them, as the tiles of one cloud. Its points are in the
 * order of the paths, and within a folder in the byte order of the names. */
JUML_API juml_status juml_cloud_open(juml_context *context, const char *const *paths, int64_t count,
                                     juml_cloud **cloud);
JUML_API void juml_cloud_destroy(juml_cloud *cloud);

/* COLLECTIVE. Opens attributes, with commas between; NULL takes x, y and z. `options` may be NULL. The
 * dataset may outlive the cloud. Open all before using any, since one pass over the files can then serve
 * several. */
JUML_API juml_status juml_cloud_dataset(juml_cloud *cloud, const char *names,
                                        const juml_open_options *options, juml_dataset **dataset);

/* COLLECTIVE. Writes the cloud again with the one column of `values` as the extra dimension `name`, or as it
 * is if both are NULL. `path` ends in .las or .laz, or is a folder that gets a file for each tile. It is
 * always a folder if the cloud was opened from one, or from several paths. */
JUML_API juml_status juml_cloud_save(juml_cloud *cloud, juml_dataset *values, const char *path,
                                     const char *name);

/* --- Pictures, and files that the caller makes --- */

/* COLLECTIVE. Draws a PNG file, in a colour for each label and in grey for negative ones. Samples that are
 * the cells of a grid give a map, for which `labels` may also be probabilities, or one column of floats, from
 * dark for the least to bright. Others are points, whose first two columns are seen from above; a third says
 * which lies on top. */
JUML_API juml_status juml_picture_save(juml_dataset *points, juml_dataset *labels, const char *path);

/* COLLECTIVE. The same in memory, on rank 0, for the caller to free. */
JUML_API juml_status juml_picture_encode(juml_dataset *points, juml_dataset *labels, void **bytes,
                                         int64_t *size);

/* COLLECTIVE. Writes rank 0's bytes as a file. */
JUML_API juml_status juml_bytes_save(juml_context *context, const void *bytes, int64_t size,
                                     const char *path);

/* --- Finding out before a long job that its results could not be saved --- */

/* COLLECTIVE. Each fails now for what would make its save fail, and says whether that would replace
 * something. The last serves for pictures too. */
JUML_API juml_status juml_dataset_check_save(juml_context *context, const char *path, const char *name,
                                             bool *replaces);
JUML_API juml_status juml_estimator_check_save(juml_context *context, const char *path, bool *replaces);
JUML_API juml_status juml_cloud_check_save(juml_cloud *cloud, const char *path, const char *name,
                                           bool *replaces);
JUML_API juml_status juml_bytes_check_save(juml_context *context, const char *path, bool *replaces);

/* COLLECTIVE. Fails now if the format of `path` cannot hold results for the rows of `like`, as a raster
 * cannot hold those of a table. */
JUML_API juml_status juml_dataset_check_shape(juml_dataset *like, const char *path);

/* The other files that an opened dataset reads, and that no result should replace, such as the sources of a
 * VRT. NULL past the last. */
JUML_API const char *juml_dataset_other_file(const juml_dataset *dataset, int64_t index);

#endif

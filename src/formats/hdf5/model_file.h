/* What saving and loading a model share. docs/reference/model-file.md describes the layout. */
#ifndef JUML_FORMATS_HDF5_MODEL_FILE_H
#define JUML_FORMATS_HDF5_MODEL_FILE_H

#include "base/hash.h"
#include "estimator/model.h"
#include "formats/hdf5/values.h"

#define JUML_MODEL_MARKER "juml model"

enum { JUML_MODEL_VERSION = 1 };

/* NULL for a value that is no form. */
static inline const char *juml_label_form_name(int form)
{
    static const char *const names[] = {
        [JUML_LABELS_NUMBERS] = "numbers", [JUML_LABELS_TEXT] = "text", [JUML_LABELS_ONE_HOT] = "one-hot"};
    return (unsigned)form <= JUML_LABELS_ONE_HOT ? names[form] : NULL;
}

/* The digest leaves out the feature names, so that the same data gives the same digest from any file. */
static inline uint64_t juml_model_checksum(const juml_model *model, uint64_t digest)
{
    return juml_names_hash(juml_hash_integer(JUML_HASH_START, digest), &model->feature_names);
}

typedef enum juml_file_kind {
    JUML_FILE_OTHER,
    JUML_FILE_DAMAGED, /* HDF5, but too damaged to tell */
    JUML_FILE_DATA,    /* HDF5 without the marker */
    JUML_FILE_MODEL,
    JUML_FILE_ORIGINAL /* a model of the original JuML, to be treated as data is when it comes to writing */
} juml_file_kind;

/* Local. Reads no more than the marker. For a damaged file, the cause is left as the last error. */
juml_file_kind juml_kind_of_file(const char *path);

juml_status juml_put_parameters(hid_t parent, const char *path, const juml_settings *settings);

/* original.c, for the models of the original JuML. The first is local, and asks whether a file has the arrays
 * of one and nothing else. The second is COLLECTIVE, and the caller destroys the model, also after a failure.
 */
bool juml_is_original_model(hid_t file);
juml_status juml_load_original_model(juml_context *context, const char *path, juml_model **model);

#endif

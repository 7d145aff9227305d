/* Tells models from data. */
#include "formats/hdf5/model_file.h"

#include "formats/format.h"
#include "formats/hdf5/strict.h"
#include "formats/paths.h"

#include <sys/stat.h>

juml_file_kind juml_kind_of_file(const char *path)
{
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode) || !juml_hdf5_has_signature(path))
        return JUML_FILE_OTHER;
    JUML_HDF5_QUIETLY;
    JUML_SCOPED_ID file = juml_hdf5_open(path, H5F_ACC_RDONLY, "it");
    if (file < 0)
        return JUML_FILE_DAMAGED;
    if (H5Aexists(file, "format") < 0) {
        juml_hdf5_fail("read", "it");
        return JUML_FILE_DAMAGED;
    }
    juml_word marker = {""};
    const bool is_marked =
        juml_strict_word(file, "format", &marker) == JUML_OK && strcmp(marker.text, JUML_MODEL_MARKER) == 0;
    return is_marked ? JUML_FILE_MODEL : juml_is_original_model(file) ? JUML_FILE_ORIGINAL : JUML_FILE_DATA;
}

static juml_status is_a_model(const juml_comm *comm, const char *path, bool *is_model)
{
    if (comm->rank == 0) {
        JUML_TRY(juml_check_readable(path));
        *is_model = juml_kind_of_file(path) >= JUML_FILE_MODEL;
    }
    return juml_comm_broadcast(comm, is_model, sizeof *is_model, 0);
}

juml_status juml_file_is_model(juml_context *context, const char *path, bool *is_model)
{
    return juml_context_agree(context, context && path && is_model
                                           ? is_a_model(&context->comm, path, is_model)
                                           : juml_null_argument(__func__));
}

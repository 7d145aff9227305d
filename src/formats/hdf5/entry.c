#include "formats/hdf5/entry.h"

#include "formats/hdf5/library.h"
#include "formats/paths.h"

/* The ending counts too, so that a damaged file is not taken for a table. */
static bool recognises(const char *path)
{
    return juml_has_ending(path, JUML_HDF5_ENDINGS " .mat") || juml_hdf5_has_signature(path);
}

const juml_format_entry juml_hdf5_format = {.endings = JUML_HDF5_ENDINGS,
                                            .recognises = recognises,
                                            .open = juml_hdf5_open_source,
                                            .list = juml_hdf5_list_file,
                                            .replaces = juml_hdf5_replaces,
                                            .save = juml_hdf5_save};

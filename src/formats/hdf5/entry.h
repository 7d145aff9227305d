/* The functions of juml_hdf5_format; formats/format.h says what they do. */
#ifndef JUML_FORMATS_HDF5_ENTRY_H
#define JUML_FORMATS_HDF5_ENTRY_H

#include "formats/format.h"

juml_status juml_hdf5_open_source(juml_context *context, const char *path, const juml_names *names,
                                  const juml_open_options *options, juml_source **source);
juml_status juml_hdf5_list_file(juml_context *context, const char *path, const juml_open_options *options,
                                juml_contents *contents);
juml_status juml_hdf5_replaces(const char *path, const char *name, bool *replaces);
juml_status juml_hdf5_save(juml_source *source, const char *path, const char *name);

#endif

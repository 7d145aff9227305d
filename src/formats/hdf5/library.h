/* Calling the HDF5 library: without printing, without leaks, and with its failures as a status.
 *
 * Only its serial driver is used. Nothing here is collective, so no rank can be left waiting inside HDF5. */
#ifndef JUML_FORMATS_HDF5_LIBRARY_H
#define JUML_FORMATS_HDF5_LIBRARY_H

#include "formats/replace.h"

#include <hdf5.h>

#define JUML_HDF5_ENDINGS ".h5 .hdf5"

/* Declares an identifier that is closed at the end of its block, unless it is negative. */
#define JUML_SCOPED_ID __attribute__((cleanup(juml_hdf5_close), unused)) const hid_t

void juml_hdf5_close(const hid_t *id);

typedef struct juml_hdf5_printer {
    unsigned is_v2;
    void (*function)(void);
    void *user;
} juml_hdf5_printer;

/* Keeps HDF5 from printing until the end of the block, and then puts the application's handler back. */
#define JUML_HDF5_QUIETLY \
    __attribute__((cleanup(juml_hdf5_restore), unused)) const juml_hdf5_printer printer = juml_hdf5_silence()

juml_hdf5_printer juml_hdf5_silence(void);
void juml_hdf5_restore(const juml_hdf5_printer *printer);

/* Fails with "cannot <verb> <name>" and HDF5's reason, which its next call would erase. */
juml_status juml_hdf5_fail(const char *verb, const char *name);

/* Whether the file has HDF5's signature, at its start or after a user block. */
bool juml_hdf5_has_signature(const char *path);

/* These return an identifier for the caller to close, or a negative one with a JUML_ERROR_FILE recorded.
 * Messages call the file `name`. An image is a file in memory, made of a copy of `bytes`. */
hid_t juml_hdf5_open(const char *path, unsigned mode, const char *name);
hid_t juml_hdf5_open_image(const void *bytes, int64_t size, const char *name);

typedef juml_status juml_hdf5_filler(hid_t file, const char *name, const void *user);

/* Build a new file in memory, with what `fill` puts there unless it is NULL. The first leaves it for the
 * caller to free, and the second writes it to the draft. */
juml_status juml_hdf5_make_image(const char *name, juml_hdf5_filler *fill, const void *user, void **bytes,
                                 int64_t *size);
juml_status juml_hdf5_write_image(juml_draft *draft, juml_hdf5_filler *fill, const void *user);

/* Opens a group or a dataset without following a link to another file. Negative on failure. */
hid_t juml_hdf5_open_inside(hid_t parent, const char *name);

/* Without timestamps. A dataset is contiguous, has its place in the file at once, and is not filled. */
hid_t juml_hdf5_create_group(hid_t parent, const char *name);
hid_t juml_hdf5_create_dataset(hid_t parent, const char *name, hid_t type, hid_t space);

/* Not to be closed. */
hid_t juml_hdf5_native(juml_type type);

#endif

/* The functions of juml_npy_format; formats/format.h says what they do. */
#ifndef JUML_FORMATS_NPY_ENTRY_H
#define JUML_FORMATS_NPY_ENTRY_H

#include "formats/format.h"

/* The encoding of NumPy's text in this machine's byte order, as iconv names it. */
#define JUML_NPY_TEXT (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "UTF-32LE" : "UTF-32BE")

juml_status juml_npy_admit(const juml_source *source, const char *path, const char *name);
juml_status juml_npy_save(juml_source *source, const char *path, const char *name);

#endif

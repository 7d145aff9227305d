/* The header of a NumPy .npy file: a few bytes, and a Python dictionary with a type, an order and a shape. */
#ifndef JUML_FORMATS_NPY_HEADER_H
#define JUML_FORMATS_NPY_HEADER_H

#include "formats/layout.h"

#define JUML_NPY_MAGIC "\223NUMPY"

enum { JUML_NPY_LONGEST_HEADER = 1 << 16, JUML_NPY_LONGEST_TEXT = 1 << 12 };

typedef struct juml_npy_header {
    juml_layout layout; /* without feature axes */
    char kind;          /* NumPy's: b, i, u or f for numbers, S or U for text */
    juml_type type;     /* of numbers, once they are read */
    bool is_swapped;    /* its byte order is not this machine's */
    int64_t size;       /* the values start here */
} juml_npy_header;

/* Reads the first `length` bytes of a file of `file_size`, and refuses one that lacks any of its values. */
juml_status juml_npy_parse(const char *bytes, int64_t length, int64_t file_size, const char *path,
                           juml_npy_header *header);

/* Spells a header in this machine's byte order, and sets its size. */
void juml_npy_spell(juml_npy_header *header, char bytes[JUML_NPY_LONGEST_HEADER]);

#endif

/* The little-endian, unaligned numbers of LAS. */
#ifndef JUML_FORMATS_LAS_BYTES_H
#define JUML_FORMATS_LAS_BYTES_H

#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "LAS is read in the machine's byte order");

/* An unsigned number of up to 8 bytes. One from 2^63 up comes out negative. */
static inline int64_t juml_las_get(const uint8_t *bytes, size_t size)
{
    int64_t value = 0;
    memcpy(&value, bytes, size);
    return value;
}

static inline double juml_las_get_real(const uint8_t *bytes)
{
    double value = 0;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline void juml_las_put(uint8_t *bytes, size_t size, int64_t value)
{
    memcpy(bytes, &value, size);
}

/* Text fields are padded with zeros, and have none when they are full. */
static inline void juml_las_put_text(uint8_t *bytes, size_t size, const char *text)
{
    memset(bytes, 0, size);
    memcpy(bytes, text, strnlen(text, size));
}

#endif

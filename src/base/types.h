/* Working with values whose type is known only at run time. */
#ifndef JUML_BASE_TYPES_H
#define JUML_BASE_TYPES_H

#include "base/text.h"

#define JUML_FOR_INTEGER_TYPES(X) \
    X(JUML_INT8, int8_t)          \
    X(JUML_UINT8, uint8_t)        \
    X(JUML_INT16, int16_t)        \
    X(JUML_UINT16, uint16_t)      \
    X(JUML_INT32, int32_t)        \
    X(JUML_UINT32, uint32_t)      \
    X(JUML_INT64, int64_t)        \
    X(JUML_UINT64, uint64_t)

#define JUML_FOR_TYPES(X)   \
    X(JUML_FLOAT64, double) \
    X(JUML_FLOAT32, float)  \
    JUML_FOR_INTEGER_TYPES(X)

/* Room for one value of any type, which lies at its start. */
typedef union juml_cell {
    double real;
    unsigned char bytes[8];
} juml_cell;

static inline bool juml_type_is_float(juml_type type)
{
    return type == JUML_FLOAT64 || type == JUML_FLOAT32;
}

static inline bool juml_type_is_unsigned(juml_type type)
{
    return type == JUML_UINT8 || type == JUML_UINT16 || type == JUML_UINT32 || type == JUML_UINT64;
}

/* The smallest type that holds both, as in NumPy; float64 where there is none. */
juml_type juml_type_promote(juml_type a, juml_type b);

/* Converts as C does. An integer target must hold the values. The arrays do not overlap. */
void juml_convert(const void *from, juml_type from_type, void *to, juml_type to_type, int64_t count);

/* The same in one array, which has room for the wider type. */
void juml_widen(void *values, juml_type from_type, juml_type to_type, int64_t count);

/* Copies `count` items of `size` bytes that lie the given numbers of bytes apart. */
void juml_copy_strided(const void *from, int64_t from_stride, void *to, int64_t to_stride, int64_t count,
                       int64_t size);

double juml_value_at(const void *values, juml_type type, int64_t index);

/* Integers in full, and floats in as few digits as read back the same. */
juml_spelling juml_spell_value(const void *values, juml_type type, int64_t index);

#endif

#include "base/types.h"

#include "base/integers.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

const char *juml_type_name(juml_type type)
{
    static const char *const names[] = {"float64", "float32", "int8",   "uint8", "int16",
                                        "uint16",  "int32",   "uint32", "int64", "uint64"};
    return (unsigned)type < JUML_LENGTH(names) ? names[type] : NULL;
}

size_t juml_type_size(juml_type type)
{
#define SIZE(tag, T) [tag] = sizeof(T),
    static const size_t sizes[] = {JUML_FOR_TYPES(SIZE)};
    return (unsigned)type < JUML_LENGTH(sizes) ? sizes[type] : 0;
}

static bool holds(juml_type wide, juml_type narrow)
{
    if (wide == narrow)
        return true;
    if (juml_type_size(wide) <= juml_type_size(narrow))
        return false;
    return juml_type_is_float(wide) ||
           (!juml_type_is_float(narrow) && (!juml_type_is_unsigned(wide) || juml_type_is_unsigned(narrow)));
}

juml_type juml_type_promote(juml_type a, juml_type b)
{
    static const juml_type ladder[] = {JUML_UINT8, JUML_INT8,    JUML_UINT16, JUML_INT16, JUML_UINT32,
                                       JUML_INT32, JUML_FLOAT32, JUML_UINT64, JUML_INT64};
    for (int i = 0; i < JUML_LENGTH(ladder); i++)
        if (holds(ladder[i], a) && holds(ladder[i], b))
            return ladder[i];
    return JUML_FLOAT64;
}

/* Every conversion passes through double or, between integers, through 64 bits. */
#define WIDEN(tag, T)                                          \
    case tag:                                                  \
        for (int64_t i = 0; i < count; i++)                    \
            wide[i] = (__typeof__(*wide))((const T *)from)[i]; \
        break;

#define NARROW(tag, T)                      \
    case tag:                               \
        for (int64_t i = 0; i < count; i++) \
            ((T *)to)[i] = (T)wide[i];      \
        break;

static void widen_to_doubles(const void *from, juml_type type, double *wide, int64_t count)
{
    switch (type) {
        JUML_FOR_TYPES(WIDEN)
    }
}

static void narrow_doubles(const double *wide, void *to, juml_type type, int64_t count)
{
    switch (type) {
        JUML_FOR_TYPES(NARROW)
    }
}

static void widen_integers(const void *from, juml_type type, int64_t *wide, int64_t count)
{
    switch (type) {
        JUML_FOR_INTEGER_TYPES(WIDEN)
    default:
        break;
    }
}

static void narrow_integers(const int64_t *wide, void *to, juml_type type, int64_t count)
{
    switch (type) {
        JUML_FOR_INTEGER_TYPES(NARROW)
    default:
        break;
    }
}

static void convert_in_steps(const char *from, juml_type from_type, char *to, juml_type to_type,
                             int64_t count)
{
    enum { STEP = 256 };
    for (int64_t done = 0; done < count; done += STEP) {
        const int64_t now = juml_min(STEP, count - done);
        if (juml_type_is_float(from_type) || juml_type_is_float(to_type)) {
            double wide[STEP];
            widen_to_doubles(from + done * juml_type_size(from_type), from_type, wide, now);
            narrow_doubles(wide, to + done * juml_type_size(to_type), to_type, now);
        } else {
            int64_t wide[STEP];
            widen_integers(from + done * juml_type_size(from_type), from_type, wide, now);
            narrow_integers(wide, to + done * juml_type_size(to_type), to_type, now);
        }
    }
}

void juml_convert(const void *from, juml_type from_type, void *to, juml_type to_type, int64_t count)
{
    if (count == 0)
        return;
    if (from_type == to_type)
        memcpy(to, from, (size_t)count * juml_type_size(to_type));
    else if (to_type == JUML_FLOAT64)
        widen_to_doubles(from, from_type, to, count);
    else
        convert_in_steps(from, from_type, to, to_type, count);
}

void juml_widen(void *values, juml_type from_type, juml_type to_type, int64_t count)
{
    enum { STEP = 512 };
    const size_t from_size = juml_type_size(from_type), to_size = juml_type_size(to_type);
    for (int64_t end = from_type == to_type ? 0 : count; end > 0; end -= STEP) {
        const int64_t first = juml_max(end - STEP, 0);
        juml_cell narrow[STEP];
        memcpy(narrow, (char *)values + first * from_size, (size_t)(end - first) * from_size);
        juml_convert(narrow, from_type, (char *)values + first * to_size, to_type, end - first);
    }
}

static inline void copy_each(const char *from, int64_t from_stride, char *to, int64_t to_stride,
                             int64_t count, size_t size)
{
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, size);
}

/* With a constant size, each copy is one move. */
void juml_copy_strided(const void *from, int64_t from_stride, void *to, int64_t to_stride, int64_t count,
                       int64_t size)
{
    if (from_stride == size && to_stride == size)
        memcpy(to, from, (size_t)(count * size));
    else if (size == 1)
        copy_each(from, from_stride, to, to_stride, count, 1);
    else if (size == 2)
        copy_each(from, from_stride, to, to_stride, count, 2);
    else if (size == 4)
        copy_each(from, from_stride, to, to_stride, count, 4);
    else if (size == 8)
        copy_each(from, from_stride, to, to_stride, count, 8);
    else
        copy_each(from, from_stride, to, to_stride, count, (size_t)size);
}

double juml_value_at(const void *values, juml_type type, int64_t index)
{
    double value = 0;
    widen_to_doubles((const char *)values + index * juml_type_size(type), type, &value, 1);
    return value;
}

juml_spelling juml_spell_value(const void *values, juml_type type, int64_t index)
{
    if (type == JUML_FLOAT64)
        return juml_spell_real(((const double *)values)[index]);
    if (type == JUML_FLOAT32)
        return juml_spell_float(((const float *)values)[index]);
    int64_t value = 0;
    widen_integers((const char *)values + index * juml_type_size(type), type, &value, 1);
    juml_spelling spelling;
    (void)snprintf(spelling.text, sizeof spelling.text, type == JUML_UINT64 ? "%" PRIu64 : "%" PRId64, value);
    return spelling;
}

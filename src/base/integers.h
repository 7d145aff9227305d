/* Arithmetic on counts. */
#ifndef JUML_BASE_INTEGERS_H
#define JUML_BASE_INTEGERS_H

#include <stdint.h>

#define JUML_LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

static inline int64_t juml_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t juml_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t juml_divide_up(int64_t count, int64_t step)
{
    return (count + step - 1) / step;
}

static inline int64_t juml_round_up(int64_t count, int64_t step)
{
    return juml_divide_up(count, step) * step;
}

/* Where part `index` starts when `count` things are cut into `parts` that differ by at most one. */
static inline int64_t juml_cut(int64_t count, int64_t parts, int64_t index)
{
    return count / parts * index + juml_min(count % parts, index);
}

#endif

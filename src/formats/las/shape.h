/* Where the parts of a point are, in each of the formats 0 to 10. */
#ifndef JUML_FORMATS_LAS_SHAPE_H
#define JUML_FORMATS_LAS_SHAPE_H

#include <stdbool.h>

enum { LAS_LAST_FORMAT = 10, LAS_WAVE_SIZE = 29 };

typedef struct juml_las_shape {
    int format, size;
    bool is_modern;                   /* formats 6 to 10, which have wider fields */
    int time, colour, infrared, wave; /* 0 if it has none */
    int extra;                        /* where the standard fields end */
} juml_las_shape;

static inline juml_las_shape juml_las_shape_of(int format, int size)
{
    static const int places[LAS_LAST_FORMAT + 1][5] = {
        {0, 0, 0, 0, 20},    {20, 0, 0, 0, 28},   {0, 20, 0, 0, 26},    {20, 28, 0, 0, 34},
        {20, 0, 0, 28, 57},  {20, 28, 0, 34, 63}, {22, 0, 0, 0, 30},    {22, 30, 0, 0, 36},
        {22, 30, 36, 0, 38}, {22, 0, 0, 30, 59},  {22, 30, 36, 38, 67},
    };
    const int *at = places[format];
    return (juml_las_shape){format, size, format >= 6, at[0], at[1], at[2], at[3], at[4]};
}

#endif

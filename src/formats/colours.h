/* The colour of a class or cluster, the same in a picture and in a raster's colour table. */
#ifndef JUML_FORMATS_COLOURS_H
#define JUML_FORMATS_COLOURS_H

#include <math.h>
#include <stdint.h>

/* As 0xRRGGBB. Steps of the golden angle keep the hues of near numbers, which are often neighbours, far
 * apart. */
static inline int64_t juml_colour_of(uint64_t label)
{
    static const double darkest[] = {40, 10, 90}, brightest[] = {225, 160, 245};
    const double hue = 6 * 0x1p-32 * (uint32_t)(label * 0x9e3779b9u + 0x99999999u);
    const double low = darkest[label % 3], high = brightest[label % 3];
    int64_t colour = 0;
    for (int centre = 0; centre < 6; centre += 2) {
        const double away = fmin(fabs(hue - centre), 6 - fabs(hue - centre));
        colour = colour << 8 | (int64_t)(low + (high - low) * fmin(fmax(2 - away, 0), 1));
    }
    return colour;
}

#endif

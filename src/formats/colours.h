/* The colour of a class or cluster, the same in a picture and in a raster's colour table. */
#ifndef JUML_FORMATS_COLOURS_H
#define JUML_FORMATS_COLOURS_H

#include <math.h>
#include <stdint.h>

/* Of noise, and of any negative label. */
#define JUML_GREY INT64_C(0xb4b4b4)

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

/* For amounts: from dark blue at 0 through green to yellow at 1. */
static inline int64_t juml_colour_at(double share)
{
    static const double stops[3][3] = {{40, 30, 100}, {30, 150, 135}, {250, 230, 60}};
    const double place = 2 * fmin(fmax(share, 0), 1), way = place < 1 ? place : place - 1;
    const double *from = stops[place >= 1], *to = stops[1 + (place >= 1)];
    int64_t colour = 0;
    for (int c = 0; c < 3; c++)
        colour = colour << 8 | (int64_t)(from[c] + (to[c] - from[c]) * way);
    return colour;
}

#endif

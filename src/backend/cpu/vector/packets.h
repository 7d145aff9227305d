/* The tests of a packet of points against a box and against another packet. */
#ifndef JUML_BACKEND_CPU_VECTOR_PACKETS_H
#define JUML_BACKEND_CPU_VECTOR_PACKETS_H

#include "backend/cpu/search.h"
#include "backend/cpu/vector/pairs.h"

enum { PACKET_VECTORS = JUML_LEAF_POINTS / DOUBLES, COLUMNS_BETWEEN_LOOKS = 16 };

/* The least that repays the narrowing to float32. */
enum { COLUMNS_TO_SIFT = 8, POINTS_TO_SIFT = 4 };

#define EACH_VECTOR(v) UNROLLED for (int v = 0; v < PACKET_VECTORS; v++) // NOLINT(bugprone-macro-parentheses)

INLINE const doubles *column_of(const juml_packet *packet, int64_t c)
{
    return (const doubles *)(packet->values + c * packet->stride);
}

INLINE uint32_t within_bound(const doubles measures[PACKET_VECTORS], double bound)
{
    uint32_t set = 0;
    EACH_VECTOR (v)
        set |= lanes_not_above(measures[v], all_doubles(bound)) << v * DOUBLES;
    return set;
}

/* The measure to the nearest or the farthest place in the box. */
INLINE uint32_t test_box(const juml_packet *packet, const double *box, double bound, bool farthest)
{
    doubles measures[PACKET_VECTORS];
    EACH_VECTOR (v)
        measures[v] = all_doubles(0);
    for (int64_t c = 0; c < packet->columns; c++) {
        const doubles low = all_doubles(box[c]);
        const doubles high = all_doubles(box[packet->columns + c]);
        EACH_VECTOR (v) {
            const doubles x = column_of(packet, c)[v];
            doubles t = x - min_doubles(max_doubles(x, low), high);
            if (farthest)
                t = max_doubles(x - low, high - x);
            measures[v] += t * t;
        }
    }
    return within_bound(measures, bound);
}

static uint32_t touch(const juml_packet *packet, const double *box, const juml_reach *reach)
{
    return test_box(packet, box, reach->bound, false);
}

static uint32_t cover(const juml_packet *packet, const double *box, const juml_reach *reach)
{
    return test_box(packet, box, reach->bound, true);
}

/* Measures only grow, so a long comparison ends once all are too great. */
INLINE void compare_columns(juml_packet packet, uint32_t chosen, juml_packet others, int64_t columns,
                            double bound, uint32_t *neighbours)
{
    JUML_EACH_BIT (i, chosen) {
        doubles measures[PACKET_VECTORS];
        EACH_VECTOR (v) {
            const doubles t = column_of(&others, 0)[v] - packet.values[i];
            measures[v] = t * t;
        }
        for (int64_t c = 1; c < columns && (c % COLUMNS_BETWEEN_LOOKS || within_bound(measures, bound)); c++)
            EACH_VECTOR (v) {
                const doubles t = column_of(&others, c)[v] - packet.values[c * packet.stride + i];
                measures[v] += t * t;
            }
        neighbours[i] = within_bound(measures, bound);
    }
}

static void compare(const juml_packet *packet, uint32_t chosen, const juml_packet *others,
                    const juml_reach *reach, uint32_t *neighbours)
{
    if (packet->columns >= COLUMNS_TO_SIFT && __builtin_popcount(chosen) >= POINTS_TO_SIFT)
        chosen = sift_pairs(packet, chosen, others, reach->radius, neighbours);
    if (packet->columns == 2)
        compare_columns(*packet, chosen, *others, 2, reach->bound, neighbours);
    else if (packet->columns == 3)
        compare_columns(*packet, chosen, *others, 3, reach->bound, neighbours);
    else
        compare_columns(*packet, chosen, *others, packet->columns, reach->bound, neighbours);
}

#endif

#include "comm/stream/lattice.h"

#include <stdint.h>

enum { MOST_NEIGHBOURS = 64 };

static int least_side(int ranks, int dimensions)
{
    for (int side = 2; dimensions > 1; side++) {
        int64_t points = 1;
        for (int d = 0; d < dimensions && points < ranks; d++)
            points *= side;
        if (points >= ranks)
            return side;
    }
    return ranks;
}

juml_lattice juml_lattice_of(int ranks, int dimensions)
{
    if (dimensions == 0)
        for (dimensions = 1; dimensions * (least_side(ranks, dimensions) - 1) > MOST_NEIGHBOURS;)
            dimensions++;
    return (juml_lattice){ranks, least_side(ranks, dimensions)};
}

/* The lowest digit goes first. Where that would lead past the last rank, the highest does: it leads into a
 * part of the grid that is whole, and from which no route comes back to a lower digit of the ragged part. */
int juml_lattice_hop(juml_lattice lattice, int from, int to)
{
    int64_t lowest = from, highest = from;
    for (int64_t unit = 1; unit < lattice.ranks; unit *= lattice.side) {
        const int64_t change = (to / unit % lattice.side - from / unit % lattice.side) * unit;
        highest = change ? from + change : highest;
        lowest = lowest == from ? highest : lowest;
    }
    return (int)(lowest < lattice.ranks ? lowest : highest);
}

#include "mapping/metric.h"

#include "base/integers.h"
#include "base/memory.h"

enum { MOST_ROWS = 2048 };

/* A node for each block, and those of the places in one block. */
typedef struct samples {
    int blocks[MOST_ROWS], places[MOST_ROWS];
} samples;

/* The fast digits of a node's number are its place. */
static bool address_by_digits(const juml_topology *topology, const int *nodes, int count, samples *some,
                              juml_metric_tables *self)
{
    if (!topology->is_product && topology->family != JUML_FAT_TREE)
        return false;
    int places = 1;
    for (int axis = 0, size = 1; axis < topology->shape.axes; axis++) {
        size *= topology->shape.sides[axis];
        places = size < topology->nodes / places ? size : places;
    }
    if (places > MOST_ROWS || topology->nodes / places > MOST_ROWS)
        return false;
    self->places = places;
    self->blocks = topology->nodes / places;
    self->adds = topology->is_product;
    for (int i = 0; i < MOST_ROWS; i++) {
        some->blocks[i] = i * places;
        some->places[i] = i;
    }
    for (int host = 0; host < count; host++)
        self->addresses[host] =
            (juml_address){(uint16_t)(nodes[host] / places), (uint16_t)(nodes[host] % places)};
    return true;
}

/* Hosts that follow one another on one switch are a block. */
static bool address_by_switch(const juml_topology *topology, const int *nodes, int count, samples *some,
                              juml_metric_tables *self)
{
    self->blocks = self->places = 0;
    for (int first = 0, end = 0; first < count; first = end) {
        const int anchor = juml_topology_anchor(topology, nodes[first]);
        if (self->blocks == MOST_ROWS)
            return false;
        do
            self->addresses[end] = (juml_address){(uint16_t)self->blocks, (uint16_t)(end - first)};
        while (++end < count && end - first < MOST_ROWS && anchor >= topology->nodes &&
               juml_topology_anchor(topology, nodes[end]) == anchor);
        some->blocks[self->blocks++] = nodes[first];
        for (int place = 0; place < end - first && end - first > self->places; place++)
            some->places[place] = nodes[first + place];
        self->places = (int)juml_max(self->places, end - first);
    }
    return true;
}

static juml_status tabulate(const juml_topology *topology, const int *nodes, int count, uint16_t **table,
                            bool *fits)
{
    JUML_TRY(JUML_NEW(*table, (int64_t)count * count));
    for (int a = 0; a < count; a++)
        for (int b = 0; b < a; b++) {
            const int distance = topology->distance(topology, nodes[a], nodes[b]);
            (*table)[a * count + b] = (*table)[b * count + a] = (uint16_t)distance;
            *fits &= distance <= UINT16_MAX;
        }
    return JUML_OK;
}

juml_status juml_tabulate_metric(const juml_topology *topology, const int *nodes, int count,
                                 juml_metric_tables *tables)
{
    samples some;
    JUML_TRY(JUML_NEW(tables->addresses, count));
    bool fits = address_by_digits(topology, nodes, count, &some, tables) ||
                address_by_switch(topology, nodes, count, &some, tables);
    JUML_TRY(fits ? tabulate(topology, some.blocks, tables->blocks, &tables->between, &fits) : JUML_OK);
    JUML_TRY(fits ? tabulate(topology, some.places, tables->places, &tables->within, &fits) : JUML_OK);
    if (!fits)
        juml_metric_free(tables);
    return JUML_OK;
}

void juml_metric_free(juml_metric_tables *tables)
{
    free(tables->addresses);
    free(tables->between);
    free(tables->within);
    *tables = (juml_metric_tables){0};
}

/* Quick distances between a problem's hosts, from two tables that fit the cache.
 *
 * A host is a place within a block: a row of a grid, or the nodes under one switch. In a product of networks
 * the distances between blocks and between places add up. In a tree the places count only within one block.
 */
#ifndef JUML_MAPPING_METRIC_H
#define JUML_MAPPING_METRIC_H

#include "topology/topology.h"

typedef struct juml_address {
    uint16_t block, place;
} juml_address;

typedef struct juml_metric_tables {
    juml_address *addresses; /* of each host; NULL if the network has no such tables */
    int blocks, places;
    uint16_t *between, *within;
    bool adds;
} juml_metric_tables;

/* For `count` nodes in rising order. The caller frees the tables, also after a failure. */
juml_status juml_tabulate_metric(const juml_topology *topology, const int *nodes, int count,
                                 juml_metric_tables *tables);
void juml_metric_free(juml_metric_tables *tables);

static inline int juml_look_up(const juml_metric_tables *tables, juml_address a, juml_address b)
{
    const int counts = tables->adds | (a.block == b.block);
    return tables->between[a.block * tables->blocks + b.block] +
           counts * tables->within[a.place * tables->places + b.place];
}

#endif

/* The inside of a pattern of traffic, and its readers. */
#ifndef JUML_MAPPING_PATTERN_H
#define JUML_MAPPING_PATTERN_H

#include "topology/graph.h"

#include <juml/mapping.h>

enum { JUML_MOST_RANKS = 1 << 20, JUML_MOST_FLOWS = 1 << 24 };

struct juml_pattern {
    int ranks;
    juml_edges flows; /* their weights are bytes, above 0 */
};

/* A pattern is made by allocating it zeroed, by these two, and by delivering it. */
juml_status juml_pattern_set_ranks(juml_pattern *self, double ranks);
juml_status juml_pattern_add(juml_pattern *self, int64_t from, int64_t to, double bytes);

/* Hands the draft over, or destroys it if `status` is a failure. Returns `status`. */
juml_status juml_pattern_deliver(juml_status status, juml_pattern *draft, juml_pattern **pattern);

juml_status juml_require_square(int64_t rows, int64_t columns);

/* market.c */
juml_status juml_read_market(const char *path, juml_pattern *self);

/* monitoring.c. `found` learns whether `name` stands for such files at all. */
juml_status juml_read_monitoring(const char *name, juml_pattern *self, bool *found);

/* named.c */
bool juml_is_pattern_name(const char *description);
juml_status juml_make_pattern(const char *description, const juml_topology *topology, juml_pattern *self);

#endif

/* Mapping the ranks of a running job. */
#ifndef JUML_MAPPING_REORDER_H
#define JUML_MAPPING_REORDER_H

#include "mapping/site.h"

#include <juml/mapping.h>

/* COLLECTIVE. The flows are between as many parts of a job as there are ranks, and any rank may tell of any.
 * Gives all ranks the rank that should play each part. */
juml_status juml_cast_parts(const juml_comm *comm, const juml_site *site, const juml_flow *flows,
                            int64_t count, const juml_map_options *options, int *players);

#endif

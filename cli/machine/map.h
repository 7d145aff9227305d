/* What the files of `juml map` share. Only rank 0 computes, and only it has the arrays. */
#ifndef JUML_CLI_MAP_H
#define JUML_CLI_MAP_H

#include "job/documents.h"

typedef struct map_outcome {
    int *placement;
    double *loads; /* forth and back on each link */
    juml_map_cost cost;
} map_outcome;

typedef struct mapping {
    job *job;
    int cores, budget;
    double bandwidth, latency; /* of a cable, in bytes a second and in seconds */
    juml_map_options options;

    juml_topology *topology;
    juml_topology_facts facts;
    juml_pattern *pattern; /* NULL without --traffic */
    map_outcome before, after;
    int *added; /* the budget's cables for each link */
} mapping;

/* The bytes on each cable of a link in its busier direction, if it had `added` more. */
double map_load(const mapping *self, const map_outcome *outcome, int link, int added);

/* The links that carry anything, the busiest first. They are in the pool. */
juml_status map_rank_links(const mapping *self, const map_outcome *outcome, int **links, int *count);

/* A vertex's name, or else its number. */
json_t *map_vertex(const mapping *self, int vertex);

/* map_report.c: add to the job's report. */
void map_report_network(const mapping *self);
juml_status map_report_traffic(const mapping *self);

/* map_summary.c: the report for people, as a list of [title, rows]. */
json_t *map_tables(const json_t *report);
void map_summarise(json_t *report);

/* map_launchers.c: fails unless the hosts have such names as the files that were asked for need. */
juml_status map_check_names(const mapping *self);

/* These take the mapping. */
document_writer map_write_rankfile, map_write_hostfile, map_write_page;

#endif

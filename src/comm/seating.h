/* Where the ranks are: grouped by host, and the hosts by the switches above them. The groups are in the order
 * of their names, so nothing that is built on a seating depends on how the ranks were dealt. */
#ifndef JUML_COMM_SEATING_H
#define JUML_COMM_SEATING_H

#include "comm/comm.h"

enum { JUML_MOST_SWITCHES = 8, JUML_MOST_LEVELS = JUML_MOST_SWITCHES + 2 };

/* The switches above a rank, from the top down, with dots between. */
typedef struct juml_group {
    bool is_given;
    char switches[191];
} juml_group;

juml_status juml_group_parse(const char *text, size_t length, juml_group *group);

/* Group g has the members starts[g] to starts[g + 1]: groups of the level below, or for hosts, places in the
 * order.
 */
typedef struct juml_tier {
    int groups;
    int *starts;
    int fewest; /* members in any group */
} juml_tier;

typedef struct juml_seating {
    int *order;                         /* the ranks, with neighbours side by side */
    int *places;                        /* of each rank in that */
    int count;                          /* of levels; 0 until the seating is found */
    juml_tier levels[JUML_MOST_LEVELS]; /* from the hosts up to one group of all */
} juml_seating;

/* COLLECTIVE. The communicator's seating, which is found on first use. */
juml_status juml_comm_seating(const juml_comm *comm, const juml_seating **seating);
void juml_seating_free(juml_seating *seating);

/* The group of a level that holds `rank`. At level -1 each place is a group. */
int juml_seating_group(const juml_seating *seating, int level, int rank);

/* The rank that is reached from a group by taking member path[l] at each level l, or the first for a NULL
 * path. */
int juml_seating_rank(const juml_seating *seating, int level, int group, const int *path);

#endif

/* A method is a function that writes down what this rank does, as rounds of one send and one receive. It
 * speaks of fractions of the vector, so one schedule serves every length and every segment. runner.h carries
 * it out. */
#ifndef JUML_COMM_COLLECTIVES_SCHEDULE_H
#define JUML_COMM_COLLECTIVES_SCHEDULE_H

#include "comm/collectives/clusters.h"
#include "comm/methods.h"
#include "comm/seating.h"

enum { JUML_NOBODY = -1 };

/* From first / parts to end / parts of a segment. */
typedef struct juml_part {
    int first, end, parts;
} juml_part;

#define JUML_WHOLE ((juml_part){0, 1, 1})
#define JUML_NOTHING ((juml_part){0, 0, 1})

/* Pieces `first` to `end` when `part` is cut into `pieces`. */
static inline juml_part juml_pieces(juml_part part, int pieces, int first, int end)
{
    const int width = part.end - part.first;
    return (juml_part){part.first * pieces + first * width, part.first * pieces + end * width,
                       part.parts * pieces};
}

/* What becomes of the values that arrive. Two ranks that swap values must put the same ones first, or they
 * could differ in the sign of a zero. */
typedef enum juml_merge { JUML_REPLACE, JUML_COMBINE, JUML_COMBINE_OWN_FIRST } juml_merge;

/* Inside a host, a rank leaves values in one of its boxes, where others read them. */
typedef enum juml_medium { JUML_MESSAGES, JUML_BOX_UP, JUML_BOX_DOWN } juml_medium;

typedef struct juml_round {
    juml_medium medium;
    int to, from; /* ranks, or JUML_NOBODY; a post counts as one message `to` one of its `readers` */
    juml_part sent, received;
    juml_merge merge;
    int readers;
} juml_round;

typedef struct juml_schedule {
    juml_round *rounds;
    int count;
    int *ranks; /* room for the teams */
    int ranks_used;
} juml_schedule;

/* What no schedule exceeds. */
static inline int64_t juml_most_rounds(int ranks)
{
    return 3 * (int64_t)ranks + JUML_MOST_CLUSTERS + 128 * (int64_t)JUML_MOST_LEVELS;
}

static inline int64_t juml_most_team_ranks(int ranks)
{
    return 2 * (int64_t)ranks + JUML_MOST_LEVELS;
}

/* What a schedule is made from. */
typedef struct juml_position {
    const juml_seating *seating;
    const juml_clusters *clusters;
    int rank, ranks;
    bool has_boxes;
} juml_position;

void juml_schedule_allreduce(const juml_position *position, const juml_method *method,
                             juml_schedule *schedule);
void juml_schedule_broadcast(const juml_position *position, const juml_method *method, int root,
                             int64_t bytes, juml_schedule *schedule);

/* --- For those two --- */

/* Ranks that work together. */
typedef struct juml_team {
    const int *ranks;
    int size, stride;
    int own; /* this rank's number in it */
} juml_team;

static inline int juml_team_rank(juml_team team, int member)
{
    return team.ranks[(int64_t)member * team.stride];
}

/* The first members of a team. */
static inline juml_team juml_team_head(juml_team team, int width)
{
    return (juml_team){team.ranks, width, team.stride, team.own};
}

/* Those whose number is this rank's modulo `width`. Its member 0 is in the head. */
static inline juml_team juml_team_column(juml_team team, int width)
{
    const int first = team.own % width;
    return (juml_team){team.ranks + (int64_t)first * team.stride, (team.size - first + width - 1) / width,
                       team.stride * width, team.own / width};
}

/* Room for a team's ranks. */
int *juml_add_team(juml_schedule *schedule, int size);

int juml_power_of_two_up_to(int count);

void juml_add_swap(juml_schedule *schedule, int to, juml_part sent, int from, juml_part received,
                   juml_merge merge);
void juml_add_send(juml_schedule *schedule, int to, juml_part part);
void juml_add_receive(juml_schedule *schedule, int from, juml_part part, juml_merge merge);

/* Leaves `part` less `except` in this rank's box, and takes a part from another's. */
void juml_add_post(juml_schedule *schedule, juml_team host, juml_medium box, juml_part part, juml_part except,
                   int readers);
void juml_add_take(juml_schedule *schedule, juml_medium box, int from, juml_part part, juml_merge merge);

/* From member 0 to all, along a binomial tree. */
void juml_add_binomial(juml_schedule *schedule, juml_team team, juml_part part);

/* What a member of a team of 2^k has of `part` after the halvings with neighbours nearer than `distance`. The
 * nearest come first, since they swap the most. */
juml_part juml_halved(juml_part part, int member, int distance);

#endif

/* The schedules of the allreduce. On the way up, each team of a level leaves the sum of a slice with each of
 * its first members, and these team up with their likes in the neighbouring groups. The way down undoes that.
 * A flat method has one level, with all ranks in one team. */
#include "comm/collectives/schedule.h"

typedef struct stage {
    juml_team team;
    int width; /* the members that get a slice */
    juml_part part;
    bool uses_boxes;
} stage;

/* To member 0, along a binomial tree. */
static void reduce(juml_schedule *schedule, juml_team team, juml_part part)
{
    for (int distance = 1; distance < team.size; distance *= 2) {
        if (team.own & distance) {
            juml_add_send(schedule, juml_team_rank(team, team.own - distance), part);
            return;
        }
        if (team.own + distance < team.size)
            juml_add_receive(schedule, juml_team_rank(team, team.own + distance), part, JUML_COMBINE);
    }
}

static void double_up(juml_schedule *schedule, juml_team team, juml_part part)
{
    for (int distance = 1; distance < team.size; distance *= 2) {
        const int peer = juml_team_rank(team, team.own ^ distance);
        juml_add_swap(schedule, peer, part, peer, part,
                      team.own & distance ? JUML_COMBINE : JUML_COMBINE_OWN_FIRST);
    }
}

static juml_part slice(const stage *at, int member)
{
    member = (member + at->width) % at->width;
    return juml_pieces(at->part, at->width, member, member + 1);
}

/* Each slice goes once around, from its member to gather, and to its member to add. */
static void go_around(juml_schedule *schedule, const stage *at, juml_merge merge)
{
    const int own = at->team.own, first = merge == JUML_COMBINE ? own - 1 : own;
    const int next = juml_team_rank(at->team, (own + 1) % at->width);
    const int previous = juml_team_rank(at->team, (own + at->width - 1) % at->width);
    for (int step = 0; step < at->width - 1; step++)
        juml_add_swap(schedule, next, slice(at, first - step), previous, slice(at, first - step - 1), merge);
}

static void swap_halves(juml_schedule *schedule, const stage *at, int distance, juml_merge merge)
{
    const int own = at->team.own, peer = juml_team_rank(at->team, own ^ distance);
    const juml_part mine = juml_halved(at->part, own, 2 * distance);
    const juml_part theirs = juml_halved(at->part, own ^ distance, 2 * distance);
    juml_add_swap(schedule, peer, merge == JUML_COMBINE ? theirs : mine, peer,
                  merge == JUML_COMBINE ? mine : theirs, merge);
}

/* Like slices must meet on the next level, whichever way a host made them. */
static juml_part slice_of(const stage *at, juml_scheme scheme, int member)
{
    return scheme == JUML_BY_HALVING ? juml_halved(at->part, member, at->width) : slice(at, member);
}

static void go_up_by_boxes(juml_schedule *schedule, const stage *at, juml_scheme scheme)
{
    const int own = at->team.own;
    const bool has_slice = own < at->width;
    juml_add_post(schedule, at->team, JUML_BOX_UP, at->part,
                  has_slice ? slice_of(at, scheme, own) : JUML_NOTHING, at->width - has_slice);
    for (int i = 1; i < at->team.size && has_slice; i++)
        juml_add_take(schedule, JUML_BOX_UP, juml_team_rank(at->team, (own + i) % at->team.size),
                      slice_of(at, scheme, own), JUML_COMBINE);
}

static void go_down_by_boxes(juml_schedule *schedule, const stage *at, juml_scheme scheme)
{
    const int own = at->team.own;
    if (own < at->width)
        juml_add_post(schedule, at->team, JUML_BOX_DOWN, slice_of(at, scheme, own), JUML_NOTHING,
                      at->team.size - 1);
    for (int i = 1; i <= at->width; i++) {
        const int member = (own + i) % at->width;
        if (member != own)
            juml_add_take(schedule, JUML_BOX_DOWN, juml_team_rank(at->team, member),
                          slice_of(at, scheme, member), JUML_REPLACE);
    }
}

/* On a single host one hop is enough: each rank adds all the boxes, in the same order. */
static void add_all_boxes(juml_schedule *schedule, juml_team team)
{
    juml_add_post(schedule, team, JUML_BOX_UP, JUML_WHOLE, JUML_NOTHING, team.size - (team.own == 0));
    for (int member = team.own == 0; member < team.size; member++)
        juml_add_take(schedule, JUML_BOX_UP, juml_team_rank(team, member), JUML_WHOLE,
                      member ? JUML_COMBINE : JUML_REPLACE);
}

static void go_up(juml_schedule *schedule, const stage *at, juml_scheme scheme)
{
    reduce(schedule, juml_team_column(at->team, at->width), at->part);
    if (at->team.own >= at->width)
        return;
    if (scheme == JUML_BY_DOUBLING)
        double_up(schedule, juml_team_head(at->team, at->width), at->part);
    if (scheme == JUML_BY_RING)
        go_around(schedule, at, JUML_COMBINE);
    for (int distance = 1; scheme == JUML_BY_HALVING && distance < at->width; distance *= 2)
        swap_halves(schedule, at, distance, JUML_COMBINE);
}

static void go_down(juml_schedule *schedule, const stage *at, juml_scheme scheme)
{
    if (at->team.own < at->width && scheme == JUML_BY_RING)
        go_around(schedule, at, JUML_REPLACE);
    for (int distance = at->width / 2; at->team.own < at->width && scheme == JUML_BY_HALVING && distance > 0;
         distance /= 2)
        swap_halves(schedule, at, distance, JUML_REPLACE);
    juml_add_binomial(schedule, juml_team_column(at->team, at->width), at->part);
}

/* From each member of this rank's group, the rank at the end of the same path. */
static juml_team form_team(const juml_position *position, int level, const int *path, juml_schedule *schedule)
{
    const juml_seating *seating = position->seating;
    const int *starts = seating->levels[level].starts + juml_seating_group(seating, level, position->rank);
    int *ranks = juml_add_team(schedule, starts[1] - starts[0]);
    for (int member = starts[0]; member < starts[1]; member++)
        ranks[member - starts[0]] = juml_seating_rank(seating, level - 1, member, path);
    return (juml_team){ranks, starts[1] - starts[0], 1,
                       juml_seating_group(seating, level - 1, position->rank) - starts[0]};
}

/* Doubling is for short vectors, which below the top go whole to one member. */
static int width_of(juml_scheme scheme, int fewest, bool is_top)
{
    return scheme == JUML_BY_RING                ? fewest
           : scheme == JUML_BY_HALVING || is_top ? juml_power_of_two_up_to(fewest)
                                                 : 1;
}

void juml_schedule_allreduce(const juml_position *position, const juml_method *method,
                             juml_schedule *schedule)
{
    const juml_seating *seating = position->seating;
    const juml_scheme scheme = method->scheme;
    const juml_team all = {seating->order, position->ranks, 1, seating->places[position->rank]};
    const int levels = method->is_hierarchical ? seating->count : 1;
    const bool has_boxes = method->is_hierarchical && position->has_boxes;
    if (has_boxes && levels == 1 && scheme == JUML_BY_DOUBLING) {
        add_all_boxes(schedule, all);
        return;
    }
    stage stages[JUML_MOST_LEVELS];
    int path[JUML_MOST_LEVELS], climbed = 0;
    for (juml_part part = JUML_WHOLE; climbed < levels;) {
        const int level = climbed++;
        stage *at = &stages[level];
        *at = (stage){.team = levels == 1 ? all : form_team(position, level, path, schedule),
                      .width = width_of(scheme, levels == 1 ? all.size : seating->levels[level].fewest,
                                        climbed == levels),
                      .part = part,
                      .uses_boxes = has_boxes && level == 0};
        (at->uses_boxes ? go_up_by_boxes : go_up)(schedule, at, scheme);
        if (at->team.own >= at->width)
            break;
        path[level] = at->team.own;
        part = slice_of(at, scheme, at->team.own);
    }
    while (climbed-- > 0)
        (stages[climbed].uses_boxes ? go_down_by_boxes : go_down)(schedule, &stages[climbed], scheme);
}

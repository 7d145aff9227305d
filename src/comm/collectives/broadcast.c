/* The schedules of the broadcast. Member 0 of a team has the vector, and each other member receives each byte
 * once. A hierarchical method goes down through teams in which one rank speaks for each group. */
#include "comm/collectives/schedule.h"

/* The members under one are a run of numbers, so a subtree stays among neighbours. */
static void binary_tree(juml_schedule *schedule, juml_team team)
{
    int top = 0, end = team.size, parent = JUML_NOBODY;
    while (top != team.own) {
        const int middle = top + 1 + (end - top) / 2;
        parent = top;
        end = team.own < middle ? middle : end;
        top = team.own < middle ? top + 1 : middle;
    }
    if (parent != JUML_NOBODY)
        juml_add_receive(schedule, juml_team_rank(team, parent), JUML_WHOLE, JUML_REPLACE);
    const int children[] = {top + 1, top + 1 + (end - top) / 2};
    for (int i = 0; i < 2; i++)
        if (children[i] < end)
            juml_add_send(schedule, juml_team_rank(team, children[i]), JUML_WHOLE);
}

static void chain(juml_schedule *schedule, juml_team team)
{
    if (team.own > 0)
        juml_add_receive(schedule, juml_team_rank(team, team.own - 1), JUML_WHOLE, JUML_REPLACE);
    if (team.own + 1 < team.size)
        juml_add_send(schedule, juml_team_rank(team, team.own + 1), JUML_WHOLE);
}

/* Among 2^k members. Whoever passed a half on needs nothing back. */
static void scatter_and_double(juml_schedule *schedule, juml_team team)
{
    for (int distance = 1; distance < team.size; distance *= 2) {
        const int peer = juml_team_rank(team, team.own ^ distance);
        const juml_part upper = juml_halved(JUML_WHOLE, team.own | distance, 2 * distance);
        if (team.own < distance)
            juml_add_send(schedule, peer, upper);
        else if (team.own < 2 * distance)
            juml_add_receive(schedule, peer, upper, JUML_REPLACE);
    }
    for (int distance = team.size / 2; distance > 0; distance /= 2) {
        const int other = team.own ^ distance, peer = juml_team_rank(team, other);
        juml_add_swap(schedule, other < distance ? JUML_NOBODY : peer,
                      juml_halved(JUML_WHOLE, team.own, 2 * distance),
                      team.own < distance ? JUML_NOBODY : peer, juml_halved(JUML_WHOLE, other, 2 * distance),
                      JUML_REPLACE);
    }
}

/* The pieces that pass through a member of a binomial tree are its own and those that follow, up to this one.
 */
static int end_of_pieces(int member, int size)
{
    return member == 0 || (member & -member) > size - member ? size : member + (member & -member);
}

static juml_part pieces_under(int member, int size)
{
    return juml_pieces(JUML_WHOLE, size, member, end_of_pieces(member, size));
}

static void scatter_and_go_around(juml_schedule *schedule, juml_team team)
{
    const int own = team.own, size = team.size;
    if (own > 0)
        juml_add_receive(schedule, juml_team_rank(team, own & (own - 1)), pieces_under(own, size),
                         JUML_REPLACE);
    for (int distance = juml_power_of_two_up_to(size); distance > 0; distance /= 2)
        if (own + distance < end_of_pieces(own, size))
            juml_add_send(schedule, juml_team_rank(team, own + distance), pieces_under(own + distance, size));
    const int next = (own + 1) % size, previous = (own + size - 1) % size;
    for (int step = 0; step < size - 1; step++) {
        const int sent = (own + size - step) % size, received = (previous + size - step) % size;
        const bool is_needed = sent < next || sent >= end_of_pieces(next, size);
        const bool needs = received < own || received >= end_of_pieces(own, size);
        juml_add_swap(schedule, is_needed ? juml_team_rank(team, next) : JUML_NOBODY,
                      juml_pieces(JUML_WHOLE, size, sent, sent + 1),
                      needs ? juml_team_rank(team, previous) : JUML_NOBODY,
                      juml_pieces(JUML_WHOLE, size, received, received + 1), JUML_REPLACE);
    }
}

static void spread(juml_schedule *schedule, juml_team team, juml_scheme scheme)
{
    const int width = juml_power_of_two_up_to(team.size);
    if (scheme == JUML_BY_BINARY) {
        binary_tree(schedule, team);
    } else if (scheme == JUML_BY_CHAIN) {
        chain(schedule, team);
    } else if (scheme == JUML_BY_SCATTER_RING) {
        scatter_and_go_around(schedule, team);
    } else if (scheme == JUML_BY_SCATTER_DOUBLING) {
        if (team.own < width)
            scatter_and_double(schedule, juml_team_head(team, width));
        juml_add_binomial(schedule, juml_team_column(team, width), JUML_WHOLE);
    } else {
        juml_add_binomial(schedule, team, JUML_WHOLE);
    }
}

typedef struct descent {
    const juml_position *position;
    int root;
    juml_schedule *schedule;
} descent;

static int speaker(const descent *self, int level, int group)
{
    const juml_seating *seating = self->position->seating;
    return juml_seating_group(seating, level, self->root) == group
               ? self->root
               : juml_seating_rank(seating, level, group, NULL);
}

/* The speakers of the groups `first` to `end` of a level, from the root's on if that is among them. With
 * `clusters`, those of the hosts in this rank's cluster. `own` is JUML_NOBODY unless this rank is one. */
static juml_team form_team(const descent *self, int level, int first, int end, const juml_clusters *clusters)
{
    const juml_seating *seating = self->position->seating;
    const int rank = self->position->rank, count = end - first;
    const int own = juml_seating_group(seating, level, rank),
              rooted = juml_seating_group(seating, level, self->root);
    if (speaker(self, level, own) != rank)
        return (juml_team){.own = JUML_NOBODY};
    const bool has_root =
        first <= rooted && rooted < end && (!clusters || clusters->of_host[rooted] == clusters->of_host[own]);
    int *ranks = juml_add_team(self->schedule, count);
    juml_team team = {ranks, 0, 1, 0};
    for (int i = 0; i < count; i++) {
        const int group = first + (i + (has_root ? rooted - first : 0)) % count;
        if (clusters && clusters->of_host[group] != clusters->of_host[own])
            continue;
        team.own = group == own ? team.size : team.own;
        ranks[team.size++] = group == rooted ? self->root : juml_seating_rank(seating, level, group, NULL);
    }
    return team;
}

/* Among the members of this rank's group. */
static juml_team team_in_group(const descent *self, int level)
{
    const juml_seating *seating = self->position->seating;
    const int *starts =
        seating->levels[level].starts + juml_seating_group(seating, level, self->position->rank);
    return form_team(self, level - 1, starts[0], starts[1], NULL);
}

static void spread_if_member(juml_schedule *schedule, juml_team team, juml_scheme scheme)
{
    if (team.own != JUML_NOBODY)
        spread(schedule, team, scheme);
}

static int cluster_speaker(const descent *self, int cluster)
{
    const juml_clusters *clusters = self->position->clusters;
    const int rooted = juml_seating_group(self->position->seating, 0, self->root);
    return speaker(self, 0, clusters->of_host[rooted] == cluster ? rooted : clusters->first_hosts[cluster]);
}

static void spread_between_clusters(const descent *self, int64_t bytes)
{
    const juml_clusters *clusters = self->position->clusters;
    const int rooted = clusters->of_host[juml_seating_group(self->position->seating, 0, self->root)];
    juml_hop hops[JUML_MOST_CLUSTERS];
    juml_clusters_plan(clusters, rooted, bytes, hops);
    for (int i = 0; i < clusters->count - 1; i++) {
        const int from = cluster_speaker(self, hops[i].from), to = cluster_speaker(self, hops[i].to);
        if (to == self->position->rank)
            juml_add_receive(self->schedule, from, JUML_WHOLE, JUML_REPLACE);
        if (from == self->position->rank)
            juml_add_send(self->schedule, to, JUML_WHOLE);
    }
}

static void spread_in_host(const descent *self, juml_scheme scheme)
{
    const juml_team host = team_in_group(self, 0);
    if (!self->position->has_boxes)
        spread(self->schedule, host, scheme);
    else if (host.own == 0)
        juml_add_post(self->schedule, host, JUML_BOX_DOWN, JUML_WHOLE, JUML_NOTHING, host.size - 1);
    else
        juml_add_take(self->schedule, JUML_BOX_DOWN, juml_team_rank(host, 0), JUML_WHOLE, JUML_REPLACE);
}

void juml_schedule_broadcast(const juml_position *position, const juml_method *method, int root,
                             int64_t bytes, juml_schedule *schedule)
{
    const descent self = {position, root, schedule};
    const juml_scheme scheme = method->scheme;
    const int hosts = position->seating->levels[0].groups;
    if (!method->is_hierarchical) {
        spread(schedule, form_team(&self, -1, 0, position->ranks, NULL), scheme);
        return;
    }
    if (scheme == JUML_BY_CLUSTERS) {
        spread_between_clusters(&self, bytes);
        spread_if_member(schedule, form_team(&self, 0, 0, hosts, position->clusters), JUML_BY_BINOMIAL);
    } else if (scheme == JUML_BY_BINOMIAL || scheme == JUML_BY_BINARY) {
        for (int level = position->seating->count - 1; level > 0; level--)
            spread_if_member(schedule, team_in_group(&self, level), scheme);
    } else { /* These fill a host's link, so no host can speak for its switch as well. The order keeps them
                local. */
        spread_if_member(schedule, form_team(&self, 0, 0, hosts, NULL), scheme);
    }
    spread_in_host(&self, scheme);
}

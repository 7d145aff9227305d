#include "comm/collectives/schedule.h"

int *juml_add_team(juml_schedule *schedule, int size)
{
    schedule->ranks_used += size;
    return schedule->ranks + schedule->ranks_used - size;
}

int juml_power_of_two_up_to(int count)
{
    int power = 1;
    while (power <= count / 2)
        power *= 2;
    return power;
}

void juml_add_swap(juml_schedule *schedule, int to, juml_part sent, int from, juml_part received,
                   juml_merge merge)
{
    schedule->rounds[schedule->count++] = (juml_round){JUML_MESSAGES, to, from, sent, received, merge, 0};
}

void juml_add_send(juml_schedule *schedule, int to, juml_part part)
{
    juml_add_swap(schedule, to, part, JUML_NOBODY, JUML_NOTHING, JUML_REPLACE);
}

void juml_add_receive(juml_schedule *schedule, int from, juml_part part, juml_merge merge)
{
    juml_add_swap(schedule, JUML_NOBODY, JUML_NOTHING, from, part, merge);
}

void juml_add_post(juml_schedule *schedule, juml_team host, juml_medium box, juml_part part, juml_part except,
                   int readers)
{
    if (readers > 0)
        schedule->rounds[schedule->count++] = (juml_round){
            box, juml_team_rank(host, host.own == 0), JUML_NOBODY, part, except, JUML_REPLACE, readers};
}

void juml_add_take(juml_schedule *schedule, juml_medium box, int from, juml_part part, juml_merge merge)
{
    schedule->rounds[schedule->count++] = (juml_round){box, JUML_NOBODY, from, JUML_NOTHING, part, merge, 0};
}

void juml_add_binomial(juml_schedule *schedule, juml_team team, juml_part part)
{
    const int lowest_bit = team.own & -team.own;
    if (team.own > 0)
        juml_add_receive(schedule, juml_team_rank(team, team.own - lowest_bit), part, JUML_REPLACE);
    for (int distance = team.own ? lowest_bit / 2 : juml_power_of_two_up_to(team.size); distance > 0;
         distance /= 2)
        if (team.own + distance < team.size)
            juml_add_send(schedule, juml_team_rank(team, team.own + distance), part);
}

juml_part juml_halved(juml_part part, int member, int distance)
{
    for (int bit = 1; bit < distance; bit *= 2) {
        const int half = member & bit ? 1 : 0;
        part = juml_pieces(part, 2, half, half + 1);
    }
    return part;
}

#include "comm/alltoall/habits.h"

#include "base/integers.h"

#include <string.h>

/* A method's first run pays for connections and buffers, so only the last round leaves out the hopeless. */
enum { ROUNDS = 3, TURNS = ROUNDS * JUML_MOST_HABIT_METHODS, HOPELESS = 2, SLOW_RUNS = 3 };
#define CLEAR_GAIN 0.9

/* Takes the place of the one that has rested longest. */
static juml_habit *recall(juml_habits *habits, uint64_t key, unsigned candidates, int first, int delay)
{
    juml_habit *stalest = habits->all;
    for (juml_habit *habit = habits->all; habit < habits->all + JUML_HABITS; habit++) {
        if (habit->last_used > 0 && habit->key == key && habit->candidates == candidates &&
            habit->first == first)
            return habit;
        stalest = habit->last_used < stalest->last_used ? habit : stalest;
    }
    *stalest =
        (juml_habit){.key = key, .candidates = candidates, .first = first, .chosen = first, .delay = delay};
    return stalest;
}

static int fastest(const juml_habit *habit)
{
    int best = habit->first;
    for (int method = 0; method < JUML_MOST_HABIT_METHODS; method++)
        if (habit->least[method] > 0 && habit->least[method] < habit->least[best])
            best = method;
    return best;
}

static int method_of_turn(const juml_habit *habit)
{
    return (habit->first + habit->turn) % JUML_MOST_HABIT_METHODS;
}

static bool is_worth_a_trial(const juml_habit *habit)
{
    const int method = method_of_turn(habit);
    return habit->candidates >> method & 1 &&
           (habit->turn < TURNS - JUML_MOST_HABIT_METHODS ||
            habit->least[method] <= HOPELESS * habit->least[fastest(habit)]);
}

int juml_habits_choose(juml_habits *habits, uint64_t key, unsigned candidates, int first, int delay,
                       bool *is_settled)
{
    juml_habit *habit = recall(habits, key, candidates, first, delay);
    habit->last_used = ++habits->uses;
    habits->timed = (int)(habit - habits->all) + 1;
    habits->timed_method = habit->delay > 0 || habit->turn == TURNS ? habit->chosen : method_of_turn(habit);
    habits->seconds = 0;
    *is_settled = habit->turn == TURNS && habit->slow_runs == 0;
    return habits->timed_method;
}

static void learn_from_trial(juml_habit *habit, int method, int64_t nanoseconds)
{
    habit->least[method] = habit->least[method] ? juml_min(habit->least[method], nanoseconds) : nanoseconds;
    do
        habit->turn++;
    while (habit->turn < TURNS && !is_worth_a_trial(habit));
    const int best = fastest(habit);
    habit->chosen =
        (double)habit->least[best] < CLEAR_GAIN * (double)habit->least[habit->first] ? best : habit->first;
}

/* The trials start again if the method has slowed down so much that another might now be better. */
static void watch(juml_habit *habit, int64_t nanoseconds)
{
    habit->slow_runs = nanoseconds > HOPELESS * habit->least[habit->chosen] ? habit->slow_runs + 1 : 0;
    if (habit->slow_runs < SLOW_RUNS)
        return;
    memset(habit->least, 0, sizeof habit->least);
    habit->turn = habit->slow_runs = 0;
}

void juml_habits_learn(juml_habits *habits, int64_t nanoseconds)
{
    if (!habits->timed)
        return;
    juml_habit *habit = &habits->all[habits->timed - 1];
    habits->timed = 0;
    if (habit->delay > 0)
        habit->delay--;
    else if (habit->turn < TURNS)
        learn_from_trial(habit, habits->timed_method, juml_max(nanoseconds, 1));
    else
        watch(habit, nanoseconds);
}

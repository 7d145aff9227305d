/* What a communicator has learnt of the all-to-all patterns that it has met. All ranks feed it the same
 * numbers, so all reach the same choices without a message. */
#ifndef JUML_COMM_ALLTOALL_HABITS_H
#define JUML_COMM_ALLTOALL_HABITS_H

#include <juml/types.h>

enum { JUML_HABITS = 32, JUML_MOST_HABIT_METHODS = 8 };

typedef struct juml_habit {
    uint64_t key;
    int64_t last_used;   /* 0 if the place is free */
    unsigned candidates; /* a bit for each method */
    int first;           /* it holds until another clearly beats it */
    int chosen;
    int delay; /* runs before the trials */
    int turn;  /* through the rounds of trials */
    int slow_runs;
    int64_t least[JUML_MOST_HABIT_METHODS]; /* nanoseconds; 0 until it is tried */
} juml_habit;

typedef struct juml_habits {
    juml_habit all[JUML_HABITS];
    int64_t uses;

    /* The run whose time the ranks have yet to compare. */
    int timed, timed_method; /* from 1; 0 for none */
    double seconds;
} juml_habits;

/* The method for the next run of a pattern, which is to be timed. A new pattern starts with `first`, and
 * keeps to it for `delay` runs. */
int juml_habits_choose(juml_habits *habits, uint64_t key, unsigned candidates, int first, int delay,
                       bool *is_settled);

/* What that run took on the slowest rank. */
void juml_habits_learn(juml_habits *habits, int64_t nanoseconds);

#endif

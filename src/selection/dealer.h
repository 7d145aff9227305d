/* The counter from which teams draw their tasks, so that none waits for a slower one. The leader of the last
 * team holds it, and only leaders touch it. */
#ifndef JUML_SELECTION_DEALER_H
#define JUML_SELECTION_DEALER_H

#include "selection/teams.h"

#include <juml/onesided.h>

typedef struct juml_dealer {
    bool was_tried;
    int workers; /* the teams that take tasks; one beyond them only serves the counter */
    const juml_comm *team;
    int holder;
    juml_heap *heap; /* NULL where there is no counter */
    juml_rma *rma;
    int64_t *counter;
} juml_dealer;

/* COLLECTIVE. Gives task t to worker t, and leaves the rest of `tasks` to be drawn. The counter is made when
 * first there is a rest. The caller ends the dealer, also after a failure. */
juml_status juml_dealer_begin(juml_dealer *dealer, const juml_comm *whole, const juml_teams *teams,
                              int64_t tasks);
void juml_dealer_end(juml_dealer *dealer);

/* COLLECTIVE over the team. Both give the next task, which only drawing takes. If there is none, it is past
 * the last. The team that serves the counter looks at it for a while. */
juml_status juml_dealer_look(const juml_dealer *dealer, bool serves, int64_t *task);
juml_status juml_dealer_draw(const juml_dealer *dealer, int64_t *task);

/* Local, and once at most for each team and beginning. No task is drawn after it. */
juml_status juml_dealer_close(const juml_dealer *dealer);

#endif

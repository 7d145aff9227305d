/* Teams of ranks, each with a copy of the data, on which fits run side by side. */
#ifndef JUML_SELECTION_TEAMS_H
#define JUML_SELECTION_TEAMS_H

#include "selection/trial.h"

typedef struct juml_teams {
    int count;             /* with 1, the rest is unused */
    juml_context *context; /* of this rank's team; it borrows the device */
    juml_folded data;
} juml_teams;

/* Team t starts at this rank. */
int juml_team_leader(const juml_teams *teams, int ranks, int team);
int juml_team_of(const juml_teams *teams, int ranks, int rank);

/* COLLECTIVE. As many as there are ranks, `tasks` and memory for. The caller ends them, also after a failure.
 */
juml_status juml_teams_form(const juml_folded *data, int64_t tasks, juml_teams *teams);
void juml_teams_end(juml_teams *teams);

#endif

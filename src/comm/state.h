/* What a communicator keeps between its collectives. Most of it is made on first use. */
#ifndef JUML_COMM_STATE_H
#define JUML_COMM_STATE_H

#include "comm/alltoall/habits.h"
#include "comm/alltoall/transfer.h"
#include "comm/collectives/runner.h"
#include "comm/profile.h"
#include "comm/queue.h"
#include "comm/seating.h"

typedef struct juml_comm_state {
    juml_rules rules;
    juml_misfit misfit; /* of their profile */
    juml_group group;
    juml_queue queue;
    juml_seating seating;
    juml_runner runner;
    juml_transfer transfer;
    juml_habits habits;
} juml_comm_state;

/* Local. A part of a communicator starts with the rules and the group of the `whole`, which is else NULL. */
juml_status juml_comm_state_create(juml_comm *comm, const juml_comm *whole);
void juml_comm_state_destroy(juml_comm_state *state);

/* COLLECTIVE. Follows rank 0's profile. */
juml_status juml_comm_follow(const juml_comm *comm, const juml_profile *profile);

#endif

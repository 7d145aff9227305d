/* Carries out a schedule. The vector is cut into segments that go through the rounds one behind another, like
 * work on an assembly line. That makes a chain a pipeline, and lets the levels of a hierarchy overlap. */
#ifndef JUML_COMM_COLLECTIVES_RUNNER_H
#define JUML_COMM_COLLECTIVES_RUNNER_H

#include "comm/collectives/boxes.h"
#include "comm/collectives/schedule.h"
#include "comm/queue.h"

enum { JUML_LANES = JUML_BOXES_EACH / 2 }; /* segments under way */

typedef struct juml_runner_lane {
    int round;
    bool is_posted; /* its messages */
} juml_runner_lane;

typedef struct juml_runner {
    /* These change only when all ranks have agreed, so each knows whether the others are ready. */
    juml_schedule schedule;
    juml_boxes boxes;
    juml_clusters clusters;
    char *arrivals; /* where values wait to be combined */
    int64_t arrivals_size;

    /* What the schedule was written for. */
    const juml_method *method;
    int root;
    int64_t bytes;

    /* The operation under way. Segment s is in lane s % JUML_LANES. */
    int64_t length, segments, oldest;
    int64_t tickets; /* the segments of all earlier operations */
    juml_runner_lane lanes[JUML_LANES];
    MPI_Request requests[2 * JUML_LANES];
} juml_runner;

/* COLLECTIVE. Makes whatever the operation needs, so that it cannot fail on one rank later. It communicates
 * only if something is missing. */
juml_status juml_runner_prepare(const juml_comm *comm, const juml_operation *operation);
void juml_runner_free(juml_runner *runner);

juml_advance juml_runner_advance;

#endif

/* Waves up and down a tree of the ranks, which find out when a stream stands still, and why.
 *
 * A rank reports only when it can do nothing until a message comes. If a wave counts as many messages sent as
 * the wave before counted received, none was under way between the two, and none ever will be (Mattern's four
 * counters). The waves' own messages are not counted. */
#ifndef JUML_COMM_STREAM_WAVES_H
#define JUML_COMM_STREAM_WAVES_H

#include "comm/comm.h"

enum { JUML_WAVE_BRANCHES = 8 };
enum { JUML_TAG_REPORT, JUML_TAG_VERDICT, JUML_WAVE_TAGS };

typedef enum juml_verdict {
    JUML_GO_ON,
    JUML_GIVE_UP, /* a rank has failed */
    JUML_JAMMED,  /* at a standstill, with a backlog somewhere */
    JUML_DRAINED, /* at a standstill without one, but with work left */
    JUML_OVER
} juml_verdict;

/* Of a rank on its way up, and of all ranks on its way down. */
typedef struct juml_census {
    int64_t sent, received; /* messages */
    int64_t busy, backlog;
    int32_t failure; /* the status of one that has failed */
    int32_t verdict;
} juml_census;

typedef struct juml_waves {
    const juml_comm *comm;
    int children, heard;
    bool has_reported;
    juml_census below, up, down;
    MPI_Request to_parent, to_children[JUML_WAVE_BRANCHES];
    int64_t received_before; /* at the root; -1 if the last verdict may have set ranks going */
} juml_waves;

void juml_waves_begin(juml_waves *waves, const juml_comm *comm);

/* Both set `news` to a verdict that has arrived with the call, and else to NULL. A rank that is idle offers
 * its census, which is taken if it is its turn. */
juml_status juml_waves_offer(juml_waves *waves, juml_census own, const juml_census **news);
juml_status juml_waves_hear(juml_waves *waves, int tag, const void *message, const juml_census **news);

#endif

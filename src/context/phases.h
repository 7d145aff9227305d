/* Where a rank's time and messages go. All of this is local. */
#ifndef JUML_CONTEXT_PHASES_H
#define JUML_CONTEXT_PHASES_H

#include "comm/traffic.h"

#include <juml/context.h>

/* The parts of JUML_PHASE_COMPUTE that a profile tells apart, in the order in which it lists them. */
typedef enum juml_phase_part {
    JUML_PART_PREPARING = JUML_PHASE_WRITE + 1,
    JUML_PART_DEALING,
    JUML_PART_SEEDING,
    JUML_PART_ASSIGNING,
    JUML_PART_CORES,
    JUML_PART_CONNECTING,
    JUML_PART_BORDERS,
    JUML_PART_RETURNING,
    JUML_PART_TRAINING,
    JUML_PART_VALIDATING,
    JUML_PART_BINNING,
    JUML_PART_LARGE_NODES,
    JUML_PART_SMALL_NODES,
    JUML_PARTS_END
} juml_phase_part;

/* Time outside the library's calls. */
#define JUML_PHASE_IDLE ((juml_phase)JUML_PARTS_END)

typedef struct juml_accounts {
    juml_cost of[JUML_PARTS_END + 1];
    juml_meter meter;
    juml_cost until_now; /* the clock and the meter when the phase began */
    int depth;           /* of parts */
    juml_phase outside;  /* the outermost part */
} juml_accounts;

/* Charges what follows to `phase`, and returns the phase to enter again afterwards. */
juml_phase juml_context_enter(juml_context *context, juml_phase phase);

/* Makes a call whose cost goes to a part, if a profile is being taken, and gives its status. Of parts within
 * parts, the outermost counts. */
#define JUML_AS_PART(context, part, call) (juml_part_begin(context, part), juml_part_end(context, call))
void juml_part_begin(juml_context *context, juml_phase_part part);
juml_status juml_part_end(juml_context *context, juml_status status);

#endif

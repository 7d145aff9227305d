/* Probes of what the MPI standard leaves to the implementation, and of where the ranks run. */
#ifndef JUML_DOCTOR_H
#define JUML_DOCTOR_H

#include <juml/context.h>

typedef enum juml_fact_type {
    JUML_FACT_UNKNOWN = 0, /* this job cannot show it */
    JUML_FACT_SWITCH = 1,  /* `number` is 0 or 1 */
    JUML_FACT_COUNT = 2,
    JUML_FACT_BYTES = 3,
    JUML_FACT_SECONDS = 4,
    JUML_FACT_RATIO = 5,
    JUML_FACT_WORD = 6
} juml_fact_type;

typedef struct juml_fact {
    const char *name;
    juml_fact_type type;
    double number;
    const char *word;
} juml_fact;

typedef struct juml_finding {
    const char *probe;
    const char *meaning;    /* for a program, as a sentence */
    const juml_fact *facts; /* the first is the answer, and is named "value" */
    int fact_count;
    int ranks_needed; /* with fewer, the answer is partial or unknown */
} juml_finding;

/* `finding` is valid during the call. */
typedef void juml_finding_handler(void *user, const juml_finding *finding);

/* NULL past the last. */
JUML_API const char *juml_doctor_probe_name(int index);

/* COLLECTIVE. Runs the `count` named probes, in the order of juml_doctor_probe_name(), and shows rank 0's
 * handler each finding. Without names it runs all but "large_count", which takes 2 GiB on two ranks.
 *
 * "bsend" attaches a buffer, so the caller has none attached. "parallel_io" makes a file in the working
 * directory, and removes it. */
JUML_API juml_status juml_doctor(juml_context *context, const char *const *names, int count,
                                 juml_finding_handler *handler, void *user);

#endif

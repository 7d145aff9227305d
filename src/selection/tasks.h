/* The scoring of a search's candidates as a fit of its own, whose model is the scores so far. So it has the
 * progress, the stops and the checkpoints of any fit. */
#ifndef JUML_SELECTION_TASKS_H
#define JUML_SELECTION_TASKS_H

#include "selection/search.h"

/* The fit's `self`. Set the first three. */
typedef struct juml_scorer {
    juml_search *search;
    juml_optimiser *optimiser;
    void *user;
    juml_fitting *fit;
    int64_t rounds;                 /* as last told to the handler */
    juml_progress_handler *handler; /* the context's own */
    void *handler_user;
} juml_scorer;

extern const juml_algorithm juml_searching;

#endif

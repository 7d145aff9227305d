/* The inside of a search. grid.c has its axes and the optimisers; search.c runs it, through tasks.c. */
#ifndef JUML_SELECTION_SEARCH_H
#define JUML_SELECTION_SEARCH_H

#include "selection/dealer.h"
#include "selection/score.h"

#include <juml/search.h>

enum { JUML_MOST_AXES = 64, JUML_MOST_CANDIDATES = 1 << 20 };

typedef struct juml_grid_axis {
    const juml_parameter *parameter;
    juml_names values; /* empty for a range */
    double low, high;
    bool is_whole, is_logarithmic;
} juml_grid_axis;

typedef struct juml_entrant {
    juml_candidate shown;
    juml_names values;
    double *scores;
    char *failure;
} juml_entrant;

struct juml_search {
    juml_estimator *estimator;
    const juml_yardstick *metric;
    juml_grid_axis axes[JUML_MOST_AXES];
    int axis_count;
    uint64_t hash; /* of the texts of the axes */

    juml_entrant *entrants;
    int64_t count, room;
    int64_t rows;
    int64_t scored; /* tasks, which are each candidate's folds in turn */
    juml_folded data;
    juml_teams teams;
    juml_dealer dealer;
};

/* The estimator's settings, but for a candidate's values. The caller clears them, also after a failure. */
juml_status juml_search_settings(const juml_search *search, const char *const *values,
                                 juml_settings *settings);

#endif

/* What becomes of a node. All of it is local. */
#ifndef JUML_BLOCKS_TREES_SPLIT_H
#define JUML_BLOCKS_TREES_SPLIT_H

#include "blocks/trees/grove.h"

/* Whether its depth, rows and range of targets allow a split. */
bool juml_bud_may_split(const juml_grove *grove, const juml_bud *bud);

/* Lists the features of its round, and says how many: 0 once all have been tried. */
int64_t juml_bud_features(const juml_grove *grove, const juml_bud *bud, int32_t *features);

/* Of its members, for no features yet. Each node measures targets on its own scale, so a huge one blurs the
 * others only until it is split off. */
juml_census juml_bud_census(const juml_grove *grove, const juml_bud *bud);

juml_bud juml_bud_child(const juml_bud *bud, int side, int64_t first, int64_t count);

/* Widens its range of targets. */
void juml_bud_survey(const juml_record_form *form, const char *records, const juml_member *members,
                     int64_t count, juml_bud *bud);

/* `totals` are a node's channels, summed over all bins. */
void juml_sum_histogram(const juml_grove *grove, const int64_t *cells, int64_t *totals);
bool juml_is_pure(const juml_grove *grove, const int64_t *totals);
juml_knot juml_make_leaf(const juml_grove *grove, const juml_bud *bud, const int64_t *totals, double *values);

/* The search for the best split. Among equals the first stays. */
typedef struct juml_sweep {
    const juml_grove *grove;
    const int64_t *totals;
    int64_t *left; /* room for the channels */
    int64_t weight, left_weight;
    int32_t previous;

    double merit;
    int32_t feature;      /* JUML_LEAF until there is one */
    int32_t below, above; /* the bins in use on its two sides */
} juml_sweep;

juml_sweep juml_sweep_begin(const juml_grove *grove, const int64_t *totals, int64_t *left);
void juml_sweep_histogram(juml_sweep *sweep, int32_t feature, const int64_t *cells);

/* The same for a node with fewer members than bins. The worker's cells and marks are zeros before and after.
 */
void juml_sweep_members(juml_sweep *sweep, int32_t feature, const juml_worker *worker,
                        const juml_census *census);

/* False if the split that was found gains too little. */
bool juml_sweep_end(const juml_sweep *sweep, const juml_bud *bud, juml_knot *knot);

#endif

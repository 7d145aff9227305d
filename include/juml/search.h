/* Choosing an estimator's parameters by cross-validation. All results are the same on any ranks. */
#ifndef JUML_SEARCH_H
#define JUML_SEARCH_H

#include <juml/estimator.h>

/* --- Folds --- */

typedef enum juml_split {
    JUML_SPLIT_SHUFFLED = 0,   /* at random */
    JUML_SPLIT_STRATIFIED = 1, /* at random, with each class spread evenly */
    JUML_SPLIT_GROUPED = 2,    /* rows with one value of `groups` stay together */
    JUML_SPLIT_BLOCKS = 3 /* so do those in a square of a grid's last two axes, or of `groups`' columns */
} juml_split;

typedef struct juml_fold_plan {
    size_t size; /* of this structure */
    juml_split split;
    int64_t folds;
    uint64_t seed;
    juml_dataset *groups;
    double block_size; /* in cells, or in the units of `groups` */
} juml_fold_plan;

/* COLLECTIVE. One JUML_INT32 column with the fold of each row that none of the datasets leaves out. The folds
 * are as equal as whole groups allow. Only a stratified split needs `labels`. */
JUML_API juml_status juml_make_folds(juml_dataset *samples, juml_dataset *labels, const juml_fold_plan *plan,
                                     juml_dataset **folds);

/* COLLECTIVE. Predicts each fold with a classifier or regressor that was fitted to the others. `estimator`
 * only lends its parameters. */
JUML_API juml_status juml_cross_predict(const juml_estimator *estimator, juml_dataset *samples,
                                        juml_dataset *labels, juml_dataset *folds, juml_dataset **predicted);

/* --- Searches --- */

typedef struct juml_search juml_search;

/* The last fit keeps a checkpoint under the search's path with this ending. The caller removes both. */
#define JUML_BEST_ENDING ".best"

/* COLLECTIVE. `metric` is one of juml_measure(); for rmse and inertia, less is better. The estimator must
 * outlive the search, whose checkpoint is the estimator's. */
JUML_API juml_status juml_search_create(juml_estimator *estimator, const char *metric, juml_search **search);
JUML_API void juml_search_destroy(juml_search *search);

/* COLLECTIVE. Adds an axis to the grid of parameters. `values` are texts with commas between, of which a list
 * stands in brackets, as in "(64,32),128". Or they are a range: "2..12", or "1e-4..0.1:log" to draw its
 * logarithm evenly. */
JUML_API juml_status juml_search_vary(juml_search *search, const char *parameter, const char *values);

/* An optimiser proposes some candidates, and is called again once all have their scores. It ends the search
 * by proposing none. It runs on every rank, and must decide by `user` and the scores alone. */
typedef juml_status juml_optimiser(juml_search *search, void *user);

/* For an optimiser: a text for each axis. */
JUML_API juml_status juml_search_propose(juml_search *search, const char *const *values);

/* Every point of the grid, the last axis running fastest. It ignores `user`. */
JUML_API juml_status juml_grid_optimiser(juml_search *search, void *user);

typedef struct juml_trials {
    size_t size; /* of this structure */
    int64_t count;
    uint64_t seed;
} juml_trials;

/* Points drawn at random, none twice unless an axis is a range of reals or a logarithmic one. `user` is a
 * juml_trials. */
JUML_API juml_status juml_random_optimiser(juml_search *search, void *user);

/* COLLECTIVE. Scores each candidate on each fold, after a fit to the others, which includes any scaler. With
 * NULL `folds` it fits and scores on all rows. A candidate that fails for its parameters or the data is
 * recorded, and the search goes on. The estimator is then given the best parameters, the first among equals,
 * and is fitted to all rows. A search runs once. */
JUML_API juml_status juml_search_run(juml_search *search, juml_optimiser *optimiser, void *user,
                                     juml_dataset *samples, juml_dataset *labels, juml_dataset *folds);

/* The library owns it, and may add fields at the end. */
typedef struct juml_candidate {
    const char *const *values; /* for each axis */
    const double *scores;      /* for each fold; NaN where it failed */
    int64_t folds;
    double mean, deviation; /* NaN unless every fold has a score */
    const char *failure;    /* the first; or NULL */
} juml_candidate;

/* These give NULL past the end. A candidate is valid until the next proposal. */
JUML_API const char *juml_search_axis(const juml_search *search, int axis);
JUML_API const juml_candidate *juml_search_candidate(const juml_search *search, int64_t index);

/* The index of the best so far, or -1. */
JUML_API int64_t juml_search_best(const juml_search *search);

/* How many fits ran side by side, each on its own ranks and its own copy of the data. */
JUML_API int juml_search_teams(const juml_search *search);

#endif

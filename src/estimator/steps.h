/* The one loop that drives an algorithm's functions, and the checkpoints that let it stop and go on. */
#ifndef JUML_ESTIMATOR_STEPS_H
#define JUML_ESTIMATOR_STEPS_H

#include "estimator/model.h"

typedef struct juml_kept {
    const char *name;
    void *bytes;
    int64_t size;
} juml_kept;

/* A fit between two steps. */
typedef struct juml_snapshot {
    juml_model *model; /* its settings and states */
    int64_t rows, features;
    uint64_t data_hash;
    int64_t step; /* 0 if there is no checkpoint */
    bool is_done;
    juml_kept *kept;
    int64_t kept_count, kept_capacity;
} juml_snapshot;

/* How snapshots get to a file and back, which a format provides. All are COLLECTIVE. */
typedef struct juml_checkpoint_format {
    /* Sets all but the arrays, and refuses the checkpoint of another algorithm or of other settings. */
    juml_status (*find)(juml_context *context, const char *path, juml_snapshot *snapshot);
    juml_status (*load)(juml_context *context, const char *path, const juml_snapshot *snapshot);
    juml_status (*save)(juml_context *context, const char *path, const juml_snapshot *snapshot);
} juml_checkpoint_format;

/* Local. Whether a checkpoint would be saved if the step ended now. */
bool juml_fit_is_due(const juml_fitting *fit);

/* What a fit is given. All but the samples may be left out. */
typedef struct juml_work {
    juml_dataset *samples, *classes, *targets;
    const juml_model *previous;
    void *user;    /* `self` starts as a copy of it */
    uint64_t hash; /* of whatever else a checkpoint must have in common with the fit */
    const juml_checkpoints *checkpoints;
    juml_snapshot found; /* by their find() */
} juml_work;

/* COLLECTIVE. Fills in the states and datasets of a model that is complete otherwise. */
juml_status juml_run_steps(juml_model *model, const juml_work *work);

#endif

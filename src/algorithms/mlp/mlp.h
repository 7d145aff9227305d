/* The multi-layer perceptron, as a classifier and as a regressor. mlp.c has its tables and its model, and
 * fit.c trains it. */
#ifndef JUML_ALGORITHMS_MLP_MLP_H
#define JUML_ALGORITHMS_MLP_MLP_H

#include <juml/extension.h>

/* The parameters, in the order of their tables. */
enum {
    HIDDEN_LAYER_SIZES,
    ACTIVATION,
    SOLVER,
    ALPHA,
    BATCH_SIZE,
    LEARNING_RATE,
    LEARNING_RATE_INIT,
    POWER_T,
    MAX_ITER,
    SHUFFLE,
    RANDOM_STATE,
    TOL,
    N_ITER_NO_CHANGE,
    EARLY_STOPPING,
    VALIDATION_FRACTION,
    MOMENTUM,
    NESTEROVS_MOMENTUM,
    BETA_1,
    BETA_2,
    EPSILON,
    SYNC,
    SHARDS,
    PRECISION,
    LOSS
};

/* The words of some parameters. */
enum { ADAM, SGD };
enum { CONSTANT, INVSCALING, ADAPTIVE, COSINE };
enum { EACH_STEP, EACH_EPOCH };
enum { BY_THE_DATA, SINGLE, DOUBLE };

/* The states, likewise. */
enum { COEFS, INTERCEPTS, LOSS_CURVE, VALIDATION_SCORES, N_ITER, LAST_LOSS, TARGET_MEAN, TARGET_SCALE };

static inline double real(const juml_model *model, int parameter)
{
    return juml_model_parameter(model, parameter)->real;
}

static inline int64_t integer(const juml_model *model, int parameter)
{
    return juml_model_parameter(model, parameter)->integer;
}

static inline int word(const juml_model *model, int parameter)
{
    return juml_model_parameter(model, parameter)->word;
}

static inline bool regresses(const juml_model *model)
{
    return juml_model_classes(model) == 0;
}

/* --- The model --- */

typedef struct shape {
    int layers;
    int64_t widths[JUML_MAX_LAYERS + 1];
    int64_t coefs, intercepts;
} shape;

juml_status juml_mlp_shape(const juml_model *model, shape *found);

/* It points into the model and the shape. `stored` is the type of the samples. */
juml_network juml_mlp_network(const juml_model *model, const shape *layers, juml_type stored);

juml_status juml_mlp_check(const juml_model *model);

/* --- The fit --- */

typedef struct mlp {
    shape shape;
    juml_training *training;
    int64_t held_out;

    /* All that changes from step to step, beside the states. */
    double *moments, *best_weights;
    struct {
        int64_t shards, idle_epochs, has_settled;
        double rate, best;
    } course;
} mlp;

juml_status juml_mlp_begin(juml_fitting *fit);
juml_status juml_mlp_resume(juml_fitting *fit);
juml_status juml_mlp_step(juml_fitting *fit, bool *done);
juml_status juml_mlp_finish(juml_fitting *fit);
void juml_mlp_release(void *state);

#endif

/* The multi-layer perceptron, as a classifier and as a regressor. A step of the fit is one epoch. */
#include <juml/extension.h>

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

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

// clang-format off
#define SHARED_PARAMETERS \
    {"hidden_layer_sizes", JUML_PARAMETER_LIST, "none", "100", 1, 1 << 22, "The units in each hidden layer"}, \
    {"activation", JUML_PARAMETER_WORD, "relu|sigmoid|logistic|tanh|linear|identity", "relu", 0, 0, \
     "Of the hidden layers; logistic is sigmoid, and identity is linear"}, \
    {"solver", JUML_PARAMETER_WORD, "adam|sgd", "adam", 0, 0, "The optimiser"}, \
    {"alpha", JUML_PARAMETER_REAL, NULL, "0.0001", 0, INFINITY, "The strength of the weights' decay"}, \
    {"batch_size", JUML_PARAMETER_INT, "auto", "auto", 1, INFINITY, \
     "The rows of a step, over all ranks; auto is 200"}, \
    {"learning_rate", JUML_PARAMETER_WORD, "constant|invscaling|adaptive|cosine", "constant", 0, 0, \
     "How the rate falls: never, with the rows seen, to a fifth when the loss rests, or to 0 at max_iter"}, \
    {"learning_rate_init", JUML_PARAMETER_REAL, NULL, "0.001", 0, INFINITY, "The first learning rate"}, \
    {"power_t", JUML_PARAMETER_REAL, NULL, "0.5", 0, INFINITY, "The exponent of invscaling"}, \
    {"max_iter", JUML_PARAMETER_INT, NULL, "200", 0, 1e9, "The most epochs"}, \
    {"shuffle", JUML_PARAMETER_SWITCH, NULL, "true", 0, 0, "Take the rows in a new order in each epoch"}, \
    {"random_state", JUML_PARAMETER_INT, NULL, "0", 0, INFINITY, "The seed of the weights and the orders"}, \
    {"tol", JUML_PARAMETER_REAL, NULL, "0.0001", 0, INFINITY, \
     "The least gain in the loss, or in the validation score, that counts"}, \
    {"n_iter_no_change", JUML_PARAMETER_INT, NULL, "10", 1, 1e9, \
     "Stop after more than so many epochs without a gain"}, \
    {"early_stopping", JUML_PARAMETER_SWITCH, NULL, "false", 0, 0, \
     "Hold out some rows, and keep the weights that score best on them"}, \
    {"validation_fraction", JUML_PARAMETER_REAL, NULL, "0.1", 0, 1, "The share of the rows to hold out"}, \
    {"momentum", JUML_PARAMETER_REAL, NULL, "0.9", 0, 1, "Of sgd"}, \
    {"nesterovs_momentum", JUML_PARAMETER_SWITCH, NULL, "true", 0, 0, "Let sgd look one step ahead"}, \
    {"beta_1", JUML_PARAMETER_REAL, NULL, "0.9", 0, 0.999999, "The decay of adam's first moments"}, \
    {"beta_2", JUML_PARAMETER_REAL, NULL, "0.999", 0, 0.999999, "The decay of adam's second moments"}, \
    {"epsilon", JUML_PARAMETER_REAL, NULL, "1e-08", 1e-30, INFINITY, "What keeps adam from dividing by 0"}, \
    {"sync", JUML_PARAMETER_INT, "step|epoch", "step", 1, INFINITY, \
     "Sum the shards' gradients at each step, or average their weights each epoch or every N steps"}, \
    {"shards", JUML_PARAMETER_INT, "auto", "auto", 1, 1 << 16, \
     "The parts of a step; fix it for the same bytes on any ranks. auto is one for each rank"}, \
    {"precision", JUML_PARAMETER_WORD, "auto|float32|float64", "auto", 0, 0, \
     "Of the arithmetic; auto is float32 if that holds every value of the data's type"}
// clang-format on

static const juml_parameter regressor_parameters[] = {SHARED_PARAMETERS, {0}};

/* The words of `loss` are in the order of juml_loss. */
static const juml_parameter classifier_parameters[] = {
    SHARED_PARAMETERS,
    {"loss", JUML_PARAMETER_WORD, "log_loss|squared_error", "log_loss", 0, 0,
     "Cross-entropy after a softmax, or squared error after sigmoids"},
    {0},
};

enum { COEFS, INTERCEPTS, LOSS_CURVE, VALIDATION_SCORES, N_ITER, LAST_LOSS, TARGET_MEAN, TARGET_SCALE };

// clang-format off
#define SHARED_STATES \
    {"coefs", JUML_FLOAT64, {"any"}}, {"intercepts", JUML_FLOAT64, {"any"}}, \
    {"loss_curve", JUML_FLOAT64, {"any"}}, {"validation_scores", JUML_FLOAT64, {"any"}}, \
    {"n_iter", JUML_INT64, {NULL}}, {"loss", JUML_FLOAT64, {NULL}}
// clang-format on

static const juml_state_entry classifier_states[] = {SHARED_STATES, {0}};

static const juml_state_entry regressor_states[] = {
    SHARED_STATES, {"target_mean", JUML_FLOAT64, {"any"}}, {"target_scale", JUML_FLOAT64, {"any"}}, {0}};

enum { USUAL_BATCH = 200, PURPOSE_OF_WEIGHTS = 1 };

/* Outputs are near 1, whether they are classes or standardised values, so no sound fit has such a loss. */
static const double ABSURD_LOSS = 1e8, LEAST_RATE = 1e-6;

static double real(const juml_model *model, int parameter)
{
    return juml_model_parameter(model, parameter)->real;
}

static int64_t integer(const juml_model *model, int parameter)
{
    return juml_model_parameter(model, parameter)->integer;
}

static int word(const juml_model *model, int parameter)
{
    return juml_model_parameter(model, parameter)->word;
}

/* --- The network of a model --- */

typedef struct shape {
    int layers;
    int64_t widths[JUML_MAX_LAYERS + 1];
    int64_t coefs, intercepts;
} shape;

static bool regresses(const juml_model *model)
{
    return juml_model_classes(model) == 0;
}

static juml_status find_shape(const juml_model *model, shape *found)
{
    const juml_value *hidden = juml_model_parameter(model, HIDDEN_LAYER_SIZES);
    if (hidden->columns >= JUML_MAX_LAYERS)
        return juml_fail(JUML_ERROR_ARGUMENT, "there can be at most %d hidden layers", JUML_MAX_LAYERS - 1);
    *found = (shape){.layers = (int)hidden->columns + 1, .widths = {juml_model_features(model)}};
    found->widths[found->layers] =
        regresses(model) ? juml_model_length(model, TARGET_MEAN) : juml_model_classes(model);
    for (int layer = 0; layer < found->layers; layer++) {
        if (layer < hidden->columns && hidden->numbers[layer] != floor(hidden->numbers[layer]))
            return juml_fail(JUML_ERROR_ARGUMENT, "hidden_layer_sizes are whole numbers, as in 64,32");
        if (layer < hidden->columns)
            found->widths[layer + 1] = (int64_t)hidden->numbers[layer];
        found->coefs += found->widths[layer] * found->widths[layer + 1];
        found->intercepts += found->widths[layer + 1];
    }
    if (found->coefs + found->intercepts > JUML_MAX_WEIGHTS)
        return juml_fail(JUML_ERROR_ARGUMENT, "these layers would have %" PRId64 " weights; the limit is %d",
                         found->coefs + found->intercepts, JUML_MAX_WEIGHTS);
    return JUML_OK;
}

static juml_network network_of(const juml_model *model, const shape *layers, juml_type stored)
{
    static const juml_activation activations[] = {JUML_RELU, JUML_SIGMOID, JUML_SIGMOID,
                                                  JUML_TANH, JUML_LINEAR,  JUML_LINEAR};
    const bool fits_single = stored == JUML_FLOAT32 || juml_type_size(stored) <= 2;
    const bool is_single =
        word(model, PRECISION) == BY_THE_DATA ? fits_single : word(model, PRECISION) == SINGLE;
    return (juml_network){.size = sizeof(juml_network),
                          .layers = layers->layers,
                          .widths = layers->widths,
                          .activation = activations[word(model, ACTIVATION)],
                          .loss = regresses(model) ? JUML_LINEAR_SQUARES : (juml_loss)word(model, LOSS),
                          .precision = is_single ? JUML_FLOAT32 : JUML_FLOAT64,
                          .coefs = juml_model_state(model, COEFS),
                          .intercepts = juml_model_state(model, INTERCEPTS),
                          .means = juml_model_state(model, TARGET_MEAN),
                          .deviations = juml_model_state(model, TARGET_SCALE)};
}

/* --- The start of a fit --- */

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

static juml_status copy_state(juml_model *model, const juml_model *from, int state)
{
    JUML_TRY(juml_model_resize(model, state, juml_model_length(from, state)));
    memcpy(juml_model_state(model, state), juml_model_state(from, state),
           (size_t)juml_model_length(from, state) * sizeof(double));
    return JUML_OK;
}

/* The network learns standardised values, so their units do not matter. */
static juml_status measure_targets(const juml_fitting *fit)
{
    const int64_t outputs = juml_dataset_columns(fit->targets);
    if (fit->previous && juml_model_length(fit->previous, TARGET_MEAN) != outputs)
        return juml_fail(JUML_ERROR_DATA, "%s has another number of columns than the model has outputs",
                         juml_dataset_name(fit->targets));
    for (int state = TARGET_MEAN; state <= TARGET_SCALE; state++)
        JUML_TRY(fit->previous ? copy_state(fit->model, fit->previous, state)
                               : juml_model_resize(fit->model, state, outputs));
    if (fit->previous)
        return JUML_OK;
    double *scales = juml_model_state(fit->model, TARGET_SCALE);
    JUML_TRY(juml_gaussian_fit(fit->targets, NULL, 1, &(double){0}, juml_model_state(fit->model, TARGET_MEAN),
                               scales));
    for (int64_t c = 0; c < outputs; c++)
        scales[c] = scales[c] > 0 ? scales[c] : 1;
    return JUML_OK;
}

/* Glorot and Bengio's (2010) uniform start, as scikit-learn has it. */
static juml_status draw_weights(juml_model *model, const shape *layers)
{
    JUML_TRY(juml_model_resize(model, COEFS, layers->coefs));
    JUML_TRY(juml_model_resize(model, INTERCEPTS, layers->intercepts));
    const juml_network network = network_of(model, layers, JUML_FLOAT64);
    double *coefs = network.coefs, *intercepts = network.intercepts;
    uint64_t drawn = 0;
    for (const int64_t *width = layers->widths; width < layers->widths + layers->layers; width++) {
        const double bound =
            sqrt((network.activation == JUML_SIGMOID ? 2 : 6) / (double)(width[0] + width[1]));
        for (int64_t i = 0; i < (width[0] + 1) * width[1]; i++)
            *(i < width[1] ? intercepts++ : coefs++) =
                bound *
                (2 * juml_random_real((uint64_t)integer(model, RANDOM_STATE), PURPOSE_OF_WEIGHTS, drawn++) -
                 1);
    }
    return JUML_OK;
}

static juml_status inherit_weights(const juml_fitting *fit, const shape *layers)
{
    shape old;
    JUML_TRY(find_shape(fit->previous, &old));
    if (memcmp(old.widths, layers->widths, sizeof old.widths) != 0)
        return juml_fail(JUML_ERROR_ARGUMENT, "a warm start cannot change hidden_layer_sizes");
    JUML_TRY(copy_state(fit->model, fit->previous, COEFS));
    return copy_state(fit->model, fit->previous, INTERCEPTS);
}

static juml_status start_training(juml_fitting *fit)
{
    mlp *self = fit->self;
    const juml_model *model = fit->model;
    const bool is_adam = word(model, SOLVER) == ADAM;
    const juml_network network = network_of(model, &self->shape, juml_dataset_stored_type(fit->samples));
    const juml_training_plan plan = {
        .size = sizeof plan,
        .shards = self->course.shards,
        .batch_size = word(model, BATCH_SIZE) == JUML_NO_WORD ? integer(model, BATCH_SIZE) : USUAL_BATCH,
        .sync_every = word(model, SYNC) == EACH_EPOCH ? INT64_MAX : integer(model, SYNC),
        .held_out = self->held_out,
        .shuffles = integer(model, SHUFFLE),
        .is_adam = is_adam,
        .is_nesterov = integer(model, NESTEROVS_MOMENTUM),
        .seed = (uint64_t)integer(model, RANDOM_STATE),
        .alpha = real(model, ALPHA),
        .momentum = real(model, is_adam ? BETA_1 : MOMENTUM),
        .second_momentum = real(model, BETA_2),
        .epsilon = real(model, EPSILON),
        .moments = self->moments};
    JUML_TRY(juml_training_create(fit->samples, fit->classes ? fit->classes : fit->targets, &network, &plan,
                                  &self->training));
    self->course.shards = juml_training_shards(self->training);
    return JUML_OK;
}

static juml_status begin(juml_fitting *fit)
{
    mlp *self = fit->self;
    juml_model *model = fit->model;
    JUML_TRY(fit->targets ? measure_targets(fit) : JUML_OK);
    JUML_TRY(find_shape(model, &self->shape));
    if (integer(model, EARLY_STOPPING))
        self->held_out = (int64_t)fmax(ceil(real(model, VALIDATION_FRACTION) * (double)fit->rows), 1);
    if (self->held_out >= fit->rows)
        return juml_fail(JUML_ERROR_DATA,
                         "early stopping would hold out all %" PRId64 " rows; lower validation_fraction",
                         fit->rows);
    const int64_t weights = self->shape.coefs + self->shape.intercepts;
    const int64_t moments = weights * (word(model, SOLVER) == ADAM ? 2 : 1),
                  spare = self->held_out ? weights : 0;
    JUML_TRY(juml_context_afford_whole(
        fit->context, (double)(2 * (weights + moments) + spare) * sizeof(double), "the network"));
    JUML_TRY(fit->previous ? inherit_weights(fit, &self->shape) : draw_weights(model, &self->shape));
    JUML_TRY(JUML_NEW(self->moments, moments));
    JUML_TRY(JUML_NEW(self->best_weights, spare));
    JUML_TRY(juml_fit_keep(fit, "moments", self->moments, (size_t)moments * sizeof(double)));
    JUML_TRY(juml_fit_keep(fit, "best_weights", self->best_weights, (size_t)spare * sizeof(double)));
    JUML_TRY(juml_fit_keep(fit, "course", &self->course, sizeof self->course));
    self->course.shards = integer(model, SHARDS);
    self->course.rate = real(model, LEARNING_RATE_INIT);
    self->course.best = -INFINITY;
    *(double *)juml_model_state(model, LAST_LOSS) = NAN;
    fit->max_steps = integer(model, MAX_ITER);
    return fit->is_resumed ? JUML_OK : start_training(fit);
}

static juml_status check(const juml_model *model)
{
    shape layers;
    JUML_TRY(find_shape(model, &layers));
    bool is_sound = layers.widths[layers.layers] > 0 && juml_model_length(model, COEFS) == layers.coefs &&
                    juml_model_length(model, INTERCEPTS) == layers.intercepts &&
                    juml_model_length(model, TARGET_SCALE) == juml_model_length(model, TARGET_MEAN);
    const int numbers[] = {COEFS, INTERCEPTS, TARGET_MEAN, TARGET_SCALE};
    for (size_t n = 0; n < sizeof numbers / sizeof *numbers; n++)
        for (int64_t i = 0; i < juml_model_length(model, numbers[n]); i++)
            is_sound &= isfinite(((const double *)juml_model_state(model, numbers[n]))[i]) != 0;
    return is_sound ? JUML_OK
                    : juml_fail(JUML_ERROR_FILE, "the weights do not match the layers, or are not finite");
}

static juml_status resume(juml_fitting *fit)
{
    JUML_TRY(check(fit->model));
    return start_training(fit);
}

/* --- Epochs --- */

/* Rounding to float32 hides the last bits of pow() and cos(), in which two hosts' libraries may differ. */
static double rate_of_epoch(const mlp *self, const juml_fitting *fit)
{
    const double epoch = (double)fit->step, rows = (double)(fit->rows - self->held_out);
    switch (word(fit->model, LEARNING_RATE)) {
    case INVSCALING:
        return self->course.rate * (float)pow(epoch * rows + 1, -real(fit->model, POWER_T));
    case COSINE:
        return self->course.rate * (float)((1 + cos(M_PI * epoch / (double)fit->max_steps)) / 2);
    default:
        return self->course.rate;
    }
}

static juml_status record(juml_model *model, int curve, double value)
{
    const int64_t length = juml_model_length(model, curve);
    JUML_TRY(juml_model_resize(model, curve, length + 1));
    ((double *)juml_model_state(model, curve))[length] = value;
    return JUML_OK;
}

static void copy_best(const mlp *self, const juml_model *model, bool restores)
{
    double *best = self->best_weights;
    for (int state = COEFS; state <= INTERCEPTS; best += juml_model_length(model, state++)) {
        double *present = juml_model_state(model, state);
        memcpy(restores ? present : best, restores ? best : present,
               (size_t)juml_model_length(model, state) * sizeof *best);
    }
}

/* A cosine schedule does its best work at the end, so it never stops sooner. */
static void weigh_progress(mlp *self, const juml_model *model, double merit)
{
    self->course.idle_epochs =
        merit < self->course.best + real(model, TOL) ? self->course.idle_epochs + 1 : 0;
    if (merit > self->course.best && self->held_out)
        copy_best(self, model, false);
    self->course.best = fmax(self->course.best, merit);
    if (self->course.idle_epochs <= integer(model, N_ITER_NO_CHANGE) || word(model, LEARNING_RATE) == COSINE)
        return;
    self->course.has_settled = word(model, LEARNING_RATE) != ADAPTIVE || self->course.rate <= LEAST_RATE;
    self->course.rate /= 5;
    self->course.idle_epochs = 0;
}

static juml_status step(juml_fitting *fit, bool *done)
{
    mlp *self = fit->self;
    juml_model *model = fit->model;
    double loss = 0, score = 0;
    *done = true;
    if (fit->max_steps == 0)
        return JUML_OK;
    JUML_TRY(juml_training_epoch(self->training, fit->step, rate_of_epoch(self, fit), &loss));
    if (!(loss < ABSURD_LOSS))
        return juml_fail(JUML_ERROR_DATA,
                         "the loss diverged in epoch %" PRId64
                         "; use a lower --learning-rate-init than %g, or --scale standard",
                         fit->step + 1, real(model, LEARNING_RATE_INIT));
    JUML_TRY(record(model, LOSS_CURVE, loss));
    if (self->held_out) {
        JUML_TRY(juml_training_validate(self->training, &score));
        JUML_TRY(record(model, VALIDATION_SCORES, score));
    }
    weigh_progress(self, model, self->held_out ? score : -loss);
    *(double *)juml_model_state(model, LAST_LOSS) = loss;
    *(int64_t *)juml_model_state(model, N_ITER) = fit->step + 1;
    *done = self->course.has_settled || fit->step + 1 == fit->max_steps;
    return JUML_OK;
}

/* That of equal odds for all classes, or of each value's mean. */
static double loss_of_guessing(const mlp *self, const juml_model *model)
{
    const double outputs = (double)self->shape.widths[self->shape.layers];
    if (regresses(model))
        return outputs / 2;
    return word(model, LOSS) == JUML_SOFTMAX_ENTROPY ? log(outputs) : (1 - 1 / outputs) / 2;
}

static juml_status finish(juml_fitting *fit)
{
    const mlp *self = fit->self;
    const double loss = *(double *)juml_model_state(fit->model, LAST_LOSS),
                 guessing = loss_of_guessing(self, fit->model);
    if (self->held_out && fit->max_steps > 0)
        copy_best(self, fit->model, true);
    if (guessing > 0 && loss >= 0.98 * guessing)
        juml_warn(fit->context,
                  "the last loss, %.3g, is no better than a guess; try --scale standard, another "
                  "--learning-rate-init or a higher --max-iter",
                  loss);
    else if (!self->course.has_settled && fit->max_steps > 0 && word(fit->model, LEARNING_RATE) != COSINE)
        juml_warn(fit->context, "the fit reached max_iter, %" PRId64 ", before it had settled",
                  fit->max_steps);
    return juml_model_set_int(fit->model, SHARDS, self->course.shards);
}

static void release(void *state)
{
    mlp *self = state;
    juml_training_destroy(self->training);
    free(self->moments);
    free(self->best_weights);
}

/* --- Prediction --- */

static juml_status apply(const juml_model *model, juml_dataset *samples, juml_outcome wanted,
                         juml_dataset **results)
{
    shape layers;
    JUML_TRY(find_shape(model, &layers));
    const juml_network network = network_of(model, &layers, juml_dataset_stored_type(samples));
    return juml_network_apply(samples, &network, wanted, results);
}

static juml_status give_classes(const juml_model *model, juml_dataset *samples, juml_dataset **classes)
{
    return apply(model, samples, JUML_OUTCOME_GREATEST, classes);
}

static juml_status give_values(const juml_model *model, juml_dataset *samples, juml_dataset **values)
{
    return apply(model, samples, JUML_OUTCOME_VALUES, values);
}

#define SHARED_FUNCTIONS                                                                       \
    .version = JUML_EXTENSION_VERSION, .self_size = sizeof(mlp), .begin = begin, .step = step, \
    .finish = finish, .release = release, .check = check, .resume = resume, .warm_starts = true

const juml_algorithm juml_mlp = {
    SHARED_FUNCTIONS,
    .name = "mlp",
    .class_names = "MLPClassifier",
    .summary = "Neural network classifier",
    .kind = JUML_CLASSIFIER,
    .parameters = classifier_parameters,
    .states = classifier_states,
    .predict = give_classes,
    .predict_proba = give_values,
};

const juml_algorithm juml_mlp_regressor = {
    SHARED_FUNCTIONS,
    .name = "mlp_regressor",
    .class_names = "MLPRegressor",
    .summary = "Neural network that predicts one or more numbers",
    .kind = JUML_REGRESSOR,
    .parameters = regressor_parameters,
    .states = regressor_states,
    .predict = give_values,
};

#include "mlp.h"

#include <inttypes.h>
#include <math.h>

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

// clang-format off
#define SHARED_STATES \
    {"coefs", JUML_FLOAT64, {"any"}}, {"intercepts", JUML_FLOAT64, {"any"}}, \
    {"loss_curve", JUML_FLOAT64, {"any"}}, {"validation_scores", JUML_FLOAT64, {"any"}}, \
    {"n_iter", JUML_INT64, {NULL}}, {"loss", JUML_FLOAT64, {NULL}}
// clang-format on

static const juml_state_entry classifier_states[] = {SHARED_STATES, {0}};

static const juml_state_entry regressor_states[] = {
    SHARED_STATES, {"target_mean", JUML_FLOAT64, {"any"}}, {"target_scale", JUML_FLOAT64, {"any"}}, {0}};

/* --- The network of a model --- */

juml_status juml_mlp_shape(const juml_model *model, shape *found)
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

juml_network juml_mlp_network(const juml_model *model, const shape *layers, juml_type stored)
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

juml_status juml_mlp_check(const juml_model *model)
{
    shape layers;
    JUML_TRY(juml_mlp_shape(model, &layers));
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

/* --- Prediction --- */

static juml_status apply(const juml_model *model, juml_dataset *samples, juml_outcome wanted,
                         juml_dataset **results)
{
    shape layers;
    JUML_TRY(juml_mlp_shape(model, &layers));
    const juml_network network = juml_mlp_network(model, &layers, juml_dataset_stored_type(samples));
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

#define SHARED_FUNCTIONS                                                                                    \
    .version = JUML_EXTENSION_VERSION, .self_size = sizeof(mlp), .begin = juml_mlp_begin,                   \
    .step = juml_mlp_step, .finish = juml_mlp_finish, .release = juml_mlp_release, .check = juml_mlp_check, \
    .resume = juml_mlp_resume, .warm_starts = true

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

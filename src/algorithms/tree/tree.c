/* Decision trees and random forests, as classifiers and as regressors. A tree is a forest of one that takes
 * every row. A step of the fit grows some trees. */
#include <juml/extension.h>

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The words of `max_features` and `class_weight`. */
enum { ALL, SQRT, LOG2 };
enum { UNWEIGHTED, BALANCED };

// clang-format off
#define OF_TREES(usual_features) \
    {"max_depth", JUML_PARAMETER_INT, "none", "none", 1, INFINITY, "The most splits from the root to a leaf"}, \
    {"min_samples_split", JUML_PARAMETER_INT, NULL, "2", 2, INFINITY, "The fewest rows of a node that splits"}, \
    {"min_samples_leaf", JUML_PARAMETER_INT, NULL, "1", 1, INFINITY, "The fewest rows of a leaf"}, \
    {"max_leaf_nodes", JUML_PARAMETER_INT, "none", "none", 2, INFINITY, \
     "The most leaves of a tree; the best splits are kept"}, \
    {"min_impurity_decrease", JUML_PARAMETER_REAL, NULL, "0", 0, INFINITY, \
     "The least that a split must gain, times its share of the rows"}, \
    {"max_features", JUML_PARAMETER_REAL, "all|sqrt|log2|none|1.0", usual_features, 1e-9, INFINITY, \
     "The features that a node tries: a count, or a share; none and 1.0 are all"}, \
    {"max_bins", JUML_PARAMETER_INT, "auto", "auto", 2, 1 << 16, \
     "The most bins of a feature; auto is one for each value up to 32768 rows, and else 256"}, \
    {"random_state", JUML_PARAMETER_INT, NULL, "0", 0, INFINITY, "The seed of the rows and features drawn"}

#define OF_FORESTS \
    {"n_estimators", JUML_PARAMETER_INT, NULL, "100", 1, 1e6, "The number of trees"}, \
    {"bootstrap", JUML_PARAMETER_SWITCH, NULL, "true", 0, 0, "Give each tree its own draw of the rows"}, \
    {"oob_score", JUML_PARAMETER_SWITCH, NULL, "false", 0, 0, "Score each row by the trees that did not draw it"}

#define OF_CLASSIFIERS \
    {"criterion", JUML_PARAMETER_WORD, "gini|entropy|log_loss", "gini", 0, 0, \
     "The measure of impurity; log_loss is entropy"}, \
    {"class_weight", JUML_PARAMETER_LIST, "none|balanced", "none", 0, INFINITY, \
     "The weight of each class, in the classes' order; balanced makes all count alike"}

#define OF_REGRESSORS \
    {"criterion", JUML_PARAMETER_WORD, "squared_error", "squared_error", 0, 0, "The measure of impurity"}

enum { ROOTS, FEATURE, THRESHOLD, RIGHT, VALUE, FEATURE_IMPORTANCES, NODE_COUNT, N_LEAVES, OOB_SCORE };

#define STATES(outputs) \
    {"roots", JUML_INT64, {"any"}}, {"feature", JUML_INT64, {"any"}}, {"threshold", JUML_FLOAT64, {"any"}}, \
    {"right", JUML_INT64, {"any"}}, {"value", JUML_FLOAT64, {"any", outputs}}, \
    {"feature_importances", JUML_FLOAT64, {"features"}}, \
    {"node_count", JUML_INT64, {NULL}}, {"n_leaves", JUML_INT64, {NULL}}

#define OOB_STATE {"oob_score", JUML_FLOAT64, {NULL}}
// clang-format on

typedef struct forest {
    juml_grove *grove;
    double *class_weights;
} forest;

/* 0 if it is a word, or if this kind of model lacks it. */
static int64_t integer(const juml_model *model, const char *name)
{
    const juml_value *value = juml_model_find_parameter(model, name);
    return value ? value->integer : 0;
}

static int64_t count_trees(const juml_model *model)
{
    return integer(model, "n_estimators") ? integer(model, "n_estimators") : 1;
}

static juml_trees trees_of(const juml_model *model)
{
    return (juml_trees){.size = sizeof(juml_trees),
                        .count = juml_model_length(model, ROOTS),
                        .nodes = juml_model_length(model, FEATURE),
                        .leaves = juml_model_length(model, VALUE),
                        .outputs = juml_model_classes(model) ? juml_model_classes(model) : 1,
                        .roots = juml_model_state(model, ROOTS),
                        .feature = juml_model_state(model, FEATURE),
                        .right = juml_model_state(model, RIGHT),
                        .threshold = juml_model_state(model, THRESHOLD),
                        .values = juml_model_state(model, VALUE)};
}

/* --- The fit --- */

static int64_t count_features(const juml_model *model)
{
    const juml_value *wanted = juml_model_find_parameter(model, "max_features");
    double chosen = (double)juml_model_features(model);
    if (wanted->word == JUML_NO_WORD)
        chosen = wanted->real < 1 ? wanted->real * chosen : fmin(wanted->real, chosen);
    else if (wanted->word == SQRT || wanted->word == LOG2)
        chosen = wanted->word == SQRT ? sqrt(chosen) : ilogb(chosen);
    return (int64_t)fmax(chosen, 1);
}

static juml_status weigh_classes(forest *self, const juml_fitting *fit)
{
    const juml_value *given = juml_model_find_parameter(fit->model, "class_weight");
    const int64_t classes = juml_model_classes(fit->model);
    if (!given || given->word == UNWEIGHTED)
        return JUML_OK;
    if (given->word == JUML_NO_WORD && given->columns != classes)
        return juml_fail(JUML_ERROR_DATA,
                         "class_weight has %" PRId64 " numbers, but there are %" PRId64 " classes",
                         given->columns, classes);
    JUML_TRY(JUML_NEW(self->class_weights, 3 * classes));
    double *weights = self->class_weights;
    if (given->word == BALANCED)
        JUML_TRY(juml_gaussian_fit(fit->classes, fit->classes, classes, weights, weights + classes,
                                   weights + 2 * classes));
    double present = 0;
    for (int64_t c = 0; c < classes; c++)
        present += weights[c] > 0;
    for (int64_t c = 0; c < classes; c++)
        weights[c] = given->word != BALANCED ? given->numbers[c]
                     : weights[c] > 0        ? (double)fit->rows / (present * weights[c])
                                             : 0;
    return JUML_OK;
}

static juml_status begin(juml_fitting *fit)
{
    forest *self = fit->self;
    const juml_model *model = fit->model;
    if (integer(model, "oob_score") && !integer(model, "bootstrap"))
        return juml_fail(JUML_ERROR_ARGUMENT, "oob_score needs bootstrap");
    JUML_TRY(weigh_classes(self, fit));
    const juml_criterion of_classes =
        juml_model_find_parameter(model, "criterion")->word == 0 ? JUML_GINI : JUML_ENTROPY;
    const juml_grove_plan plan = {.size = sizeof plan,
                                  .criterion = fit->classes ? of_classes : JUML_SQUARED_ERROR,
                                  .classes = juml_model_classes(model),
                                  .class_weights = self->class_weights,
                                  .max_depth = integer(model, "max_depth"),
                                  .min_samples_split = integer(model, "min_samples_split"),
                                  .min_samples_leaf = integer(model, "min_samples_leaf"),
                                  .max_leaf_nodes = integer(model, "max_leaf_nodes"),
                                  .max_features = count_features(model),
                                  .max_bins = integer(model, "max_bins"),
                                  .min_impurity_decrease =
                                      juml_model_find_parameter(model, "min_impurity_decrease")->real,
                                  .bootstraps = integer(model, "bootstrap"),
                                  .seed = (uint64_t)integer(model, "random_state")};
    return juml_grove_create(fit->samples, fit->classes ? fit->classes : fit->targets, &plan, &self->grove);
}

static juml_status append(const juml_fitting *fit, const juml_trees *grown)
{
    const juml_trees old = trees_of(fit->model);
    const int64_t nodes = old.nodes + grown->nodes, leaves = old.leaves + grown->leaves;
    const double to_come = 1.05 * (double)(count_trees(fit->model) - old.count - grown->count) /
                           (double)(old.count + grown->count);
    JUML_TRY(juml_context_afford_whole(
        fit->context, (double)(3 * nodes + leaves * old.outputs) * sizeof(double) * (1 + to_come),
        "without a lower --max-depth or a higher --min-samples-leaf, the model"));
    for (int state = ROOTS; state <= VALUE; state++)
        JUML_TRY(juml_model_resize(fit->model, state,
                                   state == ROOTS   ? old.count + grown->count
                                   : state == VALUE ? leaves
                                                    : nodes));
    const juml_trees all = trees_of(fit->model);
    for (int64_t i = 0; i < grown->count; i++)
        all.roots[old.count + i] = old.nodes + grown->roots[i];
    for (int64_t i = 0; i < grown->nodes; i++) {
        all.feature[old.nodes + i] = grown->feature[i];
        all.threshold[old.nodes + i] = grown->threshold[i];
        all.right[old.nodes + i] =
            grown->right[i] + (grown->feature[i] == JUML_LEAF ? old.leaves : old.nodes);
    }
    memcpy(all.values + old.leaves * all.outputs, grown->values,
           (size_t)(grown->leaves * all.outputs) * sizeof(double));
    return JUML_OK;
}

static juml_status step(juml_fitting *fit, bool *done)
{
    const forest *self = fit->self;
    const juml_trees *grown = NULL;
    const int64_t first = juml_model_length(fit->model, ROOTS), end = count_trees(fit->model);
    JUML_TRY(
        juml_grove_grow(self->grove, first, end, &grown, juml_model_state(fit->model, FEATURE_IMPORTANCES)));
    *done = first + grown->count == end;
    fit->max_steps = fit->step + (end - first + grown->count - 1) / grown->count;
    return append(fit, grown);
}

/* The states are all that there is to keep. */
static juml_status resume(juml_fitting *fit)
{
    (void)fit;
    return JUML_OK;
}

static juml_status finish(juml_fitting *fit)
{
    const forest *self = fit->self;
    const juml_model *model = fit->model;
    const juml_trees trees = trees_of(model);
    double *importances = juml_model_state(model, FEATURE_IMPORTANCES),
           *score = juml_model_state(model, OOB_SCORE), total = 0;
    for (int64_t f = 0; f < juml_model_features(model); f++)
        total += importances[f];
    for (int64_t f = 0; f < juml_model_features(model) && total > 0; f++)
        importances[f] /= total;
    *(int64_t *)juml_model_state(model, NODE_COUNT) = trees.nodes;
    *(int64_t *)juml_model_state(model, N_LEAVES) = trees.leaves;
    if (score)
        *score = NAN;
    return integer(model, "oob_score") ? juml_grove_out_of_bag(self->grove, &trees, score) : JUML_OK;
}

static void release(void *state)
{
    forest *self = state;
    juml_grove_destroy(self->grove);
    free(self->class_weights);
}

/* --- The model --- */

static juml_status check(const juml_model *model)
{
    const juml_trees trees = trees_of(model);
    if (trees.count != count_trees(model) || juml_model_length(model, THRESHOLD) != trees.nodes ||
        juml_model_length(model, RIGHT) != trees.nodes)
        return juml_fail(JUML_ERROR_FILE, "the arrays of the trees differ in length");
    return juml_trees_check(&trees, juml_model_features(model));
}

static juml_status give_classes(const juml_model *model, juml_dataset *samples, juml_dataset **classes)
{
    const juml_trees trees = trees_of(model);
    return juml_trees_apply(samples, &trees, JUML_OUTCOME_GREATEST, classes);
}

static juml_status give_values(const juml_model *model, juml_dataset *samples, juml_dataset **values)
{
    const juml_trees trees = trees_of(model);
    return juml_trees_apply(samples, &trees, JUML_OUTCOME_VALUES, values);
}

#define SHARED                                                                                    \
    .version = JUML_EXTENSION_VERSION, .self_size = sizeof(forest), .begin = begin, .step = step, \
    .finish = finish, .release = release, .check = check, .resume = resume
#define CLASSIFIER SHARED, .kind = JUML_CLASSIFIER, .predict = give_classes, .predict_proba = give_values
#define REGRESSOR SHARED, .kind = JUML_REGRESSOR, .predict = give_values

const juml_algorithm juml_tree_classifier = {
    CLASSIFIER,
    .name = "tree",
    .class_names = "DecisionTreeClassifier",
    .summary = "Decision tree classifier",
    .parameters = (const juml_parameter[]){OF_CLASSIFIERS, OF_TREES("all"), {0}},
    .states = (const juml_state_entry[]){STATES("classes"), {0}},
};

const juml_algorithm juml_forest_classifier = {
    CLASSIFIER,
    .name = "forest",
    .class_names = "RandomForestClassifier",
    .summary = "Random forest classifier",
    .parameters = (const juml_parameter[]){OF_FORESTS, OF_CLASSIFIERS, OF_TREES("sqrt"), {0}},
    .states = (const juml_state_entry[]){STATES("classes"), OOB_STATE, {0}},
};

const juml_algorithm juml_tree_regressor = {
    REGRESSOR,
    .name = "tree_regressor",
    .class_names = "DecisionTreeRegressor",
    .summary = "Decision tree that predicts a number",
    .parameters = (const juml_parameter[]){OF_REGRESSORS, OF_TREES("all"), {0}},
    .states = (const juml_state_entry[]){STATES(NULL), {0}},
};

const juml_algorithm juml_forest_regressor = {
    REGRESSOR,
    .name = "forest_regressor",
    .class_names = "RandomForestRegressor",
    .summary = "Random forest that predicts a number",
    .parameters = (const juml_parameter[]){OF_FORESTS, OF_REGRESSORS, OF_TREES("all"), {0}},
    .states = (const juml_state_entry[]){STATES(NULL), OOB_STATE, {0}},
};

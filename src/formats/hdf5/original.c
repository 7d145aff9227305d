/* Loads the models that the original JuML saved: plain arrays at the root of an HDF5 file. Every rank reads
 * them. */
#include "formats/hdf5/model_file.h"

#include "base/memory.h"
#include "data/dataset.h"
#include "formats/hdf5/strict.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static bool has(hid_t file, const char *name)
{
    return H5Lexists(file, name, H5P_DEFAULT) > 0;
}

/* A network is groups "<i>_layer", numbered from 0 or from 1. */
typedef struct layer_name {
    char text[48];
} layer_name;

static layer_name name_in_layer(hid_t file, int layer, const char *array)
{
    layer_name name;
    (void)snprintf(name.text, sizeof name.text, "%d_layer%s", layer + !has(file, "0_layer"), array);
    return name;
}

static int count_layers(hid_t file)
{
    int layers = 0;
    while (layers < JUML_MAX_LAYERS && has(file, name_in_layer(file, layers, "").text) &&
           has(file, name_in_layer(file, layers, "/weights").text))
        layers++;
    return layers;
}

bool juml_is_original_model(hid_t file)
{
    H5G_info_t root = {0};
    H5Gget_info(file, &root);
    if (count_layers(file) > 0)
        return root.nlinks == (hsize_t)count_layers(file);
    return root.nlinks == 1 ? has(file, "centroids")
                            : root.nlinks == 4 && has(file, "theta") && has(file, "stddev") &&
                                  has(file, "prior") && has(file, "class_counts");
}

/* A list counts as one column. */
static juml_status find_shape(hid_t file, const char *name, int64_t shape[2])
{
    JUML_SCOPED_ID dataset = juml_hdf5_open_inside(file, name);
    JUML_SCOPED_ID space = H5Dget_space(dataset);
    JUML_SCOPED_ID type = H5Dget_type(dataset);
    hsize_t lengths[H5S_MAX_RANK] = {0, 1};
    const int axes = H5Sget_simple_extent_dims(space, lengths, NULL);
    shape[0] = (int64_t)lengths[0];
    shape[1] = (int64_t)lengths[1];
    const bool is_sound = axes >= 1 && axes <= 2 && lengths[0] >= 1 && lengths[0] <= JUML_MAX_COLUMNS &&
                          lengths[1] >= 1 && lengths[1] <= JUML_MAX_COLUMNS &&
                          juml_hdf5_nearest_type(type, &(juml_type){0}) && H5Dget_storage_size(dataset) > 0;
    return is_sound ? JUML_OK : juml_strict_unfit(name);
}

static double *state_named(const juml_model *model, const char *name)
{
    const juml_state *state = model->states;
    while (strcmp(state->name, name) != 0)
        state++;
    return state->values;
}

static juml_status get_array(hid_t file, const char *name, int64_t rows, int64_t columns, double *values)
{
    int64_t shape[2];
    JUML_TRY(find_shape(file, name, shape));
    if (shape[0] * shape[1] != rows * columns || (columns > 1 && rows > 1 && shape[0] != rows))
        return juml_strict_unfit(name);
    JUML_SCOPED_ID dataset = juml_hdf5_open_inside(file, name);
    return juml_hdf5_get(dataset, name, H5T_NATIVE_DOUBLE, values);
}

static juml_status make_states(juml_model *model)
{
    JUML_TRY(juml_model_shape_states(model));
    return juml_model_allocate_states(model);
}

/* The file says nothing of the fit, nor of its metric. */
static juml_status get_kmeans(hid_t file, int64_t clusters, juml_model *model)
{
    JUML_TRY(
        juml_settings_set(&model->settings, "n_clusters", juml_spell_value(&clusters, JUML_INT64, 0).text));
    JUML_TRY(make_states(model));
    *state_named(model, "inertia") = NAN;
    return get_array(file, "centroids", clusters, model->features, state_named(model, "cluster_centers"));
}

static juml_status number_classes(int64_t count, juml_classes **classes)
{
    int64_t *numbers = NULL;
    JUML_TRY(count <= JUML_MAX_CLASSES ? juml_classes_create(JUML_LABELS_NUMBERS, JUML_INT32, classes)
                                       : juml_strict_unfit("theta"));
    JUML_TRY(JUML_NEW(numbers, count));
    for (int64_t i = 0; i < count; i++)
        numbers[i] = i;
    return juml_classes_take_numbers(*classes, numbers, count);
}

/* Here a deviation of 0 leaves a feature out, which is fair only if it does so for every class. */
static juml_status get_gnb(hid_t file, int64_t classes, juml_model *model)
{
    const int64_t features = model->features;
    JUML_TRY(number_classes(classes, &model->classes));
    JUML_TRY(make_states(model));
    double *deviations = state_named(model, "stddev"), *counts = state_named(model, "class_count"), rows = 0;
    JUML_TRY(get_array(file, "theta", classes, features, state_named(model, "theta")));
    JUML_TRY(get_array(file, "stddev", classes, features, deviations));
    JUML_TRY(get_array(file, "prior", classes, 1, state_named(model, "class_prior")));
    JUML_TRY(get_array(file, "class_counts", classes, 1, counts));
    for (int64_t i = 0; i < classes * features; i++) {
        state_named(model, "var")[i] = deviations[i] * deviations[i];
        if ((deviations[i] == 0) != (deviations[i % features] == 0))
            return juml_fail(JUML_ERROR_FILE,
                             "feature %" PRId64
                             " is constant within some classes, which leaves their densities undefined",
                             i % features);
    }
    for (int64_t k = 0; k < classes; k++)
        rows += counts[k];
    model->rows = rows >= 0 && rows <= JUML_MAX_ROWS ? (int64_t)rows : 0;
    return JUML_OK;
}

static juml_status resize_named(juml_model *model, const char *name, int64_t length)
{
    int index = 0;
    while (strcmp(model->states[index].name, name) != 0)
        index++;
    return juml_model_resize(model, index, length);
}

/* The file has a row for each output. A lone last output says how likely the second of two classes is, and
 * minus it the first. */
static juml_status get_layer(hid_t file, int layer, const int64_t *widths, bool is_lone, double *coefs,
                             double *intercepts)
{
    const int64_t inputs = widths[0], outputs = widths[1], stored = outputs - is_lone;
    double *weights = NULL;
    JUML_TRY(get_array(file, name_in_layer(file, layer, "/bias").text, 1, stored, intercepts + is_lone));
    JUML_TRY(JUML_NEW(weights, stored * inputs));
    const juml_status status =
        get_array(file, name_in_layer(file, layer, "/weights").text, stored, inputs, weights);
    for (int64_t i = 0; i < inputs * outputs; i++)
        coefs[i] = is_lone ? (i % 2 ? 1 : -1) * weights[i / 2] : weights[i % outputs * inputs + i / outputs];
    intercepts[0] = is_lone ? -intercepts[1] : intercepts[0];
    free(weights);
    return status;
}

static juml_status set_layers(juml_model *model, const int64_t *widths, int layers)
{
    char sizes[JUML_MAX_LAYERS * 12] = "none", *end = sizes;
    for (int i = 1; i < layers; i++)
        end = stpcpy(stpcpy(end, i > 1 ? "," : ""), juml_spell_value(widths, JUML_INT64, i).text);
    JUML_TRY(juml_settings_set(&model->settings, "hidden_layer_sizes", sizes));
    JUML_TRY(juml_settings_set(&model->settings, "activation", "sigmoid"));
    return juml_settings_set(&model->settings, "loss", "squared_error");
}

static juml_status get_network(const juml_context *context, hid_t file, juml_model **model)
{
    const int layers = count_layers(file);
    int64_t widths[JUML_MAX_LAYERS + 1] = {0}, shape[2] = {0}, coefs = 0, intercepts = 0;
    for (int i = 0; i < layers; i++) {
        JUML_TRY(find_shape(file, name_in_layer(file, i, "/weights").text, shape));
        widths[i] = i ? widths[i] : shape[1];
        widths[i + 1] = shape[0] + (i == layers - 1 && shape[0] == 1);
        coefs += widths[i] * widths[i + 1];
        intercepts += widths[i + 1];
    }
    JUML_TRY(coefs + intercepts <= JUML_MAX_WEIGHTS
                 ? juml_context_afford_whole(context, 2.0 * (double)coefs * sizeof(double), "it")
                 : juml_strict_unfit("weights"));
    JUML_TRY(juml_model_create(juml_algorithm_find("mlp"), model));
    (*model)->features = widths[0];
    JUML_TRY(set_layers(*model, widths, layers));
    JUML_TRY(number_classes(widths[layers], &(*model)->classes));
    JUML_TRY(make_states(*model));
    JUML_TRY(resize_named(*model, "coefs", coefs));
    JUML_TRY(resize_named(*model, "intercepts", intercepts));
    *state_named(*model, "loss") = NAN;
    coefs = intercepts = 0;
    for (int i = 0; i < layers; coefs += widths[i] * widths[i + 1], intercepts += widths[++i])
        JUML_TRY(get_layer(file, i, widths + i, i == layers - 1 && shape[0] == 1,
                           state_named(*model, "coefs") + coefs,
                           state_named(*model, "intercepts") + intercepts));
    return (*model)->algorithm->check(*model);
}

static juml_status get_model(const juml_context *context, const char *path, juml_model **model)
{
    JUML_HDF5_QUIETLY;
    JUML_SCOPED_ID file = juml_hdf5_open(path, H5F_ACC_RDONLY, "it");
    if (count_layers(file) > 0)
        return get_network(context, file, model);
    const bool is_kmeans = has(file, "centroids");
    int64_t shape[2];
    JUML_TRY(find_shape(file, is_kmeans ? "centroids" : "theta", shape));
    JUML_TRY(
        juml_context_afford_whole(context, 3.0 * (double)shape[0] * (double)shape[1] * sizeof(double), "it"));
    JUML_TRY(juml_model_create(juml_algorithm_find(is_kmeans ? "kmeans" : "gnb"), model));
    (*model)->features = shape[1];
    JUML_TRY((is_kmeans ? get_kmeans : get_gnb)(file, shape[0], *model));
    return (*model)->algorithm->check(*model);
}

juml_status juml_load_original_model(juml_context *context, const char *path, juml_model **model)
{
    const juml_status status = juml_comm_agree(&context->comm, get_model(context, path, model));
    if (status != JUML_OK)
        return juml_fail(status, "cannot use %s as a model of the original JuML: %s", path,
                         juml_last_error());
    if ((*model)->classes)
        juml_warn(context,
                  "%s does not say what its classes were called, so they are numbered from 0 in its order",
                  path);
    return juml_comm_require_same(&context->comm, juml_model_digest(*model), "the model");
}

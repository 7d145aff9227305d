/* Loads the models that the original JuML saved: plain arrays at the root of an HDF5 file. Every rank reads
 * them. */
#include "formats/hdf5/model_file.h"

#include "base/memory.h"
#include "data/dataset.h"
#include "formats/hdf5/strict.h"

#include <inttypes.h>
#include <math.h>

static bool has(hid_t file, const char *name)
{
    return H5Lexists(file, name, H5P_DEFAULT) > 0;
}

bool juml_is_original_model(hid_t file)
{
    H5G_info_t root = {0};
    H5Gget_info(file, &root);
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
    if (shape[0] * shape[1] != rows * columns || (columns > 1 && shape[0] != rows))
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

static juml_status get_model(const juml_context *context, const char *path, juml_model **model)
{
    JUML_HDF5_QUIETLY;
    JUML_SCOPED_ID file = juml_hdf5_open(path, H5F_ACC_RDONLY, "it");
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

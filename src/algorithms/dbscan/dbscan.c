/* DBSCAN: clusters are chains of rows with many neighbours. The model is those rows and their clusters. */
#include <juml/extension.h>

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { EPS, MIN_SAMPLES, MIN_CLUSTER_SIZE, AXIS_SCALE };

static const juml_parameter parameters[] = {
    {"eps", JUML_PARAMETER_REAL, "none", "none", 0, INFINITY,
     "Rows at most this far apart are neighbours; without it, the fit fails and suggests one"},
    {"min_samples", JUML_PARAMETER_INT, NULL, "5", 1, 1e12,
     "A row with this many neighbours, itself included, is a core row"},
    {"min_cluster_size", JUML_PARAMETER_INT, NULL, "1", 1, 1e12, "Clusters with fewer rows become noise"},
    {"axis_scale", JUML_PARAMETER_LIST, "none", "none", 0, INFINITY,
     "A factor for each feature in distances, such as 1,1,0.5 to halve heights"},
    {0},
};

enum { N_CLUSTERS, N_CORE, N_NOISE };

static const juml_state_entry states[] = {
    {"n_clusters", JUML_INT64, {NULL}},
    {"n_core", JUML_INT64, {NULL}},
    {"n_noise", JUML_INT64, {NULL}},
    {0},
};

enum { COMPONENTS, COMPONENT_LABELS, CORE_SAMPLE_INDICES, LABELS, CORE };

static const juml_dataset_entry datasets[] = {
    {"components", true},
    {"component_labels", true},
    {"core_sample_indices", true},
    {"labels", false},
    {"core", false},
    {0},
};

/* The views that a fit holds until it ends. */
typedef struct dbscan {
    juml_dataset *stretched, *core_rows, *core_labels, *noise;
} dbscan;

static int64_t *count_of(const juml_model *model, int state)
{
    return juml_model_state(model, state);
}

static juml_status check_axis_scale(const juml_model *model)
{
    const juml_value *scale = juml_model_parameter(model, AXIS_SCALE);
    if (scale->word == JUML_NO_WORD && scale->columns != juml_model_features(model))
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "axis_scale needs as many factors as there are features: %" PRId64 ", not %" PRId64,
                         juml_model_features(model), scale->columns);
    return JUML_OK;
}

/* The rows in the space where distances are taken. The view stays NULL if they are there already. */
static juml_status stretch(const juml_model *model, juml_dataset *rows, juml_dataset **view)
{
    const juml_value *scale = juml_model_parameter(model, AXIS_SCALE);
    if (scale->word != JUML_NO_WORD)
        return JUML_OK;
    double *no_shift = NULL;
    JUML_TRY(JUML_NEW(no_shift, scale->columns));
    const juml_status status = juml_dataset_rescale(rows, no_shift, scale->numbers, view);
    free(no_shift);
    return status;
}

static juml_status ask_for_eps(juml_dataset *samples, int64_t min_samples)
{
    double eps = 0;
    JUML_TRY(juml_suggest_radius(samples, min_samples, &eps));
    const char *request = "dbscan needs eps (--eps), the distance within which rows are neighbours";
    if (eps == 0)
        return juml_fail(JUML_ERROR_ARGUMENT, "%s", request);
    return juml_fail(JUML_ERROR_ARGUMENT,
                     "%s; try %.3g, the knee of the k-distance curve of a sample for min_samples %" PRId64,
                     request, eps, min_samples);
}

static juml_status begin(juml_fitting *fit)
{
    dbscan *self = fit->self;
    juml_model *model = fit->model;
    const juml_value *eps = juml_model_parameter(model, EPS);
    const int64_t min_samples = juml_model_parameter(model, MIN_SAMPLES)->integer;
    JUML_TRY(check_axis_scale(model));
    JUML_TRY(stretch(model, fit->samples, &self->stretched));
    juml_dataset *samples = self->stretched ? self->stretched : fit->samples;
    if (eps->word != JUML_NO_WORD)
        return ask_for_eps(samples, min_samples);

    juml_dataset *labels = NULL;
    juml_dataset *core = NULL;
    JUML_TRY(juml_density_clusters(samples, eps->real, min_samples,
                                   juml_model_parameter(model, MIN_CLUSTER_SIZE)->integer, &labels, &core,
                                   count_of(model, N_CLUSTERS)));
    juml_model_keep(model, LABELS, labels);
    juml_model_keep(model, CORE, core);
    return JUML_OK;
}

static juml_status keep(juml_model *model, int index, juml_status (*make)(juml_dataset *, juml_dataset **),
                        juml_dataset *view)
{
    juml_dataset *made = NULL;
    JUML_TRY(make(view, &made));
    juml_model_keep(model, index, made);
    return JUML_OK;
}

static juml_status finish(juml_fitting *fit)
{
    dbscan *self = fit->self;
    juml_model *model = fit->model;
    juml_dataset *labels = juml_model_dataset(model, LABELS);
    juml_dataset *core = juml_model_dataset(model, CORE);
    JUML_TRY(juml_dataset_where(fit->samples, core, "==1", &self->core_rows));
    JUML_TRY(juml_dataset_where(labels, core, "==1", &self->core_labels));
    JUML_TRY(juml_dataset_where(labels, labels, "==-1", &self->noise));
    JUML_TRY(keep(model, COMPONENTS, juml_dataset_compact, self->core_rows));
    JUML_TRY(keep(model, COMPONENT_LABELS, juml_dataset_compact, self->core_labels));
    JUML_TRY(keep(model, CORE_SAMPLE_INDICES, juml_dataset_row_numbers, self->core_rows));
    *count_of(model, N_CORE) = juml_dataset_rows(juml_model_dataset(model, COMPONENTS));
    JUML_TRY(juml_dataset_count(self->noise, count_of(model, N_NOISE)));
    if (*count_of(model, N_CLUSTERS) == 0)
        juml_warn(fit->context, "every row is noise; try a greater eps, or a smaller min_samples%s",
                  juml_model_parameter(model, MIN_CLUSTER_SIZE)->integer > 1 ? " or min_cluster_size" : "");
    return JUML_OK;
}

static void release(void *state)
{
    dbscan *self = state;
    juml_dataset_destroy(self->stretched);
    juml_dataset_destroy(self->core_rows);
    juml_dataset_destroy(self->core_labels);
    juml_dataset_destroy(self->noise);
}

static bool has_shape(const juml_model *model, int index, int64_t columns)
{
    const juml_dataset *dataset = juml_model_dataset(model, index);
    return juml_dataset_rows(dataset) == *count_of(model, N_CORE) && juml_dataset_columns(dataset) == columns;
}

static juml_status check(const juml_model *model)
{
    juml_dataset *labels = juml_model_dataset(model, COMPONENT_LABELS);
    if (juml_model_parameter(model, EPS)->word != JUML_NO_WORD || check_axis_scale(model) != JUML_OK)
        return juml_fail(JUML_ERROR_FILE, "it lacks eps, or a factor of axis_scale for each feature");
    if (!has_shape(model, COMPONENTS, juml_model_features(model)) || !has_shape(model, COMPONENT_LABELS, 1) ||
        !has_shape(model, CORE_SAMPLE_INDICES, 1) || juml_dataset_type(labels) != JUML_INT32)
        return juml_fail(JUML_ERROR_FILE, "its core rows, their labels and their numbers do not match");
    double least = 0;
    double greatest = -1;
    if (*count_of(model, N_CORE) > 0)
        JUML_TRY(juml_column_bounds(labels, &least, &greatest));
    if (least != 0 || greatest + 1 != (double)*count_of(model, N_CLUSTERS))
        return juml_fail(JUML_ERROR_FILE, "the labels of its core rows are not those of its clusters");
    return JUML_OK;
}

static juml_status predict(const juml_model *model, juml_dataset *samples, juml_dataset **clusters)
{
    juml_dataset *components = juml_model_dataset(model, COMPONENTS);
    juml_dataset *stretched[2] = {NULL, NULL};
    juml_status status = stretch(model, samples, &stretched[0]);
    if (status == JUML_OK)
        status = stretch(model, components, &stretched[1]);
    if (status == JUML_OK)
        status = juml_label_within(
            stretched[0] ? stretched[0] : samples, stretched[1] ? stretched[1] : components,
            juml_model_dataset(model, COMPONENT_LABELS), juml_model_parameter(model, EPS)->real, clusters);
    juml_dataset_destroy(stretched[0]);
    juml_dataset_destroy(stretched[1]);
    return status;
}

const juml_algorithm juml_dbscan = {
    .version = JUML_EXTENSION_VERSION,
    .name = "dbscan",
    .class_names = "DBSCAN|HPDBSCAN",
    .summary = "clustering by density (HPDBSCAN)",
    .kind = JUML_CLUSTERER,
    .parameters = parameters,
    .states = states,
    .datasets = datasets,
    .self_size = sizeof(dbscan),
    .begin = begin,
    .finish = finish,
    .release = release,
    .check = check,
    .predict = predict,
    .bytes_per_row = juml_density_bytes,
};

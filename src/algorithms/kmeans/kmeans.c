/* k-means by Lloyd's iteration: give each row to its nearest centre, move each centre to the mean of its
 * rows. */
#include <juml/extension.h>

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { N_CLUSTERS, INIT, N_INIT, MAX_ITER, TOL, MIN_CHANGED, METRIC, RANDOM_STATE };

/* The words of `init` and `metric` are in the order of juml_draw and juml_metric. */
static const juml_parameter parameters[] = {
    {"n_clusters", JUML_PARAMETER_INT, NULL, "8", 1, 1 << 22, "The number of clusters"},
    {"init", JUML_PARAMETER_ROWS, "k-means++|random", "k-means++", -INFINITY, INFINITY,
     "How to choose the first centres, or the centres themselves"},
    {"n_init", JUML_PARAMETER_INT, "auto", "auto", 1, 1e6,
     "Keep the best of this many runs; auto is 10 for random starts, else 1"},
    {"max_iter", JUML_PARAMETER_INT, NULL, "300", 0, 1e9, "The most iterations in a run"},
    {"tol", JUML_PARAMETER_REAL, NULL, "0.0001", 0, INFINITY,
     "Stop when the centres' squared moves add up to at most this times the features' mean variance"},
    {"min_changed", JUML_PARAMETER_REAL, NULL, "0", 0, 1,
     "Stop when less than this share of the rows changes cluster"},
    {"metric", JUML_PARAMETER_WORD, "euclidean|manhattan", "euclidean", 0, 0,
     "The distance that gives rows to centres; centres are always means"},
    {"random_state", JUML_PARAMETER_INT, NULL, "0", 0, INFINITY, "The seed of the starts"},
    {0},
};

enum { CLUSTER_CENTERS, INERTIA, N_ITER };

static const juml_state_entry states[] = {
    {"cluster_centers", JUML_FLOAT64, {"n_clusters", "features"}},
    {"inertia", JUML_FLOAT64, {NULL}},
    {"n_iter", JUML_INT64, {NULL}},
    {0},
};

enum { LABELS };

static const juml_dataset_entry datasets[] = {{"labels", false}, {0}};

typedef struct kmeans {
    int64_t k, length; /* length counts the numbers in all centres */
    int64_t runs, max_iter, fewest_moves;
    long double tolerance;
    juml_assignment *assignment;
    double *means;

    /* All that changes from step to step. */
    double *centres, *previous; /* the rows are with the previous centres */
    int64_t run, iteration;
    long double best_inertia;
    int64_t best_empty;
} kmeans;

static int64_t cluster_count(const juml_model *model)
{
    return juml_model_parameter(model, N_CLUSTERS)->integer;
}

static juml_metric metric_of(const juml_model *model)
{
    return (juml_metric)juml_model_parameter(model, METRIC)->word;
}

static int64_t count_runs(const juml_model *model)
{
    const int init = juml_model_parameter(model, INIT)->word;
    const juml_value *n_init = juml_model_parameter(model, N_INIT);
    if (init == JUML_NO_WORD)
        return 1;
    if (n_init->word == JUML_NO_WORD)
        return n_init->integer;
    return init == JUML_DRAW_RANDOM ? 10 : 1;
}

static juml_status find_tolerance(kmeans *self, juml_fitting *fit)
{
    const double tol = juml_model_parameter(fit->model, TOL)->real;
    const int64_t features = juml_model_features(fit->model);
    if (tol == 0)
        return JUML_OK;
    double weight = 0;
    double *deviations = self->centres; /* not in use yet */
    JUML_TRY(juml_gaussian_fit(fit->samples, NULL, 1, &weight, self->means, deviations));
    for (int64_t c = 0; c < features; c++)
        self->tolerance += (long double)deviations[c] * deviations[c] * tol / features;
    return JUML_OK;
}

static juml_status start_run(kmeans *self, juml_fitting *fit)
{
    const juml_value *init = juml_model_parameter(fit->model, INIT);
    self->iteration = 0;
    if (init->word == JUML_NO_WORD) {
        memcpy(self->centres, init->numbers, (size_t)self->length * sizeof *self->centres);
        return JUML_OK;
    }
    const uint64_t seed = (uint64_t)juml_model_parameter(fit->model, RANDOM_STATE)->integer;
    return juml_draw_rows(fit->samples, self->k, (juml_draw)init->word,
                          juml_random_bits(seed, 0, (uint64_t)self->run), self->centres);
}

static juml_status keep_for_checkpoints(kmeans *self, juml_fitting *fit)
{
    const size_t size = (size_t)self->length * sizeof(double);
    JUML_TRY(juml_fit_keep(fit, "centres", self->centres, size));
    JUML_TRY(juml_fit_keep(fit, "previous", self->previous, size));
    JUML_TRY(juml_fit_keep(fit, "run", &self->run, sizeof self->run));
    JUML_TRY(juml_fit_keep(fit, "iteration", &self->iteration, sizeof self->iteration));
    JUML_TRY(juml_fit_keep(fit, "best_inertia", &self->best_inertia, sizeof self->best_inertia));
    return juml_fit_keep(fit, "best_empty", &self->best_empty, sizeof self->best_empty);
}

static juml_status begin(juml_fitting *fit)
{
    kmeans *self = fit->self;
    const juml_model *model = fit->model;
    const juml_value *init = juml_model_parameter(model, INIT);
    self->k = cluster_count(model);
    if (self->k > fit->rows)
        return juml_fail(JUML_ERROR_DATA, "cannot make %" PRId64 " clusters of the %" PRId64 " rows of %s",
                         self->k, fit->rows, juml_dataset_name(fit->samples));
    if (init->word == JUML_NO_WORD && init->rows != self->k)
        return juml_fail(JUML_ERROR_ARGUMENT, "init gives %" PRId64 " centres, but n_clusters is %" PRId64,
                         init->rows, self->k);

    self->length = self->k * juml_model_features(model);
    self->runs = count_runs(model);
    self->max_iter = juml_model_parameter(model, MAX_ITER)->integer;
    self->fewest_moves = (int64_t)fmax(1, juml_model_parameter(model, MIN_CHANGED)->real * (double)fit->rows);
    fit->max_steps = self->runs * (self->max_iter ? self->max_iter : 1);
    JUML_TRY(JUML_NEW(self->centres, self->length));
    JUML_TRY(JUML_NEW(self->means, self->length));
    JUML_TRY(JUML_NEW(self->previous, self->length));
    JUML_TRY(keep_for_checkpoints(self, fit));
    JUML_TRY(find_tolerance(self, fit));
    if (!fit->is_resumed)
        JUML_TRY(start_run(self, fit));
    return juml_assignment_create(fit->samples, self->k, metric_of(model), &self->assignment);
}

/* The next iteration counts the rows that move, so they must first be where they were. */
static juml_status resume(juml_fitting *fit)
{
    const kmeans *self = fit->self;
    const bool is_under_way = self->iteration > 0 && self->run < self->runs;
    return is_under_way ? juml_assignment_update(self->assignment, self->previous, &(int64_t){0}) : JUML_OK;
}

/* Returns the sum of their squared moves. */
static long double move_centres(kmeans *self)
{
    juml_assignment_means(self->assignment, self->means);
    long double shift = 0;
    for (int64_t i = 0; i < self->length; i++) {
        const long double move = (long double)self->means[i] - self->centres[i];
        shift += move * move;
        self->previous[i] = self->centres[i];
        self->centres[i] = self->means[i];
    }
    return shift;
}

static juml_status iterate(kmeans *self, bool *settled)
{
    int64_t moved = 0;
    int64_t refilled = 0;
    JUML_TRY(juml_assignment_update(self->assignment, self->centres, &moved));
    if (juml_assignment_empty(self->assignment) > 0)
        JUML_TRY(juml_assignment_refill(self->assignment, &refilled));
    const bool rows_rest = self->iteration++ > 0 && moved < self->fewest_moves;
    const bool centres_rest = move_centres(self) <= self->tolerance;
    *settled = self->iteration == self->max_iter || ((rows_rest || centres_rest) && refilled == 0);
    return JUML_OK;
}

static juml_status keep_if_best(kmeans *self, juml_model *model)
{
    int64_t moved = 0;
    long double inertia = 0;
    JUML_TRY(juml_assignment_update(self->assignment, self->centres, &moved));
    JUML_TRY(juml_assignment_inertia(self->assignment, &inertia));
    if (self->run > 0 && inertia >= self->best_inertia)
        return JUML_OK;
    self->best_inertia = inertia;
    self->best_empty = juml_assignment_empty(self->assignment);
    memcpy(juml_model_state(model, CLUSTER_CENTERS), self->centres,
           (size_t)self->length * sizeof *self->centres);
    *(double *)juml_model_state(model, INERTIA) = (double)inertia;
    *(int64_t *)juml_model_state(model, N_ITER) = self->iteration;
    return JUML_OK;
}

static juml_status step(juml_fitting *fit, bool *done)
{
    kmeans *self = fit->self;
    bool settled = true;
    if (self->max_iter > 0)
        JUML_TRY(iterate(self, &settled));
    if (!settled)
        return JUML_OK;
    JUML_TRY(keep_if_best(self, fit->model));
    *done = ++self->run == self->runs;
    return *done ? JUML_OK : start_run(self, fit);
}

static juml_status finish(juml_fitting *fit)
{
    const kmeans *self = fit->self;
    if (self->best_empty > 0)
        juml_warn(fit->context, "only %" PRId64 " of the %" PRId64 " clusters have rows; %s",
                  self->k - self->best_empty, self->k,
                  self->best_inertia == 0 ? "no more rows that count differ from the centres"
                                          : "allow more iterations");
    if (self->runs > 1 || fit->is_resumed) /* else the rows are with the best centres already */
        JUML_TRY(juml_assignment_update(self->assignment, juml_model_state(fit->model, CLUSTER_CENTERS),
                                        &(int64_t){0}));
    juml_dataset *labels = NULL;
    JUML_TRY(juml_assignment_yield(self->assignment, &labels));
    juml_model_keep(fit->model, LABELS, labels);
    return JUML_OK;
}

static void release(void *state)
{
    kmeans *self = state;
    juml_assignment_destroy(self->assignment);
    free(self->centres);
    free(self->means);
    free(self->previous);
}

static juml_status check(const juml_model *model)
{
    const double *centres = juml_model_state(model, CLUSTER_CENTERS);
    for (int64_t i = 0; i < cluster_count(model) * juml_model_features(model); i++)
        if (!isfinite(centres[i]))
            return juml_fail(JUML_ERROR_FILE, "a cluster's centre is not finite");
    return JUML_OK;
}

static juml_status predict(const juml_model *model, juml_dataset *samples, juml_dataset **clusters)
{
    return juml_nearest_points(samples, cluster_count(model), juml_model_state(model, CLUSTER_CENTERS),
                               metric_of(model), clusters);
}

static juml_status transform(const juml_model *model, juml_dataset *samples, juml_dataset **distances)
{
    return juml_pairwise_distances(samples, cluster_count(model), juml_model_state(model, CLUSTER_CENTERS),
                                   metric_of(model), distances);
}

static juml_status score(const juml_model *model, juml_dataset *samples, double *result)
{
    juml_assignment *assignment = NULL;
    int64_t moved = 0;
    long double inertia = 0;
    JUML_TRY(juml_assignment_create(samples, cluster_count(model), metric_of(model), &assignment));
    juml_status status = juml_assignment_update(assignment, juml_model_state(model, CLUSTER_CENTERS), &moved);
    if (status == JUML_OK)
        status = juml_assignment_inertia(assignment, &inertia);
    juml_assignment_destroy(assignment);
    *result = (double)-inertia;
    return status;
}

const juml_algorithm juml_kmeans = {
    .version = JUML_EXTENSION_VERSION,
    .name = "kmeans",
    .class_names = "KMeans",
    .summary = "k-means clustering",
    .kind = JUML_CLUSTERER,
    .parameters = parameters,
    .states = states,
    .datasets = datasets,
    .self_size = sizeof(kmeans),
    .begin = begin,
    .step = step,
    .finish = finish,
    .release = release,
    .check = check,
    .predict = predict,
    .transform = transform,
    .score = score,
    .resume = resume,
};

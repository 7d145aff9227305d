/* Fuzzy c-means (Bezdek 1981) as a plug-in. A row belongs to every cluster in part, as a mixed pixel does.
 * There is no parallel code here, yet it streams, resumes, and gives the same bytes on any ranks. */
#include <juml/extension.h>

#include <math.h>
#include <stdlib.h>

enum { N_CLUSTERS, FUZZINESS, MAX_ITER, TOL, RANDOM_STATE, MOST_CLUSTERS = 256 };

static const juml_parameter parameters[] = {
    {"n_clusters", JUML_PARAMETER_INT, NULL, "8", 1, MOST_CLUSTERS, "The number of clusters"},
    {"fuzziness", JUML_PARAMETER_REAL, NULL, "2", 1.01, 10, "Near 1 it is k-means"},
    {"max_iter", JUML_PARAMETER_INT, NULL, "300", 1, 1e9, "The most iterations"},
    {"tol", JUML_PARAMETER_REAL, NULL, "1e-06", 0, INFINITY, "Stop when no centre moves more in any feature"},
    {"random_state", JUML_PARAMETER_INT, NULL, "0", 0, INFINITY, "The seed of the first centres"},
    {0},
};

enum { CLUSTER_CENTERS, N_ITER };

static const juml_state_entry states[] = {
    {"cluster_centers", JUML_FLOAT64, {"n_clusters", "features"}},
    {"n_iter", JUML_INT64, {NULL}},
    {0},
};

typedef struct cmeans {
    int64_t k, d;
    double fuzziness, *centres;
    juml_sums *sums; /* for each cluster, its weighted rows and then their weight */
} cmeans;

static cmeans unpack(const juml_model *model)
{
    return (cmeans){.k = juml_model_parameter(model, N_CLUSTERS)->integer,
                    .d = juml_model_features(model),
                    .fuzziness = juml_model_parameter(model, FUZZINESS)->real,
                    .centres = juml_model_state(model, CLUSTER_CENTERS)};
}

static void find_memberships(const cmeans *self, const double *row, double *shares)
{
    double least = INFINITY, total = 0;
    for (int64_t j = 0; j < self->k; j++) {
        shares[j] = 0;
        for (int64_t c = 0; c < self->d; c++)
            shares[j] += pow(row[c] - self->centres[j * self->d + c], 2);
        least = fmin(least, shares[j]);
    }
    for (int64_t j = 0; j < self->k; j++)
        total += shares[j] = shares[j] == least ? 1 : pow(least / shares[j], 1 / (self->fuzziness - 1));
    for (int64_t j = 0; j < self->k; j++)
        shares[j] /= total;
}

static juml_status add_rows(void *user, const juml_batch *batch)
{
    const cmeans *self = user;
    double shares[MOST_CLUSTERS];
    for (int64_t i = 0; i < batch->rows; i++) {
        const double *row = batch->values + i * self->d;
        find_memberships(self, row, shares);
        for (int64_t j = 0; j < self->k; j++) {
            const double weight = pow(shares[j], self->fuzziness) * (batch->weights ? batch->weights[i] : 1);
            for (int64_t c = 0; c <= self->d; c++)
                juml_sums_add(self->sums, batch->thread, j * (self->d + 1) + c,
                              weight * (c < self->d ? row[c] : 1));
        }
    }
    return JUML_OK;
}

static juml_status begin(juml_fitting *fit)
{
    const cmeans self = unpack(fit->model);
    const uint64_t seed = (uint64_t)juml_model_parameter(fit->model, RANDOM_STATE)->integer;
    fit->max_steps = juml_model_parameter(fit->model, MAX_ITER)->integer;
    return juml_draw_rows(fit->samples, self.k, JUML_DRAW_SPREAD, seed, self.centres);
}

static juml_status step(juml_fitting *fit, bool *done)
{
    cmeans self = unpack(fit->model);
    double *totals = NULL, moved = 0;
    JUML_TRY(JUML_NEW(totals, self.k * (self.d + 1)));
    juml_status status = juml_sums_create(fit->context, self.k * (self.d + 1), &self.sums);
    if (status == JUML_OK)
        status = juml_dataset_walk(fit->samples, NULL, add_rows, &self);
    if (status == JUML_OK)
        status = juml_sums_allreduce(self.sums, totals);
    for (int64_t i = 0; status == JUML_OK && i < self.k * self.d; i++) {
        const double *sums = totals + i / self.d * (self.d + 1);
        const double mean = sums[self.d] > 0 ? sums[i % self.d] / sums[self.d] : self.centres[i];
        moved = fmax(moved, fabs(mean - self.centres[i]));
        self.centres[i] = mean;
    }
    juml_sums_destroy(self.sums);
    free(totals);
    *(int64_t *)juml_model_state(fit->model, N_ITER) = fit->step + 1;
    *done = moved <= juml_model_parameter(fit->model, TOL)->real || fit->step + 1 == fit->max_steps;
    return status;
}

static juml_status predict(const juml_model *model, juml_dataset *samples, juml_dataset **clusters)
{
    const cmeans self = unpack(model);
    return juml_nearest_points(samples, self.k, self.centres, JUML_EUCLIDEAN, clusters);
}

static juml_status write_memberships(void *user, const juml_batch *batch)
{
    const cmeans *self = user;
    for (int64_t i = 0; i < batch->rows; i++)
        find_memberships(self, batch->values + i * self->d, (double *)batch->results + i * self->k);
    return JUML_OK;
}

static juml_status predict_proba(const juml_model *model, juml_dataset *samples, juml_dataset **memberships)
{
    cmeans self = unpack(model);
    return juml_dataset_map(samples, JUML_FLOAT64, self.k, write_memberships, &self, memberships);
}

static const juml_algorithm fuzzy_cmeans = {
    .version = JUML_EXTENSION_VERSION,
    .name = "fuzzy_cmeans",
    .class_names = "FuzzyCMeans",
    .summary = "Fuzzy c-means clustering",
    .kind = JUML_CLUSTERER,
    .parameters = parameters,
    .states = states,
    .begin = begin,
    .step = step,
    .predict = predict,
    .predict_proba = predict_proba,
};

JUML_PLUGIN(&fuzzy_cmeans)

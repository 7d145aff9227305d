/* Principal component analysis, from the eigenvectors of the covariance. */
#include <juml/extension.h>

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WANTED, WHITEN };

static const juml_parameter parameters[] = {
    {"n_components", JUML_PARAMETER_REAL, "none", "none", 0, JUML_MAX_COVARIANCE_COLUMNS,
     "The components to keep: all, so many, or enough to explain this share of the variance"},
    {"whiten", JUML_PARAMETER_SWITCH, NULL, "false", 0, 0, "Scale each component to variance 1"},
    {0},
};

enum { COMPONENTS, VARIANCES, RATIOS, SINGULAR_VALUES, MEAN, NOISE_VARIANCE, N_COMPONENTS, N_SAMPLES };

static const juml_state_entry states[] = {
    {"components", JUML_FLOAT64, {"any", "features"}},
    {"explained_variance", JUML_FLOAT64, {"any"}},
    {"explained_variance_ratio", JUML_FLOAT64, {"any"}},
    {"singular_values", JUML_FLOAT64, {"any"}},
    {"mean", JUML_FLOAT64, {"features"}},
    {"noise_variance", JUML_FLOAT64, {NULL}},
    {"n_components", JUML_INT64, {NULL}},
    {"n_samples", JUML_FLOAT64, {NULL}},
    {0},
};

static double *state(const juml_model *model, int index)
{
    return juml_model_state(model, index);
}

/* --- Fitting --- */

#define DOUBTFUL 1e-9

/* Lengths count in the greatest deviation of a feature, since float64 may not hold their squares. */
typedef struct pca {
    int64_t features;
    double weight, unit;
    double *deviations, *covariance;
    double *axes, *variances; /* [features][features], and along each */
    double total;             /* of the variances */
} pca;

static void release(void *user)
{
    pca *self = user;
    free(self->deviations);
    free(self->covariance);
    free(self->axes);
    free(self->variances);
}

static juml_status count_rows(void *sums, const juml_batch *batch)
{
    int64_t rows = 0;
    for (int64_t i = 0; i < batch->rows; i++)
        rows += !batch->weights || batch->weights[i] > 0;
    juml_sums_add(sums, batch->thread, 0, (double)rows);
    return JUML_OK;
}

/* Weights are repeats, unless they add up to fewer than their rows. Shares of 1 would divide variances by 0.
 */
static juml_status raise_to_rows(juml_fitting *fit, double *weight)
{
    juml_sums *sums = NULL;
    double rows = 0;
    JUML_TRY(juml_sums_create(fit->context, 1, &sums));
    juml_status status = juml_dataset_walk(fit->samples, NULL, count_rows, sums);
    if (status == JUML_OK)
        status = juml_sums_allreduce(sums, &rows);
    juml_sums_destroy(sums);
    *weight = fmax(*weight, rows);
    return status;
}

static juml_status find_covariance(pca *self, juml_fitting *fit)
{
    const int64_t d = self->features;
    JUML_TRY(juml_context_afford_whole(fit->context, 5.0 * (double)(d * d) * sizeof(double),
                                       "the components of so many features"));
    JUML_TRY(JUML_NEW(self->deviations, d));
    JUML_TRY(JUML_NEW(self->variances, d));
    JUML_TRY(JUML_NEW(self->covariance, d * d));
    JUML_TRY(JUML_NEW(self->axes, d * d));
    JUML_TRY(juml_covariance(fit->samples, &self->weight, state(fit->model, MEAN), self->deviations,
                             self->covariance));
    JUML_TRY(self->weight < (double)fit->rows ? raise_to_rows(fit, &self->weight) : JUML_OK);
    if (self->weight < 2)
        return juml_fail(JUML_ERROR_DATA, "pca needs more than one sample that counts, and %s has no more",
                         juml_dataset_name(fit->samples));
    for (int64_t c = 0; c < d; c++)
        self->unit = fmax(self->unit, self->deviations[c]);
    for (int64_t c = 0; c < d && self->unit > 0; c++)
        self->deviations[c] /= self->unit;
    for (int64_t i = 0; i < d; i++)
        for (int64_t j = 0; j < d; j++)
            self->covariance[i * d + j] *= self->deviations[i] * self->deviations[j];
    return JUML_OK;
}

/* The leading axes are enough, unless the others must tell whether their variances are real. */
static juml_status find_axes(pca *self, const juml_context *context, int64_t count)
{
    const int64_t d = self->features;
    JUML_TRY(juml_symmetric_eigen(context, d, self->covariance, self->variances, count, self->axes));
    if (count == d || self->variances[d - 1] > DOUBTFUL)
        return JUML_OK;
    return juml_symmetric_eigen(context, d, self->covariance, self->variances, d, self->axes);
}

/* What rounding alone can make of the variance along an axis. It follows the features that the axis leans
 * on, so a feature in small units is not taken for the noise of one in large units. */
static double rounding_along(const pca *self, const double *axis)
{
    double scale = 0x1p-400; /* not far below this, the solver takes everything for 0 */
    for (int64_t c = 0; c < self->features; c++)
        scale += (axis[c] * self->deviations[c]) * (axis[c] * self->deviations[c]);
    return (double)(self->features + 32) * DBL_EPSILON * scale;
}

static double variance_along(const pca *self, const double *axis)
{
    const int64_t d = self->features;
    double variance = 0;
    for (int64_t i = 0; i < d; i++) {
        double sum = axis[i] * self->covariance[i * d + i];
        for (int64_t j = 0; j < i; j++)
            sum += 2 * axis[j] * self->covariance[i * d + j];
        variance += axis[i] * sum;
    }
    return variance;
}

/* An eigenvalue so small that it may be the solver's own error is measured again. */
static bool varies_along(const pca *self, const double *axis, double eigenvalue)
{
    if (eigenvalue > DOUBTFUL)
        return true;
    const double rounding = rounding_along(self, axis);
    return eigenvalue > rounding && variance_along(self, axis) > rounding;
}

static void swap(double *a, double *b, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        const double kept = a[i];
        a[i] = b[i];
        b[i] = kept;
    }
}

/* Axes along which the data does not vary go last, with a variance of exactly 0. */
static void discard_rounding(pca *self)
{
    const int64_t d = self->features;
    for (int64_t i = 0, rank = 0; i < d; i++) {
        const double variance = self->variances[i];
        self->variances[i] = 0;
        if (!varies_along(self, self->axes + i * d, variance))
            continue;
        if (rank < i)
            swap(self->axes + rank * d, self->axes + i * d, d);
        self->variances[rank++] = variance;
        self->total += variance;
    }
}

/* The fewest that explain more than the share, as in scikit-learn. */
static int64_t count_for_share(const pca *self, double share, int64_t most)
{
    int64_t count = 1;
    double explained = self->variances[0];
    while (count < most && self->variances[count] > 0 && explained <= share * self->total)
        explained += self->variances[count++];
    return count;
}

static juml_status keep_axes(const pca *self, juml_model *model, int64_t count, int64_t most)
{
    for (int i = COMPONENTS; i <= SINGULAR_VALUES; i++)
        JUML_TRY(juml_model_resize(model, i, count));
    memcpy(state(model, COMPONENTS), self->axes, (size_t)(count * self->features) * sizeof *self->axes);
    const long double to_squares = (long double)self->unit * self->unit * self->weight;
    const long double to_variance = to_squares / (self->weight - 1);
    for (int64_t i = 0; i < count; i++) {
        state(model, VARIANCES)[i] = (double)(self->variances[i] * to_variance);
        state(model, RATIOS)[i] = self->total > 0 ? self->variances[i] / self->total : 0;
        state(model, SINGULAR_VALUES)[i] = (double)sqrtl(self->variances[i] * to_squares);
    }
    if (!isfinite(state(model, SINGULAR_VALUES)[0]))
        return juml_fail(JUML_ERROR_DATA,
                         "the singular values pass the range of float64; scale the data down");
    double rest = 0;
    for (int64_t i = most - 1; i >= count; i--)
        rest += self->variances[i];
    *state(model, NOISE_VARIANCE) = count < most ? (double)(rest * to_variance / (most - count)) : 0;
    *state(model, N_SAMPLES) = self->weight;
    *(int64_t *)juml_model_state(model, N_COMPONENTS) = count;
    return JUML_OK;
}

static juml_status check_wanted(const juml_value *wanted, int64_t most, const char *of_what)
{
    if (wanted->word != JUML_NO_WORD)
        return JUML_OK;
    if (wanted->real == 0 || (wanted->real > 1 && wanted->real != floor(wanted->real)))
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "pca cannot keep %g components; give a whole number, or a share between 0 and 1",
                         wanted->real);
    if (wanted->real > (double)most)
        return juml_fail(JUML_ERROR_DATA, "pca cannot keep %g components of only %" PRId64 " %s",
                         wanted->real, most, of_what);
    return JUML_OK;
}

static void warn_of_null_components(const pca *self, juml_context *context, int64_t count)
{
    int64_t rank = 0;
    while (rank < count && self->variances[rank] > 0)
        rank++;
    if (rank < count)
        juml_warn(context,
                  "the data varies along only %" PRId64 " of the %" PRId64
                  " components, so whitening makes the others 0",
                  rank, count);
}

static juml_status fit_pca(juml_fitting *fit)
{
    pca *self = fit->self;
    const juml_value *wanted = juml_model_parameter(fit->model, WANTED);
    self->features = juml_model_features(fit->model);
    JUML_TRY(check_wanted(wanted, self->features, "features"));
    JUML_TRY(find_covariance(self, fit));
    const bool is_count = wanted->word == JUML_NO_WORD && wanted->real >= 1;
    JUML_TRY(find_axes(self, fit->context, is_count ? (int64_t)wanted->real : self->features));
    discard_rounding(self);

    const int64_t most = (int64_t)fmin((double)self->features, fmax((double)fit->rows, self->weight));
    JUML_TRY(check_wanted(wanted, most, "rows"));
    const int64_t count = wanted->word != JUML_NO_WORD ? most
                          : wanted->real < 1           ? count_for_share(self, wanted->real, most)
                                                       : (int64_t)wanted->real;
    if (juml_model_parameter(fit->model, WHITEN)->integer)
        warn_of_null_components(self, fit->context, count);
    return keep_axes(self, fit->model, count, most);
}

/* --- The model --- */

static bool all_within(const juml_model *model, int index, int64_t count, double least, double greatest)
{
    for (int64_t i = 0; i < count; i++)
        if (!(state(model, index)[i] >= least && state(model, index)[i] <= greatest))
            return false;
    return true;
}

static juml_status check(const juml_model *model)
{
    const int64_t count = *(const int64_t *)juml_model_state(model, N_COMPONENTS);
    const int64_t features = juml_model_features(model);
    bool is_sound = count >= 1 && count <= features && *state(model, N_SAMPLES) > 1;
    for (int i = COMPONENTS; i <= SINGULAR_VALUES; i++)
        is_sound = is_sound && juml_model_length(model, i) == count;
    if (is_sound && all_within(model, COMPONENTS, count * features, -2, 2) &&
        all_within(model, SINGULAR_VALUES, count, 0, DBL_MAX) &&
        all_within(model, MEAN, features, -DBL_MAX, DBL_MAX))
        return JUML_OK;
    return juml_fail(JUML_ERROR_FILE, "the arrays of pca differ in length, or are out of range");
}

/* The length that a component's 1 stands for. Unlike the variance, a singular value cannot have overflowed.
 */
static double unit_of(const juml_model *model, int64_t component)
{
    if (!juml_model_parameter(model, WHITEN)->integer)
        return 1;
    return state(model, SINGULAR_VALUES)[component] / sqrt(*state(model, N_SAMPLES) - 1);
}

static juml_status transform(const juml_model *model, juml_dataset *samples, juml_dataset **transformed)
{
    const int64_t count = juml_model_length(model, COMPONENTS), features = juml_model_features(model);
    const double *components = state(model, COMPONENTS);
    double *axes = NULL;
    JUML_TRY(JUML_NEW(axes, count * features));
    for (int64_t i = 0; i < count; i++) {
        const double unit = unit_of(model, i);
        for (int64_t c = 0; c < features && unit > 0; c++)
            axes[i * features + c] = components[i * features + c] / unit;
    }
    const juml_status status = juml_project(samples, state(model, MEAN), count, axes, NULL, transformed);
    free(axes);
    return status;
}

static juml_status inverse_transform(const juml_model *model, juml_dataset *transformed,
                                     juml_dataset **samples)
{
    const int64_t count = juml_model_length(model, COMPONENTS), features = juml_model_features(model);
    if (juml_dataset_columns(transformed) != count)
        return juml_fail(JUML_ERROR_DATA,
                         "the model has %" PRId64 " components, but %s has %" PRId64 " columns", count,
                         juml_dataset_name(transformed), juml_dataset_columns(transformed));
    const double *components = state(model, COMPONENTS);
    double *axes = NULL;
    JUML_TRY(JUML_NEW(axes, features * count));
    for (int64_t i = 0; i < count; i++) {
        const double unit = unit_of(model, i);
        for (int64_t c = 0; c < features; c++)
            axes[c * count + i] = components[i * features + c] * unit;
    }
    const juml_status status = juml_project(transformed, NULL, features, axes, state(model, MEAN), samples);
    free(axes);
    return status;
}

const juml_algorithm juml_pca = {
    .version = JUML_EXTENSION_VERSION,
    .name = "pca",
    .summary = "Projects the rows on the directions of their greatest variance",
    .class_names = "PCA",
    .kind = JUML_TRANSFORMER,
    .parameters = parameters,
    .states = states,
    .self_size = sizeof(pca),
    .max_features = JUML_MAX_COVARIANCE_COLUMNS,
    .begin = fit_pca,
    .release = release,
    .check = check,
    .transform = transform,
    .inverse_transform = inverse_transform,
};

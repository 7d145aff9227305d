/* Gaussian naive Bayes: one Gaussian with independent features for each class. */
#include <juml/extension.h>

#include <inttypes.h>
#include <math.h>

enum { PRIORS, VAR_SMOOTHING };

static const juml_parameter parameters[] = {
    {"priors", JUML_PARAMETER_LIST, "none", "none", 0, 1,
     "The probability of each class, in the classes' order; none takes their shares of the rows"},
    {"var_smoothing", JUML_PARAMETER_REAL, NULL, "1e-09", 0, INFINITY,
     "The share of a feature's overall variance that is added to its variance in every class"},
    {0},
};

enum { THETA, VAR, STDDEV, CLASS_PRIOR, CLASS_COUNT };

/* Predictions use `stddev`, which float64 holds at any scale of the data. */
static const juml_state_entry states[] = {
    {"theta", JUML_FLOAT64, {"classes", "features"}},  {"var", JUML_FLOAT64, {"classes", "features"}},
    {"stddev", JUML_FLOAT64, {"classes", "features"}}, {"class_prior", JUML_FLOAT64, {"classes"}},
    {"class_count", JUML_FLOAT64, {"classes"}},        {0},
};

typedef struct gnb {
    int64_t classes, features;
    double *means, *variances, *deviations, *priors, *counts;
} gnb;

static gnb unpack(const juml_model *model)
{
    return (gnb){.classes = juml_model_classes(model),
                 .features = juml_model_features(model),
                 .means = juml_model_state(model, THETA),
                 .variances = juml_model_state(model, VAR),
                 .deviations = juml_model_state(model, STDDEV),
                 .priors = juml_model_state(model, CLASS_PRIOR),
                 .counts = juml_model_state(model, CLASS_COUNT)};
}

/* The variance within the classes plus that between them. Measuring from one class's mean makes it exactly 0
 * for a constant feature. */
static long double overall_variance(const gnb *self, long double total, int64_t feature)
{
    int64_t heaviest = 0;
    for (int64_t k = 0; k < self->classes; k++)
        heaviest = self->counts[k] > self->counts[heaviest] ? k : heaviest;
    long double mean = 0;
    long double square = 0;
    for (int64_t k = 0; k < self->classes; k++) {
        const int64_t i = k * self->features + feature;
        const long double offset =
            (long double)self->means[i] - self->means[heaviest * self->features + feature];
        const long double share = self->counts[k] / total;
        mean += share * offset;
        square += share * (offset * offset + (long double)self->deviations[i] * self->deviations[i]);
    }
    return square - mean * mean;
}

/* A constant feature keeps deviations of 0, which leave it out of the prediction. */
static juml_status smooth(const gnb *self, long double total, double smoothing)
{
    for (int64_t feature = 0; feature < self->features; feature++) {
        const long double overall = overall_variance(self, total, feature);
        for (int64_t k = 0; k < self->classes; k++) {
            const int64_t i = k * self->features + feature;
            const long double variance =
                (long double)self->deviations[i] * self->deviations[i] + smoothing * overall;
            self->variances[i] = (double)variance;
            self->deviations[i] = (double)sqrtl(variance);
            if (self->deviations[i] == 0 && overall > 0 && self->counts[k] > 0)
                return juml_fail(JUML_ERROR_DATA,
                                 "feature %" PRId64 " is constant within a class; raise var_smoothing",
                                 feature);
        }
    }
    return JUML_OK;
}

static juml_status take_priors(const gnb *self, const juml_value *given)
{
    if (given->columns != self->classes)
        return juml_fail(JUML_ERROR_DATA, "priors has %" PRId64 " numbers, but there are %" PRId64 " classes",
                         given->columns, self->classes);
    double sum = 0;
    for (int64_t k = 0; k < self->classes; k++) {
        sum += self->priors[k] = given->numbers[k];
        if (self->priors[k] > 0 && self->counts[k] == 0)
            return juml_fail(JUML_ERROR_DATA,
                             "class number %" PRId64 " has a prior, but no row with a weight", k);
    }
    return fabs(sum - 1) <= 1e-5 ? JUML_OK
                                 : juml_fail(JUML_ERROR_ARGUMENT, "the priors add up to %g, not to 1", sum);
}

static juml_status begin(juml_fitting *fit)
{
    const gnb self = unpack(fit->model);
    JUML_TRY(juml_gaussian_fit(fit->samples, fit->classes, self.classes, self.counts, self.means,
                               self.deviations));
    long double total = 0;
    for (int64_t k = 0; k < self.classes; k++)
        total += self.counts[k];
    if (total == 0 || isinf(total))
        return juml_fail(JUML_ERROR_DATA, "the weights of the rows in use add up to %g", (double)total);
    JUML_TRY(smooth(&self, total, juml_model_parameter(fit->model, VAR_SMOOTHING)->real));

    const juml_value *priors = juml_model_parameter(fit->model, PRIORS);
    if (priors->word == JUML_NO_WORD)
        return take_priors(&self, priors);
    for (int64_t k = 0; k < self.classes; k++)
        self.priors[k] = (double)(self.counts[k] / total);
    return JUML_OK;
}

static juml_status check(const juml_model *model)
{
    const gnb self = unpack(model);
    bool valid = true;
    for (int64_t k = 0; k < self.classes; k++)
        valid = valid && self.priors[k] >= 0 && self.priors[k] <= 1;
    for (int64_t i = 0; i < self.classes * self.features; i++)
        valid = valid && isfinite(self.means[i]) && isfinite(self.deviations[i]) && self.deviations[i] >= 0;
    return valid ? JUML_OK : juml_fail(JUML_ERROR_FILE, "a prior, a mean or a deviation is out of range");
}

static juml_status evaluate(const juml_model *model, juml_dataset *samples, juml_gaussian_result wanted,
                            juml_dataset **results)
{
    const gnb self = unpack(model);
    return juml_gaussian_evaluate(samples, self.classes, self.priors, self.means, self.deviations, wanted,
                                  results);
}

static juml_status predict(const juml_model *model, juml_dataset *samples, juml_dataset **classes)
{
    return evaluate(model, samples, JUML_GAUSSIAN_LIKELIEST, classes);
}

static juml_status predict_proba(const juml_model *model, juml_dataset *samples, juml_dataset **probabilities)
{
    return evaluate(model, samples, JUML_GAUSSIAN_POSTERIOR, probabilities);
}

const juml_algorithm juml_gnb = {
    .version = JUML_EXTENSION_VERSION,
    .name = "gnb",
    .class_names = "GaussianNB|GaussianNaiveBayes",
    .summary = "Gaussian naive Bayes classifier",
    .kind = JUML_CLASSIFIER,
    .parameters = parameters,
    .states = states,
    .begin = begin,
    .check = check,
    .predict = predict,
    .predict_proba = predict_proba,
};

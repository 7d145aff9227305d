/* The standard and the min-max scaler. Both map x to (x - origin) / width, and leave a constant feature's
 * width at 1. */
#include <juml/extension.h>

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct axis {
    double origin;
    long double width; /* the span of float64 values need not be one */
} axis;

typedef axis axis_function(const juml_model *model, int64_t feature);

static juml_status rescale(const juml_model *model, axis_function *axis_of, juml_dataset *samples,
                           juml_dataset **view)
{
    const int64_t features = juml_model_features(model);
    double *shift = NULL;
    JUML_TRY(JUML_NEW(shift, 2 * features));
    double *factor = shift + features;
    for (int64_t c = 0; c < features; c++) {
        const axis found = axis_of(model, c);
        shift[c] = found.origin;
        factor[c] = found.width > 0 ? (double)(1 / found.width) : 1;
    }
    const juml_status status = juml_dataset_rescale(samples, shift, factor, view);
    free(shift);
    return status;
}

/* Two views, since one cannot add after it has multiplied. A width beyond float64 is applied in halves. */
static juml_status restore(const juml_model *model, axis_function *axis_of, juml_dataset *scaled,
                           juml_dataset **view)
{
    const int64_t features = juml_model_features(model);
    if (juml_dataset_columns(scaled) != features)
        return juml_fail(JUML_ERROR_DATA, "the model has %" PRId64 " features, but %s has %" PRId64, features,
                         juml_dataset_name(scaled), juml_dataset_columns(scaled));
    double *zeros = NULL;
    JUML_TRY(JUML_NEW(zeros, 4 * features));
    double *widths = zeros + features, *shift = widths + features, *parts = shift + features;
    for (int64_t c = 0; c < features; c++) {
        const axis found = axis_of(model, c);
        parts[c] = isfinite((double)found.width) ? 1 : 2;
        widths[c] = found.width > 0 ? (double)(found.width / parts[c]) : 1;
        shift[c] = -found.origin / parts[c];
    }
    juml_dataset *widened = NULL;
    juml_status status = juml_dataset_rescale(scaled, zeros, widths, &widened);
    if (status == JUML_OK)
        status = juml_dataset_rescale(widened, shift, parts, view);
    juml_dataset_destroy(widened);
    free(zeros);
    return status;
}

static juml_status check_axes(const juml_model *model, axis_function *axis_of)
{
    for (int64_t c = 0; c < juml_model_features(model); c++) {
        const axis found = axis_of(model, c);
        if (!isfinite(found.origin) || !isfinite(found.width) || found.width < 0)
            return juml_fail(JUML_ERROR_FILE, "a scaler's origin or width is out of range");
    }
    return JUML_OK;
}

static double *state(const juml_model *model, int index)
{
    return juml_model_state(model, index);
}

/* --- Standard --- */

enum { WITH_MEAN, WITH_STD };

static const juml_parameter standard_parameters[] = {
    {"with_mean", JUML_PARAMETER_SWITCH, NULL, "true", 0, 0, "Subtract each feature's mean"},
    {"with_std", JUML_PARAMETER_SWITCH, NULL, "true", 0, 0, "Divide by each feature's standard deviation"},
    {0},
};

enum { MEAN, VAR, SCALE };

static const juml_state_entry standard_states[] = {
    {"mean", JUML_FLOAT64, {"features"}},
    {"var", JUML_FLOAT64, {"features"}},
    {"scale", JUML_FLOAT64, {"features"}},
    {0},
};

static juml_status standard_fit(juml_fitting *fit)
{
    double *scale = state(fit->model, SCALE);
    double weight = 0;
    JUML_TRY(juml_gaussian_fit(fit->samples, NULL, 1, &weight, state(fit->model, MEAN), scale));
    if (weight == 0)
        return juml_fail(JUML_ERROR_DATA, "the weights of the rows in use add up to 0");
    for (int64_t c = 0; c < juml_model_features(fit->model); c++) {
        state(fit->model, VAR)[c] = scale[c] * scale[c];
        scale[c] = scale[c] > 0 ? scale[c] : 1;
    }
    return JUML_OK;
}

static axis standard_axis(const juml_model *model, int64_t feature)
{
    return (axis){juml_model_parameter(model, WITH_MEAN)->integer ? state(model, MEAN)[feature] : 0,
                  juml_model_parameter(model, WITH_STD)->integer ? state(model, SCALE)[feature] : 1};
}

static juml_status standard_check(const juml_model *model)
{
    return check_axes(model, standard_axis);
}

static juml_status standard_transform(const juml_model *model, juml_dataset *samples, juml_dataset **view)
{
    return rescale(model, standard_axis, samples, view);
}

static juml_status standard_inverse(const juml_model *model, juml_dataset *scaled, juml_dataset **view)
{
    return restore(model, standard_axis, scaled, view);
}

const juml_algorithm juml_standard_scaler = {
    .version = JUML_EXTENSION_VERSION,
    .name = "standard_scaler",
    .class_names = "StandardScaler",
    .summary = "Scales each feature to mean 0 and variance 1",
    .kind = JUML_TRANSFORMER,
    .parameters = standard_parameters,
    .states = standard_states,
    .begin = standard_fit,
    .check = standard_check,
    .transform = standard_transform,
    .inverse_transform = standard_inverse,
};

/* --- Min-max --- */

enum { DATA_MIN, DATA_MAX };

static const juml_state_entry minmax_states[] = {
    {"data_min", JUML_FLOAT64, {"features"}},
    {"data_max", JUML_FLOAT64, {"features"}},
    {0},
};

static juml_status minmax_fit(juml_fitting *fit)
{
    return juml_column_bounds(fit->samples, state(fit->model, DATA_MIN), state(fit->model, DATA_MAX));
}

static axis minmax_axis(const juml_model *model, int64_t feature)
{
    const double least = state(model, DATA_MIN)[feature];
    return (axis){least, (long double)state(model, DATA_MAX)[feature] - least};
}

static juml_status minmax_check(const juml_model *model)
{
    return check_axes(model, minmax_axis);
}

static juml_status minmax_transform(const juml_model *model, juml_dataset *samples, juml_dataset **view)
{
    return rescale(model, minmax_axis, samples, view);
}

static juml_status minmax_inverse(const juml_model *model, juml_dataset *scaled, juml_dataset **view)
{
    return restore(model, minmax_axis, scaled, view);
}

const juml_algorithm juml_minmax_scaler = {
    .version = JUML_EXTENSION_VERSION,
    .name = "minmax_scaler",
    .class_names = "MinMaxScaler",
    .summary = "Scales each feature to the range from 0 to 1",
    .kind = JUML_TRANSFORMER,
    .states = minmax_states,
    .begin = minmax_fit,
    .check = minmax_check,
    .transform = minmax_transform,
    .inverse_transform = minmax_inverse,
};

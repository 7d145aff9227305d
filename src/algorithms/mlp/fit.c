/* Trains the perceptron. A step of the fit is one epoch. */
#include "mlp.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { USUAL_BATCH = 200, PURPOSE_OF_WEIGHTS = 1 };

/* Outputs are near 1, whether they are classes or standardised values, so no sound fit has such a loss. */
static const double ABSURD_LOSS = 1e8, LEAST_RATE = 1e-6;

/* --- The start of a fit --- */

static juml_status copy_state(juml_model *model, const juml_model *from, int state)
{
    JUML_TRY(juml_model_resize(model, state, juml_model_length(from, state)));
    memcpy(juml_model_state(model, state), juml_model_state(from, state),
           (size_t)juml_model_length(from, state) * sizeof(double));
    return JUML_OK;
}

/* The network learns standardised values, so their units do not matter. */
static juml_status measure_targets(const juml_fitting *fit)
{
    const int64_t outputs = juml_dataset_columns(fit->targets);
    if (fit->previous && juml_model_length(fit->previous, TARGET_MEAN) != outputs)
        return juml_fail(JUML_ERROR_DATA, "%s has another number of columns than the model has outputs",
                         juml_dataset_name(fit->targets));
    for (int state = TARGET_MEAN; state <= TARGET_SCALE; state++)
        JUML_TRY(fit->previous ? copy_state(fit->model, fit->previous, state)
                               : juml_model_resize(fit->model, state, outputs));
    if (fit->previous)
        return JUML_OK;
    double *scales = juml_model_state(fit->model, TARGET_SCALE);
    JUML_TRY(juml_gaussian_fit(fit->targets, NULL, 1, &(double){0}, juml_model_state(fit->model, TARGET_MEAN),
                               scales));
    for (int64_t c = 0; c < outputs; c++)
        scales[c] = scales[c] > 0 ? scales[c] : 1;
    return JUML_OK;
}

/* Glorot and Bengio's (2010) uniform start, as scikit-learn has it. */
static juml_status draw_weights(juml_model *model, const shape *layers)
{
    JUML_TRY(juml_model_resize(model, COEFS, layers->coefs));
    JUML_TRY(juml_model_resize(model, INTERCEPTS, layers->intercepts));
    const juml_network network = juml_mlp_network(model, layers, JUML_FLOAT64);
    double *coefs = network.coefs, *intercepts = network.intercepts;
    const uint64_t seed = (uint64_t)integer(model, RANDOM_STATE);
    uint64_t drawn = 0;
    for (const int64_t *width = layers->widths; width < layers->widths + layers->layers; width++) {
        const double bound =
            sqrt((network.activation == JUML_SIGMOID ? 2 : 6) / (double)(width[0] + width[1]));
        for (int64_t i = 0; i < (width[0] + 1) * width[1]; i++) {
            double *weight = i < width[1] ? intercepts++ : coefs++;
            *weight = bound * (2 * juml_random_real(seed, PURPOSE_OF_WEIGHTS, drawn++) - 1);
        }
    }
    return JUML_OK;
}

static juml_status inherit_weights(const juml_fitting *fit, const shape *layers)
{
    shape old;
    JUML_TRY(juml_mlp_shape(fit->previous, &old));
    if (memcmp(old.widths, layers->widths, sizeof old.widths) != 0)
        return juml_fail(JUML_ERROR_ARGUMENT, "a warm start cannot change hidden_layer_sizes");
    JUML_TRY(copy_state(fit->model, fit->previous, COEFS));
    return copy_state(fit->model, fit->previous, INTERCEPTS);
}

static juml_status start_training(juml_fitting *fit)
{
    mlp *self = fit->self;
    const juml_model *model = fit->model;
    const bool is_adam = word(model, SOLVER) == ADAM;
    const juml_network network =
        juml_mlp_network(model, &self->shape, juml_dataset_stored_type(fit->samples));
    const juml_training_plan plan = {
        .size = sizeof plan,
        .shards = self->course.shards,
        .batch_size = word(model, BATCH_SIZE) == JUML_NO_WORD ? integer(model, BATCH_SIZE) : USUAL_BATCH,
        .sync_every = word(model, SYNC) == EACH_EPOCH ? INT64_MAX : integer(model, SYNC),
        .held_out = self->held_out,
        .shuffles = integer(model, SHUFFLE),
        .is_adam = is_adam,
        .is_nesterov = integer(model, NESTEROVS_MOMENTUM),
        .seed = (uint64_t)integer(model, RANDOM_STATE),
        .alpha = real(model, ALPHA),
        .momentum = real(model, is_adam ? BETA_1 : MOMENTUM),
        .second_momentum = real(model, BETA_2),
        .epsilon = real(model, EPSILON),
        .moments = self->moments};
    JUML_TRY(juml_training_create(fit->samples, fit->classes ? fit->classes : fit->targets, &network, &plan,
                                  &self->training));
    self->course.shards = juml_training_shards(self->training);
    return JUML_OK;
}

juml_status juml_mlp_begin(juml_fitting *fit)
{
    mlp *self = fit->self;
    juml_model *model = fit->model;
    JUML_TRY(fit->targets ? measure_targets(fit) : JUML_OK);
    JUML_TRY(juml_mlp_shape(model, &self->shape));
    if (integer(model, EARLY_STOPPING))
        self->held_out = (int64_t)fmax(ceil(real(model, VALIDATION_FRACTION) * (double)fit->rows), 1);
    if (self->held_out >= fit->rows)
        return juml_fail(JUML_ERROR_DATA,
                         "early stopping would hold out all %" PRId64 " rows; lower validation_fraction",
                         fit->rows);
    const int64_t weights = self->shape.coefs + self->shape.intercepts;
    const int64_t moments = weights * (word(model, SOLVER) == ADAM ? 2 : 1),
                  spare = self->held_out ? weights : 0;
    JUML_TRY(juml_context_afford_whole(
        fit->context, (double)(2 * (weights + moments) + spare) * sizeof(double), "the network"));
    JUML_TRY(fit->previous ? inherit_weights(fit, &self->shape) : draw_weights(model, &self->shape));
    JUML_TRY(JUML_NEW(self->moments, moments));
    JUML_TRY(JUML_NEW(self->best_weights, spare));
    JUML_TRY(juml_fit_keep(fit, "moments", self->moments, (size_t)moments * sizeof(double)));
    JUML_TRY(juml_fit_keep(fit, "best_weights", self->best_weights, (size_t)spare * sizeof(double)));
    JUML_TRY(juml_fit_keep(fit, "course", &self->course, sizeof self->course));
    self->course.shards = integer(model, SHARDS);
    self->course.rate = real(model, LEARNING_RATE_INIT);
    self->course.best = -INFINITY;
    *(double *)juml_model_state(model, LAST_LOSS) = NAN;
    fit->max_steps = integer(model, MAX_ITER);
    return fit->is_resumed ? JUML_OK : start_training(fit);
}

juml_status juml_mlp_resume(juml_fitting *fit)
{
    JUML_TRY(juml_mlp_check(fit->model));
    return start_training(fit);
}

/* --- Epochs --- */

/* Rounding to float32 hides the last bits of pow() and cos(), in which two hosts' libraries may differ. */
static double rate_of_epoch(const mlp *self, const juml_fitting *fit)
{
    const double epoch = (double)fit->step, rows = (double)(fit->rows - self->held_out);
    switch (word(fit->model, LEARNING_RATE)) {
    case INVSCALING:
        return self->course.rate * (float)pow(epoch * rows + 1, -real(fit->model, POWER_T));
    case COSINE:
        return self->course.rate * (float)((1 + cos(M_PI * epoch / (double)fit->max_steps)) / 2);
    default:
        return self->course.rate;
    }
}

static juml_status record(juml_model *model, int curve, double value)
{
    const int64_t length = juml_model_length(model, curve);
    JUML_TRY(juml_model_resize(model, curve, length + 1));
    ((double *)juml_model_state(model, curve))[length] = value;
    return JUML_OK;
}

static void copy_best(const mlp *self, const juml_model *model, bool restores)
{
    double *best = self->best_weights;
    for (int state = COEFS; state <= INTERCEPTS; best += juml_model_length(model, state++)) {
        double *present = juml_model_state(model, state);
        memcpy(restores ? present : best, restores ? best : present,
               (size_t)juml_model_length(model, state) * sizeof *best);
    }
}

/* A cosine schedule does its best work at the end, so it never stops sooner. */
static void weigh_progress(mlp *self, const juml_model *model, double merit)
{
    self->course.idle_epochs =
        merit < self->course.best + real(model, TOL) ? self->course.idle_epochs + 1 : 0;
    if (merit > self->course.best && self->held_out)
        copy_best(self, model, false);
    self->course.best = fmax(self->course.best, merit);
    if (self->course.idle_epochs <= integer(model, N_ITER_NO_CHANGE) || word(model, LEARNING_RATE) == COSINE)
        return;
    self->course.has_settled = word(model, LEARNING_RATE) != ADAPTIVE || self->course.rate <= LEAST_RATE;
    self->course.rate /= 5;
    self->course.idle_epochs = 0;
}

juml_status juml_mlp_step(juml_fitting *fit, bool *done)
{
    mlp *self = fit->self;
    juml_model *model = fit->model;
    double loss = 0, score = 0;
    *done = true;
    if (fit->max_steps == 0)
        return JUML_OK;
    JUML_TRY(juml_training_epoch(self->training, fit->step, rate_of_epoch(self, fit), &loss));
    if (!(loss < ABSURD_LOSS))
        return juml_fail(JUML_ERROR_DATA,
                         "the loss diverged in epoch %" PRId64
                         "; use a lower --learning-rate-init than %g, or --scale standard",
                         fit->step + 1, real(model, LEARNING_RATE_INIT));
    JUML_TRY(record(model, LOSS_CURVE, loss));
    if (self->held_out) {
        JUML_TRY(juml_training_validate(self->training, &score));
        JUML_TRY(record(model, VALIDATION_SCORES, score));
    }
    weigh_progress(self, model, self->held_out ? score : -loss);
    *(double *)juml_model_state(model, LAST_LOSS) = loss;
    *(int64_t *)juml_model_state(model, N_ITER) = fit->step + 1;
    *done = self->course.has_settled || fit->step + 1 == fit->max_steps;
    return JUML_OK;
}

/* That of equal odds for all classes, or of each value's mean. */
static double loss_of_guessing(const mlp *self, const juml_model *model)
{
    const double outputs = (double)self->shape.widths[self->shape.layers];
    if (regresses(model))
        return outputs / 2;
    return word(model, LOSS) == JUML_SOFTMAX_ENTROPY ? log(outputs) : (1 - 1 / outputs) / 2;
}

juml_status juml_mlp_finish(juml_fitting *fit)
{
    const mlp *self = fit->self;
    const double loss = *(double *)juml_model_state(fit->model, LAST_LOSS),
                 guessing = loss_of_guessing(self, fit->model);
    if (self->held_out && fit->max_steps > 0)
        copy_best(self, fit->model, true);
    if (guessing > 0 && loss >= 0.98 * guessing)
        juml_warn(fit->context,
                  "the last loss, %.3g, is no better than a guess; try --scale standard, another "
                  "--learning-rate-init or a higher --max-iter",
                  loss);
    else if (!self->course.has_settled && fit->max_steps > 0 && word(fit->model, LEARNING_RATE) != COSINE)
        juml_warn(fit->context, "the fit reached max_iter, %" PRId64 ", before it had settled",
                  fit->max_steps);
    return juml_model_set_int(fit->model, SHARDS, self->course.shards);
}

void juml_mlp_release(void *state)
{
    mlp *self = state;
    juml_training_destroy(self->training);
    free(self->moments);
    free(self->best_weights);
}

/* A fit: prepares the data and the model for the loop of steps. */
#include "estimator/steps.h"

#include "data/dataset.h"

#include <inttypes.h>
#include <stdio.h>

/* What a fit holds until it ends. */
typedef struct inputs {
    const juml_model *previous; /* of a warm start */
    const juml_classes *known;
    juml_dataset *paired, *labels, *classes, *targets;
    juml_dataset *ready;
} inputs;

typedef struct lost_classes {
    char gone[200], counts[600]; /* each a list that starts with a comma */
} lost_classes;

static void note_lost_rows(void *user, const char *name, int64_t rows, int64_t lost)
{
    lost_classes *self = user;
    const size_t gone = strlen(self->gone), counted = strlen(self->counts);
    if (lost == rows && rows > 0)
        (void)snprintf(self->gone + gone, sizeof self->gone - gone, ", %s", name);
    if (lost > 0)
        (void)snprintf(self->counts + counted, sizeof self->counts - counted, ", %s: %" PRId64 " of %" PRId64,
                       name, lost, rows);
}

static juml_status warn_of_lost_classes(juml_dataset *paired, juml_dataset *labels)
{
    lost_classes found = {"", ""};
    if (paired->used_rows < juml_dataset_rows(paired))
        JUML_TRY(juml_describe_lost_rows(paired, labels, note_lost_rows, &found));
    if (*found.gone)
        juml_warn(paired->context,
                  "every row of class %s is masked or left out, so the model cannot predict it; rows lost by "
                  "class:%s",
                  found.gone + 2, found.counts + 1);
    return JUML_OK;
}

static juml_status take_labels(juml_model *model, juml_dataset *samples, juml_dataset *labels, inputs *in)
{
    const bool classifies = model->algorithm->kind == JUML_CLASSIFIER;
    if (!labels)
        return juml_fail(JUML_ERROR_ARGUMENT, "%s is a %s, and needs labels", model->algorithm->name,
                         classifies ? "classifier" : "regressor");
    JUML_TRY(juml_dataset_pair(samples, labels, &in->paired, &in->labels));
    if (!classifies)
        return juml_dataset_ready(in->labels, &in->targets);
    const juml_classes *known = in->known;
    JUML_TRY(known ? JUML_OK : warn_of_lost_classes(in->paired, labels));
    JUML_TRY(known ? juml_classes_restore(known->form, known->type, known->values, known->names.count,
                                          &known->names, &model->classes)
                   : juml_classes_find(in->labels, &model->classes));
    return juml_classes_encode(model->classes, in->labels, &in->classes);
}

static juml_status take_samples(juml_model *model, juml_dataset *samples, inputs *in)
{
    JUML_TRY(juml_dataset_ready(samples, &in->ready));
    model->rows = in->ready->used_rows;
    if (model->rows == 0)
        return juml_fail(
            JUML_ERROR_DATA, "%s has no rows%s", juml_dataset_name(samples),
            juml_dataset_rows(samples) ? " to fit; all are missing, declared no-data or not chosen" : "");
    return juml_names_add_all(&model->feature_names, &samples->source->schema.column_names);
}

static juml_status check_given_rows(const juml_model *model, const juml_dataset *samples)
{
    for (int i = 0; i < model->settings.count; i++) {
        const juml_setting *setting = &model->settings.items[i];
        if (juml_setting_gives_rows(setting) && setting->value.columns != model->features)
            return juml_fail(JUML_ERROR_DATA, "%s has %" PRId64 " columns, but %s has %" PRId64,
                             setting->parameter->name, setting->value.columns, juml_dataset_name(samples),
                             model->features);
    }
    return JUML_OK;
}

static juml_status check_width(const juml_algorithm *algorithm, const juml_dataset *samples)
{
    if (!algorithm || algorithm->max_features == 0 ||
        juml_dataset_columns(samples) <= algorithm->max_features)
        return JUML_OK;
    return juml_fail(JUML_ERROR_DATA, "%s has %" PRId64 " features, but %s takes at most %" PRId64,
                     juml_dataset_name(samples), juml_dataset_columns(samples), algorithm->name,
                     algorithm->max_features);
}

static juml_status check_room(const juml_algorithm *algorithm, juml_dataset *samples)
{
    JUML_TRY(check_width(algorithm, samples));
    return juml_algorithm_hold(algorithm, samples);
}

/* What is too large is refused as soon as its shape is known, which without PCA is before it is read. */
static juml_status prepare(juml_model *model, juml_dataset *samples, juml_dataset *labels, inputs *in)
{
    const bool reshapes = juml_stages_reshape(model);
    for (int stage = 0; stage < JUML_STAGES; stage++)
        JUML_TRY(check_width(juml_stage_algorithm(model, stage), samples));
    JUML_TRY(reshapes ? JUML_OK : check_room(model->algorithm, samples));
    if (juml_is_supervised(model->algorithm))
        JUML_TRY(take_labels(model, samples, labels, in));
    JUML_TRY(take_samples(model, in->paired ? in->paired : samples, in));
    JUML_TRY(juml_stages_fit(model, in->previous, &in->ready));
    return reshapes ? check_room(model->algorithm, in->ready) : JUML_OK;
}

static juml_status check_warm_start(const juml_estimator *estimator, const juml_model *model,
                                    juml_dataset *samples)
{
    if (!model->algorithm->warm_starts)
        return juml_fail(JUML_ERROR_ARGUMENT, "%s cannot start from an earlier model",
                         model->algorithm->name);
    JUML_TRY(juml_estimator_check_features(estimator, samples));
    return juml_stages_require_same(model, estimator->model);
}

static juml_status fit(const juml_estimator *estimator, juml_dataset *samples, juml_dataset *labels,
                       inputs *in, juml_model **made)
{
    JUML_TRY(juml_require_context(estimator->context, samples));
    JUML_TRY(juml_model_create(estimator->settings.algorithm, made));
    juml_model *model = *made;
    model->features = juml_dataset_columns(samples);
    JUML_TRY(juml_settings_assign(&model->settings, &estimator->settings));
    JUML_TRY(check_given_rows(model, samples));
    JUML_TRY(in->previous ? check_warm_start(estimator, model, samples) : JUML_OK);
    const juml_checkpoints *checkpoints = estimator->checkpoints.path ? &estimator->checkpoints : NULL;
    if (checkpoints && !juml_algorithm_resumes(model->algorithm))
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "%s has no steps between which it could stop, and so no checkpoints",
                         model->algorithm->name);
    juml_work work = {.previous = in->previous,
                      .hash = in->previous ? juml_model_digest(in->previous) : 0,
                      .checkpoints = checkpoints,
                      .found.model = model};
    JUML_TRY(checkpoints ? checkpoints->format->find(estimator->context, checkpoints->path, &work.found)
                         : JUML_OK);
    JUML_TRY(JUML_AS_PART(estimator->context, JUML_PART_PREPARING, prepare(model, samples, labels, in)));
    work.samples = in->ready;
    work.classes = in->classes;
    work.targets = in->targets;
    JUML_TRY(juml_run_steps(model, &work));
    return juml_comm_require_same(&estimator->context->comm, juml_model_digest(model), "the fitted model");
}

static juml_status replace_model(juml_estimator *estimator, const juml_model *start, juml_dataset *samples,
                                 juml_dataset *labels)
{
    const juml_phase previous = juml_context_enter(estimator->context, JUML_PHASE_COMPUTE);
    inputs in = {.previous = start, .known = start ? start->classes : estimator->classes};
    juml_model *model = NULL;
    const juml_status status =
        juml_context_agree(estimator->context, fit(estimator, samples, labels, &in, &model));
    juml_dataset_destroy(in.paired);
    juml_dataset_destroy(in.labels);
    juml_dataset_destroy(in.classes);
    juml_dataset_destroy(in.targets);
    juml_dataset_destroy(in.ready);
    juml_model_destroy(status == JUML_OK ? estimator->model : model);
    if (status == JUML_OK)
        estimator->model = model;
    juml_context_enter(estimator->context, previous);
    return status;
}

juml_status juml_fit(juml_estimator *estimator, juml_dataset *samples, juml_dataset *labels)
{
    return estimator ? replace_model(estimator, NULL, samples, labels) : juml_null_argument(__func__);
}

juml_status juml_fit_further(juml_estimator *estimator, juml_dataset *samples, juml_dataset *labels)
{
    if (!estimator)
        return juml_null_argument(__func__);
    JUML_TRY(juml_context_agree(estimator->context, juml_estimator_require_model(estimator)));
    return replace_model(estimator, estimator->model, samples, labels);
}

#include "estimator/steps.h"

#include "base/hash.h"
#include "base/memory.h"
#include "data/fingerprint.h"

#include <inttypes.h>

typedef struct run {
    juml_fitting fit; /* first, so that juml_fit_keep() finds the rest */
    const juml_checkpoints *checkpoints;
    uint64_t other_hash;
    juml_snapshot snapshot;
    double saved_at;
} run;

juml_status juml_fit_keep(juml_fitting *fit, const char *name, void *bytes, size_t size)
{
    if (!fit || !name || !bytes)
        return juml_null_argument(__func__);
    juml_snapshot *snapshot = &((run *)fit)->snapshot;
    bool is_valid = *name && strcmp(name, ".") != 0 && !strchr(name, '/') && fit->step == 0;
    for (int64_t i = 0; i < snapshot->kept_count; i++)
        is_valid = is_valid && strcmp(snapshot->kept[i].name, name) != 0;
    if (!is_valid)
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "cannot keep '%s': the name is taken or has a slash, or begin() is over", name);
    JUML_TRY(juml_reserve(&snapshot->kept, &snapshot->kept_capacity, snapshot->kept_count + 1,
                          sizeof *snapshot->kept));
    snapshot->kept[snapshot->kept_count++] = (juml_kept){name, bytes, (int64_t)size};
    return JUML_OK;
}

/* --- Checkpoints --- */

/* The names of the classes count, since the same numbers could stand for others. */
static juml_status identify_data(run *self)
{
    const juml_fitting *fit = &self->fit;
    juml_snapshot *snapshot = &self->snapshot;
    uint64_t hash = 0, of_labels = 0;
    JUML_TRY(juml_dataset_hash(fit->samples, &hash));
    if (fit->classes) {
        JUML_TRY(juml_source_hash(fit->classes->source, &of_labels));
        hash = juml_names_hash(juml_hash_integer(hash, of_labels), &fit->model->classes->names);
    }
    if (fit->targets) {
        JUML_TRY(juml_dataset_hash(fit->targets, &of_labels));
        hash = juml_hash_integer(hash, of_labels);
    }
    hash = self->other_hash ? juml_hash_integer(hash, self->other_hash) : hash;
    if (snapshot->step > 0 && hash != snapshot->data_hash)
        return juml_fail(
            JUML_ERROR_DATA,
            "the checkpoint %s is from other data, of %" PRId64 " rows x %" PRId64 " features: the values, "
            "their type, the weights%s or the rows in use differ; remove it to start afresh, or name another",
            self->checkpoints->path, snapshot->rows, snapshot->features,
            self->other_hash ? ", the starting model, the candidates, the folds" : "");
    snapshot->data_hash = hash;
    snapshot->rows = fit->rows;
    snapshot->features = fit->model->features;
    return JUML_OK;
}

static juml_status resume(run *self)
{
    juml_fitting *fit = &self->fit;
    JUML_TRY(self->checkpoints->format->load(fit->context, self->checkpoints->path, &self->snapshot));
    fit->step = self->snapshot.step;
    return fit->model->algorithm->resume ? fit->model->algorithm->resume(fit) : JUML_OK;
}

bool juml_fit_is_due(const juml_fitting *fit)
{
    const run *self = (const run *)fit;
    return self->checkpoints && MPI_Wtime() - self->saved_at >= self->checkpoints->interval;
}

/* One rank's clock or handler decides for all. The last step is saved too, since the caller has yet to write
 * what it wants of the model. */
static juml_status end_step(run *self, bool *done)
{
    juml_context *context = self->fit.context;
    const juml_checkpoints *checkpoints = self->checkpoints;
    enum { GOES_ON, STOPS, IS_DUE };
    int64_t any[JUML_AGREED_WORDS] = {
        [GOES_ON] = !*done, [STOPS] = context->is_asked_to_stop, [IS_DUE] = juml_fit_is_due(&self->fit)};
    JUML_TRY(juml_comm_agree_on(&context->comm, JUML_OK, any));
    *done = !any[GOES_ON];
    if (!checkpoints || !(*done || any[STOPS] || any[IS_DUE]))
        return JUML_OK;
    self->snapshot.step = self->fit.step;
    self->snapshot.is_done = *done;
    JUML_TRY(checkpoints->format->save(context, checkpoints->path, &self->snapshot));
    self->saved_at = MPI_Wtime();
    if (any[STOPS] && !*done)
        return juml_fail(JUML_STOPPED, "the fit is saved in %s after step %" PRId64 "; run it again to go on",
                         checkpoints->path, self->fit.step);
    return JUML_OK;
}

/* --- The loop --- */

static juml_status take_steps(run *self)
{
    juml_fitting *fit = &self->fit;
    const juml_algorithm *algorithm = fit->model->algorithm;
    JUML_TRY(self->checkpoints ? identify_data(self) : JUML_OK);
    JUML_TRY(algorithm->begin(fit));
    JUML_TRY(fit->is_resumed ? resume(self) : JUML_OK);
    for (bool done = !algorithm->step || self->snapshot.is_done; !done;) {
        fit->context->progress = (juml_progress){algorithm->name, fit->step, fit->max_steps};
        JUML_TRY(algorithm->step(fit, &done));
        JUML_TRY(juml_context_progress(fit->context, algorithm->name, ++fit->step, fit->max_steps));
        JUML_TRY(end_step(self, &done));
    }
    return algorithm->finish ? algorithm->finish(fit) : JUML_OK;
}

static juml_status collect_datasets(const juml_fitting *fit)
{
    const juml_algorithm *algorithm = fit->model->algorithm;
    for (int i = 0; i < fit->model->dataset_count; i++) {
        const juml_dataset *dataset = juml_model_dataset(fit->model, i);
        if (!dataset)
            return juml_fail(JUML_ERROR_ARGUMENT, "the fit of %s did not make its dataset '%s'",
                             algorithm->name, algorithm->datasets[i].name);
        JUML_TRY(juml_require_context(fit->context, dataset));
    }
    return juml_model_seal_datasets(fit->model);
}

juml_status juml_run_steps(juml_model *model, const juml_work *work)
{
    juml_context *context = work->samples->context;
    const juml_checkpoints *checkpoints = work->checkpoints;
    JUML_TRY(juml_model_shape_states(model));
    JUML_TRY(juml_model_allocate_states(model));
    run self = {.fit = {.context = context,
                        .model = model,
                        .samples = work->samples,
                        .classes = work->classes,
                        .rows = model->rows,
                        .self = juml_allocate(1, model->algorithm->self_size),
                        .is_resumed = work->found.step > 0,
                        .targets = work->targets,
                        .previous = work->previous},
                .checkpoints = checkpoints,
                .other_hash = work->hash,
                .snapshot = work->found,
                .saved_at = MPI_Wtime()};
    if (!self.fit.self)
        return JUML_ERROR_MEMORY;
    if (work->user)
        memcpy(self.fit.self, work->user, model->algorithm->self_size);
    const bool was_deferring = context->defers_stops; /* an algorithm may fit another */
    context->defers_stops |= checkpoints != NULL;
    const juml_progress outer = context->progress;
    juml_status status = take_steps(&self);
    context->progress = outer;
    context->defers_stops = was_deferring;
    context->is_asked_to_stop &= was_deferring;
    if (status == JUML_OK)
        status = collect_datasets(&self.fit);
    if (model->algorithm->release)
        model->algorithm->release(self.fit.self);
    free(self.fit.self);
    free(self.snapshot.kept);
    return status;
}

/* The part of a model that is spread over the ranks. */
#include "estimator/model.h"

#include "base/hash.h"
#include "base/memory.h"
#include "data/fingerprint.h"

void juml_model_keep(juml_model *model, int index, juml_dataset *dataset)
{
    juml_dataset *spare = dataset;
    if (index >= 0 && index < model->dataset_count) {
        spare = model->datasets[index].dataset;
        model->datasets[index].dataset = dataset;
    }
    juml_dataset_destroy(spare);
}

juml_dataset *juml_model_dataset(const juml_model *model, int index)
{
    return index >= 0 && index < model->dataset_count ? model->datasets[index].dataset : NULL;
}

/* --- Sealing --- */

static juml_status require_plain_numbers(const juml_fitted_dataset *fitted)
{
    juml_dataset *screened = NULL;
    juml_status status = juml_dataset_screen(fitted->dataset, &screened);
    if (status == JUML_OK &&
        (screened->source->schema.is_text || screened->used_rows < juml_dataset_rows(screened)))
        status = juml_fail(JUML_ERROR_ARGUMENT,
                           "the dataset '%s' cannot be saved in a model: it has text or rows left out",
                           fitted->entry->name);
    juml_dataset_destroy(screened);
    return status;
}

/* The model takes the values as they are if nothing else can see them, and else a copy. */
static juml_status make_own(juml_source **source)
{
    juml_source *shared = *source;
    if (shared->references == 1 && !shared->borrowed)
        return JUML_OK;
    juml_status status = juml_source_create_as(shared->context, shared->name, &shared->schema, source);
    if (status == JUML_OK)
        status = juml_source_allocate(*source, shared->offsets);
    if (status == JUML_OK && shared->values.bytes > 0)
        memcpy((*source)->values.host, shared->values.host, (size_t)shared->values.bytes);
    juml_source_release(shared);
    return status;
}

/* Leaves a source for the caller to release. A saved dataset is left with what loading would give. */
static juml_status seal(juml_fitted_dataset *fitted, juml_source **source)
{
    if (fitted->entry->is_saved)
        JUML_TRY(require_plain_numbers(fitted));
    JUML_TRY(juml_dataset_flatten(fitted->dataset, source));
    juml_dataset_destroy(fitted->dataset);
    fitted->dataset = NULL;
    JUML_TRY(juml_source_load(*source));
    JUML_TRY(make_own(source));
    free((*source)->name);
    (*source)->name = NULL;
    JUML_TRY(juml_format(&(*source)->name, "the model's %s", fitted->entry->name));
    if (fitted->entry->is_saved) {
        juml_schema *schema = &(*source)->schema;
        juml_names_clear(&schema->column_names);
        juml_frame_release(schema->frame);
        *schema = (juml_schema){.rows = schema->rows, .columns = schema->columns, .type = schema->type};
        JUML_TRY(juml_source_hash(*source, &fitted->hash));
    }
    return juml_dataset_from_source(*source, &fitted->dataset);
}

juml_status juml_model_seal_datasets(juml_model *model)
{
    juml_status status = JUML_OK;
    for (int i = 0; i < model->dataset_count && status == JUML_OK; i++) {
        juml_source *source = NULL;
        if (model->datasets[i].dataset)
            status = seal(&model->datasets[i], &source);
        juml_source_release(source);
    }
    return status;
}

/* --- Handing them out --- */

static juml_status unknown_dataset(const juml_algorithm *algorithm, const char *name)
{
    juml_names names = {0};
    juml_status status = JUML_OK;
    for (int i = 0; juml_algorithm_dataset_name(algorithm, i) && status == JUML_OK; i++)
        status = juml_names_add(&names, juml_algorithm_dataset_name(algorithm, i));
    if (status == JUML_OK)
        status = juml_fail(JUML_ERROR_ARGUMENT, "%s has no dataset '%s'; %s", algorithm->name, name,
                           juml_names_suggest(&names, name).text);
    juml_names_clear(&names);
    return status;
}

static juml_status find(const juml_estimator *estimator, const char *name, juml_dataset **handle)
{
    JUML_TRY(juml_comm_require_same(&estimator->context->comm, juml_hash_text(JUML_HASH_START, name),
                                    "the dataset's name"));
    JUML_TRY(juml_estimator_require_model(estimator));
    const juml_model *model = estimator->model;
    for (int i = 0; i < model->dataset_count; i++) {
        if (strcmp(model->datasets[i].entry->name, name) != 0)
            continue;
        if (!model->datasets[i].dataset)
            return juml_fail(JUML_ERROR_ARGUMENT,
                             "a loaded %s model has no '%s', which is not saved; only a fit gives it",
                             model->algorithm->name, name);
        return juml_dataset_from_source(model->datasets[i].dataset->source, handle);
    }
    return unknown_dataset(model->algorithm, name);
}

juml_status juml_estimator_dataset(const juml_estimator *estimator, const char *name, juml_dataset **dataset)
{
    juml_dataset *handle = NULL;
    const juml_status status =
        estimator && name ? find(estimator, name, &handle) : juml_null_argument(__func__);
    return juml_dataset_deliver(estimator ? estimator->context : NULL, status, handle, dataset);
}

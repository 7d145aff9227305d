/* Rank 0 builds the model's file in memory, and writes it to a draft. All ranks then add their shares of the
 * model's datasets. */
#include "formats/hdf5/model_file.h"

#include "base/memory.h"
#include "data/dataset.h"
#include "formats/hdf5/array.h"
#include "formats/replace.h"

#include <juml/files.h>

static juml_hdf5_place attributes_of(hid_t object, const char *path)
{
    return (juml_hdf5_place){object, path, true};
}

static juml_hdf5_place datasets_in(hid_t group, const char *path)
{
    return (juml_hdf5_place){group, path, false};
}

/* Datasets, since HDF5 has no checksum on the description of a long attribute. */
juml_status juml_put_parameters(hid_t parent, const char *path, const juml_settings *settings)
{
    JUML_SCOPED_ID group = juml_hdf5_create_group(parent, "parameters");
    for (const juml_setting *setting = settings->items; setting < settings->items + settings->count;
         setting++)
        JUML_TRY(juml_hdf5_put_text(datasets_in(group, path), setting->parameter->name, setting->text));
    return JUML_OK;
}

static juml_status put_classes(hid_t group, const char *path, const juml_classes *classes)
{
    const hid_t type = juml_hdf5_native(classes->type == JUML_UINT64 ? JUML_UINT64 : JUML_INT64);
    const juml_hdf5_place place = datasets_in(group, path);
    JUML_TRY(classes->form == JUML_LABELS_TEXT
                 ? juml_hdf5_put_texts(place, "classes", &classes->names)
                 : juml_hdf5_put(place, "classes", type, 1, &classes->names.count, classes->values));
    JUML_SCOPED_ID dataset = H5Dopen2(group, "classes", H5P_DEFAULT);
    JUML_TRY(juml_hdf5_put_text(attributes_of(dataset, path), "form", juml_label_form_name(classes->form)));
    return juml_hdf5_put_text(attributes_of(dataset, path), "type", juml_type_name(classes->type));
}

/* All but the stages and the datasets. */
static juml_status put_model(hid_t group, const char *path, const juml_model *model)
{
    const juml_hdf5_place attributes = attributes_of(group, path);
    const int64_t features = juml_model_inputs(model);
    JUML_TRY(juml_hdf5_put_text(attributes, "estimator", model->algorithm->name));
    JUML_TRY(juml_hdf5_put(attributes, "rows", H5T_NATIVE_INT64, 0, NULL, &model->rows));
    JUML_TRY(juml_hdf5_put(attributes, "features", H5T_NATIVE_INT64, 0, NULL, &features));
    JUML_TRY(juml_put_parameters(group, path, &model->settings));
    if (model->feature_names.count > 0)
        JUML_TRY(juml_hdf5_put_texts(datasets_in(group, path), "feature_names", &model->feature_names));
    if (model->classes)
        JUML_TRY(put_classes(group, path, model->classes));
    for (const juml_state *state = model->states; state < model->states + model->state_count; state++)
        JUML_TRY(juml_hdf5_put(datasets_in(group, path), state->name, juml_hdf5_native(state->type),
                               state->axes, state->shape, state->values));
    return JUML_OK;
}

static juml_status put_all(hid_t file, const char *path, const void *user)
{
    const juml_model *model = user;
    const juml_hdf5_place attributes = attributes_of(file, path);
    const int64_t version = JUML_MODEL_VERSION;
    const uint64_t digest = juml_model_digest(model);
    const uint64_t checksum = juml_model_checksum(model, digest);
    JUML_TRY(juml_hdf5_put_text(attributes, "format", JUML_MODEL_MARKER));
    JUML_TRY(juml_hdf5_put(attributes, "format_version", H5T_NATIVE_INT64, 0, NULL, &version));
    JUML_TRY(juml_hdf5_put(attributes, "digest", H5T_NATIVE_UINT64, 0, NULL, &digest));
    JUML_TRY(juml_hdf5_put(attributes, "checksum", H5T_NATIVE_UINT64, 0, NULL, &checksum));
    JUML_TRY(put_model(file, path, model));
    for (int stage = 0; stage < JUML_STAGES; stage++) {
        if (!model->stages[stage])
            continue;
        JUML_SCOPED_ID group = juml_hdf5_create_group(file, juml_stages[stage].noun);
        JUML_TRY(put_model(group, path, model->stages[stage]));
    }
    return JUML_OK;
}

/* A model replaces its file whole, which must not be how somebody's datasets are lost. */
static juml_status spare_data(const char *path)
{
    const juml_file_kind kind = juml_kind_of_file(path);
    if (kind == JUML_FILE_DATA || kind == JUML_FILE_ORIGINAL)
        return juml_fail(
            JUML_ERROR_FILE,
            "cannot write %s: it holds HDF5 data, which a model would replace; give the model a file "
            "of its own",
            path);
    return JUML_OK;
}

static juml_status write_draft(const juml_model *model, juml_draft *draft)
{
    JUML_HDF5_QUIETLY;
    JUML_TRY(spare_data(draft->name));
    return juml_hdf5_write_image(draft, put_all, model);
}

static juml_status add_datasets(const juml_model *model, juml_draft *draft)
{
    const juml_fitted_dataset *fitted = model->datasets;
    int64_t *offsets = NULL;
    juml_status status = JUML_NEW(offsets, model->dataset_count);
    for (int i = 0; i < model->dataset_count && status == JUML_OK; i++)
        if (fitted[i].entry->is_saved)
            status =
                juml_hdf5_make_room(fitted[i].dataset->source, fitted[i].entry->name, draft, &offsets[i]);
    for (int i = 0; i < model->dataset_count && status == JUML_OK; i++)
        if (fitted[i].entry->is_saved)
            status = juml_hdf5_write_share(fitted[i].dataset->source, draft, offsets[i]);
    free(offsets);
    return status;
}

static juml_status save(const juml_estimator *estimator, const char *path)
{
    const juml_comm *comm = &estimator->context->comm;
    JUML_TRY(juml_estimator_require_model(estimator));
    JUML_TRY(juml_comm_require_same(comm, juml_hash_text(JUML_HASH_START, path), "the file to write"));
    const juml_model *model = estimator->model;
    juml_draft draft;
    juml_status status = juml_draft_begin(comm, path, &draft);
    if (status == JUML_OK && comm->rank == 0)
        status = write_draft(model, &draft);
    if (status == JUML_OK && model->dataset_count > 0)
        status = add_datasets(model, &draft);
    return juml_draft_end(comm, &draft, status);
}

juml_status juml_estimator_save(const juml_estimator *estimator, const char *path)
{
    if (!estimator || !path)
        return juml_context_agree(estimator ? estimator->context : NULL, juml_null_argument(__func__));
    const juml_phase previous = juml_context_enter(estimator->context, JUML_PHASE_WRITE);
    const juml_status status = juml_context_agree(estimator->context, save(estimator, path));
    juml_context_enter(estimator->context, previous);
    return status;
}

static juml_status put_with_datasets(hid_t file, const char *path, const void *user)
{
    const juml_model *model = user;
    for (const juml_fitted_dataset *each = model->datasets; each < model->datasets + model->dataset_count;
         each++) {
        if (!each->entry->is_saved)
            continue;
        const juml_source *source = each->dataset->source;
        const int64_t shape[] = {source->schema.rows, source->schema.columns};
        if (source->context->comm.size > 1)
            return juml_fail(
                JUML_ERROR_ARGUMENT,
                "this %s model is spread over the ranks, so they must save it together, in a file",
                model->algorithm->name);
        JUML_TRY(juml_hdf5_put(datasets_in(file, path), each->entry->name,
                               juml_hdf5_native(source->schema.type), shape[1] > 1 ? 2 : 1, shape,
                               source->values.host));
    }
    return put_all(file, path, model);
}

juml_status juml_estimator_encode(const juml_estimator *estimator, void **bytes, int64_t *size)
{
    if (!estimator || !bytes || !size)
        return juml_null_argument(__func__);
    *bytes = NULL;
    JUML_TRY(juml_estimator_require_model(estimator));
    JUML_HDF5_QUIETLY;
    return juml_hdf5_make_image("the model", put_with_datasets, estimator->model, bytes, size);
}

static juml_status check_save(const juml_comm *comm, const char *path, bool *replaces)
{
    JUML_TRY(juml_draft_check(comm, path, replaces));
    return comm->rank == 0 ? spare_data(path) : JUML_OK;
}

juml_status juml_estimator_check_save(juml_context *context, const char *path, bool *replaces)
{
    return juml_context_agree(context, context && path && replaces
                                           ? check_save(&context->comm, path, replaces)
                                           : juml_null_argument(__func__));
}

/* Rank 0 reads the model's file and broadcasts its bytes, and every rank takes the model from those. If the
 * model has saved datasets, which no rank may hold whole, every rank opens the file instead.
 *
 * HDF5's checksums guard the file's structure, and the digest guards its values. Beyond that, nothing is
 * allocated for an array until its type and shape are as expected and its bytes are known to be in the file.
 */
#include "formats/hdf5/model_file.h"

#include "base/faults.h"
#include "base/integers.h"
#include "base/memory.h"
#include "data/dataset.h"
#include "formats/format.h"
#include "formats/hdf5/strict.h"
#include "formats/paths.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

/* --- The parts of a model --- */

static juml_status get_form_and_type(hid_t dataset, int *form, int *type)
{
    juml_word form_name = {""};
    juml_word type_name = {""};
    JUML_TRY(juml_strict_word(dataset, "form", &form_name));
    JUML_TRY(juml_strict_word(dataset, "type", &type_name));
    while (juml_label_form_name(*form) && strcmp(juml_label_form_name(*form), form_name.text) != 0)
        ++*form;
    while (juml_type_name(*type) && strcmp(juml_type_name(*type), type_name.text) != 0)
        ++*type;
    return juml_label_form_name(*form) && juml_type_name(*type) ? JUML_OK : juml_strict_unfit("classes");
}

static juml_status get_class_numbers(hid_t dataset, juml_type type, int64_t count, int64_t **values)
{
    if (!juml_strict_holds(dataset, type) || !juml_strict_is_stored_as(dataset, 1, &count))
        return juml_strict_unfit("classes");
    JUML_TRY(JUML_NEW(*values, count));
    return juml_hdf5_get(dataset, "classes", juml_hdf5_native(type), *values);
}

static juml_status get_classes(hid_t group, juml_classes **classes)
{
    JUML_SCOPED_ID dataset = juml_strict_open(group, "classes");
    const int64_t count = juml_hdf5_count(dataset);
    if (count < 1 || count > JUML_MAX_CLASSES)
        return juml_strict_unfit("classes");
    int form = 0;
    int type = 0;
    JUML_TRY(get_form_and_type(dataset, &form, &type));
    juml_names words = {0};
    int64_t *values = NULL;
    juml_status status =
        form == JUML_LABELS_TEXT
            ? juml_strict_texts(group, "classes", 1, count, &words)
            : get_class_numbers(dataset, type == JUML_UINT64 ? JUML_UINT64 : JUML_INT64, count, &values);
    if (status == JUML_OK)
        status = juml_classes_restore(form, type, values, count, &words, classes);
    juml_names_clear(&words);
    free(values);
    return status;
}

static juml_status get_states(hid_t group, juml_model *model)
{
    JUML_TRY(juml_model_shape_states(model));
    for (juml_state *state = model->states; state < model->states + model->state_count; state++) {
        JUML_SCOPED_ID dataset = juml_strict_open(group, state->name);
        if (juml_is_resizable(&model->algorithm->states[state - model->states]))
            state->shape[0] = juml_max(juml_hdf5_count(dataset), 0) / state->shape[1];
        if (!juml_strict_holds(dataset, state->type) ||
            !juml_strict_is_stored_as(dataset, state->axes, state->shape) ||
            juml_hdf5_count(dataset) != state->shape[0] * state->shape[1])
            return juml_strict_unfit(state->name);
    }
    JUML_TRY(juml_model_allocate_states(model));
    for (const juml_state *state = model->states; state < model->states + model->state_count; state++) {
        JUML_SCOPED_ID dataset = juml_strict_open(group, state->name);
        JUML_TRY(juml_hdf5_get(dataset, state->name, juml_hdf5_native(state->type), state->values));
    }
    return JUML_OK;
}

/* A single column has one axis. */
static juml_status get_schema(hid_t dataset, const char *name, juml_schema *schema)
{
    JUML_SCOPED_ID space = H5Dget_space(dataset);
    JUML_SCOPED_ID stored = H5Dget_type(dataset);
    hsize_t lengths[H5S_MAX_RANK] = {0, 1};
    const int axes = H5Sget_simple_extent_dims(space, lengths, NULL);
    if (axes < 1 || axes > 2 || lengths[0] > JUML_MAX_ROWS || lengths[1] < 1 || lengths[1] > JUML_MAX_COLUMNS)
        return juml_strict_unfit(name);
    schema->rows = (int64_t)lengths[0];
    schema->columns = (int64_t)lengths[1];
    return juml_hdf5_nearest_type(stored, &schema->type) && juml_strict_holds(dataset, schema->type) &&
                   juml_strict_is_stored_as(dataset, axes, (const int64_t[]){schema->rows, schema->columns})
               ? JUML_OK
               : juml_strict_unfit(name);
}

static juml_status get_share(hid_t dataset, juml_source *source)
{
    const hsize_t start[] = {(hsize_t)juml_source_first(source), 0};
    const hsize_t count[] = {(hsize_t)juml_source_held(source), (hsize_t)source->schema.columns};
    JUML_TRY(juml_allow_read(source->name));
    if (count[0] == 0)
        return JUML_OK;
    JUML_SCOPED_ID in_file = H5Dget_space(dataset);
    JUML_SCOPED_ID in_memory = H5Screate_simple(H5Sget_simple_extent_ndims(in_file), count, NULL);
    if (H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, count, NULL) < 0 ||
        H5Dread(dataset, juml_hdf5_native(source->schema.type), in_memory, in_file, H5P_DEFAULT,
                source->values.host) < 0)
        return juml_hdf5_fail("read", source->name);
    return JUML_OK;
}

/* Leaves a source for the caller to release. */
static juml_status get_source(hid_t file, juml_context *context, const char *name, juml_source **source)
{
    JUML_SCOPED_ID dataset = juml_strict_open(file, name);
    JUML_TRY(juml_source_create(context, name, source));
    JUML_TRY(get_schema(dataset, name, &(*source)->schema));
    JUML_TRY(juml_source_check(*source));
    JUML_TRY(juml_source_allocate(*source, NULL));
    return get_share(dataset, *source);
}

static juml_status get_datasets(hid_t file, juml_context *context, juml_model *model)
{
    for (juml_fitted_dataset *fitted = model->datasets; fitted < model->datasets + model->dataset_count;
         fitted++) {
        if (!fitted->entry->is_saved)
            continue;
        juml_source *source = NULL;
        juml_status status = get_source(file, context, fitted->entry->name, &source);
        if (status == JUML_OK)
            status = juml_dataset_from_source(source, &fitted->dataset);
        juml_source_release(source);
        JUML_TRY(status);
    }
    return juml_model_seal_datasets(model);
}

/* All but the stages, the states and the datasets. */
static juml_status get_outline(hid_t group, const juml_algorithm *algorithm, juml_model **made)
{
    JUML_TRY(juml_model_create(algorithm, made));
    juml_model *model = *made;
    JUML_TRY(juml_strict_number(group, "rows", JUML_INT64, &model->rows));
    JUML_TRY(juml_strict_number(group, "features", JUML_INT64, &model->features));
    if (model->rows < 0 || model->rows > JUML_MAX_ROWS || model->features < 1 ||
        model->features > JUML_MAX_COLUMNS)
        return juml_fail(JUML_ERROR_FILE, "no fit has %" PRId64 " rows of %" PRId64 " features", model->rows,
                         model->features);
    JUML_TRY(juml_strict_parameters(group, &model->settings));
    if (H5Lexists(group, "feature_names", H5P_DEFAULT) != 0)
        JUML_TRY(juml_strict_texts(group, "feature_names", 1, model->features, &model->feature_names));
    return algorithm->kind == JUML_CLASSIFIER ? get_classes(group, &model->classes) : JUML_OK;
}

/* The model's features become the columns that the stage makes of them. */
static juml_status get_stage(hid_t file, int stage, juml_model *model)
{
    const juml_algorithm *algorithm = juml_stage_algorithm(model, stage);
    if (!algorithm)
        return JUML_OK;
    const char *noun = juml_stages[stage].noun;
    JUML_SCOPED_ID group = juml_hdf5_open_inside(file, noun);
    juml_word name = {""};
    if (juml_strict_word(group, "estimator", &name) != JUML_OK || strcmp(name.text, algorithm->name) != 0)
        return juml_strict_unfit(noun);
    JUML_TRY(get_outline(group, algorithm, &model->stages[stage]));
    JUML_TRY(get_states(group, model->stages[stage]));
    if (model->stages[stage]->features != model->features || model->stages[stage]->feature_names.count > 0)
        return juml_strict_unfit(noun);
    model->features = juml_stages_outputs(model);
    return model->features > 0 ? JUML_OK : juml_strict_unfit(noun);
}

static juml_status check_own(const juml_model *model)
{
    return model && model->algorithm->check ? model->algorithm->check(model) : JUML_OK;
}

/* COLLECTIVE. Ranks that opened the file themselves may have found different ones. */
static juml_status get_checked(hid_t file, juml_context *context, const juml_algorithm *algorithm,
                               juml_model **model)
{
    uint64_t digest = 0;
    uint64_t checksum = 0;
    JUML_TRY(juml_strict_number(file, "digest", JUML_UINT64, &digest));
    JUML_TRY(juml_strict_number(file, "checksum", JUML_UINT64, &checksum));
    JUML_TRY(juml_comm_require_same(&context->comm, checksum, "its checksum"));
    JUML_TRY(get_outline(file, algorithm, model));
    for (int stage = 0; stage < JUML_STAGES; stage++)
        JUML_TRY(get_stage(file, stage, *model));
    JUML_TRY(get_states(file, *model));
    JUML_TRY(get_datasets(file, context, *model));
    if (juml_model_digest(*model) != digest || juml_model_checksum(*model, digest) != checksum)
        return juml_fail(JUML_ERROR_FILE, "its contents do not match its checksum");
    for (int stage = 0; stage < JUML_STAGES; stage++)
        JUML_TRY(check_own((*model)->stages[stage]));
    return check_own(*model);
}

/* --- The file --- */

/* Turns any failure but a lack of memory into one about the file. */
static juml_status as_damage(const char *path, juml_status status)
{
    if (status == JUML_OK || status == JUML_ERROR_MEMORY)
        return status;
    return juml_fail(JUML_ERROR_FILE, "the model %s is damaged (%s); copy or fit it again", path,
                     juml_last_error());
}

static juml_status identify(hid_t file, const char *path, const juml_algorithm **algorithm)
{
    int64_t version = 0;
    JUML_TRY(as_damage(path, file < 0 ? JUML_ERROR_FILE
                                      : juml_strict_number(file, "format_version", JUML_INT64, &version)));
    if (version > JUML_MODEL_VERSION)
        return juml_fail(JUML_ERROR_FILE,
                         "the model %s has format version %" PRId64 ", but juml " JUML_VERSION
                         " reads only up to %d; use a newer juml",
                         path, version, JUML_MODEL_VERSION);
    juml_word name = {""};
    JUML_TRY(as_damage(path, version < 1 ? juml_strict_unfit("format_version")
                                         : juml_strict_word(file, "estimator", &name)));
    *algorithm = juml_algorithm_find(name.text);
    if (!*algorithm)
        return juml_fail(
            JUML_ERROR_FILE,
            "the model %s is of the unknown estimator '%s'; load its plug-in (--plugin), or use a newer juml",
            path, name.text);
    return JUML_OK;
}

/* COLLECTIVE. From the image, or from the file itself for NULL. */
static juml_status parse(juml_context *context, const char *image, int64_t size, const char *path,
                         juml_model **model)
{
    JUML_HDF5_QUIETLY;
    JUML_SCOPED_ID file =
        image ? juml_hdf5_open_image(image, size, "it") : juml_hdf5_open(path, H5F_ACC_RDONLY, "it");
    const juml_algorithm *algorithm = NULL;
    JUML_TRY(juml_comm_agree(&context->comm, identify(file, path, &algorithm)));
    return as_damage(path, juml_comm_agree(&context->comm, get_checked(file, context, algorithm, model)));
}

/* Looks at the marker first, so that a large file of data is not read in vain. */
static juml_status require_marker(const char *path)
{
    JUML_TRY(juml_check_readable(path));
    switch (juml_kind_of_file(path)) {
    case JUML_FILE_OTHER:
        return juml_fail(JUML_ERROR_FILE, "%s is not a juml model, or its start is damaged", path);
    case JUML_FILE_DATA:
        return juml_fail(JUML_ERROR_FILE, "%s is an HDF5 file but not a juml model", path);
    case JUML_FILE_DAMAGED:
        return as_damage(path, JUML_ERROR_FILE);
    default:
        return JUML_OK;
    }
}

static juml_status has_saved_datasets(const char *path, bool *has)
{
    JUML_TRY(require_marker(path));
    JUML_HDF5_QUIETLY;
    JUML_SCOPED_ID file = juml_hdf5_open(path, H5F_ACC_RDONLY, "it");
    const juml_algorithm *algorithm = NULL;
    JUML_TRY(identify(file, path, &algorithm));
    for (int i = 0; juml_algorithm_dataset_name(algorithm, i); i++)
        *has |= algorithm->datasets[i].is_saved;
    return JUML_OK;
}

/* The image, HDF5's copy of it and the model are held together. */
static juml_status allocate_image(const juml_context *context, const char *path, int64_t size, char **image)
{
    JUML_TRY(juml_context_afford_whole(context, 3 * (double)size, path));
    return JUML_NEW(*image, size);
}

static juml_status read_image(const juml_context *context, const char *path, char **image, int64_t *size)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return juml_fail(JUML_ERROR_FILE, "cannot open %s: %s", path, strerror(errno));
    struct stat facts;
    *size = fstat(fileno(file), &facts) == 0 ? facts.st_size : 0;
    juml_status status = allocate_image(context, path, *size, image);
    if (status == JUML_OK && (int64_t)fread(*image, 1, (size_t)*size, file) != *size)
        status = juml_fail(JUML_ERROR_FILE, "cannot read %s: %s", path,
                           ferror(file) ? strerror(errno) : "it has become shorter");
    (void)fclose(file);
    return status;
}

static juml_status share_image(const juml_context *context, const char *path, char **image, int64_t *size)
{
    const juml_comm *comm = &context->comm;
    if (comm->rank == 0)
        JUML_TRY(read_image(context, path, image, size));
    JUML_TRY(juml_comm_broadcast(comm, size, sizeof *size, 0));
    if (comm->rank != 0)
        JUML_TRY(allocate_image(context, path, *size, image));
    return juml_comm_broadcast(comm, *image, *size, 0);
}

static juml_status load(juml_context *context, const char *path, char **image, juml_model **model)
{
    const juml_comm *comm = &context->comm;
    JUML_TRY(juml_comm_require_same(comm, juml_hash_text(JUML_HASH_START, path), "the model to load"));
    bool is_original = comm->rank == 0 && juml_kind_of_file(path) == JUML_FILE_ORIGINAL, in_shares = false;
    JUML_TRY(juml_comm_broadcast(comm, &is_original, sizeof is_original, 0));
    if (is_original)
        return juml_load_original_model(context, path, model);
    if (comm->rank == 0)
        JUML_TRY(has_saved_datasets(path, &in_shares));
    JUML_TRY(juml_comm_broadcast(comm, &in_shares, sizeof in_shares, 0));
    int64_t size = 0;
    JUML_TRY(in_shares ? juml_check_readable(path) : share_image(context, path, image, &size));
    return parse(context, *image, size, path, model);
}

juml_status juml_estimator_load(juml_context *context, const char *path, juml_estimator **estimator)
{
    if (!context || !path)
        return juml_model_deliver(context, juml_null_argument(__func__), NULL, estimator);
    const juml_phase previous = juml_context_enter(context, JUML_PHASE_READ);
    char *image = NULL;
    juml_model *model = NULL;
    juml_status status = load(context, path, &image, &model);
    free(image);
    status = juml_model_deliver(context, status, model, estimator);
    juml_context_enter(context, previous);
    return status;
}

juml_status juml_estimator_decode(juml_context *context, const void *bytes, int64_t size,
                                  juml_estimator **estimator)
{
    juml_model *model = NULL;
    const juml_status status = context && bytes && size > 0 ? parse(context, bytes, size, "in memory", &model)
                                                            : juml_null_argument(__func__);
    return juml_model_deliver(context, status, model, estimator);
}

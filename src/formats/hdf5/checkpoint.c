/* The checkpoint's file, which rank 0 writes and reads. docs/reference/model-file.md describes the layout. */
#include "estimator/steps.h"

#include "base/memory.h"
#include "formats/format.h"
#include "formats/hdf5/model_file.h"
#include "formats/hdf5/strict.h"

#include <float.h>
#include <inttypes.h>
#include <unistd.h>

#define MARKER "juml checkpoint"

enum { VERSION = 1 };

/* What algorithms keep is bytes as they lie in memory. */
static const int64_t this_machine = 1000 * __BYTE_ORDER__ + LDBL_MANT_DIG;

/* The states come first, and then what the algorithm keeps. */
static int64_t count_arrays(const juml_snapshot *snapshot)
{
    return snapshot->model->state_count + snapshot->kept_count;
}

static juml_kept array_at(const juml_snapshot *snapshot, int64_t index)
{
    if (index >= snapshot->model->state_count)
        return snapshot->kept[index - snapshot->model->state_count];
    const juml_state *state = &snapshot->model->states[index];
    return (juml_kept){state->name, state->values,
                       state->shape[0] * state->shape[1] * (int64_t)juml_type_size(state->type)};
}

static const char *group_of(const juml_snapshot *snapshot, int64_t index)
{
    return index < snapshot->model->state_count ? "states" : "kept";
}

static uint64_t checksum_of(const juml_snapshot *snapshot)
{
    uint64_t hash = juml_hash_words(JUML_HASH_START, (const int64_t[]){snapshot->step, snapshot->is_done}, 2);
    hash = juml_hash_integer(hash, snapshot->data_hash);
    for (int64_t i = 0; i < count_arrays(snapshot); i++) {
        const juml_kept array = array_at(snapshot, i);
        for (int64_t at = 0; at < array.size; at++)
            hash = (hash ^ ((const uint8_t *)array.bytes)[at]) * JUML_HASH_PRIME;
    }
    return hash;
}

/* --- Saving --- */

static juml_status put_all(hid_t file, const char *path, const void *user)
{
    const juml_snapshot *snapshot = user;
    const juml_hdf5_place attributes = {file, path, true};
    const struct {
        const char *name;
        int64_t value;
    } numbers[] = {{"format_version", VERSION},
                   {"machine", this_machine},
                   {"rows", snapshot->rows},
                   {"features", snapshot->features},
                   {"data_hash", (int64_t)snapshot->data_hash},
                   {"step", snapshot->step},
                   {"is_done", snapshot->is_done},
                   {"checksum", (int64_t)checksum_of(snapshot)}};
    JUML_TRY(juml_hdf5_put_text(attributes, "format", MARKER));
    JUML_TRY(juml_hdf5_put_text(attributes, "estimator", snapshot->model->algorithm->name));
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        JUML_TRY(juml_hdf5_put(attributes, numbers[i].name, H5T_NATIVE_INT64, 0, NULL, &numbers[i].value));
    JUML_TRY(juml_put_parameters(file, path, &snapshot->model->settings));
    JUML_SCOPED_ID states = juml_hdf5_create_group(file, "states");
    JUML_SCOPED_ID kept = juml_hdf5_create_group(file, "kept");
    for (int64_t i = 0; i < count_arrays(snapshot); i++) {
        const juml_kept array = array_at(snapshot, i);
        const juml_hdf5_place group = {i < snapshot->model->state_count ? states : kept, path, false};
        JUML_TRY(juml_hdf5_put(group, array.name, H5T_NATIVE_UINT8, 1, &array.size, array.bytes));
    }
    return JUML_OK;
}

static juml_status write_draft(const juml_snapshot *snapshot, juml_draft *draft)
{
    JUML_HDF5_QUIETLY;
    return juml_hdf5_write_image(draft, put_all, snapshot);
}

static juml_status save(juml_context *context, const char *path, const juml_snapshot *snapshot)
{
    const juml_phase previous = juml_context_enter(context, JUML_PHASE_WRITE);
    juml_draft draft;
    juml_status status = juml_draft_begin(&context->comm, path, &draft);
    if (status == JUML_OK && context->comm.rank == 0)
        status = write_draft(snapshot, &draft);
    status = juml_draft_end(&context->comm, &draft, status);
    juml_context_enter(context, previous);
    return status;
}

/* --- Finding --- */

static juml_status as_damage(const char *path, juml_status status)
{
    if (status == JUML_OK || status == JUML_ERROR_MEMORY)
        return status;
    return juml_fail(JUML_ERROR_FILE, "the checkpoint %s is damaged (%s); remove it to start afresh", path,
                     juml_last_error());
}

static juml_status get_facts(hid_t file, juml_snapshot *snapshot, int64_t *machine)
{
    int64_t is_done = 0;
    JUML_TRY(juml_strict_number(file, "machine", JUML_INT64, machine));
    JUML_TRY(juml_strict_number(file, "rows", JUML_INT64, &snapshot->rows));
    JUML_TRY(juml_strict_number(file, "features", JUML_INT64, &snapshot->features));
    JUML_TRY(juml_strict_number(file, "data_hash", JUML_INT64, &snapshot->data_hash));
    JUML_TRY(juml_strict_number(file, "step", JUML_INT64, &snapshot->step));
    JUML_TRY(juml_strict_number(file, "is_done", JUML_INT64, &is_done));
    snapshot->is_done = is_done;
    return snapshot->step > 0 ? JUML_OK : juml_strict_unfit("step");
}

static juml_status identify(hid_t file, const char *path, juml_snapshot *snapshot)
{
    juml_word marker = {""};
    int64_t version = 0, machine = 0;
    if (file < 0 && juml_hdf5_has_signature(path))
        return as_damage(path, JUML_ERROR_FILE);
    if (juml_strict_word(file, "format", &marker) != JUML_OK || strcmp(marker.text, MARKER) != 0)
        return juml_fail(JUML_ERROR_FILE,
                         "%s exists and is no checkpoint; give the checkpoint a file of its own", path);
    JUML_TRY(as_damage(path, juml_strict_number(file, "format_version", JUML_INT64, &version)));
    if (version > VERSION)
        return juml_fail(JUML_ERROR_FILE,
                         "the checkpoint %s has format version %" PRId64 ", but juml " JUML_VERSION
                         " reads only up to %d; use a newer juml",
                         path, version, VERSION);
    JUML_TRY(as_damage(path, get_facts(file, snapshot, &machine)));
    if (machine != this_machine)
        return juml_fail(
            JUML_ERROR_FILE,
            "the checkpoint %s was written on another kind of processor; go on there, or remove it", path);
    return JUML_OK;
}

static juml_status compare_settings(hid_t file, const char *path, const juml_settings *wanted,
                                    juml_settings *saved)
{
    juml_word name = {""};
    JUML_TRY(as_damage(path, juml_strict_word(file, "estimator", &name)));
    if (strcmp(name.text, wanted->algorithm->name) != 0)
        return juml_fail(JUML_ERROR_DATA,
                         "the checkpoint %s is from %s, not %s; remove it to start afresh, or name another",
                         path, name.text, wanted->algorithm->name);
    JUML_TRY(juml_settings_preset(wanted->algorithm, saved));
    JUML_TRY(as_damage(path, juml_strict_parameters(file, saved)));
    for (int i = 0; i < wanted->count; i++)
        if (strcmp(saved->items[i].text, wanted->items[i].text) != 0)
            return juml_fail(JUML_ERROR_DATA,
                             "the checkpoint %s is from other parameters: %s was %.60s and is now %.60s; "
                             "remove it to start afresh, or name another",
                             path, wanted->items[i].parameter->name, saved->items[i].text,
                             wanted->items[i].text);
    return JUML_OK;
}

static juml_status read_facts(const char *path, juml_snapshot *snapshot)
{
    if (access(path, F_OK) != 0)
        return JUML_OK;
    JUML_HDF5_QUIETLY;
    JUML_SCOPED_ID file = juml_hdf5_open(path, H5F_ACC_RDONLY, "it");
    JUML_TRY(identify(file, path, snapshot));
    juml_settings saved = {0};
    const juml_status status =
        snapshot->model ? compare_settings(file, path, &snapshot->model->settings, &saved) : JUML_OK;
    juml_settings_clear(&saved);
    return status;
}

/* Without a model it compares nothing. */
static juml_status find(juml_context *context, const char *path, juml_snapshot *snapshot)
{
    juml_model *model = snapshot->model;
    JUML_TRY(context->comm.rank == 0 ? read_facts(path, snapshot) : JUML_OK);
    const juml_status status = juml_comm_broadcast(&context->comm, snapshot, sizeof *snapshot, 0);
    snapshot->model = model;
    return status;
}

/* --- Loading --- */

static juml_status get_length(const char *path, const juml_state *state, int64_t *length)
{
    JUML_HDF5_QUIETLY;
    JUML_SCOPED_ID file = juml_hdf5_open(path, H5F_ACC_RDONLY, "it");
    JUML_SCOPED_ID group = juml_hdf5_open_inside(file, "states");
    JUML_SCOPED_ID dataset = juml_strict_open(group, state->name);
    const int64_t bytes = juml_hdf5_count(dataset);
    *length = bytes / state->shape[1] / (int64_t)juml_type_size(state->type);
    return bytes >= 0 && juml_strict_is_stored_as(dataset, 1, &bytes) ? JUML_OK
                                                                      : juml_strict_unfit(state->name);
}

static juml_status resize_states(const juml_comm *comm, const char *path, juml_model *model)
{
    for (int i = 0; i < model->state_count; i++) {
        int64_t length = 0;
        if (!juml_is_resizable(&model->algorithm->states[i]))
            continue;
        JUML_TRY(comm->rank == 0 ? as_damage(path, get_length(path, &model->states[i], &length)) : JUML_OK);
        JUML_TRY(juml_comm_broadcast(comm, &length, sizeof length, 0));
        JUML_TRY(juml_model_resize(model, i, length));
    }
    return JUML_OK;
}

static juml_status get_arrays(const char *path, const juml_snapshot *snapshot)
{
    JUML_HDF5_QUIETLY;
    JUML_SCOPED_ID file = juml_hdf5_open(path, H5F_ACC_RDONLY, "it");
    int64_t checksum = 0;
    JUML_TRY(juml_strict_number(file, "checksum", JUML_INT64, &checksum));
    for (int64_t i = 0; i < count_arrays(snapshot); i++) {
        const juml_kept array = array_at(snapshot, i);
        JUML_SCOPED_ID group = juml_hdf5_open_inside(file, group_of(snapshot, i));
        JUML_SCOPED_ID dataset = juml_strict_open(group, array.name);
        if (!juml_strict_holds(dataset, JUML_UINT8) || !juml_strict_is_stored_as(dataset, 1, &array.size))
            return juml_strict_unfit(array.name);
        JUML_TRY(juml_hdf5_get(dataset, array.name, H5T_NATIVE_UINT8, array.bytes));
    }
    return (uint64_t)checksum == checksum_of(snapshot)
               ? JUML_OK
               : juml_fail(JUML_ERROR_FILE, "its contents do not match its checksum");
}

static juml_status load(juml_context *context, const char *path, const juml_snapshot *snapshot)
{
    JUML_TRY(resize_states(&context->comm, path, snapshot->model));
    JUML_TRY(context->comm.rank == 0 ? as_damage(path, get_arrays(path, snapshot)) : JUML_OK);
    for (int64_t i = 0; i < count_arrays(snapshot); i++)
        JUML_TRY(
            juml_comm_broadcast(&context->comm, array_at(snapshot, i).bytes, array_at(snapshot, i).size, 0));
    return JUML_OK;
}

/* --- Turning it on --- */

static juml_status prepare(const juml_estimator *estimator, const char *path, double seconds, char **copy,
                           juml_snapshot *found)
{
    const juml_comm *comm = &estimator->context->comm;
    JUML_TRY(
        juml_comm_require_same(comm, path ? juml_hash_text(JUML_HASH_START, path) : 0, "the checkpoint"));
    if (!path)
        return JUML_OK;
    if (!(seconds >= 0))
        return juml_fail(JUML_ERROR_ARGUMENT, "the time between checkpoints cannot be %g seconds", seconds);
    JUML_TRY(find(estimator->context, path, found));
    JUML_TRY(juml_draft_check(comm, path, &(bool){false}));
    return juml_format(copy, "%s", path);
}

juml_status juml_estimator_set_checkpoint(juml_estimator *estimator, const char *path, double seconds,
                                          int64_t *steps, bool *is_done)
{
    static const juml_checkpoint_format format = {find, load, save};
    if (!estimator)
        return juml_null_argument(__func__);
    char *copy = NULL;
    juml_snapshot found = {0};
    const juml_status status =
        juml_context_agree(estimator->context, prepare(estimator, path, seconds, &copy, &found));
    free(status == JUML_OK ? estimator->checkpoints.path : copy);
    JUML_TRY(status);
    estimator->checkpoints = (juml_checkpoints){copy, seconds, &format};
    if (steps)
        *steps = found.step;
    if (is_done)
        *is_done = found.is_done;
    return JUML_OK;
}

#include "job/outputs.h"

#include "job/clouds.h"
#include "job/inputs.h"
#include "job/resume.h"
#include "pool.h"
#include "report/page.h"
#include "report/report.h"
#include "usage/commands.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

static const flag_id output_flags[OUTPUT_COUNT] = {
    [OUTPUT_PROBABILITIES] = FLAG_PROBABILITIES,
    [OUTPUT_RESULT] = FLAG_OUTPUT,
    [OUTPUT_CORE] = FLAG_CORE,
    [OUTPUT_SUMMARY] = FLAG_SUMMARY,
    [OUTPUT_PICTURE] = FLAG_PICTURE,
    [OUTPUT_MODEL] = FLAG_MODEL,
    [OUTPUT_REPORT] = FLAG_REPORT,
    [OUTPUT_TRAFFIC] = FLAG_TRAFFIC_OUT,
};

typedef struct output_name {
    char text[PATH_MAX];
} output_name;

static output_name name_of(const output *target)
{
    output_name name;
    const char *dataset = target->is_whole ? "" : target->address.names;
    (void)snprintf(name.text, sizeof name.text, "%s%s%s", target->address.path, *dataset ? ":" : "", dataset);
    return name;
}

static bool is_in(const output *target, const char *path)
{
    const char *own = target->address.path;
    return own && path && (same_file(own, path) || is_tile_of(own, path) || is_tile_of(path, own));
}

/* --- Listing --- */

static juml_status spare_model(const job *self, output_id id)
{
    const output *target = &self->outputs[id];
    if (is_in(target, self->arguments.model) ||
        (id != OUTPUT_MODEL && is_in(target, argument(&self->arguments, FLAG_WARM_START))))
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "%s cannot write to %s: it is a model's file; choose another file",
                         flags[output_flags[id]].name, target->address.path);
    return JUML_OK;
}

/* Whether saving to this path adds to the file. Where that is in doubt, "no" is the safe answer. */
static bool is_hdf5(const char *path)
{
    return has_ending(path, ".h5") || has_ending(path, ".hdf5");
}

/* What an output is called as a dimension of a cloud; NULL unless it is one number for each point. */
static const char *dimension_name(const job *self, output_id id)
{
    if (id == OUTPUT_CORE)
        return "core";
    if (id != OUTPUT_RESULT || !self->estimator || job_kind(self) == JUML_TRANSFORMER)
        return NULL;
    return job_kind(self) == JUML_CLUSTERER   ? "cluster"
           : job_kind(self) == JUML_REGRESSOR ? "prediction"
                                              : "label";
}

/* A folder that is still to be made has no ending to show where its path stops. */
static juml_status split_new_folder(address *place)
{
    const char *colon = strrchr(place->path, ':');
    if (!colon || place->names || strpbrk(colon, "./") || is_folder(place->path))
        return JUML_OK;
    place->names = colon[1] ? colon + 1 : NULL;
    return pool_copy(place->path, (size_t)(colon - place->path), &place->path);
}

static juml_status list_cloud(job *self, output *target, const char *dimension)
{
    JUML_TRY(split_new_folder(&target->address));
    bool selects = target->address.names || argument(&self->arguments, FLAG_WHERE) ||
                   self->inputs->count != self->cloud_paths;
    for (int i = 0; i < self->inputs->count; i++)
        selects = selects || self->inputs->parts[i].address.names;
    if (!dimension && selects)
        return juml_fail(
            JUML_ERROR_ARGUMENT,
            "converting to %s copies every point and attribute, so it takes no names, --where or "
            "--stack",
            target->address.path);
    target->is_cloud = true;
    target->address.names = target->address.names ? target->address.names : dimension;
    return juml_cloud_check_save(self->cloud, target->address.path, target->address.names, &target->replaces);
}

static juml_status list_dataset(job *self, output_id id, const char *default_name)
{
    output *target = &self->outputs[id];
    const char *text = argument(&self->arguments, output_flags[id]);
    if (!text)
        return JUML_OK;
    JUML_TRY(address_of_output(text, &target->address));
    JUML_TRY(spare_model(self, id));
    target->is_whole = !is_hdf5(target->address.path);
    const char *dimension = dimension_name(self, id);
    if ((dimension || self->arguments.command == &convert_command) && clouds_take(self, target->address.path))
        return list_cloud(self, target, dimension);
    const bool is_netcdf =
        has_ending(target->address.path, ".nc") || has_ending(target->address.path, ".nc4");
    const bool keeps_columns = is_netcdf && (id == OUTPUT_SUMMARY || (id == OUTPUT_RESULT && !dimension));
    if ((!target->is_whole || (is_netcdf && !keeps_columns)) && !target->address.names)
        target->address.names = default_name;
    return juml_dataset_check_save(self->context, target->address.path, target->address.names,
                                   &target->replaces);
}

static juml_status check_picture(juml_context *context, const char *path, bool *replaces)
{
    if (!has_ending(path, ".png"))
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "a picture is a PNG file, so its name must end in .png, unlike %s", path);
    return juml_bytes_check_save(context, path, replaces);
}

static juml_status list_file(job *self, output_id id,
                             juml_status (*check)(juml_context *, const char *, bool *))
{
    output *target = &self->outputs[id];
    *target = (output){.address.path = argument(&self->arguments, output_flags[id]), .is_whole = true};
    JUML_TRY(spare_model(self, id));
    return target->address.path ? check(self->context, target->address.path, &target->replaces) : JUML_OK;
}

/* --- Checking --- */

static juml_status refuse_input(const output *target, int id)
{
    return juml_fail(JUML_ERROR_ARGUMENT, "%s %s would change an input, which not even --force allows; %s",
                     flags[output_flags[id]].name, name_of(target).text,
                     target->is_whole ? "choose another file" : "choose another file or dataset");
}

juml_status outputs_spare(const job *self, const address *source)
{
    for (int id = 0; id < OUTPUT_COUNT; id++) {
        const output *target = &self->outputs[id];
        if (!target->replaces || !is_in(target, source->path))
            continue;
        if (target->is_whole || (source->names && names_overlap(source->names, target->address.names)))
            return refuse_input(target, id);
    }
    return JUML_OK;
}

/* Names that the library chooses are known, and checked, only once their file is open. */
static juml_status spare_inputs(const job *self)
{
    for (const input *list = self->inputs; list; list = list->next)
        for (int i = 0; i < list->count; i++)
            JUML_TRY(outputs_spare(self, &list->parts[i].address));
    return JUML_OK;
}

static bool collide(const output *a, const output *b)
{
    return is_in(a, b->address.path) &&
           (a->is_whole || b->is_whole || names_overlap(a->address.names, b->address.names));
}

static juml_status keep_apart(const job *self)
{
    for (int a = 0; a < OUTPUT_COUNT; a++)
        for (int b = 0; b < a; b++)
            if (collide(&self->outputs[a], &self->outputs[b]))
                return juml_fail(JUML_ERROR_ARGUMENT,
                                 "%s and %s would both write %s; give each its own place",
                                 flags[output_flags[a]].name, flags[output_flags[b]].name,
                                 name_of(&self->outputs[a]).text);
    return JUML_OK;
}

static juml_status ask_for_force(const job *self, const output *target)
{
    if (target->replaces && !argument(&self->arguments, FLAG_FORCE) && !resume_left(self, target))
        return juml_fail(JUML_ERROR_FILE, "%s exists; add --force to replace it", name_of(target).text);
    return JUML_OK;
}

/* Some commands have no other outputs, or name their files in flags of their own. */
juml_status outputs_check_traffic(job *self)
{
    const output *target = &self->outputs[OUTPUT_TRAFFIC];
    JUML_TRY(has_ending(argument(&self->arguments, FLAG_TRAFFIC_OUT), ".mtx")
                 ? list_file(self, OUTPUT_TRAFFIC, juml_bytes_check_save)
                 : list_dataset(self, OUTPUT_TRAFFIC, "traffic"));
    const bool needs_own_file = target->is_whole || self->arguments.command->subject == SUBJECT_MACHINE;
    for (int id = 0; id < FLAG_COUNT && needs_own_file; id++)
        if (id != FLAG_TRAFFIC_OUT && flags[id].value && is_in(target, argument(&self->arguments, id)))
            return juml_fail(JUML_ERROR_ARGUMENT, "--traffic-out and %s both name %s; give each its own file",
                             command_flag(self->arguments.command, id)->name, target->address.path);
    return ask_for_force(self, target);
}

juml_status outputs_check(job *self, const char *result_name)
{
    JUML_TRY(list_dataset(self, OUTPUT_PROBABILITIES, "probabilities"));
    JUML_TRY(list_dataset(self, OUTPUT_RESULT, result_name));
    JUML_TRY(list_dataset(self, OUTPUT_CORE, "core"));
    JUML_TRY(list_dataset(self, OUTPUT_SUMMARY, "clusters"));
    JUML_TRY(list_file(self, OUTPUT_PICTURE, check_picture));
    JUML_TRY(list_file(self, OUTPUT_MODEL, juml_estimator_check_save));
    JUML_TRY(list_file(self, OUTPUT_REPORT, page_check_save));
    JUML_TRY(spare_inputs(self));
    JUML_TRY(keep_apart(self));
    for (int id = 0; id < OUTPUT_COUNT; id++) {
        const output *target = &self->outputs[id];
        if (is_in(target, argument(&self->arguments, FLAG_CHECKPOINT)))
            return juml_fail(JUML_ERROR_ARGUMENT,
                             "%s and --checkpoint would both write %s; give each its own place",
                             flags[output_flags[id]].name, target->address.path);
        JUML_TRY(ask_for_force(self, target));
    }
    return JUML_OK;
}

juml_status outputs_check_shapes(const job *self)
{
    for (int id = 0; id <= OUTPUT_CORE; id++)
        if (self->outputs[id].address.path && !self->outputs[id].is_cloud)
            JUML_TRY(
                juml_dataset_check_shape(inputs_dataset(self, ROLE_SAMPLES), self->outputs[id].address.path));
    return JUML_OK;
}

/* --- Writing --- */

/* A map shows the probabilities if only those are written. */
static output_id output_drawn(const job *self)
{
    const bool is_map = juml_dataset_axis(inputs_dataset(self, ROLE_SAMPLES), 1) > 0;
    const juml_dataset *probabilities = self->outputs[OUTPUT_PROBABILITIES].dataset;
    return is_map && probabilities && juml_dataset_columns(probabilities) > 1 &&
                   !self->outputs[OUTPUT_RESULT].address.path
               ? OUTPUT_PROBABILITIES
               : OUTPUT_RESULT;
}

static juml_status write_one(job *self, int id)
{
    const output *target = &self->outputs[id];
    const address *place = &target->address;
    if (id == OUTPUT_MODEL)
        return juml_estimator_save(self->estimator, place->path);
    if (id == OUTPUT_REPORT)
        return page_save(self, place->path);
    if (id == OUTPUT_PICTURE)
        return juml_picture_save(inputs_dataset(self, ROLE_SAMPLES),
                                 self->outputs[output_drawn(self)].dataset, place->path);
    if (target->is_cloud)
        return juml_cloud_save(self->cloud, target->dataset, place->path, place->names);
    return juml_dataset_save(target->dataset, place->path, place->names);
}

juml_status outputs_write(job *self)
{
    const output *written = NULL;
    resume_note_outputs(self);
    for (int id = 0; id < OUTPUT_TRAFFIC; id++) {
        if (!self->outputs[id].address.path)
            continue;
        const juml_status status = write_one(self, id);
        if (status != JUML_OK && written)
            return juml_fail(status, "%s (%s was written)", juml_last_error(), name_of(written).text);
        JUML_TRY(status);
        written = &self->outputs[id];
        report_append(self, "written", json_text(name_of(written).text));
    }
    return JUML_OK;
}

juml_status outputs_write_traffic(job *self)
{
    JUML_TRY(write_one(self, OUTPUT_TRAFFIC));
    report_append(self, "written", json_text(name_of(&self->outputs[OUTPUT_TRAFFIC]).text));
    return JUML_OK;
}

/* Opens and saves datasets by way of the table of formats. */
#include "formats/format.h"

#include "base/hash.h"
#include "base/integers.h"
#include "formats/paths.h"
#include "formats/replace.h"

/* In the order in which they are asked to recognise a file. */
static const juml_format_entry *const formats[] = {&juml_npy_format, &juml_netcdf_format, &juml_hdf5_format,
                                                   &juml_las_format, &juml_raster_format, &juml_table_format};

juml_status juml_complete_options(const juml_open_options *options, juml_open_options *complete)
{
    *complete = (juml_open_options)JUML_OPEN_DEFAULTS;
    if (options && (options->size < sizeof options->size || options->size > sizeof *complete))
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "the options have an unknown size; start from this library's JUML_OPEN_DEFAULTS");
    if (options)
        memcpy(complete, options, options->size);
    return JUML_OK;
}

/* A folder holds the tiles of a cloud. */
static juml_status recognise(const char *path, const juml_format_entry **format)
{
    *format = &juml_las_format;
    if (juml_is_folder(path))
        return JUML_OK;
    JUML_TRY(juml_check_readable(path));
    int i = 0;
    while (i < JUML_LENGTH(formats) - 1 && !formats[i]->recognises(path))
        i++;
    *format = formats[i];
    return JUML_OK;
}

static juml_status open_source(juml_context *context, const char *path, const juml_names *names,
                               const juml_open_options *options, juml_source **source)
{
    juml_open_options complete;
    JUML_TRY(juml_complete_options(options, &complete));
    const juml_format_entry *format = NULL;
    JUML_TRY(recognise(path, &format));
    JUML_TRY(juml_comm_require_same(&context->comm,
                                    juml_names_hash(juml_hash_text(JUML_HASH_START, format->endings), names),
                                    "what to open"));
    JUML_TRY(format->open(context, path, names, &complete, source));
    return juml_source_check(*source);
}

juml_status juml_dataset_open_with(juml_context *context, const char *path, const char *names,
                                   const juml_open_options *options, juml_dataset **dataset)
{
    if (!context || !path)
        return juml_source_deliver(context, juml_null_argument(__func__), NULL, dataset);
    const juml_phase previous = juml_context_enter(context, JUML_PHASE_READ);
    juml_names list = {0};
    juml_source *source = NULL;
    juml_status status = names && *names ? juml_names_split(&list, names, ',') : JUML_OK;
    if (status == JUML_OK)
        status = open_source(context, path, &list, options, &source);
    juml_names_clear(&list);
    status = juml_source_deliver(context, status, source, dataset);
    juml_context_enter(context, previous);
    return status;
}

juml_status juml_dataset_open(juml_context *context, const char *path, const char *names,
                              juml_dataset **dataset)
{
    return juml_dataset_open_with(context, path, names, NULL, dataset);
}

const char *juml_dataset_other_file(const juml_dataset *dataset, int64_t index)
{
    return juml_names_at(&dataset->source->other_files, index);
}

static juml_status list(juml_context *context, const char *path, const juml_open_options *options,
                        juml_contents *contents)
{
    juml_open_options complete;
    JUML_TRY(juml_complete_options(options, &complete));
    const juml_format_entry *format = NULL;
    JUML_TRY(recognise(path, &format));
    return format->list ? format->list(context, path, &complete, contents) : JUML_OK;
}

juml_status juml_file_list(juml_context *context, const char *path, const juml_open_options *options,
                           juml_content_handler *handler, void *user, bool *needs_names)
{
    juml_contents contents = {0};
    const juml_status status =
        juml_context_agree(context, context && path && handler ? list(context, path, options, &contents)
                                                               : juml_null_argument(__func__));
    for (int64_t i = 0; status == JUML_OK && i < contents.names.count; i++)
        handler(user, contents.names.items[i], contents.descriptions.items[i]);
    if (needs_names)
        *needs_names = contents.needs_names;
    juml_contents_clear(&contents);
    return status;
}

static juml_status choose_writer(juml_context *context, const juml_source *source, const char *path,
                                 const char *name, const juml_format_entry **format)
{
    JUML_TRY(
        juml_comm_require_same(&context->comm, juml_hash_text(JUML_HASH_START, path), "the file to write"));
    for (int i = 0; i < JUML_LENGTH(formats); i++) {
        *format = formats[i];
        if (!juml_has_ending(path, formats[i]->endings))
            continue;
        if (!formats[i]->save)
            return juml_fail(
                JUML_ERROR_ARGUMENT,
                "cannot write %s: a LAS or LAZ file is only written as a copy of those that were "
                "read, with one number added to each point; choose a table or HDF5",
                path);
        return formats[i]->admit ? formats[i]->admit(source, path, name && *name ? name : NULL) : JUML_OK;
    }
    return juml_fail(JUML_ERROR_ARGUMENT,
                     "cannot tell a format from the name %s; end it in one of %s %s %s %s %s", path,
                     juml_hdf5_format.endings, juml_table_format.endings, juml_netcdf_format.endings,
                     juml_raster_format.endings, juml_npy_format.endings);
}

static juml_status save(juml_dataset *dataset, const char *path, const char *name, juml_source **flat)
{
    const juml_format_entry *format = NULL;
    JUML_TRY(choose_writer(dataset->context, dataset->source, path, name, &format));
    JUML_TRY(juml_dataset_flatten(dataset, flat));
    return format->save(*flat, path, name && *name ? name : NULL);
}

juml_status juml_dataset_save(juml_dataset *dataset, const char *path, const char *name)
{
    if (!dataset || !path)
        return juml_context_agree(juml_dataset_context(dataset), juml_null_argument(__func__));
    const juml_phase previous = juml_context_enter(dataset->context, JUML_PHASE_WRITE);
    juml_source *flat = NULL;
    const juml_status status = juml_context_agree(dataset->context, save(dataset, path, name, &flat));
    juml_source_release(flat);
    juml_context_enter(dataset->context, previous);
    return status;
}

static juml_status check_save(juml_context *context, const char *path, const char *name, bool *replaces)
{
    const juml_format_entry *format = NULL;
    JUML_TRY(choose_writer(context, NULL, path, name, &format));
    JUML_TRY(juml_draft_check(&context->comm, path, replaces));
    if (context->comm.rank == 0 && *replaces && format->replaces)
        JUML_TRY(format->replaces(path, name && *name ? name : NULL, replaces));
    return juml_comm_broadcast(&context->comm, replaces, sizeof *replaces, 0);
}

juml_status juml_dataset_check_save(juml_context *context, const char *path, const char *name, bool *replaces)
{
    return juml_context_agree(context, context && path && replaces ? check_save(context, path, name, replaces)
                                                                   : juml_null_argument(__func__));
}

juml_status juml_dataset_check_shape(juml_dataset *like, const char *path)
{
    const juml_format_entry *format = NULL;
    return juml_context_agree(juml_dataset_context(like),
                              like && path ? choose_writer(like->context, like->source, path, NULL, &format)
                                           : juml_null_argument(__func__));
}

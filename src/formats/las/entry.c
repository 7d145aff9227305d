/* Point clouds in the table of formats. */
#include "formats/las/cloud.h"

#include <stdio.h>

/* A damaged file is known by its name, so that the error speaks of LAS and not of a table. */
static bool recognises(const char *path)
{
    if (juml_has_ending(path, juml_las_format.endings))
        return true;
    uint8_t start[LAS_MAJOR + 1] = {0};
    FILE *stream = fopen(path, "rbe");
    const bool has_start = stream && fread(start, sizeof start, 1, stream) == 1;
    if (stream)
        (void)fclose(stream);
    return has_start && memcmp(start, "LASF", 4) == 0 && start[LAS_MAJOR] == 1;
}

static juml_status open_path(juml_context *context, const char *path, const juml_names *names,
                             const juml_open_options *options, juml_source **source)
{
    juml_cloud *cloud = NULL;
    juml_status status = juml_las_open_cloud(context, &path, 1, &cloud);
    if (status == JUML_OK)
        status = juml_las_source(cloud, names, options, source);
    juml_cloud_destroy(cloud);
    return status;
}

const juml_format_entry juml_las_format = {
    .endings = ".las .laz", .recognises = recognises, .open = open_path};

static juml_status open_attributes(juml_cloud *cloud, const char *names, const juml_open_options *options,
                                   juml_names *list, juml_source **source)
{
    juml_open_options complete;
    JUML_TRY(juml_complete_options(options, &complete));
    if (names && *names)
        JUML_TRY(juml_names_split(list, names, ','));
    JUML_TRY(juml_las_source(cloud, list, &complete, source));
    return juml_source_check(*source);
}

juml_status juml_cloud_dataset(juml_cloud *cloud, const char *names, const juml_open_options *options,
                               juml_dataset **dataset)
{
    if (!cloud)
        return juml_source_deliver(NULL, juml_null_argument(__func__), NULL, dataset);
    const juml_phase previous = juml_context_enter(cloud->context, JUML_PHASE_READ);
    juml_names list = {0};
    juml_source *source = NULL;
    juml_status status = open_attributes(cloud, names, options, &list, &source);
    juml_names_clear(&list);
    status = juml_source_deliver(cloud->context, status, source, dataset);
    juml_context_enter(cloud->context, previous);
    return status;
}

/* Point clouds in the table of formats. */
#include "formats/las/cloud.h"

#include "formats/las/attributes.h"
#include "formats/paths.h"

#include <stdlib.h>

/* A damaged file is known by its name, so that the error speaks of LAS and not of a table. */
static bool recognises(const char *path)
{
    if (juml_has_ending(path, juml_las_format.endings))
        return true;
    uint8_t start[LAS_MAJOR + 1] = {0};
    juml_read_start(path, start, sizeof start);
    return memcmp(start, "LASF", 4) == 0 && start[LAS_MAJOR] == 1;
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

/* Those of the first tile. */
static juml_status list_attributes(juml_context *context, const char *path, const juml_open_options *options,
                                   juml_contents *contents)
{
    (void)options;
    juml_cloud *cloud = NULL;
    juml_las_file file = {0};
    juml_las_attributes all = {0};
    juml_status status = juml_las_open_cloud(context, &path, 1, &cloud);
    if (status == JUML_OK)
        status = juml_las_open_tile(cloud, 0, &file);
    if (status == JUML_OK)
        status = juml_las_list_attributes(&file, &all);
    for (int64_t i = 0; i < all.count && status == JUML_OK; i++)
        status = juml_contents_add(contents, all.items[i].name, "%s",
                                   juml_type_name(juml_las_value_type(&all.items[i])));
    free(all.items);
    juml_las_close(&file);
    juml_cloud_destroy(cloud);
    return status;
}

const juml_format_entry juml_las_format = {
    .endings = ".las .laz", .recognises = recognises, .open = open_path, .list = list_attributes};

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

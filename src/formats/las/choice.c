#include "formats/las/choice.h"

#include "base/memory.h"

#include <inttypes.h>
#include <strings.h>

/* --- The default --- */

/* A name that comes again was another file's. */
static juml_status choose_preferred(const juml_las_file *file, const char *preferred, juml_names *names)
{
    juml_las_attributes found = {0};
    juml_names all = {0};
    juml_status status = juml_names_split(&all, preferred, ',');
    if (status == JUML_OK)
        status = juml_las_choose_attributes(file, &all, &found);
    for (int64_t i = 0; i < all.count && status == JUML_OK; i++)
        if (juml_names_find(names, all.items[i]) < 0)
            status = juml_names_add(names, all.items[i]);
    free(found.items);
    juml_names_clear(&all);
    return status == JUML_ERROR_DATA ? JUML_OK : status;
}

static bool is_listed(const char *list, const char *name)
{
    for (; list && *list; list += strspn(list, ",")) {
        const size_t length = strcspn(list, ",");
        if (length == strlen(name) && strncasecmp(list, name, length) == 0)
            return true;
        list += length;
    }
    return false;
}

static juml_status choose_default(const juml_las_file *file, const juml_open_options *options,
                                  juml_names *names)
{
    static const char *const coordinates[] = {"x", "y", "z"};
    if (options->prefer && *options->prefer)
        JUML_TRY(choose_preferred(file, options->prefer, names));
    if (names->count > 0)
        return JUML_OK;
    for (int i = 0; i < JUML_LENGTH(coordinates); i++)
        if (!is_listed(options->exclude, coordinates[i]))
            JUML_TRY(juml_names_add(names, coordinates[i]));
    if (names->count == 0)
        return juml_fail(JUML_ERROR_DATA, "x, y and z of %s are all set aside; name the attributes to use",
                         file->path);
    return JUML_OK;
}

/* --- The schema --- */

/* What the attributes of all tiles are like: a bit for each juml_type, and these. */
enum { HAS_NO_DATA = 1 << 16, UNLIKE_THE_FIRST = 1 << 17 };

static uint32_t traits_of(const juml_las_attribute *attribute, const juml_schema *first)
{
    const bool is_alike =
        attribute->type == first->type && !attribute->is_scaled && attribute->has_no_data &&
        memcmp(attribute->no_data.bytes, first->fill.bytes, juml_type_size(first->type)) == 0;
    return 1u << juml_las_value_type(attribute) | (attribute->has_no_data ? HAS_NO_DATA : 0) |
           (is_alike ? 0 : UNLIKE_THE_FIRST);
}

static juml_status find_all(const juml_las_file *file, const juml_names *names, int64_t columns,
                            juml_las_attributes *found)
{
    JUML_TRY(juml_las_choose_attributes(file, names, found));
    if (found->count != columns)
        return juml_fail(JUML_ERROR_DATA,
                         "%s has %" PRId64 " numbers for %s where the first tile has %" PRId64, file->path,
                         found->count, juml_names_list(names).text, columns);
    return JUML_OK;
}

/* The first tile names the columns, and its first column is what the others are compared with. */
static juml_status start_schema(const juml_las_file *file, const juml_names *names, juml_schema *schema)
{
    juml_las_attributes found = {0};
    juml_status status = juml_las_choose_attributes(file, names, &found);
    for (int64_t i = 0; i < found.count && status == JUML_OK; i++)
        status = juml_names_add(&schema->column_names, found.items[i].name);
    if (status == JUML_OK) {
        schema->columns = found.count;
        schema->type = juml_las_value_type(found.items);
        schema->fill = found.items->no_data;
    }
    free(found.items);
    return status;
}

static juml_status add_traits(const juml_cloud *cloud, int64_t tile, const juml_names *names,
                              const juml_schema *schema, uint32_t *traits)
{
    juml_las_file file;
    juml_las_attributes found = {0};
    juml_status status = juml_las_open_tile(cloud, tile, &file);
    if (status == JUML_OK)
        status = find_all(&file, names, schema->columns, &found);
    for (int64_t i = 0; i < found.count; i++)
        *traits |= traits_of(&found.items[i], schema);
    free(found.items);
    juml_las_close(&file);
    return status;
}

/* One attribute's no-data value may be another's data, so attributes that differ get a new fill. */
static juml_status finish_schema(const juml_cloud *cloud, const juml_names *names, juml_source *source)
{
    const juml_comm *comm = &cloud->context->comm;
    juml_schema *schema = &source->schema;
    uint32_t traits = 0;
    for (int64_t i = juml_las_first_tile(cloud, comm->rank); i < juml_las_first_tile(cloud, comm->rank + 1);
         i++)
        JUML_TRY(add_traits(cloud, i, names, schema, &traits));
    JUML_TRY(juml_comm_allreduce(comm, &traits, 1, MPI_UINT32_T, MPI_BOR));
    for (juml_type type = 0; juml_type_size(type); type++)
        if (traits & 1u << type)
            schema->type = juml_type_promote(schema->type, type);
    schema->rows = cloud->firsts[cloud->paths.count];
    schema->has_fill = traits & HAS_NO_DATA;
    if (schema->has_fill && (traits & UNLIKE_THE_FIRST))
        juml_source_invent_fill(source);
    return JUML_OK;
}

juml_status juml_las_choose(const juml_cloud *cloud, const juml_open_options *options, juml_names *names,
                            juml_source *source)
{
    juml_las_file file;
    juml_status status = juml_las_open_tile(cloud, 0, &file);
    if (status == JUML_OK && names->count == 0)
        status = choose_default(&file, options, names);
    if (status == JUML_OK)
        status = start_schema(&file, names, &source->schema);
    juml_las_close(&file);
    JUML_TRY(status);
    JUML_TRY(juml_comm_require_same(&cloud->context->comm, juml_names_hash(0, names), "what to open"));
    for (int64_t i = 0; i < names->count; i++)
        JUML_TRY(juml_format(&source->name, "%s%c%s", source->name, i ? ',' : ':', names->items[i]));
    return finish_schema(cloud, names, source);
}

juml_status juml_las_find_columns(const juml_las_file *file, const juml_names *names,
                                  const juml_schema *schema, juml_las_attributes *found)
{
    JUML_TRY(find_all(file, names, schema->columns, found));
    for (int64_t i = 0; i < found->count; i++)
        if (juml_type_promote(schema->type, juml_las_value_type(&found->items[i])) != schema->type ||
            (found->items[i].has_no_data && !schema->has_fill))
            return juml_fail(JUML_ERROR_FILE, "%s has changed since it was opened", file->path);
    return JUML_OK;
}

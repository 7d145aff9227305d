#include "formats/hdf5/catalogue.h"

#include "base/spelling.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct catalogue {
    juml_names excluded;
    juml_names names, entries; /* of all datasets; an entry adds the shape to the name */
    juml_names numbers, texts; /* the names that could be chosen */
    juml_status status;
} catalogue;

const char *juml_hdf5_relative(const char *name)
{
    return name + strspn(name, "/");
}

juml_hdf5_shape_text juml_hdf5_spell_shape(hid_t dataset)
{
    JUML_SCOPED_ID space = H5Dget_space(dataset);
    JUML_SCOPED_ID type = H5Dget_type(dataset);
    hsize_t shape[H5S_MAX_RANK];
    const int axes = H5Sget_simple_extent_dims(space, shape, NULL);
    juml_hdf5_shape_text spelt = {""};
    for (int axis = 0; axis < axes; axis++) {
        const size_t used = strlen(spelt.text);
        (void)snprintf(spelt.text + used, sizeof spelt.text - used, "%s%llu", axis ? " x " : "",
                       (unsigned long long)shape[axis]);
    }
    const size_t used = strlen(spelt.text);
    (void)snprintf(spelt.text + used, sizeof spelt.text - used, "%s %s", axes > 0 ? "" : "scalar",
                   juml_hdf5_type_name(type));
    return spelt;
}

static bool is_excluded(const catalogue *self, const char *name)
{
    for (int64_t i = 0; i < self->excluded.count; i++)
        if (strcmp(juml_hdf5_relative(self->excluded.items[i]), name) == 0)
            return true;
    return false;
}

static juml_status add_dataset(catalogue *self, hid_t dataset, const char *name)
{
    char entry[256];
    (void)snprintf(entry, sizeof entry, "%.150s (%s)", name, juml_hdf5_spell_shape(dataset).text);
    JUML_TRY(juml_names_add(&self->names, name));
    JUML_TRY(juml_names_add(&self->entries, entry));

    JUML_SCOPED_ID space = H5Dget_space(dataset);
    JUML_SCOPED_ID stored = H5Dget_type(dataset);
    juml_type type = JUML_FLOAT64;
    if (H5Sget_simple_extent_ndims(space) < 1 || is_excluded(self, name))
        return JUML_OK;
    if (juml_hdf5_nearest_type(stored, &type))
        return juml_names_add(&self->numbers, name);
    return juml_hdf5_is_text(dataset) ? juml_names_add(&self->texts, name) : JUML_OK;
}

/* A soft link only repeats a dataset, or leads nowhere. */
static herr_t visit(hid_t file, const char *name, const H5L_info_t *link, void *user)
{
    catalogue *self = user;
    if (link->type == H5L_TYPE_SOFT)
        return 0;
    JUML_SCOPED_ID object = H5Oopen(file, name, H5P_DEFAULT);
    if (H5Iget_type(object) == H5I_DATASET)
        self->status = add_dataset(self, object, name);
    return self->status != JUML_OK;
}

static juml_status compile(hid_t file, const char *path, catalogue *self)
{
    if (H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, visit, self) < 0)
        return juml_hdf5_fail("read", path);
    JUML_TRY(self->status);
    return self->names.count ? JUML_OK : juml_fail(JUML_ERROR_FILE, "%s has no datasets", path);
}

static void clear(catalogue *self)
{
    juml_names_clear(&self->excluded);
    juml_names_clear(&self->names);
    juml_names_clear(&self->entries);
    juml_names_clear(&self->numbers);
    juml_names_clear(&self->texts);
}

static juml_status choose(hid_t file, const char *path, catalogue *self, juml_names *names)
{
    JUML_TRY(compile(file, path, self));
    const juml_names *choices = self->numbers.count ? &self->numbers : &self->texts;
    if (choices->count == 0)
        return juml_fail(JUML_ERROR_FILE, "%s has no %sarray of numbers or text; it has: %s", path,
                         self->excluded.count ? "other " : "", juml_names_list(&self->entries).text);
    if (choices->count > 1)
        return juml_fail(JUML_ERROR_FILE, "%s has several datasets; name one, as in %s:%s. Choose from: %s",
                         path, path, choices->items[0], juml_names_list(&self->entries).text);
    return juml_names_add(names, choices->items[0]);
}

juml_status juml_hdf5_choose(hid_t file, const char *path, const char *exclude, juml_names *names)
{
    catalogue self = {0};
    juml_status status = exclude && *exclude ? juml_names_split(&self.excluded, exclude, ',') : JUML_OK;
    if (status == JUML_OK)
        status = choose(file, path, &self, names);
    clear(&self);
    return status;
}

static juml_status refuse_name(hid_t file, const char *path, const char *name, bool is_group, catalogue *self)
{
    JUML_TRY(compile(file, path, self));
    const juml_listing choices = juml_names_list(&self->entries);
    const char *guess = juml_closest_name(name, (const char *const *)self->names.items, self->names.count);
    if (is_group)
        return juml_fail(JUML_ERROR_FILE, "%s:%s is a group, not a dataset; choose from: %s", path, name,
                         choices.text);
    if (guess)
        return juml_fail(JUML_ERROR_FILE, "%s has no dataset '%s'; did you mean '%s'? Choose from: %s", path,
                         name, guess, choices.text);
    return juml_fail(JUML_ERROR_FILE, "%s has no dataset '%s'; choose from: %s", path, name, choices.text);
}

juml_status juml_hdf5_require_dataset(hid_t file, const char *path, const char *name)
{
    const bool is_linked = H5Lexists(file, name, H5P_DEFAULT) > 0;
    JUML_SCOPED_ID object = H5Oopen(file, *name ? name : "/", H5P_DEFAULT);
    if (object < 0 && is_linked)
        return juml_fail(JUML_ERROR_FILE, "%s:%s is damaged, or is a link to something that is missing", path,
                         name);
    if (H5Iget_type(object) == H5I_DATASET)
        return JUML_OK;
    catalogue self = {0};
    const juml_status status = refuse_name(file, path, name, H5Iget_type(object) == H5I_GROUP, &self);
    clear(&self);
    return status;
}

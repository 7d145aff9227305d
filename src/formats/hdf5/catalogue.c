#include "formats/hdf5/catalogue.h"

#include "base/memory.h"
#include "base/spelling.h"
#include "formats/layout.h"

#include <stdio.h>
#include <string.h>

static const char vaex_table[] = "table/columns";

typedef enum kind { OTHER, NUMBERS, TEXT } kind;

typedef struct entry {
    kind kind;
    size_t owner_length; /* of the name of the group or compound dataset that has it */
    bool is_member;
    int64_t length; /* -1 unless it is a list */
} entry;

typedef struct catalogue {
    juml_contents *contents;
    entry *entries;
    int64_t capacity;
    juml_status status;
} catalogue;

const char *juml_hdf5_relative(const char *name)
{
    return name + strspn(name, "/");
}

static size_t owner_length(const char *name)
{
    const char *slash = strrchr(name, '/');
    return slash ? (size_t)(slash - name) : 0;
}

hid_t juml_hdf5_item_type(hid_t dataset, const char *member)
{
    JUML_SCOPED_ID type = H5Dget_type(dataset);
    return member ? H5Tget_member_type(type, (unsigned)H5Tget_member_index(type, member)) : H5Tcopy(type);
}

/* vaex keeps each column in a group below this one. */
static bool is_arrow(hid_t file, const char *name)
{
    const size_t length = sizeof vaex_table - 1;
    if (strncmp(name, vaex_table, length) != 0 || name[length] != '/' || owner_length(name) != length)
        return false;
    JUML_SCOPED_ID group = H5Gopen2(file, name, H5P_DEFAULT);
    return group >= 0 && H5Lexists(group, "data", H5P_DEFAULT) > 0;
}

/* --- Listing --- */

static juml_status add_entry(catalogue *self, const char *name, hid_t dataset, hid_t type, entry added)
{
    JUML_SCOPED_ID space = H5Dget_space(dataset);
    JUML_SCOPED_ID base = H5Tget_class(type) == H5T_ARRAY ? H5Tget_super(type) : H5Tcopy(type);
    hsize_t shape[H5S_MAX_RANK];
    juml_layout layout = {.axes = H5Sget_simple_extent_dims(space, shape, NULL)};
    const bool is_matlab = H5Aexists(dataset, "MATLAB_class") > 0;
    for (int axis = 0; axis < layout.axes; axis++)
        layout.shape[axis] = (int64_t)shape[is_matlab ? layout.axes - 1 - axis : axis] + added.length;
    juml_type nearest = JUML_FLOAT64;
    if (layout.axes > 0 && !juml_hdf5_is_foreign_class(dataset))
        added.kind = juml_hdf5_nearest_type(base, &nearest) ? NUMBERS
                     : H5Tget_class(type) == H5T_STRING     ? TEXT
                                                            : OTHER;
    added.length = layout.axes == 1 ? layout.shape[0] : -1;
    added.owner_length = owner_length(name);
    const int64_t count = self->contents->names.count;
    JUML_TRY(juml_reserve(&self->entries, &self->capacity, count + 1, sizeof added));
    self->entries[count] = added;
    return juml_contents_add(self->contents, name, "%s %s%s", juml_layout_spell(&layout, NULL).text,
                             juml_hdf5_type_name(base), H5Tget_class(type) == H5T_ARRAY ? " arrays" : "");
}

static juml_status add_dataset(catalogue *self, hid_t dataset, const char *name)
{
    JUML_SCOPED_ID type = H5Dget_type(dataset);
    if (H5Tget_class(type) != H5T_COMPOUND || juml_hdf5_is_complex(type))
        return add_entry(self, name, dataset, type, (entry){0});
    for (int i = 0; i < H5Tget_nmembers(type); i++) {
        JUML_SCOPED_ID member = H5Tget_member_type(type, (unsigned)i);
        char whole[PATH_MAX], *own = H5Tget_member_name(type, (unsigned)i);
        (void)snprintf(whole, sizeof whole, "%s/%s", name, own ? own : "");
        H5free_memory(own);
        JUML_TRY(add_entry(self, whole, dataset, member, (entry){.is_member = true}));
    }
    return JUML_OK;
}

/* Text has one offset more than it has rows. */
static juml_status add_arrow(catalogue *self, hid_t group, const char *name)
{
    JUML_SCOPED_ID data = H5Dopen2(group, "data", H5P_DEFAULT);
    JUML_SCOPED_ID offsets = H5Dopen2(group, "indices", H5P_DEFAULT);
    JUML_SCOPED_ID type = H5Dget_type(data);
    return add_entry(self, name, offsets >= 0 ? offsets : data, type,
                     (entry){.length = offsets >= 0 ? -1 : 0});
}

/* A soft link only repeats a dataset, or leads nowhere. MATLAB hides the insides of its cells under a #. */
static herr_t visit(hid_t file, const char *name, const H5L_info_t *link, void *user)
{
    catalogue *self = user;
    char owner[PATH_MAX];
    (void)snprintf(owner, sizeof owner, "%.*s", (int)owner_length(name), name);
    if (link->type == H5L_TYPE_SOFT || strncmp(name, "#refs#", 6) == 0 ||
        strncmp(name, "#subsystem#", 11) == 0 || is_arrow(file, owner))
        return 0;
    JUML_SCOPED_ID object = H5Oopen(file, name, H5P_DEFAULT);
    if (H5Iget_type(object) == H5I_DATASET)
        self->status = add_dataset(self, object, name);
    else if (is_arrow(file, name))
        self->status = add_arrow(self, object, name);
    return self->status != JUML_OK;
}

static juml_status compile(hid_t file, const char *path, catalogue *self)
{
    if (H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, visit, self) < 0)
        return juml_hdf5_fail("read", path);
    JUML_TRY(self->status);
    return self->contents->names.count ? JUML_OK : juml_fail(JUML_ERROR_FILE, "%s has no datasets", path);
}

juml_status juml_hdf5_list(hid_t file, const char *path, juml_contents *contents)
{
    catalogue self = {.contents = contents};
    const juml_status status = compile(file, path, &self);
    free(self.entries);
    return status;
}

/* What is asked of a whole catalogue. */
typedef struct question {
    const char *path, *name;
    const juml_open_options *options;
    juml_names *answer;
} question;

static juml_status consult(hid_t file, const question *asked,
                           juml_status (*answer)(const catalogue *, const question *))
{
    juml_contents contents = {0};
    catalogue self = {.contents = &contents};
    juml_status status = compile(file, asked->path, &self);
    if (status == JUML_OK)
        status = answer(&self, asked);
    juml_contents_clear(&contents);
    free(self.entries);
    return status;
}

/* --- Choosing --- */

/* The columns of a compound dataset, and those of vaex, make one choice together. */
static juml_status list_choices(const catalogue *self, const question *asked, kind wanted)
{
    for (int64_t i = 0; i < self->contents->names.count; i++) {
        const entry *each = &self->entries[i];
        const char *name = self->contents->names.items[i];
        if (each->kind != wanted || juml_is_listed(asked->options->exclude, name))
            continue;
        const bool in_table = each->is_member || strncmp(name, vaex_table, sizeof vaex_table - 1) == 0;
        char choice[PATH_MAX];
        (void)snprintf(choice, sizeof choice, "%.*s",
                       in_table && wanted == NUMBERS ? (int)each->owner_length : PATH_MAX - 1, name);
        if (asked->answer->count == 0 || strcmp(asked->answer->items[asked->answer->count - 1], choice) != 0)
            JUML_TRY(juml_names_add(asked->answer, choice));
    }
    return JUML_OK;
}

static juml_status choose(const catalogue *self, const question *asked)
{
    const char *path = asked->path;
    JUML_TRY(list_choices(self, asked, NUMBERS));
    if (asked->answer->count == 0)
        JUML_TRY(list_choices(self, asked, TEXT));
    if (asked->answer->count == 0)
        return juml_fail(JUML_ERROR_FILE, "%s has no %sarray of numbers or text; it has: %s", path,
                         asked->options->exclude ? "other " : "", juml_contents_list(self->contents).text);
    if (asked->answer->count > 1)
        return juml_fail(JUML_ERROR_FILE, "%s has several datasets; name one, as in %s:%s. Choose from: %s",
                         path, path, asked->answer->items[0], juml_contents_list(self->contents).text);
    return JUML_OK;
}

juml_status juml_hdf5_choose(hid_t file, const char *path, const char *exclude, juml_names *names)
{
    return consult(file, &(question){path, NULL, &(juml_open_options){.exclude = exclude}, names}, choose);
}

/* --- Tables --- */

static bool is_in_table(const catalogue *self, int64_t index, const char *table)
{
    size_t length = strlen(table);
    length -= length > 0 && table[length - 1] == '/';
    return self->entries[index].owner_length == length &&
           strncmp(self->contents->names.items[index], table, length) == 0;
}

/* A name that comes again was another file's. */
static juml_status take_preferred(const catalogue *self, const question *asked, const juml_names *preferred,
                                  bool *has_all)
{
    const juml_names *names = &self->contents->names;
    *has_all = preferred->count > 0;
    for (int64_t p = 0; p < preferred->count && *has_all; p++) {
        int64_t i = 0;
        while (i < names->count && !(is_in_table(self, i, asked->name) &&
                                     strcmp(basename(names->items[i]), preferred->items[p]) == 0))
            i++;
        *has_all = i < names->count;
        if (*has_all && juml_names_find(preferred, preferred->items[p]) == p)
            JUML_TRY(juml_names_add(asked->answer, names->items[i]));
    }
    return JUML_OK;
}

static juml_status list_columns(const catalogue *self, const question *asked)
{
    juml_names *columns = asked->answer, preferred = {0};
    juml_status status =
        asked->options->prefer ? juml_names_split(&preferred, asked->options->prefer, ',') : JUML_OK;
    bool has_all = false;
    if (status == JUML_OK)
        status = take_preferred(self, asked, &preferred, &has_all);
    juml_names_clear(&preferred);
    if (status != JUML_OK || has_all)
        return status;
    juml_names_clear(columns);
    const entry *first = NULL;
    bool is_table = true;
    for (int64_t i = 0; i < self->contents->names.count; i++) {
        const entry *each = &self->entries[i];
        const char *name = self->contents->names.items[i];
        if (!is_in_table(self, i, asked->name) || each->kind != NUMBERS ||
            juml_is_listed(asked->options->exclude, name))
            continue;
        first = first ? first : each;
        is_table = is_table && (each->is_member || (each->length >= 0 && each->length == first->length));
        JUML_TRY(juml_names_add(columns, name));
    }
    if (first && is_table)
        return JUML_OK;
    return juml_fail(
        JUML_ERROR_FILE,
        "%s:%s is a group or a compound, but no table of numbers in equally long columns; choose from: %s",
        asked->path, *asked->name ? asked->name : "/", juml_contents_list(self->contents).text);
}

juml_status juml_hdf5_expand(hid_t file, const char *path, const char *name, const juml_open_options *options,
                             juml_names *items)
{
    name = juml_hdf5_relative(name);
    JUML_SCOPED_ID object = H5Oopen(file, *name ? name : "/", H5P_DEFAULT);
    JUML_SCOPED_ID type = H5Iget_type(object) == H5I_DATASET ? H5Dget_type(object) : H5I_INVALID_HID;
    if (H5Iget_type(object) == H5I_GROUP && H5Aexists(object, "MATLAB_sparse") > 0)
        return juml_fail(JUML_ERROR_FILE, "%s:%s is a sparse MATLAB matrix; save full(%s) instead", path,
                         name, name);
    if (H5Iget_type(object) == H5I_GROUP ? is_arrow(file, name)
                                         : H5Tget_class(type) != H5T_COMPOUND || juml_hdf5_is_complex(type))
        return juml_names_add(items, name);
    juml_names columns = {0};
    juml_status status = consult(file, &(question){path, name, options, &columns}, list_columns);
    if (status == JUML_OK)
        status = juml_names_add_all(items, &columns);
    juml_names_clear(&columns);
    return status;
}

/* --- Items --- */

static juml_status refuse_name(const catalogue *self, const question *asked)
{
    const juml_names *names = &self->contents->names;
    const char *guess = juml_closest_name(asked->name, (const char *const *)names->items, names->count);
    for (int64_t i = 0; i < names->count && !guess; i++)
        guess = strcmp(basename(names->items[i]), asked->name) == 0 ? names->items[i] : NULL;
    if (guess)
        return juml_fail(JUML_ERROR_FILE, "%s has no dataset '%s'; did you mean '%s'? Choose from: %s",
                         asked->path, asked->name, guess, juml_contents_list(self->contents).text);
    return juml_fail(JUML_ERROR_FILE, "%s has no dataset '%s'; choose from: %s", asked->path, asked->name,
                     juml_contents_list(self->contents).text);
}

juml_status juml_hdf5_find_item(hid_t file, const char *path, const char *name, juml_hdf5_item *item)
{
    *item = (juml_hdf5_item){.is_arrow = is_arrow(file, name)};
    (void)snprintf(item->dataset, sizeof item->dataset, item->is_arrow ? "%s/data" : "%s", name);
    JUML_SCOPED_ID object = H5Oopen(file, item->dataset, H5P_DEFAULT);
    if (H5Iget_type(object) == H5I_DATASET)
        return JUML_OK;
    if (object < 0 && H5Lexists(file, item->dataset, H5P_DEFAULT) > 0)
        return juml_fail(JUML_ERROR_FILE, "%s:%s is damaged, or is a link to something that is missing", path,
                         name);

    item->dataset[owner_length(item->dataset)] = '\0';
    item->member = basename(name);
    JUML_SCOPED_ID owner = H5Dopen2(file, item->dataset, H5P_DEFAULT);
    JUML_SCOPED_ID type = H5Dget_type(owner);
    if (H5Tget_class(type) == H5T_COMPOUND && H5Tget_member_index(type, item->member) >= 0)
        return JUML_OK;
    return consult(file, &(question){.path = path, .name = name}, refuse_name);
}

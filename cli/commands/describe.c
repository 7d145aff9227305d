#include "commands/describe.h"

#include "job/inputs.h"
#include "pool.h"
#include "report/report.h"

#include <juml/blocks.h>

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* --- Columns --- */

/* A column without a name goes by its number, after the name of its `owner` if there is one. */
static void report_column(job *self, const juml_dataset *data, const char *owner, int64_t column,
                          const juml_column_statistics *statistics)
{
    const char *name =
        owner && juml_dataset_columns(data) == 1 ? owner : juml_dataset_column_name(data, column);
    char made[512];
    (void)snprintf(made, sizeof made, "%.400s%s%" PRId64 "%s", owner ? owner : "", owner ? "[" : "", column,
                   owner ? "]" : "");
    report_append(self, "columns",
                  json_pack("{so so so so so so}", "name", json_text(name ? name : made), "min",
                            json_number(statistics->minimum), "max", json_number(statistics->maximum), "mean",
                            json_number(statistics->mean), "std", json_number(statistics->deviation),
                            "missing",
                            statistics->missing < 0 ? json_null() : json_integer(statistics->missing)));
}

static juml_status describe_numbers(job *self, juml_dataset *data, const char *owner)
{
    juml_column_statistics *statistics = NULL;
    JUML_TRY(POOL_NEW(statistics, juml_dataset_columns(data)));
    JUML_TRY(juml_describe_columns(data, statistics, sizeof *statistics));
    for (int64_t column = 0; column < juml_dataset_columns(data); column++)
        report_column(self, data, owner, column, &statistics[column]);
    return JUML_OK;
}

/* Missing values cannot be told from the rows that a condition leaves out. */
static juml_status describe_columns(job *self, juml_dataset *data, const char *owner)
{
    if (!juml_dataset_word(data, 0))
        return describe_numbers(self, data, owner);
    int64_t rows = 0;
    JUML_TRY(juml_dataset_count(data, &rows));
    const int64_t missing = argument(&self->arguments, FLAG_WHERE) ? -1 : juml_dataset_rows(data) - rows;
    report_column(self, data, owner, 0, &(juml_column_statistics){NAN, NAN, NAN, NAN, missing});
    for (int64_t code = 0; !owner && juml_dataset_word(data, code); code++)
        report_append(self, "words", json_text(juml_dataset_word(data, code)));
    return JUML_OK;
}

/* A NaN is no error here: finding them is what the command is for. */
static juml_status describe_samples(job *self)
{
    JUML_TRY(inputs_open(self));
    juml_dataset *data = inputs_dataset(self, ROLE_SAMPLES), *complete = NULL;
    int64_t rows = 0;
    JUML_TRY(juml_dataset_skip_missing(data, &complete));
    const juml_status status = juml_dataset_count(complete, &rows);
    juml_dataset_destroy(complete);
    JUML_TRY(status);
    report_samples(self, rows);
    return describe_columns(self, data, NULL);
}

/* --- Contents --- */

typedef struct item {
    struct item *next;
    const char *name;
} item;

typedef struct listing {
    job *job;
    item *items, **end;
    juml_status status;
} listing;

static juml_status add_item(listing *self, const char *name, const char *description)
{
    const char *path = self->job->inputs->parts[0].address.path;
    char *whole = NULL;
    JUML_TRY(POOL_NEW(*self->end, 1));
    JUML_TRY(POOL_NEW(whole, (int64_t)(strlen(path) + strlen(name)) + 2));
    char *own = stpcpy(stpcpy(whole, path), ":");
    stpcpy(own, name);
    (*self->end)->name = own;
    self->end = &(*self->end)->next;
    report_append(self->job, "contents",
                  json_pack("{so so so}", "name", json_text(name), "address", json_text(whole), "description",
                            json_text(description)));
    return JUML_OK;
}

static void note_item(void *user, const char *name, const char *description)
{
    listing *self = user;
    if (self->status == JUML_OK)
        self->status = add_item(self, name, description);
}

/* One that cannot be read does not hide the others. */
static juml_status describe_item(job *self, const char *name, json_t *entry, bool *has_any)
{
    juml_open_options how = self->options.tables;
    how.feature_axis = argument(&self->arguments, FLAG_FEATURE_AXIS);
    juml_dataset *data = NULL;
    juml_status status =
        juml_dataset_open_with(self->context, self->inputs->parts[0].address.path, name, &how, &data);
    if (status == JUML_OK)
        status = describe_columns(self, data, name);
    if (status == JUML_OK) {
        json_object_set_new(entry, "rows", json_integer(juml_dataset_rows(data)));
        json_object_set_new(entry, "features", json_integer(juml_dataset_columns(data)));
    }
    juml_dataset_destroy(data);
    *has_any |= status == JUML_OK;
    if (status != JUML_ERROR_FILE && status != JUML_ERROR_DATA && status != JUML_ERROR_ARGUMENT)
        return status;
    json_object_set_new(entry, "problem", json_text(juml_last_error()));
    return JUML_OK;
}

juml_status describe_data(job *self)
{
    const address *first = &self->inputs->parts[0].address;
    if (self->inputs->count > 1 || first->names || self->inputs->next)
        return describe_samples(self);
    listing found = {.job = self, .end = &found.items};
    bool needs_names = false;
    JUML_TRY(
        juml_file_list(self->context, first->path, &self->options.tables, note_item, &found, &needs_names));
    JUML_TRY(juml_context_agree(self->context, found.status));
    if (!needs_names)
        return describe_samples(self);
    size_t index = 0;
    bool has_any = false;
    for (const item *each = found.items; each; each = each->next)
        JUML_TRY(describe_item(self, each->name,
                               json_array_get(json_object_get(self->report, "contents"), index++), &has_any));
    return has_any ? JUML_OK
                   : juml_fail(JUML_ERROR_FILE, "nothing in %s can be read; for one, %s", first->path,
                               juml_last_error());
}

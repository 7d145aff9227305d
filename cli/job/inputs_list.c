/* Decides which file and which names each DATA means. */
#include "job/inputs.h"

#include "job/clouds.h"
#include "pool.h"

#include <string.h>

static juml_status add_input(job *self, role purpose, int most_parts, input **added)
{
    JUML_TRY(POOL_NEW(*added, 1));
    (*added)->role = purpose;
    input **end = &self->inputs;
    while (*end)
        end = &(*end)->next;
    *end = *added;
    return POOL_NEW((*added)->parts, most_parts);
}

static juml_status list_samples(job *self)
{
    const word_list *texts = &self->arguments.data;
    input *samples = NULL;
    JUML_TRY(add_input(self, ROLE_SAMPLES, texts->count, &samples));
    for (; samples->count < texts->count; samples->count++) {
        const char *text = texts->items[samples->count];
        if (*text == ':' && !is_file(text))
            return juml_fail(JUML_ERROR_ARGUMENT, "'%s' needs a path before its colon", text);
        JUML_TRY(address_of_input(text, &samples->parts[samples->count].address));
    }
    return JUML_OK;
}

/* Adds the file in `text`, or else that name in `count` of the samples' files from `first` on. */
static juml_status add_parts(const job *self, const char *text, int first, int count, input *list)
{
    part found = {0};
    JUML_TRY(address_of_input(text, &found.address));
    if (*text != ':' && (found.address.names || is_file(found.address.path))) {
        list->parts[list->count++] = found;
        return JUML_OK;
    }
    found.is_guess = *text != ':';
    found.address.names = found.is_guess ? text : text + 1;
    if (!*found.address.names)
        return juml_fail(JUML_ERROR_ARGUMENT, "a name must follow ':'");
    for (int i = first; i < first + count; i++) {
        found.address.path = self->inputs->parts[i].address.path;
        list->parts[list->count++] = found;
    }
    return JUML_OK;
}

int inputs_row_parts(const job *self)
{
    return argument(&self->arguments, FLAG_STACK) ? 1 : self->inputs->count;
}

/* One text serves all the samples' files; several go with one file each. */
static juml_status list_per_row(job *self, role purpose, flag_id id)
{
    const word_list *texts = &self->arguments.values[id];
    const int files = inputs_row_parts(self);
    if (texts->count == 0)
        return JUML_OK;
    input *list = NULL;
    JUML_TRY(add_input(self, purpose, texts->count + files, &list));
    if (texts->count == 1)
        return add_parts(self, texts->items[0], 0, files, list);
    if (files > 1 && texts->count != files)
        return juml_fail(JUML_ERROR_ARGUMENT, "give %s once, or once for each of the %d DATA", flags[id].name,
                         files);
    for (int i = 0; i < texts->count; i++)
        JUML_TRY(add_parts(self, texts->items[i], files > 1 ? i : 0, 1, list));
    return JUML_OK;
}

static juml_status list_condition(job *self, const char *text)
{
    text += strspn(text, " ");
    const char *condition = text + strcspn(text, "=!<>");
    size_t length = (size_t)(condition - text);
    while (length > 0 && text[length - 1] == ' ')
        length--;
    if (length == 0 || !*condition)
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "--where takes a name, a comparison and a value in quotes, such as 'class!=2' or "
                         "'height>1.5', not '%s'",
                         text);
    const char *name = NULL;
    input *list = NULL;
    JUML_TRY(pool_copy(text, length, &name));
    JUML_TRY(add_input(self, ROLE_CONDITION, inputs_row_parts(self), &list));
    list->detail = condition;
    return add_parts(self, name, 0, inputs_row_parts(self), list);
}

juml_status inputs_list(job *self)
{
    JUML_TRY(list_samples(self));
    JUML_TRY(list_per_row(self, ROLE_LABELS, FLAG_LABELS));
    JUML_TRY(list_per_row(self, ROLE_WEIGHTS, FLAG_WEIGHTS));
    JUML_TRY(list_per_row(self, ROLE_GROUPS, FLAG_GROUPS));
    const word_list *conditions = &self->arguments.values[FLAG_WHERE];
    for (int i = 0; i < conditions->count; i++)
        JUML_TRY(list_condition(self, conditions->items[i]));
    return clouds_open(self, inputs_row_parts(self));
}

juml_status inputs_list_parameter(job *self, const char *parameter, const char *text)
{
    input *list = NULL;
    JUML_TRY(add_input(self, ROLE_PARAMETER, 1, &list));
    list->detail = parameter;
    return add_parts(self, text, 0, 1, list);
}

/* Lists of hosts as Slurm writes them, and their natural order. */
#include "base/memory.h"
#include "topology/topology.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_NAME = 255, MOST_DIGITS = 9 };

static const char digits[] = "0123456789", separators[] = ",; \t\"";

/* --- Expanding a list --- */

typedef struct expansion {
    juml_names *names;
    int64_t room;
    const char *item, *end;
    char name[LONGEST_NAME + MOST_DIGITS + 1];
} expansion;

static juml_status refuse(const expansion *self, const char *why)
{
    return juml_fail(JUML_ERROR_ARGUMENT, "'%.*s' %s", (int)(self->end - self->item), self->item, why);
}

static bool read_number(const char **text, int *number)
{
    const size_t length = strspn(*text, digits);
    *number = length <= MOST_DIGITS ? (int)strtol(*text, NULL, 10) : 0;
    *text += length;
    return length > 0 && length <= MOST_DIGITS;
}

static juml_status expand(expansion *self, int length, const char *rest);

/* Takes a number or a range such as 01-16 from `*range`, and goes on with `rest` after each. */
static juml_status expand_range(expansion *self, int length, const char **range, const char *rest)
{
    const int width = (int)strspn(*range, digits);
    int low = 0, high = 0;
    bool is_valid = read_number(range, &low);
    high = low;
    if (**range == '-') {
        ++*range;
        is_valid &= read_number(range, &high);
    }
    if (!is_valid || high < low)
        return refuse(self, "needs numbers or rising ranges, as in dev[0-5,8]");
    for (int number = low; number <= high; number++)
        JUML_TRY(expand(self, length + sprintf(self->name + length, "%0*d", width, number), rest));
    return JUML_OK;
}

/* `name` has `length` letters so far. */
static juml_status expand(expansion *self, int length, const char *rest)
{
    for (; rest < self->end && *rest != '[' && *rest != ']' && length <= LONGEST_NAME; rest++)
        self->name[length++] = *rest;
    if (length > LONGEST_NAME)
        return refuse(self, "is too long for a name");
    self->name[length] = '\0';
    if (rest == self->end)
        return self->room-- > 0 ? juml_names_add(self->names, self->name)
                                : refuse(self, "names too many hosts");
    const char *close = memchr(rest, ']', (size_t)(self->end - rest));
    if (!close || close == rest)
        return refuse(self, "has a bracket without its partner");
    while (rest < close) {
        rest++;
        JUML_TRY(expand_range(self, length, &rest, close + 1));
        if (*rest != ',' && rest != close)
            return refuse(self, "needs commas between its numbers, as in dev[0-5,8]");
    }
    return JUML_OK;
}

static const char *end_of_item(const char *text)
{
    for (bool is_inside = false; *text && (is_inside || !strchr(separators, *text)); text++)
        is_inside = *text == '[' || (is_inside && *text != ']');
    return text;
}

juml_status juml_expand_hosts(const char *list, juml_names *names)
{
    expansion self = {.names = names, .room = JUML_MOST_NODES, .end = list};
    while (*(self.item = self.end + strspn(self.end, separators))) {
        self.end = end_of_item(self.item);
        const char *range = self.item, *dash = range + strspn(range, digits);
        const bool is_range = dash > range && *dash == '-' && dash + 1 + strspn(dash + 1, digits) == self.end;
        JUML_TRY(is_range ? expand_range(&self, 0, &range, self.end) : expand(&self, 0, self.item));
    }
    return JUML_OK;
}

/* --- Finding names --- */

static int compare_hosts(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

void juml_sort_hosts(juml_names *names)
{
    if (names->count == 0)
        return;
    qsort((void *)names->items, (size_t)names->count, sizeof *names->items, compare_hosts);
    int64_t kept = 1;
    for (int64_t i = 1; i < names->count; i++)
        if (strcmp(names->items[i], names->items[kept - 1]) == 0)
            free(names->items[i]);
        else
            names->items[kept++] = names->items[i];
    names->count = kept;
}

int juml_search_hosts(const juml_names *sorted, const char *name)
{
    char *const *found =
        sorted->count == 0
            ? NULL
            : (char *const *)bsearch((const void *)&name, (void *)sorted->items, (size_t)sorted->count,
                                     sizeof *sorted->items, compare_hosts);
    return found ? (int)(found - sorted->items) : -1;
}

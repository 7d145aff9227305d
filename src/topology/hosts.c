/* Lists of hosts as Slurm writes them, and the allocation of a topology's nodes. */
#include "base/error.h"
#include "base/lines.h"
#include "base/memory.h"
#include "base/text.h"
#include "topology/topology.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { LONGEST_NAME = 255, MOST_DIGITS = 9 };

static const char digits[] = "0123456789", separators[] = ", \t";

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

/* By what the description calls it: a file's label, or else the number. */
static int find_node(const juml_topology *self, const char *label)
{
    int64_t number = -1;
    if (self->labels.count > 0)
        return juml_search_hosts(&(juml_names){self->labels.items, self->nodes, 0}, label);
    return juml_parse_integer(label, &number) && number >= 0 && number < self->nodes ? (int)number : -1;
}

const char *juml_topology_name(const juml_topology *topology, int vertex)
{
    const char *given = juml_names_at(&topology->given_names, vertex);
    if (given && *given)
        return given;
    return topology->has_own_labels || vertex >= topology->nodes ? juml_names_at(&topology->labels, vertex)
                                                                 : NULL;
}

/* --- Allocating --- */

typedef struct allocation {
    juml_names labels, names; /* of the chosen nodes; either may be empty */
    int *hosts, count;
    int *places;   /* of each node among the hosts */
    char **sorted; /* the same names */
    juml_names by_node;
} allocation;

/* As in a launcher's host file, whose settings such as slots=4 are passed over. The words of a title, or the
 * number in "node1 4", must not become hosts. */
static juml_status read_host_line(void *user, char *line, int64_t number)
{
    (void)number;
    juml_drop_comment(line);
    bool goes_on = true;
    for (const char *word = NULL; (word = strtok_r(line, " \t", &line));) {
        if (strchr(word, '='))
            continue;
        if (!goes_on)
            return juml_fail(JUML_ERROR_FILE,
                             "'%s' follows a host; a line has one host, or a list with commas, and a comment "
                             "begins with #",
                             word);
        JUML_TRY(juml_expand_hosts(word, user));
        goes_on = word[strlen(word) - 1] == ',';
    }
    return JUML_OK;
}

static juml_status read_hosts(const char *text, juml_names *names)
{
    struct stat facts;
    const bool is_file = strchr(text, '/') || (stat(text, &facts) == 0 && S_ISREG(facts.st_mode));
    JUML_TRY(is_file ? juml_read_lines(text, read_host_line, names) : juml_expand_hosts(text, names));
    return names->count > 0 ? JUML_OK : juml_fail(JUML_ERROR_ARGUMENT, "'%s' names no hosts", text);
}

static juml_status read_lists(const juml_topology *self, const char *hosts, allocation *draft)
{
    const char *at = strchr(hosts, '/') ? NULL : strchr(hosts, '@');
    if (!at) {
        JUML_TRY(read_hosts(hosts, &draft->labels));
        if (!self->has_host_names && !juml_parse_integer(draft->labels.items[0], &(int64_t){0})) {
            draft->names = draft->labels;
            draft->labels = (juml_names){0};
        }
        return JUML_OK;
    }
    char *before = NULL;
    JUML_TRY(juml_format(&before, "%.*s", (int)(at - hosts), hosts));
    const juml_status status = read_hosts(before, &draft->names);
    free(before);
    JUML_TRY(status);
    JUML_TRY(read_hosts(at + 1, &draft->labels));
    if (draft->names.count != draft->labels.count)
        return juml_fail(JUML_ERROR_ARGUMENT, "'%s' has %d names for %d nodes", hosts,
                         (int)draft->names.count, (int)draft->labels.count);
    return JUML_OK;
}

static juml_status refuse_repeat(const char *host)
{
    return juml_fail(JUML_ERROR_ARGUMENT,
                     "the host %s is listed twice; list each once, however many cores it has", host);
}

static juml_status check_names(allocation *draft)
{
    JUML_TRY(JUML_COPY(draft->sorted, draft->names.items, draft->names.count));
    qsort((void *)draft->sorted, (size_t)draft->names.count, sizeof *draft->sorted, compare_hosts);
    for (int64_t i = 1; i < draft->names.count; i++)
        if (strcmp(draft->sorted[i], draft->sorted[i - 1]) == 0)
            return refuse_repeat(draft->sorted[i]);
    return JUML_OK;
}

static juml_status choose_nodes(const juml_topology *self, allocation *draft)
{
    if (draft->names.count > self->nodes)
        return juml_fail(JUML_ERROR_ARGUMENT, "%d hosts are named, but the network has %d nodes",
                         (int)draft->names.count, self->nodes);
    draft->count = (int)(draft->labels.count  ? draft->labels.count
                         : draft->names.count ? draft->names.count
                                              : self->nodes);
    JUML_TRY(JUML_NEW(draft->hosts, draft->count));
    JUML_TRY(juml_new_unset(&draft->places, self->nodes));
    for (int i = 0; i < draft->count; i++) {
        const char *label = juml_names_at(&draft->labels, i);
        const int node = draft->hosts[i] = label ? find_node(self, label) : i;
        if (node < 0)
            return juml_fail(JUML_ERROR_ARGUMENT, "the host %s is not among the network's %d nodes", label,
                             self->nodes);
        if (draft->places[node] >= 0)
            return refuse_repeat(label);
        draft->places[node] = i;
    }
    return JUML_OK;
}

static juml_status name_nodes(const juml_topology *self, allocation *draft)
{
    for (int node = 0; node < self->nodes; node++)
        JUML_TRY(juml_names_add(&draft->by_node,
                                draft->places[node] < 0 ? "" : draft->names.items[draft->places[node]]));
    return JUML_OK;
}

static juml_status allocate(juml_topology *self, const char *hosts, allocation *draft)
{
    JUML_TRY(hosts ? read_lists(self, hosts, draft) : JUML_OK);
    JUML_TRY(draft->names.count > 0 ? check_names(draft) : JUML_OK);
    JUML_TRY(choose_nodes(self, draft));
    JUML_TRY(draft->names.count > 0 ? name_nodes(self, draft) : JUML_OK);
    free(self->hosts);
    juml_names_clear(&self->given_names);
    self->hosts = draft->hosts;
    self->host_count = draft->count;
    self->given_names = draft->by_node;
    draft->hosts = NULL;
    draft->by_node = (juml_names){0};
    return JUML_OK;
}

juml_status juml_topology_allocate(juml_topology *topology, const char *hosts, int cores)
{
    if (!topology)
        return juml_null_argument(__func__);
    if (cores < 1 || cores > JUML_MOST_CORES)
        return juml_fail(JUML_ERROR_ARGUMENT, "a host can have 1 to %d cores, not %d", JUML_MOST_CORES,
                         cores);
    allocation draft = {0};
    const juml_status status = allocate(topology, hosts, &draft);
    if (status == JUML_OK)
        topology->cores = cores;
    juml_names_clear(&draft.labels);
    juml_names_clear(&draft.names);
    juml_names_clear(&draft.by_node);
    free(draft.hosts);
    free(draft.places);
    free((void *)draft.sorted);
    return status;
}

int juml_topology_host(const juml_topology *topology, int index)
{
    return index >= 0 && index < topology->host_count ? topology->hosts[index] : -1;
}

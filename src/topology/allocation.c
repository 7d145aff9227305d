/* Which of a topology's nodes a job has, and what they are called. */
#include "base/error.h"
#include "base/lines.h"
#include "base/memory.h"
#include "base/text.h"
#include "topology/topology.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

/* --- Reading a list --- */

typedef struct host_list {
    juml_names hosts;
    char *source;             /* the list itself, or its file */
    int64_t *lines, capacity; /* of each host, if it is a file */
} host_list;

static void clear_list(host_list *list)
{
    juml_names_clear(&list->hosts);
    free(list->source);
    free(list->lines);
}

static juml_status blame(const host_list *list, int64_t index, juml_status status)
{
    return list->lines ? juml_blame_line(list->source, list->lines[index], status) : status;
}

/* The 4 in MPICH's node1:4 and Slurm's node1*4. */
static void drop_count(char *word)
{
    char *mark = strpbrk(word, ":*");
    if (mark && mark > word && juml_parse_integer(mark + 1, &(int64_t){0}))
        *mark = '\0';
}

/* Such as slots=4, or slots = 4. */
static bool skip_setting(const char *word, char **rest)
{
    if ((*rest)[strspn(*rest, " \t")] == '=')
        return strtok_r(*rest, " \t=", rest) != NULL;
    return isalpha((unsigned char)*word) && strchr(word, '=');
}

/* The first two are sinfo's. */
static bool is_heading(const char *line)
{
    return strcmp(line, "NODELIST") == 0 || strcmp(line, "HOSTNAMES") == 0 ||
           strcasecmp(line, "hostname") == 0;
}

/* As in a launcher's host file, whose settings are passed over. The words of a title, or the
 * number in "node1 4", must not become hosts. */
static juml_status read_host_line(void *user, char *line, int64_t number)
{
    host_list *list = user;
    const int64_t first = list->hosts.count;
    if (!juml_drop_comment(line) || (first == 0 && is_heading(line)))
        return JUML_OK;
    bool goes_on = true;
    for (char *word = NULL; (word = strtok_r(line, " \t", &line));) {
        if (skip_setting(word, &line))
            continue;
        if (!goes_on)
            return juml_fail(JUML_ERROR_FILE,
                             "'%s' follows a host; a line has one host, or a list with commas, and a comment "
                             "begins with #",
                             word);
        goes_on = strchr(",;", word[strlen(word) - 1]) != NULL;
        drop_count(word);
        JUML_TRY(juml_expand_hosts(word, &list->hosts));
    }
    JUML_TRY(juml_reserve(&list->lines, &list->capacity, list->hosts.count, sizeof *list->lines));
    for (int64_t i = first; i < list->hosts.count; i++)
        list->lines[i] = number;
    return JUML_OK;
}

/* A mistyped hosts.txt must not become the only host. */
static bool names_file(const char *text)
{
    struct stat facts;
    const char *ending = strrchr(text, '.');
    return strchr(text, '/') || (ending && strcmp(ending, ".txt") == 0) ||
           (stat(text, &facts) == 0 && S_ISREG(facts.st_mode));
}

static juml_status read_list(const char *text, size_t length, host_list *list)
{
    JUML_TRY(juml_format(&list->source, "%.*s", (int)length, text));
    JUML_TRY(names_file(list->source) ? juml_read_lines(list->source, read_host_line, list)
                                      : juml_expand_hosts(list->source, &list->hosts));
    return list->hosts.count > 0 ? JUML_OK
                                 : juml_fail(JUML_ERROR_ARGUMENT, "'%s' names no hosts", list->source);
}

/* --- Allocating --- */

typedef struct allocation {
    host_list labels, names; /* of the chosen nodes; either may be empty */
    int *hosts, count;
    int *places; /* of each node among the hosts */
    juml_names sorted;
    bool *is_seen; /* for each of those */
    juml_names by_node;
} allocation;

static juml_status read_lists(const juml_topology *self, const char *hosts, allocation *draft)
{
    const char *at = strchr(hosts, '/') ? NULL : strchr(hosts, '@');
    if (!at) {
        JUML_TRY(read_list(hosts, strlen(hosts), &draft->labels));
        if (!self->has_host_names && !juml_parse_integer(draft->labels.hosts.items[0], &(int64_t){0})) {
            draft->names = draft->labels;
            draft->labels = (host_list){0};
        }
        return JUML_OK;
    }
    JUML_TRY(read_list(hosts, (size_t)(at - hosts), &draft->names));
    JUML_TRY(read_list(at + 1, strlen(at + 1), &draft->labels));
    if (draft->names.hosts.count != draft->labels.hosts.count)
        return juml_fail(JUML_ERROR_ARGUMENT, "'%s' has %d names for %d nodes", hosts,
                         (int)draft->names.hosts.count, (int)draft->labels.hosts.count);
    return JUML_OK;
}

static juml_status refuse_repeat(const host_list *list, int64_t index)
{
    return blame(list, index,
                 juml_fail(JUML_ERROR_ARGUMENT,
                           "the host %s is listed twice; list each once, however many cores it has",
                           list->hosts.items[index]));
}

static juml_status check_names(allocation *draft)
{
    const juml_names *names = &draft->names.hosts;
    JUML_TRY(juml_names_add_all(&draft->sorted, names));
    juml_sort_hosts(&draft->sorted);
    JUML_TRY(JUML_NEW(draft->is_seen, draft->sorted.count));
    for (int64_t i = 0; i < names->count; i++) {
        bool *is_seen = &draft->is_seen[juml_search_hosts(&draft->sorted, names->items[i])];
        if (*is_seen)
            return refuse_repeat(&draft->names, i);
        *is_seen = true;
    }
    return JUML_OK;
}

/* By what the description calls it: a file's label, or else the number. */
static int find_node(const juml_topology *self, const char *label)
{
    int64_t number = -1;
    if (self->labels.count > 0)
        return juml_search_hosts(&(juml_names){self->labels.items, self->nodes, 0}, label);
    return juml_parse_integer(label, &number) && number >= 0 && number < self->nodes ? (int)number : -1;
}

static juml_status choose_nodes(const juml_topology *self, allocation *draft)
{
    const int labels = (int)draft->labels.hosts.count, names = (int)draft->names.hosts.count;
    if (names > self->nodes)
        return juml_fail(JUML_ERROR_ARGUMENT, "%d hosts are named, but the network has %d nodes", names,
                         self->nodes);
    draft->count = labels ? labels : names ? names : self->nodes;
    JUML_TRY(JUML_NEW(draft->hosts, draft->count));
    JUML_TRY(juml_new_unset(&draft->places, self->nodes));
    for (int i = 0; i < draft->count; i++) {
        const char *label = juml_names_at(&draft->labels.hosts, i);
        const int node = draft->hosts[i] = label ? find_node(self, label) : i;
        if (node < 0)
            return blame(&draft->labels, i,
                         juml_fail(JUML_ERROR_ARGUMENT, "the host %s is not among the network's %d nodes",
                                   label, self->nodes));
        if (draft->places[node] >= 0)
            return refuse_repeat(&draft->labels, i);
        draft->places[node] = i;
    }
    return JUML_OK;
}

static juml_status name_nodes(const juml_topology *self, allocation *draft)
{
    for (int node = 0; node < self->nodes; node++)
        JUML_TRY(juml_names_add(
            &draft->by_node, draft->places[node] < 0 ? "" : draft->names.hosts.items[draft->places[node]]));
    return JUML_OK;
}

static juml_status allocate(juml_topology *self, const char *hosts, allocation *draft)
{
    JUML_TRY(hosts ? read_lists(self, hosts, draft) : JUML_OK);
    JUML_TRY(draft->names.hosts.count > 0 ? check_names(draft) : JUML_OK);
    JUML_TRY(choose_nodes(self, draft));
    JUML_TRY(draft->names.hosts.count > 0 ? name_nodes(self, draft) : JUML_OK);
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
    clear_list(&draft.labels);
    clear_list(&draft.names);
    juml_names_clear(&draft.sorted);
    juml_names_clear(&draft.by_node);
    free(draft.hosts);
    free(draft.places);
    free(draft.is_seen);
    return status;
}

int juml_topology_host(const juml_topology *topology, int index)
{
    return index >= 0 && index < topology->host_count ? topology->hosts[index] : -1;
}

const char *juml_topology_name(const juml_topology *topology, int vertex)
{
    const char *given = juml_names_at(&topology->given_names, vertex);
    if (given && *given)
        return given;
    return topology->has_own_labels || vertex >= topology->nodes ? juml_names_at(&topology->labels, vertex)
                                                                 : NULL;
}

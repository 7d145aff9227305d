/* Networks from files: Slurm's topology.conf, and lists of edges. The first line tells which it is. */
#include "base/integers.h"
#include "base/lines.h"
#include "base/memory.h"
#include "base/text.h"
#include "topology/topology.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

/* What a line says of a name. */
typedef enum role { ROLE_VERTEX, ROLE_NODE, ROLE_SWITCH, ROLE_CHILD_SWITCH } role;

typedef struct mention {
    role role;
    int64_t line;
    int vertex;
} mention;

/* Names are only noted as they come, since a file may use one before it says what it is. */
typedef struct reader {
    const char *path;
    int64_t line, first_line;
    bool is_slurm;
    juml_names names; /* of each mention */
    mention *mentions;
    int64_t capacity;
    juml_edges links; /* between mentions */

    juml_names nodes, switches;
    int *order, *hops;
} reader;

static const char root_of_blocks[] = "all blocks";

/* Notes the names that were added from `first` on. */
static juml_status note(reader *self, int64_t first, role as)
{
    JUML_TRY(juml_topology_begin(&(juml_topology){0}, 0, 0, (double)self->links.count));
    JUML_TRY(juml_reserve(&self->mentions, &self->capacity, self->names.count, sizeof *self->mentions));
    for (int64_t i = first; i < self->names.count; i++)
        self->mentions[i] = (mention){as, self->line, -1};
    return JUML_OK;
}

static juml_status note_one(reader *self, const char *name, role as)
{
    JUML_TRY(juml_names_add(&self->names, name));
    return note(self, self->names.count - 1, as);
}

static juml_status note_list(reader *self, const char *list, role as)
{
    const int64_t first = self->names.count;
    JUML_TRY(juml_expand_hosts(list, &self->names));
    return note(self, first, as);
}

/* --- topology.conf --- */

/* The last two are from `scontrol show topology`. Further keys say nothing of the links. */
enum { SWITCH_NAME, BLOCK_NAME, RING_NAME, NODES, SWITCHES, BLOCK_SIZES, LEVEL, AGGREGATED_BLOCK, KEYS = 11 };

static juml_status read_settings(char *line, const char **values)
{
    static const char *const keys[KEYS] = {"SwitchName", "BlockName",  "RingName", "Nodes",
                                           "Switches",   "BlockSizes", "Level",    "AggregatedBlock",
                                           "BlockIndex", "BlockSize",  "LinkSpeed"};
    for (char *key = NULL; (key = strtok_r(line, " \t=", &line));) {
        int i = 0;
        while (i < KEYS && strcasecmp(key, keys[i]) != 0)
            i++;
        if (i == KEYS)
            return juml_fail(JUML_ERROR_FILE,
                             "'%s' is none of SwitchName=, Nodes=, Switches=, LinkSpeed=, "
                             "BlockName=, BlockSizes= and RingName=",
                             key);
        if (values[i])
            return juml_fail(JUML_ERROR_FILE, "%s is given twice", keys[i]);
        line += strspn(line, " \t=");
        values[i] = strtok_r(line, *line == '"' ? "\"" : " \t", &line);
        if (!values[i] || strchr(values[i], '='))
            return juml_fail(JUML_ERROR_FILE, "%s has no value", keys[i]);
    }
    return JUML_OK;
}

static juml_status read_slurm_line(reader *self, char *line)
{
    const char *values[KEYS] = {0};
    JUML_TRY(read_settings(line, values));
    if (values[BLOCK_SIZES] || values[AGGREGATED_BLOCK])
        return JUML_OK;
    const char *name = values[SWITCH_NAME] ? values[SWITCH_NAME] : values[BLOCK_NAME];
    if (!name && !values[RING_NAME])
        return juml_fail(JUML_ERROR_FILE, "it has no SwitchName=");
    if (!values[NODES] && !values[SWITCHES])
        return juml_fail(JUML_ERROR_FILE,
                         "%s has neither Nodes= nor Switches=", name ? name : values[RING_NAME]);
    if (values[NODES] && (strcmp(values[NODES], "(null)") == 0 || (values[LEVEL] && values[SWITCHES])))
        values[NODES] = NULL; /* scontrol lists the nodes again at each switch above their own */
    const int first = (int)self->names.count;
    JUML_TRY(name ? note_one(self, name, ROLE_SWITCH) : JUML_OK);
    JUML_TRY(values[NODES] ? note_list(self, values[NODES], ROLE_NODE) : JUML_OK);
    JUML_TRY(values[SWITCHES] ? note_list(self, values[SWITCHES], ROLE_CHILD_SWITCH) : JUML_OK);
    JUML_TRY(values[BLOCK_NAME] ? note_one(self, root_of_blocks, ROLE_SWITCH) : JUML_OK);
    const int last = (int)self->names.count - 1;
    for (int i = first + 1; i <= last; i++)
        JUML_TRY(juml_edges_add(&self->links, name ? first : i - 1, i, 1));
    return name || last <= first ? JUML_OK : juml_edges_add(&self->links, last, first, 1);
}

/* --- A list of edges --- */

enum { CELLS = 3 };

static bool is_one_of(const char *word, const char *const *words)
{
    while (*words && strcasecmp(word, *words) != 0)
        words++;
    return *words != NULL;
}

/* Bandwidths or latencies must not pass for cables. */
static juml_status check_third_heading(const char *heading)
{
    static const char *const counts[] = {"cables", "links", "count", "weight", NULL};
    if (!heading || is_one_of(heading, counts))
        return JUML_OK;
    return juml_fail(JUML_ERROR_FILE, "a third column counts cables; rename '%s' to 'cables', or remove it",
                     heading);
}

static bool is_heading(const char *from, const char *to)
{
    static const char *const headings[][2] = {{"from", "to"}, {"source", "target"}, {"src", "dst"}};
    for (int i = 0; i < JUML_LENGTH(headings); i++)
        if (strcasecmp(from, headings[i][0]) == 0 && strcasecmp(to, headings[i][1]) == 0)
            return true;
    return false;
}

static juml_status refuse_link(const char *why)
{
    return juml_fail(
        JUML_ERROR_FILE,
        "%s; a link is two names and perhaps a number of cables, as in 'a b 2', and a comment begins with #",
        why);
}

/* One kind of separator parts a line, so that "n1,sw 2" cannot become two cables from n1 to sw. */
static juml_status cut_cells(char *line, const char *cells[CELLS])
{
    const char *separator = strchr(line, ';')    ? ";"
                            : strchr(line, ',')  ? ","
                            : strchr(line, '\t') ? "\t"
                                                 : " ";
    bool has_gap = false;
    for (int count = 0; line;) {
        char *rest = strsep(&line, separator), *cell = rest + strspn(rest, " \t");
        char *close = *cell == '"' ? strchr(cell + 1, '"') : NULL;
        if (close)
            *cell = *close = ' ';
        cell = juml_next_word(&rest);
        if (!cell) {
            has_gap |= count > 0 && strchr(",;", *separator);
            continue;
        }
        if (juml_next_word(&rest) || strchr(cell, '"'))
            return refuse_link("a name has a space or a quote in it, or the separators are mixed");
        if (has_gap || count == CELLS)
            return refuse_link(has_gap ? "a cell is empty" : "it has too many words");
        cells[count++] = cell;
    }
    return JUML_OK;
}

/* NumPy saves node 1 as 1.000000000000000000e+00, which must not become a host's name. */
static juml_status note_end(reader *self, const char *name)
{
    double number = 0;
    char digits[16];
    if (!strpbrk(name, ".+") || !juml_parse_real(name, &number) || !(number >= 0 && number <= INT32_MAX) ||
        number != (int)number)
        return note_one(self, name, ROLE_VERTEX);
    (void)snprintf(digits, sizeof digits, "%d", (int)number);
    return note_one(self, digits, ROLE_VERTEX);
}

static juml_status read_edge_line(reader *self, char *line)
{
    static const char declaration[] = "switches:";
    if (strchr(line, '='))
        return juml_fail(JUML_ERROR_FILE,
                         "it is Slurm's, but line %" PRId64 " is not; a comment begins with #",
                         self->first_line);
    if (strncasecmp(line, declaration, strlen(declaration)) == 0)
        return note_list(self, line + strlen(declaration), ROLE_SWITCH);
    const char *cells[CELLS] = {0};
    JUML_TRY(cut_cells(line, cells));
    const char *from = cells[0], *to = cells[1], *third = cells[2];
    if (!from)
        return JUML_OK;
    if (!to)
        return refuse_link("it has one word");
    if (self->links.count == 0 && is_heading(from, to))
        return check_third_heading(third);
    double cables = 1;
    if (third && strcmp(third, "{}") != 0 && /* NetworkX's empty attributes */
        !(juml_parse_real(third, &cables) && cables >= 1 && cables <= JUML_MOST_CABLES &&
          cables == (int)cables))
        return juml_fail(JUML_ERROR_FILE, "the cables of a link are a whole number from 1 to %d, not '%s'",
                         JUML_MOST_CABLES, third);
    JUML_TRY(note_end(self, from));
    JUML_TRY(note_end(self, to));
    return juml_edges_add(&self->links, (int)self->names.count - 2, (int)self->names.count - 1, cables);
}

static juml_status read_line(void *user, char *line, int64_t number)
{
    reader *self = user;
    if (!juml_drop_comment(line) || (number == 1 && strncmp(line, "sep=", 4) == 0)) /* for Excel */
        return JUML_OK;
    if (self->line == 0) {
        self->first_line = number;
        self->is_slurm = strchr(line, '=') != NULL;
    }
    self->line = number;
    return self->is_slurm ? read_slurm_line(self, line) : read_edge_line(self, line);
}

/* --- From names to vertices --- */

static juml_status blame(const reader *self, int64_t index, const char *what)
{
    return juml_blame_line(self->path, self->mentions[index].line,
                           juml_fail(JUML_ERROR_FILE, "%s %s", self->names.items[index], what));
}

static bool is_node(const reader *self, int64_t index)
{
    const role said = self->mentions[index].role;
    return said == ROLE_NODE ||
           (said == ROLE_VERTEX && juml_search_hosts(&self->switches, self->names.items[index]) < 0);
}

static juml_status list_vertices(reader *self, juml_topology *topology)
{
    for (int64_t i = 0; i < self->names.count; i++)
        if (self->mentions[i].role == ROLE_SWITCH)
            JUML_TRY(juml_names_add(&self->switches, self->names.items[i]));
    juml_sort_hosts(&self->switches);
    for (int64_t i = 0; i < self->names.count; i++)
        if (is_node(self, i))
            JUML_TRY(juml_names_add(&self->nodes, self->names.items[i]));
    juml_sort_hosts(&self->nodes);
    for (int64_t node = 0, number = 0; node < self->nodes.count; node++) {
        const bool is_number = juml_parse_integer(self->nodes.items[node], &number);
        topology->has_host_names |= !is_number;
        topology->has_own_labels |= !is_number || number != node;
    }
    if (self->nodes.count == 0)
        return juml_fail(JUML_ERROR_FILE, "%s has no nodes", self->path);
    JUML_TRY(juml_topology_begin(topology, (double)self->nodes.count, (double)self->switches.count, 0));
    JUML_TRY(juml_names_add_all(&topology->labels, &self->nodes));
    return juml_names_add_all(&topology->labels, &self->switches);
}

static juml_status number_mentions(reader *self)
{
    for (int64_t i = 0; i < self->names.count; i++) {
        const bool node = is_node(self, i);
        const int found = juml_search_hosts(node ? &self->nodes : &self->switches, self->names.items[i]);
        if (found < 0)
            return blame(self, i, "is among Switches=, but no line has it as its SwitchName=");
        self->mentions[i].vertex = node ? found : (int)self->nodes.count + found;
    }
    return JUML_OK;
}

/* It uses `order` to mark the switches that it has seen. */
static juml_status refuse_repeats(reader *self)
{
    for (int64_t i = 0; i < self->names.count && self->is_slurm; i++)
        if (self->mentions[i].role == ROLE_SWITCH && self->order[self->mentions[i].vertex]++ > 0 &&
            strcmp(self->names.items[i], root_of_blocks) != 0)
            return blame(self, i, "is defined a second time");
    return JUML_OK;
}

/* The search begins in the middle, so that a title or a stray last line is blamed, and not all the rest. */
static juml_status require_connected(reader *self, const juml_topology *topology)
{
    const juml_graph *graph = &topology->graph;
    const int64_t start = (self->names.count - 1) / 2;
    juml_graph_search(graph, self->mentions[start].vertex, graph->vertices, self->order, self->hops);
    for (int64_t i = 0; i < self->names.count; i++)
        if (self->hops[self->mentions[i].vertex] < 0)
            return juml_blame_line(self->path, self->mentions[i].line,
                                   juml_fail(JUML_ERROR_FILE,
                                             "the network is disconnected: no way leads from %s to %s",
                                             self->names.items[i], self->names.items[start]));
    return JUML_OK;
}

static juml_status read_network(reader *self, juml_topology *topology)
{
    JUML_TRY(juml_read_lines(self->path, read_line, self));
    JUML_TRY(list_vertices(self, topology));
    JUML_TRY(number_mentions(self));
    JUML_TRY(JUML_NEW(self->order, topology->labels.count));
    JUML_TRY(juml_new_unset(&self->hops, topology->labels.count));
    JUML_TRY(refuse_repeats(self));
    for (int64_t i = 0; i < self->links.count; i++) {
        const juml_edge link = self->links.items[i];
        JUML_TRY(juml_topology_connect(topology, self->mentions[link.from].vertex,
                                       self->mentions[link.to].vertex, (int)link.weight));
    }
    JUML_TRY(juml_topology_wire(topology));
    JUML_TRY(require_connected(self, topology));
    return juml_topology_tabulate(topology);
}

juml_status juml_make_from_file(const char *parameters, juml_topology *self)
{
    if (!*parameters)
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "name the topology's file, as in slurm:/etc/slurm/topology.conf");
    const char *ending = strrchr(parameters, '.');
    if (ending && is_one_of(ending, (const char *const[]){".yaml", ".yml", NULL}))
        return juml_fail(JUML_ERROR_FILE,
                         "%s is YAML; save what `scontrol show topology` prints, and give that", parameters);
    reader file = {.path = parameters};
    const juml_status status = read_network(&file, self);
    juml_names_clear(&file.names);
    juml_names_clear(&file.nodes);
    juml_names_clear(&file.switches);
    free(file.mentions);
    free(file.links.items);
    free(file.order);
    free(file.hops);
    return status;
}

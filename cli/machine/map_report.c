/* What `juml map` found, as JSON. */
#include "machine/map.h"

#include "pool.h"
#include "report/report.h"

#include <math.h>
#include <stdlib.h>

enum { BUSIEST_LINKS = 10 };

/* --- Links --- */

double map_load(const mapping *self, const map_outcome *outcome, int link, int added)
{
    const double *both = outcome->loads + 2 * (int64_t)link;
    return fmax(both[0], both[1]) / (juml_topology_link(self->topology, link).cables + added);
}

static int compare_links(const void *first, const void *second, void *loads)
{
    const int a = *(const int *)first, b = *(const int *)second;
    const double *load = loads;
    return load[a] != load[b] ? (load[a] < load[b]) - (load[a] > load[b]) : a - b;
}

juml_status map_rank_links(const mapping *self, const map_outcome *outcome, int **links, int *count)
{
    double *loads = NULL;
    JUML_TRY(POOL_NEW(loads, juml_topology_links(self->topology)));
    JUML_TRY(POOL_NEW(*links, juml_topology_links(self->topology)));
    *count = 0;
    for (int link = 0; link < juml_topology_links(self->topology); link++)
        if ((loads[link] = map_load(self, outcome, link, 0)) > 0)
            (*links)[(*count)++] = link;
    qsort_r(*links, (size_t)*count, sizeof **links, compare_links, loads);
    return JUML_OK;
}

/* `added` may be NULL. */
static double greatest_load(const mapping *self, const map_outcome *outcome, const int *added)
{
    double greatest = 0;
    for (int link = 0; link < juml_topology_links(self->topology); link++)
        greatest = fmax(greatest, map_load(self, outcome, link, added ? added[link] : 0));
    return greatest;
}

json_t *map_vertex(const mapping *self, int vertex)
{
    const char *name = juml_topology_name(self->topology, vertex);
    const int nodes = juml_topology_nodes(self->topology);
    return name             ? json_text(name)
           : vertex < nodes ? json_integer(vertex)
                            : json_sprintf("switch %d", vertex - nodes);
}

/* In its busier direction. */
static json_t *describe_link(const mapping *self, int index)
{
    const juml_link_info link = juml_topology_link(self->topology, index);
    const double *both = self->after.loads + 2 * (int64_t)index;
    const bool is_back = both[1] > both[0];
    return json_pack("{so so si so}", "from", map_vertex(self, is_back ? link.to : link.from), "to",
                     map_vertex(self, is_back ? link.from : link.to), "cables", link.cables, "bytes",
                     json_amount(both[is_back]));
}

static json_t *describe_budget(const mapping *self, const int *links, int count)
{
    json_t *widened = json_array();
    for (int i = 0; i < count; i++)
        if (self->added[links[i]] > 0) {
            json_t *link = describe_link(self, links[i]);
            json_object_set_new(link, "added", json_integer(self->added[links[i]]));
            json_array_append_new(widened, link);
        }
    return json_pack("{si so so}", "budget", self->budget, "max_load",
                     json_amount(greatest_load(self, &self->after, self->added)), "links", widened);
}

/* --- The report --- */

void map_report_network(const mapping *self)
{
    int64_t cables = 0, hosts = 0;
    for (int link = 0; link < juml_topology_links(self->topology); link++)
        cables += juml_topology_link(self->topology, link).cables;
    while (juml_topology_host(self->topology, (int)hosts) >= 0)
        hosts++;
    report_set(self->job, "nodes", json_integer(juml_topology_nodes(self->topology)));
    report_set(self->job, "switches", json_integer(juml_topology_switches(self->topology)));
    report_set(self->job, "links", json_integer(cables));
    report_set(self->job, "diameter", json_integer(self->facts.diameter));
    report_set(self->job, "mean_distance", json_number(self->facts.mean_distance));
    report_set(self->job, "bisection", json_integer(self->facts.bisection));
    report_set(self->job, "bisection_is_exact", json_boolean(self->facts.is_exact));
    report_set(self->job, "slots", json_integer(hosts * self->cores));
}

static void report_outcome(const mapping *self, const map_outcome *outcome, const char *suffix)
{
    const juml_map_cost *cost = &outcome->cost;
    const double across = cost->bisection_bytes / fmax((double)self->facts.bisection, 1) / self->bandwidth,
                 along = cost->dilation * self->latency;
    const struct {
        const char *name;
        json_t *value;
    } figures[] = {
        {"hop_bytes", json_amount(cost->hop_bytes)},
        {"hops_per_byte", json_number(cost->bytes > 0 ? cost->hop_bytes / cost->bytes : 0)},
        {"dilation", json_integer(cost->dilation)},
        {"max_load", json_amount(greatest_load(self, outcome, NULL))},
        {"bisection_bytes", json_amount(cost->bisection_bytes)},
        {"time_bound",
         json_pack("{sf sf sf}", "seconds", fmax(across, along), "bisection", across, "distance", along)},
    };
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++) {
        char key[32];
        (void)snprintf(key, sizeof key, "%s%s", figures[i].name, suffix);
        report_set(self->job, key, figures[i].value);
    }
}

juml_status map_report_traffic(const mapping *self)
{
    job *owner = self->job;
    report_set(owner, "traffic", json_text(argument(&owner->arguments, FLAG_TRAFFIC)));
    report_set(owner, "bytes", json_amount(self->after.cost.bytes));
    report_set(owner, "bytes_per_second", json_number(self->bandwidth));
    report_set(owner, "seconds_per_hop", json_number(self->latency));
    report_outcome(self, &self->before, "_before");
    report_outcome(self, &self->after, "");
    int *links = NULL, count = 0;
    JUML_TRY(map_rank_links(self, &self->after, &links, &count));
    report_set(owner, "busiest_links", json_array());
    for (int i = 0; i < count && i < BUSIEST_LINKS; i++)
        report_append(owner, "busiest_links", describe_link(self, links[i]));
    if (argument(&owner->arguments, FLAG_LINK_BUDGET))
        report_set(owner, "link_budget", describe_budget(self, links, count));
    for (int rank = 0; rank < juml_pattern_ranks(self->pattern); rank++) {
        const int node = self->after.placement[rank];
        report_append(owner, "placement", json_integer(node));
        if (juml_topology_name(self->topology, node))
            report_append(owner, "hosts", map_vertex(self, node));
    }
    return JUML_OK;
}

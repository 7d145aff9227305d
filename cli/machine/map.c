#include "machine/map.h"

#include "pool.h"
#include "report/page.h"
#include "report/report.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TABLE_FLAGS FLAG_HEADER, FLAG_SEPARATOR, FLAG_DECIMAL
#define LAUNCHER_FLAGS FLAG_RANKFILE, FLAG_HOSTFILE
#define INPUT_FLAGS FLAG_TOPOLOGY, FLAG_HOSTS, FLAG_TRAFFIC

/* --- The flags --- */

static juml_status read_real(const job *self, flag_id id, double least, double most, double *value)
{
    const char *text = argument(&self->arguments, id);
    char *end = NULL;
    if (!text)
        return JUML_OK;
    *value = strtod(text, &end);
    if (*end || !(*value >= least && *value <= most))
        return juml_fail(JUML_ERROR_ARGUMENT, "%s takes a number from %g to %g, not '%s'", flags[id].name,
                         least, most, text);
    return JUML_OK;
}

static juml_status read_numbers(mapping *self)
{
    int64_t cores = 1, budget = 0, seed = 0;
    double gigabits = 100, microseconds = 0.3;
    JUML_TRY(options_read_count(&self->job->arguments, FLAG_CORES, 1, &cores));
    JUML_TRY(options_read_count(&self->job->arguments, FLAG_LINK_BUDGET, 0, &budget));
    JUML_TRY(options_read_count(&self->job->arguments, FLAG_SEED, 0, &seed));
    JUML_TRY(read_real(self->job, FLAG_EFFORT, 0, 1e4, &self->options.effort));
    JUML_TRY(read_real(self->job, FLAG_BANDWIDTH, 1e-6, 1e6, &gigabits));
    JUML_TRY(read_real(self->job, FLAG_LATENCY, 0, 1e9, &microseconds));
    self->cores = cores < INT_MAX ? (int)cores : INT_MAX;
    self->budget = budget < INT_MAX ? (int)budget : INT_MAX;
    self->options.seed = (uint64_t)seed;
    self->bandwidth = gigabits * 1e9 / 8;
    self->latency = microseconds / 1e6;
    return JUML_OK;
}

/* An input's file may be a piece of its flag, as in slurm:FILE, FILE.h5:bytes and FILE@4-6. */
static bool names_file(const char *text, const char *path)
{
    char piece[PATH_MAX];
    for (size_t length = 0; text && *text; text += length + (text[length] != '\0')) {
        length = strcspn(text, ":@");
        const bool is_kind = text[length] == ':' && strcspn(text, "./") > length;
        if (!is_kind && snprintf(piece, sizeof piece, "%.*s", (int)length, text) < PATH_MAX &&
            is_file(piece) && same_file(piece, path))
            return true;
    }
    return false;
}

static bool is_monitoring(const char *traffic)
{
    char first[PATH_MAX];
    return has_ending(traffic, ".prof") ||
           (snprintf(first, sizeof first, "%s.0.prof", traffic) < PATH_MAX && is_file(first));
}

static juml_status spare_inputs(const job *self)
{
    const flag_id *all_written = FLAG_LIST(LAUNCHER_FLAGS, FLAG_REPORT), *all_read = FLAG_LIST(INPUT_FLAGS);
    const char *traffic = argument(&self->arguments, FLAG_TRAFFIC);
    for (const flag_id *written = all_written; *written != FLAG_COUNT; written++) {
        const char *path = argument(&self->arguments, *written);
        for (const flag_id *id = all_read; path && *id != FLAG_COUNT; id++)
            if (names_file(argument(&self->arguments, *id), path))
                return juml_fail(JUML_ERROR_ARGUMENT, "%s would replace %s, which %s reads",
                                 flags[*written].name, path, flags[*id].name);
        /* Monitoring leaves a file for each rank, and --traffic names one at most. */
        if (path && traffic && is_monitoring(traffic) && has_ending(path, ".prof"))
            return juml_fail(JUML_ERROR_ARGUMENT,
                             "%s %s is named like the files that --traffic reads; give it another ending",
                             flags[*written].name, path);
    }
    return JUML_OK;
}

static juml_status check_flags(job *self)
{
    const flag_id *need_traffic = FLAG_LIST(LAUNCHER_FLAGS, FLAG_LINK_BUDGET);
    for (int id = 0; id < FLAG_COUNT && !argument(&self->arguments, FLAG_TRAFFIC); id++)
        if (flag_is_in(need_traffic, id) && argument(&self->arguments, id))
            return juml_fail(JUML_ERROR_ARGUMENT, "%s needs --traffic, such as --traffic all-to-all",
                             flags[id].name);
    JUML_TRY(spare_inputs(self));
    if (argument(&self->arguments, FLAG_REPORT))
        JUML_TRY(page_check_save(self->context, argument(&self->arguments, FLAG_REPORT), &(bool){false}));
    return documents_check(self, FLAG_LIST(LAUNCHER_FLAGS, FLAG_REPORT), FLAG_LIST(INPUT_FLAGS));
}

/* --- The inputs --- */

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static juml_status open_topology(mapping *self)
{
    const char *description = argument(&self->job->arguments, FLAG_TOPOLOGY),
               *hosts = argument(&self->job->arguments, FLAG_HOSTS);
    if (!description) {
        description = setting("JUML_TOPOLOGY");
        hosts = hosts ? hosts : setting("JUML_HOSTS");
    }
    if (!description)
        return juml_fail(JUML_ERROR_ARGUMENT, "map needs --topology, such as --topology mesh:12x12");
    report_set(self->job, "topology", json_text(description));
    JUML_TRY(juml_topology_create(description, &self->topology));
    return juml_topology_allocate(self->topology, hosts, self->cores);
}

/* A first row of 0,1,2... could be a header. It is one if the matrix is square only without it. */
static juml_status open_matrix(const job *self, const address *place, juml_dataset **matrix)
{
    juml_open_options how = self->options.tables;
    how.expects_all = true;
    const juml_status status = juml_dataset_open_with(self->context, place->path, place->names, &how, matrix);
    if (status == JUML_OK || !strstr(juml_last_error(), "--header no") || place->names)
        return status;
    how.header = JUML_HEADER_NO;
    JUML_TRY(juml_dataset_open_with(self->context, place->path, NULL, &how, matrix));
    if (juml_dataset_rows(*matrix) != juml_dataset_columns(*matrix) + 1)
        return JUML_OK;
    juml_dataset_destroy(*matrix);
    how.header = JUML_HEADER_YES;
    return juml_dataset_open_with(self->context, place->path, NULL, &how, matrix);
}

/* On some file systems every file is executable. */
static bool is_program(const char *path)
{
    const char *slash = strrchr(path, '/');
    return !strchr(slash ? slash : path, '.') && access(path, X_OK) == 0;
}

/* A file may be the program itself, called "stencil" or like the prefix of its monitoring. So DATA comes
 * last. */
static juml_status open_traffic(mapping *self, const char *description)
{
    address place = {0};
    JUML_TRY(address_of_input(description, &place));
    juml_status status = juml_context_agree(self->job->context,
                                            juml_pattern_open(description, self->topology, &self->pattern));
    if (status == JUML_OK || !is_file(place.path) || has_ending(place.path, ".mtx") ||
        is_monitoring(description))
        return status;
    juml_dataset *matrix = NULL;
    status = open_matrix(self->job, &place, &matrix);
    if (status != JUML_OK && is_program(description))
        return juml_fail(JUML_ERROR_FILE, "%s is a program, and there is no %s.0.prof from monitoring it",
                         description, description);
    JUML_TRY(status);
    status = juml_pattern_from_matrix(matrix, &self->pattern);
    juml_dataset_destroy(matrix);
    return status;
}

/* --- The work of rank 0 --- */

static void hear_method(void *user, const char *method, double hop_bytes, const char *problem)
{
    job *self = user;
    if (problem)
        juml_warn(self->context, "going on without %s: %s", method, problem);
    else
        report_append(self, "methods",
                      json_pack("{ss so}", "name", method, "hop_bytes", json_amount(hop_bytes)));
}

static juml_status assess(const mapping *self, map_outcome *outcome)
{
    outcome->cost.size = sizeof outcome->cost;
    JUML_TRY(POOL_NEW(outcome->loads, 2 * (int64_t)juml_topology_links(self->topology)));
    return juml_map_assess(self->topology, self->pattern, outcome->placement, &outcome->cost, outcome->loads);
}

static juml_status compute(mapping *self)
{
    self->facts.size = sizeof self->facts;
    JUML_TRY(juml_topology_survey(self->topology, &self->facts));
    map_report_network(self);
    if (!self->pattern)
        return JUML_OK;
    const int ranks = juml_pattern_ranks(self->pattern);
    JUML_TRY(POOL_NEW(self->before.placement, ranks));
    JUML_TRY(POOL_NEW(self->after.placement, ranks));
    JUML_TRY(POOL_NEW(self->added, juml_topology_links(self->topology)));
    JUML_TRY(juml_map_in_order(self->topology, ranks, self->before.placement));
    self->options.on_method = hear_method;
    self->options.user = self->job;
    JUML_TRY(juml_map(self->topology, self->pattern, &self->options, self->after.placement));
    JUML_TRY(assess(self, &self->before));
    JUML_TRY(assess(self, &self->after));
    JUML_TRY(juml_map_widen(self->topology, self->after.loads, self->budget, self->added));
    return map_report_traffic(self);
}

/* --- The command --- */

static juml_status run(mapping *self)
{
    job *owner = self->job;
    const char *traffic = argument(&owner->arguments, FLAG_TRAFFIC);
    JUML_TRY(read_numbers(self));
    JUML_TRY(check_flags(owner));
    JUML_TRY(open_topology(self));
    JUML_TRY(map_check_names(self));
    JUML_TRY(traffic ? open_traffic(self, traffic) : JUML_OK);
    JUML_TRY(juml_context_agree(owner->context, owner->report ? compute(self) : JUML_OK));
    JUML_TRY(document_save(owner, FLAG_RANKFILE, map_write_rankfile, self));
    JUML_TRY(document_save(owner, FLAG_HOSTFILE, map_write_hostfile, self));
    return document_save(owner, FLAG_REPORT, map_write_page, self);
}

static juml_status map(job *owner)
{
    mapping self = {.job = owner, .options = JUML_MAP_DEFAULTS};
    const juml_status status = run(&self);
    juml_pattern_destroy(self.pattern);
    juml_topology_destroy(self.topology);
    return status;
}

static const flag reworded[FLAG_COUNT] = {
    [FLAG_REPORT] = {"--report", "FILE", false, "Where to draw the loads of the links, as one HTML page"},
    [FLAG_TOPOLOGY] =
        {"--topology", "NETWORK", false,
         "mesh:12x12, torus:4x4x4, ring:16, hypercube:4, fattree:8x8/1x2 (children and parents of "
         "each level), dragonfly:9x4x2 (groups, routers, nodes), kns:4,2,1, otis:NETWORK, or a "
         "file: Slurm's topology.conf or a list of edges (default: JUML_TOPOLOGY)"},
};

const command map_command = {
    .name = "map",
    .usage = "--topology NETWORK [--traffic TRAFFIC] [--rankfile FILE] [--hostfile FILE]",
    .summary = "Place the ranks of any MPI program so that its traffic goes the shortest way; or describe a "
               "network.",
    .subject = SUBJECT_MACHINE,
    .flags = FLAG_LIST(INPUT_FLAGS, LAUNCHER_FLAGS, TABLE_FLAGS, FLAG_CORES, FLAG_SEED, FLAG_EFFORT,
                       FLAG_LINK_BUDGET, FLAG_BANDWIDTH, FLAG_LATENCY, FLAG_REPORT),
    .reworded = reworded,
    .run = map,
    .summarise = map_summarise,
};

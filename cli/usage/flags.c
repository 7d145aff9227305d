#include "usage/flags.h"

#include <stdio.h>
#include <string.h>

const flag flags[FLAG_COUNT] = {
    [FLAG_LABELS] = {"--labels", "DATA", true,
                     "The class or value of each row; :NAME looks in each file of samples"},
    [FLAG_IGNORE_LABEL] = {"--ignore-label", "CODE", true, "A label that means 'unlabelled', such as 0"},
    [FLAG_WEIGHTS] = {"--weights", "DATA", true, "How often each row counts; found like the labels"},
    [FLAG_GRID] = {"--grid", "PARAMETER=VALUES", true,
                   "Values to try: 0.1,0.01 or '(64,32),128' or 2..12; to draw from, also 1e-4..0.1:log"},
    [FLAG_N_ITER] = {"--n-iter", "N", false, "Try so many candidates at random, and not the whole grid"},
    [FLAG_SCORING] = {"--scoring", "METRIC", false,
                      "accuracy (default), balanced_accuracy, kappa, f1_macro; r2 (default), rmse; for "
                      "clusters silhouette (default), inertia, or adjusted_rand (default with labels)"},
    [FLAG_FOLDS] = {"--folds", "N", false,
                    "The number of folds (default: 5; for clusters 1, which scores on all rows)"},
    [FLAG_SPLIT] = {"--split", "stratified|shuffled", false,
                    "How to shuffle rows into folds (default for classes: stratified)"},
    [FLAG_GROUPS] = {"--groups", "DATA", true,
                     "Rows with one value share a fold; with --block-size, the rows' coordinates"},
    [FLAG_BLOCK_SIZE] = {"--block-size", "SIZE", false,
                         "Squares of so many cells, or units of --groups, share a fold"},
    [FLAG_SEARCH_SEED] = {"--search-seed", "N", false, "The seed of the folds and of --n-iter (default: 0)"},
    [FLAG_WARM_START] = {"--warm-start", "MODEL", false,
                         "mlp: go on from this model's weights, with its parameters as the defaults"},
    [FLAG_TOPOLOGY] = {"--topology", "NETWORK", false,
                       "dbscan: the network, as for juml map, on which to keep neighbouring regions near"},
    [FLAG_HOSTS] = {"--hosts", "LIST", false,
                    "The job's hosts in that network, such as dev[0-5] or 0-15, or a file of them; or names "
                    "for its nodes"},
    [FLAG_CORES] = {"--cores", "N", false, "The ranks that each host takes (default: 1)"},
    [FLAG_TRAFFIC] = {"--traffic", "TRAFFIC", false,
                      "The bytes that each rank sends to each: a square matrix as DATA or .mtx, Open MPI's "
                      "monitoring files, or ring:N, stencil:AxB or all-to-all:N"},
    [FLAG_SEED] = {"--seed", "N", false, "The seed of the search (default: 0)"},
    [FLAG_EFFORT] = {"--effort", "X", false,
                     "How long to search, from 0 up (default: 1, a few seconds at most)"},
    [FLAG_RANKFILE] = {"--rankfile", "FILE", false,
                       "Where to write the placement for Open MPI; each rank gets --threads cores, or one"},
    [FLAG_HOSTFILE] = {"--hostfile", "FILE", false,
                       "Where to write the host of each rank, for SLURM_HOSTFILE"},
    [FLAG_LINK_BUDGET] = {"--link-budget", "N", false, "Show where so many more links would help most"},
    [FLAG_BANDWIDTH] = {"--bandwidth", "GBITS", false,
                        "Of a link in each direction, in Gbit/s (default: 100)"},
    [FLAG_LATENCY] = {"--latency", "MICROSECONDS", false, "Of a hop (default: 0.3)"},
    [FLAG_REPORT] = {"--report", "FILE", false, "Where to write the results as one HTML page"},
    [FLAG_MODEL] = {"--model", "FILE", false, "Where to save the model"},
    [FLAG_OUTPUT] = {"--output", "DATA", false, "Where to write the result, one row for each input row"},
    [FLAG_PROBABILITIES] = {"--probabilities", "DATA", false, "Where to write one column for each class"},
    [FLAG_CORE] = {"--core", "DATA", false, "dbscan: where to write 1 for a core point, else 0"},
    [FLAG_SUMMARY] = {"--summary", "DATA", false, "Where to list each cluster's count, centroid and bounds"},
    [FLAG_PICTURE] = {"--picture", "FILE", false, "Where to draw the result as a map, or from above, as PNG"},
    [FLAG_CHECKPOINT] = {"--checkpoint", "FILE", false,
                         "Where to save the fit's progress; the same command goes on from it"},
    [FLAG_CHECKPOINT_EVERY] = {"--checkpoint-every", "SECONDS", false, "How often to save it (default: 60)"},
    [FLAG_TIME_LIMIT] = {"--time-limit", "SECONDS", false,
                         "When to save it and exit with 3, as on SIGTERM or SIGUSR1"},
    [FLAG_LARGEST] = {"--largest", "SIZE", false, "The longest message to time (default: 16M)"},
    [FLAG_EXPORT_OMPI] = {"--export-ompi", "FILE", false,
                          "Also time Open MPI's own algorithms, and write a rules file for any MPI program"},
    [FLAG_COMMUTATIVE] = {"--commutative", NULL, false,
                          "Let those rules use allreduces that are wrong for operations that do not commute"},
    [FLAG_BY] = {"--by", "COLUMN", false, "The column to sort by: its name, or its number from 0"},
    [FLAG_BACKENDS] = {"--backends", NULL, false, "List this host's devices instead"},
    [FLAG_PROBE] = {"--probe", "NAME", true, "Run only this probe, or all (default: all but large_count)"},
    [FLAG_STACK] = {"--stack", NULL, false, "Join several DATA side by side, not end to end"},
    [FLAG_FEATURE_AXIS] =
        {"--feature-axis", "AXIS", false,
         "Arrays: the axis of the features: a name, a number from 0 or from -1 back, a list, or none"},
    [FLAG_WHERE] = {"--where", "CONDITION", true, "Use only the rows that meet it, such as 'class!=2'"},
    [FLAG_MISSING] = {"--missing", "error|skip", false, "What a NaN or an empty cell means (default: error)"},
    [FLAG_HEADER] = {"--header", "yes|no", false, "Tables: whether a line names the columns"},
    [FLAG_SEPARATOR] = {"--separator", "CHARACTER", false, "Tables: what parts the cells; or tab, or space"},
    [FLAG_DECIMAL] = {"--decimal", ".|,", false, "Tables: the decimal mark"},
    [FLAG_BACKEND] = {"--backend", "NAMES", false, "cpu (default), opencl, cuda or gpu; or a list, by rank"},
    [FLAG_RANK_WEIGHTS] = {"--rank-weights", "WEIGHTS", false,
                           "The ranks' shares of the rows, such as 1,4,4; or auto"},
    [FLAG_THREADS] = {"--threads", "N", false, "For each rank (default: its part of the host's cores)"},
    [FLAG_MEMORY] = {"--memory", "SIZE", false,
                     "The limit for each rank, such as 2G; larger data is streamed"},
    [FLAG_TUNING] = {"--tuning", "FILE", false, "A profile from juml tune (default: JUML_TUNING)"},
    [FLAG_PLUGIN] = {"--plugin", "FILE", true, "A shared library with more estimators, whose code is run"},
    [FLAG_PROFILE] = {"--profile", NULL, false, "Show each phase's time over the ranks, and what they sent"},
    [FLAG_TRAFFIC_OUT] = {"--traffic-out", "FILE", false,
                          "Save the bytes from each rank to each, as .mtx or as DATA"},
    [FLAG_FORCE] = {"--force", NULL, false, "Replace outputs that exist"},
    [FLAG_QUIET] = {"--quiet", NULL, false, "Print only warnings and errors"},
    [FLAG_JSON] = {"--json", NULL, false, "Print the summary as one JSON object"},
};

const flag_id *const data_flags = FLAG_LIST(FLAG_STACK, FLAG_FEATURE_AXIS, FLAG_WHERE, FLAG_MISSING,
                                            FLAG_HEADER, FLAG_SEPARATOR, FLAG_DECIMAL);
const flag_id *const common_flags =
    FLAG_LIST(FLAG_BACKEND, FLAG_RANK_WEIGHTS, FLAG_THREADS, FLAG_MEMORY, FLAG_TUNING, FLAG_PLUGIN,
              FLAG_PROFILE, FLAG_TRAFFIC_OUT, FLAG_FORCE, FLAG_QUIET, FLAG_JSON);

bool flag_is_in(const flag_id *list, flag_id id)
{
    while (*list != FLAG_COUNT && *list != id)
        list++;
    return *list != FLAG_COUNT;
}

flag_name parameter_flag(const juml_parameter *parameter)
{
    flag_name name;
    (void)snprintf(name.text, sizeof name.text, "--%s", parameter->name);
    for (char *letter = strchr(name.text, '_'); letter; letter = strchr(letter, '_'))
        *letter = '-';
    return name;
}

const char *parameter_alias(const juml_parameter *parameter)
{
    if (strcmp(parameter->name, "n_clusters") == 0)
        return "-k";
    return strcmp(parameter->name, "random_state") == 0 ? "--seed" : NULL;
}

int parameter_of_flag(const juml_algorithm *algorithm, const char *name)
{
    const juml_parameter *parameter = NULL;
    for (int i = 0; algorithm && (parameter = juml_algorithm_parameter(algorithm, i)); i++) {
        const char *alias = parameter_alias(parameter);
        if (strcmp(name, parameter_flag(parameter).text) == 0 || (alias && strcmp(name, alias) == 0))
            return i;
    }
    return -1;
}

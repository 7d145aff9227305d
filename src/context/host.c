#include "context/host.h"

#include "base/integers.h"
#include "base/memory.h"
#include "base/text.h"
#include "comm/launch.h"

#include <limits.h>
#include <math.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Where OpenMP binds threads, it has narrowed this thread's mask already, and its places tell the process's.
 */
static void find_own_cores(cpu_set_t *cores)
{
    CPU_ZERO(cores);
    for (int place = 0; place < omp_get_num_places(); place++) {
        int ids[CPU_SETSIZE];
        const int count = omp_get_place_num_procs(place);
        if (count > CPU_SETSIZE)
            continue;
        omp_get_place_proc_ids(place, ids);
        for (int i = 0; i < count; i++)
            CPU_SET(ids[i], cores);
    }
    if (CPU_COUNT(cores) == 0 && sched_getaffinity(0, sizeof *cores, cores) != 0)
        for (int core = 0; core < omp_get_num_procs(); core++)
            CPU_SET(core, cores);
}

static bool read_line(const char *path, const char *holding, char *line, int size)
{
    FILE *file = fopen(path, "re");
    bool found = false;
    while (file && !found && fgets(line, size, file))
        found = strstr(line, holding) != NULL;
    if (file)
        (void)fclose(file);
    line[found ? strcspn(line, "\n") : 0] = '\0';
    return found;
}

/* The tightest limit of this process's control group and those above it. `entry` marks the group's line in
 * /proc; a limit is a number, or a quota and its period. */
static double group_limit(const char *entry, const char *root, const char *name)
{
    char line[PATH_MAX];
    double tightest = INFINITY;
    if (!read_line("/proc/self/cgroup", entry, line, sizeof line))
        return tightest;
    char *group = strstr(line, entry) + strlen(entry);
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        char path[2 * PATH_MAX];
        char text[64];
        (void)snprintf(path, sizeof path, "/sys/fs/cgroup%s%s/%s", root, group, name);
        char *rest = NULL;
        const double limit = read_line(path, "", text, sizeof text) ? juml_read_real(text, &rest) : 0;
        if (limit > 0)
            tightest = fmin(tightest, limit / fmax(1, juml_read_real(rest, NULL)));
    }
    return tightest;
}

/* Many clusters still run the first version of control groups. */
static double host_memory(void)
{
    return fmin((double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE),
                fmin(group_limit("0::", "", "memory.max"),
                     group_limit(":memory:", "/memory", "memory.limit_in_bytes")));
}

/* Each core counts for a rank as one over the ranks that may run on it. Remainders go to the lower ranks. */
static int count_threads(const cpu_set_t *own, const int *users, const juml_comm *host)
{
    double cores = 0;
    for (int core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, own))
            cores += 1.0 / users[core];
    return (int)(cores + (host->size - 0.5 - host->rank) / host->size);
}

static juml_status divide(const juml_comm *host, juml_host_share *share)
{
    cpu_set_t own;
    find_own_cores(&own);
    int users[CPU_SETSIZE];
    for (int core = 0; core < CPU_SETSIZE; core++)
        users[core] = CPU_ISSET(core, &own) ? 1 : 0;
    JUML_TRY(juml_comm_allreduce(host, users, CPU_SETSIZE, MPI_INT, MPI_SUM));

    cpu_set_t offered = own; /* the launcher is the parent, and is bound to nothing but its allocation */
    if (juml_launch_host_ranks() > 0 && sched_getaffinity(getppid(), sizeof offered, &offered) == 0)
        CPU_OR(&offered, &offered, &own);
    const double quota = ceil(group_limit("0::", "", "cpu.max"));
    const double available = fmin(CPU_COUNT(&offered), quota);
    int used = 0;
    bool shares_cores = false;
    for (int core = 0; core < CPU_SETSIZE; core++) {
        used += users[core] > 0;
        shares_cores |= CPU_ISSET(core, &own) && users[core] > 1;
    }

    /* Ranks outside this communicator need their part too, but only the launcher can say that they exist. */
    const int64_t neighbours = juml_max(host->size, juml_launch_host_ranks());
    int64_t threads = count_threads(&own, users, host);
    if (neighbours > host->size || available < used)
        threads = juml_min(threads, (int64_t)available / neighbours);
    *share = (juml_host_share){
        .ranks = (int)neighbours,
        .threads = getenv("OMP_NUM_THREADS") ? omp_get_max_threads() : (int)juml_max(threads, 1),
        .own_cores = CPU_COUNT(&own),
        .used_cores = (int)fmin(used, quota),
        .is_bound = CPU_COUNT(&own) < juml_max(used, CPU_COUNT(&offered)),
        .shares_cores = shares_cores,
        .idle_cores = neighbours == host->size ? (int)fmax(available - used, 0) : 0,
        .memory = (int64_t)host_memory() / neighbours,
    };
    return JUML_OK;
}

/* The ranks of one back end get consecutive turns, so that they spread over its devices. All back ends share
 * the count, since they may drive the same devices. */
static juml_status number_device_ranks(const juml_comm *host, juml_backend backend, juml_host_share *share)
{
    juml_backend *all = NULL;
    JUML_TRY(JUML_NEW(all, host->size));
    const juml_status status = juml_comm_allgather(host, &backend, sizeof backend, all);
    for (int rank = 0; rank < host->size; rank++) {
        if (all[rank] == JUML_BACKEND_CPU)
            continue;
        share->device_rank += all[rank] < backend || (all[rank] == backend && rank < host->rank);
        share->device_ranks++;
    }
    free(all);
    return status;
}

juml_status juml_host_divide(const juml_comm *comm, juml_backend backend, juml_host_share *share)
{
    juml_comm host = {0};
    juml_status status = juml_comm_open_host(comm, &host);
    if (status == JUML_OK)
        status = divide(&host, share);
    if (status == JUML_OK)
        status = juml_comm_agree(&host, number_device_ranks(&host, backend, share));
    juml_comm_close(&host);
    return status;
}

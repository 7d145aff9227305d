/* Where the ranks run. Each figure is that of the host that is worst off. */
#include "machine/doctor/probe.h"

#include <math.h>

static juml_status take_largest(const probe *self, double *values, int count)
{
    return juml_comm_allreduce(self->comm, values, count, MPI_DOUBLE, MPI_MAX);
}

juml_status juml_probe_binding(probe *self)
{
    const juml_host_share *share = &self->context->host;
    enum { IS_BOUND, OVERLAPS, FEWEST, MOST, IDLE, FIGURES };
    double worst[FIGURES] = {[IS_BOUND] = share->is_bound,
                             [OVERLAPS] = share->is_bound && share->shares_cores,
                             [FEWEST] = -share->own_cores,
                             [MOST] = share->own_cores,
                             [IDLE] = share->idle_cores};
    JUML_TRY(take_largest(self, worst, FIGURES));
    juml_probe_word(self, "value", !worst[IS_BOUND] ? "none" : worst[OVERLAPS] ? "shared" : "exclusive");
    juml_probe_number(self, "fewest_cores", JUML_FACT_COUNT, -worst[FEWEST]);
    juml_probe_number(self, "most_cores", JUML_FACT_COUNT, worst[MOST]);
    juml_probe_number(self, "idle_cores", JUML_FACT_COUNT, worst[IDLE]);
    juml_probe_say(
        self, "%s",
        !worst[IS_BOUND] ? "Ranks may run on any core of their host, so threads find room, but the system "
                           "may move a rank away from its memory."
        : worst[IDLE] ? "The binding leaves cores that no rank can use; start a rank for each core, or bind "
                        "each to more."
        : worst[OVERLAPS]
            ? "Several ranks are bound to the same cores, so they must divide those among their threads."
            : "Each rank has cores of its own, and more threads than those gain it nothing.");
    return JUML_OK;
}

juml_status juml_probe_oversubscription(probe *self)
{
    const juml_host_share *share = &self->context->host;
    int threads = self->context->threads, hosts = self->host->rank == 0;
    JUML_TRY(juml_comm_allreduce(self->host, &threads, 1, MPI_INT, MPI_SUM));
    JUML_TRY(juml_comm_allreduce(self->comm, &hosts, 1, MPI_INT, MPI_SUM));
    enum { LOAD, RANKS, FEWEST_CORES, FIGURES };
    double worst[FIGURES] = {[LOAD] = (double)threads / share->used_cores,
                             [RANKS] = self->host->size,
                             [FEWEST_CORES] = -share->used_cores};
    JUML_TRY(take_largest(self, worst, FIGURES));
    juml_probe_number(self, "value", JUML_FACT_SWITCH, worst[LOAD] > 1);
    juml_probe_number(self, "threads_per_core", JUML_FACT_RATIO, worst[LOAD]);
    juml_probe_number(self, "hosts", JUML_FACT_COUNT, hosts);
    juml_probe_number(self, "ranks_per_host", JUML_FACT_COUNT, worst[RANKS]);
    juml_probe_number(self, "cores_per_host", JUML_FACT_COUNT, -worst[FEWEST_CORES]);
    juml_probe_say(
        self, "%s",
        worst[LOAD] > 1
            ? "A host has more threads than cores, so every collective waits for ranks that are not running; "
              "start fewer, or have MPI yield when it is idle."
            : "No host has more of this job's threads than cores, so a rank that waits holds up no other.");
    return JUML_OK;
}

enum { CUDA_GPUS, GPUS, LESS_GPUS, OTHERS, UNUSABLE, DEVICE_FIGURES };

static void count_device(void *user, const juml_device_info *device)
{
    double *found = user;
    if (!device->name || device->backend == JUML_BACKEND_CPU)
        return;
    if (device->problem || !device->is_gpu)
        found[device->problem ? UNUSABLE : OTHERS]++;
    else
        found[device->backend == JUML_BACKEND_CUDA ? CUDA_GPUS : GPUS]++;
}

juml_status juml_probe_devices(probe *self)
{
    double found[DEVICE_FIGURES] = {[LESS_GPUS] = -INFINITY};
    if (self->host->rank == 0) {
        juml_list_devices(count_device, found);
        found[GPUS] = fmax(found[GPUS], found[CUDA_GPUS]); /* one GPU may show under both back ends */
        found[LESS_GPUS] = -found[GPUS];
    }
    JUML_TRY(take_largest(self, found, DEVICE_FIGURES));
    const double fewest = -found[LESS_GPUS];
    juml_probe_number(self, "value", JUML_FACT_COUNT, fewest);
    juml_probe_number(self, "most_gpus", JUML_FACT_COUNT, found[GPUS]);
    juml_probe_number(self, "other_devices", JUML_FACT_COUNT, found[OTHERS]);
    juml_probe_number(self, "unusable_devices", JUML_FACT_COUNT, found[UNUSABLE]);
    juml_probe_say(
        self, "%s",
        found[GPUS] == 0 ? "No host has a GPU that juml can use, so the cpu back end is the one to choose."
        : fewest < found[GPUS]
            ? "The hosts have different numbers of GPUs, so give the ranks their own back ends and weights."
            : "Every host has so many GPUs, which its ranks take in turn; start a rank for each.");
    return JUML_OK;
}

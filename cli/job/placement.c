#include "job/placement.h"

#include "pool.h"
#include "report/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What any rank asks for. */
enum { WISH_DEVICE = 1, WISH_WEIGHTS = 2, WISH_MEASUREMENT = 4 };

typedef struct placement {
    juml_backend backend;
    double weight;
    int wishes;
} placement;

typedef juml_status item_reader(const char *item, placement *chosen);

static int union_of_ranks(int bits)
{
    MPI_Allreduce(MPI_IN_PLACE, &bits, 1, MPI_INT, MPI_BOR, MPI_COMM_WORLD);
    return bits;
}

static juml_status read_backend(const char *item, placement *chosen)
{
    choices known = {0};
    for (juml_backend backend = JUML_BACKEND_CPU; juml_backend_name(backend); backend++)
        choices_add(&known, juml_backend_name(backend));
    if (choices_find(&known, item) < 0)
        return choices_refuse(&known, flags[FLAG_BACKEND].name, item);
    chosen->backend = (juml_backend)choices_find(&known, item);
    chosen->wishes |= chosen->backend == JUML_BACKEND_CPU ? 0 : WISH_DEVICE;
    return JUML_OK;
}

static juml_status read_weight(const char *item, placement *chosen)
{
    char *end = NULL;
    chosen->weight = strtod(item, &end);
    chosen->wishes |= WISH_WEIGHTS;
    if (end == item || *end || !(chosen->weight >= 0 && isfinite(chosen->weight)))
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "--rank-weights takes auto, or numbers from 0 up such as 1,4,4, not '%s'", item);
    return JUML_OK;
}

/* A list repeats over the ranks, so one that describes a host serves any number of hosts. */
static juml_status read_own_item(const job *self, flag_id id, item_reader *read, placement *chosen)
{
    const char *list = argument(&self->arguments, id);
    const int ranks = juml_context_ranks(self->context);
    int count = 1;
    for (const char *comma = strchr(list, ','); comma; comma = strchr(comma + 1, ','))
        count++;
    for (int i = 0; i < count; i++) {
        const char *item = NULL;
        placement another = {0};
        JUML_TRY(pool_copy(list, strcspn(list, ","), &item));
        JUML_TRY(read(item, i == juml_context_rank(self->context) % count ? chosen : &another));
        list += strlen(item) + 1;
    }
    if (ranks % count != 0)
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "%s has %d values for %d rank%s; give one for each rank, or for each rank of a host",
                         flags[id].name, count, ranks, ranks == 1 ? "" : "s");
    return JUML_OK;
}

static juml_status read_placement(const job *self, placement *chosen)
{
    if (self->arguments.request != REQUEST_RUN)
        return JUML_OK;
    const char *weights = argument(&self->arguments, FLAG_RANK_WEIGHTS);
    if (weights && strcmp(weights, "auto") == 0)
        chosen->wishes |= WISH_MEASUREMENT;
    else if (weights)
        JUML_TRY(read_own_item(self, FLAG_RANK_WEIGHTS, read_weight, chosen));
    return argument(&self->arguments, FLAG_BACKEND) ? read_own_item(self, FLAG_BACKEND, read_backend, chosen)
                                                    : JUML_OK;
}

juml_status placement_choose(job *self)
{
    placement chosen = {.backend = JUML_BACKEND_CPU, .weight = 1};
    JUML_TRY(juml_context_agree(self->context, read_placement(self, &chosen)));
    const int wishes = union_of_ranks(chosen.wishes);
    if ((wishes & WISH_WEIGHTS) && (wishes & WISH_MEASUREMENT))
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "--rank-weights is auto for some ranks and a number for others");
    if (wishes & WISH_DEVICE) {
        juml_context_destroy(self->context);
        JUML_TRY(juml_context_create(chosen.backend, MPI_COMM_WORLD, &self->context));
    }
    JUML_TRY(
        juml_context_set_threads(self->context, self->options.threads)); /* they count in a measurement */
    if (wishes & WISH_MEASUREMENT)
        return juml_context_measure_weights(self->context);
    return wishes & WISH_WEIGHTS ? juml_context_set_weight(self->context, chosen.weight) : JUML_OK;
}

void placement_report(job *self)
{
    const juml_context *context = self->context;
    const int in_use = union_of_ranks(1 << juml_context_backend(context));
    if (!self->report)
        return;
    char names[64] = "";
    for (juml_backend backend = JUML_BACKEND_CPU; juml_backend_name(backend); backend++) {
        const size_t used = strlen(names);
        if (in_use & 1 << backend)
            (void)snprintf(names + used, sizeof names - used, "%s%s", used ? "," : "",
                           juml_backend_name(backend));
    }
    report_set(self, "backend", json_text(names));
    report_set(self, "device", json_text(juml_context_device(context)));
    bool equal = true;
    for (int rank = 1; rank < juml_context_ranks(context); rank++)
        equal &= juml_context_share(context, rank) == juml_context_share(context, 0);
    for (int rank = 0; rank < juml_context_ranks(context) && !equal; rank++)
        report_append(self, "shares", json_number(juml_context_share(context, rank)));
}

static void report_device(void *user, const juml_device_info *device)
{
    report_append(user, "devices",
                  json_pack("{ss so sb sI so}", "backend", juml_backend_name(device->backend), "name",
                            json_text(device->name), "gpu", device->is_gpu, "memory",
                            (json_int_t)device->memory, "problem", json_text(device->problem)));
}

void placement_report_devices(job *self)
{
    if (self->report)
        juml_list_devices(report_device, self);
}

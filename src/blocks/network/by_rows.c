/* Shards that divide the rows of a batch, and either sum their gradients or average their weights. */
#include "blocks/network/training.h"

static bool averages(const juml_training *self)
{
    return self->division == &juml_by_replicas;
}

static bool needs_sum(const juml_training *self)
{
    return self->shards.count > 1 || self->sum.comm->size > 1;
}

static juml_status spread_first_replica(juml_machine *machine)
{
    for (int64_t i = 1; i < machine->replicas; i++)
        memcpy(juml_machine_at(machine, juml_replica_at(machine, i)), machine->arena.host,
               (size_t)(juml_replica_at(machine, 1) * machine->size));
    return juml_machine_send(machine, 0, juml_replica_at(machine, machine->replicas));
}

static juml_status build(juml_training *self)
{
    juml_machine *machine = &self->machine;
    const int64_t own = juml_max(self->shards.own, 1);
    machine->replicas = averages(self) ? own : 1;
    machine->gradients = averages(self) ? 1 : own;
    machine->most_rows = juml_divide_up(self->plan.batch_size, self->shards.count);
    machine->tally_count = own * machine->most_rows;
    JUML_TRY(juml_machine_build(machine));
    juml_training_copy(self, JUML_INTO_ARENA);
    if (averages(self)) {
        self->one_segment[1] = juml_replica_at(machine, 1);
        self->sum.terms = machine->arena.host;
    } else {
        self->sum.cuts = machine->starts;
        self->sum.segments = machine->network.layers;
        self->sum.terms = juml_machine_at(machine, juml_gradient_at(machine, 0));
    }
    return spread_first_replica(machine);
}

/* --- One shard's part of a step --- */

static juml_status start_sum_of_layer(juml_training *self, int layer)
{
    juml_machine *machine = &self->machine;
    for (int64_t i = 0; i < self->shards.own; i++)
        JUML_ATTEMPT(self, juml_machine_fetch(machine, juml_gradient_at(machine, i) + machine->starts[layer],
                                              machine->starts[layer + 1] - machine->starts[layer]));
    return juml_ordered_start(&self->sum, layer);
}

/* The last chunk of the last shard completes the layers from the top down, and each sets off at once. A shard
 * with no rows has one chunk of none, which gives zeros. */
static juml_status find_gradient(juml_training *self, const juml_step *now, int64_t own)
{
    juml_machine *machine = &self->machine;
    const juml_shards *shards = &self->shards;
    const int64_t shard = shards->first + own, replica = averages(self) ? own : 0;
    const int64_t first = juml_shard_reach(shards, shard, now->first),
                  rows = juml_shard_reach(shards, shard, now->end) - first;
    const double factor = 1 / (double)(averages(self) ? rows : now->end - now->first);
    for (int64_t done = 0; done == 0 || done < rows; done += machine->chunk) {
        const int64_t chunk = juml_min(rows - done, machine->chunk);
        const bool completes =
            done + chunk == rows && own == shards->own - 1 && !averages(self) && needs_sum(self);
        juml_training_draw(self, shard, &now->key, first + done, chunk, machine, NULL);
        JUML_ATTEMPT(self, juml_machine_forward(machine, replica, chunk));
        JUML_ATTEMPT(self, juml_machine_judge(machine, chunk, own * machine->most_rows + done, factor));
        for (int layer = machine->network.layers - 1; layer >= 0; layer--) {
            JUML_ATTEMPT(self, juml_machine_gradient(machine, layer, own - replica, chunk, done > 0));
            JUML_TRY(completes ? start_sum_of_layer(self, layer) : JUML_OK);
            if (layer > 0)
                JUML_ATTEMPT(self, juml_machine_backward(machine, layer, replica, chunk));
        }
    }
    return JUML_OK;
}

/* --- Summed gradients --- */

/* Gives every rank the others' slices of a layer's weights, or of its moments. */
static juml_status gather_layer(juml_training *self, int layer, int64_t place)
{
    juml_machine *machine = &self->machine;
    const juml_span slice = juml_ordered_slice(&self->sum, layer);
    const int64_t start = machine->starts[layer], length = machine->starts[layer + 1] - start;
    if (!juml_ordered_is_sliced(&self->sum, layer))
        return JUML_OK;
    JUML_ATTEMPT(self, juml_machine_fetch(machine, place + slice.first, slice.count));
    JUML_TRY(juml_ordered_gather(&self->sum, layer, juml_machine_at(machine, place)));
    JUML_ATTEMPT(self, juml_machine_send(machine, place + start, length));
    return JUML_OK;
}

/* A rank moves only the weights whose gradients it has summed, and keeps only their moments. */
static juml_status descend_on_slice(juml_training *self, const juml_step *now, int layer)
{
    juml_machine *machine = &self->machine;
    const juml_span slice = juml_ordered_slice(&self->sum, layer);
    if (needs_sum(self)) {
        JUML_TRY(juml_ordered_reduce(&self->sum, layer));
        JUML_ATTEMPT(self,
                     juml_machine_send(machine, juml_gradient_at(machine, 0) + slice.first, slice.count));
    }
    JUML_ATTEMPT(self, juml_machine_descend_on(machine, 0, now->descent, layer, slice.first,
                                               slice.first + slice.count));
    return gather_layer(self, layer, 0);
}

static juml_status step_together(juml_training *self, const juml_step *now)
{
    const int layers = self->machine.network.layers;
    for (int64_t own = 0; own < self->shards.own; own++)
        JUML_TRY(find_gradient(self, now, own));
    for (int layer = 0; layer < layers && self->shards.own == 0; layer++)
        JUML_TRY(start_sum_of_layer(self, layer));
    for (int layer = layers - 1; layer >= 0; layer--)
        JUML_TRY(descend_on_slice(self, now, layer));
    return JUML_OK;
}

static juml_status copy_out(juml_training *self)
{
    JUML_TRY(self->failure);
    JUML_TRY(juml_machine_fetch(&self->machine, 0, juml_replica_at(&self->machine, 1)));
    juml_training_copy(self, JUML_OUT_OF_ARENA);
    return JUML_OK;
}

static juml_status gather_moments(juml_training *self)
{
    const juml_machine *machine = &self->machine;
    for (int64_t i = 1; i <= machine->moments; i++)
        for (int layer = 0; layer < machine->network.layers; layer++)
            JUML_TRY(gather_layer(self, layer, i * machine->length));
    return copy_out(self);
}

const juml_division juml_by_rows = {build, step_together, gather_moments};

/* --- Averaged weights --- */

/* The moments are averaged too, so that between epochs there is only one state to save. */
static juml_status average(juml_training *self)
{
    juml_machine *machine = &self->machine;
    JUML_ATTEMPT(self, juml_machine_fetch(machine, 0, juml_replica_at(machine, machine->replicas)));
    JUML_TRY(juml_ordered_total(&self->sum, 0));
    const double share = 1 / (double)self->shards.count;
    for (int64_t i = 0, end = juml_replica_at(machine, 1); i < end; i++)
        juml_put(machine->arena.host, i, machine->wide,
                 juml_load(machine->arena.host, i, machine->wide) * share);
    JUML_ATTEMPT(self, spread_first_replica(machine));
    return JUML_OK;
}

static juml_status step_apart(juml_training *self, const juml_step *now)
{
    for (int64_t own = 0, shard = self->shards.first; own < self->shards.own; own++, shard++) {
        if (juml_shard_reach(&self->shards, shard, now->first) ==
            juml_shard_reach(&self->shards, shard, now->end))
            continue;
        JUML_TRY(find_gradient(self, now, own));
        JUML_ATTEMPT(self, juml_machine_descend(&self->machine, own, now->descent));
    }
    const bool is_due = now->number % self->plan.sync_every == 0 || now->end == self->places;
    return is_due && needs_sum(self) ? average(self) : JUML_OK;
}

const juml_division juml_by_replicas = {build, step_apart, copy_out};

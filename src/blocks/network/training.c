/* Trains a network on shards. Step t of an epoch takes the places from t * batch_size on, in an order that
 * each shard draws anew among its own cards.
 *
 * Within an epoch the ranks do not agree on failure. A rank whose device fails goes on sending what it has,
 * and says so at the end. */
#include "blocks/network/machine.h"
#include "blocks/network/shards.h"

#include "base/memory.h"
#include "base/shuffle.h"
#include "comm/ordered.h"

#include <inttypes.h>

enum { AHEAD = 16, PURPOSE_OF_EPOCH = 0x65706f63 };

struct juml_training {
    juml_training_plan plan;
    juml_shards shards;
    juml_machine machine;
    int64_t examples, places;    /* all of them, and those to train on */
    int64_t coef_count, weights; /* in the network's arrays */
    int64_t replica_cuts[2];
    juml_ordered_sum sum; /* of the gradients, or else of the replicas */
    juml_sums *totals;
    juml_status failure;
};

/* Does local work unless some has failed. */
#define ATTEMPT(self, call) ((self)->failure = (self)->failure == JUML_OK ? (call) : (self)->failure)

static bool averages(const juml_training *self)
{
    return self->plan.sync_every > 0;
}

static bool needs_sum(const juml_training *self)
{
    return self->shards.count > 1 || self->sum.comm->size > 1;
}

/* --- Setting up --- */

static void copy_moments(const juml_training *self, juml_way way)
{
    for (int64_t i = 0; i < self->machine.moments; i++) {
        double *moments = self->plan.moments + i * self->weights;
        juml_machine_copy(&self->machine, (1 + i) * self->machine.length, moments, moments + self->coef_count,
                          way);
    }
}

static juml_status spread_first_replica(juml_machine *machine)
{
    for (int64_t i = 1; i < machine->replicas; i++)
        memcpy(juml_machine_at(machine, juml_replica_at(machine, i)), machine->arena.host,
               (size_t)(juml_replica_at(machine, 1) * machine->size));
    return juml_machine_send(machine, 0, juml_replica_at(machine, machine->replicas));
}

static juml_status build(juml_training *self, juml_context *context, const juml_network *network)
{
    const int64_t own = juml_max(self->shards.own, 1),
                  rows = juml_divide_up(self->plan.batch_size, self->shards.count);
    juml_machine *machine = &self->machine;
    *machine = (juml_machine){.context = context,
                              .network = *network,
                              .replicas = averages(self) ? own : 1,
                              .moments = self->plan.is_adam ? 2 : 1,
                              .gradients = averages(self) ? 1 : own,
                              .most_rows = rows,
                              .truth_size = self->shards.truth_size,
                              .tally_count = own * rows};
    JUML_TRY(juml_machine_build(machine));
    for (int layer = 0; layer < network->layers; layer++) {
        self->coef_count += network->widths[layer] * network->widths[layer + 1];
        self->weights += (network->widths[layer] + 1) * network->widths[layer + 1];
    }
    copy_moments(self, JUML_INTO_ARENA);
    JUML_TRY(spread_first_replica(machine));
    self->replica_cuts[1] = juml_replica_at(machine, 1);
    self->sum = (juml_ordered_sum){
        .comm = &context->comm,
        .holders = self->shards.holders,
        .cuts = averages(self) ? self->replica_cuts : machine->starts,
        .segments = averages(self) ? 1 : network->layers,
        .type = network->precision,
        .terms = juml_machine_at(machine, averages(self) ? 0 : juml_gradient_at(machine, 0))};
    JUML_TRY(juml_ordered_prepare(&self->sum));
    return juml_sums_create(context, 2, &self->totals);
}

static juml_status create(juml_dataset *samples, juml_dataset *truths, const juml_network *network,
                          const juml_training_plan *plan, juml_examples *examples, juml_training **made)
{
    JUML_TRY(juml_network_check(network, samples));
    const int64_t outputs = network->widths[network->layers];
    const bool regresses = network->loss == JUML_LINEAR_SQUARES;
    JUML_TRY(juml_examples_open(samples, truths, regresses ? 0 : outputs, examples));
    if (plan->size < sizeof *plan || plan->batch_size < 1 || plan->sync_every < 0 || plan->held_out < 0 ||
        plan->held_out >= examples->count || !plan->moments ||
        (regresses && juml_dataset_columns(truths) != outputs))
        return juml_fail(JUML_ERROR_ARGUMENT, "the training's plan does not suit the network and the data");
    JUML_TRY(JUML_NEW(*made, 1));
    juml_training *self = *made;
    self->plan = *plan;
    self->examples = examples->count;
    self->places = examples->count - plan->held_out;
    self->plan.batch_size = juml_min(plan->batch_size, self->places);
    JUML_TRY(juml_shards_deal(examples, network, plan, &self->shards));
    return build(self, samples->context, network);
}

juml_status juml_training_create(juml_dataset *samples, juml_dataset *truths, const juml_network *network,
                                 const juml_training_plan *plan, juml_training **training)
{
    juml_examples examples = {0};
    juml_training *made = NULL;
    const juml_status status = juml_context_agree(
        juml_dataset_context(samples), samples && truths && network && plan && training
                                           ? create(samples, truths, network, plan, &examples, &made)
                                           : juml_null_argument(__func__));
    juml_examples_close(&examples);
    if (status != JUML_OK)
        juml_training_destroy(made);
    if (training)
        *training = status == JUML_OK ? made : NULL;
    return status;
}

void juml_training_destroy(juml_training *training)
{
    if (!training)
        return;
    juml_shards_free(&training->shards);
    juml_machine_free(&training->machine);
    juml_ordered_free(&training->sum);
    juml_sums_destroy(training->totals);
    free(training);
}

int64_t juml_training_shards(const juml_training *training)
{
    return training->shards.count;
}

/* --- One shard's part of a step --- */

static double *truths_of(const juml_machine *machine, int64_t row)
{
    return (double *)machine->arena.host + machine->truths + row * machine->truth_size;
}

/* The cards lie anywhere in memory, so each is asked for some time before it is copied. */
static void put_in(const juml_training *self, int64_t shard, const juml_shuffle *order, int64_t first,
                   int64_t rows)
{
    const juml_shards *shards = &self->shards;
    const size_t truth_bytes = (size_t)shards->truth_size * sizeof(double);
    const char *coming[AHEAD];
    for (int64_t i = 0; i < rows + AHEAD; i++) {
        if (i >= AHEAD) {
            memcpy(truths_of(&self->machine, i - AHEAD), coming[i % AHEAD], truth_bytes);
            memcpy(juml_machine_input(&self->machine, i - AHEAD), coming[i % AHEAD] + truth_bytes,
                   (size_t)shards->value_bytes);
        }
        if (i < rows) {
            coming[i % AHEAD] = juml_card(shards, shard, order ? juml_shuffled(order, first + i) : first + i);
            juml_card_prefetch(shards, coming[i % AHEAD]);
        }
    }
}

static juml_status start_sum_of_layer(juml_training *self, int layer)
{
    juml_machine *machine = &self->machine;
    for (int64_t i = 0; i < self->shards.own; i++)
        ATTEMPT(self, juml_machine_fetch(machine, juml_gradient_at(machine, i) + machine->starts[layer],
                                         machine->starts[layer + 1] - machine->starts[layer]));
    return juml_ordered_start(&self->sum, layer);
}

typedef struct step {
    int64_t first, end; /* places */
    uint64_t key;       /* of the epoch's orders */
    juml_update descent;
} step;

/* The last chunk of the last shard completes the layers from the top down, and each sets off at once. A shard
 * with no rows has one chunk of none, which gives zeros. */
static juml_status find_gradient(juml_training *self, const step *now, int64_t own)
{
    juml_machine *machine = &self->machine;
    const juml_shards *shards = &self->shards;
    const int64_t shard = shards->first + own, replica = averages(self) ? own : 0;
    const int64_t first = juml_shard_reach(shards, shard, now->first),
                  rows = juml_shard_reach(shards, shard, now->end) - first;
    const juml_shuffle order =
        juml_shuffle_of(juml_mix(now->key, (uint64_t)shard), juml_shard_reach(shards, shard, self->places));
    const double factor = 1 / (double)(averages(self) ? rows : now->end - now->first);
    for (int64_t done = 0; done == 0 || done < rows; done += machine->chunk) {
        const int64_t chunk = juml_min(rows - done, machine->chunk);
        const bool completes =
            done + chunk == rows && own == shards->own - 1 && !averages(self) && needs_sum(self);
        put_in(self, shard, self->plan.shuffles ? &order : NULL, first + done, chunk);
        ATTEMPT(self, juml_machine_forward(machine, replica, chunk));
        ATTEMPT(self, juml_machine_judge(machine, chunk, own * machine->most_rows + done, factor));
        for (int layer = machine->network.layers - 1; layer >= 0; layer--) {
            ATTEMPT(self, juml_machine_gradient(machine, layer, own - replica, chunk, done > 0));
            JUML_TRY(completes ? start_sum_of_layer(self, layer) : JUML_OK);
            if (layer > 0)
                ATTEMPT(self, juml_machine_backward(machine, layer, replica, chunk));
        }
    }
    return JUML_OK;
}

/* --- Steps --- */

static juml_status step_together(juml_training *self, const step *now)
{
    juml_machine *machine = &self->machine;
    for (int64_t own = 0; own < self->shards.own; own++)
        JUML_TRY(find_gradient(self, now, own));
    for (int layer = 0; layer < machine->network.layers && self->shards.own == 0; layer++)
        JUML_TRY(start_sum_of_layer(self, layer));
    if (needs_sum(self)) {
        JUML_TRY(juml_ordered_finish(&self->sum));
        ATTEMPT(self, juml_machine_send(machine, juml_gradient_at(machine, 0), machine->length));
    }
    ATTEMPT(self, juml_machine_descend(machine, 0, now->descent));
    return JUML_OK;
}

static juml_status step_apart(juml_training *self, const step *now)
{
    for (int64_t own = 0, shard = self->shards.first; own < self->shards.own; own++, shard++) {
        if (juml_shard_reach(&self->shards, shard, now->first) ==
            juml_shard_reach(&self->shards, shard, now->end))
            continue;
        JUML_TRY(find_gradient(self, now, own));
        ATTEMPT(self, juml_machine_descend(&self->machine, own, now->descent));
    }
    return JUML_OK;
}

/* The moments are averaged too, so that between epochs there is only one state to save. */
static juml_status average(juml_training *self)
{
    juml_machine *machine = &self->machine;
    ATTEMPT(self, juml_machine_fetch(machine, 0, juml_replica_at(machine, machine->replicas)));
    JUML_TRY(juml_ordered_start(&self->sum, 0));
    JUML_TRY(juml_ordered_finish(&self->sum));
    const double share = 1 / (double)self->shards.count;
    for (int64_t i = 0, end = juml_replica_at(machine, 1); i < end; i++)
        juml_put(machine->arena.host, i, machine->wide,
                 juml_load(machine->arena.host, i, machine->wide) * share);
    ATTEMPT(self, spread_first_replica(machine));
    return JUML_OK;
}

static double power(double base, int64_t exponent)
{
    double result = 1;
    for (; exponent > 0; exponent /= 2) {
        result *= exponent % 2 ? base : 1;
        base *= base;
    }
    return result;
}

static juml_status take_steps(juml_training *self, int64_t epoch, double rate)
{
    const juml_training_plan *plan = &self->plan;
    juml_context *context = self->machine.context;
    const int64_t steps = juml_divide_up(self->places, plan->batch_size);
    const int64_t steps_between_pauses = /* a fraction of a second on one core */
        (int64_t)fmin(0x1p32 / (double)self->weights / (double)plan->batch_size, 1 << 14) + 1;
    step now = {.key = juml_random_bits(plan->seed, PURPOSE_OF_EPOCH, (uint64_t)epoch),
                .descent = {.rate = rate,
                            .momentum = plan->momentum,
                            .second_momentum = plan->second_momentum,
                            .epsilon = plan->epsilon,
                            .is_adam = plan->is_adam,
                            .looks_ahead = plan->is_nesterov}};
    for (int64_t t = 1; t <= steps; t++) {
        now.first = now.end;
        now.end = juml_min(now.first + plan->batch_size, self->places);
        now.descent.decay = plan->alpha / (double)(now.end - now.first);
        if (plan->is_adam)
            now.descent.rate = rate * sqrt(1 - power(plan->second_momentum, epoch * steps + t)) /
                               (1 - power(plan->momentum, epoch * steps + t));
        JUML_TRY(averages(self) ? step_apart(self, &now) : step_together(self, &now));
        if (averages(self) && needs_sum(self) && (t % plan->sync_every == 0 || t == steps))
            JUML_TRY(average(self));
        if (t % steps_between_pauses == 0)
            JUML_TRY(
                juml_context_agree(context, self->failure ? self->failure : juml_context_linger(context)));
    }
    return self->failure;
}

/* --- Epochs --- */

/* The second total counts the terms that were not finite. */
static void add_term(const juml_training *self, double term)
{
    juml_sums_add(self->totals, 0, !isfinite(term), isfinite(term) ? term : 1);
}

static juml_status sum_tallies(juml_training *self, double *loss)
{
    juml_machine *machine = &self->machine;
    const int64_t per_double = (int64_t)sizeof(double) / machine->size;
    double *tallies = (double *)machine->arena.host + machine->tallies, totals[2];
    JUML_TRY(juml_machine_fetch(machine, machine->tallies * per_double, machine->tally_count * per_double));
    for (int64_t i = 0; i < machine->tally_count; i++) {
        add_term(self, tallies[i]);
        tallies[i] = 0;
    }
    JUML_TRY(juml_machine_send(machine, machine->tallies * per_double, machine->tally_count * per_double));
    JUML_TRY(juml_sums_allreduce(self->totals, totals));
    *loss = totals[1] > 0 ? NAN : totals[0];
    return JUML_OK;
}

static juml_status run_epoch(juml_training *self, int64_t epoch, double rate, double *loss)
{
    juml_machine *machine = &self->machine;
    const juml_network *network = &machine->network;
    JUML_TRY(juml_context_agree(machine->context, JUML_OK));
    JUML_TRY(take_steps(self, epoch, rate));
    JUML_TRY(juml_machine_fetch(machine, 0, juml_replica_at(machine, 1)));
    juml_machine_copy(machine, 0, network->coefs, network->intercepts, JUML_OUT_OF_ARENA);
    copy_moments(self, JUML_OUT_OF_ARENA);
    JUML_TRY(sum_tallies(self, loss));
    double squares = 0;
    for (int64_t i = 0; i < self->coef_count; i++)
        squares += network->coefs[i] * network->coefs[i];
    for (int64_t i = 0; i < self->weights - self->coef_count; i++)
        squares += 0 * network->intercepts[i];
    *loss = (*loss +
             self->plan.alpha / 2 * squares * (double)juml_divide_up(self->places, self->plan.batch_size)) /
            (double)self->places;
    return JUML_OK;
}

juml_status juml_training_epoch(juml_training *training, int64_t epoch, double rate, double *loss)
{
    if (!training)
        return juml_null_argument(__func__);
    return juml_context_agree(training->machine.context,
                              loss ? run_epoch(training, epoch, rate, loss) : juml_null_argument(__func__));
}

/* --- Validation --- */

static double fault_of(const juml_machine *machine, int64_t row)
{
    const double *truths = truths_of(machine, row) + 1;
    if (machine->network.loss != JUML_LINEAR_SQUARES)
        return juml_machine_greatest(machine, row) != truths[0];
    double squares = 0;
    for (int64_t c = 0; c < machine->truth_size - 1; c++)
        squares += (juml_machine_output(machine, row, c) - truths[c]) *
                   (juml_machine_output(machine, row, c) - truths[c]);
    return fmin(squares / (double)(machine->truth_size - 1), 1e100);
}

static juml_status validate(juml_training *self, double *score)
{
    juml_machine *machine = &self->machine;
    const juml_shards *shards = &self->shards;
    for (int64_t shard = shards->first; shard < shards->first + shards->own; shard++) {
        const int64_t end = juml_shard_reach(shards, shard, self->examples);
        for (int64_t first = juml_shard_reach(shards, shard, self->places); first < end;
             first += machine->chunk) {
            const int64_t rows = juml_min(end - first, machine->chunk);
            put_in(self, shard, NULL, first, rows);
            JUML_TRY(juml_machine_answer(machine, rows));
            for (int64_t row = 0; row < rows; row++) {
                juml_sums_add(self->totals, 0, 0, *truths_of(machine, row) * fault_of(machine, row));
                juml_sums_add(self->totals, 0, 1, *truths_of(machine, row));
            }
        }
    }
    double totals[2];
    JUML_TRY(juml_sums_allreduce(self->totals, totals));
    if (totals[1] == 0)
        return juml_fail(JUML_ERROR_DATA, "none of the %" PRId64 " rows held out has a weight above 0",
                         self->plan.held_out);
    *score = 1 - totals[0] / totals[1];
    return JUML_OK;
}

juml_status juml_training_validate(juml_training *training, double *score)
{
    if (!training)
        return juml_null_argument(__func__);
    return juml_context_agree(training->machine.context,
                              score ? validate(training, score) : juml_null_argument(__func__));
}

/* Trains a network on shards: what is the same however they divide the work. */
#include "blocks/network/training.h"

#include "base/memory.h"
#include "base/sized.h"

enum { AHEAD = 16, PURPOSE_OF_EPOCH = 0x65706f63 };

/* --- Setting up --- */

void juml_training_copy(const juml_training *self, juml_way way)
{
    const juml_machine *machine = &self->machine;
    juml_machine_copy(machine, 0, machine->network.coefs, machine->network.intercepts, way);
    for (int64_t i = 0; i < machine->moments; i++) {
        double *moments = self->plan.moments + i * self->weights;
        juml_machine_copy(machine, (1 + i) * machine->length, moments, moments + self->coef_count, way);
    }
}

static juml_status build(juml_training *self, juml_context *context, const juml_network *network)
{
    for (int layer = 0; layer < network->layers; layer++) {
        self->coef_count += network->widths[layer] * network->widths[layer + 1];
        self->weights += (network->widths[layer] + 1) * network->widths[layer + 1];
    }
    self->machine = (juml_machine){.context = context,
                                   .network = *network,
                                   .moments = self->plan.is_adam ? 2 : 1,
                                   .truth_size = self->shards.truth_size};
    self->sum = (juml_ordered_sum){.comm = &context->comm,
                                   .holders = self->shards.holders,
                                   .cuts = self->one_segment,
                                   .segments = 1,
                                   .type = network->precision};
    self->division = self->plan.sync_every > 0 ? &juml_by_replicas
                     : juml_units_suit(self)   ? &juml_by_units
                                               : &juml_by_rows;
    JUML_TRY(self->division->build(self));
    JUML_TRY(juml_ordered_prepare(&self->sum));
    return juml_sums_create(context, 2, &self->totals);
}

static juml_status create(juml_dataset *samples, juml_dataset *truths, const juml_network *given_network,
                          const juml_training_plan *given_plan, juml_examples *examples, juml_training **made)
{
    juml_network network;
    juml_training_plan plan = {0};
    JUML_TRY(juml_network_take(given_network, samples, &network));
    JUML_TRY(JUML_TAKE_SIZED(juml_training_plan, given_plan, &plan));
    const int64_t outputs = network.widths[network.layers];
    const bool regresses = network.loss == JUML_LINEAR_SQUARES;
    JUML_TRY(juml_examples_open(samples, truths, regresses ? 0 : outputs, examples));
    if (plan.batch_size < 1 || plan.sync_every < 0 || plan.held_out < 0 || plan.held_out >= examples->count ||
        !plan.moments || (regresses && juml_dataset_columns(truths) != outputs))
        return juml_fail(JUML_ERROR_ARGUMENT, "the training's plan does not suit the network and the data");
    JUML_TRY(JUML_NEW(*made, 1));
    juml_training *self = *made;
    self->plan = plan;
    self->examples = examples->count;
    self->places = examples->count - plan.held_out;
    self->plan.batch_size = juml_min(plan.batch_size, self->places);
    JUML_TRY(JUML_AS_PART(samples->context, JUML_PART_DEALING,
                          juml_shards_deal(examples, &network, &plan, &self->shards)));
    return build(self, samples->context, &network);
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
    JUML_HAND_OUT(status, made, juml_training_destroy, training);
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
    free(training->outputs);
    free(training->hands);
    free(training);
}

int64_t juml_training_shards(const juml_training *training)
{
    return training->shards.count;
}

/* --- Steps --- */

/* The cards lie anywhere in memory, so each is asked for some time before it is copied. */
void juml_training_draw(const juml_training *self, int64_t shard, const uint64_t *key, int64_t first,
                        int64_t count, const juml_machine *machine, char *hand)
{
    const juml_shards *shards = &self->shards;
    const bool shuffles = key && self->plan.shuffles;
    const juml_shuffle order = juml_shuffle_of(shuffles ? juml_mix(*key, (uint64_t)shard) : 0,
                                               juml_shard_reach(shards, shard, self->places));
    const char *coming[AHEAD];
    for (int64_t i = 0; i < count + AHEAD; i++) {
        if (i >= AHEAD && machine)
            juml_put_card(shards, coming[i % AHEAD], machine, i - AHEAD);
        else if (i >= AHEAD)
            hand = mempcpy(hand, coming[i % AHEAD], (size_t)shards->card_size);
        if (i < count) {
            coming[i % AHEAD] =
                juml_card(shards, shard, shuffles ? juml_shuffled(&order, first + i) : first + i);
            juml_card_prefetch(shards, coming[i % AHEAD]);
        }
    }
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
    juml_step now = {.key = juml_random_bits(plan->seed, PURPOSE_OF_EPOCH, (uint64_t)epoch),
                     .descent = {.rate = rate,
                                 .momentum = plan->momentum,
                                 .second_momentum = plan->second_momentum,
                                 .epsilon = plan->epsilon,
                                 .is_adam = plan->is_adam,
                                 .looks_ahead = plan->is_nesterov}};
    for (int64_t t = 1; t <= steps; t++) {
        now.number = t;
        now.first = now.end;
        now.end = juml_min(now.first + plan->batch_size, self->places);
        now.descent.decay = plan->alpha / (double)(now.end - now.first);
        if (plan->is_adam)
            now.descent.rate = rate * sqrt(1 - power(plan->second_momentum, epoch * steps + t)) /
                               (1 - power(plan->momentum, epoch * steps + t));
        JUML_TRY(self->division->step(self, &now));
        if (t % steps_between_pauses == 0)
            JUML_TRY(
                juml_context_agree(context, self->failure ? self->failure : juml_context_linger(context)));
    }
    return self->division->end_epoch(self);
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
    const bool repeats = self->division == &juml_by_units && machine->first_unit > 0; /* another rank's */
    for (int64_t i = 0; i < machine->tally_count; i++) {
        add_term(self, repeats ? 0 : tallies[i]);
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
    JUML_TRY(JUML_AS_PART(machine->context, JUML_PART_TRAINING, take_steps(self, epoch, rate)));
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

/* Shards that divide the units of a network's one hidden layer (Krizhevsky 2014).
 *
 * A small batch is far fewer numbers than a gradient, so here the rows travel and the weights stay. A step
 * has one exchange, of what each shard's units add to the outputs. Every rank then knows the loss's gradient,
 * and needs nothing more to move its own weights. */
#include "blocks/network/training.h"

#include "base/memory.h"

/* Every rank judges every output, which takes about as long as sending so many numbers. */
enum { OUTPUT_COST = 10 };

enum { MOST_CHUNK = 192, HANDS_BYTES = 256 << 10, MOST_HANDS_BYTES = 1 << 30 };

/* The ranks must not decide this, since it shows in the rounding. */
bool juml_units_suit(const juml_training *self)
{
    const juml_network *network = &self->machine.network;
    const int64_t *widths = network->widths, batch = self->plan.batch_size, shards = self->shards.count;
    return network->layers == 2 && shards > 1 && shards <= widths[1] &&
           batch <= self->weights / (widths[0] + OUTPUT_COST * widths[2]) &&
           batch + shards <= MOST_HANDS_BYTES / self->shards.card_size;
}

static int64_t first_unit(const juml_training *self, int64_t shard)
{
    return juml_cut(self->machine.network.widths[1], self->shards.count, shard);
}

/* A rank without shards only listens, but has a machine of one unit, so that little else need know. */
static juml_status build(juml_training *self)
{
    juml_machine *machine = &self->machine;
    const juml_shards *shards = &self->shards;
    const int64_t batch = self->plan.batch_size;
    machine->replicas = machine->gradients = 1;
    machine->first_unit = shards->own ? first_unit(self, shards->first) : 0;
    machine->units = shards->own ? first_unit(self, shards->first + shards->own) - machine->first_unit : 1;
    machine->chunk = machine->tally_count = juml_divide_up(batch, juml_divide_up(batch, MOST_CHUNK));
    JUML_TRY(juml_machine_build(machine));
    juml_training_copy(self, JUML_INTO_ARENA);

    self->one_segment[1] = machine->chunk * machine->network.widths[2];
    JUML_TRY(JUML_NEW(self->outputs, juml_max(shards->own, 1) * self->one_segment[1] * machine->size));
    self->sum.terms = self->outputs;

    self->steps_in_a_hand = juml_max(HANDS_BYTES / (batch * shards->card_size), 1);
    self->hand_size = juml_divide_up(self->steps_in_a_hand * batch, shards->count) * shards->card_size;
    JUML_TRY(JUML_NEW(self->hands, shards->count * self->hand_size));
    return juml_machine_send(machine, 0, juml_replica_at(machine, 1));
}

/* --- Rows --- */

/* The place where the hands that serve this step begin. */
static int64_t start_of_hands(const juml_training *self, const juml_step *now)
{
    return now->first - (now->number - 1) % self->steps_in_a_hand * self->plan.batch_size;
}

static juml_status show_hands(juml_training *self, const juml_step *now)
{
    const juml_shards *shards = &self->shards;
    const int64_t end = juml_min(now->first + self->steps_in_a_hand * self->plan.batch_size, self->places);
    for (int64_t shard = shards->first; shard < shards->first + shards->own; shard++) {
        const int64_t first = juml_shard_reach(shards, shard, now->first);
        juml_training_draw(self, shard, &now->key, first, juml_shard_reach(shards, shard, end) - first, NULL,
                           self->hands + shard * self->hand_size);
    }
    return juml_ordered_share(&self->sum, self->hands, self->hand_size);
}

/* Places go round the shards, so each hand is one card further on with each round since the hands' start. */
static void put_in(const juml_training *self, int64_t start, int64_t first, int64_t rows)
{
    const juml_shards *shards = &self->shards;
    for (int64_t turn = 0; turn < juml_min(rows, shards->count); turn++) {
        const char *card = self->hands + (first + turn) % shards->count * self->hand_size +
                           (first + turn - start) / shards->count * shards->card_size;
        for (int64_t row = turn; row < rows; row += shards->count, card += shards->card_size)
            juml_put_card(shards, card, &self->machine, row);
    }
}

/* --- Steps --- */

/* The machine's rows of outputs are padded, and the terms are not. */
static void copy_outputs(const juml_training *self, int64_t own, int64_t rows, juml_way way)
{
    const juml_machine *machine = &self->machine;
    const juml_level *top = &machine->levels[2];
    const size_t size = (size_t)(top->width * machine->size);
    char *outside = self->outputs + own * self->one_segment[1] * machine->size;
    for (int64_t row = 0; row < rows; row++, outside += size) {
        char *inside = juml_machine_at(machine, top->activations + row * top->stride);
        memcpy(way == JUML_INTO_ARENA ? inside : outside, way == JUML_INTO_ARENA ? outside : inside, size);
    }
}

static juml_status find_terms(juml_training *self, int64_t rows)
{
    juml_machine *machine = &self->machine;
    JUML_TRY(juml_machine_forward_hidden(machine, rows));
    for (int64_t own = 0, shard = self->shards.first; own < self->shards.own; own++, shard++) {
        const int64_t first = first_unit(self, shard);
        JUML_TRY(juml_machine_answer_partly(machine, rows, first - machine->first_unit,
                                            first_unit(self, shard + 1) - first));
        copy_outputs(self, own, rows, JUML_OUT_OF_ARENA);
    }
    return JUML_OK;
}

static juml_status find_gradient(juml_training *self, const juml_step *now, int64_t rows, bool adds)
{
    juml_machine *machine = &self->machine;
    const juml_level *top = &machine->levels[2];
    copy_outputs(self, 0, rows, JUML_INTO_ARENA);
    JUML_TRY(juml_machine_send(machine, top->activations - JUML_LAYER_LANES, rows * top->stride));
    JUML_TRY(juml_machine_judge(machine, rows, 0, 1 / (double)(now->end - now->first)));
    JUML_TRY(juml_machine_gradient(machine, 1, 0, rows, adds));
    JUML_TRY(juml_machine_backward(machine, 1, 0, rows));
    return juml_machine_gradient(machine, 0, 0, rows, adds);
}

static juml_status step(juml_training *self, const juml_step *now)
{
    const int64_t start = start_of_hands(self, now);
    const bool works = self->shards.own > 0;
    JUML_TRY(start == now->first ? show_hands(self, now) : JUML_OK);
    for (int64_t first = now->first; first < now->end; first += self->machine.chunk) {
        const int64_t rows = juml_min(now->end - first, self->machine.chunk);
        put_in(self, start, first, rows);
        JUML_ATTEMPT(self, works ? find_terms(self, rows) : JUML_OK);
        JUML_TRY(juml_ordered_total(&self->sum, 0));
        JUML_ATTEMPT(self, works ? find_gradient(self, now, rows, first > now->first) : JUML_OK);
    }
    JUML_ATTEMPT(self, works ? juml_machine_descend(&self->machine, 0, now->descent) : JUML_OK);
    return JUML_OK;
}

/* Each rank writes its part among zeros. The biases of the outputs are alike on all that have them. */
static juml_status join_parts(juml_training *self)
{
    juml_machine *machine = &self->machine;
    const struct {
        double *numbers;
        int64_t count;
    } arrays[] = {{machine->network.coefs, self->coef_count},
                  {machine->network.intercepts, self->weights - self->coef_count},
                  {self->plan.moments, machine->moments * self->weights}};
    JUML_ATTEMPT(self, juml_machine_fetch(machine, 0, juml_replica_at(machine, 1)));
    JUML_TRY(juml_comm_agree(self->sum.comm, self->failure));
    for (int i = 0; i < JUML_LENGTH(arrays); i++)
        memset(arrays[i].numbers, 0, (size_t)arrays[i].count * sizeof(double));
    if (self->shards.own > 0)
        juml_training_copy(self, JUML_OUT_OF_ARENA);
    for (int i = 0; i < JUML_LENGTH(arrays); i++)
        JUML_TRY(juml_allreduce(self->sum.comm, arrays[i].numbers, arrays[i].count, MPI_UINT64_T, MPI_BOR));
    return JUML_OK;
}

const juml_division juml_by_units = {build, step, join_parts};

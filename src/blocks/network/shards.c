#include "blocks/network/shards.h"

#include "base/memory.h"
#include "base/shuffle.h"
#include "comm/route.h"

#include <inttypes.h>

enum {
    MOST_SHARDS = 1 << 16,
    ROUND_BYTES = 1 << 20,
    AHEAD = 8,
    MOST_SHARD_BYTES = 256 << 20,
    LEAST_SHARD_BYTES = 8 << 20,
    LEAST_SHARD_BATCH = 64,
    PURPOSE_OF_DEAL = 0x6465616c
};

/* A round takes so many rows of every rank's share to their shards. */
typedef struct dealing {
    juml_shards *shards;
    const juml_network *network;
    const juml_comm *comm;
    juml_shuffle order;
    bool shuffles;
    double mean_weight;
    int *holder_of; /* each shard */

    int64_t first, letter_size; /* the round's first example; a letter is a place and a card */
    int *ranks;
    char *letters, *incoming;
    int64_t incoming_room;
    juml_route route;
} dealing;

static void write_card(const dealing *self, const juml_example_run *run, int64_t i, char *card)
{
    const juml_network *network = self->network;
    const int64_t truths = self->shards->truth_size - 1, columns = network->widths[0];
    double *head = (double *)card;
    head[0] = run->weights ? run->weights[i] / self->mean_weight : 1;
    for (int64_t c = 0; c < truths; c++) {
        const double truth = run->truths[i * truths + c];
        head[1 + c] = network->loss == JUML_LINEAR_SQUARES
                          ? (truth - network->means[c]) / network->deviations[c]
                          : truth;
    }
    juml_convert(run->values + i * columns, JUML_FLOAT64, head + 1 + truths, network->precision, columns);
}

static char *card_at(const juml_shards *shards, int64_t place)
{
    return juml_card(shards, place % shards->count, place / shards->count);
}

static bool is_own(const juml_shards *shards, int64_t place)
{
    return place % shards->count >= shards->first && place % shards->count < shards->first + shards->own;
}

/* A rank's own cards go straight to their places, which lie anywhere, and so are asked for a little earlier.
 */
static void address_run(void *user, const juml_example_run *run)
{
    const dealing *self = user;
    char *cards[AHEAD];
    for (int64_t i = 0; i < run->count + AHEAD; i++) {
        if (i >= AHEAD)
            write_card(self, run, i - AHEAD, cards[i % AHEAD]);
        if (i >= run->count)
            continue;
        const int64_t place = self->shuffles ? juml_shuffled(&self->order, run->first + i) : run->first + i,
                      index = run->first + i - self->first;
        if (self->ranks)
            self->ranks[index] = self->holder_of[place % self->shards->count];
        if (is_own(self->shards, place)) {
            cards[i % AHEAD] = card_at(self->shards, place);
            juml_card_prefetch(self->shards, cards[i % AHEAD]);
        } else {
            cards[i % AHEAD] = mempcpy(self->letters + index * self->letter_size, &place, sizeof place);
        }
    }
}

static juml_status post(dealing *self, int64_t examples)
{
    int64_t count = 0;
    for (int64_t i = 0; i < examples; i++)
        if (self->ranks[i] != self->comm->rank) {
            memmove(self->letters + count * self->letter_size, self->letters + i * self->letter_size,
                    (size_t)self->letter_size);
            self->ranks[count++] = self->ranks[i];
        }
    juml_route_free(&self->route);
    JUML_TRY(juml_route_to_ranks(self->comm, self->ranks, count, &self->route));
    const int64_t received = self->route.received;
    JUML_TRY(juml_reserve(&self->incoming, &self->incoming_room, received + 1, (size_t)self->letter_size));
    JUML_TRY(juml_route_send(&self->route, self->letters, self->letter_size, self->incoming));
    for (int64_t i = 0; i < received; i++) {
        const int64_t *letter = (const int64_t *)(self->incoming + i * self->letter_size);
        const int64_t *later =
            (const int64_t *)(self->incoming + juml_min(i + AHEAD, received - 1) * self->letter_size);
        juml_card_prefetch(self->shards, card_at(self->shards, *later));
        memcpy(card_at(self->shards, *letter), letter + 1, (size_t)self->shards->card_size);
    }
    return JUML_OK;
}

static juml_status deal(dealing *self, const juml_examples *examples)
{
    const juml_shards *shards = self->shards;
    const int64_t *offsets = examples->samples->source->offsets;
    JUML_TRY(juml_examples_weigh(examples, &(double){0}, &self->mean_weight));
    if (self->comm->size == 1)
        return juml_examples_visit_all(examples, address_run, self);
    int64_t longest = 0;
    JUML_TRY(JUML_NEW(self->holder_of, shards->count));
    for (int rank = 0; rank < self->comm->size; rank++) {
        longest = juml_max(longest, offsets[rank + 1] - offsets[rank]);
        for (int64_t shard = shards->holders[rank]; shard < shards->holders[rank + 1]; shard++)
            self->holder_of[shard] = rank;
    }
    self->letter_size = (int64_t)sizeof(int64_t) + shards->card_size;
    const int64_t rows = juml_min(juml_divide_up(ROUND_BYTES, self->letter_size), longest);
    JUML_TRY(JUML_NEW(self->ranks, rows));
    JUML_TRY(JUML_NEW(self->letters, rows * self->letter_size));
    for (int64_t row = 0, next = examples->first; row < longest; row += rows) {
        self->first = next;
        JUML_TRY(juml_examples_visit(examples, row, rows, &next, address_run, self));
        JUML_TRY(post(self, next - self->first));
    }
    return JUML_OK;
}

/* A search may give a fit any ranks, so there the data decides: enough shards to keep each one's rows within
 * reason, and more for large data while each still has a fair part of a batch. */
static int64_t usual_shards(const juml_context *context, const juml_training_plan *plan, int64_t card_size)
{
    const int64_t bytes = context->searched_rows * card_size;
    if (bytes == 0)
        return context->comm.size;
    return juml_max(juml_divide_up(bytes, MOST_SHARD_BYTES),
                    juml_min(bytes / LEAST_SHARD_BYTES, plan->batch_size / LEAST_SHARD_BATCH));
}

static juml_status afford(const juml_context *context, const juml_shards *shards, int64_t bytes)
{
    if (bytes > context->memory && shards->own == 1 &&
        (shards->count < context->comm.size || context->searched_rows))
        return juml_fail(JUML_ERROR_MEMORY,
                         "one shard of the rows to train on would take %s, and a rank's memory limit is %s; "
                         "use --shards %" PRId64 " or more, and as many ranks",
                         juml_spell_bytes((double)bytes).text, juml_spell_bytes((double)context->memory).text,
                         juml_divide_up(bytes * shards->count, context->memory));
    return juml_context_afford(context, (double)bytes, "a network cannot stream, and the rows to train on");
}

static juml_status make_room(const juml_examples *examples, const juml_network *network,
                             const juml_training_plan *plan, juml_shards *shards)
{
    juml_context *context = examples->samples->context;
    shards->truth_size = 1 + juml_dataset_columns(examples->truths);
    shards->value_bytes = network->widths[0] * (int64_t)juml_type_size(network->precision);
    shards->card_size =
        shards->truth_size * (int64_t)sizeof(double) + juml_round_up(shards->value_bytes, sizeof(double));
    const int64_t wanted = plan->shards, usual = usual_shards(context, plan, shards->card_size);
    if (wanted < 0 || wanted > MOST_SHARDS)
        return juml_fail(JUML_ERROR_ARGUMENT, "there can be at most %d shards", MOST_SHARDS);
    shards->count = wanted ? wanted : juml_min(usual, MOST_SHARDS);
    if (shards->count < context->comm.size && !context->searched_rows)
        juml_warn(context, "shards is %d, so %d of the %d ranks have nothing to train on", (int)shards->count,
                  context->comm.size - (int)shards->count, context->comm.size);
    JUML_TRY(JUML_NEW(shards->holders, context->comm.size + 1));
    juml_context_partition(context, shards->count, shards->holders);
    shards->first = shards->holders[context->comm.rank];
    shards->own = shards->holders[context->comm.rank + 1] - shards->first;
    shards->depth = juml_divide_up(examples->count, shards->count);
    const int64_t bytes = shards->own * shards->depth * shards->card_size;
    JUML_TRY(afford(context, shards, bytes));
    return JUML_NEW(shards->cards, bytes);
}

juml_status juml_shards_deal(const juml_examples *examples, const juml_network *network,
                             const juml_training_plan *plan, juml_shards *shards)
{
    JUML_TRY(make_room(examples, network, plan, shards));
    dealing self = {.shards = shards,
                    .network = network,
                    .comm = &examples->samples->context->comm,
                    .order =
                        juml_shuffle_of(juml_random_bits(plan->seed, PURPOSE_OF_DEAL, 0), examples->count),
                    .shuffles = plan->shuffles || plan->held_out > 0};
    const juml_status status = deal(&self, examples);
    juml_route_free(&self.route);
    free(self.holder_of);
    free(self.ranks);
    free(self.letters);
    free(self.incoming);
    return status;
}

void juml_shards_free(juml_shards *shards)
{
    free(shards->holders);
    free(shards->cards);
}

/* The inside of a training. Step t of an epoch takes the places from t * batch_size on, in an order that each
 * shard draws anew among its own cards.
 *
 * Within an epoch the ranks do not agree on failure. A rank whose device fails goes on sending what it has,
 * and says so at the end. */
#ifndef JUML_BLOCKS_NETWORK_TRAINING_H
#define JUML_BLOCKS_NETWORK_TRAINING_H

#include "base/shuffle.h"
#include "blocks/network/machine.h"
#include "blocks/network/shards.h"
#include "comm/ordered.h"

typedef struct juml_step {
    int64_t number;     /* in the epoch, from 1 */
    int64_t first, end; /* places */
    uint64_t key;       /* of the epoch's orders */
    juml_update descent;
} juml_step;

/* A way to divide the work among the shards. */
typedef struct juml_division {
    /* Local. Builds the machine, and describes the sum. */
    juml_status (*build)(juml_training *self);

    juml_status (*step)(juml_training *self, const juml_step *now);

    /* Brings the network's arrays and the moments up to date on every rank. */
    juml_status (*end_epoch)(juml_training *self);
} juml_division;

/* Each shard takes its rows of a batch through the whole network, and their gradients are summed. */
extern const juml_division juml_by_rows;

/* Each shard steps alone, and now and then their weights are averaged. */
extern const juml_division juml_by_replicas;

/* Each shard takes the whole batch through its units of the one hidden layer, and their outputs are summed.
 */
extern const juml_division juml_by_units;
bool juml_units_suit(const juml_training *self);

struct juml_training {
    juml_training_plan plan;
    const juml_division *division;
    juml_shards shards;
    juml_machine machine;
    int64_t examples, places;    /* all of them, and those to train on */
    int64_t coef_count, weights; /* in the network's arrays */
    juml_ordered_sum sum;
    int64_t one_segment[2];
    juml_sums *totals;
    juml_status failure;

    /* By units only. */
    char *outputs;                      /* the terms of the sum */
    char *hands;                        /* for each shard, its cards for the next steps */
    int64_t hand_size, steps_in_a_hand; /* in bytes */
};

/* Does local work unless some has failed. */
#define JUML_ATTEMPT(self, call) ((self)->failure = (self)->failure == JUML_OK ? (call) : (self)->failure)

/* Copies the first replica's weights and moments to or from the network's and the plan's arrays. */
void juml_training_copy(const juml_training *self, juml_way way);

static inline void juml_put_card(const juml_shards *shards, const char *card, const juml_machine *machine,
                                 int64_t row)
{
    const size_t truth_bytes = (size_t)shards->truth_size * sizeof(double);
    memcpy(juml_machine_truths(machine, row), card, truth_bytes);
    memcpy(juml_machine_input(machine, row), card + truth_bytes, (size_t)shards->value_bytes);
}

/* Copies `count` of a shard's cards from number `first` on, in the order of the epoch with that key, or as
 * they lie for NULL. They go into the machine, or else end to end into `hand`. */
void juml_training_draw(const juml_training *self, int64_t shard, const uint64_t *key, int64_t first,
                        int64_t count, const juml_machine *machine, char *hand);

#endif

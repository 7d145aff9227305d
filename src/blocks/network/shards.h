/* The examples, dealt to shards like cards: the one at place p of a random order is number p / count of shard
 * p % count. Each rank holds some consecutive shards. */
#ifndef JUML_BLOCKS_NETWORK_SHARDS_H
#define JUML_BLOCKS_NETWORK_SHARDS_H

#include "base/integers.h"
#include "data/examples.h"

#include <juml/network.h>

typedef struct juml_shards {
    int64_t count, first, own;
    int64_t *holders; /* rank r has shards holders[r] to holders[r + 1] */
    int64_t depth;    /* the room in each */

    /* A card is an example's weight, with a mean of 1, and its truths, as doubles; then its values. */
    int64_t truth_size, value_bytes, card_size;
    char *cards;
} juml_shards;

/* COLLECTIVE. The caller frees them, also after a failure. */
juml_status juml_shards_deal(const juml_examples *examples, const juml_network *network,
                             const juml_training_plan *plan, juml_shards *shards);
void juml_shards_free(juml_shards *shards);

/* How many of the places below `place` are a shard's. */
static inline int64_t juml_shard_reach(const juml_shards *shards, int64_t shard, int64_t place)
{
    return (place + shards->count - 1 - shard) / shards->count;
}

static inline char *juml_card(const juml_shards *shards, int64_t shard, int64_t number)
{
    return shards->cards + ((shard - shards->first) * shards->depth + number) * shards->card_size;
}

/* Past its first lines the processor reads ahead by itself. */
static inline void juml_card_prefetch(const juml_shards *shards, const char *card)
{
    for (int64_t at = 0; at < juml_min(shards->card_size + 56, 512); at += 64)
        __builtin_prefetch(card + juml_min(at, shards->card_size - 1));
}

#endif

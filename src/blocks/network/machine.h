/* A network laid out for the kernels, in one arena:
 *
 *     replicas, each of weights and moments | gradients | activations | deltas | truths | tallies
 *
 * A layer's weights have its biases as their first row, and each row of activations has a 1 just before it.
 * So one product applies both, and one gives the gradient of both. Rows go through a chunk at a time. */
#ifndef JUML_BLOCKS_NETWORK_MACHINE_H
#define JUML_BLOCKS_NETWORK_MACHINE_H

#include "context/store.h"

#include <juml/network.h>

/* The units that a layer of weights reads, or the network's outputs. */
typedef struct juml_level {
    int64_t first, width; /* which of the network's */
    int64_t stride;
    int64_t activations, deltas;
} juml_level;

typedef struct juml_machine {
    /* Set these. A machine that only predicts has one replica and none of the rest. */
    juml_context *context;
    juml_network network;
    int64_t replicas, moments, gradients;
    int64_t most_rows, truth_size, tally_count;

    /* And these, for a machine that has only some units of the one hidden layer. */
    int64_t first_unit, units;
    int64_t chunk; /* chosen for the cache, if left at 0 */

    bool wide;
    int64_t size; /* of a number */
    juml_level levels[JUML_MAX_LAYERS + 1];
    int64_t starts[JUML_MAX_LAYERS + 1]; /* of each layer in a vector of all weights, and then its end */
    int64_t length;
    int64_t truths, tallies; /* in doubles */
    juml_array arena;
    void *memory;
} juml_machine;

/* Refuses a network that cannot take these samples. */
/* Copies a caller's network, and refuses one that does not suit the samples. */
juml_status juml_network_take(const juml_network *given, const juml_dataset *samples, juml_network *network);

/* Lays it out, with the network's weights in the first replica. The caller frees it, also after a failure. */
juml_status juml_machine_build(juml_machine *self);
void juml_machine_free(juml_machine *self);

static inline int64_t juml_replica_at(const juml_machine *self, int64_t replica)
{
    return replica * (1 + self->moments) * self->length;
}

static inline int64_t juml_gradient_at(const juml_machine *self, int64_t gradient)
{
    return juml_replica_at(self, self->replicas) + gradient * self->length;
}

static inline char *juml_machine_at(const juml_machine *self, int64_t place)
{
    return (char *)self->arena.host + place * self->size;
}

static inline void *juml_machine_input(const juml_machine *self, int64_t row)
{
    return juml_machine_at(self, self->levels[0].activations + row * self->levels[0].stride);
}

/* A row's weight, and then its class or its values. */
static inline double *juml_machine_truths(const juml_machine *self, int64_t row)
{
    return (double *)self->arena.host + self->truths + row * self->truth_size;
}

/* Copy numbers to a device's mirror of the arena, and back. */
juml_status juml_machine_send(juml_machine *self, int64_t place, int64_t count);
juml_status juml_machine_fetch(juml_machine *self, int64_t place, int64_t count);

/* Copies between a vector of all weights, on the host, and arrays like the network's. */
typedef enum juml_way { JUML_INTO_ARENA, JUML_OUT_OF_ARENA } juml_way;
void juml_machine_copy(const juml_machine *self, int64_t place, double *coefs, double *intercepts,
                       juml_way way);

/* Takes the rows that the host has put in through all layers, but not through the loss's own activation. */
juml_status juml_machine_forward(juml_machine *self, int64_t replica, int64_t rows);

/* The same in two halves, for one hidden layer. The outputs are what `units` of the machine's own add to
 * them, from `first` on; the network's first unit brings the biases along. The host can then read them. */
juml_status juml_machine_forward_hidden(juml_machine *self, int64_t rows);
juml_status juml_machine_answer_partly(juml_machine *self, int64_t rows, int64_t first, int64_t units);

/* The whole pass, after which the host can read the outputs. */
juml_status juml_machine_answer(juml_machine *self, int64_t rows);
double juml_machine_output(const juml_machine *self, int64_t row, int64_t column);
int32_t juml_machine_greatest(const juml_machine *self, int64_t row);

/* Turns the outputs into deltas, for the truths that the host has put in. */
juml_status juml_machine_judge(juml_machine *self, int64_t rows, int64_t first_tally, double factor);

/* From the deltas above a layer: its part of a gradient, and the deltas below it. */
juml_status juml_machine_gradient(juml_machine *self, int layer, int64_t gradient, int64_t rows, bool adds);
juml_status juml_machine_backward(juml_machine *self, int layer, int64_t replica, int64_t rows);

/* A step on every layer, or on numbers `first` to `end` of a vector of all weights, which are of one layer
 * and whole lanes. `step` has the optimiser's settings. */
juml_status juml_machine_descend(juml_machine *self, int64_t replica, juml_update step);
juml_status juml_machine_descend_on(juml_machine *self, int64_t replica, juml_update step, int layer,
                                    int64_t first, int64_t end);

#endif

/* Networks of dense layers. All functions skip the rows that a dataset leaves out, and give the same bytes on
 * any number of ranks and threads. Their arguments are the same on all ranks. */
#ifndef JUML_NETWORK_H
#define JUML_NETWORK_H

#include <juml/blocks.h>

typedef enum juml_activation {
    JUML_RELU = 0,
    JUML_SIGMOID = 1,
    JUML_TANH = 2,
    JUML_LINEAR = 3
} juml_activation;

/* What the last layer does, and how it is judged. The first two are for classes. Squares are halved. */
typedef enum juml_loss {
    JUML_SOFTMAX_ENTROPY = 0,
    JUML_SIGMOID_SQUARES = 1,
    JUML_LINEAR_SQUARES = 2
} juml_loss;

enum { JUML_MAX_LAYERS = 256, JUML_MAX_WEIGHTS = 1 << 28 };

typedef struct juml_network {
    size_t size;           /* of this structure */
    int layers;            /* of weights */
    const int64_t *widths; /* one more: the inputs, the hidden layers and the outputs */
    juml_activation activation;
    juml_loss loss;
    juml_type precision;        /* of the arithmetic: JUML_FLOAT32 or JUML_FLOAT64 */
    double *coefs, *intercepts; /* layer by layer, each as [inputs][outputs] and as [outputs] */
    /* For JUML_LINEAR_SQUARES: a value is its mean + its deviation * the output. */
    const double *means, *deviations;
} juml_network;

/* COLLECTIVE. The probabilities of the classes, or the values. */
JUML_API juml_status juml_network_apply(juml_dataset *samples, const juml_network *network,
                                        juml_outcome wanted, juml_dataset **results);

/* The rows are dealt at random to shards, which take equal parts of every batch, or of a wide network's units
 * if batches are small. Their results are added in their order. So the shards decide the bytes, and the ranks
 * only hold them. */
typedef struct juml_training_plan {
    size_t size;        /* of this structure */
    int64_t shards;     /* 0 for one on each rank */
    int64_t batch_size; /* over all shards */
    int64_t sync_every; /* 0 sums the gradients at each step. Else shards step alone, and are averaged after
                           so many steps and after each epoch. */
    int64_t held_out;   /* rows for juml_training_validate() */
    bool shuffles;      /* if not, and none are held out, batches are consecutive rows */
    bool is_adam, is_nesterov;
    uint64_t seed;
    double alpha; /* a batch's loss gains alpha / 2 * the squared coefs / its rows */
    double momentum, second_momentum, epsilon; /* the first two are Adam's betas */
    double *moments; /* the optimiser's memory: a number for each weight, or two for Adam; at first zeros */
} juml_training_plan;

/* It holds a copy of its shards' rows, in the network's precision. */
typedef struct juml_training juml_training;

/* COLLECTIVE. `truths` are class numbers or values. The arrays of the network and the plan must outlive the
 * training. */
JUML_API juml_status juml_training_create(juml_dataset *samples, juml_dataset *truths,
                                          const juml_network *network, const juml_training_plan *plan,
                                          juml_training **training);
JUML_API void juml_training_destroy(juml_training *training);
JUML_API int64_t juml_training_shards(const juml_training *training);

/* COLLECTIVE. Passes over the rows once, and updates the network's arrays and the moments. `epoch` counts the
 * earlier passes. The mean `loss` is not finite if a weight is not. */
JUML_API juml_status juml_training_epoch(juml_training *training, int64_t epoch, double rate, double *loss);

/* COLLECTIVE. On the rows held out: the accuracy, or 1 less the mean squared error in deviations. */
JUML_API juml_status juml_training_validate(juml_training *training, double *score);

#endif

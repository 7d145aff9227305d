#include "blocks/network/machine.h"

#include "base/integers.h"
#include "base/memory.h"
#include "base/sized.h"
#include "data/dataset.h"

#include <inttypes.h>

_Static_assert((int)JUML_RELU == JUML_UNIT_RELU && (int)JUML_SIGMOID == JUML_UNIT_SIGMOID &&
                   (int)JUML_TANH == JUML_UNIT_TANH && (int)JUML_LINEAR == JUML_UNIT_LINEAR &&
                   (int)JUML_SOFTMAX_ENTROPY == JUML_JUDGE_SOFTMAX &&
                   (int)JUML_SIGMOID_SQUARES == JUML_JUDGE_SIGMOID &&
                   (int)JUML_LINEAR_SQUARES == JUML_JUDGE_LINEAR,
               "the kernels rely on these");

/* A chunk's activations and deltas should fit the threads' second caches; a device needs many rows at once.
 */
enum { BYTES_PER_THREAD = 768 << 10, DEVICE_BYTES = 64 << 20, LEAST_CHUNK = 96 };

juml_status juml_network_take(const juml_network *given, const juml_dataset *samples, juml_network *network)
{
    *network = (juml_network){0};
    JUML_TRY(JUML_TAKE_SIZED(juml_network, given, network));
    if (network->layers < 1 || network->layers > JUML_MAX_LAYERS || !network->widths || !network->coefs ||
        !network->intercepts || (unsigned)network->activation > JUML_LINEAR ||
        (unsigned)network->loss > JUML_LINEAR_SQUARES || !juml_type_is_float(network->precision) ||
        (network->loss == JUML_LINEAR_SQUARES && !(network->means && network->deviations)))
        return juml_fail(JUML_ERROR_ARGUMENT, "a field of the network is missing or out of range");
    double weights = 0;
    for (int layer = 0; layer < network->layers; layer++)
        weights += network->widths[layer + 1] < 1
                       ? INFINITY
                       : ((double)network->widths[layer] + 1) * (double)network->widths[layer + 1];
    if (weights > JUML_MAX_WEIGHTS)
        return juml_fail(JUML_ERROR_ARGUMENT, "a network has units in every layer, and at most %d weights",
                         JUML_MAX_WEIGHTS);
    if (network->widths[0] != juml_dataset_columns(samples))
        return juml_fail(JUML_ERROR_DATA,
                         "the network has %" PRId64 " inputs, but %s has %" PRId64 " columns",
                         network->widths[0], juml_dataset_name(samples), juml_dataset_columns(samples));
    return JUML_OK;
}

/* --- The layout --- */

/* Rows that lie a large power of two apart would crowd into a few sets of the cache. */
static int64_t stride_for(int64_t width)
{
    const int64_t stride = juml_round_up(width, JUML_LAYER_LANES);
    return stride % 128 ? stride : stride + JUML_LAYER_LANES;
}

static int64_t weight_stride(const juml_machine *self, int layer)
{
    return stride_for(self->levels[layer + 1].width);
}

static void choose_chunk(juml_machine *self)
{
    int64_t row_size = 0;
    for (int i = 0; i <= self->network.layers; i++)
        row_size += self->levels[i].stride * self->size * (self->gradients ? 2 : 1);
    const bool on_cpu = self->context->device->backend == JUML_BACKEND_CPU;
    const int64_t bytes = on_cpu ? (int64_t)BYTES_PER_THREAD * self->context->threads : DEVICE_BYTES;
    const int64_t rows = juml_max(self->most_rows, 1),
                  chunks = juml_divide_up(rows, juml_max(bytes / row_size, LEAST_CHUNK));
    self->chunk = juml_min(juml_round_up(juml_divide_up(rows, chunks), 6), rows);
}

/* Gives the arena's size. */
static int64_t lay_out(juml_machine *self)
{
    const int layers = self->network.layers;
    for (int i = 0; i <= layers; i++) {
        const bool is_part = i == 1 && self->units > 0;
        const int64_t width = is_part ? self->units : self->network.widths[i];
        self->levels[i] = (juml_level){.first = is_part ? self->first_unit : 0,
                                       .width = width,
                                       .stride = stride_for(width + JUML_LAYER_LANES)};
    }
    for (int layer = 0; layer < layers; layer++)
        self->starts[layer + 1] =
            self->starts[layer] + (1 + self->levels[layer].width) * weight_stride(self, layer);
    self->length = self->starts[layers];
    if (self->chunk == 0)
        choose_chunk(self);
    int64_t end = juml_gradient_at(self, self->gradients);
    for (int i = 0; i <= layers; i++) {
        juml_level *level = &self->levels[i];
        level->activations = level->deltas = end + JUML_LAYER_LANES;
        end += self->chunk * level->stride;
        if (self->gradients && i > 0 && i < layers) {
            level->deltas = end;
            end += self->chunk * level->stride;
        }
    }
    self->truths = end * self->size / (int64_t)sizeof(double);
    self->tallies = self->truths + self->chunk * self->truth_size;
    return (self->tallies + self->tally_count) * (int64_t)sizeof(double);
}

juml_status juml_machine_build(juml_machine *self)
{
    self->wide = self->network.precision == JUML_FLOAT64;
    self->size = (int64_t)juml_type_size(self->network.precision);
    const int64_t bytes = lay_out(self);
    if (self->length > INT32_MAX)
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "the network's layers are too many and too narrow for their inputs");
    JUML_TRY(juml_context_afford_whole(
        self->context, (double)(juml_gradient_at(self, self->gradients) * self->size), "the network"));
    self->arena = (juml_array){.host = juml_allocate_aligned(bytes, &self->memory), .bytes = bytes};
    if (!self->arena.host)
        return JUML_ERROR_MEMORY;
    for (const juml_level *level = self->levels; level < self->levels + self->network.layers; level++)
        for (int64_t row = 0; row < self->chunk; row++)
            juml_put(self->arena.host, level->activations + row * level->stride - 1, self->wide, 1);
    juml_machine_copy(self, 0, self->network.coefs, self->network.intercepts, JUML_INTO_ARENA);
    return JUML_OK;
}

void juml_machine_free(juml_machine *self)
{
    if (self->memory)
        self->context->device->kernels->release(self->context->device, &self->arena);
    free(self->memory);
}

/* --- Copies --- */

juml_status juml_machine_send(juml_machine *self, int64_t place, int64_t count)
{
    juml_device *device = self->context->device;
    return device->kernels->send(device, &self->arena, place * self->size, count * self->size);
}

juml_status juml_machine_fetch(juml_machine *self, int64_t place, int64_t count)
{
    juml_device *device = self->context->device;
    return device->kernels->fetch(device, &self->arena, place * self->size, count * self->size);
}

void juml_machine_copy(const juml_machine *self, int64_t place, double *coefs, double *intercepts,
                       juml_way way)
{
    for (int layer = 0; layer < self->network.layers; layer++) {
        const juml_level *in = &self->levels[layer], *out = in + 1;
        const int64_t outputs = self->network.widths[layer + 1];
        for (int64_t row = 0; row <= in->width; row++) {
            char *inside =
                juml_machine_at(self, place + self->starts[layer] + row * weight_stride(self, layer));
            double *outside = (row ? coefs + (in->first + row - 1) * outputs : intercepts) + out->first;
            if (way == JUML_INTO_ARENA)
                juml_convert(outside, JUML_FLOAT64, inside, self->network.precision, out->width);
            else
                juml_convert(inside, self->network.precision, outside, JUML_FLOAT64, out->width);
        }
        coefs += self->network.widths[layer] * outputs;
        intercepts += outputs;
    }
}

/* --- Passes --- */

static juml_status multiply(juml_machine *self, juml_product job)
{
    juml_device *device = self->context->device;
    job.wide = self->wide;
    return device->kernels->multiply(device, &self->arena, &job);
}

/* Rows `first` to `end` of the layer's weights take part, of which row 0 is the biases. */
static juml_status apply_layer(juml_machine *self, int layer, int64_t replica, int64_t rows, int64_t first,
                               int64_t end)
{
    const juml_level *in = &self->levels[layer], *out = in + 1;
    const int64_t stride = weight_stride(self, layer);
    const bool is_hidden = layer + 1 < self->network.layers;
    if (layer == 0)
        JUML_TRY(juml_machine_send(self, in->activations - JUML_LAYER_LANES, rows * in->stride));
    return multiply(
        self, (juml_product){.rows = rows,
                             .columns = out->width,
                             .depth = end - first,
                             .a = in->activations - 1 + first,
                             .a_row = in->stride,
                             .a_step = 1,
                             .b = juml_replica_at(self, replica) + self->starts[layer] + first * stride,
                             .b_step = stride,
                             .b_column = 1,
                             .c = out->activations,
                             .c_row = out->stride,
                             .gate = -1,
                             .activation = is_hidden ? (int)self->network.activation : JUML_UNIT_LINEAR});
}

static juml_status fetch_outputs(juml_machine *self, int64_t rows)
{
    const juml_level *top = &self->levels[self->network.layers];
    return juml_machine_fetch(self, top->activations - JUML_LAYER_LANES, rows * top->stride);
}

juml_status juml_machine_forward(juml_machine *self, int64_t replica, int64_t rows)
{
    for (int layer = 0; layer < self->network.layers; layer++)
        JUML_TRY(apply_layer(self, layer, replica, rows, 0, 1 + self->levels[layer].width));
    return JUML_OK;
}

juml_status juml_machine_forward_hidden(juml_machine *self, int64_t rows)
{
    return apply_layer(self, 0, 0, rows, 0, 1 + self->levels[0].width);
}

juml_status juml_machine_answer_partly(juml_machine *self, int64_t rows, int64_t first, int64_t units)
{
    JUML_TRY(apply_layer(self, 1, 0, rows, self->first_unit + first == 0 ? 0 : 1 + first, 1 + first + units));
    return fetch_outputs(self, rows);
}

juml_status juml_machine_answer(juml_machine *self, int64_t rows)
{
    JUML_TRY(juml_machine_forward(self, 0, rows));
    return fetch_outputs(self, rows);
}

double juml_machine_output(const juml_machine *self, int64_t row, int64_t column)
{
    const juml_level *top = &self->levels[self->network.layers];
    return juml_load(self->arena.host, top->activations + row * top->stride + column, self->wide);
}

int32_t juml_machine_greatest(const juml_machine *self, int64_t row)
{
    int32_t best = 0;
    for (int32_t c = 1; c < self->levels[self->network.layers].width; c++)
        best = juml_machine_output(self, row, c) > juml_machine_output(self, row, best) ? c : best;
    return best;
}

juml_status juml_machine_judge(juml_machine *self, int64_t rows, int64_t first_tally, double factor)
{
    juml_device *device = self->context->device;
    const juml_level *top = &self->levels[self->network.layers];
    const int64_t word = sizeof(double);
    JUML_TRY(
        device->kernels->send(device, &self->arena, self->truths * word, rows * self->truth_size * word));
    const juml_judging job = {.rows = rows,
                              .columns = top->width,
                              .outputs = top->activations,
                              .stride = top->stride,
                              .truths = self->truths,
                              .truth_size = self->truth_size,
                              .tallies = self->tallies + first_tally,
                              .factor = factor,
                              .wide = self->wide,
                              .loss = (int32_t)self->network.loss};
    return device->kernels->judge(device, &self->arena, &job);
}

juml_status juml_machine_gradient(juml_machine *self, int layer, int64_t gradient, int64_t rows, bool adds)
{
    const juml_level *in = &self->levels[layer], *out = in + 1;
    return multiply(self, (juml_product){.rows = 1 + in->width,
                                         .columns = out->width,
                                         .depth = rows,
                                         .a = in->activations - 1,
                                         .a_row = 1,
                                         .a_step = in->stride,
                                         .b = out->deltas,
                                         .b_step = out->stride,
                                         .b_column = 1,
                                         .c = juml_gradient_at(self, gradient) + self->starts[layer],
                                         .c_row = weight_stride(self, layer),
                                         .gate = -1,
                                         .adds = adds,
                                         .activation = JUML_UNIT_LINEAR});
}

juml_status juml_machine_backward(juml_machine *self, int layer, int64_t replica, int64_t rows)
{
    const juml_level *in = &self->levels[layer], *out = in + 1;
    const int64_t stride = weight_stride(self, layer);
    return multiply(self, (juml_product){.rows = rows,
                                         .columns = in->width,
                                         .depth = out->width,
                                         .a = out->deltas,
                                         .a_row = out->stride,
                                         .a_step = 1,
                                         .b = juml_replica_at(self, replica) + self->starts[layer] + stride,
                                         .b_step = 1,
                                         .b_column = stride,
                                         .c = in->deltas,
                                         .c_row = in->stride,
                                         .gate = in->activations,
                                         .activation = (int32_t)self->network.activation});
}

/* The range may begin and end within a row, so it is up to three rectangles. */
juml_status juml_machine_descend_on(juml_machine *self, int64_t replica, juml_update step, int layer,
                                    int64_t first, int64_t end)
{
    juml_device *device = self->context->device;
    step.wide = self->wide;
    step.apart = self->length;
    step.stride = weight_stride(self, layer);
    for (int64_t at = first, count = 0; at < end; at += count) {
        const int64_t column = (at - self->starts[layer]) % step.stride,
                      across = juml_min(step.stride - column, end - at);
        step.rows = across == step.stride ? (end - at) / step.stride : 1;
        step.columns = juml_min(across, self->levels[layer + 1].width - column);
        step.lacks_biases = at >= self->starts[layer] + step.stride;
        step.weights = juml_replica_at(self, replica) + at;
        step.gradient = juml_gradient_at(self, 0) + at;
        JUML_TRY(step.columns > 0 ? device->kernels->descend(device, &self->arena, &step) : JUML_OK);
        count = step.rows * across;
    }
    return JUML_OK;
}

juml_status juml_machine_descend(juml_machine *self, int64_t replica, juml_update step)
{
    for (int layer = 0; layer < self->network.layers; layer++)
        JUML_TRY(juml_machine_descend_on(self, replica, step, layer, self->starts[layer],
                                         self->starts[layer + 1]));
    return JUML_OK;
}

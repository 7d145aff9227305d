/* Takes a dataset through a network. */
#include "blocks/network/machine.h"

#include "backend/tile.h"
#include "base/integers.h"
#include "base/memory.h"
#include "context/threads.h"
#include "data/scan.h"

#include <inttypes.h>

enum { VALUES_PER_THREAD = 1 << 13 };

typedef struct application {
    juml_machine machine;
    juml_outcome wanted;
    juml_dataset *ready;
    juml_source *results;
    double *rows; /* one for each thread */

    juml_array *out;
    int64_t first, first_row; /* of the chunk in the tile's arrays, and of those over all ranks */
} application;

static juml_status put_in(void *user, int thread, const juml_tile *part)
{
    const application *self = user;
    double *values = self->rows + thread * juml_round_up(part->columns + 8, 8);
    for (int64_t row = part->first; row < part->first + part->rows; row++) {
        if (juml_tile_keeps(part, row))
            juml_tile_read(part, row, 1, values);
        else
            memset(values, 0, (size_t)part->columns * sizeof *values);
        juml_convert(values, JUML_FLOAT64, juml_machine_input(&self->machine, row - self->first),
                     self->machine.network.precision, part->columns);
    }
    return JUML_OK;
}

/* Sigmoid outputs are made to add up to 1. */
static void give_probabilities(const juml_machine *machine, int64_t row, int64_t classes,
                               double *probabilities)
{
    const double top = juml_machine_output(machine, row, juml_machine_greatest(machine, row));
    double sum = 0;
    for (int64_t c = 0; c < classes; c++) {
        const double z = juml_machine_output(machine, row, c);
        sum += probabilities[c] =
            machine->network.loss == JUML_SOFTMAX_ENTROPY ? juml_exp(z - top, true) : juml_sigmoid(z, true);
    }
    for (int64_t c = 0; c < classes; c++)
        probabilities[c] /= sum;
}

static juml_status take_out(void *user, int thread, const juml_tile *part)
{
    (void)thread;
    const application *self = user;
    const juml_machine *machine = &self->machine;
    const juml_network *network = &machine->network;
    const int64_t outputs = network->widths[network->layers];
    for (int64_t row = part->first; row < part->first + part->rows; row++) {
        void *out = juml_row_in(self->out, row, juml_source_row_size(self->results));
        for (int64_t c = 0; c < outputs; c++)
            if (!isfinite(juml_machine_output(machine, row - self->first, c)))
                return juml_fail(JUML_ERROR_DATA,
                                 "row %" PRId64
                                 " of %s (counting from 0) is so large that the network overflows",
                                 self->first_row + row, juml_dataset_name(self->ready));
        if (self->wanted == JUML_OUTCOME_GREATEST)
            *(int32_t *)out = juml_machine_greatest(machine, row - self->first);
        else if (network->loss != JUML_LINEAR_SQUARES)
            give_probabilities(machine, row - self->first, outputs, out);
        else
            for (int64_t c = 0; c < outputs; c++)
                ((double *)out)[c] =
                    network->means[c] +
                    network->deviations[c] * juml_machine_output(machine, row - self->first, c);
    }
    return JUML_OK;
}

static juml_status apply_to_share(application *self)
{
    const juml_context *context = self->ready->context;
    const int64_t grain = juml_divide_up(VALUES_PER_THREAD, juml_dataset_columns(self->ready));
    JUML_SCAN(scan, self->ready);
    juml_scan_with_source(&scan, &self->out, self->results, JUML_TO_WRITE);
    JUML_EACH_TILE (scan) {
        juml_tile chunk = scan.tile;
        self->first_row = scan.first_row;
        for (const int64_t end = chunk.first + chunk.rows; chunk.first < end; chunk.first += chunk.rows) {
            chunk.rows = juml_min(end - chunk.first, self->machine.chunk);
            self->first = chunk.first;
            if (chunk.kept && !memchr(juml_row_in(chunk.kept, chunk.first, 1), 1, (size_t)chunk.rows))
                continue;
            JUML_TRY(juml_share_tile(context, &chunk, grain, put_in, self));
            JUML_TRY(juml_machine_answer(&self->machine, chunk.rows));
            JUML_TRY(juml_share_tile(context, &chunk, grain, take_out, self));
        }
    }
    return JUML_OK;
}

static juml_status apply(application *self, juml_dataset *samples, const juml_network *given)
{
    self->machine = (juml_machine){.context = samples->context, .replicas = 1};
    const juml_network *network = &self->machine.network;
    JUML_TRY(juml_network_take(given, samples, &self->machine.network));
    JUML_TRY(juml_dataset_ready(samples, &self->ready));
    const bool is_number = self->wanted == JUML_OUTCOME_GREATEST;
    JUML_TRY(juml_results_create(self->ready, "the predictions", is_number ? JUML_INT32 : JUML_FLOAT64,
                                 is_number ? 1 : network->widths[network->layers], &self->results));
    self->machine.most_rows = juml_source_held(self->ready->source);
    JUML_TRY(juml_machine_build(&self->machine));
    JUML_TRY(JUML_NEW(self->rows, samples->context->threads * juml_round_up(network->widths[0] + 8, 8)));
    JUML_TRY(apply_to_share(self));
    return juml_results_fill(self->ready, self->results);
}

juml_status juml_network_apply(juml_dataset *samples, const juml_network *network, juml_outcome wanted,
                               juml_dataset **results)
{
    application self = {.wanted = wanted};
    const juml_status status =
        samples && network ? apply(&self, samples, network) : juml_null_argument(__func__);
    juml_machine_free(&self.machine);
    juml_dataset_destroy(self.ready);
    free(self.rows);
    return juml_source_deliver(juml_dataset_context(samples), status, self.results, results);
}

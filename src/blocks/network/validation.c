/* Scores a training's network on the rows held out. A rank may train only a part of it, so this has a machine
 * of its own. */
#include "blocks/network/training.h"

#include <inttypes.h>

static double fault_of(const juml_machine *machine, int64_t row)
{
    const double *truths = juml_machine_truths(machine, row) + 1;
    if (machine->network.loss != JUML_LINEAR_SQUARES)
        return juml_machine_greatest(machine, row) != truths[0];
    double squares = 0;
    for (int64_t c = 0; c < machine->truth_size - 1; c++)
        squares += (juml_machine_output(machine, row, c) - truths[c]) *
                   (juml_machine_output(machine, row, c) - truths[c]);
    return fmin(squares / (double)(machine->truth_size - 1), 1e100);
}

static juml_status validate(juml_training *self, juml_machine *machine, double *score)
{
    const juml_shards *shards = &self->shards;
    JUML_TRY(juml_machine_build(machine));
    for (int64_t shard = shards->first; shard < shards->first + shards->own; shard++) {
        const int64_t end = juml_shard_reach(shards, shard, self->examples);
        for (int64_t first = juml_shard_reach(shards, shard, self->places); first < end;
             first += machine->chunk) {
            const int64_t rows = juml_min(end - first, machine->chunk);
            juml_training_draw(self, shard, NULL, first, rows, machine, NULL);
            JUML_TRY(juml_machine_answer(machine, rows));
            for (int64_t row = 0; row < rows; row++) {
                juml_sums_add(self->totals, 0, 0,
                              *juml_machine_truths(machine, row) * fault_of(machine, row));
                juml_sums_add(self->totals, 0, 1, *juml_machine_truths(machine, row));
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
    juml_machine machine = {.context = training->machine.context,
                            .network = training->machine.network,
                            .replicas = 1,
                            .most_rows = juml_min(training->plan.batch_size, training->plan.held_out),
                            .truth_size = training->shards.truth_size};
    const juml_status status =
        score ? JUML_AS_PART(machine.context, JUML_PART_VALIDATING, validate(training, &machine, score))
              : juml_null_argument(__func__);
    juml_machine_free(&machine);
    return juml_context_agree(machine.context, status);
}

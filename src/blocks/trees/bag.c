/* The out-of-bag score. It is taken from the records, where the least value of a bin stands for all its
 * values. */
#include "blocks/trees/grove.h"

#include "base/memory.h"
#include "blocks/trees/apply.h"
#include "context/threads.h"

enum { BLOCK_VALUES = 1 << 13 };
enum { ROWS, FAULTS, TARGETS, SQUARES, SUMS };

typedef struct trial {
    const juml_grove *grove;
    juml_trees trees;
    int64_t block;
    double *votes; /* for each thread and each row of a block: the outputs, and how many trees gave them */
    double centre; /* of the targets, which keeps an offset out of their squares */
    juml_sums *sums;
} trial;

static const char *record_at(const juml_grove *grove, int64_t row)
{
    return (const char *)grove->records.host + row * grove->form.size;
}

static const double *find_leaf(const trial *self, int64_t node, const char *record)
{
    const juml_trees *trees = &self->trees;
    const juml_bins *bins = &self->grove->bins;
    for (int64_t feature = 0; (feature = trees->feature[node]) != JUML_LEAF;) {
        const double value = bins->lows[feature * bins->stride +
                                        juml_record_code(record, (int)feature, self->grove->form.code_size)];
        node = value <= trees->threshold[node] ? node + 1 : trees->right[node];
    }
    return trees->values + trees->right[node] * trees->outputs;
}

static void judge_row(const trial *self, int thread, int64_t row, const double *votes)
{
    const juml_grove *grove = self->grove;
    juml_sums_add(self->sums, thread, ROWS, 1);
    if (grove->labels) {
        int64_t best = 0;
        for (int64_t c = 1; c < grove->outputs; c++)
            best = votes[c] > votes[best] ? c : best;
        juml_sums_add(self->sums, thread, FAULTS, best != grove->labels[row]);
        return;
    }
    const double target = juml_record_target(&grove->form, record_at(grove, row)),
                 error = ldexp(votes[0] / votes[1], -grove->target_exponent) - target;
    juml_sums_add(self->sums, thread, FAULTS, error * error);
    juml_sums_add(self->sums, thread, TARGETS, target - self->centre);
    juml_sums_add(self->sums, thread, SQUARES, (target - self->centre) * (target - self->centre));
}

static juml_status judge_block(void *user, int thread, int64_t task)
{
    const trial *self = user;
    const juml_grove *grove = self->grove;
    const int64_t first = task * self->block, rows = juml_min(self->block, grove->own - first),
                  width = grove->outputs + 1;
    double *votes =
        memset(self->votes + thread * self->block * width, 0, (size_t)(rows * width) * sizeof *votes);
    for (int64_t tree = 0; tree < self->trees.count; tree++) {
        const uint64_t key = juml_tree_key(grove, tree);
        for (int64_t i = 0; i < rows; i++) {
            if (juml_times_taken(key, grove->first + first + i) > 0)
                continue;
            const double *leaf = find_leaf(self, self->trees.roots[tree], record_at(grove, first + i));
            for (int64_t c = 0; c < width; c++)
                votes[i * width + c] += c < grove->outputs ? leaf[c] : 1;
        }
    }
    for (int64_t i = 0; i < rows; i++)
        if (votes[(i + 1) * width - 1] > 0)
            judge_row(self, thread, first + i, votes + i * width);
    return JUML_OK;
}

static juml_status judge(trial *self, const juml_trees *given, double *score)
{
    const juml_grove *grove = self->grove;
    JUML_TRY(juml_trees_take(given, grove->features, &self->trees));
    if (!grove->plan.bootstraps || self->trees.outputs != grove->outputs)
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "an out-of-bag score needs the grove's own trees, grown with bootstrap");
    self->block = juml_divide_up(BLOCK_VALUES, grove->outputs + 1);
    self->centre =
        ldexp(self->trees.values[self->trees.leaves / self->trees.count / 2], -grove->target_exponent);
    JUML_TRY(JUML_NEW(self->votes, grove->context->threads * self->block * (grove->outputs + 1)));
    JUML_TRY(juml_sums_create(grove->context, SUMS, &self->sums));
    JUML_TRY(juml_share_tasks(grove->context, juml_divide_up(grove->own, self->block), judge_block, self));
    double totals[SUMS];
    JUML_TRY(juml_sums_allreduce(self->sums, totals));
    const double at_stake =
        grove->labels ? totals[ROWS] : totals[SQUARES] - totals[TARGETS] * totals[TARGETS] / totals[ROWS];
    *score = at_stake > 0 ? 1 - totals[FAULTS] / at_stake : NAN;
    return JUML_OK;
}

juml_status juml_grove_out_of_bag(juml_grove *grove, const juml_trees *trees, double *score)
{
    if (!grove)
        return juml_null_argument(__func__);
    trial self = {.grove = grove};
    const juml_status status = trees && score ? judge(&self, trees, score) : juml_null_argument(__func__);
    juml_sums_destroy(self.sums);
    free(self.votes);
    return juml_context_agree(grove->context, status);
}

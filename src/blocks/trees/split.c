#include "blocks/trees/split.h"

#define INLINE static inline __attribute__((always_inline))

static bool regresses(const juml_grove *grove)
{
    return grove->plan.criterion == JUML_SQUARED_ERROR;
}

/* --- Buds --- */

bool juml_bud_may_split(const juml_grove *grove, const juml_bud *bud)
{
    const juml_grove_plan *plan = &grove->plan;
    return bud->depth < plan->max_depth && bud->rows >= plan->min_samples_split &&
           bud->rows / 2 >= plan->min_samples_leaf && (!regresses(grove) || bud->low < bud->high);
}

/* Even where all are tried, they start at a random one, so that ties favour none. */
int64_t juml_bud_features(const juml_grove *grove, const juml_bud *bud, int32_t *features)
{
    const int64_t all = grove->features, first = bud->round * grove->plan.max_features;
    const int64_t count = juml_max(juml_min(grove->plan.max_features, all - first), 0);
    const juml_shuffle order = juml_shuffle_of(bud->key, all);
    for (int64_t j = 0, next = (int64_t)(bud->key % (uint64_t)all); j < count;
         j++, next = next + 1 < all ? next + 1 : 0)
        features[j] = (int32_t)(count == all ? next : juml_shuffled(&order, first + j));
    return count;
}

juml_census juml_bud_census(const juml_grove *grove, const juml_bud *bud)
{
    juml_census census = {.first = bud->first, .count = bud->count, .low = bud->low, .scale = 1};
    if (regresses(grove) && bud->low < bud->high)
        census.scale =
            ldexp(1, (int)juml_min(
                         60 - ilogb((double)bud->rows * grove->heaviest) - ilogb(bud->high - bud->low), 900));
    return census;
}

juml_bud juml_bud_child(const juml_bud *bud, int side, int64_t first, int64_t count)
{
    return (juml_bud){.key = juml_mix(~bud->key, (uint64_t)side),
                      .first = first,
                      .count = count,
                      .rows = count,
                      .depth = bud->depth + 1,
                      .low = INFINITY,
                      .high = -INFINITY,
                      .tree_weight = bud->tree_weight};
}

void juml_bud_survey(const juml_record_form *form, const char *records, const juml_member *members,
                     int64_t count, juml_bud *bud)
{
    double low = bud->low, high = bud->high;
    for (int64_t i = 0; i < count && form->target_at >= 0; i++) {
        const double target = juml_record_target(form, records + (int64_t)members[i].record * form->size);
        low = target < low ? target : low;
        high = target > high ? target : high;
    }
    bud->low = low;
    bud->high = high;
}

/* --- Leaves --- */

/* What a sweep needs of the grove. Its loops are specialised by passing constants. */
typedef struct rules {
    juml_criterion criterion;
    int outputs, channels;
    int64_t fewest_rows; /* on either side; 0 if the last channel does not count them */
} rules;

static rules rules_of(const juml_grove *grove)
{
    return (rules){grove->plan.criterion, (int)grove->outputs, grove->form.channels,
                   grove->form.counts_rows ? grove->plan.min_samples_leaf : 0};
}

INLINE int64_t weight_of(rules by, const int64_t *channels)
{
    int64_t weight = 0;
    for (int c = 0; c < by.outputs; c++)
        weight += channels[c];
    return weight;
}

void juml_sum_histogram(const juml_grove *grove, const int64_t *cells, int64_t *totals)
{
    memset(totals, 0, (size_t)grove->form.channels * sizeof *totals);
    for (int32_t bin = 0; bin < grove->form.bins; bin++)
        for (int32_t c = 0; c < grove->form.channels; c++)
            totals[c] += *cells++;
}

bool juml_is_pure(const juml_grove *grove, const int64_t *totals)
{
    int64_t present = 0;
    for (int64_t c = 0; c < grove->plan.classes; c++)
        present += totals[c] > 0;
    return present == 1;
}

juml_knot juml_make_leaf(const juml_grove *grove, const juml_bud *bud, const int64_t *totals, double *values)
{
    const double weight = (double)weight_of(rules_of(grove), totals);
    for (int64_t c = 0; c < grove->plan.classes; c++)
        values[c] = (double)totals[c] / weight;
    if (regresses(grove))
        *values =
            ldexp(fmin(bud->low + (double)totals[1] / weight / juml_bud_census(grove, bud).scale, bud->high),
                  grove->target_exponent);
    return (juml_knot){.weight = weight, .feature = JUML_LEAF};
}

/* --- Merit: the weight times the fall in impurity, but for a term that all splits of a node share --- */

INLINE double times_its_log(int64_t weight)
{
    return weight > 1 ? (double)weight * juml_log((double)weight) : 0;
}

INLINE double merit_of(const juml_sweep *self, rules by)
{
    const juml_criterion criterion = by.criterion;
    const double left = (double)self->left_weight, right = (double)(self->weight - self->left_weight);
    if (criterion == JUML_SQUARED_ERROR) {
        const double contrast =
            (double)self->left[1] * right - (double)(self->totals[1] - self->left[1]) * left;
        return contrast * contrast / (left * right * (double)self->weight);
    }
    double of_left = 0, of_right = 0;
    for (int c = 0; c < by.outputs; c++) {
        const int64_t a = self->left[c], b = self->totals[c] - a;
        of_left += criterion == JUML_GINI ? (double)a * (double)a : times_its_log(a);
        of_right += criterion == JUML_GINI ? (double)b * (double)b : times_its_log(b);
    }
    if (criterion == JUML_GINI)
        return (of_left * right + of_right * left) / (left * right);
    return (of_left - times_its_log(self->left_weight)) +
           (of_right - times_its_log(self->weight - self->left_weight));
}

static double gain_of(const juml_sweep *self, const juml_bud *bud)
{
    const juml_grove *grove = self->grove;
    double sum = 0;
    for (int64_t c = 0; c < grove->plan.classes; c++)
        sum += grove->plan.criterion == JUML_GINI ? (double)self->totals[c] * (double)self->totals[c]
                                                  : times_its_log(self->totals[c]);
    if (grove->plan.criterion == JUML_GINI)
        return self->merit - sum / (double)self->weight;
    if (grove->plan.criterion == JUML_ENTROPY)
        return (self->merit - (sum - times_its_log(self->weight))) / M_LN2;
    const double scale = juml_bud_census(grove, bud).scale;
    return self->merit / scale / scale;
}

/* --- Sweeps --- */

juml_sweep juml_sweep_begin(const juml_grove *grove, const int64_t *totals, int64_t *left)
{
    return (juml_sweep){.grove = grove,
                        .totals = totals,
                        .left = left,
                        .weight = weight_of(rules_of(grove), totals),
                        .merit = -INFINITY,
                        .feature = JUML_LEAF};
}

INLINE void start_feature(juml_sweep *self, rules by)
{
    memset(self->left, 0, (size_t)by.channels * sizeof *self->left);
    self->left_weight = 0;
    self->previous = -1;
}

/* Tries the split below a bin that is in use, and then moves that bin to the left. */
INLINE void pass_bin(juml_sweep *self, rules by, int32_t feature, int32_t bin, const int64_t *cell)
{
    const int last = by.channels - 1;
    if (self->previous >= 0 &&
        (by.fewest_rows == 0 ||
         juml_min(self->left[last], self->totals[last] - self->left[last]) >= by.fewest_rows)) {
        const double merit = merit_of(self, by);
        if (merit > self->merit) {
            self->merit = merit;
            self->feature = feature;
            self->below = self->previous;
            self->above = bin;
        }
    }
    self->left_weight += weight_of(by, cell);
    for (int c = 0; c <= last; c++)
        self->left[c] += cell[c];
    self->previous = bin;
}

/* Sweeps work on a copy, which the compiler can keep in registers; and so it can two channels. */
INLINE void sweep_histogram_by(rules by, juml_sweep *sweep, int64_t *left, int32_t feature,
                               const int64_t *cells)
{
    juml_sweep self = *sweep;
    self.left = left;
    start_feature(&self, by);
    for (int32_t bin = 0; self.left_weight < self.weight; bin++, cells += by.channels)
        if (weight_of(by, cells) > 0)
            pass_bin(&self, by, feature, bin, cells);
    self.left = sweep->left;
    *sweep = self;
}

void juml_sweep_histogram(juml_sweep *sweep, int32_t feature, const int64_t *cells)
{
    const rules by = rules_of(sweep->grove);
    const bool has_two = by.channels == 2 && by.fewest_rows == 0;
    if (by.criterion == JUML_GINI && has_two)
        sweep_histogram_by((rules){JUML_GINI, 2, 2, 0}, sweep, (int64_t[2]){0}, feature, cells);
    else if (by.criterion == JUML_SQUARED_ERROR && has_two)
        sweep_histogram_by((rules){JUML_SQUARED_ERROR, 1, 2, 0}, sweep, (int64_t[2]){0}, feature, cells);
    else if (by.criterion == JUML_GINI)
        sweep_histogram_by((rules){JUML_GINI, by.outputs, by.channels, by.fewest_rows}, sweep, sweep->left,
                           feature, cells);
    else
        sweep_histogram_by(by, sweep, sweep->left, feature, cells);
}

/* The marks are a bit for each bin in use, after a bit for each word of those. */
enum { SUMMARY_WORDS = 16 };

static void add_and_mark(const juml_record_form form, int32_t feature, const juml_worker *worker,
                         const juml_census *census)
{
    for (const juml_member *member = worker->members + census->first, *end = member + census->count;
         member < end; member++) {
        const char *record = worker->records + (int64_t)member->record * form.size;
        const int64_t weight = juml_member_weight(&form, record, *member),
                      bin = juml_record_code(record, feature, form.code_size);
        int64_t *cell = worker->cells + bin * form.channels;
        cell[member->label] += weight;
        if (form.target_at >= 0)
            cell[1] +=
                juml_target_term(juml_record_target(&form, record), weight, census->low, census->scale);
        cell[form.channels - 1] += form.counts_rows;
        worker->marks[SUMMARY_WORDS + bin / 64] |= UINT64_C(1) << bin % 64;
        worker->marks[bin / 4096] |= UINT64_C(1) << bin / 64 % 64;
    }
}

void juml_sweep_members(juml_sweep *sweep, int32_t feature, const juml_worker *worker,
                        const juml_census *census)
{
    juml_sweep self = *sweep;
    const juml_record_form *form = &self.grove->form;
    uint64_t *marks = worker->marks;
    const rules by = rules_of(self.grove);
    add_and_mark(*form, feature, worker, census);
    start_feature(&self, by);
    for (int summary = 0; self.left_weight < self.weight; summary++)
        for (; marks[summary]; marks[summary] &= marks[summary] - 1) {
            const int word = 64 * summary + __builtin_ctzll(marks[summary]);
            for (uint64_t bits = marks[SUMMARY_WORDS + word]; bits; bits &= bits - 1) {
                const int32_t bin = 64 * word + __builtin_ctzll(bits);
                int64_t *cell = worker->cells + (int64_t)bin * form->channels;
                pass_bin(&self, by, feature, bin, cell);
                memset(cell, 0, (size_t)form->channels * sizeof *cell);
            }
            marks[SUMMARY_WORDS + word] = 0;
        }
    *sweep = self;
}

/* The threshold lies halfway between two values of the data, or on the lower if no double does. */
bool juml_sweep_end(const juml_sweep *sweep, const juml_bud *bud, juml_knot *knot)
{
    const juml_grove *grove = sweep->grove;
    const int64_t start = sweep->feature * grove->bins.stride;
    const double low = grove->bins.highs[start + sweep->below], high = grove->bins.lows[start + sweep->above],
                 middle = low / 2 + high / 2;
    *knot = (juml_knot){.threshold = middle >= low && middle < high ? middle : low,
                        .gain = fmax(gain_of(sweep, bud), 0),
                        .weight = (double)sweep->weight,
                        .feature = sweep->feature};
    return ldexp(knot->gain / bud->tree_weight, 2 * grove->target_exponent) >=
           grove->plan.min_impurity_decrease;
}

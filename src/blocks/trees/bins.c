/* Turns the examples into records of bin numbers. Small data gets a bin for each value, so its trees are
 * exact. Otherwise the edges come from a sample, and the bins' true extremes from all rows. */
#include "blocks/trees/grove.h"

#include "base/memory.h"
#include "data/scan.h"

enum {
    USUAL_BINS = 256,
    EXACT_ROWS = 1 << 15,
    EXACT_VALUES = 1 << 24,
    EXACT_CELLS = 1 << 22,
    ABREAST = 8,
    GUIDE_CELLS = 1024
};

/* Equal cells over a feature's range, which narrow the search for a value's bin to a window of them. */
typedef struct guide {
    double half_least, scale;
    int64_t window;
    uint16_t starts[GUIDE_CELLS];
} guide;

typedef struct binning {
    juml_grove *grove;
    const juml_examples *examples;
    guide *guides;
    int weight_exponent;
    double *ranges; /* for each thread and bin, the least value and minus the greatest */
} binning;

static inline int64_t cell_of(const guide *index, double value)
{
    return (int64_t)((value / 2 - index->half_least) * index->scale);
}

/* Rounding keeps the order of values, so the edges of earlier cells are below a value, and those of later
 * ones are not. */
static void make_guide(guide *index, const double *edges, int64_t count, juml_extremes range)
{
    const double scale = (GUIDE_CELLS - 1) / (range.greatest / 2 - range.least / 2);
    *index = (guide){.half_least = range.least / 2, .scale = isfinite(scale) ? scale : 0, .window = 1};
    int64_t starts[GUIDE_CELLS + 1] = {0};
    for (int64_t i = 0; i < count - 1; i++)
        starts[cell_of(index, fmin(fmax(edges[i], range.least), range.greatest)) + 1]++;
    for (int cell = 1; cell <= GUIDE_CELLS; cell++) {
        index->window = juml_max(index->window, starts[cell] + 1);
        starts[cell] += starts[cell - 1];
    }
    for (int cell = 0; cell < GUIDE_CELLS; cell++)
        index->starts[cell] = (uint16_t)juml_min(starts[cell], count - index->window);
}

/* Several searches go side by side and without a branch, so that their loads overlap. The last edge is never
 * read. */
static inline void find_bins(const guide *index, const double *edges, const double *values, int64_t *found)
{
#pragma GCC unroll 8
    for (int i = 0; i < ABREAST; i++)
        found[i] = index->starts[cell_of(index, values[i])];
    for (int64_t left = index->window; left > 1; left -= left / 2) {
        const int64_t half = left / 2;
#pragma GCC unroll 8
        for (int i = 0; i < ABREAST; i++)
            found[i] += half & -(int64_t)(values[i] > edges[found[i] + half - 1]);
    }
}

static void write_codes(const binning *self, const juml_example_run *run, int64_t feature, char *records)
{
    const juml_grove *grove = self->grove;
    const juml_record_form form = grove->form;
    const int64_t columns = grove->features, count = run->count;
    const double *edges = grove->bins.edges + feature * grove->bins.stride, *column = run->values + feature;
    double *ranges =
        self->ranges ? self->ranges + 2 * (run->thread * columns + feature) * grove->bins.stride : NULL;
    for (int64_t first = 0; first < count; first += ABREAST) {
        int64_t rows[ABREAST], bins[ABREAST];
        double values[ABREAST];
        for (int i = 0; i < ABREAST; i++) { /* a short last group repeats its last row */
            rows[i] = juml_min(first + i, count - 1);
            values[i] = column[rows[i] * columns];
        }
        find_bins(&self->guides[feature], edges, values, bins);
        for (int i = 0; i < ABREAST && form.code_size == 1; i++)
            ((uint8_t *)records)[rows[i] * form.size + feature] = (uint8_t)bins[i];
        for (int i = 0; i < ABREAST && form.code_size == 2; i++)
            ((uint16_t *)(records + rows[i] * form.size))[feature] = (uint16_t)bins[i];
        for (int i = 0; i < ABREAST && ranges; i++) {
            double *range = ranges + 2 * bins[i];
            range[0] = range[0] < values[i] ? range[0] : values[i];
            range[1] = range[1] < -values[i] ? range[1] : -values[i];
        }
    }
}

/* A weight above 0 stays above 0. */
static int64_t whole_weight(const binning *self, const juml_example_run *run, int64_t i)
{
    const double *class_weights = self->grove->plan.class_weights;
    const double own = run->weights ? run->weights[i] : 1,
                 of_class = class_weights ? class_weights[(int64_t)run->truths[i]] : 1;
    return own > 0 && of_class > 0 ? juml_max(llround(ldexp(own * of_class, self->weight_exponent)), 1) : 0;
}

static void write_records(void *user, const juml_example_run *run)
{
    const binning *self = user;
    const juml_grove *grove = self->grove;
    const juml_record_form *form = &grove->form;
    const int64_t first = run->first - grove->first;
    char *records = juml_row_in(&grove->records, first, form->size);
    for (int64_t feature = 0; feature < grove->features; feature++)
        write_codes(self, run, feature, records);
    for (int64_t i = 0; i < run->count; i++, records += form->size) {
        if (form->weight_at >= 0)
            *(int64_t *)(records + form->weight_at) = whole_weight(self, run, i);
        if (form->target_at >= 0)
            *(double *)(records + form->target_at) = ldexp(run->truths[i], -grove->target_exponent) + 0.0;
        else
            grove->labels[first + i] = (uint16_t)run->truths[i];
    }
}

/* Weights and targets are scaled by powers of two, so whole ones stay exact. */
static juml_status choose_form(binning *self)
{
    juml_grove *grove = self->grove;
    const juml_grove_plan *plan = &grove->plan;
    juml_record_form *form = &grove->form;
    for (int64_t feature = 0; feature < grove->features; feature++)
        form->bins = (int32_t)juml_max(form->bins, grove->bins.counts[feature]);
    form->code_size = form->bins <= 256 ? 1 : 2;
    const bool weighs = self->examples->samples->weights || plan->class_weights,
               regresses = plan->classes == 0;
    form->size = (int32_t)juml_round_up(grove->features * form->code_size, weighs || regresses ? 8 : 1);
    form->weight_at = weighs ? form->size : -1;
    form->target_at = regresses ? form->size + 8 * weighs : -1;
    form->size += 8 * (weighs + regresses);

    double heaviest = 0, of_classes = plan->class_weights ? 0 : 1;
    JUML_TRY(juml_examples_weigh(self->examples, &heaviest, &(double){0}));
    for (int64_t c = 0; c < plan->classes && plan->class_weights; c++)
        of_classes = fmax(of_classes, plan->class_weights[c]);
    if (!isnormal(heaviest * of_classes))
        return juml_fail(JUML_ERROR_DATA, "the greatest weight times the greatest class weight is %g",
                         heaviest * of_classes);
    const int bits = (int)juml_min(57 - ilogb((double)grove->count), 48);
    self->weight_exponent = bits - 1 - ilogb(heaviest * of_classes);
    grove->heaviest = ldexp(plan->bootstraps ? JUML_MOST_TIMES : 1, weighs ? bits : 0);
    const juml_extremes *targets = self->examples->truths->extremes;
    frexp(regresses ? fmax(-targets->least, targets->greatest) : 0, &grove->target_exponent);
    return JUML_OK;
}

static juml_status settle_ranges(const binning *self)
{
    juml_bins *bins = &self->grove->bins;
    const int64_t count = self->grove->features * bins->stride;
    for (int64_t i = 2 * count; i < 2 * count * self->grove->context->threads; i++)
        self->ranges[i % (2 * count)] = fmin(self->ranges[i % (2 * count)], self->ranges[i]);
    JUML_TRY(juml_comm_allreduce(&self->grove->context->comm, self->ranges, 2 * count, MPI_DOUBLE, MPI_MIN));
    for (int64_t i = 0; i < count; i++) { /* adding 0 turns whichever zero came first into +0 */
        bins->lows[i] = self->ranges[2 * i] + 0.0;
        bins->highs[i] = 0.0 - self->ranges[2 * i + 1];
    }
    return JUML_OK;
}

static juml_status make_records(binning *self)
{
    juml_grove *grove = self->grove;
    juml_context *context = grove->context;
    juml_bins *bins = &grove->bins;
    const int64_t rows = juml_max(grove->count, context->searched_rows);
    const bool is_small = rows <= EXACT_ROWS && rows * grove->features <= EXACT_VALUES &&
                          rows * grove->form.channels <= EXACT_CELLS;
    bins->stride = juml_min(grove->plan.max_bins ? grove->plan.max_bins
                            : is_small           ? grove->count
                                                 : USUAL_BINS,
                            grove->count);
    const bool is_exact = bins->stride == grove->count;
    const int64_t all = grove->features * bins->stride, ranges = is_exact ? 0 : 2 * all * context->threads;
    const int64_t sample_size = juml_min(juml_max(EXACT_ROWS, 4 * bins->stride), grove->count);
    JUML_TRY(juml_context_afford_whole(context, (double)(all + ranges) * sizeof(double), "the bins"));
    JUML_TRY(JUML_NEW(bins->counts, grove->features));
    JUML_TRY(JUML_NEW(bins->edges, is_exact ? all : 3 * all));
    bins->lows = bins->edges + (is_exact ? 0 : all);
    bins->highs = bins->lows + (is_exact ? 0 : all);
    JUML_TRY(juml_find_edges(grove, self->examples, sample_size));
    JUML_TRY(choose_form(self));

    const double row_bytes = (double)grove->form.size + sizeof(uint16_t) + 2 * sizeof(juml_member);
    JUML_TRY(juml_context_afford(context, (double)grove->own * row_bytes,
                                 "trees cannot stream, and the rows' bin numbers"));
    grove->records = (juml_array){.host = juml_allocate(grove->own, (size_t)grove->form.size),
                                  .bytes = grove->own * grove->form.size};
    JUML_TRY(grove->records.host ? JUML_OK : JUML_ERROR_MEMORY);
    JUML_TRY(grove->plan.classes ? JUML_NEW(grove->labels, grove->own) : JUML_OK);
    JUML_TRY(is_exact ? JUML_OK : JUML_NEW(self->ranges, ranges));
    for (int64_t i = 0; i < ranges; i++)
        self->ranges[i] = INFINITY;
    JUML_TRY(JUML_NEW(self->guides, grove->features));
    for (int64_t f = 0; f < grove->features; f++)
        make_guide(&self->guides[f], bins->edges + f * bins->stride, bins->counts[f],
                   self->examples->samples->extremes[f]);
    JUML_TRY(juml_examples_visit_all(self->examples, write_records, self));
    return is_exact ? JUML_OK : settle_ranges(self);
}

juml_status juml_make_records(juml_grove *grove, const juml_examples *examples)
{
    binning self = {.grove = grove, .examples = examples};
    const juml_status status = make_records(&self);
    free(self.guides);
    free(self.ranges);
    return status;
}

/* The network's kernels against the portable ones, and the trees' against plain loops. The recipe lends its
 * sizes. */
#include "compare.h"

#include "backend/cpu/cpu.h"
#include "backend/tile.h"
#include "base/integers.h"
#include "base/memory.h"

enum { MOST_ROWS = 150, MOST_MEMBERS = 9001, CENSUSES = 3, TREES = 2, FORKS = 7, LEAVES = 4 };

typedef struct lesson {
    juml_device *device;
    problem *input;
    juml_array array;
    void *expected, *found, *spare;
} lesson;

static juml_status require_same(const void *found, const void *expected, int64_t bytes, const char *kernel)
{
    return memcmp(found, expected, (size_t)bytes) == 0 ? JUML_OK
                                                       : juml_fail(JUML_ERROR_DATA, "%s() differs", kernel);
}

/* --- Layers: five square blocks, for A, B, C, a gate, and truths --- */

/* Past its columns a row may differ, so the reference takes the device's there. */
static juml_status compare_block(lesson *self, int64_t first, int64_t rows, int64_t columns, int64_t side,
                                 int64_t size, const char *kernel)
{
    JUML_TRY(self->device->kernels->fetch(self->device, &self->array, 0, self->array.bytes));
    for (int64_t at = first + columns; at < first + rows * side; at += side)
        memcpy((char *)self->expected + at * size, (char *)self->array.host + at * size,
               (size_t)((side - columns) * size));
    return require_same(self->array.host, self->expected, self->array.bytes, kernel);
}

static juml_status compare_products(lesson *self, juml_product job, int64_t side)
{
    const int64_t size = job.wide ? 8 : 4, variant = problem_below(self->input, 4);
    for (int gated = 0; gated < 2; gated++) {
        job.activation = (int32_t)((variant + gated) % 4);
        job.adds = (int32_t)problem_below(self->input, 2);
        job.gate = gated ? 3 * side * side : -1;
        job.a_row = job.adds ? 1 : side;
        job.a_step = job.adds ? side : 1;
        job.b_step = gated ? 1 : side;
        job.b_column = gated ? side : 1;
        juml_portable_layers.multiply(self->expected, &job, NULL);
        JUML_TRY(self->device->kernels->multiply(self->device, &self->array, &job));
        JUML_TRY(compare_block(self, job.c, job.rows, job.columns, side, size, "multiply"));
    }
    return JUML_OK;
}

static juml_status compare_layers(lesson *self)
{
    const recipe *plan = &self->input->recipe;
    const int64_t rows = plan->rows % MOST_ROWS + 1, columns = plan->points % MOST_ROWS + 1,
                  depth = plan->columns % 200;
    const int64_t side = juml_round_up(juml_max(juml_max(rows, columns + 1), depth), JUML_LAYER_LANES),
                  area = side * side;
    const bool wide = juml_type_size(plan->type) == 8;
    const int64_t size = wide ? 8 : 4, truths = 4 * area * size / 8;
    self->array =
        (juml_array){.host = juml_allocate(truths + area + rows, 8), .bytes = (truths + area + rows) * 8};
    JUML_TRY(self->array.host ? JUML_OK : JUML_ERROR_MEMORY);
    for (int64_t i = 0; i < 4 * area; i++) /* the last block serves as second moments too */
        juml_put(self->array.host, i, wide,
                 i < 3 * area ? 4 * problem_real(self->input) - 2 : fmax(problem_real(self->input) - 0.3, 0));
    for (int64_t i = 0; i < area; i++)
        ((double *)self->array.host)[truths + i] = (double)problem_below(self->input, columns);
    self->expected = juml_duplicate(self->array.host, self->array.bytes, 1);
    JUML_TRY(self->expected ? JUML_OK : JUML_ERROR_MEMORY);
    JUML_TRY(compare_products(self,
                              (juml_product){.rows = rows,
                                             .columns = columns,
                                             .depth = depth,
                                             .b = area,
                                             .c = 2 * area,
                                             .c_row = side,
                                             .wide = wide},
                              side));

    const juml_judging judging = {rows, columns,       2 * area, side, truths,
                                  side, truths + area, 0.01,     wide, (int32_t)(plan->rows % 3)};
    juml_portable_layers.judge(self->expected, &judging);
    JUML_TRY(self->device->kernels->judge(self->device, &self->array, &judging));
    JUML_TRY(compare_block(self, 0, 0, 0, side, size, "judge"));

    const juml_update update = {rows,
                                columns,
                                side,
                                area,
                                area,
                                0,
                                0.1,
                                0.01,
                                0.9,
                                0.99,
                                1e-8,
                                wide,
                                plan->points % 3 == 0,
                                plan->points % 3 == 1,
                                plan->points % 2 == 1};
    juml_portable_layers.descend(self->expected, &update, 0, rows);
    JUML_TRY(self->device->kernels->descend(self->device, &self->array, &update));
    return compare_block(self, area, 3 * side, columns, side, size, "descend");
}

/* --- Histograms --- */

static void add_plainly(const juml_binning *job, const juml_census *census, int64_t *cells)
{
    const juml_record_form *form = &job->form;
    for (const juml_member *member = job->members + census->first;
         member < job->members + census->first + census->count; member++)
        for (int64_t j = 0; j < census->features; j++) {
            const char *record = (const char *)job->records->host + (int64_t)member->record * form->size;
            const int64_t weight = juml_member_weight(form, record, *member);
            int64_t *cell =
                cells + census->cells +
                (j * form->bins +
                 juml_record_code(record, job->features[census->first_feature + j], form->code_size)) *
                    form->channels;
            cell[member->label] += weight;
            cell[form->channels - 1] += form->counts_rows;
            if (form->target_at >= 0)
                cell[1] +=
                    juml_target_term(juml_record_target(form, record), weight, census->low, census->scale);
        }
}

static void draw_records(problem *input, const juml_record_form *form, int64_t rows, int64_t features,
                         char *record)
{
    for (int64_t row = 0; row < rows; row++, record += form->size) {
        for (int64_t f = 0; f < features; f++)
            if (form->code_size == 1)
                ((uint8_t *)record)[f] = (uint8_t)problem_below(input, form->bins);
            else
                ((uint16_t *)record)[f] = (uint16_t)problem_below(input, form->bins);
        *(int64_t *)(record + form->size - 16) = problem_below(input, INT64_C(1) << 34);
        *(double *)(record + form->size - 8) = problem_real(input);
    }
}

static juml_status compare_histograms(lesson *self)
{
    const recipe *plan = &self->input->recipe;
    const int64_t rows = juml_min(plan->rows, MOST_MEMBERS), features = plan->columns % 40 + 1,
                  classes = plan->options & RESCALED ? 0 : plan->columns % 7 + 1;
    const int32_t bins = (int32_t)(plan->points * (plan->rows % 2 ? 3 : 1)), code_size = bins > 256 ? 2 : 1,
                  size = (int32_t)juml_round_up(features * code_size, 8) + 16,
                  counts_rows = plan->options & MASKED;
    const juml_record_form form = {size,
                                   code_size,
                                   plan->options & WEIGHTED ? size - 16 : -1,
                                   classes ? -1 : size - 8,
                                   bins,
                                   (int32_t)(classes ? classes : 2) + counts_rows,
                                   counts_rows,
                                   0};
    const int64_t each = features * bins * form.channels;
    int32_t order[40 + CENSUSES];
    juml_census censuses[CENSUSES];
    self->array = (juml_array){.host = juml_allocate(rows, (size_t)size), .bytes = rows * size};
    juml_member *members = self->spare = juml_allocate(rows, sizeof *members);
    self->expected = juml_allocate(CENSUSES * each, sizeof(int64_t));
    self->found = juml_allocate(CENSUSES * each, sizeof(int64_t));
    JUML_TRY(self->array.host && members && self->expected && self->found ? JUML_OK : JUML_ERROR_MEMORY);
    draw_records(self->input, &form, rows, features, self->array.host);
    for (int64_t i = 0; i < rows; i++)
        members[i] =
            (juml_member){(uint32_t)problem_below(self->input, rows),
                          (uint16_t)problem_below(self->input, juml_max(classes, 1)), (uint16_t)(1 + i % 3)};
    for (int i = 0; i < JUML_LENGTH(order); i++)
        order[i] = (int32_t)problem_below(self->input, features);
    const juml_binning job = {form,     &self->array,       members,         censuses,   order,
                              CENSUSES, JUML_LENGTH(order), CENSUSES * each, self->found};
    for (int i = 0; i < CENSUSES; i++) { /* the middle one is empty */
        censuses[i] = (juml_census){i ? 0 : rows / 8,
                                    i == 1 ? 0 : i ? rows / 8 : rows - rows / 8,
                                    i,
                                    features,
                                    i * each,
                                    -0.5,
                                    0x1p9};
        add_plainly(&job, &censuses[i], self->expected);
    }
    JUML_TRY(self->device->kernels->add_members(self->device, &job));
    return require_same(self->found, self->expected, CENSUSES * each * (int64_t)sizeof(int64_t),
                        "add_members");
}

/* --- Votes. The thresholds are values of the rows, so some rows meet them exactly. --- */

static juml_status compare_votes(lesson *self)
{
    static const int32_t rights[FORKS] = {4, 2, 0, 0, 2, 0, 0};
    const juml_tile *tile = &self->input->tile;
    juml_fork forks[TREES * FORKS];
    int64_t leaves[TREES * FORKS];
    double values[LEAVES][2];
    for (int i = 0; i < TREES * FORKS; i++) {
        const int32_t feature = (int32_t)problem_below(self->input, tile->columns);
        forks[i] = rights[i % FORKS] ? (juml_fork){self->input->centres[feature], feature, rights[i % FORKS]}
                                     : (juml_fork){-INFINITY, 0, 0};
        leaves[i] = problem_below(self->input, LEAVES);
        values[i % LEAVES][i / LEAVES % 2] = problem_real(self->input);
    }
    double *row = self->spare = juml_allocate(tile->columns, sizeof *row),
           *found = self->found = juml_allocate(2 * tile->rows, sizeof *found);
    JUML_TRY(row && found ? JUML_OK : JUML_ERROR_MEMORY);
    const juml_voting job = {TREES,  JUML_LENGTH(forks), LEAVES, 2, (const int64_t[]){0, FORKS}, forks,
                             leaves, values[0],          found};
    JUML_TRY(self->device->kernels->vote(self->device, tile, &job));
    for (int64_t r = 0; r < tile->rows; r++) {
        double sums[2] = {0};
        juml_tile_read(tile, r, 1, row);
        for (int64_t tree = 0, at = 0; tree < TREES; at = ++tree * FORKS) {
            while (forks[at].right)
                at += row[forks[at].feature] <= forks[at].threshold ? 1 : forks[at].right;
            sums[0] += values[leaves[at]][0];
            sums[1] += values[leaves[at]][1];
        }
        JUML_TRY(juml_tile_keeps(tile, r) ? require_same(found + 2 * r, sums, sizeof sums, "vote") : JUML_OK);
    }
    return JUML_OK;
}

juml_status compare_learners(juml_device *device, problem *input)
{
    juml_status (*const comparisons[])(lesson *) = {compare_layers, compare_histograms, compare_votes};
    juml_status status = JUML_OK;
    const bool streams =
        memcmp(&input->recipe, &streaming_recipe, offsetof(recipe, options)) == 0; /* an arena cannot */
    for (int i = streams; i < JUML_LENGTH(comparisons) && status == JUML_OK; i++) {
        lesson self = {.device = device, .input = input};
        status = comparisons[i](&self);
        device->kernels->release(device, &self.array);
        free(self.array.host);
        free(self.expected);
        free(self.found);
        free(self.spare);
    }
    return status;
}

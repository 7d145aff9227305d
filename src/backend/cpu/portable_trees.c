/* The trees' kernels on one thread. */
#include "backend/cpu/cpu.h"

#include "backend/tile.h"
#include "base/integers.h"

enum {
    AHEAD = 128,
    ABREAST = 8,
    VOTING_VALUES = 1 << 16,
    BLOCK = 4096,
    STRIP_CELLS = 3584,
    NARROWEST_STRIP = 4
};

/* It is specialised by being called with constants. */
static inline __attribute__((always_inline)) void add_as(const juml_record_form form, const char *records,
                                                         const juml_member *members, const int32_t *features,
                                                         const juml_census census, int64_t *restrict cells,
                                                         int code_size, bool regresses, bool counts_rows)
{
    const int64_t channels = form.channels, histogram_size = form.bins * channels;
    for (int64_t i = 0; i < census.count; i++) {
        const char *coming =
            records + (int64_t)members[juml_min(i + AHEAD, census.count - 1)].record * form.size;
        __builtin_prefetch(coming + (int64_t)features[0] * code_size, 0, 2);
        __builtin_prefetch(coming + form.size - 1, 0, 2);
        const juml_member member = members[i];
        const char *record = records + (int64_t)member.record * form.size;
        const int64_t weight = juml_member_weight(&form, record, member);
        const int64_t term =
            regresses ? juml_target_term(juml_record_target(&form, record), weight, census.low, census.scale)
                      : 0;
        int64_t *histogram = cells + member.label;
#pragma GCC unroll 4
        for (int64_t j = 0; j < census.features; j++, histogram += histogram_size) {
            int64_t *cell = histogram + juml_record_code(record, features[j], code_size) * channels;
            cell[0] += weight;
            if (regresses)
                cell[1] += term;
            if (counts_rows)
                cell[channels - 1 - member.label]++;
        }
    }
}

static void add_block(const juml_record_form *form, const char *records, const juml_member *members,
                      const int32_t *features, juml_census census, int64_t *cells)
{
    const bool regresses = form->target_at >= 0;
    if (form->code_size != 1)
        add_as(*form, records, members, features, census, cells, 2, regresses, form->counts_rows);
    else if (form->counts_rows)
        add_as(*form, records, members, features, census, cells, 1, regresses, true);
    else if (regresses)
        add_as(*form, records, members, features, census, cells, 1, true, false);
    else
        add_as(*form, records, members, features, census, cells, 1, false, false);
}

/* A block's records stay in the second cache while its features pass in strips whose histograms fit the
 * first. Where too few would, there is one strip. */
void juml_add_census(const juml_record_form *form, const char *records, const juml_member *members,
                     const int32_t *features, const juml_census *census, int64_t *cells)
{
    const int64_t size = (int64_t)form->bins * form->channels, widest = STRIP_CELLS / size;
    const int64_t strips = widest >= NARROWEST_STRIP ? juml_divide_up(census->features, widest) : 1;
    juml_census part = *census;
    for (int64_t done = 0; done < census->count; done += part.count) {
        part.count = juml_min(census->count - done, strips > 1 ? BLOCK : INT64_MAX);
        for (int64_t strip = 0, first = 0; strip < strips; strip++, first += part.features) {
            part.features = juml_cut(census->features, strips, strip + 1) - first;
            add_block(form, records, members + census->first + done, features + census->first_feature + first,
                      part, cells + first * size);
        }
    }
}

/* Several rows go down side by side and without a branch, so that their loads overlap. */
static void find_leaves(const juml_fork *root, const double *values, int64_t columns, int64_t *at)
{
    const juml_fork *forks[ABREAST];
    for (int i = 0; i < ABREAST; i++)
        forks[i] = root;
    for (int32_t moves = 1; moves;) {
        moves = 0;
#pragma GCC unroll 8
        for (int i = 0; i < ABREAST; i++) {
            const int32_t goes_left = values[i * columns + forks[i]->feature] <= forks[i]->threshold,
                          right = forks[i]->right;
            moves |= right;
            forks[i] += goes_left | (right & (goes_left - 1));
        }
    }
    for (int i = 0; i < ABREAST; i++)
        at[i] = forks[i] - root;
}

/* A tree serves many rows while it is in the cache. */
int64_t juml_vote_block(int64_t columns)
{
    return juml_round_up(juml_min(VOTING_VALUES / columns + 1, JUML_SPAN_ROWS), ABREAST);
}

/* If the rows will touch most of a tree anyway, it comes much faster in order. */
static void prefetch_tree(const juml_voting *job, const int64_t *root, int64_t rows)
{
    const int64_t end = root + 1 < job->roots + job->trees ? root[1] : job->fork_count;
    for (int64_t at = *root; at < end && end - *root < 8 * rows; at += 4) {
        __builtin_prefetch(job->forks + at, 0, 2);
        __builtin_prefetch(job->leaves + at, 0, 2);
    }
}

void juml_vote_span(const juml_tile *span, const juml_voting *job, double *values)
{
    const int64_t columns = span->columns, outputs = job->outputs, block = juml_vote_block(columns);
    memset(job->out, 0, (size_t)(span->rows * outputs) * sizeof *job->out);
    for (int64_t done = 0; done < span->rows; done += block) {
        const int64_t rows = juml_min(block, span->rows - done);
        juml_tile_read(span, span->first + done, rows, values);
        for (int64_t i = 0; i < juml_round_up(rows, ABREAST); i++) /* minus infinity would leave a leaf */
            if (i >= rows || !juml_tile_keeps(span, span->first + done + i))
                memset(values + i * columns, 0, (size_t)columns * sizeof *values);
        for (const int64_t *root = job->roots; root < job->roots + job->trees; root++) {
            prefetch_tree(job, root, rows);
            for (int64_t first = 0; first < rows; first += ABREAST) {
                int64_t at[ABREAST];
                find_leaves(job->forks + *root, values + first * columns, columns, at);
                for (int64_t i = 0; i < juml_min(ABREAST, rows - first); i++) {
                    const double *leaf = job->values + job->leaves[*root + at[i]] * outputs;
                    double *restrict sums = job->out + (done + first + i) * outputs;
                    for (int64_t c = 0; c < outputs; c++)
                        sums[c] += leaf[c];
                }
            }
        }
    }
}

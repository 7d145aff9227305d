/* The trees' kernels, as backend/formulas.h defines them. */

/* A block takes a census, in strips of as many features as have room in local memory. If not even one has,
 * the cells are many, so adding to them in global memory seldom collides. */
KERNEL(3) add_members(ARGUMENTS)
{
    BEGIN_PASS;
    SHARED uint64_t table[GPU_TABLE_CELLS];
    const juml_record_form form = job.of.binning.form;
    const juml_census census = WORK(const juml_census, of.binning.censuses)[BLOCK];
    const int64_t size = (int64_t)form.bins * form.channels;
    const bool is_local = size <= GPU_TABLE_CELLS;
    const int widest = (int)(is_local ? GPU_TABLE_CELLS / size : census.features);
    for (int first = 0; first < census.features; first += widest) {
        const int width = min(widest, (int)census.features - first),
                  cell_count = is_local ? width * (int)size : 0;
        GLOBAL const int32_t *features =
            WORK(const int32_t, of.binning.features) + census.first_feature + first;
        GLOBAL uint64_t *cells = TOTALS + census.cells + first * size;
        for (int i = THREAD; i < cell_count; i += THREADS)
            table[i] = 0;
        BARRIER;
        for (int i = THREAD; i < census.count; i += THREADS) {
            const juml_member member = WORK(const juml_member, of.binning.members)[census.first + i];
            GLOBAL const char *record =
                ARRAY(const char, values, GPU_VALUES) + (int64_t)member.record * form.size;
            const int64_t weight = juml_member_weight(&form, record, member);
            const int64_t term = form.target_at < 0 ? 0
                                                    : juml_target_term(juml_record_target(&form, record),
                                                                       weight, census.low, census.scale);
            for (int j = 0; j < width; j++)
                EACH (part, 3) {
                    const int64_t amount = part == 0 ? weight : part == 1 ? term : form.counts_rows;
                    const int64_t cell =
                        j * size +
                        (int64_t)juml_record_code(record, features[j], form.code_size) * form.channels +
                        (part == 0   ? member.label
                         : part == 1 ? 1
                                     : form.channels - 1);
                    if (amount != 0 && is_local)
                        add_wide_local(&table[cell], amount);
                    else if (amount != 0)
                        add_global(&cells[cell], amount);
                }
        }
        BARRIER;
        for (int i = THREAD; i < cell_count; i += THREADS)
            if (table[i] != 0)
                add_global(&cells[i], table[i]);
        BARRIER;
    }
}

#define CELL_AS(tag, T)                                                            \
    case tag:                                                                      \
        x = (double)ARRAY(const T, values, GPU_VALUES)[start_of(p, row) + column]; \
        break;

FUNCTION double read_cell(const pass *p, int row, int column)
{
    double x = 0;
    FOR_TYPE(CELL_AS)
    return HAS(shift) ? (x - WORK(const double, shift)[column]) * WORK(const double, factor)[column] : x;
}

KERNEL(4) vote(ARGUMENTS)
{
    BEGIN_PASS;
    const int64_t outputs = job.of.voting.outputs;
    GLOBAL const juml_fork *forks = WORK(const juml_fork, of.voting.forks);
    for (int row = BLOCK * THREADS + THREAD; row < job.rows; row += BLOCKS * THREADS) {
        GLOBAL double *sums = WORK(double, out) + row * outputs;
        for (int64_t c = 0; c < outputs; c++)
            sums[c] = 0;
        for (int tree = 0; tree < job.count && if_kept(p, row) != NONE; tree++) {
            int64_t at = WORK(const int64_t, of.voting.roots)[tree];
            while (forks[at].right != 0)
                at += read_cell(p, row, forks[at].feature) <= forks[at].threshold ? 1 : forks[at].right;
            GLOBAL const double *leaf =
                WORK(const double, of.voting.values) + WORK(const int64_t, of.voting.leaves)[at] * outputs;
            for (int64_t c = 0; c < outputs; c++)
                sums[c] += leaf[c];
        }
    }
}

/* Grows a subtree on one thread, depth first, from its own copy of the records. */
#include "blocks/trees/split.h"

#include "backend/cpu/cpu.h"
#include "base/memory.h"

enum {
    CACHED_CELLS = 1 << 15,
    MARK_WORDS = 16 + 1024,
    LINE_WORDS = 8,
    SMALL_TWIG = 16 << 20,
    SHELVES = 8,
    SHELF_CELLS = 1 << 17
};

/* The features whose histograms are made in one pass. */
static int64_t count_abreast(const juml_grove *grove)
{
    return juml_max(juml_min(CACHED_CELLS / juml_histogram_size(grove), grove->plan.max_features), 1);
}

/* Shared histograms wait on shelves of this size. */
static int64_t shelf_size(const juml_grove *grove)
{
    const int64_t size = grove->features * juml_histogram_size(grove);
    return juml_nodes_share_histograms(grove) && size <= SHELF_CELLS ? size : 0;
}

/* The small arrays share a block, so that none shares a cache line with another thread's. */
juml_status juml_worker_create(const juml_grove *grove, juml_worker *worker)
{
    const int64_t most = juml_min(grove->few, grove->count),
                  cells = count_abreast(grove) * juml_histogram_size(grove);
    const int64_t channels = grove->form.channels;
    JUML_TRY(JUML_NEW(worker->records, most * grove->form.size));
    JUML_TRY(JUML_NEW(worker->members, 2 * most));
    JUML_TRY(
        JUML_NEW(worker->cells, cells + MARK_WORDS + 2 * channels + grove->plan.max_features + LINE_WORDS));
    JUML_TRY(JUML_NEW(worker->shelves, SHELVES * shelf_size(grove)));
    worker->marks = (uint64_t *)worker->cells + cells;
    worker->totals = worker->cells + cells + MARK_WORDS;
    worker->left = worker->totals + channels;
    worker->features = (int32_t *)(worker->left + channels);
    return JUML_OK;
}

void juml_worker_free(juml_worker *worker)
{
    free(worker->records);
    free(worker->members);
    free(worker->cells);
    free(worker->shelves);
    free(worker->stack);
    free(worker->sapling.knots);
    free(worker->sapling.values);
    free(worker->parcel.bytes);
}

juml_status juml_sapling_reserve(juml_sapling *sapling, int64_t more_knots, int64_t more_leaves,
                                 int64_t outputs)
{
    if (sapling->knot_count + more_knots > INT32_MAX)
        return juml_fail(JUML_ERROR_DATA,
                         "a tree would have more than 2^31 nodes; set max_depth or min_samples_leaf");
    JUML_TRY(juml_reserve(&sapling->knots, &sapling->knot_room,
                          juml_max(sapling->knot_count + more_knots, 256), sizeof *sapling->knots));
    return juml_reserve(&sapling->values, &sapling->value_room,
                        juml_max((sapling->leaf_count + more_leaves) * outputs, 1024),
                        sizeof *sapling->values);
}

/* --- Shelves, numbered from 1 --- */

static bool is_dense(const juml_grove *grove, const juml_bud *bud)
{
    return 2 * bud->count >= grove->form.bins;
}

static int64_t *shelf_of(const juml_grove *grove, const juml_worker *worker, const juml_bud *bud)
{
    return worker->shelves + (bud->shelf - 1) * shelf_size(grove);
}

/* Makes a bud's histograms, in the order of the features, if a shelf is free. */
static void fill_shelf(const juml_grove *grove, juml_worker *worker, juml_bud *bud)
{
    const int free_shelf = __builtin_ctz(~worker->full_shelves);
    if (shelf_size(grove) == 0 || free_shelf >= SHELVES)
        return;
    worker->full_shelves |= 1U << free_shelf;
    bud->shelf = free_shelf + 1;
    for (int32_t feature = 0; feature < grove->features; feature++)
        worker->features[feature] = feature;
    const juml_census census = {.first = bud->first, .count = bud->count, .features = grove->features};
    juml_add_census(&grove->form, worker->records, worker->members, worker->features, &census,
                    memset(shelf_of(grove, worker, bud), 0, (size_t)shelf_size(grove) * sizeof(int64_t)));
}

static void clear_shelf(juml_worker *worker, juml_bud *bud)
{
    worker->full_shelves &= ~(1U << bud->shelf >> 1);
    bud->shelf = 0;
}

static void hand_down_shelf(const juml_grove *grove, juml_worker *worker, juml_bud *parent, juml_bud *smaller,
                            juml_bud *larger)
{
    if (parent->shelf && larger->count >= 2 * (int64_t)grove->form.bins && juml_bud_may_split(grove, larger))
        fill_shelf(grove, worker, smaller);
    if (!smaller->shelf) {
        clear_shelf(worker, parent);
        return;
    }
    larger->shelf = parent->shelf;
    int64_t *restrict rest = shelf_of(grove, worker, larger);
    const int64_t *taken = shelf_of(grove, worker, smaller);
    for (int64_t i = 0, size = shelf_size(grove); i < size; i++)
        rest[i] -= taken[i];
}

/* --- One node --- */

static void sum_members(const juml_grove *grove, const juml_worker *worker, const juml_census *census)
{
    const juml_record_form form = grove->form;
    int64_t *totals = worker->totals, terms = 0;
    memset(totals, 0, (size_t)form.channels * sizeof *totals);
    for (const juml_member *member = worker->members + census->first, *end = member + census->count;
         member < end; member++) {
        const char *record = worker->records + (int64_t)member->record * form.size;
        const int64_t weight = juml_member_weight(&form, record, *member);
        totals[member->label] += weight;
        if (form.target_at >= 0)
            terms += juml_target_term(juml_record_target(&form, record), weight, census->low, census->scale);
    }
    if (form.target_at >= 0)
        totals[1] = terms;
    if (form.counts_rows)
        totals[form.channels - 1] = census->count;
}

static void sweep_features(juml_sweep *sweep, const juml_worker *worker, const juml_bud *bud, int64_t count)
{
    const juml_grove *grove = sweep->grove;
    const int64_t size = juml_histogram_size(grove);
    juml_census census = juml_bud_census(grove, bud);
    if (bud->shelf || !is_dense(grove, bud)) {
        for (const int32_t *feature = worker->features; feature < worker->features + count; feature++)
            if (bud->shelf)
                juml_sweep_histogram(sweep, *feature, shelf_of(grove, worker, bud) + *feature * size);
            else
                juml_sweep_members(sweep, *feature, worker, &census);
        return;
    }
    for (; census.first_feature < count; census.first_feature += census.features) {
        census.features = juml_min(count_abreast(grove), count - census.first_feature);
        juml_add_census(&grove->form, worker->records, worker->members, worker->features, &census,
                        worker->cells);
        for (int64_t j = 0; j < census.features; j++)
            juml_sweep_histogram(sweep, worker->features[census.first_feature + j], worker->cells + j * size);
        memset(worker->cells, 0, (size_t)(census.features * size) * sizeof *worker->cells);
    }
}

/* Leaves the node's totals with the worker. */
static juml_sweep search(const juml_grove *grove, juml_worker *worker, juml_bud *bud)
{
    juml_bud_survey(&grove->form, worker->records, worker->members + bud->first, bud->count, bud);
    const juml_census census = juml_bud_census(grove, bud);
    if (bud->shelf)
        juml_sum_histogram(grove, shelf_of(grove, worker, bud), worker->totals);
    else
        sum_members(grove, worker, &census);
    juml_sweep sweep = juml_sweep_begin(grove, worker->totals, worker->left);
    if (!juml_bud_may_split(grove, bud) || juml_is_pure(grove, worker->totals))
        return sweep;
    if (!bud->shelf && is_dense(grove, bud))
        fill_shelf(grove, worker, bud);
    for (int64_t count = 0;
         sweep.feature == JUML_LEAF && (count = juml_bud_features(grove, bud, worker->features));
         bud->round++)
        sweep_features(&sweep, worker, bud, count);
    return sweep;
}

/* Gives the number that go left. The others fill `to` from its end. The sides of 64 come first, since a
 * processor may hold every load back until it knows where the stores before it go. */
static int64_t divide(const juml_record_form form, const char *records, const juml_sweep *sweep,
                      const juml_member *from, int64_t count, juml_member *to)
{
    const int32_t feature = sweep->feature, below = sweep->below;
    int64_t left = 0;
    for (int64_t first = 0; first < count; first += 64) {
        const int64_t end = juml_min(first + 64, count);
        uint64_t go_left = 0;
        for (int64_t i = end - 1; i >= first; i--)
            go_left = 2 * go_left + (juml_record_code(records + (int64_t)from[i].record * form.size, feature,
                                                      form.code_size) <= below);
        for (int64_t i = first; i < end; i++, go_left >>= 1) {
            to[left] = to[count - 1 - (i - left)] = from[i];
            left += (int64_t)(go_left & 1);
        }
    }
    return left;
}

/* --- The twig --- */

static juml_status post(const juml_grove *grove, juml_worker *worker, int64_t joint)
{
    juml_sapling *sapling = &worker->sapling;
    juml_parcel *parcel = &worker->parcel;
    const juml_twig head = {joint, sapling->knot_count, sapling->leaf_count};
    const size_t knot_bytes = (size_t)head.knots * sizeof(juml_knot),
                 value_bytes = (size_t)(head.leaves * grove->outputs) * sizeof(double);
    const int64_t size = parcel->size + (int64_t)(sizeof head + knot_bytes + value_bytes);
    JUML_TRY(juml_reserve(&parcel->bytes, &parcel->room, size, 1));
    char *end = mempcpy(parcel->bytes + parcel->size, &head, sizeof head);
    memcpy(mempcpy(end, sapling->knots, knot_bytes), sapling->values, value_bytes);
    parcel->size = size;
    sapling->knot_count = sapling->leaf_count = 0;
    return JUML_OK;
}

static void add_leaf(const juml_grove *grove, juml_sapling *sapling, const juml_bud *bud,
                     const int64_t *totals)
{
    sapling->knots[sapling->knot_count++] =
        juml_make_leaf(grove, bud, totals, sapling->values + sapling->leaf_count++ * grove->outputs);
}

juml_status juml_post_leaf(const juml_grove *grove, juml_worker *worker, const juml_bud *bud,
                           const int64_t *totals)
{
    JUML_TRY(juml_sapling_reserve(&worker->sapling, 1, 1, grove->outputs));
    add_leaf(grove, &worker->sapling, bud, totals);
    return post(grove, worker, bud->place);
}

juml_status juml_grow_twig(const juml_grove *grove, juml_worker *worker, juml_bud bud)
{
    juml_sapling *sapling = &worker->sapling;
    const int64_t joint = bud.place, half = bud.rows;
    bud.first = 0;
    bud.count = bud.rows;
    worker->full_shelves = 0;
    for (int64_t waiting = 0;;) {
        JUML_TRY(juml_sapling_reserve(sapling, 1, 1, grove->outputs));
        if ((double)sapling->leaf_count * juml_bytes_per_leaf(grove) >
            fmax((double)grove->context->memory, SMALL_TWIG))
            return juml_context_afford_whole(
                grove->context, (double)half * juml_bytes_per_leaf(grove),
                "without a lower --max-depth or a higher --min-samples-leaf, growing a tree");
        const juml_sweep sweep = search(grove, worker, &bud);
        if (sweep.feature != JUML_LEAF &&
            juml_sweep_end(&sweep, &bud, &sapling->knots[sapling->knot_count])) {
            const int64_t to = (bud.first + half) % (2 * half);
            const int64_t left = divide(grove->form, worker->records, &sweep, worker->members + bud.first,
                                        bud.count, worker->members + to);
            JUML_TRY(juml_reserve(&worker->stack, &worker->stack_room, waiting + 32, sizeof *worker->stack));
            juml_bud children[] = {juml_bud_child(&bud, 0, to, left),
                                   juml_bud_child(&bud, 1, to + left, bud.count - left)};
            const bool is_left_larger = left > bud.count - left;
            hand_down_shelf(grove, worker, &bud, &children[is_left_larger], &children[!is_left_larger]);
            children[1].place = sapling->knot_count++;
            worker->stack[waiting++] = children[1];
            bud = children[0];
            continue;
        }
        add_leaf(grove, sapling, &bud, worker->totals);
        clear_shelf(worker, &bud);
        if (waiting == 0)
            return post(grove, worker, joint);
        bud = worker->stack[--waiting];
        sapling->knots[bud.place].right = (int32_t)(sapling->knot_count - bud.place);
    }
}

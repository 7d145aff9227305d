#include "blocks/density/region.h"

#include "base/integers.h"
#include "base/memory.h"
#include "comm/exchange.h"

enum { MOST_BOXES = 64, FEWEST_BOXES = 4, OUTLINE_COLUMNS = 4096, VALUES_IN_A_ROUND = 1 << 20 };

juml_status juml_region_begin(juml_context *context, double radius, juml_region *region)
{
    if (!isfinite(radius) || radius < 0)
        return juml_fail(JUML_ERROR_ARGUMENT, "a radius must be finite and not negative, but is %g", radius);
    *region =
        (juml_region){context, .searcher = juml_searcher_create(context->device, juml_reach_of(radius))};
    uint64_t bits = 0;
    memcpy(&bits, &radius, sizeof bits);
    return juml_comm_require_same(&context->comm, bits, "the radius");
}

/* --- Outlines --- */

static double *draw_box(const juml_tree *tree, int32_t node, double *box)
{
    memcpy(box, juml_box_of(tree, node), (size_t)(2 * tree->columns) * sizeof *box);
    return box + 2 * tree->columns;
}

/* A stretch of the curve is ragged only at its two ends. The subtrees that branch off the way to an end are
 * whole cells, whose boxes take in no other rank's points. */
static double *draw_end(const juml_tree *tree, int32_t node, bool is_last, int64_t boxes, double *box)
{
    for (; boxes > 1 && !juml_is_leaf(tree, node); boxes--) {
        const int32_t second = juml_second_child(tree, node);
        box = draw_box(tree, is_last ? node + 1 : second, box);
        node = is_last ? second : node + 1;
    }
    return draw_box(tree, node, box);
}

static void draw_outline(const juml_tree *tree, int64_t boxes, double *box)
{
    for (int64_t i = 0; i < 2 * boxes * tree->columns; i++)
        box[i] = i / tree->columns % 2 ? -INFINITY : INFINITY;
    if (tree->node_count == 0)
        return;
    box = draw_box(tree, 0, box);
    if (juml_is_leaf(tree, 0)) {
        draw_box(tree, 0, box);
        return;
    }
    box = draw_end(tree, 1, false, (boxes - 1) / 2, box);
    draw_end(tree, juml_second_child(tree, 0), true, (boxes - 1) / 2, box);
}

juml_status juml_region_outline(juml_region *region)
{
    const juml_tree *tree = &region->cloud.tree;
    region->outline_boxes = juml_min(juml_max(OUTLINE_COLUMNS / tree->columns, FEWEST_BOXES), MOST_BOXES);
    const int64_t length = 2 * tree->columns * region->outline_boxes;
    JUML_TRY(JUML_NEW(region->outlines, region->context->comm.size * length));
    double *mine = NULL;
    JUML_TRY(JUML_NEW(mine, length));
    draw_outline(tree, region->outline_boxes, mine);
    const juml_status status = juml_comm_allgather(&region->context->comm, mine,
                                                   (int)(length * (int64_t)sizeof *mine), region->outlines);
    free(mine);
    return status;
}

void juml_region_free(juml_region *region)
{
    juml_cloud_free(&region->cloud);
    free(region->outlines);
    region->outlines = NULL;
}

/* --- Choosing the visitors --- */

typedef struct tour {
    juml_region *region;
    const juml_errand *errand;
    int64_t *cursors; /* for each rank, the next node that may have visitors for it */
    int64_t *senders; /* for each rank, how many others have visitors for it still */
    int64_t *send_counts, *receive_counts;

    int64_t *points; /* those that are away in this round */
    int64_t away, capacity;
    juml_records records;
    juml_cloud visitors;
    int64_t *arrived, *messages; /* in the order of arrival, and in that of the tree */
} tour;

/* For a leaf, its points that have the rank's outline in reach. For another node, whether any may. */
static uint32_t find_near(const tour *self, int rank, int32_t node)
{
    const juml_region *region = self->region;
    const juml_tree *tree = self->errand->travellers;
    const juml_reach *reach = &region->searcher.reach;
    const juml_packet packet = juml_packet_of(tree, node);
    uint32_t near = 0;
    for (int64_t i = 0; i < region->outline_boxes; i++) {
        const double *box = region->outlines + (rank * region->outline_boxes + i) * 2 * tree->columns;
        const bool is_far =
            juml_box_gap(box, juml_box_of(tree, node), tree->columns, reach->scale) > reach->bound;
        if (is_far && i == 0)
            return 0;
        if (is_far || i == 0)
            continue;
        if (!juml_is_leaf(tree, node))
            return 1;
        near |= region->searcher.tests->touch(&packet, box, reach) & juml_all_of(&tree->nodes[node]);
    }
    return near;
}

/* Moves the rank's cursor to the next leaf with visitors for it, and returns them. */
static uint32_t find_visitors(tour *self, int rank)
{
    const juml_errand *errand = self->errand;
    const juml_tree *tree = errand->travellers;
    for (int64_t *cursor = &self->cursors[rank]; *cursor < tree->node_count;) {
        const juml_node *node = &tree->nodes[*cursor];
        const uint32_t near = find_near(self, rank, (int32_t)*cursor);
        uint32_t going = 0;
        JUML_EACH_BIT (i, node->size == 1 ? near : 0)
            going |= (uint32_t)(errand->message(errand->user, node->first + i) >= 0) << i;
        if (going)
            return going;
        *cursor += near ? 1 : node->size;
    }
    return 0;
}

static juml_status choose_visitors(tour *self, int rank, int64_t quota)
{
    const int64_t before = self->away;
    for (uint32_t going; self->away - before < quota && (going = find_visitors(self, rank));) {
        JUML_TRY(juml_reserve(&self->points, &self->capacity, self->away + JUML_LEAF_POINTS,
                              sizeof *self->points));
        const int64_t first = self->errand->travellers->nodes[self->cursors[rank]++].first;
        JUML_EACH_BIT (i, going)
            self->points[self->away++] = first + i;
    }
    self->send_counts[rank] = self->away - before;
    return JUML_OK;
}

/* A round's room is shared out so that no rank sends or receives much more than fits it. */
static juml_status plan_round(tour *self, bool *is_over)
{
    const juml_context *context = self->region->context;
    const int64_t room = juml_min(context->tile_rows, VALUES_IN_A_ROUND / self->errand->travellers->columns);
    int64_t hosts = 0;
    for (int rank = 0; rank < context->comm.size; rank++)
        hosts += self->senders[rank] = find_visitors(self, rank) != 0;
    JUML_TRY(juml_comm_allreduce(&context->comm, self->senders, context->comm.size, MPI_INT64_T, MPI_SUM));
    *is_over = true;
    self->away = 0;
    for (int rank = 0; rank < context->comm.size; rank++) {
        *is_over = *is_over && self->senders[rank] == 0;
        JUML_TRY(choose_visitors(self, rank, room / (juml_max(hosts, self->senders[rank]) + 1) + 1));
    }
    return JUML_OK;
}

/* --- A round of visits --- */

static juml_status travel(tour *self)
{
    const juml_errand *errand = self->errand;
    const juml_tree *tree = errand->travellers;
    JUML_TRY(juml_records_allocate(self->region->context, &self->records, self->away));
    for (int64_t i = 0; i < self->away; i++) {
        juml_record *record = juml_record_at(&self->records, i);
        record->tag = errand->message(errand->user, self->points[i]);
        for (int64_t c = 0; c < tree->columns; c++)
            record->x[c] = tree->values[c * tree->stride + self->points[i]];
    }
    return juml_records_exchange(self->region->context, &self->records, self->send_counts,
                                 self->receive_counts);
}

static juml_status host(tour *self)
{
    const int64_t count = self->records.count;
    JUML_TRY(JUML_NEW(self->arrived, count));
    JUML_TRY(JUML_NEW(self->messages, juml_max(count, self->away)));
    for (int64_t i = 0; i < count; i++) {
        self->arrived[i] = juml_record_at(&self->records, i)->tag;
        juml_record_at(&self->records, i)->tag = i;
    }
    JUML_TRY(juml_cloud_index(self->region->context, &self->records, &self->visitors));
    for (int64_t i = 0; i < count; i++)
        self->messages[i] = self->arrived[self->visitors.tags[i]];
    JUML_TRY(self->errand->host(self->errand->user, &self->visitors, self->messages));
    for (int64_t i = 0; i < count; i++)
        self->arrived[self->visitors.tags[i]] = self->messages[i];
    return JUML_OK;
}

static juml_status come_home(tour *self)
{
    JUML_TRY(juml_exchange_items(&self->region->context->comm, self->arrived, self->receive_counts,
                                 self->messages, self->send_counts, sizeof *self->messages));
    for (int64_t i = 0; i < self->away; i++)
        self->errand->hear(self->errand->user, self->points[i], self->messages[i]);
    return JUML_OK;
}

static juml_status make_round(tour *self)
{
    juml_status status = travel(self);
    if (status == JUML_OK)
        status = host(self);
    if (status == JUML_OK && self->errand->hear)
        status = come_home(self);
    juml_cloud_free(&self->visitors);
    free(self->arrived);
    free(self->messages);
    self->arrived = self->messages = NULL;
    return status;
}

/* Of two ranks, one is the visitor; in turn, so that each is host as often as guest. */
static bool is_guest_of(int guest, int other)
{
    return (guest < other) == ((guest + other) % 2 == 1);
}

static juml_status make_tour(tour *self)
{
    const juml_comm *comm = &self->region->context->comm;
    JUML_TRY(JUML_NEW(self->cursors, comm->size));
    JUML_TRY(JUML_NEW(self->senders, comm->size));
    JUML_TRY(JUML_NEW(self->send_counts, comm->size));
    JUML_TRY(JUML_NEW(self->receive_counts, comm->size));
    for (int rank = 0; rank < comm->size; rank++)
        if (rank == comm->rank || (self->errand->is_mutual && !is_guest_of(comm->rank, rank)))
            self->cursors[rank] = self->errand->travellers->node_count;
    for (;;) {
        bool is_over = false;
        JUML_TRY(plan_round(self, &is_over));
        if (is_over)
            return JUML_OK;
        JUML_TRY(make_round(self));
    }
}

juml_status juml_region_visit(juml_region *region, const juml_errand *errand)
{
    tour self = {.region = region, .errand = errand, .records = {.columns = errand->travellers->columns}};
    const juml_status status = make_tour(&self);
    free(self.cursors);
    free(self.senders);
    free(self.send_counts);
    free(self.receive_counts);
    free(self.points);
    free(self.records.bytes);
    return status;
}

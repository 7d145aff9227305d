/* Grows the tops of some trees, a level at a time, on all ranks together. Every rank takes every decision,
 * from the same summed histograms. */
#include "blocks/trees/split.h"

#include "base/memory.h"
#include "context/threads.h"

enum { AHEAD = 128, PIECE = 1 << 14, GROUP_CELLS = 1 << 21, GOES_RIGHT = 1 << 15 };

typedef enum fate { LEAF, SPLIT, TRY_MORE } fate;

typedef struct verdict {
    fate fate;
    int32_t below;
    int64_t left; /* this rank's members */
} verdict;

/* A thread's task: some of a bud's members. */
typedef struct piece {
    int64_t bud, first, count;
    int64_t chosen;  /* those that a tree takes, or that go left */
    int64_t to[2];   /* where they and the others go */
    juml_bud survey; /* a range of targets */
    int64_t weight;
} piece;

typedef struct level {
    juml_grove *grove;
    juml_bud *buds, *next;
    verdict *verdicts;
    piece *pieces;
    int64_t count, piece_count;
    int64_t bud_room, next_room, verdict_room, piece_room;

    /* The buds whose histograms are being made. */
    int64_t first;
    juml_census *censuses;
    int32_t *features;
    int64_t *cells;
    int64_t census_room, feature_room, cell_room;

    /* Those of the level before, in the order of the features, if it used shelves. */
    int64_t *shelves;
    int64_t shelf_room;
} level;

static juml_status cut_pieces(level *self, bool only_splits)
{
    self->piece_count = 0;
    for (int64_t b = 0; b < self->count; b++) {
        const juml_bud *bud = &self->buds[b];
        for (int64_t done = 0; done < bud->count && (!only_splits || self->verdicts[b].fate == SPLIT);
             done += PIECE) {
            JUML_TRY(
                juml_reserve(&self->pieces, &self->piece_room, self->piece_count + 1, sizeof *self->pieces));
            self->pieces[self->piece_count++] = (piece){.bud = b,
                                                        .first = bud->first + done,
                                                        .count = juml_min(PIECE, bud->count - done),
                                                        .survey = *bud};
        }
    }
    return JUML_OK;
}

static juml_status for_pieces(level *self, juml_task_function *function)
{
    return juml_share_tasks(self->grove->context, self->piece_count, function, self);
}

static juml_status add_joints(juml_grove *grove, int64_t count)
{
    JUML_TRY(
        juml_reserve(&grove->joints, &grove->joint_room, grove->joint_count + count, sizeof *grove->joints));
    memset(grove->joints + grove->joint_count, 0, (size_t)count * sizeof *grove->joints);
    grove->joint_count += count;
    return JUML_OK;
}

/* --- Roots. Members are drawn into the second half, and closed up into the first. --- */

static juml_status draw_piece(void *user, int thread, int64_t task)
{
    (void)thread;
    const level *self = user;
    const juml_grove *grove = self->grove;
    const juml_record_form form = grove->form;
    piece *mine = &self->pieces[task];
    const juml_bud *root = &self->buds[mine->bud];
    const bool samples = grove->plan.bootstraps && root->round == 0;
    juml_member *drawn = grove->members + grove->half + mine->first;
    int64_t chosen = 0, total = 0;
    for (int64_t i = mine->first - root->first, end = i + mine->count; i < end; i++) {
        const juml_member member = {(uint32_t)i, grove->labels ? grove->labels[i] : 0,
                                    (uint16_t)(samples ? juml_times_taken(root->key, grove->first + i) : 1)};
        const int64_t weight =
            juml_member_weight(&form, (const char *)grove->records.host + i * form.size, member);
        drawn[chosen] = member;
        chosen += weight > 0;
        total += weight;
    }
    mine->chosen = chosen;
    mine->weight = total;
    return JUML_OK;
}

static juml_status close_up_piece(void *user, int thread, int64_t task)
{
    (void)thread;
    const level *self = user;
    const piece *mine = &self->pieces[task];
    juml_member *members = self->grove->members;
    memcpy(members + mine->to[0], members + self->grove->half + mine->first,
           (size_t)mine->chosen * sizeof *members);
    return JUML_OK;
}

/* A tree that happens to draw nothing takes every row in a second round. */
static juml_status draw_members(level *self, bool *has_empty)
{
    JUML_TRY(cut_pieces(self, false));
    JUML_TRY(for_pieces(self, draw_piece));
    JUML_TRY(juml_reserve(&self->cells, &self->cell_room, self->count, sizeof *self->cells));
    memset(self->cells, 0, (size_t)self->count * sizeof *self->cells);
    for (const piece *each = self->pieces; each < self->pieces + self->piece_count; each++)
        self->cells[each->bud] += each->weight;
    JUML_TRY(
        juml_comm_allreduce(&self->grove->context->comm, self->cells, self->count, MPI_INT64_T, MPI_SUM));
    *has_empty = false;
    for (juml_bud *root = self->buds; root < self->buds + self->count; root++) {
        root->tree_weight = (double)self->cells[root->place];
        *has_empty |= root->tree_weight == 0;
        if (root->tree_weight == 0 && root->round++ > 0)
            return juml_fail(JUML_ERROR_DATA, "no row has a weight above 0 in a class with a weight above 0");
    }
    return JUML_OK;
}

static juml_status plant(level *self, int64_t first_tree, int64_t trees)
{
    juml_grove *grove = self->grove;
    grove->joint_count = grove->small_count = 0;
    JUML_TRY(add_joints(grove, trees));
    JUML_TRY(juml_reserve(&self->buds, &self->bud_room, trees, sizeof *self->buds));
    for (; self->count < trees; self->count++)
        self->buds[self->count] = (juml_bud){.key = juml_tree_key(grove, first_tree + self->count),
                                             .first = self->count * grove->own,
                                             .count = grove->own,
                                             .place = self->count,
                                             .low = INFINITY,
                                             .high = -INFINITY};
    for (bool has_empty = true; has_empty;)
        JUML_TRY(draw_members(self, &has_empty));
    for (juml_bud *root = self->buds; root < self->buds + trees; root++)
        root->count = root->round = 0;
    for (piece *each = self->pieces; each < self->pieces + self->piece_count; each++) {
        each->to[0] = self->buds[each->bud].first + self->buds[each->bud].count;
        self->buds[each->bud].count += each->chosen;
    }
    return for_pieces(self, close_up_piece);
}

/* --- Sizes --- */

/* Sets aside the buds that are small enough for one thread. */
static juml_status count_rows(level *self)
{
    juml_grove *grove = self->grove;
    JUML_TRY(juml_reserve(&self->cells, &self->cell_room, self->count, sizeof *self->cells));
    for (int64_t b = 0; b < self->count; b++)
        self->cells[b] = self->buds[b].count;
    JUML_TRY(juml_comm_allreduce(&grove->context->comm, self->cells, self->count, MPI_INT64_T, MPI_SUM));
    JUML_TRY(juml_reserve(&grove->small, &grove->small_room, grove->small_count + self->count,
                          sizeof *grove->small));
    int64_t large = 0;
    for (int64_t b = 0; b < self->count; b++) {
        self->buds[b].rows = self->cells[b];
        *(self->cells[b] <= grove->few ? &grove->small[grove->small_count++] : &self->buds[large++]) =
            self->buds[b];
    }
    for (juml_bud *bud = grove->small + grove->small_count - (self->count - large);
         bud < grove->small + grove->small_count; bud++)
        bud->shelf = 0;
    self->count = large;
    return JUML_OK;
}

static juml_status survey_piece(void *user, int thread, int64_t task)
{
    (void)thread;
    const level *self = user;
    piece *mine = &self->pieces[task];
    juml_bud_survey(&self->grove->form, self->grove->records.host, self->grove->members + mine->first,
                    mine->count, &mine->survey);
    return JUML_OK;
}

static juml_status survey_targets(level *self)
{
    JUML_TRY(cut_pieces(self, false));
    JUML_TRY(for_pieces(self, survey_piece));
    double *least = NULL; /* of the targets, and of minus those */
    JUML_TRY(JUML_NEW(least, 2 * self->count));
    for (int64_t i = 0; i < 2 * self->count; i++)
        least[i] = INFINITY;
    for (const piece *each = self->pieces; each < self->pieces + self->piece_count; each++) {
        least[2 * each->bud] = fmin(least[2 * each->bud], each->survey.low);
        least[2 * each->bud + 1] = fmin(least[2 * each->bud + 1], -each->survey.high);
    }
    const juml_status status =
        juml_comm_allreduce(&self->grove->context->comm, least, 2 * self->count, MPI_DOUBLE, MPI_MIN);
    for (int64_t b = 0; b < self->count; b++) {
        self->buds[b].low = least[2 * b];
        self->buds[b].high = 0 - least[2 * b + 1];
    }
    free(least);
    return status;
}

/* --- Verdicts --- */

static int64_t shelf_size(const juml_grove *grove)
{
    return grove->features * juml_histogram_size(grove);
}

static bool uses_shelves(const level *self)
{
    return juml_nodes_share_histograms(self->grove) && self->count * shelf_size(self->grove) <= GROUP_CELLS;
}

/* The sibling whose histograms, taken from their parent's, leave those of bud `b`; or -1. */
static int64_t smaller_sibling(const level *self, int64_t b)
{
    const juml_bud *bud = &self->buds[b];
    if (!bud->shelf || !uses_shelves(self))
        return -1;
    const int64_t other = b > 0 && bud[-1].shelf == bud->shelf ? b - 1 : b + 1;
    if (other == self->count || self->buds[other].shelf != bud->shelf ||
        !juml_bud_may_split(self->grove, &self->buds[other]))
        return -1;
    return self->buds[other].rows < bud->rows + (other < b) ? other : -1;
}

static void subtract_sibling(const level *self, int64_t b, int64_t sibling)
{
    const int64_t size = shelf_size(self->grove);
    const int64_t *whole = self->shelves + (self->buds[b].shelf - 1) * size,
                  *taken = self->cells + self->censuses[sibling].cells;
    int64_t *restrict rest = self->cells + self->censuses[b].cells;
    for (int64_t i = 0; i < size; i++)
        rest[i] = whole[i] - taken[i];
}

static juml_status judge_bud(void *user, int thread, int64_t task)
{
    const level *self = user;
    const juml_grove *grove = self->grove;
    juml_worker *worker = &grove->workers[thread];
    const juml_bud *bud = &self->buds[self->first + task];
    const int64_t *cells = self->cells + self->censuses[task].cells, size = juml_histogram_size(grove);
    const int64_t sibling = smaller_sibling(self, self->first + task);
    if (sibling >= 0)
        subtract_sibling(self, task, sibling);
    juml_sum_histogram(grove, cells, worker->totals);
    juml_sweep sweep = juml_sweep_begin(grove, worker->totals, worker->left);
    const bool may_split = juml_bud_may_split(grove, bud) && !juml_is_pure(grove, worker->totals);
    const int64_t count = may_split ? juml_bud_features(grove, bud, worker->features) : 0;
    for (int64_t j = 0; j < count; j++)
        juml_sweep_histogram(&sweep, worker->features[j],
                             cells + (uses_shelves(self) ? worker->features[j] : j) * size);
    verdict *outcome = &self->verdicts[self->first + task];
    *outcome = (verdict){.fate = LEAF, .below = sweep.below};
    if (sweep.feature != JUML_LEAF && juml_sweep_end(&sweep, bud, &grove->joints[bud->place].knot))
        outcome->fate = SPLIT;
    if (sweep.feature == JUML_LEAF && may_split &&
        (bud->round + 1) * grove->plan.max_features < grove->features)
        outcome->fate = TRY_MORE;
    return outcome->fate == LEAF && grove->context->comm.rank == 0
               ? juml_post_leaf(grove, worker, bud, worker->totals)
               : JUML_OK;
}

/* Lists the censuses of as many buds as fit the room for histograms. One that cannot split needs only its
 * totals, which any one histogram gives. */
static juml_status list_censuses(level *self, juml_binning *job)
{
    const juml_grove *grove = self->grove;
    for (int64_t b = self->first; b < self->count && job->cell_count < GROUP_CELLS; b++) {
        JUML_TRY(
            juml_reserve(&self->censuses, &self->census_room, job->census_count + 1, sizeof *self->censuses));
        JUML_TRY(juml_reserve(&self->features, &self->feature_room,
                              job->feature_count + grove->plan.max_features, sizeof *self->features));
        juml_census *census = &self->censuses[job->census_count++];
        *census = juml_bud_census(grove, &self->buds[b]);
        census->first_feature = job->feature_count;
        census->features = juml_bud_features(grove, &self->buds[b], self->features + job->feature_count);
        for (int32_t j = 0; j < census->features && uses_shelves(self); j++)
            self->features[job->feature_count + j] = j;
        census->features = juml_bud_may_split(grove, &self->buds[b]) ? census->features : 1;
        census->count = smaller_sibling(self, b) < 0 ? census->count : 0;
        census->cells = job->cell_count;
        job->feature_count += census->features;
        job->cell_count += census->features * juml_histogram_size(grove);
    }
    return juml_reserve(&self->cells, &self->cell_room, job->cell_count, sizeof *self->cells);
}

static juml_status fill_shelves(level *self)
{
    const int64_t size = shelf_size(self->grove);
    JUML_TRY(juml_reserve(&self->shelves, &self->shelf_room, self->count * size, sizeof *self->shelves));
    for (int64_t b = 0; b < self->count; b++)
        if (self->verdicts[b].fate == SPLIT)
            memcpy(self->shelves + b * size, self->cells + self->censuses[b].cells,
                   (size_t)size * sizeof *self->cells);
    return JUML_OK;
}

static juml_status judge_level(level *self)
{
    juml_grove *grove = self->grove;
    juml_device *device = grove->context->device;
    JUML_TRY(juml_reserve(&self->verdicts, &self->verdict_room, self->count, sizeof *self->verdicts));
    for (self->first = 0; self->first < self->count;) {
        juml_binning job = {.form = grove->form, .records = &grove->records, .members = grove->members};
        JUML_TRY(list_censuses(self, &job));
        job.censuses = self->censuses;
        job.features = self->features;
        job.cells = memset(self->cells, 0, (size_t)job.cell_count * sizeof *self->cells);
        JUML_TRY(device->kernels->add_members(device, &job));
        JUML_TRY(juml_comm_allreduce(&grove->context->comm, job.cells, job.cell_count, MPI_INT64_T, MPI_SUM));
        JUML_TRY(juml_share_tasks(grove->context, job.census_count, judge_bud, self));
        self->first += job.census_count;
    }
    return uses_shelves(self) ? fill_shelves(self) : JUML_OK;
}

/* --- Splits. Members keep their order, so records are always read forwards. --- */

static juml_status mark_piece(void *user, int thread, int64_t task)
{
    (void)thread;
    const level *self = user;
    const juml_record_form form = self->grove->form;
    piece *mine = &self->pieces[task];
    const char *codes =
        (const char *)self->grove->records.host +
        (int64_t)self->grove->joints[self->buds[mine->bud].place].knot.feature * form.code_size;
    const int32_t below = self->verdicts[mine->bud].below;
    juml_member *members = self->grove->members + mine->first;
    int64_t right = 0;
    for (int64_t i = 0, count = mine->count; i < count; i++) {
        __builtin_prefetch(codes + (int64_t)members[juml_min(i + AHEAD, count - 1)].record * form.size, 0, 2);
        const int goes_right =
            juml_record_code(codes + (int64_t)members[i].record * form.size, 0, form.code_size) > below;
        members[i].times |= (uint16_t)(goes_right * GOES_RIGHT);
        right += goes_right;
    }
    mine->chosen = mine->count - right;
    return JUML_OK;
}

static juml_status move_piece(void *user, int thread, int64_t task)
{
    (void)thread;
    const level *self = user;
    const piece mine = self->pieces[task];
    juml_member *members = self->grove->members;
    for (int64_t i = mine.first, left = mine.to[0], right = mine.to[1]; i < mine.first + mine.count; i++) {
        juml_member member = members[i];
        const int64_t goes_right = member.times / GOES_RIGHT;
        member.times %= GOES_RIGHT;
        members[left + ((right - left) & -goes_right)] = member;
        left += 1 - goes_right;
        right += goes_right;
    }
    return JUML_OK;
}

static int64_t other_half(const juml_grove *grove, int64_t place)
{
    return place < grove->half ? place + grove->half : place - grove->half;
}

static juml_status divide_members(level *self)
{
    JUML_TRY(cut_pieces(self, true));
    JUML_TRY(for_pieces(self, mark_piece));
    piece *const end = self->pieces + self->piece_count;
    for (piece *each = self->pieces; each < end; each++) {
        each->to[0] = self->verdicts[each->bud].left;
        self->verdicts[each->bud].left += each->chosen;
    }
    for (piece *each = self->pieces; each < end; each++) {
        const int64_t first = self->buds[each->bud].first, to = other_half(self->grove, first);
        each->to[1] = to + self->verdicts[each->bud].left + (each->first - first - each->to[0]);
        each->to[0] += to;
    }
    return for_pieces(self, move_piece);
}

static juml_status descend(level *self)
{
    juml_grove *grove = self->grove;
    JUML_TRY(juml_reserve(&self->next, &self->next_room, 2 * self->count, sizeof *self->next));
    int64_t count = 0;
    for (int64_t b = 0; b < self->count; b++) {
        const juml_bud *bud = &self->buds[b];
        const int64_t left = self->verdicts[b].left, to = other_half(grove, bud->first);
        if (self->verdicts[b].fate == TRY_MORE) {
            self->next[count] = *bud;
            self->next[count++].round++;
        } else if (self->verdicts[b].fate == SPLIT) {
            grove->joints[bud->place].left = grove->joint_count;
            for (int side = 0; side < 2; side++) {
                self->next[count] =
                    juml_bud_child(bud, side, side ? to + left : to, side ? bud->count - left : left);
                self->next[count].shelf = uses_shelves(self) ? (int)b + 1 : 0;
                self->next[count++].place = grove->joint_count + side;
            }
            JUML_TRY(add_joints(grove, 2));
        }
    }
    JUML_TRY(juml_reserve(&self->buds, &self->bud_room, count, sizeof *self->buds));
    memcpy(self->buds, self->next, (size_t)count * sizeof *self->buds);
    self->count = count;
    return JUML_OK;
}

static juml_status grow(level *self, int64_t first_tree, int64_t trees)
{
    JUML_TRY(plant(self, first_tree, trees));
    JUML_TRY(count_rows(self));
    while (self->count > 0) {
        JUML_TRY(juml_context_linger(self->grove->context));
        JUML_TRY(self->grove->form.target_at >= 0 ? survey_targets(self) : JUML_OK);
        JUML_TRY(judge_level(self));
        JUML_TRY(divide_members(self));
        JUML_TRY(descend(self));
        JUML_TRY(count_rows(self));
    }
    return JUML_OK;
}

juml_status juml_grow_levels(juml_grove *grove, int64_t first_tree, int64_t trees)
{
    level self = {.grove = grove};
    const juml_status status = grow(&self, first_tree, trees);
    free(self.buds);
    free(self.next);
    free(self.verdicts);
    free(self.pieces);
    free(self.censuses);
    free(self.features);
    free(self.cells);
    free(self.shelves);
    return status;
}

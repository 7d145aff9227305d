/* Lays a grid of ranks, the guest, into the grid of slots.
 *
 * Each axis of the guest takes a factor of each axis of the slots, and winds through them in a reflected Gray
 * code. That is a stencil on a mesh, a ring in a hypercube, a sheet folded into a torus, and tiles on hosts
 * and under switches. A plan's cost is a sum over the guest's axes, so many plans can be tried. */
#include "base/integers.h"
#include "base/memory.h"
#include "mapping/lattice.h"
#include "mapping/layout.h"

#include <math.h>

enum { MOST_WORK = 1 << 23 };

/* A ring may also go out on even places and return on odd ones, or come back along the edge of its area. */
typedef enum style { STYLE_SNAKE, STYLE_FOLD, STYLE_COMB, STYLES } style;

/* The way of one axis of the guest through the slots. */
typedef struct winding {
    int length, digits;
    struct digit {
        int base, stride, hops;
    } digit[JUML_MOST_AXES]; /* the first changes most often */
    style style;
} winding;

typedef struct embedder {
    const juml_problem *problem;
    juml_lattice guest;
    juml_layout layout;
    double bytes[JUML_MOST_AXES]; /* between two layers of the guest */

    int factors[JUML_MOST_AXES][JUML_MOST_AXES]; /* by the guest's axis, and then the slots' */
    int room[JUML_MOST_AXES];                    /* what the factors leave of each axis of the slots */
    int strides[JUML_MOST_AXES];
    bool shares_by_bytes;
    int64_t work;

    winding best[JUML_MOST_AXES];
    double best_cost;
} embedder;

/* --- Windings --- */

static int gray_code(const winding *way, int digits, int place)
{
    int slot = 0;
    for (const struct digit *digit = way->digit; digit < way->digit + digits; digit++) {
        const int value = place % digit->base;
        place /= digit->base;
        slot += (place % 2 ? digit->base - 1 - value : value) * digit->stride;
    }
    return slot;
}

static int slot_of(const winding *way, int place)
{
    if (way->style == STYLE_FOLD)
        place = 2 * place < way->length ? 2 * place : 2 * (way->length - place) - 1;
    if (way->style != STYLE_COMB)
        return gray_code(way, way->digits, place);
    const struct digit *last = &way->digit[way->digits - 1];
    if (place < last->base)
        return (last->base - 1 - place) * last->stride;
    const int tooth = way->length / last->base - 1, row = (place - last->base) / tooth,
              along = (place - last->base) % tooth;
    return row * last->stride + gray_code(way, way->digits - 1, row % 2 ? tooth - along : along + 1);
}

static int hops_between(const embedder *self, int slot, int other)
{
    return juml_hops(self->problem, juml_host_at(&self->layout, slot), juml_host_at(&self->layout, other));
}

/* Its hops; the fraction breaks ties in favour of a short longest step. */
static double measure(embedder *self, const winding *way, bool wraps)
{
    double hops = 0, longest = 0;
    for (int place = 1, slot = slot_of(way, 0); place < way->length + wraps; place++) {
        const int next = slot_of(way, place % way->length), step = hops_between(self, slot, next);
        hops += step;
        longest = fmax(longest, step);
        slot = next;
    }
    self->work += way->length;
    return hops + longest / JUML_MOST_NODES;
}

/* Of two axes of the guest that share an axis of the slots, whether `other` gets the shorter steps. */
static bool goes_before(const embedder *self, int other, int axis, int along)
{
    const double theirs = self->shares_by_bytes ? self->bytes[other] : self->factors[other][along],
                 ours = self->shares_by_bytes ? self->bytes[axis] : self->factors[axis][along];
    return theirs > ours || (theirs == ours && other < axis);
}

static void list_digits(const embedder *self, int axis, winding *way)
{
    for (int along = 0; along < self->layout.shape.axes; along++) {
        struct digit digit = {self->factors[axis][along], self->strides[along], 0};
        if (digit.base == 1)
            continue;
        for (int other = 0; other < self->guest.shape.axes; other++)
            if (goes_before(self, other, axis, along))
                digit.stride *= self->factors[other][along];
        digit.hops = hops_between(self, 0, digit.stride);
        int at = way->digits++;
        for (const struct digit *before = &way->digit[at]; at > 0; at--) {
            before--;
            if (before->hops < digit.hops || (before->hops == digit.hops && before->base >= digit.base))
                break;
            way->digit[at] = *before;
        }
        way->digit[at] = digit;
    }
}

/* Only a comb with an even number of rows ends beside its start. */
static void end_on_even_digit(winding *way)
{
    struct digit *last = &way->digit[way->digits - 1];
    for (struct digit *digit = way->digit; digit < last && last->base % 2; digit++)
        if (digit->base % 2 == 0) {
            const struct digit even = *digit;
            *digit = *last;
            *last = even;
        }
}

static double wind(embedder *self, int axis, winding *best)
{
    winding way = {.length = self->guest.shape.sides[axis]};
    list_digits(self, axis, &way);
    int area = 1;
    for (int i = 0; i < way.digits; i++)
        area *= way.digit[i].base;
    const bool wraps = self->guest.wraps[axis];
    double least = INFINITY;
    for (; way.style < (wraps ? STYLES : STYLE_SNAKE + 1); way.style++) {
        if (way.style == STYLE_COMB)
            end_on_even_digit(&way);
        const bool is_possible = way.style != STYLE_COMB || area == way.length;
        const double hops = is_possible ? measure(self, &way, wraps) : INFINITY;
        if (hops < least) {
            least = hops;
            *best = way;
        }
    }
    return least;
}

/* --- Plans --- */

static void judge_plan(embedder *self, bool shares_by_bytes)
{
    self->shares_by_bytes = shares_by_bytes;
    winding ways[JUML_MOST_AXES];
    double cost = 0;
    for (int axis = 0; axis < self->guest.shape.axes && cost < self->best_cost; axis++)
        cost += self->bytes[axis] * wind(self, axis, &ways[axis]);
    if (cost >= self->best_cost)
        return;
    self->best_cost = cost;
    for (int axis = 0; axis < self->guest.shape.axes; axis++)
        self->best[axis] = ways[axis];
}

/* Whether the guest's `axis` still fits from axis `along` on, and its later axes anywhere. */
static bool may_fit(const embedder *self, int axis, int along, int64_t need)
{
    int64_t ahead = 1, behind = 1, later = 1;
    for (int i = 0; i < self->layout.shape.axes; i++)
        *(i < along ? &behind : &ahead) *= self->room[i];
    for (int i = axis + 1; i < self->guest.shape.axes; i++)
        later *= self->guest.shape.sides[i];
    return ahead >= need && ahead * behind >= need * later;
}

/* Of two axes of the slots that are alike so far, the first takes the greater factor. */
static int greatest_factor(const embedder *self, int axis, int along)
{
    const int *sides = self->layout.shape.sides;
    bool is_twin =
        along > 1 && sides[along] == sides[along - 1] &&
        hops_between(self, 0, self->strides[along]) == hops_between(self, 0, self->strides[along - 1]);
    for (int i = 0; i < axis && is_twin; i++)
        is_twin = self->factors[i][along] == self->factors[i][along - 1];
    return is_twin ? self->factors[axis][along - 1] : self->room[along];
}

/* The guest's `axis` has yet to be multiplied by `need`. */
static void plan(embedder *self, int axis, int along, int need)
{
    if (++self->work > MOST_WORK || !may_fit(self, axis, along, need))
        return;
    if (along == self->layout.shape.axes) {
        if (axis + 1 < self->guest.shape.axes) {
            plan(self, axis + 1, 0, self->guest.shape.sides[axis + 1]);
        } else {
            judge_plan(self, false);
            judge_plan(self, true);
        }
        return;
    }
    const int room = self->room[along];
    for (int factor = (int)juml_min(greatest_factor(self, axis, along), need); factor >= 1; factor--) {
        if (room % factor != 0 && need % factor != 0)
            continue;
        self->factors[axis][along] = factor;
        self->room[along] = room / factor;
        plan(self, axis, along + 1, (int)juml_divide_up(need, factor));
    }
    self->room[along] = room;
}

/* --- The whole --- */

static void weigh_axes(embedder *self)
{
    const juml_graph *traffic = &self->problem->traffic;
    const juml_radix *shape = &self->guest.shape;
    const int *ranks = self->guest.vertices;
    for (int axis = 0, stride = 1; axis < shape->axes; stride *= shape->sides[axis++])
        for (int i = 0; i < traffic->vertices; i++) {
            const int arc =
                i / stride % shape->sides[axis] ? juml_graph_arc(traffic, ranks[i], ranks[i - stride]) : -1;
            self->bytes[axis] += arc < 0 ? 0 : traffic->weights[arc] / (shape->sides[axis] - 1);
        }
}

static juml_status embed(embedder *self, int *solution)
{
    const juml_radix *shape = &self->guest.shape;
    JUML_TRY(juml_find_lattice(&self->problem->traffic, &self->guest));
    if (shape->axes == 0)
        return JUML_OK;
    JUML_TRY(juml_lay_out(self->problem, &self->layout));
    for (int along = 0, stride = 1; along < self->layout.shape.axes; stride *= self->room[along++]) {
        self->room[along] = self->layout.shape.sides[along];
        self->strides[along] = stride;
    }
    weigh_axes(self);
    plan(self, 0, 0, shape->sides[0]);
    for (int i = 0; i < self->problem->ranks && self->best_cost < INFINITY; i++) {
        int slot = 0;
        for (int axis = 0, rest = i; axis < shape->axes; rest /= shape->sides[axis++])
            slot += slot_of(&self->best[axis], rest % shape->sides[axis]);
        solution[self->guest.vertices[i]] = juml_host_at(&self->layout, slot);
    }
    return JUML_OK;
}

juml_status juml_embed(const juml_problem *problem, int *solution)
{
    embedder self = {.problem = problem, .best_cost = INFINITY};
    solution[0] = -1;
    const juml_status status = embed(&self, solution);
    free(self.guest.vertices);
    free(self.layout.hosts);
    return status;
}

/* Patterns by name: NAME[:SIZE][:periodic][:shuffled]. A ring is a periodic stencil with one axis. */
#include "base/integers.h"
#include "base/shuffle.h"
#include "mapping/pattern.h"
#include "topology/topology.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

typedef enum kind { KIND_RING, KIND_STENCIL, KIND_ALL_TO_ALL, KIND_UNKNOWN } kind;

typedef struct recipe {
    kind kind;
    juml_radix sides; /* the last runs fastest */
    bool is_periodic, is_shuffled;
} recipe;

/* Moves past `word` and a colon after it, if the text goes on so. */
static bool take(const char **rest, const char *word)
{
    const size_t length = strlen(word);
    if (strncasecmp(*rest, word, length) != 0 || ((*rest)[length] && (*rest)[length] != ':'))
        return false;
    *rest += length + ((*rest)[length] == ':');
    return true;
}

static kind take_kind(const char **rest)
{
    if (take(rest, "all-to-all") || take(rest, "alltoall") || take(rest, "all_to_all"))
        return KIND_ALL_TO_ALL;
    return take(rest, "ring") ? KIND_RING : take(rest, "stencil") ? KIND_STENCIL : KIND_UNKNOWN;
}

bool juml_is_pattern_name(const char *description)
{
    return take_kind(&description) != KIND_UNKNOWN;
}

/* A stencil takes the shape of a grid that it fills, or else is as square as can be. */
static juml_status fill(const juml_topology *topology, recipe *self)
{
    if (!topology)
        return juml_fail(JUML_ERROR_ARGUMENT, "the pattern needs a size, as in ring:64 or stencil:8x8");
    const int slots = topology->host_count * topology->cores;
    self->sides = (juml_radix){1, {slots}};
    if (self->kind != KIND_STENCIL)
        return JUML_OK;
    for (int side = 2; side <= slots / side; side++)
        if (slots % side == 0)
            self->sides = (juml_radix){2, {slots / side, side}};
    if (juml_is_grid(topology) && slots == topology->nodes && topology->cores == 1)
        for (self->sides.axes = 0; self->sides.axes < topology->shape.axes; self->sides.axes++)
            self->sides.sides[self->sides.axes] = juml_topology_axis(topology, self->sides.axes);
    return JUML_OK;
}

static juml_status read_recipe(const char *description, const juml_topology *topology, recipe *self)
{
    const char *rest = description;
    self->kind = take_kind(&rest);
    const bool has_size = isdigit((unsigned char)*rest);
    const bool is_valid = !has_size || (juml_radix_read(&rest, &self->sides) && take(&rest, "") &&
                                        (self->kind == KIND_STENCIL || self->sides.axes == 1));
    self->is_shuffled = take(&rest, "shuffled");
    self->is_periodic = take(&rest, "periodic") || self->kind == KIND_RING;
    self->is_shuffled |= take(&rest, "shuffled");
    if (!is_valid || *rest)
        return juml_fail(
            JUML_ERROR_ARGUMENT,
            "a pattern reads like ring:64, all-to-all:64 or stencil:8x8, and perhaps :periodic or "
            ":shuffled after that; not '%s'",
            description);
    return has_size ? JUML_OK : fill(topology, self);
}

static juml_status exchange(juml_pattern *self, int a, int b)
{
    JUML_TRY(juml_pattern_add(self, a, b, 1));
    return juml_pattern_add(self, b, a, 1);
}

static juml_status make_stencil(const recipe *how, juml_pattern *self)
{
    for (int rank = 0; rank < self->ranks; rank++)
        for (int axis = how->sides.axes - 1, stride = 1; axis >= 0; stride *= how->sides.sides[axis--]) {
            const int side = how->sides.sides[axis], at = rank / stride % side, next = (at + 1) % side;
            if (next > 0 || how->is_periodic)
                JUML_TRY(exchange(self, rank, rank + (next - at) * stride));
        }
    return JUML_OK;
}

static juml_status make_all_to_all(juml_pattern *self)
{
    if ((int64_t)self->ranks * (self->ranks - 1) > JUML_MOST_FLOWS)
        return juml_fail(JUML_ERROR_DATA, "traffic can have %d entries, too few for all-to-all on %d ranks",
                         JUML_MOST_FLOWS, self->ranks);
    for (int from = 0; from < self->ranks; from++)
        for (int to = 0; to < self->ranks; to++)
            JUML_TRY(juml_pattern_add(self, from, to, 1));
    return JUML_OK;
}

juml_status juml_make_pattern(const char *description, const juml_topology *topology, juml_pattern *self)
{
    recipe how = {0};
    JUML_TRY(read_recipe(description, topology, &how));
    JUML_TRY(juml_pattern_set_ranks(self, juml_radix_size(&how.sides)));
    JUML_TRY(how.kind == KIND_ALL_TO_ALL ? make_all_to_all(self) : make_stencil(&how, self));
    const juml_shuffle order = juml_shuffle_of(0, self->ranks);
    for (int64_t i = 0; i < self->flows.count && how.is_shuffled; i++) {
        juml_edge *flow = &self->flows.items[i];
        *flow = (juml_edge){(int)juml_shuffled(&order, flow->from), (int)juml_shuffled(&order, flow->to),
                            flow->weight};
    }
    return JUML_OK;
}

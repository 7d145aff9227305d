/* Swap refinement by simulated annealing. A rank tries a slot beside one of its partners, and changes places
 * with whoever is there. Time is counted in look-ups of a distance, so that no clock can change the result.
 */
#include "base/memory.h"
#include "mapping/problem.h"

#include <math.h>

enum { STAGES = 64, COLD_STAGES = 4, SAMPLES = 1024, COOLING = 10, HOPELESS = 12 };

/* What it takes to choose a move, and to find a distance without tables. */
enum { MOVE_WORK = 16, FORMULA_WORK = 8 };

typedef struct refiner {
    const juml_problem *problem;
    int *solution;
    int *first_slot;         /* of each host */
    int *occupants, *places; /* the rank in each slot or -1, and the slot of each rank */
    uint64_t key, draws;
    int rank; /* whose turn it is */
    int64_t work;
} refiner;

typedef struct move {
    int rank, host, slot;
    double loss; /* in hop-bytes */
} move;

/* A number below `count`, from the next 16 or so of these random bits. */
static int draw(uint64_t *bits, int count)
{
    const int number = (int)((*bits >> 32) * (uint64_t)count >> 32);
    *bits = *bits << 14 | *bits >> 50;
    return number;
}

static int draw_near(const juml_problem *problem, uint64_t *bits, int host)
{
    const int first = problem->first_near[host];
    return problem->near[first + draw(bits, problem->first_near[host + 1] - first)];
}

/* The way to `partner`, with whom it changes places, stays as long. */
static double loss_of(refiner *self, int rank, int to, int partner)
{
    const juml_problem *problem = self->problem;
    const juml_graph *traffic = &problem->traffic;
    const int from = self->solution[rank];
    double loss = 0;
    JUML_EACH_ARC (arc, traffic, rank) {
        const int other = traffic->ends[arc], host = self->solution[other];
        if (other != partner)
            loss += traffic->weights[arc] * (juml_hops(problem, to, host) - juml_hops(problem, from, host));
    }
    self->work +=
        2 * (int64_t)juml_graph_degree(traffic, rank) * (problem->metric.addresses ? 1 : FORMULA_WORK);
    return loss;
}

/* False if the rank whose turn it is has nowhere to go. */
static bool propose(refiner *self, move *chosen)
{
    const juml_problem *problem = self->problem;
    const juml_graph *traffic = &problem->traffic;
    const int rank = self->rank = self->rank + 1 < problem->ranks ? self->rank + 1 : 0;
    self->work += MOVE_WORK;
    if (juml_graph_degree(traffic, rank) == 0)
        return false;
    uint64_t bits = juml_mix(self->key, self->draws++);
    const int luck = (int)(bits & 3);
    int host =
        self->solution[traffic->ends[traffic->first[rank] + draw(&bits, juml_graph_degree(traffic, rank))]];
    if (problem->slots[host] == 1 || luck == 0)
        host = draw_near(problem, &bits, host);
    if (problem->slots[host] == 1 && luck == 0)
        host = draw_near(problem, &bits, host);
    if (host == self->solution[rank])
        return false;
    const int slot = self->first_slot[host] + draw(&bits, problem->slots[host]),
              other = self->occupants[slot];
    *chosen = (move){rank, host, slot, loss_of(self, rank, host, other)};
    if (other >= 0)
        chosen->loss += loss_of(self, other, self->solution[rank], rank);
    return true;
}

static void make(refiner *self, const move *chosen)
{
    const int rank = chosen->rank, other = self->occupants[chosen->slot];
    self->occupants[self->places[rank]] = other;
    if (other >= 0) {
        self->places[other] = self->places[rank];
        self->solution[other] = self->solution[rank];
    }
    self->occupants[chosen->slot] = rank;
    self->places[rank] = chosen->slot;
    self->solution[rank] = chosen->host;
}

static bool accepts(refiner *self, double loss, double temperature)
{
    if (loss <= 0 || loss > HOPELESS * temperature)
        return loss <= 0;
    return ldexp((double)juml_mix(self->key, self->draws++), -64) < exp(-loss / temperature);
}

/* The geometric mean, which a few heavy flows do not rule. */
static double typical_loss(refiner *self)
{
    double logs = 0;
    int count = 0;
    move tried;
    for (int i = 0; i < SAMPLES; i++)
        if (propose(self, &tried) && tried.loss > 0) {
            logs += log(tried.loss);
            count++;
        }
    return count > 0 ? exp(logs / count) : 0;
}

static void anneal(refiner *self, double heat, double work)
{
    const double start = heat > 0 ? heat * typical_loss(self) : 0;
    self->work = 0;
    for (int stage = 1; stage <= STAGES; stage++) {
        const double temperature =
            stage > STAGES - COLD_STAGES ? 0 : start * pow(COOLING, -(double)stage / STAGES);
        move tried;
        while ((double)self->work < work * stage / STAGES)
            if (propose(self, &tried) && accepts(self, tried.loss, temperature))
                make(self, &tried);
    }
}

static juml_status seat_ranks(refiner *self)
{
    const juml_problem *problem = self->problem;
    JUML_TRY(JUML_NEW(self->first_slot, problem->hosts));
    JUML_TRY(JUML_NEW(self->places, problem->ranks));
    int slots = 0;
    for (int host = 0; host < problem->hosts; slots += problem->slots[host++])
        self->first_slot[host] = slots;
    JUML_TRY(juml_new_unset(&self->occupants, slots));
    for (int rank = 0; rank < problem->ranks; rank++)
        self->occupants[self->places[rank] = self->first_slot[self->solution[rank]]++] = rank;
    for (int rank = 0; rank < problem->ranks; rank++)
        self->first_slot[self->solution[rank]]--;
    return JUML_OK;
}

juml_status juml_refine(const juml_problem *problem, double heat, double work, int attempt, int *solution)
{
    refiner self = {
        .problem = problem, .solution = solution, .key = juml_mix(problem->seed, (uint64_t)attempt)};
    const juml_status status = seat_ranks(&self);
    if (status == JUML_OK && problem->hosts > 1)
        anneal(&self, heat, work);
    free(self.first_slot);
    free(self.occupants);
    free(self.places);
    return status;
}

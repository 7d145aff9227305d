/* How many rows each rank is dealt. */
#include "context/context.h"

#include "backend/filter.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/text.h"

#include <math.h>

void juml_context_partition(const juml_context *context, int64_t rows, int64_t *offsets)
{
    const int size = context->comm.size;
    const double *totals = context->weights;
    for (int rank = 0; rank <= size; rank++)
        offsets[rank] =
            totals ? llround(totals[rank] / totals[size] * (double)rows) : juml_cut(rows, size, rank);
}

double juml_context_share(const juml_context *context, int rank)
{
    const double *totals = context->weights;
    if (rank < 0 || rank >= context->comm.size)
        return 0;
    return totals ? (totals[rank + 1] - totals[rank]) / totals[context->comm.size] : 1.0 / context->comm.size;
}

static juml_status total_weights(const juml_comm *comm, double weight, double **totals)
{
    if (!(weight >= 0 && isfinite(weight)))
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "rank %d has the weight %s; weights must be finite and not negative", comm->rank,
                         juml_spell_real(weight).text);
    JUML_TRY(JUML_NEW(*totals, comm->size + 1));
    double *weights = *totals + 1, greatest = 0;
    JUML_TRY(juml_comm_allgather(comm, &weight, sizeof weight, weights));
    for (int rank = 0; rank < comm->size; rank++)
        greatest = fmax(greatest, weights[rank]);
    if (greatest == 0)
        return juml_fail(JUML_ERROR_ARGUMENT, "every rank has the weight 0; at least one must take rows");
    for (int rank = 0; rank < comm->size; rank++) /* scaled, so that the total cannot overflow */
        weights[rank] = (*totals)[rank] + ldexp(weights[rank], -ilogb(greatest));
    return JUML_OK;
}

juml_status juml_context_set_weight(juml_context *context, double weight)
{
    if (!context)
        return juml_null_argument(__func__);
    double *totals = NULL;
    const juml_status status = juml_context_agree(context, total_weights(&context->comm, weight, &totals));
    free(status == JUML_OK ? context->weights : totals);
    if (status == JUML_OK)
        context->weights = totals;
    return status;
}

/* Speed is that of the search at the heart of k-means, on as many rows as take long enough to time. */
enum { COLUMNS = 8, POINTS = 64, FEWEST_ROWS = 1 << 12, MOST_ROWS = 1 << 22, GROWTH = 4 };

static const double LONG_ENOUGH = 0.005, WINDOW = 0.1; /* seconds, for one search and for the race */

typedef struct race {
    juml_device *device;
    juml_array values, words;
    juml_tile tile;
    juml_seeking search;
} race;

static void clear(juml_device *device, juml_array *array)
{
    device->kernels->release(device, array);
    free(array->host);
    *array = (juml_array){0};
}

static juml_status lay_out(race *self, int64_t rows)
{
    clear(self->device, &self->values);
    clear(self->device, &self->words);
    self->tile = (juml_tile){.values = &self->values, .type = JUML_FLOAT32, .rows = rows, .columns = COLUMNS};
    self->values.bytes = rows * COLUMNS * (int64_t)sizeof(float);
    self->words.bytes = rows * (int64_t)sizeof(uint32_t);
    self->values.host = juml_allocate(self->values.bytes, 1);
    self->words.host = juml_allocate(self->words.bytes, 1);
    if (!self->values.host || !self->words.host)
        return JUML_ERROR_MEMORY;
    for (uint32_t i = 0; i < rows * COLUMNS; i++)
        ((float *)self->values.host)[i] = (float)(i * i * 2654435761U) * 0x1p-32F;
    return JUML_OK;
}

/* Rows a second, over at least one search and at least `window` seconds. */
static juml_status search_for(race *self, double window, double *speed)
{
    const double start = MPI_Wtime();
    double seconds = 0, rows = 0;
    do {
        JUML_TRY(self->device->kernels->nearest(self->device, &self->tile, &self->search));
        rows += (double)self->tile.rows;
        seconds = fmax(MPI_Wtime() - start, MPI_Wtick());
    } while (seconds < window);
    *speed = rows / seconds;
    return JUML_OK;
}

/* Leaves enough rows on the device that launches cost little. */
static juml_status warm_up(race *self)
{
    JUML_TRY(juml_filter_create(&self->search.points, COLUMNS, &self->search.filter));
    for (int64_t rows = FEWEST_ROWS; rows <= MOST_ROWS; rows *= GROWTH) {
        double speed = 0;
        JUML_TRY(lay_out(self, rows));
        JUML_TRY(search_for(self, 0, &speed)); /* this one also moves the rows */
        JUML_TRY(search_for(self, LONG_ENOUGH, &speed));
        if ((double)rows >= speed * LONG_ENOUGH)
            break;
    }
    return JUML_OK;
}

/* The ranks search over the same span of time, since they will share hosts and devices in the job too. */
static juml_status measure_speed(juml_context *context, double *speed)
{
    double points[POINTS * COLUMNS];
    for (uint32_t i = 0; i < POINTS * COLUMNS; i++)
        points[i] = ldexp(i * i * 2246822519U, JUML_SCALED_BITS - 32);
    race self = {.device = context->device,
                 .search = {.points = {POINTS, points, ldexp(1, JUML_SCALED_BITS), JUML_EUCLIDEAN},
                            .groups = {&self.words, POINTS - 1}}};
    juml_status status = juml_context_agree(context, warm_up(&self));
    if (status == JUML_OK)
        status = search_for(&self, WINDOW, speed);
    clear(self.device, &self.values);
    clear(self.device, &self.words);
    juml_filter_destroy(&self.search.filter);
    return status;
}

juml_status juml_context_measure_weights(juml_context *context)
{
    double speed = 0;
    JUML_TRY(juml_context_agree(context, JUML_OK));
    JUML_TRY(juml_context_agree(context, measure_speed(context, &speed)));
    return juml_context_set_weight(context, speed);
}

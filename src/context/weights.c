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
enum { COLUMNS = 8, POINTS = 64, FEWEST_ROWS = 1 << 12, MOST_ROWS = 1 << 22, GROWTH = 4, REPEATS = 3 };

static const double LONG_ENOUGH = 0.005;

typedef struct race {
    juml_array values, words;
    juml_search search;
} race;

static juml_status lay_out(race *self, int64_t rows)
{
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

/* The least time of a few; the first also moves the rows to the device. */
static juml_status time_search(juml_device *device, race *self, int64_t rows, double *seconds)
{
    JUML_TRY(lay_out(self, rows));
    const juml_tile tile = {.values = &self->values, .type = JUML_FLOAT32, .rows = rows, .columns = COLUMNS};
    *seconds = INFINITY;
    for (int i = 0; i < REPEATS; i++) {
        const double start = MPI_Wtime();
        JUML_TRY(device->kernels->nearest(device, &tile, &self->search));
        *seconds = fmin(*seconds, fmax(MPI_Wtime() - start, MPI_Wtick()));
    }
    return JUML_OK;
}

static void clear(juml_device *device, juml_array *array)
{
    device->kernels->release(device, array);
    free(array->host);
    *array = (juml_array){0};
}

static juml_status measure_speed(juml_device *device, double *speed)
{
    double points[POINTS * COLUMNS];
    for (uint32_t i = 0; i < POINTS * COLUMNS; i++)
        points[i] = ldexp(i * i * 2246822519U, JUML_SCALED_BITS - 32);
    race self = {.search = {.points = {POINTS, points, ldexp(1, JUML_SCALED_BITS), JUML_EUCLIDEAN},
                            .groups = {&self.words, POINTS - 1}}};
    juml_status status = juml_filter_create(&self.search.points, COLUMNS, &self.search.filter);
    double seconds = 0;
    for (int64_t rows = FEWEST_ROWS; status == JUML_OK && rows <= MOST_ROWS && seconds < LONG_ENOUGH;
         rows *= GROWTH) {
        status = time_search(device, &self, rows, &seconds);
        *speed = status == JUML_OK ? (double)rows / seconds : 0;
        clear(device, &self.values);
        clear(device, &self.words);
    }
    juml_filter_destroy(&self.search.filter);
    return status;
}

/* The ranks start together, since they will share their hosts in the job too. */
juml_status juml_context_measure_weights(juml_context *context)
{
    double speed = 0;
    JUML_TRY(juml_context_agree(context, JUML_OK));
    JUML_TRY(juml_context_agree(context, measure_speed(context->device, &speed)));
    return juml_context_set_weight(context, speed);
}

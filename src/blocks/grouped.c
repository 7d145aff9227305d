#include "blocks/grouped.h"

#include "base/integers.h"
#include "base/memory.h"

#include <math.h>

static juml_bits bits_with_centres(const juml_dataset *ready, int64_t column, int64_t count,
                                   const double *centres)
{
    const juml_bits bits = juml_dataset_bits(ready, column);
    double largest = 0;
    for (int64_t group = 0; centres && group < count; group++)
        largest = fmax(largest, fabs(centres[group * juml_dataset_columns(ready) + column]));
    if (largest == 0)
        return bits;
    const int high = ilogb(largest) + 1;
    const bool all_zero = bits.low == bits.high;
    return all_zero ? (juml_bits){high - 1, high} : (juml_bits){bits.low, (int)juml_max(bits.high, high)};
}

juml_status juml_grouped_create(const juml_dataset *ready, int64_t count, const double *centres,
                                juml_limbs *sums)
{
    const int64_t columns = juml_dataset_columns(ready);
    juml_bits *bits = NULL;
    JUML_TRY(JUML_NEW(bits, columns));
    for (int64_t c = 0; c < columns; c++)
        bits[c] = bits_with_centres(ready, c, count, centres);
    const juml_status status = juml_limbs_create(
        count, columns, bits, ready->weights ? &ready->weight_bits : NULL, centres != NULL, sums);
    free(bits);
    JUML_TRY(status);
    const double copies = ready->context->threads + 2; /* each thread's, this rank's and that of all ranks */
    return juml_context_afford(ready->context, copies * (double)juml_limbs_length(sums) * sizeof *sums->words,
                               "the sums for so many groups and columns");
}

juml_status juml_grouped_allreduce(juml_context *context, juml_limbs *sums)
{
    JUML_TRY(juml_comm_allreduce(&context->comm, sums->words, juml_limbs_length(sums), MPI_INT64_T, MPI_SUM));
    juml_limbs_carry(sums);
    return JUML_OK;
}

static juml_status add_all(juml_dataset *ready, const juml_adding *job)
{
    juml_device *device = ready->context->device;
    JUML_EACH_TILE (tile, ready) {
        JUML_TRY(device->kernels->add_rows(device, &tile, job));
        juml_limbs_carry(job->sums);
    }
    return juml_grouped_allreduce(ready->context, job->sums);
}

/* Squares that cover every possible difference take many limbs, but two are enough for most data. */
static juml_status add_squares(juml_dataset *ready, const juml_adding *job)
{
    enum { USUAL_DEPTH = 2 };
    juml_limbs *sums = job->sums;
    const juml_limbs full = *sums;
    juml_limbs_coarsen(sums, USUAL_DEPTH);
    JUML_TRY(add_all(ready, job));
    if (juml_limbs_precise(sums))
        return JUML_OK;
    memset(sums->words, 0, (size_t)juml_limbs_length(sums) * sizeof *sums->words);
    *sums = full;
    return add_all(ready, job);
}

juml_status juml_grouped_sum(juml_dataset *ready, juml_groups groups, int64_t count, const double *centres,
                             juml_limbs *sums)
{
    JUML_TRY(juml_grouped_create(ready, count, centres, sums));
    double *scaled = NULL;
    if (centres) {
        JUML_TRY(JUML_NEW(scaled, count * sums->stride));
        for (int64_t group = 0; group < count; group++)
            for (int64_t c = 0; c < sums->columns; c++)
                scaled[group * sums->stride + c] = centres[group * sums->columns + c] * sums->scale[c];
    }
    const juml_status status = (centres ? add_squares : add_all)(ready, &(juml_adding){groups, scaled, sums});
    free(scaled);
    return status;
}

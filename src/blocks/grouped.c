#include "blocks/grouped.h"

#include "base/integers.h"
#include "base/memory.h"
#include "data/scan.h"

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
    return juml_context_afford_whole(ready->context,
                                     copies * (double)juml_limbs_length(sums) * sizeof *sums->words,
                                     "the sums for so many groups and columns");
}

juml_status juml_grouped_allreduce(juml_context *context, juml_limbs *sums)
{
    JUML_TRY(juml_comm_allreduce(&context->comm, sums->words, juml_limbs_length(sums), MPI_INT64_T, MPI_SUM));
    juml_limbs_carry(sums);
    return JUML_OK;
}

static juml_status add_all(juml_dataset *ready, juml_source *numbers, juml_adding *job)
{
    juml_device *device = ready->context->device;
    JUML_SCAN(scan, ready);
    if (numbers)
        juml_scan_with_source(&scan, &job->groups.words, numbers, JUML_TO_READ);
    else
        juml_scan_with(&scan, &job->groups.words, sizeof(uint32_t), JUML_TO_READ);
    JUML_EACH_TILE (scan) {
        JUML_TRY(device->kernels->add_rows(device, &scan.tile, job));
        juml_limbs_carry(job->sums);
    }
    return juml_grouped_allreduce(ready->context, job->sums);
}

/* Squares that cover every possible difference take many limbs, but two are enough for most data. */
static juml_status add_squares(juml_dataset *ready, juml_source *numbers, juml_adding *job)
{
    enum { USUAL_DEPTH = 2 };
    juml_limbs *sums = job->sums;
    const juml_limbs full = *sums;
    juml_limbs_coarsen(sums, USUAL_DEPTH);
    JUML_TRY(add_all(ready, numbers, job));
    if (juml_limbs_precise(sums))
        return JUML_OK;
    memset(sums->words, 0, (size_t)juml_limbs_length(sums) * sizeof *sums->words);
    *sums = full;
    return add_all(ready, numbers, job);
}

juml_status juml_grouped_sum(juml_dataset *ready, juml_grouping groups, int64_t count, const double *centres,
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
    juml_adding job = {groups.numbers ? (juml_groups){NULL, UINT32_MAX} : groups.own, scaled, sums};
    const juml_status status = (centres ? add_squares : add_all)(ready, groups.numbers, &job);
    free(scaled);
    return status;
}

long double juml_grouped_mean(const juml_limbs *values, int64_t group, int64_t column, long double weight)
{
    return weight > 0 ? juml_limbs_sum(values, group, column) / weight : 0;
}

/* The rounding of the mean shows when the values differ only in their last bits. */
double juml_grouped_deviation(const juml_limbs *values, const juml_limbs *squares, int64_t group,
                              int64_t column, long double weight)
{
    const long double mean = juml_grouped_mean(values, group, column, weight);
    const long double rounding = mean - (double)mean;
    return (double)sqrtl(fmaxl(juml_grouped_mean(squares, group, column, weight) - rounding * rounding, 0));
}

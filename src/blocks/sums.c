/* Exact sums of any doubles, for algorithms that walk the rows themselves. */
#include <juml/blocks.h>

#include "base/memory.h"
#include "blocks/grouped.h"

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>

typedef struct lane {
    juml_limbs limbs;
    int64_t terms; /* since the last carry */
    char padding[64];
} lane;

struct juml_sums {
    juml_context *context;
    int threads;
    lane *lanes;
    atomic_bool misused;
};

static juml_status create(juml_context *context, int64_t count, juml_sums **sums)
{
    if (count < 1 || count > INT32_MAX)
        return juml_fail(JUML_ERROR_ARGUMENT, "cannot make %" PRId64 " sums", count);
    JUML_TRY(juml_comm_require_same(&context->comm, (uint64_t)count, "the number of sums"));
    JUML_TRY(JUML_NEW(*sums, 1));
    juml_sums *self = *sums;
    self->context = context;
    JUML_TRY(JUML_NEW(self->lanes, context->threads));
    self->threads = context->threads;
    for (int thread = 0; thread < self->threads; thread++)
        JUML_TRY(juml_limbs_create_unbounded(count, &self->lanes[thread].limbs));
    return JUML_OK;
}

juml_status juml_sums_create(juml_context *context, int64_t count, juml_sums **sums)
{
    juml_sums *made = NULL;
    const juml_status status = juml_context_agree(context, context && sums ? create(context, count, &made)
                                                                           : juml_null_argument(__func__));
    JUML_HAND_OUT(status, made, juml_sums_destroy, sums);
    return status;
}

void juml_sums_destroy(juml_sums *sums)
{
    if (!sums)
        return;
    for (int thread = 0; thread < sums->threads; thread++)
        juml_limbs_destroy(&sums->lanes[thread].limbs);
    free(sums->lanes);
    free(sums);
}

void juml_sums_add(juml_sums *sums, int thread, int64_t index, double term)
{
    if (thread < 0 || thread >= sums->threads || index < 0 || index >= sums->lanes[0].limbs.columns ||
        !isfinite(term)) {
        sums->misused = true;
        return;
    }
    lane *mine = &sums->lanes[thread];
    juml_limbs_add(&mine->limbs, 0, index, term);
    if (++mine->terms == JUML_LIMB_TERMS) {
        juml_limbs_carry(&mine->limbs);
        mine->terms = 0;
    }
}

static juml_status total(juml_sums *sums, double *totals)
{
    if (sums->misused)
        return juml_fail(JUML_ERROR_DATA,
                         "a term of a sum was not finite, or its index or thread was out of range");
    juml_limbs *all = &sums->lanes[0].limbs;
    juml_limbs_carry(all);
    for (int thread = 1; thread < sums->threads; thread++) {
        juml_limbs_merge(all, sums->lanes[thread].limbs.words);
        juml_limbs_carry(all);
    }
    JUML_TRY(juml_grouped_allreduce(sums->context, all));
    for (int64_t i = 0; i < all->columns; i++)
        totals[i] = (double)juml_limbs_sum(all, 0, i);
    return JUML_OK;
}

juml_status juml_sums_allreduce(juml_sums *sums, double *totals)
{
    if (!sums)
        return juml_null_argument(__func__);
    const juml_status status = totals ? total(sums, totals) : juml_null_argument(__func__);
    sums->misused = false;
    for (int thread = 0; thread < sums->threads; thread++) {
        lane *each = &sums->lanes[thread];
        memset(each->limbs.words, 0, (size_t)juml_limbs_length(&each->limbs) * sizeof(int64_t));
        each->terms = 0;
    }
    return juml_context_agree(sums->context, status);
}

#include "blocks/sets/sets.h"

#include "base/integers.h"
#include "base/memory.h"

#include <inttypes.h>

enum { LEAST_BACKLOG = 1 << 24 };

static juml_status create(juml_context *context, int64_t count, juml_sets **made)
{
    if (count < 0)
        return juml_fail(JUML_ERROR_ARGUMENT, "a rank cannot hold %" PRId64 " elements", count);
    JUML_TRY(juml_context_afford(context, (double)count * sizeof(juml_parent), "the sets"));
    JUML_TRY(JUML_NEW(*made, 1));
    juml_sets *sets = *made;
    *sets = (juml_sets){.context = context, .count = count};
    JUML_TRY(JUML_NEW(sets->offsets, context->comm.size + 1));
    JUML_TRY(JUML_NEW(sets->parents, count));
    JUML_TRY(juml_comm_offsets(&context->comm, count, sets->offsets));
    sets->first = sets->offsets[context->comm.rank];
#pragma omp parallel for num_threads(juml_sets_threads(sets, count))
    for (int64_t element = 0; element < count; element++)
        juml_set_parent(sets->parents, element, element);
    const juml_stream_options options = {.size = sizeof options,
                                         .backlog = juml_max(context->memory, LEAST_BACKLOG)};
    return juml_stream_create(&context->comm, 2 * sizeof(int64_t), juml_sets_take_pair, &options,
                              &sets->stream);
}

juml_status juml_sets_create(juml_context *context, int64_t count, juml_sets **sets)
{
    juml_sets *made = NULL;
    const juml_status status = juml_context_agree(context, context && sets ? create(context, count, &made)
                                                                           : juml_null_argument(__func__));
    JUML_HAND_OUT(status, made, juml_sets_destroy, sets);
    return status;
}

void juml_sets_destroy(juml_sets *sets)
{
    if (!sets)
        return;
    juml_stream_destroy(sets->stream);
    free(sets->offsets);
    free((void *)sets->parents);
    free(sets);
}

int64_t juml_sets_first(const juml_sets *sets)
{
    return sets->first;
}

juml_status juml_sets_require_whole(const juml_sets *sets)
{
    return sets->is_broken
               ? juml_fail(JUML_ERROR_ARGUMENT, "the sets are incomplete, since uniting them failed")
               : JUML_OK;
}

juml_status juml_sets_sort(const juml_sets *sets, juml_keyed *items, int64_t count)
{
    juml_keyed *spare = NULL;
    JUML_TRY(JUML_NEW(spare, count));
    const juml_status status = juml_sort_keyed(items, spare, count, juml_sets_threads(sets, count));
    free(spare);
    return status;
}

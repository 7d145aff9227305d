/* Makes stored rows into the operand of a matrix product. */
#ifndef JUML_BACKEND_CPU_VECTOR_CENTRE_H
#define JUML_BACKEND_CPU_VECTOR_CENTRE_H

#include "backend/cpu/vector/rows.h"

INLINE void centre_as(juml_type type, const reader from, const juml_centring job, double *out, int64_t *count)
{
    enum { AHEAD_BYTES = 4096 };
    const int64_t last = (from.columns - 1) / DOUBLES * DOUBLES;
    longs last_lanes = {0};
    for (int lane = 0; lane < DOUBLES; lane++)
        last_lanes[lane] = last + lane < from.columns ? UINT64_MAX : 0;
    for (int row = 0; row < from.span->rows; row++) {
        const double root = juml_centring_root(from.span, &job, from.span->first + row);
        if (root == 0)
            continue;
        const char *at = address_of(&from, row);
        lookahead ahead = {(uintptr_t)at + AHEAD_BYTES, DOUBLES * from.row_size / from.columns};
        for (int64_t c = 0; c <= last; c += DOUBLES) {
            look_ahead(&ahead);
            const doubles scaled = load_vector(&from, type, at, c) * *(const doubles *)(job.scale + c);
            const doubles t = (scaled - *(const doubles *)(job.origin + c)) * root;
            *(doubles *)(out + c) = c < last ? t : (doubles)((longs)t & last_lanes);
        }
        out[from.columns] = root;
        out += job.stride;
        ++*count;
    }
}

static int64_t centre(const juml_tile *span, const juml_centring *job, double *out, void *scratch)
{
    const reader from = open_reader(span, scratch);
    int64_t count = 0;
#define specialise(type) centre_as(type, from, *job, out, &count)
    FOR_TYPE_OF(&from)
#undef specialise
    return count;
}

#endif

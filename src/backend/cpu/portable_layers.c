/* The reference for the network's kernels. */
#include "backend/cpu/cpu.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define ADD_PRODUCTS(T, fused)                                               \
    for (int64_t k = 0; k < job->depth; k++) {                               \
        const T a = ((T *)arena)[job->a + i * job->a_row + k * job->a_step]; \
        const T *b = (T *)arena + job->b + k * job->b_step;                  \
        T *restrict sums = (T *)arena + row;                                 \
        for (int64_t j = 0; j < job->columns; j++)                           \
            sums[j] = fused(a, b[j * job->b_column], sums[j]);               \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

static void multiply(char *arena, const juml_product *job, void *scratch)
{
    (void)scratch;
    for (int64_t i = 0; i < job->rows; i++) {
        const int64_t row = job->c + i * job->c_row;
        for (int64_t j = 0; j < job->columns && !job->adds; j++)
            juml_put(arena, row + j, job->wide, 0);
        if (job->wide)
            ADD_PRODUCTS(double, fma)
        else
            ADD_PRODUCTS(float, fmaf)
        for (int64_t at = row; at < row + job->columns; at++)
            juml_finish(arena, at, at - job->c + job->gate, job->gate >= 0, job->activation, job->wide,
                        juml_load(arena, at, job->wide));
    }
}

static void judge(char *arena, const juml_judging *job)
{
    for (int64_t row = 0; row < job->rows; row++)
        juml_judge_row(job, arena, row);
}

static void descend(char *arena, const juml_update *job, int64_t first_row, int64_t end_row)
{
    for (int64_t row = first_row; row < end_row; row++)
        for (int64_t c = 0; c < job->columns; c++)
            juml_update_weight(job, arena, row * job->stride + c, juml_decay_of(job, row), job->is_adam,
                               job->wide);
}

const juml_layer_kernels juml_portable_layers = {multiply, judge, descend, 1};

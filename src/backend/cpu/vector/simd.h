/* The vectors of the instruction set being compiled for. Arithmetic uses the compiler's vector operators;
 * x86.h and neon.h hold the few operations that have none. */
#ifndef JUML_BACKEND_CPU_VECTOR_SIMD_H
#define JUML_BACKEND_CPU_VECTOR_SIMD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__aarch64__)
#define VECTOR_BYTES 16
#define VECTOR_REGISTERS 32
#define VECTOR_KERNELS juml_neon_kernels
#define VECTOR_LAYERS juml_neon_layers
#elif defined(__AVX512F__)
#define VECTOR_BYTES 64
#define VECTOR_REGISTERS 32
#define VECTOR_KERNELS juml_avx512_kernels
#define VECTOR_LAYERS juml_avx512_layers
#else
#define VECTOR_BYTES 32
#define VECTOR_REGISTERS 16
#define VECTOR_KERNELS juml_avx2_kernels
#define VECTOR_LAYERS juml_avx2_layers
#endif

enum { DOUBLES = VECTOR_BYTES / 8, FLOATS = VECTOR_BYTES / 4 };

/* Functions are specialised by calling them with constants, so they must be inlined. */
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

/* `lanes` of T, at any address and under any name. The compiler honours that only in a typedef. */
#define VECTOR(T, lanes) T __attribute__((vector_size((lanes) * sizeof(T)), aligned(1), may_alias))

typedef VECTOR(double, DOUBLES) doubles;
typedef VECTOR(uint64_t, DOUBLES) longs;
typedef VECTOR(float, FLOATS) floats;
typedef VECTOR(uint32_t, FLOATS) ints;
typedef VECTOR(int32_t, FLOATS) signed_ints;
typedef VECTOR(uint32_t, DOUBLES) half_ints;
typedef VECTOR(uint8_t, DOUBLES) flags;

/* Rows become columns in blocks of eight rows by four columns, whatever the instruction set. */
typedef VECTOR(double, 4) four_doubles;
typedef VECTOR(float, 4) four_floats;
typedef VECTOR(float, 8) eight_floats;

INLINE doubles abs_doubles(doubles a)
{
    return (doubles)((longs)a & (uint64_t)INT64_MAX);
}

INLINE floats floats_of_signed(ints a)
{
    return __builtin_convertvector((signed_ints)a, floats);
}

/* Writes the numbers `first + lane` of the lanes whose bits are set, and returns how many; it may write all
 * lanes. */
INLINE int list_lanes(uint32_t chosen, int first, uint16_t *list)
{
    int count = 0;
    UNROLLED for (int lane = 0; lane < FLOATS; lane++)
    {
        list[count] = (uint16_t)(first + lane);
        count += (int)(chosen >> lane & 1);
    }
    return count;
}

/* What the names do not say:
 *
 * IN_REGISTER        keeps the compiler from loading a vector again for each use
 * min_..., max_...   give `b` where `a` is a NaN or equal to it
 * pick_...           give `yes` where a < b, else `no`
 * lanes_...          give a bit for each lane
 * list_not_positive  is list_lanes() for those that are not above 0
 * add_pair_products  takes each lane of `a` and `b` as two int16, and adds both products to `sums`
 * PAIR_PRODUCTS_PAY  is whether that is faster than two fma_floats()
 * load_narrow        gives eight integers of 1 or 2 bytes as floats
 * transpose_floats   turns eight rows of four into four columns of eight */
#ifdef __aarch64__
#include "backend/cpu/vector/neon.h"
#else
#include "backend/cpu/vector/x86.h"
#endif

#endif

/* The vectors of the instruction set being compiled for. Arithmetic uses the compiler's vector operators;
 * this file holds the few operations that have none. */
#ifndef JUML_BACKEND_CPU_VECTOR_SIMD_H
#define JUML_BACKEND_CPU_VECTOR_SIMD_H

#include <immintrin.h>
#include <stdint.h>

#ifdef __AVX512F__
#define VECTOR_BYTES 64
#define VECTOR_KERNELS juml_avx512_kernels
#define INTRINSIC(name) _mm512_##name
#else
#define VECTOR_BYTES 32
#define VECTOR_KERNELS juml_avx2_kernels
#define INTRINSIC(name) _mm256_##name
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
typedef VECTOR(uint32_t, DOUBLES) half_ints;
typedef VECTOR(uint8_t, DOUBLES) flags;

INLINE doubles all_doubles(double x)
{
    return INTRINSIC(set1_pd)(x);
}

INLINE floats all_floats(float x)
{
    return INTRINSIC(set1_ps)(x);
}

INLINE doubles fma_doubles(doubles a, doubles b, doubles c)
{
    return INTRINSIC(fmadd_pd)(a, b, c);
}

INLINE floats fma_floats(floats a, floats b, floats c)
{
    return INTRINSIC(fmadd_ps)(a, b, c);
}

/* Where `a` is a NaN, these four give `b`. */
INLINE doubles min_doubles(doubles a, doubles b)
{
    return INTRINSIC(min_pd)(a, b);
}

INLINE doubles max_doubles(doubles a, doubles b)
{
    return INTRINSIC(max_pd)(a, b);
}

INLINE floats min_floats(floats a, floats b)
{
    return INTRINSIC(min_ps)(a, b);
}

INLINE floats max_floats(floats a, floats b)
{
    return INTRINSIC(max_ps)(a, b);
}

INLINE doubles abs_doubles(doubles a)
{
    return (doubles)((longs)a & (uint64_t)INT64_MAX);
}

INLINE doubles sqrt_doubles(doubles a)
{
    return INTRINSIC(sqrt_pd)(a);
}

INLINE floats sqrt_floats(floats a)
{
    return INTRINSIC(sqrt_ps)(a);
}

/* pick_doubles() and pick_floats() give `yes` where a < b, else `no`. */
#ifdef __AVX512F__

INLINE doubles ceil_doubles(doubles a)
{
    return _mm512_ceil_pd(a);
}

INLINE doubles pick_doubles(doubles a, doubles b, doubles yes, doubles no)
{
    return _mm512_mask_blend_pd(_mm512_cmp_pd_mask(a, b, _CMP_LT_OQ), no, yes);
}

INLINE floats pick_floats(floats a, floats b, floats yes, floats no)
{
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), no, yes);
}

INLINE doubles doubles_of_floats(const void *at)
{
    return _mm512_cvtps_pd(_mm256_loadu_ps(at));
}

#else

INLINE doubles ceil_doubles(doubles a)
{
    return _mm256_ceil_pd(a);
}

INLINE doubles pick_doubles(doubles a, doubles b, doubles yes, doubles no)
{
    return _mm256_blendv_pd(no, yes, _mm256_cmp_pd(a, b, _CMP_LT_OQ));
}

INLINE floats pick_floats(floats a, floats b, floats yes, floats no)
{
    return _mm256_blendv_ps(no, yes, _mm256_cmp_ps(a, b, _CMP_LT_OQ));
}

INLINE doubles doubles_of_floats(const void *at)
{
    return _mm256_cvtps_pd(_mm_loadu_ps(at));
}

#endif

/* Four lanes, whatever the instruction set: the unit in which rows are turned into columns. */
typedef VECTOR(double, 4) four_doubles;
typedef VECTOR(float, 4) four_floats;
typedef VECTOR(float, 8) eight_floats;

INLINE four_doubles four_doubles_of_floats(const void *at)
{
    return _mm256_cvtps_pd(_mm_loadu_ps(at));
}

INLINE four_doubles fma_four_doubles(four_doubles a, four_doubles b, four_doubles c)
{
    return _mm256_fmadd_pd(a, b, c);
}

INLINE void transpose_doubles(four_doubles x[4])
{
    const four_doubles a = _mm256_unpacklo_pd(x[0], x[1]);
    const four_doubles b = _mm256_unpackhi_pd(x[0], x[1]);
    const four_doubles c = _mm256_unpacklo_pd(x[2], x[3]);
    const four_doubles d = _mm256_unpackhi_pd(x[2], x[3]);
    x[0] = _mm256_permute2f128_pd(a, c, 0x20);
    x[1] = _mm256_permute2f128_pd(b, d, 0x20);
    x[2] = _mm256_permute2f128_pd(a, c, 0x31);
    x[3] = _mm256_permute2f128_pd(b, d, 0x31);
}

/* From eight rows of four to four columns of eight. */
INLINE void transpose_floats(const four_floats rows[8], eight_floats columns[4])
{
    eight_floats x[4];
    UNROLLED for (int i = 0; i < 4; i++) x[i] = _mm256_set_m128(rows[i + 4], rows[i]);
    const eight_floats a = _mm256_unpacklo_ps(x[0], x[1]);
    const eight_floats b = _mm256_unpackhi_ps(x[0], x[1]);
    const eight_floats c = _mm256_unpacklo_ps(x[2], x[3]);
    const eight_floats d = _mm256_unpackhi_ps(x[2], x[3]);
    columns[0] = _mm256_shuffle_ps(a, c, 0x44);
    columns[1] = _mm256_shuffle_ps(a, c, 0xee);
    columns[2] = _mm256_shuffle_ps(b, d, 0x44);
    columns[3] = _mm256_shuffle_ps(b, d, 0xee);
}

#endif

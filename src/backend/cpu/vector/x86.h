/* The operations of simd.h in AVX2 and AVX-512. */
#ifndef JUML_BACKEND_CPU_VECTOR_X86_H
#define JUML_BACKEND_CPU_VECTOR_X86_H

#include <immintrin.h>

#ifdef __AVX512F__
#define INTRINSIC(name) _mm512_##name
#else
#define INTRINSIC(name) _mm256_##name
#endif

#define IN_REGISTER(vector) __asm__("" : "+v"(vector))

enum { PAIR_PRODUCTS_PAY = 1 };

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

INLINE doubles sqrt_doubles(doubles a)
{
    return INTRINSIC(sqrt_pd)(a);
}

INLINE floats sqrt_floats(floats a)
{
    return INTRINSIC(sqrt_ps)(a);
}

INLINE ints round_floats(floats a)
{
    return (ints)INTRINSIC(cvtps_epi32)(a);
}

#ifdef __AVX512F__

INLINE ints add_pair_products(ints sums, ints a, ints b)
{
    return (ints)_mm512_dpwssd_epi32((__m512i)sums, (__m512i)a, (__m512i)b);
}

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

INLINE uint32_t lanes_not_above(doubles a, doubles b)
{
    return _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ);
}

INLINE uint32_t lanes_below(floats a, floats b)
{
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
}

INLINE floats narrow_doubles(doubles low, doubles high)
{
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(low)), _mm512_cvtpd_ps(high), 1);
}

INLINE doubles doubles_of_floats(const void *at)
{
    return _mm512_cvtps_pd(_mm256_loadu_ps(at));
}

INLINE void widen_eight(eight_floats narrow, doubles wide[1])
{
    wide[0] = _mm512_cvtps_pd(narrow);
}

INLINE eight_floats narrow_eight(const doubles wide[1])
{
    return _mm512_cvtpd_ps(wide[0]);
}

INLINE void join_fours(four_doubles low, four_doubles high, doubles wide[1])
{
    wide[0] = _mm512_insertf64x4(_mm512_castpd256_pd512(low), high, 1);
}

INLINE int list_not_positive(floats x, int first, uint16_t *list)
{
    const __mmask16 chosen = _mm512_cmp_ps_mask(x, all_floats(0), _CMP_NGT_UQ);
    const ints numbers = (ints){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} + (uint32_t)first;
    _mm256_storeu_si256((__m256i *)list,
                        _mm512_cvtepi32_epi16(_mm512_maskz_compress_epi32(chosen, (__m512i)numbers)));
    return __builtin_popcount(chosen);
}

#else

INLINE ints add_pair_products(ints sums, ints a, ints b)
{
    return sums + (ints)_mm256_madd_epi16((__m256i)a, (__m256i)b);
}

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

INLINE uint32_t lanes_not_above(doubles a, doubles b)
{
    return (uint32_t)_mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_LE_OQ));
}

INLINE uint32_t lanes_below(floats a, floats b)
{
    return (uint32_t)_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_LT_OQ));
}

INLINE floats narrow_doubles(doubles low, doubles high)
{
    return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
}

INLINE doubles doubles_of_floats(const void *at)
{
    return _mm256_cvtps_pd(_mm_loadu_ps(at));
}

INLINE void widen_eight(eight_floats narrow, doubles wide[2])
{
    wide[0] = _mm256_cvtps_pd(_mm256_castps256_ps128(narrow));
    wide[1] = _mm256_cvtps_pd(_mm256_extractf128_ps(narrow, 1));
}

INLINE eight_floats narrow_eight(const doubles wide[2])
{
    return _mm256_set_m128(_mm256_cvtpd_ps(wide[1]), _mm256_cvtpd_ps(wide[0]));
}

INLINE void join_fours(four_doubles low, four_doubles high, doubles wide[2])
{
    wide[0] = low;
    wide[1] = high;
}

INLINE int list_not_positive(floats x, int first, uint16_t *list)
{
    return list_lanes((uint32_t)_mm256_movemask_ps(_mm256_cmp_ps(x, all_floats(0), _CMP_NGT_UQ)), first,
                      list);
}

#endif

/* The compiler's own conversion would go lane by lane. */
INLINE eight_floats load_narrow(size_t size, bool is_signed, const void *at)
{
    const __m128i x = size == 1 ? _mm_loadl_epi64(at) : _mm_loadu_si128(at);
    if (size == 1)
        return _mm256_cvtepi32_ps(is_signed ? _mm256_cvtepi8_epi32(x) : _mm256_cvtepu8_epi32(x));
    return _mm256_cvtepi32_ps(is_signed ? _mm256_cvtepi16_epi32(x) : _mm256_cvtepu16_epi32(x));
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

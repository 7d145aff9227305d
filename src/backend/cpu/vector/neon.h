/* The operations of simd.h in the NEON of 64-bit Arm. */
#ifndef JUML_BACKEND_CPU_VECTOR_NEON_H
#define JUML_BACKEND_CPU_VECTOR_NEON_H

#include <arm_neon.h>

#define IN_REGISTER(vector) __asm__("" : "+w"(vector))

enum { PAIR_PRODUCTS_PAY = 0 };

INLINE doubles all_doubles(double x)
{
    return vdupq_n_f64(x);
}

INLINE doubles fma_doubles(doubles a, doubles b, doubles c)
{
    return vfmaq_f64(c, a, b);
}

INLINE doubles sqrt_doubles(doubles a)
{
    return vsqrtq_f64(a);
}

INLINE doubles pick_doubles(doubles a, doubles b, doubles yes, doubles no)
{
    return vbslq_f64(vcltq_f64(a, b), yes, no);
}

/* NEON's own minimum and maximum treat NaNs and zeros in other ways. */
INLINE doubles min_doubles(doubles a, doubles b)
{
    return pick_doubles(a, b, a, b);
}

INLINE doubles max_doubles(doubles a, doubles b)
{
    return pick_doubles(b, a, a, b);
}

INLINE floats all_floats(float x)
{
    return vdupq_n_f32(x);
}

INLINE floats fma_floats(floats a, floats b, floats c)
{
    return vfmaq_f32(c, a, b);
}

INLINE floats sqrt_floats(floats a)
{
    return vsqrtq_f32(a);
}

INLINE floats pick_floats(floats a, floats b, floats yes, floats no)
{
    return vbslq_f32(vcltq_f32(a, b), yes, no);
}

INLINE floats min_floats(floats a, floats b)
{
    return pick_floats(a, b, a, b);
}

INLINE floats max_floats(floats a, floats b)
{
    return pick_floats(b, a, a, b);
}

INLINE doubles ceil_doubles(doubles a)
{
    return vrndpq_f64(a);
}

INLINE ints round_floats(floats a)
{
    return (ints)vcvtnq_s32_f32(a);
}

INLINE ints add_pair_products(ints sums, ints a, ints b)
{
    const int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    return sums + (ints)vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
}

INLINE uint32_t lanes_not_above(doubles a, doubles b)
{
    return (uint32_t)vaddvq_u64(vcleq_f64(a, b) & (uint64x2_t){1, 2});
}

INLINE uint32_t lanes_below(floats a, floats b)
{
    return vaddvq_u32(vcltq_f32(a, b) & (uint32x4_t){1, 2, 4, 8});
}

INLINE int list_not_positive(floats x, int first, uint16_t *list)
{
    return list_lanes(~lanes_below(all_floats(0), x), first, list);
}

INLINE floats narrow_doubles(doubles low, doubles high)
{
    return vcvt_high_f32_f64(vcvt_f32_f64(low), high);
}

INLINE doubles doubles_of_floats(const void *at)
{
    typedef VECTOR(float, 2) two_floats;
    return vcvt_f64_f32(*(const two_floats *)at);
}

/* The types of a block take two registers. */
typedef union block_line {
    eight_floats narrow;
    floats narrow_halves[2];
    four_doubles wide;
    doubles wide_halves[2];
} block_line;

INLINE void widen_eight(eight_floats narrow, doubles wide[4])
{
    const block_line line = {.narrow = narrow};
    UNROLLED for (int half = 0; half < 2; half++)
    {
        wide[2 * half] = vcvt_f64_f32(vget_low_f32(line.narrow_halves[half]));
        wide[2 * half + 1] = vcvt_high_f64_f32(line.narrow_halves[half]);
    }
}

INLINE eight_floats join_floats(floats low, floats high)
{
    return (block_line){.narrow_halves = {low, high}}.narrow;
}

INLINE eight_floats narrow_eight(const doubles wide[4])
{
    return join_floats(narrow_doubles(wide[0], wide[1]), narrow_doubles(wide[2], wide[3]));
}

INLINE void join_fours(four_doubles low, four_doubles high, doubles wide[4])
{
    UNROLLED for (int half = 0; half < 2; half++)
    {
        wide[half] = (block_line){.wide = low}.wide_halves[half];
        wide[2 + half] = (block_line){.wide = high}.wide_halves[half];
    }
}

INLINE eight_floats load_narrow(size_t size, bool is_signed, const void *at)
{
    if (size == 2 && !is_signed) {
        const uint16x8_t x = (uint16x8_t)vld1q_u8(at);
        return join_floats(vcvtq_f32_u32(vmovl_u16(vget_low_u16(x))), vcvtq_f32_u32(vmovl_high_u16(x)));
    }
    const int16x8_t x = size == 2   ? (int16x8_t)vld1q_u8(at)
                        : is_signed ? vmovl_s8(vld1_s8(at))
                                    : (int16x8_t)vmovl_u8(vld1_u8(at));
    return join_floats(vcvtq_f32_s32(vmovl_s16(vget_low_s16(x))), vcvtq_f32_s32(vmovl_high_s16(x)));
}

INLINE void transpose_doubles(four_doubles x[4])
{
    const four_doubles rows[4] = {x[0], x[1], x[2], x[3]};
    UNROLLED for (int c = 0; c < 4; c++) x[c] =
        (block_line){.wide_halves = {{rows[0][c], rows[1][c]}, {rows[2][c], rows[3][c]}}}.wide;
}

INLINE void transpose_floats(const four_floats rows[8], eight_floats columns[4])
{
    floats turned[2][4];
    UNROLLED for (int half = 0; half < 2; half++)
    {
        const four_floats *four = rows + 4 * half;
        const float32x4x2_t even = vzipq_f32(four[0], four[2]), odd = vzipq_f32(four[1], four[3]);
        UNROLLED for (int i = 0; i < 2; i++)
        {
            turned[half][2 * i] = vzip1q_f32(even.val[i], odd.val[i]);
            turned[half][2 * i + 1] = vzip2q_f32(even.val[i], odd.val[i]);
        }
    }
    UNROLLED for (int c = 0; c < 4; c++) columns[c] = join_floats(turned[0][c], turned[1][c]);
}

#endif

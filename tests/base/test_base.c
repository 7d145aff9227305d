#include "../scope.h"

#include "base/hash.h"
#include "base/limbs.h"
#include "base/names.h"
#include "base/spelling.h"

#include <float.h>

/* The answers that the authors of Philox publish for counters and keys of all zeros and all ones. */
JUML_TEST(random_bits_are_philox)
{
    assert_int_equal(juml_random_bits(0, 0, 0), 0xe169c58d6627e8d5);
    assert_int_equal(juml_random_bits(UINT64_MAX, UINT64_MAX, UINT64_MAX), 0x41c83b0e408f276d);
}

JUML_TEST(the_hash_is_fnv_1a)
{
    assert_int_equal(juml_hash_text(JUML_HASH_START, "a"), 0xaf63dc4c8601ec8c * JUML_HASH_PRIME);
}

JUML_TEST(spelt_numbers_read_back_the_same)
{
    assert_string_equal(juml_spell_real(0.1).text, "0.1");
    assert_string_equal(juml_spell_float(0.1F).text, "0.1");
    assert_string_equal(juml_spell_value(&(uint64_t){UINT64_MAX}, JUML_UINT64, 0).text,
                        "18446744073709551615");
    for (uint64_t i = 0; i < 2000; i++) {
        const double value = ldexp(juml_random_real(1, 0, i), (int)i - 1000);
        double read = 0;
        assert_true(juml_parse_real(juml_spell_real(value).text, &read) && read == value);
    }
}

JUML_TEST(types_promote_as_in_numpy)
{
    assert_int_equal(juml_type_promote(JUML_UINT8, JUML_INT8), JUML_INT16);
    assert_int_equal(juml_type_promote(JUML_UINT16, JUML_FLOAT32), JUML_FLOAT32);
    assert_int_equal(juml_type_promote(JUML_INT32, JUML_FLOAT32), JUML_FLOAT64);
    assert_int_equal(juml_type_promote(JUML_UINT32, JUML_INT8), JUML_INT64);
    assert_int_equal(juml_type_promote(JUML_UINT64, JUML_INT8), JUML_FLOAT64);
}

JUML_TEST(only_close_names_are_suggested)
{
    const char *const names[] = {"kmeans", "gnb", "max_iter"};
    assert_string_equal(juml_closest_name("K-Means", names, 3), "kmeans");
    assert_string_equal(juml_closest_name("gbn", names, 3), "gnb");
    assert_string_equal(juml_closest_name("max", names, 3), "max_iter");
    assert_null(juml_closest_name("forest", names, 3));
}

JUML_TEST(a_long_list_of_names_is_cut_short)
{
    juml_names names = {0};
    for (int64_t i = 999; i >= 0; i--)
        juml_assert_ok(juml_names_insert(&names, juml_spell_value(&(int64_t){i / 2}, JUML_INT64, 0).text));
    assert_int_equal(names.count, 500);
    assert_int_equal(juml_names_search(&names, "10"), 2);
    assert_non_null(strstr(juml_names_list(&names).text, " more"));
    juml_names_clear(&names);
}

JUML_TEST(absurd_allocations_fail_cleanly)
{
    assert_null(juml_allocate(INT64_MAX, 8));
    assert_null(juml_allocate(-1, 1));
    assert_non_null(strstr(juml_last_error(), "out of memory"));
}

/* Whatever the span, taking all rows but one away again leaves exactly that one. */
JUML_TEST(limbs_add_and_subtract_exactly)
{
    const juml_bits spans[] = {{0, 8}, {-60, 3}, {-1074, -1000}, {-900, 1024}, {900, 1024}};
    for (int s = 0; s < JUML_LENGTH(spans); s++) {
        juml_limbs limbs;
        juml_assert_ok(juml_limbs_create(1, 1, &spans[s], &(juml_bits){-53, 0}, false, &limbs));
        double rows[200];
        for (int i = 0; i < 200; i++) {
            const int digits = (int)juml_min(53, spans[s].high - spans[s].low);
            const int shift = (int)(juml_random_bits(s, 1, i) % (spans[s].high - spans[s].low - digits + 1));
            rows[i] = ldexp((double)(juml_random_bits(s, 2, i) >> (64 - digits)), spans[s].low + shift) *
                      (i % 2 ? -1 : 1);
            juml_limbs_add_row(&limbs, 0, &rows[i], NULL, i ? juml_random_real(s, 3, i) : 0.5, 1);
        }
        for (int i = 1; i < 200; i++)
            juml_limbs_add_row(&limbs, 0, &rows[i], NULL, juml_random_real(s, 3, i), -1);
        juml_limbs_carry(&limbs);
        assert_true(juml_limbs_weight(&limbs, 0) == 0.5);
        assert_true(2 * juml_limbs_sum(&limbs, 0, 0) == rows[0]);
        juml_limbs_destroy(&limbs);
    }
}

#include "files.h"

static void check_against_libc(char *text)
{
    juml_number number;
    assert_true(juml_form_in(juml_number_read(text, &number), JUML_NUMBERS));
    const double expected = strtod(text, NULL);
    if (number.real != expected || !signbit(number.real) != !signbit(expected))
        fail_msg("%s reads as %a, not %a", text, number.real, expected);
}

JUML_TEST(random_decimals_are_correctly_rounded)
{
    uint64_t seed = (uint64_t)context->comm.rank;
    for (int i = 0; i < 30000; i++) {
        char text[64];
        const int digits = 1 + (int)(draw(&seed) % 24);
        const int point = (int)(draw(&seed) % (unsigned)(digits + 1));
        for (int place = 0; place <= digits; place++)
            text[place] = (char)(place == point ? '.' : '0' + draw(&seed) % 10);
        (void)snprintf(text + digits + 1, 16, "e%d", (int)(draw(&seed) % 71) - 35);
        check_against_libc(text);
    }
}

JUML_TEST(ties_and_their_neighbours_are_correctly_rounded)
{
    uint64_t seed = (uint64_t)context->comm.rank;
    for (int i = 0; i < 10000; i++) {
        /* An odd number of 54 bits lies half-way between two doubles, and so does a quarter of it. */
        const unsigned long long tie = draw(&seed) >> 10 | UINT64_C(1) << 53 | 1;
        char text[64];
        (void)snprintf(text, sizeof text, "%llue-2", tie * 25 + (unsigned)(i % 3) - 1);
        check_against_libc(text);
    }
}

JUML_TEST(extremes_are_correctly_rounded)
{
    char texts[][48] = {"-0",
                        "-0.0",
                        "0e999999999999999999999",
                        "4.9e-324",
                        "2.4e-324",
                        "1e999",
                        "-1e999",
                        "1.7976931348623157e308",
                        "9007199254740993",
                        "1e23",
                        "0e-25",
                        "+.5",
                        "0.00000000000000000000000123",
                        "18446744073709551616",
                        "-inf"};
    for (int i = 0; i < JUML_LENGTH(texts); i++)
        check_against_libc(texts[i]);
}

JUML_TEST(cells_have_their_forms)
{
    struct {
        char text[40];
        juml_form form;
        double value;
    } cells[] = {
        {"", JUML_FORM_EMPTY, NAN},
        {"n/a", JUML_FORM_MISSING, NAN},
        {"-nan", JUML_FORM_MISSING, NAN},
        {"NULL", JUML_FORM_MISSING, NAN},
        {" 007 ", JUML_FORM_NATURAL, 7},
        {"9223372036854775807", JUML_FORM_NATURAL, 0x1p63},
        {"-9223372036854775808", JUML_FORM_NEGATIVE, -0x1p63},
        {"-9223372036854775809", JUML_FORM_REAL, -0x1p63},
        {"18446744073709551615", JUML_FORM_UNSIGNED, 0x1p64},
        {"18446744073709551616", JUML_FORM_REAL, 0x1p64},
        {"1.5D+03", JUML_FORM_POINT, 1500},
        {"0.125", JUML_FORM_POINT, 0.125},
        {"1.125", JUML_FORM_POINT_OR_THOUSANDS, 1.125},
        {"-2,5e-300", JUML_FORM_COMMA, -2.5e-300},
        {"1,125", JUML_FORM_COMMA_OR_THOUSANDS, 1.125},
        {"1,234,567.5", JUML_FORM_DECORATED, NAN},
        {"\u22122.5", JUML_FORM_DECORATED, NAN},
        {"(2.5)", JUML_FORM_DECORATED, NAN},
        {"2.5-", JUML_FORM_DECORATED, NAN},
        {"2024-01-02", JUML_FORM_WORD, NAN},
        {"01.02.2024", JUML_FORM_WORD, NAN},
        {"0x1f", JUML_FORM_WORD, NAN},
        {"1e", JUML_FORM_WORD, NAN},
        {".", JUML_FORM_WORD, NAN},
        {"Na", JUML_FORM_WORD, NAN},
    };
    for (int i = 0; i < JUML_LENGTH(cells); i++) {
        juml_number number;
        if (juml_number_read(cells[i].text, &number) != cells[i].form)
            fail_msg("'%s' has another form", cells[i].text);
        assert_true(isnan(cells[i].value) ? isnan(number.real) : number.real == cells[i].value);
    }
}

#include "formats/table/numbers.h"

#include "base/integers.h"
#include "base/text.h"
#include "formats/table/lines.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { EXACT_DIGITS = 19, EXACT_POWER = 22, LARGEST_POWER = 27, HUGE_EXPONENT = 1 << 27 };

__extension__ typedef unsigned __int128 uint128;

/* The parts of a number without its sign. */
typedef struct numeral {
    char *start, *mark, *letter; /* the decimal mark and the exponent's letter, or NULL */
    uint64_t digits;             /* all of them, as an integer that may have wrapped */
    int64_t whole, decimals, exponent;
} numeral;

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static int64_t scan_digits(char **text, uint64_t *digits)
{
    char *start = *text;
    char *at = start;
    uint64_t value = *digits;
    for (; is_digit(*at); at++)
        value = value * 10 + (uint64_t)(*at - '0');
    *digits = value;
    *text = at;
    return at - start;
}

/* Fortran writes 1.5D+03. */
static char *scan_exponent(char *text, numeral *parts)
{
    if (*text != 'e' && *text != 'E' && *text != 'D')
        return text;
    const bool has_sign = text[1] == '+' || text[1] == '-';
    char *at = text + 1 + has_sign;
    if (!is_digit(*at) || (*text == 'D' && !has_sign))
        return text;
    int64_t exponent = 0;
    for (; is_digit(*at); at++)
        exponent = juml_min(exponent * 10 + (*at - '0'), HUGE_EXPONENT);
    parts->letter = text;
    parts->exponent = text[1] == '-' ? -exponent : exponent;
    return at;
}

static bool scan(char *text, numeral *parts)
{
    *parts = (numeral){.start = text};
    parts->whole = scan_digits(&text, &parts->digits);
    if (*text == '.' || (*text == ',' && is_digit(text[1]))) {
        parts->mark = text++;
        parts->decimals = scan_digits(&text, &parts->digits);
    }
    text = scan_exponent(text, parts);
    while (juml_is_space(*text))
        text++;
    return *text == '\0' && parts->whole + parts->decimals > 0;
}

static bool has_wrapped(const numeral *parts)
{
    int64_t count = parts->whole + parts->decimals;
    for (const char *at = parts->start; count > EXACT_DIGITS && (*at == '0' || at == parts->mark); at++)
        count -= *at == '0';
    return count > EXACT_DIGITS;
}

static double convert_with_libc(const numeral *parts)
{
    char spare = 0;
    char *mark = parts->mark ? parts->mark : &spare;
    char *letter = parts->letter ? parts->letter : &spare;
    const char old_mark = *mark;
    const char old_letter = *letter;
    *mark = '.';
    *letter = 'e';
    const double value = juml_read_real(parts->start, NULL);
    *mark = old_mark;
    *letter = old_letter;
    return value;
}

static double power_of_two(int64_t exponent)
{
    const uint64_t bits = (uint64_t)(1023 + exponent) << 52;
    double power = 0;
    memcpy(&power, &bits, sizeof power);
    return power;
}

/* digits * 10^power is digits * 5^power * 2^power. The product is exact, and the quotient has spare bits, of
 * which the last stands for the remainder. So the conversion to double is the only rounding. */
static double convert_wide(uint64_t digits, int64_t power)
{
    uint64_t fives = 1;
    for (uint64_t square = 5, left = (uint64_t)llabs(power); left > 0; square *= square, left /= 2)
        fives *= left % 2 ? square : 1;
    if (power >= 0)
        return (double)((uint128)digits * fives) * power_of_two(power);
    const int shift = 62 + __builtin_clzll(digits) - __builtin_clzll(fives);
    const uint128 dividend = (uint128)digits << shift;
    const int64_t quotient = (int64_t)(dividend / fives);
    return (double)(quotient | ((uint128)quotient * fives != dividend)) * power_of_two(power - shift);
}

static double convert(const numeral *parts)
{
    static const double tens[EXACT_POWER + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                 1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    const int64_t power = parts->exponent - parts->decimals;
    if (has_wrapped(parts) || llabs(power) > LARGEST_POWER)
        return convert_with_libc(parts);
    if (parts->digits >> 53 == 0 && llabs(power) <= EXACT_POWER) /* both are exact */
        return power < 0 ? (double)parts->digits / tens[-power] : (double)parts->digits * tens[power];
    return parts->digits ? convert_wide(parts->digits, power) : 0;
}

static bool passes_64_bits(const numeral *parts)
{
    if (!has_wrapped(parts))
        return false;
    errno = 0;
    return strtoull(parts->start, NULL, 10) == UINT64_MAX && errno == ERANGE;
}

static juml_form form_of_number(const numeral *parts, bool negative)
{
    if (parts->mark) {
        const bool grouped = parts->decimals == 3 && parts->whole <= 3 && !parts->letter &&
                             is_digit(*parts->start) && *parts->start != '0';
        if (*parts->mark == '.')
            return grouped ? JUML_FORM_POINT_OR_THOUSANDS : JUML_FORM_POINT;
        return grouped ? JUML_FORM_COMMA_OR_THOUSANDS : JUML_FORM_COMMA;
    }
    if (parts->letter || passes_64_bits(parts))
        return JUML_FORM_REAL;
    if (negative && parts->digits > 0)
        return parts->digits - 1 <= INT64_MAX ? JUML_FORM_NEGATIVE : JUML_FORM_REAL;
    return parts->digits <= INT64_MAX ? JUML_FORM_NATURAL : JUML_FORM_UNSIGNED;
}

static bool spells(const char *text, const char *word)
{
    const size_t length = strlen(word);
    return (*text | 0x20) == (*word | 0x20) && strncasecmp(text, word, length) == 0 &&
           text[length + strspn(text + length, " \t")] == '\0';
}

/* The length of the punctuation or currency sign that `text` starts with. */
static size_t ornament_at(const char *text)
{
    static const char *const wide[] = {"\u00a0", "\u202f", "\u2009", "\u2212", "\u2019", "\u20ac", "\u00a3"};
    for (int i = 0; (*text & 0x80) && i < JUML_LENGTH(wide); i++)
        if (strncmp(text, wide[i], strlen(wide[i])) == 0)
            return strlen(wide[i]);
    return strchr(" .,'()%$<>+-", *text) != NULL;
}

/* Dates and telephone numbers are not: they have inner dashes, or inner groups of other than three digits. */
static bool is_decorated(const char *text)
{
    int64_t groups = 0;
    size_t last_group = 0;
    for (size_t step = 0; *text; text += step) {
        if (is_digit(*text)) {
            if (++groups > 2 && last_group != 3)
                return false;
            step = last_group = strspn(text, "0123456789");
        } else if ((step = ornament_at(text)) == 0 || (*text == '-' && groups > 0 && text[1])) {
            return false;
        }
    }
    return groups > 0;
}

static juml_form form_of_other(const char *cell)
{
    static const char *const missing[] = {"na", "nan", "-nan", "n/a", "#n/a", "<na>", "null"};
    if (*cell == '\0')
        return JUML_FORM_EMPTY;
    if (strcmp(cell, "Na") == 0) /* sodium */
        return JUML_FORM_WORD;
    for (int i = 0; i < JUML_LENGTH(missing); i++)
        if (spells(cell, missing[i]))
            return JUML_FORM_MISSING;
    return *cell != '\'' && is_decorated(cell) ? JUML_FORM_DECORATED : JUML_FORM_WORD;
}

juml_form juml_number_read(char *cell, juml_number *number)
{
    while (juml_is_space(*cell))
        cell++;
    const bool negative = *cell == '-';
    const double sign = 1 - 2 * negative;
    char *unsigned_part = cell + (negative | (*cell == '+'));
    numeral parts;
    if (scan(unsigned_part, &parts)) {
        *number = (juml_number){sign * convert(&parts), negative ? 0 - parts.digits : parts.digits};
        return form_of_number(&parts, negative);
    }
    const bool infinite = spells(unsigned_part, "inf") || spells(unsigned_part, "infinity");
    *number = (juml_number){infinite ? sign * (double)INFINITY : (double)NAN, 0};
    return infinite ? JUML_FORM_REAL : form_of_other(cell);
}

int64_t juml_tally_count(const juml_tally *tally, int forms)
{
    int64_t count = 0;
    for (int form = 0; form < JUML_FORM_COUNT; form++)
        count += juml_form_in((juml_form)form, forms) ? tally->cells[form] : 0;
    return count;
}

bool juml_tally_is_numeric(const juml_tally *tally)
{
    return juml_tally_count(tally, JUML_NUMERALS) >= juml_max(1, tally->cells[JUML_FORM_WORD]);
}

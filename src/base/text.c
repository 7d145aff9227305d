#include "base/text.h"

#include "base/integers.h"
#include "base/memory.h"

#include <errno.h>
#include <float.h>
#include <locale.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static locale_t the_c_locale;

static void open_c_locale(void)
{
    the_c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0); /* static in glibc: this cannot fail */
}

/* The application may have chosen a locale with a decimal comma. */
static locale_t c_locale(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_c_locale);
    return the_c_locale;
}

static juml_spelling spell(double value, bool single)
{
    juml_spelling spelling;
    locale_t previous = uselocale(c_locale());
    for (int digits = single ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        (void)snprintf(spelling.text, sizeof spelling.text, "%.*g", digits, value);
        const double read = strtod(spelling.text, NULL);
        if ((single ? (double)(float)read : read) == value)
            break;
    }
    uselocale(previous);
    return spelling;
}

juml_spelling juml_spell_real(double value)
{
    return spell(value, false);
}

juml_spelling juml_spell_float(float value)
{
    return spell(value, true);
}

juml_spelling juml_spell_bytes(double bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    int unit = 0;
    for (; bytes >= 1024 && unit + 1 < JUML_LENGTH(units); unit++)
        bytes /= 1024;
    juml_spelling spelling;
    (void)snprintf(spelling.text, sizeof spelling.text, "%.*g %s", bytes < 999 ? 3 : 4, bytes, units[unit]);
    return spelling;
}

double juml_read_real(const char *text, char **end)
{
    return strtod_l(text, end, c_locale());
}

static bool took_all(const char *text, const char *end)
{
    return end != text && end[strspn(end, " \t")] == '\0';
}

bool juml_parse_real(const char *text, double *value)
{
    char *end = NULL;
    *value = juml_read_real(text, &end);
    return took_all(text, end);
}

bool juml_parse_integer(const char *text, int64_t *value)
{
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return errno == 0 && took_all(text, end);
}

juml_status juml_format(char **text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int64_t size = (int64_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    char *formatted = NULL;
    JUML_TRY(JUML_NEW(formatted, size));
    va_start(arguments, format);
    (void)vsnprintf(formatted, (size_t)size, format, arguments);
    va_end(arguments);
    free(*text);
    *text = formatted;
    return JUML_OK;
}

/* Times that count from different origins or in different units, such as "days since 2020-01-01". */
#include "formats/netcdf/entry.h"

#include "base/integers.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef enum calendar { STANDARD, GREGORIAN, JULIAN, DAYS_365, DAYS_366, DAYS_360, UNKNOWN } calendar;

typedef struct time_scale {
    calendar kind;
    double unit;        /* in seconds */
    double day, second; /* of the origin */
} time_scale;

static calendar calendar_of(const juml_netcdf_variable *variable)
{
    static const char *const names[] = {"standard,gregorian", "proleptic_gregorian", "julian",
                                        "noleap,365_day",     "all_leap,366_day",    "360_day"};
    const juml_netcdf_text name = juml_netcdf_attribute(variable, "calendar");
    int kind = STANDARD;
    while (*name.text && kind < UNKNOWN && !juml_is_listed(names[kind], name.text))
        kind++;
    return (calendar)kind;
}

/* The calendars of real days count from the same one. Their years start in March here. */
static double day_number(calendar kind, long year, long month, long day)
{
    const long from_march = (month + 9) % 12, years = year + 4800 - (month < 3);
    const long in_year = (153 * from_march + 2) / 5 + day;
    if (kind == STANDARD)
        kind = year * 10000 + month * 100 + day < 15821015 ? JULIAN : GREGORIAN;
    const long leaps = kind == GREGORIAN  ? years / 4 - years / 100 + years / 400 + 38
                       : kind == JULIAN   ? years / 4
                       : kind == DAYS_366 ? years
                                          : 0;
    return (double)(kind == DAYS_360 ? 360 * year + 30 * month + day : 365 * years + leaps + in_year);
}

/* 0 for months and years, which have no fixed length. */
static double seconds_in(const char *unit)
{
    static const struct {
        const char *names;
        double seconds;
    } units[] = {{"days,day,d", 86400},       {"hours,hour,hr,h", 3600}, {"minutes,minute,min", 60},
                 {"seconds,second,sec,s", 1}, {"milliseconds", 1e-3},    {"microseconds", 1e-6},
                 {"nanoseconds", 1e-9}};
    for (int i = 0; i < JUML_LENGTH(units); i++)
        if (juml_is_listed(units[i].names, unit))
            return units[i].seconds;
    return 0;
}

/* Takes a number after one of `marks`, if there is one. */
static long take_field(char **text, const char *marks, long otherwise)
{
    if (!**text || !strchr(marks, **text) || !isdigit((unsigned char)(*text)[1]))
        return otherwise;
    return juml_min(strtol(*text + 1, text, 10), 99999);
}

/* False for what it does not understand, such as a time zone. */
static bool read_scale(const juml_netcdf_variable *variable, time_scale *scale)
{
    juml_netcdf_text units = juml_netcdf_attribute(variable, "units");
    char *rest = strstr(units.text, " since ");
    if (!rest)
        return false;
    *rest = '\0';
    rest += strlen(" since");
    const long year = take_field(&rest, " ", -1), month = take_field(&rest, "-", 1);
    const long day = take_field(&rest, "-", 1), hour = take_field(&rest, " T", 0);
    const long minute = take_field(&rest, ":", 0);
    const double second = *rest == ':' ? juml_read_real(rest + 1, &rest) : 0;
    const calendar kind = calendar_of(variable);
    *scale = (time_scale){kind <= JULIAN ? STANDARD : kind, seconds_in(units.text),
                          day_number(kind, year, month, day), (double)(3600 * hour + 60 * minute) + second};
    return kind != UNKNOWN && scale->unit > 0 && year >= 0 && month >= 1 && month <= 12 &&
           (strspn(rest, " Z+-:0") == strlen(rest) || strcmp(rest, " UTC") == 0);
}

bool juml_netcdf_is_time(const juml_netcdf_variable *variable)
{
    return strstr(juml_netcdf_attribute(variable, "units").text, " since ") != NULL;
}

static bool have_alike(const juml_netcdf_variable *a, const juml_netcdf_variable *b, const char *attribute)
{
    return strcmp(juml_netcdf_attribute(a, attribute).text, juml_netcdf_attribute(b, attribute).text) == 0;
}

bool juml_netcdf_relate(const juml_netcdf_variable *from, const juml_netcdf_variable *to,
                        juml_netcdf_conversion *conversion)
{
    time_scale a, b;
    *conversion = (juml_netcdf_conversion){1, 0, 1};
    if (have_alike(from, to, "units") && have_alike(from, to, "calendar"))
        return true;
    if (!read_scale(from, &a) || !read_scale(to, &b) || a.kind != b.kind)
        return false;
    const double shift = (a.day - b.day) * 86400 + (a.second - b.second);
    *conversion = a.unit == b.unit ? (juml_netcdf_conversion){1, shift / b.unit, 1}
                                   : (juml_netcdf_conversion){a.unit, shift, b.unit};
    return true;
}

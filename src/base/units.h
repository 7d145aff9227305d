/* Sizes as people write them. The command line uses this too. */
#ifndef JUML_BASE_UNITS_H
#define JUML_BASE_UNITS_H

#include <ctype.h>
#include <math.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

/* The bytes in `number` of `unit`, or 0 if that is no size. 2G, 2GB and 2GiB are all 2^31 bytes, as they are
 * to a batch system. */
static inline int64_t juml_bytes_in(double number, const char *unit)
{
    static const char prefixes[] = "KMGT";
    const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    if (prefix) {
        number = ldexp(number, 10 * (int)(prefix - prefixes + 1));
        unit += strcasecmp(unit + 1, "iB") == 0 ? 2 : 1;
    }
    return (!*unit || strcasecmp(unit, "B") == 0) && number >= 1 && number < 0x1p63 ? (int64_t)number : 0;
}

#endif

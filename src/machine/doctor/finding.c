#include "machine/doctor/probe.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void add(probe *self, juml_fact fact)
{
    if (self->fact_count < PROBE_MOST_FACTS)
        self->facts[self->fact_count++] = fact;
}

void juml_probe_number(probe *self, const char *name, juml_fact_type type, double number)
{
    add(self, isnan(number) ? (juml_fact){.name = name}
                            : (juml_fact){.name = name, .type = type, .number = number});
}

void juml_probe_word(probe *self, const char *name, const char *word)
{
    add(self, (juml_fact){.name = name, .type = word ? JUML_FACT_WORD : JUML_FACT_UNKNOWN, .word = word});
}

void juml_probe_say(probe *self, const char *format, ...)
{
    const size_t used = strlen(self->meaning);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(self->meaning + used, sizeof self->meaning - used, format, arguments);
    va_end(arguments);
}

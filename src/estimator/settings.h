/* Values for an algorithm's parameters. Text is their one form: every setter spells its value and parses
 * that. */
#ifndef JUML_ESTIMATOR_SETTINGS_H
#define JUML_ESTIMATOR_SETTINGS_H

#include <juml/extension.h>

typedef struct juml_setting {
    const juml_parameter *parameter;
    juml_value value;
    char *text; /* the one spelling of the value, which parses back to the same bits */
    bool is_preset;
} juml_setting;

static inline bool juml_setting_gives_rows(const juml_setting *setting)
{
    return setting->parameter->type == JUML_PARAMETER_ROWS && setting->value.word == JUML_NO_WORD;
}

/* In the order of juml_algorithm_parameter(). Zeroed, and after any failure, it is fit to clear. */
typedef struct juml_settings {
    const juml_algorithm *algorithm;
    juml_setting *items;
    int count;
} juml_settings;

juml_status juml_settings_preset(const juml_algorithm *algorithm, juml_settings *settings);
void juml_settings_clear(juml_settings *settings);

/* NULL for an unknown name. */
juml_setting *juml_settings_find(const juml_settings *settings, const char *name);

/* Fails with JUML_ERROR_ARGUMENT, and changes nothing, for an unknown name or a value that does not suit. */
juml_status juml_settings_set(juml_settings *settings, const char *name, const char *text);

/* Both are of one algorithm. */
juml_status juml_settings_assign(juml_settings *to, const juml_settings *from);

/* The text of a list or of rows. The caller frees it. */
juml_status juml_spell_numbers(const double *numbers, int64_t rows, int64_t columns, char **text);

/* Of the values that are not the preset ones. */
uint64_t juml_settings_hash(uint64_t hash, const juml_settings *settings);

#endif

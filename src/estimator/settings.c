#include "estimator/settings.h"

#include "base/hash.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/names.h"
#include "base/types.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>

static void clear_setting(juml_setting *setting)
{
    free(setting->value.numbers);
    free(setting->text);
}

/* --- Parsing --- */

static juml_status refuse(const juml_parameter *parameter, const juml_names *words, const char *text)
{
    static const char *const kinds[] = {[JUML_PARAMETER_INT] = "a whole number",
                                        [JUML_PARAMETER_REAL] = "a number",
                                        [JUML_PARAMETER_LIST] = "a list of numbers",
                                        [JUML_PARAMETER_ROWS] = "equally long rows of numbers"};
    if (parameter->type == JUML_PARAMETER_SWITCH)
        return juml_fail(JUML_ERROR_ARGUMENT, "%s cannot be '%.80s'; it is true or false", parameter->name,
                         text);
    if (parameter->type == JUML_PARAMETER_WORD)
        return juml_fail(JUML_ERROR_ARGUMENT, "%s cannot be '%.80s'; %s", parameter->name, text,
                         juml_names_suggest(words, text).text);
    char range[96] = "";
    if (isfinite(parameter->minimum))
        (void)snprintf(range, sizeof range, isfinite(parameter->maximum) ? " from %s to %s" : " from %s up",
                       juml_spell_real(parameter->minimum).text, juml_spell_real(parameter->maximum).text);
    return juml_fail(JUML_ERROR_ARGUMENT, "%s cannot be '%.80s'; it is %s%s%s%s", parameter->name, text,
                     kinds[parameter->type], range, words->count ? ", or a word; " : "",
                     words->count ? juml_names_suggest(words, text).text : "");
}

static bool within(const juml_parameter *parameter, double number)
{
    return isfinite(number) && number >= parameter->minimum && number <= parameter->maximum;
}

/* `value->numbers` has room for as many numbers as the text can hold. */
static bool parse_numbers(const juml_parameter *parameter, const char *text, juml_value *value)
{
    for (int64_t count = 0;; text++) {
        char *end = NULL;
        value->numbers[count] = juml_read_real(text, &end);
        if (end == text || !within(parameter, value->numbers[count++]))
            return false;
        text = end + strspn(end, " ");
        if (*text == ',')
            continue;
        value->columns = value->rows++ ? value->columns : count;
        if (count != value->rows * value->columns)
            return false;
        if (*text != ';' || parameter->type != JUML_PARAMETER_ROWS)
            return *text == '\0';
    }
}

juml_status juml_spell_numbers(const double *numbers, int64_t rows, int64_t columns, char **text)
{
    JUML_TRY(JUML_NEW(*text, rows * columns * (int64_t)sizeof(juml_spelling) + 1));
    char *end = *text;
    for (int64_t i = 0; i < rows * columns; i++)
        end = stpcpy(stpcpy(end, i == 0 ? "" : i % columns ? "," : ";"), juml_spell_real(numbers[i]).text);
    return JUML_OK;
}

static bool parse_switch(const char *text, int64_t *value)
{
    static const char *const spellings[] = {"false", "true", "no", "yes", "0", "1"};
    for (int i = 0; i < JUML_LENGTH(spellings); i++)
        if (strcasecmp(text, spellings[i]) == 0) {
            *value = i % 2;
            return true;
        }
    return false;
}

/* Python's users write None. */
static int find_word(const juml_names *words, const char *text)
{
    for (int i = 0; i < words->count; i++)
        if (strcasecmp(words->items[i], text) == 0)
            return i;
    return JUML_NO_WORD;
}

static juml_status parse(const juml_names *words, const char *text, juml_setting *setting)
{
    const juml_parameter *parameter = setting->parameter;
    juml_value *value = &setting->value;
    value->word = find_word(words, text);
    if (value->word != JUML_NO_WORD)
        return juml_format(&setting->text, "%s", words->items[value->word]);
    if (parameter->type == JUML_PARAMETER_SWITCH && parse_switch(text, &value->integer))
        return juml_format(&setting->text, "%s", value->integer ? "true" : "false");
    if (parameter->type == JUML_PARAMETER_INT && juml_parse_integer(text, &value->integer) &&
        within(parameter, (double)value->integer))
        return juml_format(&setting->text, "%s", juml_spell_value(&value->integer, JUML_INT64, 0).text);
    if (parameter->type == JUML_PARAMETER_REAL && juml_parse_real(text, &value->real) &&
        within(parameter, value->real))
        return juml_format(&setting->text, "%s", juml_spell_real(value->real).text);
    if (parameter->type == JUML_PARAMETER_LIST || parameter->type == JUML_PARAMETER_ROWS) {
        JUML_TRY(JUML_NEW(value->numbers, (int64_t)strlen(text) / 2 + 1));
        if (parse_numbers(parameter, text, value))
            return juml_spell_numbers(value->numbers, value->rows, value->columns, &setting->text);
    }
    return refuse(parameter, words, text);
}

/* The caller clears the setting, also after a failure. */
static juml_status make_setting(const juml_parameter *parameter, const char *text, juml_setting *setting)
{
    *setting = (juml_setting){.parameter = parameter};
    juml_names words = {0};
    juml_status status = parameter->words ? juml_names_split(&words, parameter->words, '|') : JUML_OK;
    if (status == JUML_OK)
        status = parse(&words, text, setting);
    juml_names_clear(&words);
    return status;
}

/* --- The set of them --- */

juml_status juml_settings_preset(const juml_algorithm *algorithm, juml_settings *settings)
{
    int count = 0;
    while (juml_algorithm_parameter(algorithm, count))
        count++;
    *settings = (juml_settings){.algorithm = algorithm};
    JUML_TRY(JUML_NEW(settings->items, count));
    settings->count = count;
    for (int i = 0; i < count; i++) {
        const juml_parameter *parameter = juml_algorithm_parameter(algorithm, i);
        if (!parameter->preset || !parameter->help || (unsigned)parameter->type > JUML_PARAMETER_SWITCH)
            return juml_fail(JUML_ERROR_ARGUMENT, "the parameter %s needs a type, a preset and help",
                             parameter->name);
        JUML_TRY(make_setting(parameter, parameter->preset, &settings->items[i]));
        settings->items[i].is_preset = true;
    }
    return JUML_OK;
}

void juml_settings_clear(juml_settings *settings)
{
    for (int i = 0; i < settings->count; i++)
        clear_setting(&settings->items[i]);
    free(settings->items);
    *settings = (juml_settings){0};
}

juml_setting *juml_settings_find(const juml_settings *settings, const char *name)
{
    for (int i = 0; i < settings->count; i++)
        if (strcmp(settings->items[i].parameter->name, name) == 0)
            return &settings->items[i];
    return NULL;
}

static juml_status unknown_parameter(const juml_settings *settings, const char *name)
{
    juml_names names = {0};
    juml_status status = JUML_OK;
    for (int i = 0; i < settings->count && status == JUML_OK; i++)
        status = juml_names_add(&names, settings->items[i].parameter->name);
    if (status == JUML_OK)
        status = juml_fail(JUML_ERROR_ARGUMENT, "%s has no parameter '%s'; %s", settings->algorithm->name,
                           name, juml_names_suggest(&names, name).text);
    juml_names_clear(&names);
    return status;
}

juml_status juml_settings_set(juml_settings *settings, const char *name, const char *text)
{
    juml_setting *setting = juml_settings_find(settings, name);
    if (!setting)
        return unknown_parameter(settings, name);
    juml_setting given = {0};
    juml_setting preset = {0};
    juml_status status = make_setting(setting->parameter, text, &given);
    if (status == JUML_OK)
        status = make_setting(setting->parameter, setting->parameter->preset, &preset);
    if (status == JUML_OK)
        given.is_preset = strcmp(given.text, preset.text) == 0;
    clear_setting(&preset);
    clear_setting(status == JUML_OK ? setting : &given);
    if (status == JUML_OK)
        *setting = given;
    return status;
}

juml_status juml_settings_assign(juml_settings *to, const juml_settings *from)
{
    for (int i = 0; i < from->count; i++) {
        const juml_setting *original = &from->items[i];
        const juml_value *value = &original->value;
        juml_setting *copy = &to->items[i];
        if (strcmp(copy->text, original->text) == 0)
            continue;
        clear_setting(copy);
        *copy = *original;
        copy->text = NULL;
        copy->value.numbers = NULL;
        JUML_TRY(juml_format(&copy->text, "%s", original->text));
        JUML_TRY(JUML_COPY(copy->value.numbers, value->numbers, value->rows * value->columns));
    }
    return JUML_OK;
}

uint64_t juml_settings_hash(uint64_t hash, const juml_settings *settings)
{
    for (int i = 0; i < settings->count; i++)
        if (!settings->items[i].is_preset)
            hash = juml_hash_text(juml_hash_text(hash, settings->items[i].parameter->name),
                                  settings->items[i].text);
    return hash;
}

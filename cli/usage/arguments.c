#include "usage/arguments.h"

#include "pool.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

/* A flag as it was typed: "--tol 0", "--tol=0" or "-k3". */
typedef struct typed_flag {
    flag_name name;
    const char *attached; /* NULL unless the value is in the same word */
    char *const **rest;   /* the words that follow */
} typed_flag;

const char *argument(const arguments *parsed, flag_id id)
{
    return parsed->values[id].count ? parsed->values[id].items[0] : NULL;
}

static bool is(const char *word, const char *other)
{
    return other && strcmp(word, other) == 0;
}

static const juml_parameter *parameter_at(const arguments *parsed, int index)
{
    return parsed->algorithm ? juml_algorithm_parameter(parsed->algorithm, index) : NULL;
}

/* --- Flags --- */

static typed_flag split_flag(const char *word, char *const **rest)
{
    const bool is_short = word[1] != '-' && strchr("=0123456789", word[2]);
    const size_t length = is_short ? 2 : strcspn(word, "=");
    typed_flag typed = {.attached = word[length] ? word + length + (word[length] == '=') : NULL,
                        .rest = rest};
    (void)snprintf(typed.name.text, sizeof typed.name.text, "%.*s", (int)length, word);
    return typed;
}

static juml_status take_value(const typed_flag *typed, bool is_second, const char **value)
{
    if (is_second)
        return juml_fail(JUML_ERROR_ARGUMENT, "%s is given twice", typed->name.text);
    *value = typed->attached;
    if (!*value && **typed->rest && strncmp(**typed->rest, "--", 2) != 0)
        *value = *(*typed->rest)++;
    return *value && **value ? JUML_OK : juml_fail(JUML_ERROR_ARGUMENT, "%s needs a value", typed->name.text);
}

/* A switch needs no value, but takes one that can only be meant for it. */
static juml_status take_switch(const typed_flag *typed, const char **value)
{
    static const char *const spellings[] = {"true", "false", "yes", "no", "1", "0"};
    bool has_value = typed->attached != NULL;
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings && **typed->rest; i++)
        has_value |= strcasecmp(**typed->rest, spellings[i]) == 0;
    if (has_value || *value)
        return take_value(typed, *value != NULL, value);
    *value = "true";
    return JUML_OK;
}

static juml_status check_word(const flag *known, const char *value)
{
    choices words = {0};
    choices_add_all(&words, known->value);
    if (words.count == 1 || choices_find(&words, value) >= 0)
        return JUML_OK;
    return choices_refuse(&words, known->name, value);
}

static juml_status take_flag(const typed_flag *typed, const flag *known, word_list *values)
{
    if (!known->value && typed->attached)
        return juml_fail(JUML_ERROR_ARGUMENT, "%s takes no value", known->name);
    const char *value = "";
    if (known->value) {
        JUML_TRY(take_value(typed, values->count > 0 && !known->repeats, &value));
        JUML_TRY(check_word(known, value));
    }
    values->items[values->count++] = value;
    return JUML_OK;
}

static juml_status refuse_flag(const arguments *parsed, const char *name)
{
    const command *chosen = parsed->command;
    choices known = {0};
    for (int i = 0; parameter_at(parsed, i); i++) {
        choices_add(&known, parameter_flag(parameter_at(parsed, i)).text);
        choices_add_all(&known, parameter_alias(parameter_at(parsed, i)));
    }
    for (int id = 0; id < FLAG_COUNT; id++)
        if (command_takes(chosen, id))
            choices_add(&known, flags[id].name);
    choices_add(&known, "--help");
    if (choices_closest(&known, name))
        return choices_refuse(&known, "flag", name);
    if (chosen->subject == SUBJECT_ESTIMATOR && !parsed->algorithm)
        return juml_fail(JUML_ERROR_ARGUMENT, "name the estimator before %s", name);
    bool is_of_a_command = false;
    for (int id = 0; id < FLAG_COUNT; id++)
        is_of_a_command |= is(name, flags[id].name);
    const char *topic =
        parsed->algorithm && !is_of_a_command ? juml_algorithm_name(parsed->algorithm) : chosen->name;
    return juml_fail(JUML_ERROR_ARGUMENT, "%s has no flag %s; see 'juml help %s'", topic, name, topic);
}

/* A parameter comes first, so that a plug-in's commands keep their meaning when juml gains a flag. */
static juml_status parse_flag(const typed_flag *typed, arguments *parsed)
{
    const char *name = typed->name.text;
    const int index = parameter_of_flag(parsed->algorithm, name);
    if (index >= 0)
        return parameter_at(parsed, index)->type == JUML_PARAMETER_SWITCH
                   ? take_switch(typed, &parsed->parameters[index])
                   : take_value(typed, parsed->parameters[index] != NULL, &parsed->parameters[index]);
    for (int id = 0; id < FLAG_COUNT; id++)
        if (command_takes(parsed->command, id) && is(name, flags[id].name))
            return take_flag(typed, command_flag(parsed->command, id), &parsed->values[id]);
    return refuse_flag(parsed, name);
}

/* --- The other words --- */

static juml_status choose_algorithm(const char *name, arguments *parsed)
{
    parsed->algorithm = juml_algorithm_find(name);
    if (!parsed->algorithm) {
        choices known = {0};
        choices_add_algorithms(&known);
        return choices_refuse(&known, "estimator", name);
    }
    int count = 0;
    while (parameter_at(parsed, count))
        count++;
    return POOL_NEW(parsed->parameters, count);
}

static juml_status parse_operand(const char *word, arguments *parsed)
{
    if (!*word)
        return juml_fail(JUML_ERROR_ARGUMENT, "an argument is empty");
    if (parsed->command->subject == SUBJECT_MACHINE)
        return juml_fail(JUML_ERROR_ARGUMENT, "%s takes only flags, not '%s'; usage: juml %s %s",
                         parsed->command->name, word, parsed->command->name, parsed->command->usage);
    if (parsed->command->subject == SUBJECT_ESTIMATOR && !parsed->algorithm)
        return choose_algorithm(word, parsed);
    if (parsed->command->subject == SUBJECT_MODEL && !parsed->model)
        parsed->model = word;
    else
        parsed->data.items[parsed->data.count++] = word;
    return JUML_OK;
}

static bool asks_for_help(const char *word)
{
    return is(word, "--help") || is(word, "-h");
}

static juml_status parse_after_command(char *const *rest, arguments *parsed)
{
    for (bool flags_ended = false; *rest;) {
        const char *word = *rest++;
        if (flags_ended || word[0] != '-' || !word[1]) {
            JUML_TRY(parse_operand(word, parsed));
        } else if (is(word, "--")) {
            flags_ended = true;
        } else if (asks_for_help(word)) {
            parsed->request = REQUEST_HELP;
            return JUML_OK;
        } else {
            const typed_flag typed = split_flag(word, &rest);
            JUML_TRY(parse_flag(&typed, parsed));
        }
    }
    const command *chosen = parsed->command;
    if (argument(parsed, FLAG_BACKENDS) && parsed->data.count > 0)
        return juml_fail(JUML_ERROR_ARGUMENT, "--backends takes no DATA; to choose one, use --backend");
    if (parsed->data.count == 0 && chosen->subject != SUBJECT_MACHINE && !argument(parsed, FLAG_BACKENDS))
        return juml_fail(JUML_ERROR_ARGUMENT, "too few arguments; usage: juml %s %s", chosen->name,
                         chosen->usage);
    return JUML_OK;
}

/* The last topic counts, so that "help fit kmeans" is "help kmeans". */
static juml_status parse_topics(char *const *rest, arguments *parsed)
{
    parsed->request = REQUEST_HELP;
    for (; *rest; rest++) {
        parsed->algorithm = juml_algorithm_find(*rest);
        if (!parsed->algorithm || parsed->command != &search_command)
            parsed->command = parsed->algorithm ? &fit_command : command_find(*rest);
        if (!parsed->command && !is(*rest, "help") && !asks_for_help(*rest)) {
            choices topics = {0};
            choices_add_commands(&topics);
            choices_add_algorithms(&topics);
            return choices_refuse(&topics, "topic", *rest);
        }
    }
    return JUML_OK;
}

static juml_status refuse_command(const char *word)
{
    if (juml_algorithm_find(word))
        return juml_fail(JUML_ERROR_ARGUMENT, "%s is an estimator; did you mean 'fit %s'?", word, word);
    choices known = {0};
    choices_add_commands(&known);
    choices_add_all(&known, "help|--version");
    return choices_refuse(&known, "command", word);
}

/* Plug-ins come first, wherever they stand, since other words may name what they add. The rest are copied. */
static juml_status load_plugins(char *const *rest, char **others, int *count)
{
    for (bool flags_ended = false; *rest;) {
        char *word = *rest++;
        flags_ended |= is(word, "--");
        const typed_flag typed = strncmp(word, "--", 2) == 0 ? split_flag(word, &rest) : (typed_flag){0};
        const char *path = NULL;
        if (flags_ended || !is(typed.name.text, flags[FLAG_PLUGIN].name)) {
            others[(*count)++] = word;
            continue;
        }
        JUML_TRY(take_value(&typed, false, &path));
        JUML_TRY(juml_load_plugin(path));
    }
    return JUML_OK;
}

static juml_status parse_words(int count, char *const *words, arguments *parsed)
{
    if (count < 2)
        return juml_fail(JUML_ERROR_ARGUMENT, "a command is needed; see 'juml help'");
    if (is(words[1], "help") || asks_for_help(words[1]))
        return parse_topics(words + 2, parsed);
    if (is(words[1], "--version")) {
        parsed->request = REQUEST_VERSION;
        return JUML_OK;
    }
    parsed->command = command_find(words[1]);
    if (!parsed->command)
        return refuse_command(words[1]);
    JUML_TRY(POOL_NEW(parsed->data.items, count));
    for (int id = 0; id < FLAG_COUNT; id++)
        JUML_TRY(POOL_NEW(parsed->values[id].items, count));
    return parse_after_command(words + 2, parsed);
}

juml_status arguments_parse(int count, char *const *words, arguments *parsed)
{
    char **others = NULL;
    JUML_TRY(POOL_NEW(others, count + 1));
    count = 0;
    JUML_TRY(load_plugins(words, others, &count));
    return parse_words(count, others, parsed);
}

#include "usage/choices.h"

#include "base/spelling.h"

#include <juml/estimator.h>

#include <stdio.h>
#include <string.h>

static void add(choices *list, const char *word, size_t length)
{
    if (list->count < MOST_CHOICES)
        (void)snprintf(list->words[list->count++], LONGEST_CHOICE, "%.*s", (int)length, word);
}

void choices_add(choices *list, const char *word)
{
    add(list, word, strlen(word));
}

void choices_add_all(choices *list, const char *words)
{
    while (words && *words) {
        const size_t length = strcspn(words, "|");
        add(list, words, length);
        words += length + (words[length] == '|');
    }
}

void choices_add_algorithms(choices *list)
{
    for (int i = 0; juml_algorithm_at(i); i++)
        choices_add(list, juml_algorithm_name(juml_algorithm_at(i)));
}

int choices_find(const choices *list, const char *typed)
{
    for (int i = 0; i < list->count; i++)
        if (strcmp(list->words[i], typed) == 0)
            return i;
    return -1;
}

/* The dashes of a flag would count as letters in common with every other flag. */
const char *choices_closest(const choices *list, const char *typed)
{
    const char *bare[MOST_CHOICES] = {0};
    for (int i = 0; i < list->count; i++)
        bare[i] = list->words[i] + strspn(list->words[i], "-");
    const char *closest = juml_closest_name(typed + strspn(typed, "-"), bare, list->count);
    for (int i = 0; i < list->count; i++)
        if (bare[i] == closest)
            return list->words[i];
    return NULL;
}

juml_status choices_refuse(const choices *list, const char *what, const char *typed)
{
    const char *closest = choices_closest(list, typed);
    if (closest)
        return juml_fail(JUML_ERROR_ARGUMENT, "unknown %s '%.200s'; did you mean '%s'?", what, typed,
                         closest);
    juml_fail(JUML_ERROR_ARGUMENT, "unknown %s '%.200s'; choose from:", what, typed);
    for (int i = 0; i < list->count; i++)
        juml_fail(JUML_ERROR_ARGUMENT, "%s%s %s", juml_last_error(), i ? "," : "", list->words[i]);
    return JUML_ERROR_ARGUMENT;
}

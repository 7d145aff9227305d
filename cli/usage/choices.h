/* The words that may stand in one place of a command line, and what to say when another stands there. */
#ifndef JUML_CLI_CHOICES_H
#define JUML_CLI_CHOICES_H

#include <juml/types.h>

enum { MOST_CHOICES = 96, LONGEST_CHOICE = 64 };

/* Zeroed, it is empty. */
typedef struct choices {
    char words[MOST_CHOICES][LONGEST_CHOICE];
    int count;
} choices;

void choices_add(choices *list, const char *word);

/* From text such as "yes|no", or NULL. */
void choices_add_all(choices *list, const char *words);

void choices_add_algorithms(choices *list);

/* -1 if absent. */
int choices_find(const choices *list, const char *typed);

/* NULL if none is close. */
const char *choices_closest(const choices *list, const char *typed);

/* A usage error: "unknown <what> '<typed>'", a guess, and the list. */
juml_status choices_refuse(const choices *list, const char *what, const char *typed);

#endif

#include "usage/help.h"

#include <stdio.h>
#include <string.h>

enum { TERM_WIDTH = 30, LINE_WIDTH = 100 };

const char help_about_data[] =
    "DATA is PATH[:NAMES]: datasets of an HDF5 file (scene.h5:train/samples), variables of a netCDF file\n"
    "(wind.nc:u,v), bands of a raster (scene.tif:4,3,2), a .npy array, columns of a table\n"
    "(plots.csv:height,width), or attributes of a LAS or LAZ file or a folder of them (tiles:x,y,z).\n"
    "The names may be left out where only one choice makes sense; 'juml info PATH' lists them.\n";

help_entry help_on_flag(const flag *known)
{
    help_entry entry;
    (void)snprintf(entry.term, sizeof entry.term, "%s %s", known->name, known->value ? known->value : "");
    (void)snprintf(entry.description, sizeof entry.description, "%s", known->help);
    return entry;
}

help_entry help_on_parameter(const juml_parameter *parameter)
{
    static const char *const placeholders[] = {[JUML_PARAMETER_WORD] = "",
                                               [JUML_PARAMETER_INT] = "N",
                                               [JUML_PARAMETER_REAL] = "X",
                                               [JUML_PARAMETER_LIST] = "X,Y...|DATA",
                                               [JUML_PARAMETER_ROWS] = "'X,Y;X,Y...'|DATA",
                                               [JUML_PARAMETER_SWITCH] = "[true|false]"};
    const char *alias = parameter_alias(parameter);
    const char *words = parameter->words ? parameter->words : "";
    const char *placeholder = placeholders[parameter->type];
    help_entry entry;
    (void)snprintf(entry.term, sizeof entry.term, "%s%s%s %s%s%s", alias ? alias : "", alias ? ", " : "",
                   parameter_flag(parameter).text, words, *words && *placeholder ? "|" : "", placeholder);
    (void)snprintf(entry.description, sizeof entry.description, "%s (default: %s)", parameter->help,
                   parameter->preset);
    return entry;
}

/* A term, and beside it a description that is broken between words. */
static void print_entry(const char *term, const char *description)
{
    int column = printf("  %s", term);
    if (column >= TERM_WIDTH) {
        printf("\n");
        column = 0;
    }
    for (const char *word = description; *word; word += strspn(word, " ")) {
        const int length = (int)strcspn(word, " ");
        if (column > TERM_WIDTH && column + 1 + length > LINE_WIDTH) {
            printf("\n");
            column = 0;
        }
        column += printf("%*s %.*s", column < TERM_WIDTH ? TERM_WIDTH - column : 0, "", length, word);
        word += length;
    }
    printf("\n");
}

/* A plug-in's parameter hides the flag of its name. */
static void print_flags(const char *title, const arguments *parsed, const flag_id *list)
{
    printf("\n%s:\n", title);
    for (int id = 0; id < FLAG_COUNT; id++) {
        const flag *known = command_flag(parsed->command, id);
        if (flag_is_in(list, id) && parameter_of_flag(parsed->algorithm, known->name) < 0)
            print_entry(help_on_flag(known).term, known->help);
    }
}

static void print_parameters(const juml_algorithm *algorithm)
{
    printf("\n%s: %s\n", juml_algorithm_name(algorithm), juml_algorithm_summary(algorithm));
    for (int i = 0; juml_algorithm_parameter(algorithm, i); i++) {
        const help_entry entry = help_on_parameter(juml_algorithm_parameter(algorithm, i));
        print_entry(entry.term, entry.description);
    }
}

static void print_estimators(void)
{
    printf("\nEstimators ('juml help ESTIMATOR' lists its parameters):\n");
    for (int i = 0; juml_algorithm_at(i); i++)
        print_entry(juml_algorithm_name(juml_algorithm_at(i)), juml_algorithm_summary(juml_algorithm_at(i)));
}

static void print_overview(void)
{
    printf("juml %s: machine learning on MPI. Run it alone, or under mpirun or srun.\n\n", juml_version());
    for (int i = 0; command_at(i); i++)
        printf("  juml %s %s\n      %s\n", command_at(i)->name, command_at(i)->usage, command_at(i)->summary);
    printf("  juml help [COMMAND | ESTIMATOR]\n  juml --version\n\n%s", help_about_data);
    print_estimators();
}

static void print_command(const arguments *parsed)
{
    const command *topic = parsed->command;
    printf("juml %s %s\n\n%s\n%s", topic->name, topic->usage, topic->summary,
           topic->subject == SUBJECT_MACHINE ? "" : help_about_data);
    if (parsed->algorithm)
        print_parameters(parsed->algorithm);
    else if (topic->subject == SUBJECT_ESTIMATOR)
        print_estimators();
    print_flags("Flags", parsed, topic->flags);
    if (topic->subject != SUBJECT_MACHINE)
        print_flags("Flags for reading DATA", parsed, data_flags);
    print_flags("Flags of every command", parsed, common_flags);
}

void help_print(const arguments *parsed)
{
    if (parsed->command)
        print_command(parsed);
    else
        print_overview();
}

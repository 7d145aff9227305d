/* Prints juml(1) in roff. */
#include "usage/help.h"

#include <stdio.h>

/* Roff would make a hyphen of a dash, a curl of an apostrophe, and a request of a leading dot. */
static void print_text(const char *text)
{
    for (bool starts_line = true; *text; starts_line = *text++ == '\n') {
        const char *escape = *text == '-' ? "\\-" : *text == '\'' ? "\\(aq" : *text == '\\' ? "\\e" : NULL;
        if (escape)
            printf("%s", escape);
        else
            printf("%s%c", starts_line && *text == '.' ? "\\&" : "", *text);
    }
}

static void print_line(const char *text)
{
    print_text(text);
    printf("\n");
}

static void print_entry(help_entry entry)
{
    printf(".TP\n\\fB");
    print_text(entry.term);
    printf("\\fR\n");
    print_line(entry.description);
}

static void print_flags(const command *topic, const flag_id *list)
{
    for (int id = 0; id < FLAG_COUNT; id++)
        if (flag_is_in(list, id))
            print_entry(help_on_flag(command_flag(topic, id)));
}

static void print_synopsis(void)
{
    printf(".SH SYNOPSIS\n");
    for (int i = 0; command_at(i); i++) {
        printf(".SY \"juml %s\"\n", command_at(i)->name);
        print_line(command_at(i)->usage);
    }
    printf(".SY \"juml help\"\n[COMMAND | ESTIMATOR]\n.SY juml\n\\-\\-version\n.YS\n");
    printf(".nr HY 0\n.nh\n.ad l\n"); /* flags and paths must not be hyphenated */
}

static void print_commands(void)
{
    printf(".SH COMMANDS\n");
    for (int i = 0; command_at(i); i++) {
        printf(".SS %s\n", command_at(i)->name);
        print_line(command_at(i)->summary);
        print_flags(command_at(i), command_at(i)->flags);
    }
    printf(".SH FLAGS FOR READING DATA\n");
    print_flags(NULL, data_flags);
    printf(".SH FLAGS OF EVERY COMMAND\n");
    print_flags(NULL, common_flags);
}

static void print_estimators(void)
{
    printf(".SH ESTIMATORS\n");
    const juml_algorithm *algorithm = NULL;
    for (int i = 0; (algorithm = juml_algorithm_at(i)); i++) {
        printf(".SS %s\n", juml_algorithm_name(algorithm));
        print_line(juml_algorithm_summary(algorithm));
        for (int j = 0; juml_algorithm_parameter(algorithm, j); j++)
            print_entry(help_on_parameter(juml_algorithm_parameter(algorithm, j)));
    }
}

int main(void)
{
    printf(".TH JUML 1 \"\" \"juml %s\" \"User Commands\"\n", juml_version());
    printf(".SH NAME\njuml \\- machine learning on MPI\n");
    print_synopsis();
    printf(".SH DESCRIPTION\n"
           "Run any command alone, or under mpirun or srun.\n.PP\n");
    print_text(help_about_data);
    print_commands();
    print_estimators();
    printf(".SH EXIT STATUS\n"
           "0 for success, 1 for a failure, 2 for bad usage, and 3 when stopped at a checkpoint.\n"
           ".SH SEE ALSO\n.BR mpirun (1),\n.BR srun (1)\n");
    return fflush(stdout) != 0 || ferror(stdout);
}

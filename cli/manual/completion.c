/* Prints the tables that completion.bash looks words up in. */
#include "usage/commands.h"
#include "usage/flags.h"

#include <stdio.h>
#include <string.h>

static void print_value(const char *topic, const char *name, const char *words, bool takes_files)
{
    printf("_juml_words[%s%s]='%s'\n", topic, name, words);
    if (takes_files)
        printf("_juml_files[%s%s]=1\n", topic, name);
}

static void print_flag(const char *topic, const flag *known)
{
    printf("_juml_flags[%s]+=' %s'\n", topic, known->name);
    if (!known->value)
        return;
    const bool takes_files =
        strstr(known->value, "DATA") || strstr(known->value, "FILE") || strstr(known->value, "MODEL");
    print_value(topic, known->name, strchr(known->value, '|') ? known->value : "", takes_files);
    for (int i = 0; known == &flags[FLAG_BACKEND] && juml_backend_name((juml_backend)i); i++)
        printf("_juml_words[%s%s]+='|%s'\n", topic, known->name, juml_backend_name((juml_backend)i));
}

static void print_parameter(const char *topic, const char *name, const juml_parameter *parameter)
{
    printf("_juml_flags[%s]+=' %s'\n", topic, name);
    if (parameter->type != JUML_PARAMETER_SWITCH) /* its value is optional */
        print_value(topic, name, parameter->words ? parameter->words : "",
                    parameter->type == JUML_PARAMETER_LIST || parameter->type == JUML_PARAMETER_ROWS);
}

static void print_command(const command *topic)
{
    printf("_juml_commands+=' %s'\n", topic->name);
    if (topic->subject == SUBJECT_ESTIMATOR)
        printf("_juml_learners+=' %s'\n", topic->name);
    for (int id = 0; id < FLAG_COUNT; id++)
        if (command_takes(topic, id))
            print_flag(topic->name, command_flag(topic, id));
}

static void print_estimator(const juml_algorithm *algorithm)
{
    const char *topic = juml_algorithm_name(algorithm);
    printf("_juml_estimators+=' %s'\n", topic);
    const juml_parameter *parameter = NULL;
    for (int i = 0; (parameter = juml_algorithm_parameter(algorithm, i)); i++) {
        print_parameter(topic, parameter_flag(parameter).text, parameter);
        if (parameter_alias(parameter))
            print_parameter(topic, parameter_alias(parameter), parameter);
    }
}

int main(void)
{
    for (int i = 0; command_at(i); i++)
        print_command(command_at(i));
    for (int i = 0; juml_algorithm_at(i); i++)
        print_estimator(juml_algorithm_at(i));
    return fflush(stdout) != 0 || ferror(stdout);
}

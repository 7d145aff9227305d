#include "commands.h"

#include <string.h>

static const command *const commands[] = {&fit_command,  &predict_command, &score_command, &search_command,
                                          &sort_command, &convert_command, &info_command,  NULL};

const command *command_at(int index)
{
    return commands[index];
}

const command *command_find(const char *name)
{
    for (int i = 0; commands[i]; i++)
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    return NULL;
}

void choices_add_commands(choices *list)
{
    for (int i = 0; commands[i]; i++)
        choices_add(list, commands[i]->name);
}

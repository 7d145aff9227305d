#include "usage/commands.h"

#include <string.h>

// clang-format off
static const command *const commands[] = {
    &fit_command,
    &predict_command,
    &score_command,
    &search_command,
    &sort_command,
    &convert_command,
    &info_command,
    &tune_command,
    &doctor_command,
    &map_command,
    NULL,
};
// clang-format on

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

bool command_takes(const command *self, flag_id id)
{
    return flag_is_in(self->flags, id) || flag_is_in(common_flags, id) ||
           (self->subject != SUBJECT_MACHINE && flag_is_in(data_flags, id));
}

const flag *command_flag(const command *self, flag_id id)
{
    return self && self->reworded && self->reworded[id].name ? &self->reworded[id] : &flags[id];
}

void choices_add_commands(choices *list)
{
    for (int i = 0; commands[i]; i++)
        choices_add(list, commands[i]->name);
}

/* Standard error: the progress bar, warnings and the message of a failure. Only one rank should use it. */
#ifndef JUML_CLI_TERMINAL_H
#define JUML_CLI_TERMINAL_H

#include <juml/context.h>

/* Shows the context's warnings and, if asked and on a terminal, its progress. */
void terminal_attach(juml_context *context, bool shows_progress);

/* For a progress handler that takes the place of the terminal's own. */
void terminal_show_progress(const char *task, int64_t done, int64_t total);

void terminal_erase_progress(void);

/* "juml: <kind>: <message>", as one line. */
void terminal_say(const char *kind, const char *message);

#endif

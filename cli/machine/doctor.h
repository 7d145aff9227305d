/* The parts of juml doctor. */
#ifndef JUML_CLI_DOCTOR_H
#define JUML_CLI_DOCTOR_H

#include <jansson.h>

/* A process is granted one thread level for life. So this starts the command again, alone and asking for
 * `level`, and returns what its thread_level probe found; NULL if it could not run. */
json_t *doctor_try_thread_level(const char *level);

#endif

/* The file of a tuning profile. Only this part of the layer needs more than MPI: built without Jansson, it
 * refuses.
 */
#ifndef JUML_COMM_PROFILE_H
#define JUML_COMM_PROFILE_H

#include "comm/methods.h"

#define JUML_PROFILE_FORMAT "juml tuning profile"
enum { JUML_PROFILE_VERSION = 1 };

/* Local. The caller frees the rules, also after a failure. */
juml_status juml_profile_read(const char *path, juml_rule **rules, int64_t *count);

#endif

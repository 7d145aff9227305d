/* The file of a tuning profile. Only this part of the layer needs more than MPI: built without Jansson, it
 * refuses.
 */
#ifndef JUML_COMM_PROFILE_H
#define JUML_COMM_PROFILE_H

#include "comm/methods.h"
#include "comm/platform.h"

#define JUML_PROFILE_FORMAT "juml tuning profile"
enum { JUML_PROFILE_VERSION = 1 };

typedef struct juml_profile {
    juml_rule *rules; /* NULL for no profile, but not for one without rules */
    int64_t count;
    juml_platform platform;
} juml_profile;

/* Local. From a file, or from its text, into a zeroed profile. The caller frees the rules, also after a
 * failure. */
juml_status juml_profile_read(const char *path, juml_profile *profile);
juml_status juml_profile_take(const char *text, juml_profile *profile);

/* For the tuner: the profile of a text, which the caller releases; and all of a rule but its method's number.
 */
struct json_t;
juml_status juml_profile_parse(const char *text, struct json_t **profile);
juml_status juml_profile_read_rule(struct json_t *entry, juml_rule *rule, const char **method);

#endif

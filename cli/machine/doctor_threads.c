#include "machine/doctor.h"

#include <stdio.h>
#include <unistd.h>

/* Without the launcher's variables, the child does not take itself for a rank of this job. */
#define COMMAND                                                                             \
    "timeout 20 env -i HOME=\"$HOME\" PATH=\"$PATH\" LD_LIBRARY_PATH=\"$LD_LIBRARY_PATH\" " \
    "JUML_THREAD_LEVEL=%s "                                                                 \
    "/proc/%d/exe doctor --probe thread_level --json </dev/null 2>/dev/null"

json_t *doctor_try_thread_level(const char *level)
{
    char command[sizeof COMMAND + 32];
    (void)snprintf(command, sizeof command, COMMAND, level, (int)getpid());
    FILE *child = popen(command, "re"); // NOLINT(cert-env33-c): no part of it is the user's text
    if (!child)
        return NULL;
    json_t *report = json_loadf(child, 0, NULL);
    (void)pclose(child);
    json_t *found = json_incref(json_object_get(json_object_get(report, "probes"), "thread_level"));
    json_decref(report);
    return found;
}

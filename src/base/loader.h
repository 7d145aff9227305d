/* Large libraries are loaded on first use, so that a job that needs none of them starts as fast without. */
#ifndef JUML_BASE_LOADER_H
#define JUML_BASE_LOADER_H

#include "base/error.h"

#include <juml/types.h>

typedef struct juml_loader {
    const char *title;    /* such as "GDAL" */
    const char *package;  /* that provides it */
    const char *variable; /* of the environment, which may name another file */
    const char *file;     /* that the build found; the loader's own places are searched for its name too */
    const char *symbols;  /* with a space after each */
    void *functions;      /* a structure with a pointer for each */
    void (*start)(void);  /* or NULL */

    bool was_tried;
    char problem[JUML_MESSAGE_SIZE / 2]; /* empty if it is loaded */
} juml_loader;

/* Any thread may call it. `path` is the file, or the work, that needs the library. */
juml_status juml_loader_require(juml_loader *loader, const char *path);

#endif

#include "base/loader.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *open_library(const juml_loader *self)
{
    const char *chosen = secure_getenv(self->variable);
    if (chosen && *chosen)
        return dlopen(chosen, RTLD_LAZY | RTLD_LOCAL);
    void *library = dlopen(self->file, RTLD_LAZY | RTLD_LOCAL);
    return library ? library : dlopen(basename(self->file), RTLD_LAZY | RTLD_LOCAL);
}

static bool bind_functions(const juml_loader *self, void *library)
{
    char *place = self->functions;
    for (const char *symbol = self->symbols; *symbol; symbol = strchr(symbol, ' ') + 1) {
        char name[128];
        (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(symbol, " "), symbol);
        void *address = dlsym(library, name);
        if (!address)
            return false;
        place = mempcpy(place, (void *)&address, sizeof address);
    }
    return true;
}

juml_status juml_loader_require(juml_loader *loader, const char *path)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!loader->was_tried) {
        loader->was_tried = true;
        void *library = open_library(loader);
        if (!library || !bind_functions(loader, library))
            (void)snprintf(loader->problem, sizeof loader->problem, "%s", dlerror());
        else if (loader->start)
            loader->start();
    }
    pthread_mutex_unlock(&lock);
    if (!*loader->problem)
        return JUML_OK;
    return juml_fail(
        JUML_ERROR_FILE,
        "%s needs %s, which does not load (%s); install %s, or set %s to the path of its library", path,
        loader->title, loader->problem, loader->package, loader->variable);
}

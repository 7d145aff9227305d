#include "pool.h"

#include <juml/memory.h>

#include <stdlib.h>
#include <string.h>

typedef struct block {
    struct block *next;
    max_align_t bytes[];
} block;

static block *blocks;

void *pool_allocate(int64_t count, size_t size)
{
    block *added = juml_allocate(1, sizeof(block) + (size_t)count * size);
    if (!added)
        return NULL;
    added->next = blocks;
    blocks = added;
    return added->bytes;
}

juml_status pool_copy(const char *text, size_t length, const char **copy)
{
    char *bytes = NULL;
    JUML_TRY(POOL_NEW(bytes, (int64_t)length + 1));
    *copy = memcpy(bytes, text, length);
    return JUML_OK;
}

juml_status pool_join(const char *const *names, int64_t count, const char **joined)
{
    int64_t size = 1;
    for (int64_t i = 0; i < count; i++)
        size += names[i] ? (int64_t)strlen(names[i]) + 1 : 0;
    char *text = NULL;
    JUML_TRY(POOL_NEW(text, size));
    char *end = text;
    for (int64_t i = 0; i < count; i++)
        if (names[i])
            end = stpcpy(stpcpy(end, end > text ? "," : ""), names[i]);
    *joined = *text ? text : NULL;
    return JUML_OK;
}

void pool_clear(void)
{
    while (blocks) {
        block *next = blocks->next;
        free(blocks);
        blocks = next;
    }
}

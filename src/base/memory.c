#include "base/memory.h"

#include "base/faults.h"
#include "base/text.h"

#include <string.h>
#include <sys/mman.h>

enum { LINE = 64, PAGE = 4096, HUGE_PAGE = 2 << 20 };

static bool may_allocate(int64_t count, size_t size, size_t *bytes)
{
    return count >= 0 && !__builtin_mul_overflow((size_t)count, size, bytes) && *bytes <= PTRDIFF_MAX &&
           !juml_allocation_is_to_fail();
}

static juml_status out_of_memory(int64_t count, size_t size)
{
    return juml_fail(JUML_ERROR_MEMORY, "out of memory: could not allocate %s",
                     juml_spell_bytes((double)count * (double)size).text);
}

/* First touch is four times as fast on huge pages. It is only advice, so a refusal does not matter. */
static void advise_huge_pages(char *block, size_t bytes)
{
    const size_t lead = (PAGE - (uintptr_t)block % PAGE) % PAGE;
    if (bytes >= (size_t)2 * HUGE_PAGE)
        (void)madvise(block + lead, (bytes - lead) / PAGE * PAGE, MADV_HUGEPAGE);
}

void *juml_allocate(int64_t count, size_t size)
{
    size_t bytes = 0;
    void *block = may_allocate(count, size, &bytes) ? calloc(bytes ? bytes : 1, 1) : NULL;
    if (block)
        advise_huge_pages(block, bytes);
    else
        out_of_memory(count, size);
    return block;
}

void *juml_allocate_aligned(int64_t bytes, void **block)
{
    *block = juml_allocate(bytes + LINE, 1);
    return *block ? (char *)*block + (LINE - (uintptr_t)*block % LINE) : NULL;
}

void *juml_duplicate(const void *items, int64_t count, size_t size)
{
    void *copy = juml_allocate(count, size);
    if (copy && count > 0)
        memcpy(copy, items, (size_t)count * size);
    return copy;
}

juml_status juml_reserve(void *array, int64_t *capacity, int64_t count, size_t size)
{
    if (count <= *capacity)
        return JUML_OK;
    const int64_t room = count > 2 * *capacity ? count : 2 * *capacity;
    void *block = NULL;
    memcpy(&block, array, sizeof block);
    size_t bytes = 0;
    block = may_allocate(room, size, &bytes) ? realloc(block, bytes) : NULL;
    if (!block)
        return out_of_memory(room, size);
    memcpy(array, &block, sizeof block);
    *capacity = room;
    return JUML_OK;
}

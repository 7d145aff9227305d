/* A binary heap of numbers, which gives back first the one with the greatest key, and of equals the least. */
#ifndef JUML_BASE_HEAP_H
#define JUML_BASE_HEAP_H

#include "base/memory.h"

typedef struct juml_heap_entry {
    double key;
    int item;
} juml_heap_entry;

/* Zeroed, it is empty. Its owner frees `entries`. */
typedef struct juml_heap {
    juml_heap_entry *entries;
    int64_t count, capacity;
} juml_heap;

static inline bool juml_heap_prefers(juml_heap_entry a, juml_heap_entry b)
{
    return a.key > b.key || (a.key == b.key && a.item < b.item);
}

static inline juml_status juml_heap_push(juml_heap *heap, double key, int item)
{
    JUML_TRY(juml_reserve(&heap->entries, &heap->capacity, heap->count + 1, sizeof *heap->entries));
    const juml_heap_entry entry = {key, item};
    int64_t at = heap->count++;
    for (; at > 0 && juml_heap_prefers(entry, heap->entries[(at - 1) / 2]); at = (at - 1) / 2)
        heap->entries[at] = heap->entries[(at - 1) / 2];
    heap->entries[at] = entry;
    return JUML_OK;
}

/* The heap is not empty. */
static inline int juml_heap_pop(juml_heap *heap)
{
    juml_heap_entry *entries = heap->entries;
    const juml_heap_entry top = entries[0], last = entries[--heap->count];
    int64_t at = 0;
    for (int64_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        child += child + 1 < heap->count && juml_heap_prefers(entries[child + 1], entries[child]);
        if (!juml_heap_prefers(entries[child], last))
            break;
        entries[at] = entries[child];
    }
    entries[at] = last;
    return top.item;
}

#endif

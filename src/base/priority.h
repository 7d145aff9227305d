/* A binary heap of numbers, which gives back first the one with the greatest key, and of equals the least. */
#ifndef JUML_BASE_PRIORITY_H
#define JUML_BASE_PRIORITY_H

#include "base/memory.h"

typedef struct juml_priority_entry {
    double key;
    int item;
} juml_priority_entry;

/* Zeroed, it is empty. Its owner frees `entries`. */
typedef struct juml_priority_queue {
    juml_priority_entry *entries;
    int64_t count, capacity;
} juml_priority_queue;

static inline bool juml_priority_prefers(juml_priority_entry a, juml_priority_entry b)
{
    return a.key > b.key || (a.key == b.key && a.item < b.item);
}

static inline juml_status juml_priority_push(juml_priority_queue *queue, double key, int item)
{
    JUML_TRY(juml_reserve(&queue->entries, &queue->capacity, queue->count + 1, sizeof *queue->entries));
    const juml_priority_entry entry = {key, item};
    int64_t at = queue->count++;
    for (; at > 0 && juml_priority_prefers(entry, queue->entries[(at - 1) / 2]); at = (at - 1) / 2)
        queue->entries[at] = queue->entries[(at - 1) / 2];
    queue->entries[at] = entry;
    return JUML_OK;
}

/* The queue is not empty. */
static inline int juml_priority_pop(juml_priority_queue *queue)
{
    juml_priority_entry *entries = queue->entries;
    const juml_priority_entry top = entries[0], last = entries[--queue->count];
    int64_t at = 0;
    for (int64_t child = 1; child < queue->count; at = child, child = 2 * at + 1) {
        child += child + 1 < queue->count && juml_priority_prefers(entries[child + 1], entries[child]);
        if (!juml_priority_prefers(entries[child], last))
            break;
        entries[at] = entries[child];
    }
    entries[at] = last;
    return top.item;
}

#endif

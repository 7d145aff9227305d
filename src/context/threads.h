/* Work on the host's threads that may fail. */
#ifndef JUML_CONTEXT_THREADS_H
#define JUML_CONTEXT_THREADS_H

#include "context/context.h"

/* So few rows are not worth waking the threads for. */
enum { JUML_FEW_ROWS = 1 << 14 };

typedef juml_status juml_part_function(void *user, int thread, const juml_tile *part);

/* Cuts a tile into a part for each thread, of at least about `grain` rows. Of several failures it returns
 * that of the first part, so a message names the same row on any number of threads. */
juml_status juml_share_tile(const juml_context *context, const juml_tile *tile, int64_t grain,
                            juml_part_function *function, void *user);

typedef juml_status juml_task_function(void *user, int thread, int64_t task);

/* Threads take the tasks as they come free. Of several failures it returns that of the first task. */
juml_status juml_share_tasks(const juml_context *context, int64_t tasks, juml_task_function *function,
                             void *user);

/* Cuts `rows` flags, all set if `flags` is NULL, into a juml_cut() for each thread. `*starts` gets the
 * threads + 1 running totals of those that are set, and the caller frees it. */
juml_status juml_count_flags(const juml_context *context, const uint8_t *flags, int64_t rows,
                             int64_t **starts);

#endif

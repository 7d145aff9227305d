/* Which reductions juml's own methods can do. They move plain bytes, and combine them in any order. */
#ifndef JUML_COMM_COLLECTIVES_REDUCTIONS_H
#define JUML_COMM_COLLECTIVES_REDUCTIONS_H

#include "comm/queue.h"

juml_status juml_reduction_is_plain(const juml_operation *operation, bool *is_plain);

#endif

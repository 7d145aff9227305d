/* juml: machine learning on MPI. This header is all that an application needs.
 *
 * Conventions of every header:
 * - A COLLECTIVE function is called by all ranks of the context, in the same order. It returns the same
 *   status and leaves the same message on each. Any other function is local and does not communicate.
 * - A function that makes a handle stores NULL on failure. The caller destroys the handle; destroying NULL
 *   does nothing. Datasets and estimators go in any order, and before their context.
 * - Enumerations keep their values, and structures gain fields only at the end. One that the caller fills in
 *   starts with its size, which must be set; a program then works with later libraries as it is.
 * - Arrays are row-major. Rows are numbered from 0, over all ranks.
 * - A context and what was made from it serve one thread at a time. */
#ifndef JUML_JUML_H
#define JUML_JUML_H

#include <juml/context.h>
#include <juml/dataset.h>
#include <juml/doctor.h>
#include <juml/estimator.h>
#include <juml/files.h>
#include <juml/mapping.h>
#include <juml/metrics.h>
#include <juml/onesided.h>
#include <juml/search.h>
#include <juml/status.h>
#include <juml/stream.h>
#include <juml/tune.h>
#include <juml/types.h>

#endif

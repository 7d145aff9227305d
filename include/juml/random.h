/* Random numbers that are a function of their arguments. */
#ifndef JUML_RANDOM_H
#define JUML_RANDOM_H

#include <juml/types.h>

/* Philox4x32-10. Count by row, or by anything else that does not depend on the ranks; `purpose` keeps the
 * uses of one seed apart. juml_random_real() is uniform in [0, 1). */
JUML_API uint64_t juml_random_bits(uint64_t seed, uint64_t purpose, uint64_t counter);
JUML_API double juml_random_real(uint64_t seed, uint64_t purpose, uint64_t counter);

#endif

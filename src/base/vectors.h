/* For plain loops that the compiler can put in vectors. The processor's widest are chosen at run time, which
 * cannot change a result, since the compiler neither fuses nor reorders. */
#ifndef JUML_BASE_VECTORS_H
#define JUML_BASE_VECTORS_H

#ifdef JUML_X86_KERNELS
#define JUML_IN_WIDEST_VECTORS __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define JUML_IN_WIDEST_VECTORS
#endif

#endif

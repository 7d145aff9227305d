/* The sums of the products of every two columns, over all rows. */
#ifndef JUML_BLOCKS_PRODUCTS_H
#define JUML_BLOCKS_PRODUCTS_H

#include "backend/cpu/cpu.h"
#include "data/dataset.h"

/* COLLECTIVE. With t a row as centre() writes it, group i and column j <= i of `sums` get the sum of
 * t[i] * t[j]. No number of t may pass 1 in magnitude, and in each column but one of zeros some row must
 * reach 2^-(shortfall + 1) before it is weighted. The caller destroys the sums, also after a failure. */
juml_status juml_sum_products(juml_dataset *ready, const juml_centring *centring, int shortfall,
                              juml_limbs *sums);

#endif

/* Compares every kernel of a device with the portable reference. The stand-alone self-test runs this too. */
#ifndef JUML_TESTS_BACKEND_COMPARE_H
#define JUML_TESTS_BACKEND_COMPARE_H

#include "problem.h"

/* Awkward sizes, types and values. */
extern const recipe awkward_recipes[];
extern const int awkward_recipe_count;

/* Every kind of array, in more rows than fit in 32 KiB. */
extern const recipe streaming_recipe;

/* A difference is a JUML_ERROR_DATA that names the recipe, the result and the place. */
juml_status compare_kernels(juml_device *device, const recipe *plan);

/* The part of it that compares count_neighbours() with brute force. */
juml_status compare_neighbours(juml_device *device, problem *input);

/* The part for the network's and the trees' kernels. */
juml_status compare_learners(juml_device *device, problem *input);

#endif

/* Gives each rank a stretch of the curve through a grid around all points. */
#ifndef JUML_BLOCKS_DENSITY_DEAL_H
#define JUML_BLOCKS_DENSITY_DEAL_H

#include "blocks/density/balance.h"

/* COLLECTIVE. `records` are the rows of `ready`, and are used up. The stretches take equal work for `task`,
 * or have equally many points if that is NULL. */
juml_status juml_deal_points(const juml_dataset *ready, juml_records *records, const juml_task *task,
                             juml_cloud *cloud);

#endif

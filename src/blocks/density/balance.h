/* Estimates the work along the curve by doing a sample of it. */
#ifndef JUML_BLOCKS_DENSITY_BALANCE_H
#define JUML_BLOCKS_DENSITY_BALANCE_H

#include "blocks/density/cloud.h"

/* To find the points that have neighbours of this mass in reach. */
typedef struct juml_task {
    juml_reach reach;
    int64_t need;
} juml_task;

/* What it takes to index, link and label a point, apart from searches and in their units. */
enum { JUML_POINT_WORK = 8 };

/* COLLECTIVE. Says how many of the cloud's points, in order, to send to each stretch of the curve so that all
 * have their share of the work, and whether they nearly have it already. `holders` is the rank of each
 * stretch. */
juml_status juml_share_work(const juml_context *context, const juml_cloud *cloud, const juml_task *task,
                            const int *holders, bool *is_fair, int64_t *send_counts);

#endif

/* Points in the form that the distance kernels take. */
#ifndef JUML_BLOCKS_POINTS_H
#define JUML_BLOCKS_POINTS_H

#include "data/scan.h"

/* Copies the points, and chooses a scale that suits them and the rows of `ready`. With no points, it suits
 * any that lie among the rows. The caller destroys the result, also after a failure. */
juml_status juml_points_create(const juml_dataset *ready, int64_t count, const double *values,
                               juml_metric metric, juml_points *points);
void juml_points_destroy(juml_points *points);

/* Runs a search over this rank's rows, with a filter that it makes for the points. */
juml_status juml_points_search(juml_dataset *ready, juml_seeking *job);

/* Runs a scan that has not begun, and shows `function` each short tile with the measure from each row to the
 * point of its group. The job has no `out` yet, and must outlive the scan. */
typedef void juml_measure_function(void *user, const juml_scan *scan, const double *measures);
juml_status juml_points_measure_own(juml_scan *scan, juml_measuring *job, juml_measure_function *function,
                                    void *user);

#endif

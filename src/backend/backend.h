/* Opening a back end. */
#ifndef JUML_BACKEND_BACKEND_H
#define JUML_BACKEND_BACKEND_H

#include "backend/kernels.h"

/* The back end that JUML_BACKEND_GPU stands for, if there is a GPU. Any other stands for itself. */
juml_backend juml_backend_resolve(juml_backend backend);

/* Opens a resolved back end. Of the `turns` ranks of this host that want a device, this is number `turn`. */
juml_status juml_device_open(juml_backend backend, int turn, int turns, juml_device **device);

#endif

/* Open MPI's own algorithms, which are chosen through MPI's tool interface when a communicator is made. */
#ifndef JUML_MACHINE_TUNER_OPEN_MPI_H
#define JUML_MACHINE_TUNER_OPEN_MPI_H

#include "machine/tuner/contest.h"

enum { JUML_OMPI_CONTESTS = 4 };

void juml_ompi_contest(int index, bool all_commute, juml_contest *contest);

/* Local. Fails unless the algorithms can be chosen. If it succeeds, juml_ompi_end() follows. */
juml_status juml_ompi_begin(void);
void juml_ompi_end(void);

/* COLLECTIVE. A communicator for each candidate. The caller closes them, also after a failure. */
juml_status juml_ompi_open_comms(const juml_contest *contest, const juml_comm *comm, MPI_Comm *comms);
void juml_ompi_close_comms(const juml_contest *contest, MPI_Comm *comms);

#endif

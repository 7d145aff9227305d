#!/bin/sh
# A Slurm job that fits a model over as many time slots as it takes. Give it what would follow "juml fit":
#
#     sbatch requeue.sbatch kmeans archive.nc:sst -k 64 --model sst.juml
#
# Five minutes before the slot ends, Slurm sends SIGUSR1 to the ranks. juml ends its step, saves and exits with 3,
# and the job goes back into the queue under the same number. Allow more time if a step takes longer than that.
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=2
#SBATCH --cpus-per-task=16
#SBATCH --time=04:00:00
#SBATCH --signal=USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append

export SRUN_CPUS_PER_TASK="${SLURM_CPUS_PER_TASK:-1}"
srun juml fit "$@" --checkpoint "juml-$SLURM_JOB_ID.ckpt"
status=$?
if [ "$status" = 3 ]; then
    exec scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"

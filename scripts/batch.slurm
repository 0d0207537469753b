#!/bin/sh
# Runs one shard of a ptxrun batch in each task of a Slurm job array. The arguments are ptxrun's:
#   sbatch --array=0-7 batch.slurm run blur.cu photos/ -o blurred/
# Submit it again to finish what is left. To repeat only some tasks, say how many there were:
#   SHARDS=8 sbatch --array=2,5 batch.slurm run blur.cu photos/ -o blurred/
#SBATCH --job-name=ptxrun
#SBATCH --array=0-3
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=8
#SBATCH --mem=8G
#SBATCH --time=1:00:00
#SBATCH --output=ptxrun-%A_%a.log
set -eu

shards=${SHARDS:-${SLURM_ARRAY_TASK_COUNT:?submit this script with sbatch}}
if [ "$SLURM_ARRAY_TASK_MAX" -ge "$shards" ]; then
    echo "batch.slurm: number the tasks from 0 without gaps, or set SHARDS to the number of shards" >&2
    exit 2
fi

# A node whose GPU is missing should fail, where auto would go on slowly on the CPU.
export PTXRUN_DEVICE="${PTXRUN_DEVICE:-gpu}"
exec "${PTXRUN:-ptxrun}" "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards" --skip-existing \
    -j "${SLURM_CPUS_PER_TASK:-1}"

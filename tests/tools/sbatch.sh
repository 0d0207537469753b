#!/usr/bin/env bash
# Stands for Slurm: runs each task of a job array in turn, with the variables that it would have.
set -eu
while [[ $1 == --* ]]; do
    case $1 in
    --array=*-*) range=${1#*=} && tasks=$(seq "${range%-*}" "${range#*-}") ;;
    --array=*) tasks=$(tr , '\n' <<<"${1#*=}") ;;
    --cpus-per-task=*) export SLURM_CPUS_PER_TASK=${1#*=} ;;
    esac
    shift
done
: "${tasks:=$(sed -n 's/^#SBATCH --array=\(.*\)-/\1 /p' "$1" | xargs seq)}"
for task in $tasks; do
    SLURM_ARRAY_TASK_ID=$task SLURM_ARRAY_TASK_COUNT=$(wc -l <<<"$tasks") SLURM_ARRAY_TASK_MAX=${tasks##*$'\n'} sh "$@"
done

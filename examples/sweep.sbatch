#!/bin/bash
#SBATCH --array=1-8
#SBATCH --cpus-per-task=2
#SBATCH --time=1:00:00
# Usage: sbatch sweep.sbatch EXPERIMENT.toml DIR
jobtrace sweep "$1" -o "$2" --threads "$SLURM_CPUS_PER_TASK" \
  --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT"

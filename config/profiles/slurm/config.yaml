# A SLURM cluster: pairgwas run --profile slurm --configfile config.yaml
# The rules state their own threads, memory and time. For an account or a partition, add
#   --default-resources slurm_account=NAME slurm_partition=NAME
executor: slurm
jobs: 50
local-cores: 2
retries: 2                     # memory and time are multiplied by the attempt
rerun-incomplete: true
latency-wait: 60               # shared file systems show new files late
slurm-status-command: squeue   # works with and without accounting
slurm-init-seconds-before-status-checks: 5

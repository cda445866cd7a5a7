# For `lightswarm agent start --config agent.yaml`: the workers that the jobs here name.
workers:
  clouds:
    program: [./clouds] # compile clouds.c first
  gzip:
    command: [gzip, --best, --no-name]

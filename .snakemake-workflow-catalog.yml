usage:
  mandatory-flags:
    desc: A study is described by its own config; config/starter.yaml is one to start from.
    flags: --configfile config.yaml
  software-stack-deployment:
    conda: true
  report: true

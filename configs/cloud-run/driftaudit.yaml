# The job's configuration. Each variable but STORE needs an entry in var.secrets.
store: ${STORE}
stacks:
  - name: infra
    git: https://github.com/acme/infra.git
    token: ${GIT_TOKEN}
    dir: envs/**
alerts:
  - slack: ${SLACK_WEBHOOK_URL}
    name: platform

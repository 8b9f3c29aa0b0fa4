# What deployment.yaml and cronjob.yaml both need. Make the secret first:
#   kubectl create secret generic driftaudit \
#     --from-literal=SLACK_WEBHOOK_URL=... --from-literal=DRIFTAUDIT_TOKEN="$(openssl rand -hex 24)"
apiVersion: v1
kind: ServiceAccount
metadata:
  name: driftaudit
  annotations:
    iam.gke.io/gcp-service-account: driftaudit@acme-ops.iam.gserviceaccount.com
automountServiceAccountToken: false
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: driftaudit
data:
  driftaudit.yaml: |
    schedule: "*/15 * * * *"
    token: ${DRIFTAUDIT_TOKEN}
    store: gs://acme-driftaudit/prod
    stacks:
      - name: prod
        state: gs://acme-tfstate/**/*.tfstate
    alerts:
      - slack: ${SLACK_WEBHOOK_URL}
        name: platform

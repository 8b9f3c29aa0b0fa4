# What deployment.yaml and cronjob.yaml both need. These must exist first:
# - the image, built from the Dockerfile and pushed to a registry that the cluster can read
# - a Google service account with the permissions in docs/permissions.md, which the pod may act as:
#     gcloud iam service-accounts add-iam-policy-binding driftaudit@acme-ops.iam.gserviceaccount.com \
#       --role=roles/iam.workloadIdentityUser --member='serviceAccount:acme-ops.svc.id.goog[NAMESPACE/driftaudit]'
# - the store's bucket, on which that account has roles/storage.objectUser:
#     gcloud storage buckets create gs://acme-driftaudit --soft-delete-duration=0
# - the secret:
#     kubectl create secret generic driftaudit --from-literal=GIT_TOKEN=... \
#       --from-literal=SLACK_WEBHOOK_URL=... --from-literal=DRIFTAUDIT_TOKEN="$(openssl rand -hex 24)"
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
      - name: infra
        git: https://github.com/acme/infra.git
        token: ${GIT_TOKEN}
        dir: envs/**
    alerts:
      - slack: ${SLACK_WEBHOOK_URL}
        name: platform

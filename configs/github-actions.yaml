# Applies one stack, and then checks that the cloud holds what the plan asked for.
# driftaudit.yaml is the file that the scheduled audit uses, with its store in a bucket.
# It needs: the three variables and the secret below, and roles/storage.objectUser on the store for SERVICE_ACCOUNT.
name: apply
on:
  push:
    branches: [main]
permissions:
  contents: read
  id-token: write
concurrency: apply-network
jobs:
  network:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: google-github-actions/auth@v3
        with:
          workload_identity_provider: ${{ vars.WORKLOAD_IDENTITY_PROVIDER }}
          service_account: ${{ vars.SERVICE_ACCOUNT }}
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - run: go install github.com/driftaudit/driftaudit/cmd/driftaudit@latest

      - name: Apply
        working-directory: envs/network
        # The plan holds secrets, so it stays on the runner.
        run: |
          terraform init -input=false
          terraform plan -input=false -out=tfplan
          terraform show -json tfplan > "$RUNNER_TEMP/plan.json"
          terraform apply -input=false tfplan

      - name: Check the apply
        env:
          STORE: ${{ vars.DRIFTAUDIT_STORE }}
          GIT_TOKEN: ${{ github.token }}
          SLACK_WEBHOOK_URL: ${{ secrets.SLACK_WEBHOOK_URL }}
        run: |
          driftaudit audit --config driftaudit.yaml --stack infra/network \
            --plan "$RUNNER_TEMP/plan.json" --changed-only --allow-empty --settle 2m \
            --notify --format markdown >> "$GITHUB_STEP_SUMMARY"

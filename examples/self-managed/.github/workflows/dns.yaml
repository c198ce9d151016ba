name: dns

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci
      - run: npm run check
      - run: npm run synth
      # It runs the app in cdktf.json too, so a new binding shows.
      - name: List the answers that change
        if: github.event_name == 'pull_request'
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: npx --no-install cluster-dns diff --base "$BASE" layout.ts --markdown >> "$GITHUB_STEP_SUMMARY"

  plan:
    # A fork gets no credentials.
    if: github.event_name == 'push' || github.event.pull_request.head.repo.full_name == github.repository
    needs: check
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      - name: Log in to the cluster
        env:
          KUBECONFIG_TEXT: ${{ secrets.KUBECONFIG }}
        run: |
          umask 077
          printf '%s\n' "$KUBECONFIG_TEXT" > "$RUNNER_TEMP/kubeconfig"
          echo "KUBECONFIG=$RUNNER_TEMP/kubeconfig" >> "$GITHUB_ENV"
      # This role only reads, so the plan takes no lock.
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.AWS_PLAN_ROLE }}
          aws-region: us-east-1
      - run: npm run synth
      - run: npx --no-install cluster-dns apply --dry-run
      - name: Plan the changes to Route53
        working-directory: cdktf.out/stacks/dns
        run: |
          terraform init -input=false
          terraform plan -input=false -lock=false -out=reviewed.tfplan
          terraform show -no-color reviewed.tfplan > plan.txt
          sed 's/^/    /' plan.txt >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: github.event_name == 'push'
        with:
          name: plan
          path: |
            cdktf.out/stacks/dns/reviewed.tfplan
            cdktf.out/stacks/dns/.terraform.lock.hcl
          include-hidden-files: true
          overwrite: true
          # A plan holds a copy of the state.
          retention-days: 7

  # It waits until a reviewer of the environment has read the plan in this run's summary.
  deploy:
    if: github.event_name == 'push'
    needs: plan
    runs-on: ubuntu-latest
    environment: production
    concurrency: dns
    permissions:
      actions: read
      contents: read
      id-token: write
    steps:
      # GitHub starts the job at once if the environment has no reviewers.
      - name: Require an approval
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          states=$(gh api "repos/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID/approvals" --jq '.[].state')
          if ! grep -qx approved <<< "$states"; then
            echo '::error::Nobody approved the plan. Give the environment "production" required reviewers, and run this job again.'
            exit 1
          fi
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      # The runner has kubectl, and needs to reach only the API server and AWS.
      - name: Log in to the cluster
        env:
          KUBECONFIG_TEXT: ${{ secrets.KUBECONFIG }}
        run: |
          umask 077
          printf '%s\n' "$KUBECONFIG_TEXT" > "$RUNNER_TEMP/kubeconfig"
          echo "KUBECONFIG=$RUNNER_TEMP/kubeconfig" >> "$GITHUB_ENV"
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.AWS_ROLE }}
          aws-region: us-east-1
      - run: npm run synth
      - run: npm run deploy:cluster
      - uses: actions/download-artifact@v4
        with:
          name: plan
          path: cdktf.out/stacks/dns
      # Terraform refuses the plan if the state has changed since. Run all jobs again for a new one.
      - name: Apply the plan that was reviewed
        working-directory: cdktf.out/stacks/dns
        run: |
          terraform init -input=false
          terraform apply -input=false reviewed.tfplan
      - run: npm run verify
      - run: npx --no-install cluster-dns verify layout.ts --route53

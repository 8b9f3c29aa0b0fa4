<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="driftaudit" tests="10" failures="2" errors="4" skipped="3">
  <testsuite name="driftaudit" tests="3" failures="0" errors="1" skipped="2">
    <testcase name="the audit is complete" classname="driftaudit">
      <error message="4 findings: 1 critical, 1 medium, 1 low, 1 info. The audit is incomplete." type="unchecked">4 findings: 1 critical, 1 medium, 1 low, 1 info. The audit is incomplete.</error>
    </testcase>
    <testcase name="warning" classname="driftaudit">
      <skipped message="the ignore rule for google_compute_disk.tmp matches nothing">the ignore rule for google_compute_disk.tmp matches nothing</skipped>
    </testcase>
    <testcase name="projects/acme-prod/global/firewalls/gke-all" classname="driftaudit">
      <skipped message="info: no audited state holds this rule">info (unmanaged): No audited state holds this rule.&#xA;Owner: GKE&#xA;Import: import {&#xA;  to = google_compute_firewall.gke_all&#xA;  id = &#34;projects/acme-prod/global/firewalls/gke-all&#34;&#xA;}</skipped>
    </testcase>
    <system-out>4 findings: 1 critical, 1 medium, 1 low, 1 info. The audit is incomplete.&#xA;12 resources checked in 4 stacks; 1 stack and 2 resources not checked; 1 finding ignored.&#xA;3 resources not audited, by type: random_id (2), google_sql_database_instance (1). --all-types audits every Google type.&#xA;Two-way audit, with no plan or code to show intent: apps.</system-out>
    <system-err>Warning: the ignore rule for google_compute_disk.tmp matches nothing&#xA;</system-err>
  </testsuite>
  <testsuite name="network" tests="2" failures="1" errors="0" skipped="1">
    <testcase name="module.edge.google_compute_firewall.web[&#34;eu&#34;] source_ranges" classname="network" file="infra/my network/main.tf" line="12">
      <failure message="critical: 0.0.0.0/0 can still reach tcp:22; the plan removed it" type="apply_mismatch">critical (apply mismatch): 0.0.0.0/0 can still reach tcp:22; the plan removed it.&#xA;intent: 10.0.0.0/24&#xA;state: 10.0.0.0/24&#xA;cloud: 10.0.0.0/24, 0.0.0.0/0&#xA;Effect: The internet can reach tcp:22 on the VM app, at 203.0.113.9.&#xA;Cause: The provider sends the old range again. Fixed in provider 9.9.9. https://github.com/hashicorp/terraform-provider-google/issues/16221&#xA;Workaround: Remove the range with gcloud.&#xA;Last change: 2026-12-01 10:30 UTC, by ci@example.com through Terraform (v1.compute.firewalls.patch).&#xA;Fix: gcloud compute firewall-rules update web --project=acme-prod --source-ranges=10.0.0.0/24&#xA;Warning: This cuts open connections.&#xA;Console: https://console.cloud.google.com/net-security/firewall-manager/firewall-policies/details/web?project=acme-prod</failure>
    </testcase>
    <testcase name="module.edge.google_compute_firewall.web[&#34;eu&#34;] description" classname="network" file="infra/my network/main.tf" line="12">
      <skipped message="low: a description was added">low (drift, inferred): A description was added.&#xA;state: (unset)&#xA;cloud: &#34;temporary, ask Sam&#34;</skipped>
    </testcase>
  </testsuite>
  <testsuite name="apps" tests="3" failures="1" errors="2" skipped="0">
    <testcase name="google_compute_instance.app metadata.db-password" classname="apps">
      <failure message="medium: the value differs from the state" type="drift">medium (drift): The value differs from the state.&#xA;Values: Sensitive, so not shown.</failure>
    </testcase>
    <testcase name="google_compute_disk.data[0]" classname="apps">
      <error message="not checked: permission compute.disks.list is missing on acme-data" type="unchecked">not checked: permission compute.disks.list is missing on acme-data</error>
    </testcase>
    <testcase name="google_compute_disk.data[1]" classname="apps">
      <error message="not checked: permission compute.disks.list is missing on acme-data" type="unchecked">not checked: permission compute.disks.list is missing on acme-data</error>
    </testcase>
  </testsuite>
  <testsuite name="old.tfstate" tests="1" failures="0" errors="1" skipped="0">
    <testcase name="old.tfstate" classname="old.tfstate">
      <error message="not checked: old.tfstate: it is a plan; run `terraform state pull` for the state" type="unchecked">not checked: old.tfstate: it is a plan; run `terraform state pull` for the state</error>
    </testcase>
  </testsuite>
  <testsuite name="dns" tests="1" failures="0" errors="0" skipped="0">
    <testcase name="no findings" classname="dns"></testcase>
  </testsuite>
</testsuites>

# Rules for `driftaudit serve`, scraped as the job driftaudit. The hour suits a schedule of 15 minutes.
groups:
  - name: driftaudit
    rules:
      - alert: DriftauditDown
        expr: up{job="driftaudit"} == 0 or absent(up{job="driftaudit"})
        for: 10m
        labels: {severity: high}
        annotations:
          summary: driftaudit is not running, so its silence means nothing.

      - alert: DriftauditNoCompleteAudit
        expr: time() - driftaudit_last_complete_audit_timestamp_seconds > 3600
        # The time is 0 from a restart until the first audit ends.
        for: 15m
        labels: {severity: high}
        annotations:
          summary: driftaudit has not checked everything for too long. Its status page says what is unchecked.

      - alert: DriftauditDeliveryFailing
        expr: increase(driftaudit_delivery_failures_total[30m]) > 1
        labels: {severity: high}
        annotations:
          summary: Alerts for {{ $labels.destination }} are not being delivered.

      - alert: DriftauditEventsFailing
        expr: driftaudit_event_subscription_failing == 1
        for: 5m
        labels: {severity: medium}
        annotations:
          summary: driftaudit cannot pull its subscription, so a change waits for the schedule.

      - alert: DriftauditReloadFailed
        expr: driftaudit_config_last_reload_successful == 0
        for: 5m
        labels: {severity: medium}
        annotations:
          summary: driftaudit's configuration is not valid. It runs on the old one, and would not start again.

      # Leave this out if the configuration has an alertmanager destination.
      - alert: DriftauditSevereFindings
        expr: sum by (stack, severity) (driftaudit_findings{severity=~"high|critical"}) > 0
        annotations:
          summary: '{{ $value }} {{ $labels.severity }} findings in {{ or $labels.stack "no stack" }}.'

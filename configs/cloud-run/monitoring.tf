# The scheduler's call succeeds as soon as the job starts, so only Monitoring sees a job that fails or never runs.

locals {
  executions = <<-FILTER
    resource.type = "cloud_run_job"
    AND resource.labels.job_name = "${google_cloud_run_v2_job.audit.name}"
    AND metric.type = "run.googleapis.com/job/completed_execution_count"
  FILTER
}

resource "google_monitoring_notification_channel" "email" {
  project      = var.project
  display_name = "driftaudit"
  type         = "email"
  labels       = { email_address = var.failure_email }

  depends_on = [google_project_service.needed]
}

resource "google_monitoring_alert_policy" "job" {
  project               = var.project
  display_name          = "driftaudit is not auditing"
  combiner              = "OR"
  notification_channels = [google_monitoring_notification_channel.email.id]

  conditions {
    display_name = "An execution failed"

    condition_threshold {
      filter          = "${local.executions} AND metric.labels.result = \"failed\""
      comparison      = "COMPARISON_GT"
      threshold_value = 0
      duration        = "0s"

      aggregations {
        alignment_period   = "900s"
        per_series_aligner = "ALIGN_SUM"
      }
    }
  }

  conditions {
    display_name = "No execution has succeeded"

    condition_absent {
      filter   = "${local.executions} AND metric.labels.result = \"succeeded\""
      duration = "${var.longest_silence_minutes * 60}s"

      aggregations {
        alignment_period   = "300s"
        per_series_aligner = "ALIGN_SUM"
      }
    }
  }
}

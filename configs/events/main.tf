# Sends Google's announcements of changes, and of state writes, to a subscription that `driftaudit serve` pulls.
#
# It needs: the Pub/Sub API in var.project, and driftaudit's service account. Whoever applies it needs
# roles/logging.configWriter on each project, folder and organization, roles/pubsub.admin, and storage.buckets.update.

terraform {
  required_version = ">= 1.5"

  required_providers {
    google = {
      source  = "hashicorp/google"
      version = ">= 6.0"
    }
  }
}

locals {
  # Admin Activity is always on. Kubernetes writes its own API calls there, many each second.
  filter = <<-FILTER
    log_id("cloudaudit.googleapis.com/activity")
    AND protoPayload.serviceName != "k8s.io"
  FILTER
  topic  = "pubsub.googleapis.com/${google_pubsub_topic.changes.id}"
}

resource "google_pubsub_topic" "changes" {
  project = var.project
  name    = "driftaudit"
}

resource "google_pubsub_subscription" "shard" {
  count = var.shards

  project              = var.project
  name                 = "driftaudit-${count.index}"
  topic                = google_pubsub_topic.changes.id
  ack_deadline_seconds = 30
  # The audit at each start finds whatever is older.
  message_retention_duration = "3600s"

  expiration_policy {
    ttl = ""
  }
}

resource "google_pubsub_subscription_iam_member" "auditor" {
  count = var.shards

  project      = var.project
  subscription = google_pubsub_subscription.shard[count.index].name
  role         = "roles/pubsub.subscriber"
  member       = "serviceAccount:${var.service_account}"
}

resource "google_logging_project_sink" "changes" {
  for_each = var.projects

  project                = each.value
  name                   = "driftaudit"
  destination            = local.topic
  filter                 = local.filter
  unique_writer_identity = true
}

resource "google_logging_folder_sink" "changes" {
  for_each = var.folders

  folder           = each.value
  name             = "driftaudit"
  destination      = local.topic
  filter           = local.filter
  include_children = true
}

resource "google_logging_organization_sink" "changes" {
  for_each = var.organizations

  org_id           = each.value
  name             = "driftaudit"
  destination      = local.topic
  filter           = local.filter
  include_children = true
}

data "google_storage_project_service_account" "states" {
  for_each = var.state_buckets

  project = each.value
}

resource "google_pubsub_topic_iam_member" "publishers" {
  for_each = merge(
    { for id, sink in google_logging_project_sink.changes : "projects/${id}" => sink.writer_identity },
    { for id, sink in google_logging_folder_sink.changes : "folders/${id}" => sink.writer_identity },
    { for id, sink in google_logging_organization_sink.changes : "organizations/${id}" => sink.writer_identity },
    { for bucket, account in data.google_storage_project_service_account.states : "buckets/${bucket}" => account.member },
  )

  project = var.project
  topic   = google_pubsub_topic.changes.name
  role    = "roles/pubsub.publisher"
  member  = each.value
}

resource "google_storage_notification" "states" {
  for_each = var.state_buckets

  bucket         = each.key
  topic          = google_pubsub_topic.changes.id
  event_types    = ["OBJECT_FINALIZE"]
  payload_format = "NONE"

  depends_on = [google_pubsub_topic_iam_member.publishers]
}

output "subscription" {
  description = "The value of events.subscription in driftaudit's configuration."
  value       = "projects/${var.project}/subscriptions/driftaudit-{shard}"
}

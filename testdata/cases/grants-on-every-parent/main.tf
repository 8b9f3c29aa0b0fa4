data "google_iam_policy" "whole" {
  binding {
    role    = "roles/viewer"
    members = ["group:sre@example.com"]
  }
}

resource "google_organization_iam_member" "this" {
  org_id = "123456789012"
  role   = "roles/viewer"
  member = "user:Ana@example.com"
}
resource "google_organization_iam_binding" "this" {
  org_id  = "123456789012"
  role    = "roles/browser"
  members = ["group:sre@example.com"]
}
resource "google_organization_iam_policy" "this" {
  org_id      = "123456789013"
  policy_data = data.google_iam_policy.whole.policy_data
}

resource "google_storage_bucket_iam_member" "this" {
  bucket = "acme-one"
  role   = "roles/viewer"
  member = "user:Ana@example.com"
}
resource "google_storage_bucket_iam_binding" "this" {
  bucket  = "acme-one"
  role    = "roles/browser"
  members = ["group:sre@example.com"]
}
resource "google_storage_bucket_iam_policy" "this" {
  bucket      = "acme-two"
  policy_data = data.google_iam_policy.whole.policy_data
}

resource "google_secret_manager_secret_iam_member" "this" {
  secret_id = "one"
  role      = "roles/viewer"
  member    = "user:Ana@example.com"
}
resource "google_secret_manager_secret_iam_binding" "this" {
  secret_id = "one"
  role      = "roles/browser"
  members   = ["group:sre@example.com"]
}
resource "google_secret_manager_secret_iam_policy" "this" {
  secret_id   = "two"
  policy_data = data.google_iam_policy.whole.policy_data
}

resource "google_kms_key_ring_iam_member" "this" {
  key_ring_id = "acme-prod/us-central1/one"
  role        = "roles/viewer"
  member      = "user:Ana@example.com"
}
resource "google_kms_key_ring_iam_binding" "this" {
  key_ring_id = "acme-prod/us-central1/one"
  role        = "roles/browser"
  members     = ["group:sre@example.com"]
}
resource "google_kms_key_ring_iam_policy" "this" {
  key_ring_id = "acme-prod/us-central1/two"
  policy_data = data.google_iam_policy.whole.policy_data
}

resource "google_kms_crypto_key_iam_member" "this" {
  crypto_key_id = "us-central1/one/one"
  role          = "roles/viewer"
  member        = "user:Ana@example.com"
}
resource "google_kms_crypto_key_iam_binding" "this" {
  crypto_key_id = "us-central1/one/one"
  role          = "roles/browser"
  members       = ["group:sre@example.com"]
}
resource "google_kms_crypto_key_iam_policy" "this" {
  crypto_key_id = "us-central1/one/two"
  policy_data   = data.google_iam_policy.whole.policy_data
}

resource "google_pubsub_topic_iam_member" "this" {
  topic  = "projects/acme-prod/topics/one"
  role   = "roles/viewer"
  member = "user:Ana@example.com"
}
resource "google_pubsub_topic_iam_binding" "this" {
  topic   = "projects/acme-prod/topics/one"
  role    = "roles/browser"
  members = ["group:sre@example.com"]
}
resource "google_pubsub_topic_iam_policy" "this" {
  topic       = "projects/acme-prod/topics/two"
  policy_data = data.google_iam_policy.whole.policy_data
}

resource "google_pubsub_subscription_iam_member" "this" {
  subscription = "one"
  role         = "roles/viewer"
  member       = "user:Ana@example.com"
}
resource "google_pubsub_subscription_iam_binding" "this" {
  subscription = "one"
  role         = "roles/browser"
  members      = ["group:sre@example.com"]
}
resource "google_pubsub_subscription_iam_policy" "this" {
  subscription = "two"
  policy_data  = data.google_iam_policy.whole.policy_data
}

resource "google_artifact_registry_repository_iam_member" "this" {
  location   = "us-central1"
  repository = "one"
  role       = "roles/viewer"
  member     = "user:Ana@example.com"
}
resource "google_artifact_registry_repository_iam_binding" "this" {
  location   = "us-central1"
  repository = "one"
  role       = "roles/browser"
  members    = ["group:sre@example.com"]
}
resource "google_artifact_registry_repository_iam_policy" "this" {
  location    = "us-central1"
  repository  = "two"
  policy_data = data.google_iam_policy.whole.policy_data
}

resource "google_cloud_run_v2_service_iam_member" "this" {
  location = "us-central1"
  name     = "one"
  role     = "roles/viewer"
  member   = "user:Ana@example.com"
}
resource "google_cloud_run_v2_service_iam_binding" "this" {
  location = "us-central1"
  name     = "one"
  role     = "roles/browser"
  members  = ["group:sre@example.com"]
}
resource "google_cloud_run_v2_service_iam_policy" "this" {
  location    = "us-central1"
  name        = "two"
  policy_data = data.google_iam_policy.whole.policy_data
}

resource "google_cloud_run_service_iam_member" "this" {
  location = "us-central1"
  service  = "three"
  role     = "roles/viewer"
  member   = "user:Ana@example.com"
}
resource "google_cloud_run_service_iam_binding" "this" {
  location = "us-central1"
  service  = "three"
  role     = "roles/browser"
  members  = ["group:sre@example.com"]
}
resource "google_cloud_run_service_iam_policy" "this" {
  location    = "us-central1"
  service     = "four"
  policy_data = data.google_iam_policy.whole.policy_data
}

resource "google_cloud_run_v2_job_iam_member" "this" {
  location = "us-central1"
  name     = "one"
  role     = "roles/viewer"
  member   = "user:Ana@example.com"
}
resource "google_cloud_run_v2_job_iam_binding" "this" {
  location = "us-central1"
  name     = "one"
  role     = "roles/browser"
  members  = ["group:sre@example.com"]
}
resource "google_cloud_run_v2_job_iam_policy" "this" {
  location    = "us-central1"
  name        = "two"
  policy_data = data.google_iam_policy.whole.policy_data
}

resource "google_project_iam_audit_config" "this" {
  project = "acme-prod"
  service = "allServices"
  audit_log_config {
    log_type = "ADMIN_READ"
  }
  audit_log_config {
    log_type         = "DATA_READ"
    exempted_members = ["user:ana@example.com"]
  }
}

resource "google_folder_iam_audit_config" "this" {
  folder  = "folders/555000111333"
  service = "allServices"
  audit_log_config {
    log_type = "ADMIN_READ"
  }
  audit_log_config {
    log_type         = "DATA_READ"
    exempted_members = ["user:ana@example.com"]
  }
}

resource "google_organization_iam_audit_config" "this" {
  org_id  = "123456789014"
  service = "allServices"
  audit_log_config {
    log_type = "ADMIN_READ"
  }
  audit_log_config {
    log_type         = "DATA_READ"
    exempted_members = ["user:ana@example.com"]
  }
}

resource "google_service_account" "app" {
  account_id   = "app-runner"
  display_name = "App"
}

resource "google_service_account" "ci" {
  account_id = "ci-runner"
}

resource "google_compute_network" "vpc" {
  name                    = "vpc"
  auto_create_subnetworks = false
  mtu                     = 1500
}

resource "google_compute_subnetwork" "app" {
  name          = "app"
  network       = google_compute_network.vpc.id
  ip_cidr_range = "10.10.0.0/20"
  secondary_ip_range {
    range_name    = "pods"
    ip_cidr_range = "10.20.0.0/16"
  }

  log_config {
    flow_sampling = 0.25
  }

}

resource "google_compute_subnetwork" "tools" {
  name          = "tools"
  network       = google_compute_network.vpc.name
  ip_cidr_range = "10.11.0.0/24"
}

resource "google_compute_disk" "data" {
  name   = "data"
  size   = 50
  type   = "pd-balanced"
  labels = { env = "prod" }
  image  = "debian-cloud/debian-12"
}

resource "google_compute_disk" "logs" {
  name = "logs"
  size = 10
}

resource "google_compute_instance" "app" {
  name = "app"

  machine_type               = "n1-standard-4"
  min_cpu_platform           = "Intel Skylake"
  tags                       = ["web", "api"]
  labels                     = { env = "prod" }
  metadata                   = { enable-oslogin = "TRUE", db-password = "canary-hunter2" }
  metadata_startup_script    = "echo canary-boot-secret"
  key_revocation_action_type = "NONE"
  service_account {
    email  = google_service_account.app.email
    scopes = ["storage-ro", "logging-write"]
  }
  network_interface {
    subnetwork  = google_compute_subnetwork.app.id
    network_ip  = "10.10.0.5"
    nic_type    = "GVNIC"
    queue_count = 2
    stack_type  = "IPV4_IPV6"
    alias_ip_range {
      ip_cidr_range         = "10.20.1.0/24"
      subnetwork_range_name = "pods"
    }
    access_config {
      network_tier = "PREMIUM"
    }
    ipv6_access_config {
      network_tier = "PREMIUM"
    }
  }
  scheduling {
    automatic_restart           = false
    on_host_maintenance         = "TERMINATE"
    provisioning_model          = "STANDARD"
    instance_termination_action = "STOP"
    max_run_duration {
      seconds = 86400
    }
    node_affinities {
      key      = "pool"
      operator = "IN"
      values   = ["a", "b"]
    }
  }
  shielded_instance_config {
    enable_secure_boot = true
  }
  advanced_machine_features {
    threads_per_core = 1
  }
  guest_accelerator {
    type  = "nvidia-tesla-t4"
    count = 1
  }
  reservation_affinity {
    type = "NO_RESERVATION"
  }

  desired_status = "RUNNING"
  boot_disk {
    interface         = "SCSI"
    kms_key_self_link = "projects/acme-prod/locations/us-central1/keyRings/main/cryptoKeys/disks"
    guest_os_features = ["GVNIC"]
    initialize_params {
      image  = "debian-cloud/debian-12"
      size   = 20
      type   = "pd-ssd"
      labels = { role = "boot" }
    }

  }

  attached_disk {
    source            = google_compute_disk.data.id
    device_name       = "data"
    kms_key_self_link = "projects/acme-prod/locations/us-central1/keyRings/main/cryptoKeys/disks"
  }

  scratch_disk {
    interface = "NVME"
  }

}

resource "google_compute_instance_template" "app" {
  name = "app"

  machine_type               = "n1-standard-4"
  min_cpu_platform           = "Intel Skylake"
  tags                       = ["web", "api"]
  labels                     = { env = "prod" }
  metadata                   = { enable-oslogin = "TRUE", db-password = "canary-hunter2" }
  metadata_startup_script    = "echo canary-boot-secret"
  key_revocation_action_type = "NONE"
  service_account {
    email  = google_service_account.app.email
    scopes = ["storage-ro", "logging-write"]
  }
  network_interface {
    subnetwork  = google_compute_subnetwork.app.id
    network_ip  = "10.10.0.6"
    nic_type    = "GVNIC"
    queue_count = 2
    stack_type  = "IPV4_IPV6"
    alias_ip_range {
      ip_cidr_range         = "10.20.2.0/24"
      subnetwork_range_name = "pods"
    }
    access_config {
      network_tier = "PREMIUM"
    }
    ipv6_access_config {
      network_tier = "PREMIUM"
    }
  }
  scheduling {
    automatic_restart           = false
    on_host_maintenance         = "TERMINATE"
    provisioning_model          = "STANDARD"
    instance_termination_action = "STOP"
    max_run_duration {
      seconds = 86400
    }
    node_affinities {
      key      = "pool"
      operator = "IN"
      values   = ["a", "b"]
    }
  }
  shielded_instance_config {
    enable_secure_boot = true
  }
  advanced_machine_features {
    threads_per_core = 1
  }
  guest_accelerator {
    type  = "nvidia-tesla-t4"
    count = 1
  }
  reservation_affinity {
    type = "NO_RESERVATION"
  }

  disk {
    source_image      = "debian-cloud/debian-12"
    disk_size_gb      = 20
    disk_type         = "pd-balanced"
    labels            = { role = "boot" }
    guest_os_features = ["GVNIC"]
    disk_encryption_key {
      kms_key_self_link = "projects/acme-prod/locations/us-central1/keyRings/main/cryptoKeys/disks"
    }
  }
  disk {
    device_name  = "scratch"
    type         = "SCRATCH"
    disk_type    = "local-ssd"
    interface    = "NVME"
    disk_size_gb = 375
  }
}

resource "google_compute_region_instance_template" "app" {
  name = "app-regional"

  machine_type               = "n1-standard-4"
  min_cpu_platform           = "Intel Skylake"
  tags                       = ["web", "api"]
  labels                     = { env = "prod" }
  metadata                   = { enable-oslogin = "TRUE", db-password = "canary-hunter2" }
  metadata_startup_script    = "echo canary-boot-secret"
  key_revocation_action_type = "NONE"
  service_account {
    email  = google_service_account.app.email
    scopes = ["storage-ro", "logging-write"]
  }
  network_interface {
    subnetwork  = google_compute_subnetwork.app.id
    network_ip  = "10.10.0.7"
    nic_type    = "GVNIC"
    queue_count = 2
    stack_type  = "IPV4_IPV6"
    alias_ip_range {
      ip_cidr_range         = "10.20.3.0/24"
      subnetwork_range_name = "pods"
    }
    access_config {
      network_tier = "PREMIUM"
    }
    ipv6_access_config {
      network_tier = "PREMIUM"
    }
  }
  scheduling {
    automatic_restart           = false
    on_host_maintenance         = "TERMINATE"
    provisioning_model          = "STANDARD"
    instance_termination_action = "STOP"
    max_run_duration {
      seconds = 86400
    }
    node_affinities {
      key      = "pool"
      operator = "IN"
      values   = ["a", "b"]
    }
  }
  shielded_instance_config {
    enable_secure_boot = true
  }
  advanced_machine_features {
    threads_per_core = 1
  }
  guest_accelerator {
    type  = "nvidia-tesla-t4"
    count = 1
  }
  reservation_affinity {
    type = "NO_RESERVATION"
  }

  disk {
    source_image      = "debian-cloud/debian-12"
    disk_size_gb      = 20
    disk_type         = "pd-balanced"
    labels            = { role = "boot" }
    guest_os_features = ["GVNIC"]
    disk_encryption_key {
      kms_key_self_link = "projects/acme-prod/locations/us-central1/keyRings/main/cryptoKeys/disks"
    }
  }
  disk {
    device_name  = "scratch"
    type         = "SCRATCH"
    disk_type    = "local-ssd"
    interface    = "NVME"
    disk_size_gb = 375
  }
}

resource "google_compute_instance_template" "worker" {
  name_prefix  = "worker-"
  machine_type = "e2-small"
  tags         = ["worker"]
  metadata     = { enable-oslogin = "TRUE" }
  disk {
    source_image = "debian-cloud/debian-12"
  }

  network_interface {
    network = "default"
  }

}

resource "google_compute_instance_from_template" "worker" {
  name                     = "worker"
  source_instance_template = google_compute_instance_template.worker.self_link
  lifecycle {
    ignore_changes = [attached_disk]
  }

}

resource "google_compute_attached_disk" "logs" {
  disk      = google_compute_disk.logs.id
  instance  = google_compute_instance_from_template.worker.id
  interface = "SCSI"
}

resource "google_compute_firewall" "web" {
  name          = "web"
  network       = google_compute_network.vpc.name
  source_ranges = ["10.0.0.0/24"]
  target_tags   = ["web"]
  allow {
    protocol = "tcp"
    ports    = ["80", "443"]
  }

}

resource "google_compute_firewall" "egress" {
  name      = "egress"
  network   = google_compute_network.vpc.id
  direction = "EGRESS"
  deny {
    protocol = "all"
  }

}

resource "google_compute_project_metadata" "tools" {
  project  = "acme-tools"
  metadata = { enable-oslogin = "TRUE", token = "canary-project" }
}

resource "google_compute_project_metadata_item" "token" {
  key   = "token"
  value = "canary-item"
}

resource "google_project_iam_custom_role" "deployer" {
  role_id     = "deployer"
  title       = "Deployer"
  permissions = ["compute.instances.get", "compute.instances.list"]
}

resource "google_folder" "team" {
  display_name = "Team"
  parent       = "organizations/123456789012"
}

resource "google_assured_workloads_workload" "eu" {
  display_name              = "EU Support"
  compliance_regime         = "EU_DATA_BOUNDARY_AND_SUPPORT"
  location                  = "europe-west3"
  organization              = "123456789012"
  labels                    = { owner = "grc" }
  enable_sovereign_controls = true
}

resource "google_project_iam_member" "this" {
  project = "acme-prod"
  role    = "roles/compute.viewer"
  member  = "user:On.Call@example.com"
  condition {
    title      = "until-2030"
    expression = "request.time < timestamp(\"2030-01-01T00:00:00Z\")"
  }

}

resource "google_project_iam_binding" "this" {
  project = "acme-prod"
  role    = "roles/browser"
  members = ["group:sre@example.com", "serviceAccount:${google_service_account.ci.email}"]
}

resource "google_project_iam_policy" "this" {
  project     = "acme-tools"
  policy_data = jsonencode({ bindings = [{ role = "roles/browser", members = ["group:sre@example.com"] }, { role = "roles/browser", members = ["group:dba@example.com"] }] })
}

resource "google_folder_iam_member" "this" {
  folder = google_folder.team.name
  role   = "roles/compute.viewer"
  member = "user:On.Call@example.com"
  condition {
    title      = "until-2030"
    expression = "request.time < timestamp(\"2030-01-01T00:00:00Z\")"
  }

}

resource "google_folder_iam_binding" "this" {
  folder  = google_folder.team.name
  role    = "roles/browser"
  members = ["group:sre@example.com", "serviceAccount:${google_service_account.ci.email}"]
}

resource "google_folder_iam_policy" "this" {
  folder      = "555000111444"
  policy_data = jsonencode({ bindings = [{ role = "roles/browser", members = ["group:sre@example.com"] }, { role = "roles/browser", members = ["group:dba@example.com"] }] })
}

resource "google_service_account_iam_member" "this" {
  service_account_id = google_service_account.app.name
  role               = "roles/compute.viewer"
  member             = "user:On.Call@example.com"
  condition {
    title      = "until-2030"
    expression = "request.time < timestamp(\"2030-01-01T00:00:00Z\")"
  }

}

resource "google_service_account_iam_binding" "this" {
  service_account_id = google_service_account.app.name
  role               = "roles/browser"
  members            = ["group:sre@example.com", "serviceAccount:${google_service_account.ci.email}"]
}

resource "google_service_account_iam_policy" "this" {
  service_account_id = google_service_account.ci.name
  policy_data        = jsonencode({ bindings = [{ role = "roles/browser", members = ["group:sre@example.com"] }, { role = "roles/browser", members = ["group:dba@example.com"] }] })
}

resource "google_compute_instance_iam_member" "this" {
  instance_name = google_compute_instance.app.name
  role          = "roles/compute.viewer"
  member        = "user:On.Call@example.com"
  condition {
    title      = "until-2030"
    expression = "request.time < timestamp(\"2030-01-01T00:00:00Z\")"
  }

}

resource "google_compute_instance_iam_binding" "this" {
  instance_name = google_compute_instance.app.name
  role          = "roles/browser"
  members       = ["group:sre@example.com", "serviceAccount:${google_service_account.ci.email}"]
}

resource "google_compute_instance_iam_policy" "this" {
  instance_name = google_compute_instance_from_template.worker.name
  policy_data   = jsonencode({ bindings = [{ role = "roles/browser", members = ["group:sre@example.com"] }, { role = "roles/browser", members = ["group:dba@example.com"] }] })
}

resource "google_compute_subnetwork_iam_member" "this" {
  subnetwork = google_compute_subnetwork.app.name
  role       = "roles/compute.viewer"
  member     = "user:On.Call@example.com"
  condition {
    title      = "until-2030"
    expression = "request.time < timestamp(\"2030-01-01T00:00:00Z\")"
  }

}

resource "google_compute_subnetwork_iam_binding" "this" {
  subnetwork = google_compute_subnetwork.app.name
  role       = "roles/browser"
  members    = ["group:sre@example.com", "serviceAccount:${google_service_account.ci.email}"]
}

resource "google_compute_subnetwork_iam_policy" "this" {
  subnetwork  = google_compute_subnetwork.tools.name
  policy_data = jsonencode({ bindings = [{ role = "roles/browser", members = ["group:sre@example.com"] }, { role = "roles/browser", members = ["group:dba@example.com"] }] })
}

resource "google_iap_tunnel_instance_iam_member" "this" {
  instance = google_compute_instance.app.name
  role     = "roles/compute.viewer"
  member   = "user:On.Call@example.com"
  condition {
    title      = "until-2030"
    expression = "request.time < timestamp(\"2030-01-01T00:00:00Z\")"
  }

}

resource "google_iap_tunnel_instance_iam_binding" "this" {
  instance = google_compute_instance.app.name
  role     = "roles/browser"
  members  = ["group:sre@example.com", "serviceAccount:${google_service_account.ci.email}"]
}

resource "google_iap_tunnel_instance_iam_policy" "this" {
  instance    = google_compute_instance_from_template.worker.name
  policy_data = jsonencode({ bindings = [{ role = "roles/browser", members = ["group:sre@example.com"] }, { role = "roles/browser", members = ["group:dba@example.com"] }] })
}


resource "google_service_account" "app" {
  account_id = "app-runner"
}

resource "google_compute_network" "vpc" {
  name                    = "vpc"
  auto_create_subnetworks = false
}

resource "google_compute_subnetwork" "app" {
  name                     = "app"
  network                  = google_compute_network.vpc.id
  ip_cidr_range            = "10.10.0.0/20"
  private_ip_google_access = true
  secondary_ip_range {
    range_name    = "pods"
    ip_cidr_range = "10.20.0.0/16"
  }

}

resource "google_compute_disk" "data" {
  name = "data"
  size = 50
  type = "pd-balanced"
}

resource "google_compute_instance" "app" {
  name                    = "app"
  machine_type            = "n2-standard-2"
  description             = "order service"
  tags                    = ["web", "api"]
  min_cpu_platform        = "Intel Ice Lake"
  labels                  = { env = "prod", team = "orders" }
  metadata                = { enable-oslogin = "TRUE", db-password = "canary-hunter2" }
  metadata_startup_script = "echo canary-boot-secret"
  deletion_protection     = true
  hostname                = "app.example.com"
  boot_disk {
    initialize_params {
      image = "debian-cloud/debian-12"
      size  = 20
      type  = "pd-ssd"
    }

  }

  attached_disk {
    source      = google_compute_disk.data.id
    device_name = "data"
  }

  network_interface {
    subnetwork = google_compute_subnetwork.app.name
    alias_ip_range {
      ip_cidr_range         = "10.20.1.0/24"
      subnetwork_range_name = "pods"
    }

  }

  service_account {
    email  = google_service_account.app.email
    scopes = ["storage-ro", "logging-write", "trace"]
  }

  shielded_instance_config {
    enable_secure_boot = true
  }

}

resource "google_compute_instance" "batch" {
  count          = 2
  name           = "batch-${count.index}"
  machine_type   = "e2-small"
  desired_status = "RUNNING"
  boot_disk {
    initialize_params {
      image = "debian-cloud/debian-12"
    }

  }

  network_interface {
    subnetwork = google_compute_subnetwork.app.self_link
    access_config {}
  }

  scheduling {
    preemptible       = true
    automatic_restart = false
  }

}

resource "google_compute_firewall" "web" {
  name          = "web"
  network       = google_compute_network.vpc.name
  source_ranges = ["130.211.0.0/22", "35.191.0.0/16", "192.0.2.7"]
  target_tags   = ["web"]
  allow {
    protocol = "TCP"
    ports    = ["443", "80", "8000-8080"]
  }

  allow {
    protocol = "icmp"
  }

  log_config {
    metadata = "INCLUDE_ALL_METADATA"
  }

}

resource "google_compute_firewall" "v6" {
  name          = "v6"
  network       = google_compute_network.vpc.self_link
  source_ranges = ["2001:0db8:0000:0000::/64"]
  allow {
    protocol = "58"
  }

}

resource "google_compute_firewall" "egress" {
  name                    = "egress"
  network                 = google_compute_network.vpc.id
  direction               = "EGRESS"
  priority                = 0
  target_service_accounts = [google_service_account.app.email]
  deny {
    protocol = "all"
  }

}

resource "google_assured_workloads_workload" "eu" {
  display_name      = "EU Support"
  compliance_regime = "EU_REGIONS_AND_SUPPORT"
  location          = "europe-west3"
  organization      = "123456789012"
  labels            = { owner = "grc" }
  billing_account   = "billingAccounts/000000-000000-000000"
}

resource "google_project_iam_member" "logs" {
  project = "acme-prod"
  role    = "roles/logging.logWriter"
  member  = "serviceAccount:${google_service_account.app.email}"
}

resource "google_project_iam_member" "oncall" {
  project = "acme-prod"
  role    = "roles/compute.osLogin"
  member  = "user:On.Call@example.com"
  condition {
    title      = "until-2030"
    expression = "request.time < timestamp(\"2030-01-01T00:00:00Z\")"
  }

}

resource "google_service_account_iam_binding" "users" {
  service_account_id = google_service_account.app.name
  role               = "roles/iam.serviceAccountUser"
  members            = ["group:sre@example.com"]
}

resource "google_compute_instance_iam_member" "admin" {
  instance_name = google_compute_instance.app.name
  role          = "roles/compute.osAdminLogin"
  member        = "group:sre@example.com"
}


resource "google_compute_firewall" "new" {
  name          = "moved"
  network       = "default"
  source_ranges = ["10.0.0.0/24"]
  allow {
    protocol = "tcp"
  }

}

resource "google_compute_firewall" "imported" {
  name          = "imported"
  network       = "default"
  source_ranges = ["10.0.0.0/24"]
  allow {
    protocol = "tcp"
  }

}

moved {
  from = google_compute_firewall.old
  to   = google_compute_firewall.new
}
import {
  to = google_compute_firewall.imported
  id = "projects/acme-prod/global/firewalls/imported"
}
removed {
  from = google_compute_firewall.forgotten
  lifecycle {
    destroy = false
  }

}

resource "google_compute_firewall" "web" {
  name          = "web"
  network       = "default"
  source_ranges = ["10.0.0.0/24"]
  allow {
    protocol = "tcp"
    ports    = ["80"]
  }

}


resource "google_compute_subnetwork" "app" {
  name          = "app"
  network       = "default"
  ip_cidr_range = "10.10.0.0/20"
}


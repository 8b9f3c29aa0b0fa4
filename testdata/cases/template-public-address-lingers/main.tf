resource "google_compute_instance_template" "app" {
  name         = "app"
  machine_type = "e2-small"
  disk {
    source_image = "debian-cloud/debian-12"
  }

  network_interface {
    network = "default"
  }

}

resource "google_compute_instance_from_template" "app" {
  name                     = "app"
  source_instance_template = google_compute_instance_template.app.self_link
  network_interface {
    network = "default"
  }

}


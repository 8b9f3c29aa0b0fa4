package gcp

import (
	"net/url"
	"strings"
)

// consoleLink points at the resource's page in the Cloud Console or, for a part of one, at the page that shows it.
func consoleLink(resourceType, name string) string {
	owner, location, short := url.QueryEscape(segment(name, 1)), url.PathEscape(segment(name, 3)), url.PathEscape(shortName(name))
	page := "iam-admin/iam"
	switch kind := shortName(strings.TrimSuffix(name, "/"+shortName(name))); {
	case kind == "workloads":
		return "https://console.cloud.google.com/compliance/assuredworkloads?organizationId=" + owner
	case kind == "folders":
		return "https://console.cloud.google.com/iam-admin/iam?folder=" + owner
	case segment(name, 2) == "iap_tunnel":
		page = "security/iap"
	case strings.HasPrefix(resourceType, "google_compute_project_metadata"):
		page = "compute/metadata"
	case kind == "instanceTemplates":
		page = "compute/instanceTemplates/list"
	case kind != "projects":
		page = map[string]string{
			"instances":       "compute/instancesDetail/zones/" + location + "/instances/" + short,
			"disks":           "compute/disksDetail/zones/" + location + "/disks/" + short,
			"firewalls":       "networking/firewalls/details/" + short,
			"networks":        "networking/networks/details/" + short,
			"subnetworks":     "networking/subnetworks/details/" + location + "/" + short,
			"serviceAccounts": "iam-admin/serviceaccounts",
			"roles":           "iam-admin/roles",
		}[kind]
	}
	return "https://console.cloud.google.com/" + page + "?project=" + owner
}

package gcp

import (
	"net/url"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftaudit/driftaudit/internal/cloud"
	"github.com/driftaudit/driftaudit/internal/fields"
)

// fix gives a gcloud command where Terraform cannot put it right, and otherwise a targeted apply.
func fix(c *cloud.Case, s *fields.Subject) *cloud.Fix {
	f := &cloud.Fix{}
	if c.Resource != "" {
		f.Console = consoleLink(c.Object.Type, c.Resource)
	}
	switch {
	case accountWasDropped(c, s) && c.Want.Set() && !c.Sensitive:
		f.Command = gcloud(c, "instances", "set-service-account", "--service-account="+c.Want.Text(), "--no-scopes")
		if s.State.Get("current_status").Text() != "TERMINATED" {
			f.Command = gcloud(c, "instances", "stop") + " && " + f.Command + " && " + gcloud(c, "instances", "start")
			f.Warning = "This stops the VM, and an ephemeral public address will change."
		}
	case emptied(c, "source_ranges") && (hasOtherSources(s) || egress(s.State.Get("direction").Text())):
		f.Command = gcloud(c, "firewall-rules", "update", "--source-ranges=")
		if c.Situation == cloud.Hazardous {
			f.Warning = "If the code or a module sets the range, remove it there, or the next apply puts it back."
		}
	case emptied(c, "source_ranges"):
		f.Warning = "Google opens an ingress rule that has no source to 0.0.0.0/0. Give it a source, or remove it."
	case emptied(c, "destination_ranges") && egress(s.State.Get("direction").Text()):
		f.Command = gcloud(c, "firewall-rules", "update", "--destination-ranges="+everyIPv4)
	case emptied(c, "destination_ranges"):
		f.Command = gcloud(c, "firewall-rules", "update", "--destination-ranges=")
	default:
		terraformFix(f, c)
	}
	return f
}

func terraformFix(f *cloud.Fix, c *cloud.Case) {
	apply := func(flags ...string) string {
		program := "terraform"
		if c.Object.OpenTofu {
			program = "tofu"
		}
		return shellescape.QuoteCommand(append([]string{program, "apply"}, flags...))
	}
	target := "-target=" + c.Object.Address
	switch {
	case c.Situation == cloud.Hazardous: // only a change to the code helps
	case c.Situation == cloud.Unimported:
		f.Warning = "If no import or moved block waits for its apply, add one: Terraform would try to create it a second time."
	case c.Situation == cloud.Survived:
		f.Warning = "Terraform no longer knows this resource. Check that it is unused before you delete it."
		if collection, ok := map[string]string{firewallTypeName: "firewall-rules", instanceTypeName: "instances", fromTemplateTypeName: "instances"}[c.Object.Type]; ok {
			f.Command = gcloud(c, collection, "delete")
		}
	case c.Situation == cloud.Stale:
		f.Command = apply("-refresh-only", target)
	case c.Situation == cloud.Gone:
		f.Command, f.Warning = apply(target), "This creates a new resource, without the data or grants of the old one."
	case c.Unplanned:
		f.Warning = "Terraform plans no change here. Write the value that you mean in the code, or replace the resource with " +
			apply("-replace="+c.Object.Address) + ", which destroys it first."
	case c.Disruption == fields.Replaces || strings.HasSuffix(c.Object.Type, "_instance_template"):
		f.Command, f.Warning = apply(target), "This replaces the resource. Read the plan before you approve it."
	case c.Disruption == fields.StopsVM:
		f.Command, f.Warning = apply(target), "This stops the VM, and needs allow_stopping_for_update."
	default:
		f.Command = apply(target)
	}
}

func gcloud(c *cloud.Case, collection, verb string, flags ...string) string {
	words := []string{"gcloud", "compute", collection, verb, shortName(c.Resource), "--project=" + projectOf(c.Resource)}
	if segment(c.Resource, 2) == zonal.segment {
		words = append(words, "--zone="+segment(c.Resource, 3))
	}
	return shellescape.QuoteCommand(append(words, flags...))
}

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

package gcp

import (
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/cloud"
	"github.com/driftaudit/driftaudit/internal/fields"
)

const providerIssues = "https://github.com/hashicorp/terraform-provider-google/issues/"

// knownFault is a provider fault that a case in testdata reproduces.
type knownFault struct {
	fits func(*cloud.Case, *fields.Subject) bool
	cloud.Cause
}

// knownFaults are tried in order.
var knownFaults = []knownFault{
	{accountWasDropped, cloud.Cause{
		Summary: "The provider leaves out a service_account block whose scopes are empty, and then hides that from every plan.",
		Issue:   providerIssues + "13807", FixedIn: "5.36.0",
		Workaround: `Upgrade the provider, or set scopes = ["cloud-platform"].`,
	}},
	{func(c *cloud.Case, s *fields.Subject) bool {
		return rangeLingers(c, s) && slices.Equal(c.Got.Texts(), []string{everyIPv4})
	}, cloud.Cause{
		Summary:    "The provider hides the removal of a lone 0.0.0.0/0, so the plan is clean while the rule stays open.",
		Issue:      providerIssues + "16221",
		Workaround: "Clear the ranges with gcloud, or replace the rule. Applying again does not cure it.",
	}},
	{rangeLingers, cloud.Cause{
		Summary:    "When the last source range is removed, the provider sends the old ranges again in its update.",
		Issue:      providerIssues + "16221",
		Workaround: "Clear the ranges with gcloud, or replace the rule. Applying again does not cure it.",
	}},
	{func(c *cloud.Case, _ *fields.Subject) bool {
		return c.Situation == cloud.Mismatched && emptied(c, "destination_ranges")
	}, cloud.Cause{
		Summary:    "destination_ranges is computed, so deleting it from the code plans no change and the old ranges stay.",
		Issue:      providerIssues + "14270",
		Workaround: `Write the ranges that you mean, such as ["0.0.0.0/0"], or clear them with gcloud.`,
	}},
	{func(c *cloud.Case, s *fields.Subject) bool {
		return mismatchIn(c, firewallTypeName, "source_ranges") && keptTheWorld(s)
	}, cloud.Cause{
		Summary:    "When a lone 0.0.0.0/0 is replaced by another range, the provider plans and sends both.",
		Issue:      providerIssues + "29230",
		Workaround: "Apply a second time, or set the ranges with gcloud.",
	}},
	{func(c *cloud.Case, s *fields.Subject) bool {
		return mismatchIn(c, "google_compute_subnetwork", "log_config") && hasFlowLogsFlag(s) && c.Want.True()
	}, cloud.Cause{
		Summary: "The provider hides a new log_config block from the plan unless enable_flow_logs is set too.",
		Issue:   providerIssues + "21950", FixedIn: "6.28.0",
		Workaround: "Upgrade the provider, or set enable_flow_logs = true.",
	}},
	{func(c *cloud.Case, s *fields.Subject) bool {
		return mismatchIn(c, "google_compute_subnetwork", "log_config") && hasFlowLogsFlag(s)
	}, cloud.Cause{
		Summary: "enable_flow_logs is computed, so deleting log_config plans no change and the logs stay on.",
		Issue:   providerIssues + "22289", FixedIn: "7.0.0",
		Workaround: "Set enable_flow_logs = false, or turn the logs off with gcloud.",
	}},
	{func(c *cloud.Case, _ *fields.Subject) bool {
		return c.Situation == cloud.Mismatched && strings.HasPrefix(c.Field, "labels.") && c.Want.Set() && c.Want.Text() == "" && c.Got.Set()
	}, cloud.Cause{
		Summary:    "The provider takes a label whose value becomes empty for one that has not changed.",
		Issue:      providerIssues + "16750",
		Workaround: "Remove the label in one apply and add it in the next, or give it a value.",
	}},
	{func(c *cloud.Case, _ *fields.Subject) bool {
		return mismatchIn(c, "google_compute_network", "bgp_always_compare_med") && c.Got.True()
	}, cloud.Cause{
		Summary: "The provider leaves false out of its update, so the setting stays true however often it is applied.",
		Issue:   "https://github.com/GoogleCloudPlatform/magic-modules/pull/14424", FixedIn: "6.43.0",
		Workaround: "Upgrade the provider, or turn it off with gcloud.",
	}},
	{func(c *cloud.Case, s *fields.Subject) bool {
		return mismatchIn(c, "google_project_iam_custom_role", "stage") && s.Created && c.Want.Text() == alpha
	}, cloud.Cause{
		Summary:    "The provider drops the stage ALPHA from the plan of a new role, and creates the role as GA.",
		Issue:      providerIssues + "8443",
		Workaround: "A second apply cures it.",
	}},
	{func(c *cloud.Case, _ *fields.Subject) bool {
		return c.ParentReplaced && strings.Contains(c.Resource, "/instances/")
	}, cloud.Cause{
		Summary:    "A VM's grants die with it. They refer to it by name, which did not change, so the plan left them alone.",
		Issue:      providerIssues + "5727",
		Workaround: "A second apply cures it. To prevent it, give the grant a replace_triggered_by on the VM's instance_id.",
	}},
	{func(c *cloud.Case, _ *fields.Subject) bool {
		return c.Situation == cloud.Hazardous && c.Field == "partner" && c.Want.Text() == "PARTNER_UNSPECIFIED"
	}, cloud.Cause{
		Summary:    "The API leaves PARTNER_UNSPECIFIED out of its answer, and the provider takes that for a change that needs a new workload.",
		Issue:      "https://github.com/GoogleCloudPlatform/cloud-foundation-fabric/issues/4124",
		Workaround: "Leave the partner argument out.",
	}},
}

func (s *session) Diagnose(c *cloud.Case, subject *fields.Subject) (*cloud.Cause, *cloud.Fix) {
	for _, fault := range knownFaults {
		if fault.fits(c, subject) {
			return &fault.Cause, fix(c, subject)
		}
	}
	return nil, fix(c, subject)
}

func mismatchIn(c *cloud.Case, resourceType, field string) bool {
	return c.Situation == cloud.Mismatched && c.Object.Type == resourceType && c.Field == field
}

func accountWasDropped(c *cloud.Case, s *fields.Subject) bool {
	written, _ := s.Written("service_account")
	return c.Situation == cloud.Mismatched && c.Object.Type == instanceTypeName && c.Field == fields.FieldName(accountPath) &&
		c.Got.Empty() && !s.State.Get("service_account").Set() &&
		!written.At("0", "scopes").Set() && !s.After.At("service_account", "0", "scopes").Set()
}

// emptied reports a list of a firewall rule that should be empty and is not.
func emptied(c *cloud.Case, field string) bool {
	return c.Object.Type == firewallTypeName && c.Field == field && c.Situation != cloud.Stale && c.Got.Set() &&
		(c.Want.Empty() || c.Situation == cloud.Hazardous && len(slices.DeleteFunc(c.Got.Texts(), isWorld)) == 0)
}

func hasOtherSources(s *fields.Subject) bool {
	return s.State.Get("source_tags").Or(s.State.Get("source_service_accounts")).Set()
}

func rangeLingers(c *cloud.Case, s *fields.Subject) bool {
	return c.Situation != cloud.Drifted && emptied(c, "source_ranges") && hasOtherSources(s)
}

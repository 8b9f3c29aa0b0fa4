package gcp

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	workloadlist "cloud.google.com/go/assuredworkloads/apiv1"
	"cloud.google.com/go/assuredworkloads/apiv1/assuredworkloadspb"
	"github.com/tidwall/gjson"
	"google.golang.org/api/assuredworkloads/v1"
	"google.golang.org/api/option"

	"github.com/driftaudit/driftaudit/internal/contract"
	"github.com/driftaudit/driftaudit/internal/fields"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

const workloadTypeName = "google_assured_workloads_workload"

type (
	workloadSummary    = assuredworkloadspb.Workload
	violation          = assuredworkloads.GoogleCloudAssuredworkloadsV1Violation
	partnerPermissions = assuredworkloads.GoogleCloudAssuredworkloadsV1WorkloadPartnerPermissions
)

type workload struct {
	*assuredworkloads.GoogleCloudAssuredworkloadsV1Workload
	// notificationsStated tells an explicit false from the field's absence, which means true.
	notificationsStated bool
}

func workloadHost(location string) string { return location + "-assuredworkloads.googleapis.com" }

// The client in cloud.google.com/go knows only 13 of the 46 regimes, and reads the others as
// unspecified. So it only lists which workloads exist, which a get cannot tell from a denial,
// and their fields are read through google.golang.org/api, whose enums are strings.
var workloadLists = &collection[workloadSummary]{
	what: "workloads", access: needs("assuredworkloads", "assuredworkloads.workload.list"), parent: path.Dir, listOnly: true,
	list: func(ctx context.Context, c *clients, parent, token string) (page[workloadSummary], error) {
		client, err := workloadlist.NewRESTClient(ctx, append(slices.Clip(c.options), option.WithEndpoint("https://"+workloadHost(segment(parent, 3))))...)
		if err != nil {
			return page[workloadSummary]{}, err
		}
		defer client.Close()
		// One page at a time, since the iterator would follow a token that loops for ever.
		listed, next, err := client.ListWorkloads(ctx, &assuredworkloadspb.ListWorkloadsRequest{Parent: path.Dir(parent)}).InternalFetch(0, token)
		p := page[workloadSummary]{items: map[string]*workloadSummary{}, next: next}
		p.add(parent, listed, func(w *workloadSummary) string { return shortName(w.GetName()) }, "")
		return p, err
	},
}

var workloads = &collection[workload]{
	what: "the workload", access: needs("assuredworkloads", "assuredworkloads.workload.get"),
	get: func(ctx context.Context, c *clients, name string) (*workload, error) {
		var raw []byte
		found, err := c.workloads(segment(name, 3)).Organizations.Locations.Workloads.Get(name).Context(keepingRawAnswer(ctx, &raw)).Do()
		return named(&workload{found, gjson.GetBytes(raw, "violationNotificationsEnabled").Exists()}, err, func(w *workload) string { return w.Name })
	},
}

var violations = &collection[violation]{
	what: "violations", access: needs("assuredworkloads", "assuredworkloads.violations.list"),
	list: func(ctx context.Context, c *clients, workload, token string) (page[violation], error) {
		list, err := c.workloads(segment(workload, 3)).Organizations.Locations.Workloads.Violations.List(workload).PageSize(1000).PageToken(token).Context(ctx).Do()
		if err != nil {
			return page[violation]{}, err
		}
		p := page[violation]{items: map[string]*violation{}, next: list.NextPageToken}
		p.add(workload+"/violations", list.Violations, func(v *violation) string { return shortName(v.Name) }, "")
		return p, nil
	},
}

func workloadType() auditedType {
	return &resourceType[workload]{
		name: workloadTypeName, keys: []string{"organization", "location", "name"}, identify: identifyWorkload, read: readWorkload,
		access: []access{workloadLists.access, workloads.access, violations.access}, missing: critical,
		rows: []fields.Row[*workload]{
			fields.Text("compliance_regime", critical, func(w *workload) string { return w.ComplianceRegime }).As(fields.Spelled("regime", currentRegime)).Replaces(),
			fields.Choice("partner", high, func(w *workload) string { return w.Partner }).Replaces(),
			fields.Flag("enable_sovereign_controls", high, func(w *workload) bool { return w.EnableSovereignControls }).Chosen().Replaces(),
			fields.Flag("violation_notifications_enabled", medium, func(w *workload) bool {
				return w.ViolationNotificationsEnabled || !w.notificationsStated
			}).Grade(gradeNotifications).Replaces(),
			fields.In("partner_permissions", func(w *workload) *partnerPermissions { return w.PartnerPermissions },
				fields.Flag("assured_workloads_monitoring", high, func(p *partnerPermissions) bool { return p.AssuredWorkloadsMonitoring }).Replaces(),
				fields.Flag("data_logs_viewer", high, func(p *partnerPermissions) bool { return p.DataLogsViewer }).Replaces(),
				fields.Flag("service_access_approver", high, func(p *partnerPermissions) bool { return p.ServiceAccessApprover }).Replaces(),
			).Chosen(),
			fields.Text("display_name", low, func(w *workload) string { return w.DisplayName }),
			labels(func(w *workload) map[string]string { return w.Labels }),
		},
		omitted: fields.Omissions{Computed: "violation_notifications_enabled"},
		excused: [][]fields.Coverage{
			fields.Excused(fields.OutputOnly, `compliance_status compliant_but_disallowed_services create_time ekm_provisioning_response
				kaj_enrollment_state resources saa_enrollment_response`),
			fields.Excused(fields.InputOnly, `billing_account partner_services_billing_account provisioned_resources_parent
				kms_settings resource_settings workload_options`),
		},
		remarks: func(q *inquiry, w *workload) {
			replacementHazards(q, w)
			unresolvedViolations(q)
		},
		faults: []knownFault{{fits: func(t trouble) bool {
			return t.Situation == contract.Hazardous && t.Field == "partner" && t.Want.Text() == "PARTNER_UNSPECIFIED"
		}, Cause: contract.Cause{
			Summary:    "The API leaves PARTNER_UNSPECIFIED out of its answer, and the provider takes that for a change that needs a new workload.",
			Issue:      "https://github.com/GoogleCloudPlatform/cloud-foundation-fabric/issues/4124",
			Workaround: "Leave the partner argument out.",
		}}},
	}
}

func identifyWorkload(_ *session, values value.Value) (contract.Identity, error) {
	location := values.Get("location").Text()
	name := "organizations/" + shortName(values.Get("organization").Text()) + "/locations/" + location + "/workloads/" + shortName(values.Get("name").Text())
	if strings.ContainsAny(location, ".:@") { // it becomes a part of the host's name
		return contract.Identity{}, errors.New("its location is not valid")
	}
	return identity(name, checkName(name, 6))
}

func readWorkload(s *session, id contract.Identity, _ value.Value) (*workload, error) {
	listed, err := workloadLists.find(s, id.Resource)
	if listed == nil && !errors.Is(err, contract.ErrPending) {
		return nil, err
	}
	_, _ = violations.all(s, id.Resource) // noted now, to be read beside the workload
	found, getErr := workloads.find(s, id.Resource)
	if found == nil && getErr == nil {
		getErr = errors.New("the workload is listed, but was not found")
	}
	if err = cmp.Or(err, getErr); err != nil {
		return nil, err
	}
	return found, nil
}

// gradeNotifications allows for the provider, which records the field's absence as false.
func gradeNotifications(w *workload, d fields.Difference) fields.Assessment {
	if !w.notificationsStated && !d.Mismatch {
		return fields.Assessment{Severity: info}
	}
	return fields.Assessment{}
}

// currentRegime gives a regime's present name.
func currentRegime(regime string) string {
	switch regime = strings.ToUpper(regime); regime {
	case "CJIS", "FEDRAMP_HIGH", "FEDRAMP_MODERATE", "IL2", "IL4", "IL5", "ITAR", "CANADA_CONTROLLED_GOODS":
		return "DATA_BOUNDARY_FOR_" + regime
	case "COMPLIANCE_REGIME_UNSPECIFIED":
		return ""
	default:
		return cmp.Or(renamedRegimes[regime], regime)
	}
}

var renamedRegimes = map[string]string{
	"CA_PROTECTED_B":            "DATA_BOUNDARY_FOR_CANADA_PROTECTED_B",
	"IRS_1075":                  "DATA_BOUNDARY_FOR_IRS_PUBLICATION_1075",
	"EU_REGIONS_AND_SUPPORT":    "EU_DATA_BOUNDARY_AND_SUPPORT",
	"CA_REGIONS_AND_SUPPORT":    "CANADA_DATA_BOUNDARY_AND_SUPPORT",
	"AU_REGIONS_AND_US_SUPPORT": "AUSTRALIA_DATA_BOUNDARY_AND_SUPPORT",
	"US_REGIONAL_ACCESS":        "US_DATA_BOUNDARY_AND_SUPPORT",
	"ISR_REGIONS":               "ISRAEL_DATA_BOUNDARY_AND_SUPPORT",
	"ISR_REGIONS_AND_SUPPORT":   "ISRAEL_DATA_BOUNDARY_AND_SUPPORT",
	"JP_REGIONS_AND_SUPPORT":    "JAPAN_DATA_BOUNDARY",
	"REGIONAL_CONTROLS":         "REGIONAL_DATA_BOUNDARY",

	"KSA_REGIONS_AND_SUPPORT_WITH_SOVEREIGNTY_CONTROLS": "KSA_DATA_BOUNDARY_WITH_ACCESS_JUSTIFICATIONS",
	"HEALTHCARE_AND_LIFE_SCIENCES_CONTROLS":             "US_DATA_BOUNDARY_FOR_HEALTHCARE_AND_LIFE_SCIENCES",
	"HEALTHCARE_AND_LIFE_SCIENCES_CONTROLS_US_SUPPORT":  "US_DATA_BOUNDARY_FOR_HEALTHCARE_AND_LIFE_SCIENCES_WITH_SUPPORT",
}

// replacementHazards finds a value that means what Google answers but is spelled otherwise.
// The provider compares spellings, and these arguments force a new workload.
func replacementHazards(q *inquiry, w *workload) {
	for _, argument := range []struct {
		name, held string
		same       fields.Comparison
	}{{"partner", w.Partner, fields.Enum}, {"compliance_regime", w.ComplianceRegime, fields.Spelled("regime", currentRegime)}} {
		written, caveat := q.Written(argument.name)
		if planned := q.After.Get(argument.name); planned.Known() {
			written, caveat = planned, ""
		}
		if held := value.String(argument.held); written.Set() && written.Text() != argument.held && argument.same.Same(q.lookups, written, held) {
			q.note(contract.Note{
				Path: []string{argument.name}, Severity: high, Caveat: caveat, AboutChange: true,
				Intent: written, State: q.State.Get(argument.name), Live: held,
				Message: "the workload is as asked, but Google spells its " + argument.name + " otherwise, so the next plan would destroy and recreate it",
			})
		}
	}
	if q.Created && q.Before.Set() {
		q.Warnings = append(q.Warnings, "the plan replaced this workload, and with it the folder that it provides")
	}
}

func unresolvedViolations(q *inquiry) {
	all, err := violations.all(q.session, q.Resource)
	q.visitor.Unreadable("violations", err)
	for name, v := range all {
		if v.State == "UNRESOLVED" {
			q.note(contract.Note{
				Violation: shortName(name), Severity: info,
				Message: "unresolved violation: " + strings.Join(slices.DeleteFunc([]string{v.Category, v.Description, v.ResourceName}, func(part string) bool { return part == "" }), "; "),
			})
		}
	}
}

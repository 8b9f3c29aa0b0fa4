package gcp

import (
	"cmp"
	"context"

	"al.essio.dev/pkg/shellescape"
	"google.golang.org/api/iam/v1"

	"github.com/driftaudit/driftaudit/internal/contract"
	"github.com/driftaudit/driftaudit/internal/fields"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

func roleName(r *iam.Role) string { return shortName(r.Name) }

var customRoles = &collection[iam.Role]{
	what: "custom roles", access: needs("iam", "iam.roles.get", "iam.roles.list"), confirmAbsence: true,
	get: func(ctx context.Context, c *clients, name string) (*iam.Role, error) {
		role, err := c.iam.Projects.Roles.Get(name).Context(ctx).Do()
		return named(role, err, roleName)
	},
	list: func(ctx context.Context, c *clients, project, token string) (page[iam.Role], error) {
		list, err := c.iam.Projects.Roles.List(project).View("FULL").ShowDeleted(true).PageSize(1000).PageToken(token).Context(ctx).Do()
		if err != nil {
			return page[iam.Role]{}, err
		}
		p := page[iam.Role]{items: map[string]*iam.Role{}, next: list.NextPageToken}
		p.add(project+"/roles", list.Roles, roleName, "")
		return p, nil
	},
}

func customRoleType() auditedType {
	return &resourceType[iam.Role]{
		name: "google_project_iam_custom_role", keys: []string{"project", "role_id"},
		identify: func(s *session, values value.Value) (contract.Identity, error) {
			return identity(s.withProjectID("projects/"+shortName(values.Get("project").Text())+"/roles/"+values.Get("role_id").Text(), 4))
		},
		read: func(s *session, id contract.Identity, _ value.Value) (*iam.Role, error) {
			role, err := customRoles.find(s, id.Resource)
			if role == nil || role.Deleted { // a deleted role is kept for a while, and grants nothing
				return nil, err
			}
			return role, nil
		},
		access: []access{customRoles.access}, missing: high,
		rows: []fields.Row[*iam.Role]{
			fields.Texts("permissions", high, func(r *iam.Role) []string { return r.IncludedPermissions }),
			fields.Choice("stage", low, func(r *iam.Role) string { return cmp.Or(r.Stage, alpha) }).View(wantedStage).Grade(gradeStage),
			fields.Text("title", low, func(r *iam.Role) string { return r.Title }),
			fields.Text("description", low, func(r *iam.Role) string { return r.Description }),
		},
		omitted: fields.Omissions{Defaults: map[string]value.Value{"stage": value.String("GA")}},
		excused: [][]fields.Coverage{fields.Excused(fields.OutputOnly, "deleted name")},
		faults: []knownFault{{passing: true, fits: func(t trouble) bool { return t.mismatchIn("stage") && t.subject.Created && t.Want.Text() == alpha }, Cause: contract.Cause{
			Summary:    "The provider drops the stage ALPHA from the plan of a new role, and creates the role as GA.",
			Issue:      providerIssues + "8443",
			Workaround: "A second apply cures it.",
		}}},
		repair: repairRole,
	}
}

func repairRole(s *session, t trouble) repair {
	on := func(verb string, flags ...string) string {
		return shellescape.QuoteCommand(append([]string{"gcloud", "iam", "roles", verb, shortName(t.Resource), "--project=" + projectOf(t.Resource)}, flags...))
	}
	switch role, _ := customRoles.find(s, t.Resource); {
	case t.Situation == contract.Gone && role != nil && t.subject.State.Known(): // the provider keeps it in state, and plans nothing
		return repair{on("undelete"), "Google allows this for 7 days after the deletion.", true}
	case !t.quotable():
		return repair{}
	case t.Field == "permissions":
		return repair{command: on("update", listFlag("permissions", t.Want.Texts()...))}
	default:
		return repair{command: on("update", "--"+t.Field+"="+t.Want.Text())}
	}
}

// alpha is the enum's zero, which the API leaves out, and the provider too.
const alpha = "ALPHA"

func wantedStage(role value.Value) value.Value {
	if role.Get("stage").Empty() {
		return value.String(alpha)
	}
	return role.Get("stage")
}

func gradeStage(_ *iam.Role, d fields.Difference) fields.Assessment {
	if d.Got.Text() == "DISABLED" || d.Want.Text() == "DISABLED" {
		return fields.Assessment{Severity: high}
	}
	return fields.Assessment{}
}

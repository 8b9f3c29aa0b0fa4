package gcp

import (
	"cmp"
	"context"
	"strings"

	"google.golang.org/api/iam/v1"

	"github.com/driftaudit/driftaudit/internal/contract"
	"github.com/driftaudit/driftaudit/internal/fields"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

var serviceAccounts = &collection[iam.ServiceAccount]{
	what: "service accounts", access: needs("iam", "iam.serviceAccounts.list"), listOnly: true,
	list: func(ctx context.Context, c *clients, project, token string) (page[iam.ServiceAccount], error) {
		list, err := c.iam.Projects.ServiceAccounts.List(project).PageSize(100).PageToken(token).Context(ctx).Do()
		if err != nil {
			return page[iam.ServiceAccount]{}, err
		}
		p := page[iam.ServiceAccount]{items: map[string]*iam.ServiceAccount{}, next: list.NextPageToken}
		p.add(project+"/serviceAccounts", list.Accounts, func(a *iam.ServiceAccount) string { return strings.ToLower(a.Email) }, "")
		return p, nil
	},
}

// accountKey is the same however an account's project is written, and can be made from a member's email.
func accountKey(email string) string { return "projects/-/serviceAccounts/" + strings.ToLower(email) }

// emailOf is the email that Google gives an account, or "" where that cannot be told. A project's id may be DOMAIN:NAME.
func emailOf(account, project string) string {
	if account == "" || project == "" || isNumber(project) {
		return ""
	}
	if domain, name, scoped := strings.Cut(project, ":"); scoped {
		project = name + "." + domain
	}
	return account + "@" + project + ".iam.gserviceaccount.com"
}

func serviceAccountType() auditedType {
	return &resourceType[iam.ServiceAccount]{
		name: "google_service_account", keys: []string{"project", "account_id", "email"},
		identify: func(s *session, values value.Value) (contract.Identity, error) {
			email := strings.ToLower(cmp.Or(values.Get("email").Text(), emailOf(values.Get("account_id").Text(), values.Get("project").Text())))
			name, err := s.withProjectID("projects/"+values.Get("project").Text()+"/serviceAccounts/"+email, 4)
			return contract.Identity{Resource: name, Key: accountKey(email)}, err
		},
		read: from(serviceAccounts), access: []access{serviceAccounts.access}, missing: high,
		rows: []fields.Row[*iam.ServiceAccount]{
			fields.Flag("disabled", high, func(a *iam.ServiceAccount) bool { return a.Disabled }),
			fields.Text("display_name", low, func(a *iam.ServiceAccount) string { return a.DisplayName }),
			fields.Text("description", low, func(a *iam.ServiceAccount) string { return a.Description }),
			fields.Text("unique_id", high, func(a *iam.ServiceAccount) string { return a.UniqueId }).IfSet().StateOnly().
				Grade(func(*iam.ServiceAccount, fields.Difference) fields.Assessment {
					return fields.Assessment{Summary: "the account was recreated under the same email, and has none of the old one's grants", Discreet: true}
				}),
		},
		excused: [][]fields.Coverage{
			fields.Excused(fields.OutputOnly, "member name"),
			fields.Excused(fields.TerraformOnly, "create_ignore_already_exists"),
		},
	}
}

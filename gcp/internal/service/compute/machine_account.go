package compute

import (
	"cmp"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/fields"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

var accountPath = []string{"service_account", "0", "email"}

func accountEmail(m *machine) value.Value {
	if len(m.ServiceAccounts) == 0 {
		return value.Null
	}
	return value.String(m.ServiceAccounts[0].Email)
}

// wantedAccount reads a block without an email as the provider does: with scopes it asks
// for the default account, and without them for none.
func wantedAccount(m value.Value) value.Value {
	email := m.At(accountPath...)
	if !email.Set() && m.At("service_account", "0", "scopes").Set() {
		return value.Something
	}
	return email
}

func isDefaultAccount(email string) bool {
	return email == "default" || strings.HasSuffix(email, "-compute@developer.gserviceaccount.com")
}

var serviceAccountEmail = fields.Matching("email", func(_ fields.Lookups, a, b string) bool {
	return strings.EqualFold(a, b) || a == "default" && isDefaultAccount(b) || b == "default" && isDefaultAccount(a)
})

func gradeAccount(_ *machine, d fields.Difference) fields.Assessment {
	switch {
	case d.Got.Empty():
		return fields.Assessment{Summary: "there is no service account", Discreet: true}
	case isDefaultAccount(d.Got.Text()):
		return fields.Assessment{Summary: "it runs as the project's default service account, which is often an editor", Discreet: true}
	default:
		return fields.Assessment{}
	}
}

// droppedAccount opts in an email that was written. Providers before 5.36.0 drop the
// block where its scopes are empty, and leave it out of later plans too.
func droppedAccount(s *fields.Subject) []fields.Ask {
	written, caveat := s.Written("service_account")
	email := written.At("0", "email")
	// From a plan, a reference may be only a part of the email.
	isEmail := strings.Contains(email.Text(), "@") || email.Text() == "default"
	if !isEmail || written.At("0", "scopes").Set() || s.State.At(accountPath...).Set() || s.After.At(accountPath...).Set() ||
		s.Before.At(accountPath...).Set() && s.After.Get("service_account").Empty() {
		return nil
	}
	return []fields.Ask{{Path: accountPath, Value: email, Source: "the code gives it one", Caveat: caveat}}
}

// Scopes are compared only while there is an account, whose absence is one fault and not two.
func accountScopes(m *machine) value.Value {
	if len(m.ServiceAccounts) == 0 {
		return value.Absent
	}
	return value.Strings(m.ServiceAccounts[0].Scopes)
}

// wantedScopes expands aliases on Terraform's side only: in the cloud an alias is not a working scope.
func wantedScopes(m value.Value) value.Value {
	if m.Get("service_account").Len() == 0 {
		return value.Absent
	}
	return expandScopes(m.At("service_account", "0", "scopes"))
}

func expandScopes(written value.Value) value.Value {
	return written.Map(func(scope value.Value) value.Value {
		if slices.Contains(scopesNamedInFull, scope.Text()) || scopeAliases[scope.Text()] != "" {
			return value.String("https://www.googleapis.com/auth/" + cmp.Or(scopeAliases[scope.Text()], scope.Text()))
		}
		return scope
	})
}

var (
	scopesNamedInFull = []string{"bigquery", "cloud-platform", "datastore", "monitoring", "pubsub", "taskqueue"}
	scopeAliases      = map[string]string{
		"cloud-source-repos": "source.full_control", "cloud-source-repos-ro": "source.read_only",
		"compute-ro": "compute.readonly", "compute-rw": "compute",
		"logging-write": "logging.write", "monitoring-read": "monitoring.read", "monitoring-write": "monitoring.write",
		"service-control": "servicecontrol", "service-management": "service.management.readonly",
		"sql": "sqlservice", "sql-admin": "sqlservice.admin",
		"storage-full": "devstorage.full_control", "storage-ro": "devstorage.read_only", "storage-rw": "devstorage.read_write",
		"trace": "trace.append", "userinfo-email": "userinfo.email",
		"useraccounts-ro": "cloud.useraccounts.readonly", "useraccounts-rw": "cloud.useraccounts",
	}
)

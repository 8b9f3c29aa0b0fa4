package gcp

import (
	"maps"
	"slices"
	"time"

	"github.com/driftaudit/driftaudit/auditor"
	"github.com/driftaudit/driftaudit/internal/fields"
)

// NewImpatient is New with waits short enough for a test to sit through many failures.
func NewImpatient(options Options) (*auditor.Cloud, error) {
	return newCloud(options, patience{firstRetry: time.Millisecond, attempt: 250 * time.Millisecond, failing: 600 * time.Millisecond, limited: 900 * time.Millisecond})
}

// TypeInfo is what a type's table declares.
type TypeInfo struct {
	Name        string
	Keys        []string
	Permissions []string
	Missing     fields.Severity
	Coverage    []fields.Coverage
}

// Types describes the audited types, by name.
func Types() []TypeInfo {
	var all []TypeInfo
	for _, name := range slices.Sorted(maps.Keys(types())) {
		d := types()[name].describe()
		all = append(all, TypeInfo{d.name, d.keys, permissionsOf(d.access...), d.missing, d.coverage()})
	}
	return all
}

// OtherPermissions are those that no type declares, by what needs them.
func OtherPermissions() map[string][]string {
	return map[string][]string{
		"a project that is given by its number": permissionsOf(projects.access),
		"a firewall finding's effect":           {"compute.firewalls.list", "compute.instances.list"},
		"`changed_by`":                          permissionsOf(logAccess),
	}
}

func permissionsOf(all ...access) []string {
	var permissions []string
	for _, a := range all {
		permissions = append(permissions, a.permissions...)
	}
	return permissions
}

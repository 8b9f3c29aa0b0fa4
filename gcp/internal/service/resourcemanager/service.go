// Package resourcemanager holds the tables of folders, and of the grants on them and on projects.
package resourcemanager

import (
	"slices"

	"github.com/driftaudit/driftaudit/gcp/internal/resource"
)

// Types lists them.
func Types() []*resource.Table {
	return slices.Concat([]*resource.Table{folderType().Table()}, folderGrants.Types(), projectGrants.Types())
}

const policyRequest = "POST cloudresourcemanager.googleapis.com/v3/{name}:getIamPolicy"

var console = resource.Console("iam-admin/iam")

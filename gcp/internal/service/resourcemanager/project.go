package resourcemanager

import (
	"github.com/driftaudit/driftaudit/gcp/internal/grants"
	"github.com/driftaudit/driftaudit/gcp/internal/read"
	"github.com/driftaudit/driftaudit/gcp/internal/resource"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

var projectGrants = grants.Parent{
	Prefix: "google_project", Keys: []string{"project"},
	Locate: func(s *read.Session, v value.Value) (string, error) {
		return resource.LocateProject(s, v.Get("project"))
	},
	Policy: policyRequest, Permission: "resourcemanager.projects.getIamPolicy", Console: console, Gcloud: grants.Gcloud("projects", ""),
}

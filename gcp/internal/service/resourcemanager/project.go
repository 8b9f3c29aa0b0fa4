package resourcemanager

import (
	"github.com/driftaudit/driftaudit/gcp/internal/grants"
	"github.com/driftaudit/driftaudit/gcp/internal/names"
	"github.com/driftaudit/driftaudit/gcp/internal/read"
	"github.com/driftaudit/driftaudit/gcp/internal/resource"
	"github.com/driftaudit/driftaudit/internal/contract"
)

var projectGrants = grants.Parent{
	Prefix: "google_project", Name: "projects/{project}", ImportID: names.Short, AuditConfig: true, Defaults: defaultAccounts,
	Policy: policyRequest, Permission: "resourcemanager.projects.getIamPolicy", Console: console, Gcloud: "projects",
}

// defaultAccounts are those of Compute Engine, App Engine and Cloud Build.
func defaultAccounts(s *read.Session, name string) ([]contract.Grant, error) {
	project, err := resource.Projects.Required(s, name)
	number := "serviceAccount:" + names.Short(project.Name)
	return []contract.Grant{
		{Role: "roles/editor", Member: number + "-compute@developer.gserviceaccount.com"},
		{Role: "roles/editor", Member: "serviceAccount:" + project.ProjectId + "@appspot.gserviceaccount.com"},
		{Role: "roles/cloudbuild.builds.builder", Member: number + "@cloudbuild.gserviceaccount.com"},
	}, err
}

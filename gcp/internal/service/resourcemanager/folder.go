package gcp

import (
	"context"

	"google.golang.org/api/cloudresourcemanager/v3"

	"github.com/driftaudit/driftaudit/internal/contract"
	"github.com/driftaudit/driftaudit/internal/fields"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

type folder = cloudresourcemanager.Folder

// Folders are read singly: one that was moved is missing from its old parent's list.
var folders = &collection[folder]{
	what: "the folder", access: needs("cloudresourcemanager", "resourcemanager.folders.get"),
	get: func(ctx context.Context, c *clients, name string) (*folder, error) {
		found, err := c.manager.Folders.Get(name).Context(ctx).Do()
		return named(found, err, func(f *folder) string { return f.Name })
	},
}

func locateFolder(given value.Value) (string, error) {
	name := "folders/" + shortName(given.Text())
	return name, checkName(name, 2)
}

func folderType() auditedType {
	return &resourceType[folder]{
		name: "google_folder", keys: []string{"name"},
		identify: func(_ *session, values value.Value) (contract.Identity, error) {
			return identity(locateFolder(values.Get("name")))
		},
		read: func(s *session, id contract.Identity, _ value.Value) (*folder, error) {
			found, err := folders.find(s, id.Resource)
			if found == nil || found.State == "DELETE_REQUESTED" {
				return nil, err
			}
			return found, nil
		},
		access: []access{folders.access}, missing: high,
		rows: []fields.Row[*folder]{
			fields.Text("parent", high, func(f *folder) string { return f.Parent }),
			fields.Text("display_name", low, func(f *folder) string { return f.DisplayName }),
		},
		excused: [][]fields.Coverage{
			fields.Excused(fields.OutputOnly, "configured_capabilities create_time folder_id lifecycle_state management_project"),
			fields.Excused(fields.InputOnly, "tags"),
			fields.Excused(fields.TerraformOnly, "deletion_protection"),
		},
		repair: func(s *session, t trouble) repair {
			if found, _ := folders.find(s, t.Resource); t.Situation != contract.Gone || found == nil {
				return repair{}
			}
			return repair{"gcloud resource-manager folders undelete " + shortName(t.Resource), "Google allows this for 30 days after the deletion.", true}
		},
	}
}

package compute

import (
	"context"
	"errors"
	"slices"

	"google.golang.org/api/compute/v1"

	"github.com/driftaudit/driftaudit/gcp/internal/api"
	"github.com/driftaudit/driftaudit/gcp/internal/names"
	"github.com/driftaudit/driftaudit/gcp/internal/read"
	"github.com/driftaudit/driftaudit/gcp/internal/resource"
	"github.com/driftaudit/driftaudit/internal/contract"
	"github.com/driftaudit/driftaudit/internal/fields"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

var computeProjects = &read.Collection[compute.Project]{
	What: "project metadata", Access: api.Needs("compute", "compute.projects.get"),
	Get: func(ctx context.Context, c *api.Client, name string) (*compute.Project, error) {
		project, err := client(c).Projects.Get(names.Project(name)).Fields("kind,name,commonInstanceMetadata").Context(ctx).Do()
		if api.SaysGone(err, name) { // a project that cannot be found has not lost its metadata
			return nil, errors.New("the project was not found")
		}
		return api.Named(project, err, func(p *compute.Project) string { return p.Kind + p.Name })
	},
}

func identifyProjectPart(s *read.Session, values value.Value, part string) (contract.Identity, error) {
	project, err := resource.LocateProject(s, values.Get("project"))
	return contract.Identity{Resource: project, Key: project + "/" + part}, err
}

func projectMetadataType() *resource.Type[compute.Project] {
	return &resource.Type[compute.Project]{
		Name: "google_compute_project_metadata", Keys: []string{"project"},
		Identify: func(s *read.Session, values value.Value) (contract.Identity, error) {
			return identifyProjectPart(s, values, "metadata")
		},
		Read: resource.From(computeProjects), Access: []api.Access{computeProjects.Access}, Missing: medium,
		Console: resource.Console("compute/metadata"),
		Rows: []fields.Row[*compute.Project]{
			metadata(func(p *compute.Project) *compute.Metadata { return p.CommonInstanceMetadata }, nil),
		},
		Remains: func(p *compute.Project, destroyed value.Value) (bool, []contract.Grant) {
			held := metadataMap(p.CommonInstanceMetadata)
			if !destroyed.Get("metadata").Known() { // its values are not stored, and destroying it clears every key
				return len(held) > 0, nil
			}
			return slices.ContainsFunc(destroyed.Get("metadata").Members(), func(m value.Member) bool {
				text, ok := held[m.Key]
				return ok && text == m.Value.Text()
			}), nil
		},
	}
}

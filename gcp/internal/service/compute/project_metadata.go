package gcp

import (
	"context"
	"errors"
	"slices"

	"google.golang.org/api/compute/v1"

	"github.com/driftaudit/driftaudit/internal/contract"
	"github.com/driftaudit/driftaudit/internal/fields"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

var computeProjects = &collection[compute.Project]{
	what: "project metadata", access: needs("compute", "compute.projects.get"),
	get: func(ctx context.Context, c *clients, name string) (*compute.Project, error) {
		project, err := c.compute.Projects.Get(projectOf(name)).Fields("kind,name,commonInstanceMetadata").Context(ctx).Do()
		if saysGone(err, name) { // a project that cannot be found has not lost its metadata
			return nil, errors.New("the project was not found")
		}
		return named(project, err, func(p *compute.Project) string { return p.Kind + p.Name })
	},
}

func (s *session) identifyProjectPart(values value.Value, part string) (contract.Identity, error) {
	project, err := s.withProjectID("projects/"+shortName(values.Get("project").Text()), 2)
	return contract.Identity{Resource: project, Key: project + "/" + part}, err
}

func projectMetadataType() auditedType {
	return &resourceType[compute.Project]{
		name: "google_compute_project_metadata", keys: []string{"project"},
		identify: func(s *session, values value.Value) (contract.Identity, error) {
			return s.identifyProjectPart(values, "metadata")
		},
		read: from(computeProjects), access: []access{computeProjects.access}, missing: medium,
		rows: []fields.Row[*compute.Project]{
			metadata(func(p *compute.Project) *compute.Metadata { return p.CommonInstanceMetadata }, nil),
		},
		remains: func(p *compute.Project, destroyed value.Value) (bool, []contract.Grant) {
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

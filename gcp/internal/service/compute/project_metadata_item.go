package gcp

import (
	"github.com/driftaudit/driftaudit/internal/contract"
	"github.com/driftaudit/driftaudit/internal/fields"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

type metadataItem struct{ key, value string }

func projectMetadataItemType() auditedType {
	return &resourceType[metadataItem]{
		name: "google_compute_project_metadata_item", keys: []string{"project", "key"},
		identify: func(s *session, values value.Value) (contract.Identity, error) {
			if err := checkName(values.Get("key").Text(), 1); err != nil {
				return contract.Identity{}, err
			}
			return s.identifyProjectPart(values, "metadata/"+values.Get("key").Text())
		},
		read: func(s *session, id contract.Identity, _ value.Value) (*metadataItem, error) {
			project, err := computeProjects.required(s, id.Resource)
			if text, ok := metadataMap(project.CommonInstanceMetadata)[shortName(id.Key)]; ok {
				return &metadataItem{shortName(id.Key), text}, nil
			}
			return nil, err
		},
		access: []access{computeProjects.access}, missing: high,
		rows: []fields.Row[*metadataItem]{
			fields.Of("value", medium, func(i *metadataItem) value.Value { return value.String(i.value).SensitiveIf(secretMetadata(i.key)) }).
				Grade(func(i *metadataItem, d fields.Difference) fields.Assessment { return gradeMetadata(i.key, d) }),
		},
	}
}

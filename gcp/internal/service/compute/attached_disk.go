package gcp

import (
	"github.com/driftaudit/driftaudit/internal/contract"
	"github.com/driftaudit/driftaudit/internal/fields"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

func attachedDiskType() auditedType {
	return &resourceType[attachment]{
		name: "google_compute_attached_disk", keys: []string{"project", "zone", "instance", "disk"},
		identify: func(s *session, values value.Value) (contract.Identity, error) {
			instance, err := s.locate(values, zonal, "instances", "instance")
			if err == nil {
				err = checkName(shortName(values.Get("disk").Text()), 1)
			}
			return contract.Identity{Resource: instance, Key: attachmentKey(instance, values.Get("disk").Text()), HangsOn: []string{instance}}, err
		},
		read: func(s *session, id contract.Identity, _ value.Value) (*attachment, error) {
			instance, err := instances.find(s, id.Resource)
			if instance == nil {
				return nil, err
			}
			for _, attached := range instance.Disks {
				if attachmentKey(id.Resource, attached.Source) == id.Key {
					return attached, nil
				}
			}
			if len(instance.Disks) == 0 && instance.Status == "RUNNING" {
				return nil, errNoDisks
			}
			return nil, nil
		},
		access: []access{instances.access}, missing: high,
		rows: []fields.Row[*attachment]{
			fields.Text("device_name", low, deviceName).Chosen().Replaces(),
			fields.Choice("interface", low, diskInterface).IfSet().Replaces().Unmendable(),
			diskMode().Replaces(),
		},
		omitted: fields.Omissions{Computed: "device_name"},
	}
}

func attachmentKey(instance, disk string) string { return instance + "/disks/" + shortName(disk) }

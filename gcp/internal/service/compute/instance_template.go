package gcp

import (
	"cmp"
	"context"
	"path"

	"google.golang.org/api/compute/v1"

	"github.com/driftaudit/driftaudit/internal/fields"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

type (
	instanceTemplate = compute.InstanceTemplate
	diskParams       = compute.AttachedDiskInitializeParams
)

func templateName(t *instanceTemplate) string { return t.Name }

// Templates are listed by location, since their aggregated list does not say what it could not reach.
var templates = &collection[instanceTemplate]{
	what: "instance templates", access: computeAccess("instanceTemplates"), parent: path.Dir,
	get: func(ctx context.Context, c *clients, name string) (template *instanceTemplate, err error) {
		if segment(name, 2) == global.segment {
			template, err = c.compute.InstanceTemplates.Get(projectOf(name), shortName(name)).Context(ctx).Do()
		} else {
			template, err = c.compute.RegionInstanceTemplates.Get(projectOf(name), segment(name, 3), shortName(name)).Context(ctx).Do()
		}
		return named(template, err, templateName)
	},
	list: func(ctx context.Context, c *clients, parent, token string) (_ page[instanceTemplate], err error) {
		var list *compute.InstanceTemplateList
		if segment(parent, 2) == global.segment {
			list, err = c.compute.InstanceTemplates.List(projectOf(parent)).MaxResults(computePageSize).PageToken(token).Context(ctx).Do()
		} else {
			list, err = c.compute.RegionInstanceTemplates.List(projectOf(parent), segment(parent, 3)).MaxResults(computePageSize).PageToken(token).Context(ctx).Do()
		}
		if err != nil {
			return page[instanceTemplate]{}, err
		}
		p := newComputePage[instanceTemplate](computeList{kind: list.Kind, next: list.NextPageToken, warning: orEmpty(list.Warning).Code})
		p.add(parent, list.Items, templateName, "")
		return p, nil
	},
}

func templateType(where place) auditedType {
	t := &resourceType[instanceTemplate]{
		name: "google_compute_region_instance_template", keys: []string{"project", "region", "name", "self_link"},
		identify: byName(where, "instanceTemplates"), read: from(templates), access: []access{templates.access, images.access}, missing: medium, immutable: true,
		rows: []fields.Row[*instanceTemplate]{
			fields.Text("description", low, func(t *instanceTemplate) string { return t.Description }),
			fields.From(func(t *instanceTemplate) *machine { return t.Properties }, append(machineRows(),
				fields.Text("instance_description", low, func(m *machine) string { return m.Description }),
				fields.Each("disk", medium, func(m *machine) []*attachment { return m.Disks }, "device_name", deviceName, templateDiskRows()...).Keyed(fields.Exact),
			)...),
		},
		omitted: fields.Omissions{
			Computed: machineComputed + ` disk.architecture disk.boot disk.device_name disk.disk_size_gb disk.disk_type disk.interface disk.mode
				disk.provisioned_iops disk.provisioned_throughput disk.source_image disk.type
				network_interface.access_config.public_ptr_domain_name network_interface.ipv6_access_config.public_ptr_domain_name`,
			Defaults: machineDefaults("disk"),
		},
		excused: [][]fields.Coverage{
			machineExcuses,
			fields.Excused(fields.OutputOnly, "numeric_id"),
			fields.Excused(fields.TerraformOnly, "name_prefix"),
			fields.Excused(fields.InputOnly, `resource_manager_tags disk.resource_manager_tags disk.source_image_encryption_key
				disk.source_snapshot_encryption_key disk.disk_encryption_key.kms_key_service_account`),
		},
		asks: func(s *fields.Subject, _ *instanceTemplate) []fields.Ask { return droppedAccount(s) },
	}
	if where == global {
		t.name, t.keys = "google_compute_instance_template", []string{"project", "name", "self_link"}
		t.excused = append(t.excused, fields.Excused(fields.OutputOnly, "self_link_unique"), fields.Excused(fields.TerraformOnly, "region"))
	} else {
		t.omitted.Computed += " network_interface.ipv6_access_config"
	}
	return t
}

func templateDiskRows() []fields.Row[*attachment] {
	return []fields.Row[*attachment]{
		fields.Flag("boot", medium, func(a *attachment) bool { return a.Boot }).Chosen(),
		fields.Flag("auto_delete", medium, func(a *attachment) bool { return a.AutoDelete }),
		fields.Choice("type", medium, func(a *attachment) string { return a.Type }).Default(value.String("PERSISTENT")).Chosen(),
		fields.Choice("interface", low, diskInterface).IfSet(),
		diskMode(),
		fields.Text("source", high, func(a *attachment) string { return a.Source }).As(link),
		fields.Number("disk_size_gb", low, func(a *attachment) int64 { return cmp.Or(a.DiskSizeGb, orEmpty(a.InitializeParams).DiskSizeGb) }).
			View(templateDiskSize).Chosen(),
		fields.Texts("guest_os_features", low, func(a *attachment) []string { return featureNames(a.GuestOsFeatures) }).IfSet(),
		fields.Text("architecture", low, func(a *attachment) string { return cmp.Or(a.Architecture, orEmpty(a.InitializeParams).Architecture) }).IfSet(),
		fields.Text("disk_encryption_key.0.kms_key_self_link", high, func(a *attachment) string { return orEmpty(a.DiskEncryptionKey).KmsKeyName }).As(kmsKey),
		fields.From(func(a *attachment) *diskParams { return a.InitializeParams },
			fields.Text("source_image", high, func(p *diskParams) string { return p.SourceImage }).As(image).Chosen(),
			fields.Text("source_snapshot", high, func(p *diskParams) string { return p.SourceSnapshot }).As(link).IfSet(),
			fields.Text("disk_name", low, func(p *diskParams) string { return p.DiskName }),
			fields.Text("disk_type", low, func(p *diskParams) string { return p.DiskType }).As(link).Chosen(),
			fields.Number("provisioned_iops", low, func(p *diskParams) int64 { return p.ProvisionedIops }).Chosen(),
			fields.Number("provisioned_throughput", low, func(p *diskParams) int64 { return p.ProvisionedThroughput }).Chosen(),
			fields.Text("storage_pool", low, func(p *diskParams) string { return p.StoragePool }).As(link),
			fields.Texts("resource_policies", low, func(p *diskParams) []string { return p.ResourcePolicies }).As(links),
			fields.Map[*diskParams]{Name: "labels", Severity: low, Live: func(p *diskParams) map[string]string { return p.Labels }}.Row(),
		),
	}
}

// templateDiskSize passes over the size that the provider makes up for a local SSD, whose answer has none.
func templateDiskSize(disk value.Value) value.Value {
	if disk.Get("type").Text() == "SCRATCH" && disk.Get("disk_size_gb").Text() == "375" {
		return value.Absent
	}
	return disk.Get("disk_size_gb")
}

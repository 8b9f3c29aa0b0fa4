package gcp

import (
	"context"
	"strings"

	"google.golang.org/api/compute/v1"

	"github.com/driftaudit/driftaudit/internal/fields"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

type disk = compute.Disk

func diskName(d *disk) string { return d.Name }

var disks = &collection[disk]{
	what: "disks", access: computeAccess("disks"),
	get: func(ctx context.Context, c *clients, name string) (*disk, error) {
		found, err := c.compute.Disks.Get(projectOf(name), segment(name, 3), shortName(name)).Context(ctx).Do()
		return named(found, err, diskName)
	},
	list: func(ctx context.Context, c *clients, project, token string) (page[disk], error) {
		list, err := c.compute.Disks.AggregatedList(projectOf(project)).MaxResults(computePageSize).PageToken(token).Context(ctx).Do()
		if err != nil {
			return page[disk]{}, err
		}
		p := newComputePage[disk](computeList{list.Kind, list.NextPageToken, orEmpty(list.Warning).Code, list.Unreachables})
		for scope, scoped := range list.Items {
			p.add(project+"/"+scope+"/disks", scoped.Disks, diskName, orEmpty(scoped.Warning).Code)
		}
		return p, nil
	},
}

// regionalDisks are read singly, since nothing promises that the aggregated list has them.
var regionalDisks = &collection[disk]{
	what: "disks", access: disks.access,
	get: func(ctx context.Context, c *clients, name string) (*disk, error) {
		found, err := c.compute.RegionDisks.Get(projectOf(name), segment(name, 3), shortName(name)).Context(ctx).Do()
		return named(found, err, diskName)
	},
}

func disksFor(name string) *collection[disk] {
	if segment(name, 2) == regional.segment {
		return regionalDisks
	}
	return disks
}

// locateDisk names a VM's disk, which a bare name puts in the VM's zone.
func (s *session) locateDisk(instance, source string) (string, error) {
	name := relative(source)
	if !strings.HasPrefix(name, "projects/") {
		name = firstSegments(instance, 4) + "/disks/" + shortName(name)
	}
	return s.withProjectID(name, 6)
}

func diskType() auditedType {
	return &resourceType[disk]{
		name: "google_compute_disk", keys: []string{"project", "zone", "name", "self_link"}, identify: byName(zonal, "disks"),
		read: from(disks), access: []access{disks.access, images.access}, missing: high,
		rows: append(diskRows(),
			diskSize().Replaces(), // a disk cannot shrink back
			labels(func(d *disk) map[string]string { return d.Labels }),
			fields.Text("description", low, func(d *disk) string { return d.Description }).Replaces(),
			fields.Choice("access_mode", medium, func(d *disk) string { return d.AccessMode }).Default(value.String("READ_WRITE_SINGLE")).Chosen(),
			fields.Number("physical_block_size_bytes", low, func(d *disk) int64 { return d.PhysicalBlockSizeBytes }).Default(value.Int(4096)).Replaces(),
			fields.Text("source_disk", medium, func(d *disk) string { return d.SourceDisk }).As(link).Replaces().Unmendable(),
			fields.Text("source_instant_snapshot", medium, func(d *disk) string { return d.SourceInstantSnapshot }).As(link).Replaces(),
			fields.Text("source_storage_object", medium, func(d *disk) string { return d.SourceStorageObject }).IfSet().Replaces().Unmendable(),
			fields.Text("async_primary_disk.0.disk", medium, func(d *disk) string { return orEmpty(d.AsyncPrimaryDisk).Disk }).As(link).Replaces(),
			fields.Text("disk_encryption_key.0.kms_key_self_link", high, func(d *disk) string { return orEmpty(d.DiskEncryptionKey).KmsKeyName }).As(kmsKey).Replaces(),
			fields.Texts("licenses", low, func(d *disk) []string { return d.Licenses }).As(links).Chosen().StateOnly().Replaces(),
			fields.Texts("guest_os_features", low, func(d *disk) []string { return featureNames(d.GuestOsFeatures) }).View(func(d value.Value) value.Value {
				return d.Get("guest_os_features").Map(func(feature value.Value) value.Value { return feature.Get("type") })
			}, "guest_os_features.type").Chosen().StateOnly().Replaces(),
		),
		omitted: fields.Omissions{
			Computed: "access_mode enable_confidential_compute guest_os_features licenses physical_block_size_bytes provisioned_iops provisioned_throughput size",
			Defaults: map[string]value.Value{"type": value.String("pd-standard")},
		},
		excused: [][]fields.Coverage{
			fields.Excused(fields.OutputOnly, `creation_timestamp disk_id label_fingerprint last_attach_timestamp last_detach_timestamp users
				source_disk_id source_image_id source_instant_snapshot_id source_snapshot_id disk_encryption_key.sha256`),
			fields.Excused(fields.InputOnly, `params source_image_encryption_key source_snapshot_encryption_key
				disk_encryption_key.raw_key disk_encryption_key.rsa_encrypted_key disk_encryption_key.kms_key_service_account`),
			fields.Excused(fields.TerraformOnly, "create_snapshot_before_destroy create_snapshot_before_destroy_prefix"),
		},
		repair: func(_ *session, t trouble) repair { return repairLabel(t, "disks") },
	}
}

// diskRows serve a VM's boot disk too.
func diskRows() []fields.Row[*disk] {
	return []fields.Row[*disk]{
		fields.Text("image", high, func(d *disk) string { return d.SourceImage }).As(image).Chosen().Replaces(),
		fields.Text("snapshot", high, func(d *disk) string { return d.SourceSnapshot }).As(link).IfSet().Replaces(),
		fields.Text("type", medium, func(d *disk) string { return shortName(d.Type) }).As(link).Chosen().Replaces(),
		fields.Choice("architecture", low, func(d *disk) string { return d.Architecture }).IfSet().Replaces().Unmendable(),
		fields.Number("provisioned_iops", low, func(d *disk) int64 { return d.ProvisionedIops }).Chosen(),
		fields.Number("provisioned_throughput", low, func(d *disk) int64 { return d.ProvisionedThroughput }).Chosen(),
		fields.Flag("enable_confidential_compute", high, func(d *disk) bool { return d.EnableConfidentialCompute }).Replaces(),
		fields.Text("storage_pool", low, func(d *disk) string { return d.StoragePool }).As(link).Replaces(),
	}
}

func diskSize() *fields.Field[*disk] {
	return fields.Number("size", low, func(d *disk) int64 { return d.SizeGb }).Chosen()
}

func featureNames(features []*compute.GuestOsFeature) []string {
	names := make([]string, len(features))
	for i, feature := range features {
		names[i] = feature.Type
	}
	return names
}

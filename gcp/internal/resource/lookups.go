package gcp

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"google.golang.org/api/cloudresourcemanager/v3"
	"google.golang.org/api/compute/v1"
)

var projects = &collection[cloudresourcemanager.Project]{
	what: "the project's id", access: needs("cloudresourcemanager", "resourcemanager.projects.get"),
	get: func(ctx context.Context, c *clients, name string) (*cloudresourcemanager.Project, error) {
		project, err := c.manager.Projects.Get(name).Context(ctx).Do()
		return named(project, err, func(p *cloudresourcemanager.Project) string { return p.ProjectId })
	},
}

var images = &collection[compute.Image]{
	what: "images", access: needs("compute", "compute.images.get", "compute.images.getFromFamily"),
	get: func(ctx context.Context, c *clients, name string) (*compute.Image, error) {
		if strings.Contains(name, "/family/") {
			return c.compute.Images.GetFromFamily(projectOf(name), shortName(name)).Context(ctx).Do()
		}
		return c.compute.Images.Get(projectOf(name), shortName(name)).Context(ctx).Do()
	},
}

var machineTypes = &collection[compute.MachineType]{
	what: "machine types", access: needs("compute", "compute.machineTypes.get"),
	get: func(ctx context.Context, c *clients, name string) (*compute.MachineType, error) {
		return c.compute.MachineTypes.Get(projectOf(name), segment(name, 3), shortName(name)).Context(ctx).Do()
	},
}

// required is find for something that a verdict cannot do without.
func (c *collection[T]) required(s *session, name string) (*T, error) {
	item, err := c.find(s, name)
	if item == nil && err == nil {
		err = fmt.Errorf("%s was not found", name)
	}
	return orEmpty(item), err
}

func (s *session) projectID(number string) (string, error) {
	project, err := projects.required(s, "projects/"+number)
	return project.ProjectId, err
}

// lookups implements fields.Lookups for one inspection.
type lookups struct {
	session  *session
	resource string
	failure  error
}

func (l *lookups) fail(err error) { l.failure = cmp.Or(l.failure, err) }

func (l *lookups) TakeFailure() error {
	failure := l.failure
	l.failure = nil
	return failure
}

func (l *lookups) ProjectID(number string) string {
	id, err := l.session.projectID(number)
	l.fail(err)
	return id
}

func (l *lookups) MachineSize(machineType string) (cpus, memoryMB int64) {
	if segment(l.resource, 2) != zonal.segment { // a template keeps the name that it was given
		return 0, 0
	}
	size, err := machineTypes.required(l.session, firstSegments(l.resource, 4)+"/machineTypes/"+machineType)
	l.fail(err)
	return size.GuestCpus, size.MemoryMb
}

// ImageInFamily asks Google, since an image's name need not contain its family's.
// Where the image has been deleted, it can still be vouched for by being the family's newest.
func (l *lookups) ImageInFamily(image, family string) bool {
	found, err := images.find(l.session, image)
	if found != nil || err != nil {
		l.fail(err)
		return orEmpty(found).Family == family
	}
	newest, err := images.find(l.session, firstSegments(image, 4)+"/family/"+family)
	if err == nil && orEmpty(newest).Name != shortName(image) {
		err = fmt.Errorf("the image %s no longer exists, so its family cannot be told", image)
	}
	l.fail(err)
	return err == nil
}

package gcp

import (
	"context"
	"errors"
	"strings"

	"google.golang.org/api/cloudresourcemanager/v3"
	"google.golang.org/api/iap/v1"

	"github.com/driftaudit/driftaudit/internal/contract"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

// Below version 3, a policy's conditions vanish and its roles are renamed.
const policyVersion = 3

// iamParent is a kind of resource that has a policy. Each gives three Terraform types.
type iamParent struct {
	prefix string // of the types' names
	keys   []string
	// locate gives the name under which the policy is read, and the key of the resource that it dies with.
	locate   func(*session, value.Value) (name, hangsOn string, err error)
	policies *collection[policy]
	// gcloud makes a command on its policy. It is nil where gcloud has none.
	gcloud func(resource, verb string, flags ...string) string
}

// read returns nil where the policy's resource is gone. IAM and IAP say so in words that name nothing, or with a denial, so the resource's own API is asked.
func (p iamParent) read(s *session, id contract.Identity) (*policy, error) {
	held, err := p.policies.find(s, id.Resource)
	if !notFound(err) && !forbidden(err) {
		return held, err
	}
	var gone bool
	var parentErr error
	switch segment(id.Resource, 2) {
	case "iap_tunnel":
		gone, parentErr = instances.gone(s, id.HangsOn[0])
	case "serviceAccounts":
		if _, domain, _ := strings.Cut(id.Resource, "@"); strings.HasPrefix(domain, projectOf(id.Resource)+".") {
			gone, parentErr = serviceAccounts.gone(s, id.Resource)
		}
	}
	if gone || errors.Is(parentErr, contract.ErrPending) {
		return nil, parentErr
	}
	return nil, err
}

func iamParents() []iamParent {
	managerRequest := &cloudresourcemanager.GetIamPolicyRequest{Options: &cloudresourcemanager.GetPolicyOptions{RequestedPolicyVersion: policyVersion}}
	return []iamParent{
		{"google_project", []string{"project"},
			func(s *session, v value.Value) (string, string, error) {
				return itself(s.withProjectID("projects/"+shortName(v.Get("project").Text()), 2))
			},
			policies(needs("cloudresourcemanager", "resourcemanager.projects.getIamPolicy"), func(ctx context.Context, c *clients, name string) error {
				_, err := c.manager.Projects.GetIamPolicy(name, managerRequest).Context(ctx).Do()
				if saysGone(err, name) {
					return errors.New("the project was not found")
				}
				return err
			}), gcloudGroup("projects")},
		{"google_folder", []string{"folder"},
			func(_ *session, v value.Value) (string, string, error) { return itself(locateFolder(v.Get("folder"))) },
			policies(needs("cloudresourcemanager", "resourcemanager.folders.getIamPolicy"), func(ctx context.Context, c *clients, name string) error {
				_, err := c.manager.Folders.GetIamPolicy(name, managerRequest).Context(ctx).Do()
				return err
			}), gcloudGroup("resource-manager folders")},
		{"google_service_account", []string{"service_account_id"}, locateAccountPolicy,
			policies(needs("iam", "iam.serviceAccounts.getIamPolicy"), func(ctx context.Context, c *clients, name string) error {
				_, err := c.iam.Projects.ServiceAccounts.GetIamPolicy(name).OptionsRequestedPolicyVersion(policyVersion).Context(ctx).Do()
				return err
			}), gcloudGroup("iam service-accounts")},
		{"google_compute_instance", []string{"project", "zone", "instance_name"},
			func(s *session, v value.Value) (string, string, error) {
				return itself(s.locate(v, zonal, "instances", "instance_name"))
			},
			policies(needs("compute", "compute.instances.getIamPolicy"), func(ctx context.Context, c *clients, name string) error {
				_, err := c.compute.Instances.GetIamPolicy(projectOf(name), segment(name, 3), shortName(name)).
					OptionsRequestedPolicyVersion(policyVersion).Context(ctx).Do()
				return err
			}), gcloudCompute("instances")},
		{"google_compute_subnetwork", []string{"project", "region", "subnetwork"},
			func(s *session, v value.Value) (string, string, error) {
				return itself(s.locate(v, regional, "subnetworks", "subnetwork"))
			},
			policies(needs("compute", "compute.subnetworks.getIamPolicy"), func(ctx context.Context, c *clients, name string) error {
				_, err := c.compute.Subnetworks.GetIamPolicy(projectOf(name), segment(name, 3), shortName(name)).
					OptionsRequestedPolicyVersion(policyVersion).Context(ctx).Do()
				return err
			}), nil},
		{"google_iap_tunnel_instance", []string{"project", "zone", "instance"},
			func(s *session, v value.Value) (string, string, error) {
				instance, err := s.locate(v, zonal, "instances", "instance")
				return strings.Replace(instance, "/zones/", "/iap_tunnel/zones/", 1), instance, err
			},
			policies(needs("iap", "iap.tunnelInstances.getIamPolicy"), func(ctx context.Context, c *clients, name string) error {
				_, err := c.iap.V1.GetIamPolicy(name, &iap.GetIamPolicyRequest{Options: &iap.GetPolicyOptions{RequestedPolicyVersion: policyVersion}}).Context(ctx).Do()
				return err
			}), nil},
	}
}

func itself(name string, err error) (string, string, error) { return name, name, err }

// locateAccountPolicy prefers the project in the email, since under project "-" a missing account is a denial.
func locateAccountPolicy(s *session, values value.Value) (name, hangsOn string, err error) {
	given := relative(values.Get("service_account_id").Text())
	email, project := strings.ToLower(shortName(given)), "-"
	_, domain, _ := strings.Cut(email, "@")
	if id, ok := strings.CutSuffix(domain, ".iam.gserviceaccount.com"); ok && !strings.Contains(id, ".") {
		project = id
	} else if strings.HasPrefix(given, "projects/") {
		project = projectOf(given)
	}
	name, err = s.withProjectID("projects/"+project+"/serviceAccounts/"+email, 4)
	return name, accountKey(email), err
}

package policies

import (
	"context"
	"fmt"
	"net/url"

	storage "google.golang.org/api/storage/v1"

	"github.com/driftaudit/driftaudit/gcp/internal/api"
	"github.com/driftaudit/driftaudit/gcp/internal/names"
	"github.com/driftaudit/driftaudit/gcp/internal/read"
	"github.com/driftaudit/driftaudit/gcp/internal/resource"
	"github.com/driftaudit/driftaudit/internal/contract"
)

func bucketConsole(name string) string {
	return "https://console.cloud.google.com/storage/browser/" + url.PathEscape(names.Short(name))
}

// buckets says which project each is in. Its name does not.
var buckets = &read.Collection[storage.Bucket]{
	What: "the bucket", Access: api.Needs("storage", "storage.buckets.get"), Parent: func(name string) string { return name },
	Get: func(ctx context.Context, c *api.Client, name string) (*storage.Bucket, error) {
		return api.Service(c, storage.NewService, "storage.googleapis.com/storage/v1").Buckets.Get(names.Short(name)).Context(ctx).Do()
	},
}

// legacyBucketGrants are what a new bucket gives to the holders of its own project's basic roles.
func legacyBucketGrants(s *read.Session, name string) (all []contract.Grant, err error) {
	bucket, err := buckets.Required(s, name)
	if err != nil {
		return nil, err
	}
	project, err := resource.Projects.Required(s, fmt.Sprint("projects/", bucket.ProjectNumber))
	for holders, access := range map[string]string{"projectOwner:": "Owner", "projectEditor:": "Owner", "projectViewer:": "Reader"} {
		for _, role := range []string{"roles/storage.legacyBucket", "roles/storage.legacyObject"} {
			all = append(all, contract.Grant{Role: role + access, Member: holders + project.ProjectId})
		}
	}
	return all, err
}

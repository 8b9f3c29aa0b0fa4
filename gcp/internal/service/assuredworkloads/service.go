// Package assuredworkloads holds the table of Assured Workloads.
package assuredworkloads

import "github.com/driftaudit/driftaudit/gcp/internal/resource"

// Types lists it.
func Types() []*resource.Table { return []*resource.Table{workloadType().Table()} }

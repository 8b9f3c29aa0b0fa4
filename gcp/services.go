package gcp

import (
	"sync"

	"github.com/driftaudit/driftaudit/gcp/internal/provider"
	"github.com/driftaudit/driftaudit/gcp/internal/resource"
	"github.com/driftaudit/driftaudit/gcp/internal/service/assuredworkloads"
	"github.com/driftaudit/driftaudit/gcp/internal/service/compute"
	"github.com/driftaudit/driftaudit/gcp/internal/service/iam"
	"github.com/driftaudit/driftaudit/gcp/internal/service/resourcemanager"
)

// services lists the tables of each of Google's services.
var services = []func() []*resource.Table{
	assuredworkloads.Types,
	compute.Types,
	iam.Types,
	resourcemanager.Types,
}

var everyTable = sync.OnceValue(func() map[string]*resource.Table {
	all := map[string]*resource.Table{}
	for _, service := range services {
		for _, table := range service() {
			all[table.Name] = table
		}
	}
	return all
})

// tables are those that one Cloud audits with.
type tables struct {
	allTypes bool
	host     *provider.Host // nil outside a session
}

// find returns nil for a type that is not audited.
func (t tables) find(resourceType string) *resource.Table {
	switch table := everyTable()[resourceType]; {
	case table != nil && (t.allTypes || !table.OptIn):
		return table
	case t.allTypes && provider.Reads(resourceType):
		return t.host.Table(resourceType)
	default:
		return nil
	}
}

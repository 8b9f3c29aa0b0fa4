package gcp

import (
	"sync"

	"github.com/driftaudit/driftaudit/gcp/internal/provider"
	"github.com/driftaudit/driftaudit/gcp/internal/resource"
	"github.com/driftaudit/driftaudit/gcp/internal/service/assuredworkloads"
	"github.com/driftaudit/driftaudit/gcp/internal/service/compute"
	"github.com/driftaudit/driftaudit/gcp/internal/service/iam"
	"github.com/driftaudit/driftaudit/gcp/internal/service/policies"
	"github.com/driftaudit/driftaudit/gcp/internal/service/resourcemanager"
	"github.com/driftaudit/driftaudit/internal/contract"
)

// services lists the tables of each of Google's services.
var services = []func() []*resource.Table{
	assuredworkloads.Types,
	compute.Types,
	iam.Types,
	policies.Types,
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
	made     sync.Map       // the provider's, by type
}

// find returns nil for a type that is not audited.
func (t *tables) find(resourceType string) *resource.Table {
	if table := everyTable()[resourceType]; table != nil && (t.allTypes || !table.OptIn) {
		return table
	}
	table, known := t.made.Load(resourceType)
	if !known && (!t.allTypes || !provider.Reads(resourceType)) {
		return nil
	}
	if !known {
		table, _ = t.made.LoadOrStore(resourceType, t.host.Table(resourceType))
	}
	return table.(*resource.Table)
}

func (t *tables) typeOf(resourceType string) *contract.Type {
	if table := t.find(resourceType); table != nil {
		return &table.Type
	}
	return nil
}

package statefile

import (
	"github.com/driftaudit/driftaudit/internal/tf"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

// shownValues is the state as `terraform show -json` writes it.
type shownValues struct {
	RootModule shownModule `json:"root_module"`
}

type shownModule struct {
	Address      string                   `json:"address"`
	Resources    []lenient[shownResource] `json:"resources"`
	ChildModules []shownModule            `json:"child_modules"`
}

type shownResource struct {
	Mode            string      `json:"mode"`
	Type            string      `json:"type"`
	Name            string      `json:"name"`
	Index           compactJSON `json:"index"`
	ProviderName    string      `json:"provider_name"`
	SchemaVersion   int64       `json:"schema_version"`
	Values          compactJSON `json:"values"`
	SensitiveValues compactJSON `json:"sensitive_values"`
	Tainted         bool        `json:"tainted"`
	DeposedKey      string      `json:"deposed_key"`
}

func (m *shownModule) appendObjects(objects []tf.Resource) []tf.Resource {
	for _, wire := range m.Resources {
		shown := wire.content
		// The address is rebuilt because Terraform 0.12 leaves the module and the index out of it.
		block := resourceV4{Module: m.Address, Mode: shown.Mode, Type: shown.Type, Name: shown.Name, Provider: shown.ProviderName}
		resource := tf.Resource{Object: block.object(), Tainted: shown.Tainted, SchemaVersion: shown.SchemaVersion}
		key, err := value.Parse(string(shown.Index))
		resource.Address += tf.Index(key)
		resource.Deposed = shown.DeposedKey
		if wire.malformed || err != nil || shown.Type == "" {
			resource.Malformed = errMalformed
		} else {
			resource.Attributes = string(shown.Values)
			resource.SensitiveMask = mask(shown.SensitiveValues)
		}
		objects = append(objects, resource)
	}
	for i := range m.ChildModules {
		objects = m.ChildModules[i].appendObjects(objects)
	}
	return objects
}

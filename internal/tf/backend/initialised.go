package backend

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/driftaudit/driftaudit/internal/tf/load"
)

// readInitialised returns the backend that `terraform init` recorded for dir, or nil if there is none.
func readInitialised(dir string) (*decoder, error) {
	path := filepath.Join(load.DataDir(dir), "terraform.tfstate")
	if !exists(path) {
		return nil, nil
	}
	damaged := func(cause error) error {
		return fmt.Errorf("what `terraform init` recorded cannot be read (%w); run `terraform init -reconfigure`", cause)
	}
	body, problems := load.JSONValues(path)
	if len(problems) > 0 {
		return nil, damaged(load.Summarize(problems))
	}
	top := map[string]cty.Value{}
	for name, attribute := range body.Attributes {
		top[name], _ = load.Constant(attribute.Expr)
	}
	if !top["state_store"].IsNull() {
		return newDecoder("state_store"), nil
	}
	if top["backend"].IsNull() {
		return nil, nil
	}
	backend := members(top["backend"])
	if backend["type"].IsNull() || backend["type"].Type() != cty.String {
		return nil, damaged(errors.New(path + " names no type of backend"))
	}
	recorded := newDecoder(cmp.Or(backend["type"].AsString(), "local"))
	if recorded.schema == nil {
		return recorded, nil
	}
	for name, value := range members(backend["config"]) {
		if recorded.isGroup(name) && value.Type().IsTupleType() && value.LengthInt() == 1 {
			value = value.AsValueSlice()[0] // as Terraform 0.12 recorded a block
		}
		if name == "workspaces" && value.Type().IsObjectType() && !value.IsNull() { // tags locate nothing, and their recorded form varies
			inner := members(value)
			delete(inner, "tags")
			value = cty.ObjectVal(inner)
		}
		if recorded.schema.arguments[name] != "" {
			recorded.value(name, value, hcl.Range{Filename: filepath.ToSlash(path)})
		}
	}
	if err := load.Summarize(recorded.faults); err != nil {
		return nil, damaged(err)
	}
	return recorded, nil
}

// members returns nil for anything but an object.
func members(object cty.Value) map[string]cty.Value {
	if object.IsNull() || !object.Type().IsObjectType() {
		return nil
	}
	return object.AsValueMap()
}

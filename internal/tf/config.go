package tf

import "github.com/driftaudit/driftaudit/internal/value"

// Configuration is what was written, as a plan's JSON or the code shows it.
type Configuration struct {
	Root     *Module
	Warnings []string
}

// Module is one module's source, shared by all its instances.
type Module struct {
	Resources map[string]*ResourceBlock // managed resources, by "type.name"
	Calls     map[string]*Call
	Variables map[string]Variable
	Locals    map[string]Expression
	Outputs   map[string]Expression
}

// Call is a module block.
type Call struct {
	Arguments map[string]Expression
	Module    *Module // nil where its source could not be read
}

// Variable is a variable block.
type Variable struct {
	// Value is what it holds where no call passes an argument. In a child module
	// that is the default. At the root it is absent unless it can be trusted.
	Value     value.Value
	Sensitive bool
	// OnNull, unless it is absent, replaces a null argument, as the default does under `nullable = false`.
	OnNull value.Value
}

// ResourceBlock is a resource block.
type ResourceBlock struct {
	Body Body
	// IgnoreChanges holds paths such as {"metadata", "ssh-keys"} and
	// {"network_interface", "0", "access_config"}. The empty path is `all`.
	IgnoreChanges [][]string
	File          string
	Line          int
}

// Body is the content of a block. A block type that has a dynamic block is an
// unknown Expression in Arguments, and is not in Blocks.
type Body struct {
	Arguments map[string]Expression
	Blocks    map[string][]Body
}

// Expression is a constant or a bare reference. The zero Expression is anything else, and is unknown.
type Expression struct {
	Constant  value.Value
	Reference []Step
}

// Step is one part of a reference: `.name`, or an index with a constant key.
type Step struct {
	Name string
	Key  value.Value // a string or number, where Name is empty
}

package tf

import "github.com/driftaudit/driftaudit/internal/tf/value"

// Configuration is what was written, as far as a plan's JSON shows it: constants and references.
type Configuration struct{ Root *Module }

// Module is one module's source, shared by all its instances.
type Module struct {
	Resources map[string]*Body // managed resources, by "type.name"
	Calls     map[string]*Call
	Variables map[string]Variable
	Outputs   map[string]Expression
}

// Call is a module block.
type Call struct {
	Arguments map[string]Expression
	Module    *Module
}

// Variable is a variable block.
type Variable struct {
	// Value is what it holds where no call passes an argument. In a child module
	// that is the default. At the root it is what the plan was made with.
	Value     value.Value
	Sensitive bool
	// OnNull, unless it is absent, replaces a null argument, as the default does under `nullable = false`.
	OnNull value.Value
}

// Body is the content of a block. A plan does not show dynamic blocks.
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

package statefile

import (
	"github.com/driftaudit/driftaudit/internal/lib/textfile"
	"github.com/driftaudit/driftaudit/internal/tf"
	"github.com/driftaudit/driftaudit/internal/tf/load"
)

// ReadCode reads the root module in dir, its local modules, and those that `terraform init`
// has installed. A module that cannot be read is no error: it gives no intent, and an
// audit warns of it. Errors name the file and line.
//
// Variables take their values from TF_VAR_* and the files that Terraform loads by itself.
// Their defaults count only with ReadCodeWith, or in an audit that has a plan.
func ReadCode(dir string) (*Code, error) { return read(dir, load.Inputs{}) }

// Inputs is all that a root module is applied with, beside TF_VAR_* and the files that Terraform loads by itself.
type Inputs struct {
	// VarFiles and then Vars are read as -var-file and -var are. A relative path starts at the module's folder.
	VarFiles []string
	Vars     map[string]string
	// Workspace is the value of terraform.workspace, which is unknown without it.
	Workspace string
}

// ReadCodeWith is ReadCode for a caller who knows every input, so that a variable which is not set has its default.
func ReadCodeWith(dir string, inputs Inputs) (*Code, error) {
	all := load.Inputs{Declared: true, Workspace: inputs.Workspace}
	for _, file := range inputs.VarFiles {
		all.Given = append(all.Given, load.Input{File: file})
	}
	for name, text := range inputs.Vars {
		all.Given = append(all.Given, load.Input{Name: name, Text: text})
	}
	return read(dir, all)
}

func read(dir string, inputs load.Inputs) (*Code, error) {
	code, err := load.ReadWithInputs(textfile.Disk{}, dir, inputs)
	if err != nil {
		return nil, err
	}
	return &Code{tf.Seal(code)}, nil
}

package tf

import (
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// Invocation is how Terraform is run for one stack. The zero Invocation runs it in the current folder.
type Invocation struct {
	OpenTofu   bool
	Terragrunt bool
	Dir        string
	Workspace  string
	// Inputs are the -var-file and -var flags, quoted for a shell.
	Inputs []string
	// Caveat says what the command still lacks, if anything.
	Caveat string
}

// Apply is the command, quoted for a POSIX shell.
func (i *Invocation) Apply(flags ...string) string {
	var words []string
	if i.Workspace != "" {
		words = append(words, "TF_WORKSPACE="+shellescape.Quote(i.Workspace))
	}
	program, chdir := "terraform", "-chdir="
	if i.Terragrunt {
		program, chdir = "terragrunt", "--working-dir="
	} else if i.OpenTofu {
		program = "tofu"
	}
	if words = append(words, program); i.Dir != "" && i.Dir != "." {
		words = append(words, shellescape.Quote(chdir+i.Dir))
	}
	return strings.Join(slices.Concat(words, []string{"apply"}, i.Inputs, []string{shellescape.QuoteCommand(flags)}), " ")
}

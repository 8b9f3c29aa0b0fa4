package tf

import (
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// Invocation is how Terraform is run for one stack. The zero Invocation runs it in the current folder.
type Invocation struct {
	OpenTofu  bool
	Dir       string
	Workspace string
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
	if i.OpenTofu {
		words = append(words, "tofu")
	} else {
		words = append(words, "terraform")
	}
	if i.Dir != "" && i.Dir != "." {
		words = append(words, shellescape.Quote("-chdir="+i.Dir))
	}
	return strings.Join(slices.Concat(words, []string{"apply"}, i.Inputs, []string{shellescape.QuoteCommand(flags)}), " ")
}

package statefile

import (
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/driftaudit/driftaudit/internal/tf"
	"github.com/driftaudit/driftaudit/internal/tfcode"
	"github.com/driftaudit/driftaudit/internal/value"
)

func codeVariable(block *hclsyntax.Block, defaulting bool) tf.Variable {
	arguments := codeBody(block.Body).Arguments
	variable := tf.Variable{Sensitive: arguments["sensitive"].Constant.True() || arguments["ephemeral"].Constant.True()}
	if fallback, ok := arguments["default"]; ok {
		if variable.Value = fallback.Constant; defaulting || !variable.Value.Known() {
			variable.Value = untouchedByDefaults(variable.Value)
		}
		if arguments["nullable"].Constant.Text() == "false" {
			variable.OnNull = variable.Value
		}
	}
	return variable
}

// hasOptionalDefaults reports whether a variable's type has an optional(TYPE, DEFAULT).
func hasOptionalDefaults(variable *hclsyntax.Block) (found bool) {
	if constraint := variable.Body.Attributes["type"]; constraint != nil {
		_ = hclsyntax.VisitAll(tfcode.Unquoted(constraint.Expr), func(node hclsyntax.Node) hcl.Diagnostics {
			call, ok := node.(*hclsyntax.FunctionCallExpr)
			found = found || ok && call.Name == "optional" && len(call.Args) > 1
			return nil
		})
	}
	return found
}

// untouchedByDefaults makes unknown each null attribute of a constant, since its type may put a default there.
// An attribute that is left out is unknown already.
func untouchedByDefaults(constant value.Value) value.Value {
	if !constant.Known() {
		return value.Unknown
	}
	return constant.Map(func(member value.Value) value.Value {
		if member.Kind() == value.KindNull {
			return value.Unknown
		}
		return untouchedByDefaults(member)
	})
}

// setRootVariables gives the root's variables the values of the files that Terraform loads by
// itself. Flags that cannot be seen from here may set any variable, and an empty default
// is the usual sign that they do, so it is not trusted.
func setRootVariables(root *codeFolder, dir string) error {
	variables := root.module.Variables
	for name, variable := range variables {
		if !variable.Value.Set() {
			variable.Value = value.Absent
			variables[name] = variable
		}
	}
	files, err := variableFiles(dir)
	if err != nil {
		return err
	}
	for _, file := range files {
		body, problems := tfcode.Values(filepath.Join(dir, file))
		if err := tfcode.Summarize(problems); err != nil {
			return err
		}
		for name, attribute := range body.Attributes {
			variable, declared := variables[name]
			if !declared {
				continue
			}
			variable.Value = codeExpression(attribute.Expr).Constant
			if variable.Value.Kind() == value.KindNull && variable.OnNull.Kind() != value.KindAbsent {
				variable.Value = variable.OnNull
			} else if root.defaulting[name] {
				variable.Value = untouchedByDefaults(variable.Value)
			}
			variables[name] = variable
		}
	}
	return nil
}

// variableFiles lists the files of variables in the order of loading. The last one wins.
func variableFiles(dir string) ([]string, error) {
	usual := []string{"terraform.tfvars", "terraform.tfvars.json"}
	present, err := tfcode.Files(dir, usual...)
	if err != nil {
		return nil, err
	}
	automatic, err := tfcode.Files(dir, ".auto.tfvars", ".auto.tfvars.json")
	return append(slices.DeleteFunc(usual, func(name string) bool { return !slices.Contains(present, name) }), automatic...), err
}

package statefile

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/driftaudit/driftaudit/internal/tf"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

// planModule converts a module of the plan's configuration. given holds the root module's variables.
// It does not use tfjson.Config, which reads `= null` and a function call alike.
func planModule(source, given value.Value) *tf.Module {
	module := &tf.Module{
		Resources: map[string]*tf.Body{}, Calls: map[string]*tf.Call{},
		Variables: map[string]tf.Variable{}, Outputs: map[string]tf.Expression{},
	}
	for _, member := range source.Get("resources").Members() {
		if resource := member.Value; resource.Get("mode").Text() == "managed" {
			name := resource.Get("type").Text() + "." + resource.Get("name").Text()
			module.Resources[name] = new(planBody(resource.Get("expressions")))
		}
	}
	for _, call := range source.Get("module_calls").Members() {
		module.Calls[call.Key] = &tf.Call{
			Arguments: planBody(call.Value.Get("expressions")).Arguments,
			Module:    planModule(call.Value.Get("module"), value.Absent),
		}
	}
	for _, declared := range source.Get("variables").Members() {
		variable := tf.Variable{Value: declared.Value.Get("default"), Sensitive: declared.Value.Get("sensitive").True()}
		if variable.Value.Set() {
			variable.OnNull = value.Unknown // the plan does not show `nullable`
		}
		if held := given.At(declared.Key, "value"); held.Known() {
			variable.Value = held
		}
		module.Variables[declared.Key] = variable
	}
	for _, output := range source.Get("outputs").Members() {
		module.Outputs[output.Key] = planExpression(output.Value.Get("expression"))
	}
	return module
}

func planBody(expressions value.Value) tf.Body {
	body := tf.Body{Arguments: map[string]tf.Expression{}, Blocks: map[string][]tf.Body{}}
	for _, member := range expressions.Members() {
		if member.Value.Kind() != value.KindList {
			body.Arguments[member.Key] = planExpression(member.Value)
			continue
		}
		for _, block := range member.Value.Members() {
			body.Blocks[member.Key] = append(body.Blocks[member.Key], planBody(block.Value))
		}
	}
	return body
}

func planExpression(expression value.Value) tf.Expression {
	if references := expression.Get("references"); references.Len() > 0 {
		return tf.Expression{Reference: soleReference(references.Texts())}
	}
	return tf.Expression{Constant: expression.Get("constant_value")}
}

// soleReference returns the only reference that an expression makes, or nil.
// Terraform lists each reference followed by its ever shorter prefixes. The plan does
// not show what surrounds it, which is one reason why such intent is only inferred.
func soleReference(references []string) []tf.Step {
	for i, shorter := range references[1:] {
		if len(shorter) >= len(references[i]) || !strings.HasPrefix(references[i], shorter) {
			return nil
		}
	}
	traversal, problems := hclsyntax.ParseTraversalAbs([]byte(references[0]), "", hcl.InitialPos)
	if problems.HasErrors() {
		return nil
	}
	return referenceSteps(traversal)
}

// referenceSteps converts a traversal, or returns nil where it has a key that is no string or number.
func referenceSteps(traversal hcl.Traversal) []tf.Step {
	steps := make([]tf.Step, len(traversal))
	for i, part := range traversal {
		switch part := part.(type) {
		case hcl.TraverseRoot:
			steps[i].Name = part.Name
		case hcl.TraverseAttr:
			steps[i].Name = part.Name
		case hcl.TraverseIndex:
			switch part.Key.Type() {
			case cty.String:
				steps[i].Key = value.String(part.Key.AsString())
			case cty.Number:
				index, _ := part.Key.AsBigFloat().Int64()
				steps[i].Key = value.Int(index)
			default:
				return nil
			}
		default:
			return nil
		}
	}
	return steps
}

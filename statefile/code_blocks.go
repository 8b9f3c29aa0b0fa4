package statefile

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/driftaudit/driftaudit/internal/tf"
	"github.com/driftaudit/driftaudit/internal/tfcode"
	"github.com/driftaudit/driftaudit/internal/value"
)

// convert fills in a folder's module, all but its calls.
func (r *codeReader) convert(declared *declarations, folder *codeFolder) {
	module := &tf.Module{
		Resources: map[string]*tf.ResourceBlock{}, Calls: map[string]*tf.Call{}, Variables: map[string]tf.Variable{},
		Locals: map[string]tf.Expression{}, Outputs: map[string]tf.Expression{},
	}
	folder.module, folder.defaulting = module, map[string]bool{}
	for _, block := range declared.sorted("resource") {
		module.Resources[block.Labels[0]+"."+block.Labels[1]] = &tf.ResourceBlock{
			Body:          codeBody(block.Body, "count", "for_each", "depends_on", "provider", "lifecycle", "provisioner", "connection"),
			IgnoreChanges: r.ignoredPaths(block),
			File:          block.TypeRange.Filename, Line: block.TypeRange.Start.Line,
		}
	}
	for _, block := range declared.sorted("variable") {
		defaulting := hasOptionalDefaults(block)
		if module.Variables[block.Labels[0]] = codeVariable(block, defaulting); defaulting {
			folder.defaulting[block.Labels[0]] = true
		}
	}
	for name, local := range declared.locals {
		module.Locals[name] = codeExpression(local.Expr)
	}
	for _, block := range declared.sorted("output") {
		arguments := codeBody(block.Body).Arguments
		output := arguments["value"]
		if arguments["sensitive"].Constant.True() {
			output = tf.Expression{Constant: output.Constant.SensitiveIf(true)} // a reference cannot carry the mark
		}
		module.Outputs[block.Labels[0]] = output
	}
}

// codeBody converts a block's content, without the arguments and blocks that are Terraform's own.
func codeBody(source *hclsyntax.Body, meta ...string) tf.Body {
	body := tf.Body{Arguments: map[string]tf.Expression{}, Blocks: map[string][]tf.Body{}}
	for name, attribute := range source.Attributes {
		if !slices.Contains(meta, name) {
			body.Arguments[name] = codeExpression(attribute.Expr)
		}
	}
	for _, block := range source.Blocks {
		if block.Type == "dynamic" {
			body.Arguments[nestedType(block)] = tf.Expression{}
		} else if !slices.Contains(meta, block.Type) {
			body.Blocks[block.Type] = append(body.Blocks[block.Type], codeBody(block.Body))
		}
	}
	maps.DeleteFunc(body.Blocks, func(blockType string, _ []tf.Body) bool {
		_, isDynamic := body.Arguments[blockType]
		return isDynamic
	})
	return body
}

func codeExpression(expression hclsyntax.Expression) tf.Expression {
	if constant, ok := tfcode.Constant(expression); ok {
		return tf.Expression{Constant: constantValue(constant)}
	}
	if traversal := tfcode.Reference(expression); traversal != nil {
		return tf.Expression{Reference: referenceSteps(traversal)}
	}
	return tf.Expression{}
}

func constantValue(constant cty.Value) value.Value {
	switch kind := constant.Type(); {
	case constant.IsNull():
		return value.Null
	case kind == cty.String:
		return value.String(constant.AsString())
	case kind == cty.Bool:
		return value.Bool(constant.True())
	case kind == cty.Number && constant.AsBigFloat().IsInf():
		return value.Unknown
	case kind == cty.Number:
		number, _ := value.Parse(constant.AsBigFloat().Text('f', -1))
		return number
	case kind.IsObjectType() || kind.IsMapType():
		var members []value.Member
		for key, member := range constant.Elements() {
			members = append(members, value.Member{Key: key.AsString(), Value: constantValue(member)})
		}
		return value.Object(members...)
	default:
		return value.ListOf(constant.AsValueSlice(), constantValue)
	}
}

// ignoredPaths reads ignore_changes. An override's list wins unless it is empty, but nothing narrows `all`.
func (r *codeReader) ignoredPaths(resource *hclsyntax.Block) (paths [][]string) {
	for _, block := range resource.Body.Blocks {
		list := block.Body.Attributes["ignore_changes"]
		if block.Type != "lifecycle" || list == nil {
			continue
		}
		items := []hclsyntax.Expression{list.Expr}
		if tuple, ok := list.Expr.(*hclsyntax.TupleConsExpr); ok {
			items = tuple.Exprs
		}
		if len(items) > 0 {
			paths = nil
		}
		for _, item := range items {
			switch path := ignoredPath(item); {
			case slices.Equal(path, []string{"all"}) && item == list.Expr, tfcode.Text(item) == "*":
				return [][]string{{}}
			case len(path) > 0:
				paths = append(paths, path)
			default:
				r.warn(block, "an entry of ignore_changes is not the path of an attribute, and has no effect")
			}
		}
	}
	return paths
}

func ignoredPath(item hclsyntax.Expression) (path []string) {
	for _, step := range referenceSteps(tfcode.Reference(tfcode.Unquoted(item))) {
		path = append(path, step.Name+step.Key.Text())
	}
	return path
}

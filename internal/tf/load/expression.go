package load

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/driftaudit/driftaudit/internal/tf"
)

const (
	maxConstantOperators = 64
	maxExponent          = 256 // in bits; 1e999999999 would take minutes to write out
)

// Constant evaluates an expression that needs no variables, functions or loops.
func Constant(expression hclsyntax.Expression) (cty.Value, bool) {
	operators := 0
	if !isCheap(expression, &operators, false) {
		return cty.NilVal, false
	}
	result, diagnostics := expression.Value(nil)
	if diagnostics.HasErrors() || !result.IsWhollyKnown() {
		return cty.NilVal, false
	}
	return result, true
}

// isCheap admits the constants whose evaluation is bounded by their length. Text
// may not be an operand, since it could be converted to a number of any size.
func isCheap(expression hclsyntax.Expression, operators *int, operand bool) bool {
	all := func(operand bool, parts ...hclsyntax.Expression) bool {
		return !slices.ContainsFunc(parts, func(part hclsyntax.Expression) bool { return !isCheap(part, operators, operand) })
	}
	another := func() bool {
		*operators++
		return *operators <= maxConstantOperators
	}
	switch e := expression.(type) {
	case *hclsyntax.LiteralValueExpr:
		if e.Val.Type() != cty.Number {
			return !operand || e.Val.Type() != cty.String
		}
		number := e.Val.AsBigFloat()
		exponent := number.MantExp(nil)
		return !number.IsInf() && max(exponent, -exponent) <= maxExponent
	case *hclsyntax.TemplateExpr:
		return all(operand, e.Parts...) && !operand
	case *hclsyntax.TemplateWrapExpr:
		return all(operand, e.Wrapped)
	case *hclsyntax.ParenthesesExpr:
		return all(operand, e.Expression)
	case *hclsyntax.TupleConsExpr:
		return all(operand, e.Exprs...)
	case *hclsyntax.ObjectConsExpr:
		return !slices.ContainsFunc(e.Items, func(item hclsyntax.ObjectConsItem) bool { return !all(operand, item.KeyExpr, item.ValueExpr) })
	case *hclsyntax.ObjectConsKeyExpr:
		return !e.ForceNonLiteral && hcl.ExprAsKeyword(e.Wrapped) != "" || all(operand, e.Wrapped)
	case *hclsyntax.UnaryOpExpr:
		return another() && all(true, e.Val)
	case *hclsyntax.BinaryOpExpr:
		return another() && all(true, e.LHS, e.RHS)
	case *hclsyntax.ConditionalExpr:
		return another() && all(operand, e.Condition, e.TrueResult, e.FalseResult)
	default:
		return false
	}
}

// Text returns the value of a constant string, and otherwise "".
func Text(expression hclsyntax.Expression) string {
	if text, ok := Constant(expression); ok && text.Type() == cty.String && !text.IsNull() {
		return text.AsString()
	}
	return ""
}

// Reference returns the traversal of an expression that is one reference, bare or as "${reference}", and otherwise nil.
func Reference(expression hclsyntax.Expression) hcl.Traversal {
	switch e := expression.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return e.Traversal
	case *hclsyntax.TemplateWrapExpr:
		return Reference(e.Wrapped)
	case *hclsyntax.ParenthesesExpr:
		return Reference(e.Expression)
	default:
		return nil
	}
}

// Unquoted parses the code that a constant string holds, as JSON and old Terraform write types and
// attribute paths. It returns any other expression as it is.
func Unquoted(expression hclsyntax.Expression) hclsyntax.Expression {
	if text := Text(expression); text != "" {
		if parsed, ok := parseExpression(text, expression.Range()); ok {
			return parsed
		}
	}
	return expression
}

func parseExpression(text string, where hcl.Range) (hclsyntax.Expression, bool) {
	if text == "" || checkNesting([]byte(text), "", hclsyntax.LexExpression) != nil {
		return nil, false
	}
	parsed, diagnostics := hclsyntax.ParseExpression([]byte(text), where.Filename, where.Start)
	return parsed, !diagnostics.HasErrors()
}

// Template parses the text that templatefile or templatestring renders.
func Template(text string, where hcl.Range) (hclsyntax.Expression, bool) {
	if checkNesting([]byte(text), "", hclsyntax.LexTemplate) != nil {
		return nil, false
	}
	parsed, diagnostics := hclsyntax.ParseTemplate([]byte(text), where.Filename, where.Start)
	return parsed, !diagnostics.HasErrors()
}

// StepName is the name or the constant key that one step of a reference gives, and otherwise "".
func StepName(step hcl.Traverser) string {
	switch step := step.(type) {
	case hcl.TraverseRoot:
		return step.Name
	case hcl.TraverseAttr:
		return step.Name
	case hcl.TraverseIndex:
		if step.Key.Type() == cty.String {
			return step.Key.AsString()
		}
		return strings.Trim(tf.IndexOf(step.Key), "[]")
	default:
		return ""
	}
}

// stepNames reads an expression such as metadata["ssh-keys"], which JSON and old Terraform put in quotes.
func stepNames(expression hclsyntax.Expression) (names []string) {
	for _, step := range Reference(Unquoted(expression)) {
		names = append(names, StepName(step))
	}
	return names
}

// HasConstantDefaults reports whether each optional(TYPE, DEFAULT) in a type is cheap to evaluate, which HCL does with no limits.
func HasConstantDefaults(constraint hclsyntax.Expression) bool {
	cheap := true
	_ = hclsyntax.VisitAll(constraint, func(node hclsyntax.Node) hcl.Diagnostics {
		if call, ok := node.(*hclsyntax.FunctionCallExpr); ok && call.Name == "optional" && len(call.Args) > 1 {
			cheap = cheap && isCheap(call.Args[1], new(0), false)
		}
		return nil
	})
	return cheap
}

package funcs

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

func numbers() map[string]Function {
	return map[string]Function{
		"abs":      from(stdlib.AbsoluteFunc),
		"ceil":     from(stdlib.CeilFunc),
		"floor":    from(stdlib.FloorFunc),
		"log":      from(stdlib.LogFunc),
		"max":      from(stdlib.MaxFunc),
		"min":      from(stdlib.MinFunc),
		"parseint": from(stdlib.ParseIntFunc),
		"pow":      from(stdlib.PowFunc),
		"signum":   from(stdlib.SignumFunc),
		"sum":      from(define(takes(cty.DynamicPseudoType), sum)),
	}
}

func sum(args []cty.Value) (cty.Value, error) {
	if !isSequence(args[0]) && !args[0].Type().IsSetType() || args[0].LengthInt() == 0 {
		return cty.NilVal, errWrongType
	}
	total := cty.Zero
	for _, item := range args[0].Elements() {
		term, err := convert.Convert(item, cty.Number)
		if err != nil || term.IsNull() {
			return cty.NilVal, errWrongType
		}
		if Size(term) > MaxSize {
			return cty.NilVal, ErrTooLarge
		}
		total = total.Add(term)
	}
	return total, nil
}

package funcs

import "github.com/zclconf/go-cty/cty"

// Mark says why a value must not be printed.
type Mark int

const (
	// Sensitive is Terraform's own mark.
	Sensitive Mark = iota
	// FromFile is on a file's content. Nothing that the code does can take it off.
	FromFile
)

func sensitivity() map[string]Function {
	ofOne := func(transform func(cty.Value) cty.Value) Function {
		return func(args []cty.Value) (cty.Value, error) {
			if len(args) != 1 {
				return cty.NilVal, errArgumentCount
			}
			return transform(args[0]), nil
		}
	}
	return map[string]Function{
		"sensitive": ofOne(func(v cty.Value) cty.Value { return v.Mark(Sensitive) }),
		"nonsensitive": ofOne(func(v cty.Value) cty.Value {
			plain, _ := v.Unmark()
			if v.HasMark(FromFile) {
				return plain.Mark(FromFile)
			}
			return plain
		}),
		"issensitive": ofOne(func(v cty.Value) cty.Value {
			if !v.IsKnown() {
				return cty.UnknownVal(cty.Bool)
			}
			return cty.BoolVal(v.HasMark(Sensitive))
		}),
		"ephemeralasnull": ofOne(func(v cty.Value) cty.Value { return v }), // an ephemeral value is unknown already
	}
}

// decoding moves FromFile from a decoded document to its texts and numbers. On the whole
// document it would spread, through merge and for_each, to values that were never in a file.
func decoding(decode Function) Function {
	return func(args []cty.Value) (cty.Value, error) {
		document, err := decode(args)
		if err != nil || !document.HasMark(FromFile) || document.HasMark(Sensitive) {
			return document, err
		}
		if Size(document) > MaxSize {
			return cty.NilVal, ErrTooLarge
		}
		document, _ = document.Unmark()
		return cty.Transform(document, func(_ cty.Path, v cty.Value) (cty.Value, error) {
			if v.Type() == cty.String || v.Type() == cty.Number {
				return v.Mark(FromFile), nil
			}
			return v, nil
		})
	}
}

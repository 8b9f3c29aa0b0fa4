package funcs

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

func texts() map[string]Function {
	test := func(holds func(text, part string) bool) Function {
		return ofTexts(func(text, part string) (cty.Value, error) { return cty.BoolVal(holds(text, part)), nil })
	}
	elementForEachByte := func(position int) func([]cty.Value) float64 {
		return func(args []cty.Value) float64 { return textLength(args[position]) * ElementSize }
	}
	return map[string]Function{
		"chomp":       from(stdlib.ChompFunc),
		"endswith":    test(strings.HasSuffix),
		"format":      bounded(stdlib.FormatFunc, formatSize),
		"formatdate":  from(stdlib.FormatDateFunc),
		"formatlist":  bounded(stdlib.FormatListFunc, formatListSize),
		"indent":      bounded(stdlib.IndentFunc, indentSize),
		"join":        bounded(stdlib.JoinFunc, joinSize),
		"lower":       from(stdlib.LowerFunc),
		"regex":       from(stdlib.RegexFunc),
		"regexall":    bounded(stdlib.RegexAllFunc, elementForEachByte(1)),
		"replace":     from(define(takes(cty.String, cty.String, cty.String), replace)),
		"split":       bounded(stdlib.SplitFunc, elementForEachByte(1)),
		"startswith":  test(strings.HasPrefix),
		"strcontains": test(strings.Contains),
		"strrev":      from(stdlib.ReverseFunc),
		"substr":      from(stdlib.SubstrFunc),
		"timeadd":     from(stdlib.TimeAddFunc),
		"timecmp":     ofTexts(compareTimes),
		"title":       from(stdlib.TitleFunc),
		"trim":        from(stdlib.TrimFunc),
		"trimprefix":  from(stdlib.TrimPrefixFunc),
		"trimspace":   from(stdlib.TrimSpaceFunc),
		"trimsuffix":  from(stdlib.TrimSuffixFunc),
		"upper":       from(stdlib.UpperFunc),
	}
}

func replace(args []cty.Value) (cty.Value, error) {
	text, old, replacement := args[0].AsString(), args[1].AsString(), args[2].AsString()
	if len(old) < 2 || old[0] != '/' || old[len(old)-1] != '/' {
		if strings.Count(text, old)*len(replacement) > MaxSize {
			return cty.NilVal, ErrTooLarge
		}
		return cty.StringVal(strings.ReplaceAll(text, old, replacement)), nil
	}
	pattern, err := regexp.Compile(old[1 : len(old)-1])
	if err != nil {
		return cty.NilVal, err
	}
	if (len(text)+1)*len(replacement) > MaxSize {
		return cty.NilVal, ErrTooLarge
	}
	return cty.StringVal(pattern.ReplaceAllString(text, replacement)), nil
}

func compareTimes(a, b string) (cty.Value, error) {
	first, firstErr := time.Parse(time.RFC3339, a)
	second, secondErr := time.Parse(time.RFC3339, b)
	return cty.NumberIntVal(int64(first.Compare(second))), errors.Join(firstErr, secondErr)
}

var formatVerb = regexp.MustCompile(`%[-+# 0]*(\d*)\.?(\d*)(?:\[\d+\])?([a-zA-Z])`)

// formatSize takes each verb to print the largest argument, padded to its width.
func formatSize(args []cty.Value) (size float64) {
	if args[0].IsNull() {
		return 0
	}
	largest := 0.0
	for _, arg := range args[1:] {
		largest = max(largest, float64(Size(arg))/max(1, elementCount(arg)))
	}
	for _, verb := range formatVerb.FindAllStringSubmatch(args[0].AsString(), -1) {
		width, _ := strconv.ParseFloat(verb[1], 64)
		precision, _ := strconv.ParseFloat(verb[2], 64)
		if size += width + precision + largest; !strings.ContainsAny(verb[3], "vsqt") && holdsHugeNumber(args[1:]) {
			return math.Inf(1)
		}
	}
	return size
}

// holdsHugeNumber finds text such as "1e999999999", which a numeric verb would write out in full.
func holdsHugeNumber(values []cty.Value) bool {
	for _, v := range values {
		if present(v) && v.CanIterateElements() && holdsHugeNumber(v.AsValueSlice()) {
			return true
		}
		if number, err := convert.Convert(v, cty.Number); err == nil && Size(number) > MaxSize {
			return true
		}
	}
	return false
}

func formatListSize(args []cty.Value) float64 {
	rows := 1.0
	for _, arg := range args[1:] {
		rows = max(rows, elementCount(arg))
	}
	return rows * (formatSize(args) + textLength(args[0]))
}

func indentSize(args []cty.Value) float64 {
	if args[0].IsNull() || args[1].IsNull() {
		return 0
	}
	spaces, _ := args[0].AsBigFloat().Float64()
	return spaces * float64(1+strings.Count(args[1].AsString(), "\n"))
}

func joinSize(args []cty.Value) (size float64) {
	for _, list := range args[1:] {
		size += elementCount(list) * textLength(args[0])
	}
	return size
}

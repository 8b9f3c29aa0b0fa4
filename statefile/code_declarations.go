package statefile

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/driftaudit/driftaudit/internal/tfcode"
)

// declarations are a module's blocks, with its override files merged in.
type declarations struct {
	blocks map[string]*hclsyntax.Block // by type and labels, as "variable.region"
	locals hclsyntax.Attributes
}

func loadDeclarations(dir string) (*declarations, error) {
	folder, problems := tfcode.Load(dir)
	d := &declarations{blocks: map[string]*hclsyntax.Block{}, locals: hclsyntax.Attributes{}}
	labels := map[string]int{"resource": 2, "module": 1, "variable": 1, "output": 1}
	for i, block := range slices.Concat(folder.Blocks, folder.Overrides) {
		overrides := i >= len(folder.Blocks)
		name := block.Type + "." + strings.Join(block.Labels, ".")
		switch base := d.blocks[name]; {
		case block.Type == "locals":
			problems = append(problems, d.addLocals(block.Body.Attributes, overrides)...)
		case labels[block.Type] == 0:
		case len(block.Labels) != labels[block.Type]:
			problems = append(problems, tfcode.At(block.TypeRange, "this %s block has the wrong number of labels", block.Type))
		case base == nil && !overrides:
			d.blocks[name] = block
		case base == nil:
			problems = append(problems, tfcode.At(block.TypeRange, "it overrides %.200q, which no other file declares", name))
		case overrides:
			override(base.Body, block.Body)
		default:
			problems = append(problems, tfcode.At(block.TypeRange, "%.200q is also declared at %s:%d", name, base.TypeRange.Filename, base.TypeRange.Start.Line))
		}
	}
	return d, tfcode.Summarize(problems)
}

func (d *declarations) addLocals(locals hclsyntax.Attributes, overrides bool) (problems []tfcode.Problem) {
	for _, name := range slices.Sorted(maps.Keys(locals)) {
		if base := d.locals[name]; base != nil && !overrides {
			problems = append(problems, tfcode.At(locals[name].NameRange, "%.200q is also declared at %s:%d", "local."+name, base.NameRange.Filename, base.NameRange.Start.Line))
		}
		d.locals[name] = locals[name]
	}
	return problems
}

// sorted returns the blocks of one type, in the order of their labels.
func (d *declarations) sorted(blockType string) (blocks []*hclsyntax.Block) {
	for _, name := range slices.Sorted(maps.Keys(d.blocks)) {
		if d.blocks[name].Type == blockType {
			blocks = append(blocks, d.blocks[name])
		}
	}
	return blocks
}

// override merges as Terraform does: an argument or a type of nested block is replaced
// whole, and only lifecycle is merged argument by argument.
func override(base, with *hclsyntax.Body) {
	replaced := map[string]bool{}
	for name := range with.Attributes {
		replaced[name] = true
	}
	for _, block := range with.Blocks {
		replaced[nestedType(block)] = block.Type != "lifecycle"
	}
	maps.DeleteFunc(base.Attributes, func(name string, _ *hclsyntax.Attribute) bool { return replaced[name] })
	maps.Copy(base.Attributes, with.Attributes)
	base.Blocks = slices.DeleteFunc(base.Blocks, func(block *hclsyntax.Block) bool { return replaced[nestedType(block)] })
	base.Blocks = append(base.Blocks, with.Blocks...) // of two lifecycle blocks, ignoredPaths takes the later
}

// nestedType is the type of the blocks that a nested block stands for.
func nestedType(block *hclsyntax.Block) string {
	if block.Type == "dynamic" && len(block.Labels) > 0 {
		return block.Labels[0]
	}
	return block.Type
}

func textArgument(block *hclsyntax.Block, name string) string {
	if attribute := block.Body.Attributes[name]; attribute != nil {
		return tfcode.Text(attribute.Expr)
	}
	return ""
}

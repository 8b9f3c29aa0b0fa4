package fields

import (
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/tf/value"
)

// Omissions is what the provider's schema says of the arguments that the code leaves out.
// One that is not listed is then empty. Paths have no indexes: network_interface.network_ip.
type Omissions struct {
	// Computed lists, separated by white space, those that Google or the provider then fills in.
	Computed string
	Defaults map[string]value.Value
	// AllComputed is for a type that inherits whatever is left out.
	AllComputed bool
}

// Completer returns a function that fills in what is left out of a resource's arguments. What is computed becomes unknown.
func (o Omissions) Completer() func(written value.Value) value.Value {
	root := &omission{}
	for path := range strings.FieldsSeq(o.Computed) {
		root.at(path).meaning = value.Unknown
	}
	for path, fallback := range o.Defaults {
		root.at(path).meaning = fallback
	}
	if o.AllComputed {
		return onlyWhatIsSet
	}
	return root.complete
}

// Computes reports whether the attribute at a path, or a block that holds it, is filled in when it is left out.
func (o Omissions) Computes(path []string) bool {
	computed, name := strings.Fields(o.Computed), ""
	for _, step := range path {
		if strings.Trim(step, "0123456789") == "" {
			continue
		}
		if name = strings.TrimPrefix(name+"."+step, "."); slices.Contains(computed, name) {
			return true
		}
	}
	return o.AllComputed
}

// omission is one argument or block, with those inside it that mean something when they are left out.
type omission struct {
	name    string
	meaning value.Value
	inner   []*omission
}

var meansNothing = &omission{}

func (o *omission) find(name string) *omission {
	if i := slices.IndexFunc(o.inner, func(inner *omission) bool { return inner.name == name }); i >= 0 {
		return o.inner[i]
	}
	return meansNothing
}

func (o *omission) at(path string) *omission {
	for name := range strings.SplitSeq(path, ".") {
		if o.find(name) == meansNothing {
			o.inner = append(o.inner, &omission{name: name})
		}
		o = o.find(name)
	}
	return o
}

func (o *omission) complete(block value.Value) value.Value {
	if block.Kind() != value.KindObject {
		return block
	}
	members := make([]value.Member, 0, block.Len()+len(o.inner))
	for _, member := range block.Members() {
		switch own, written := o.find(member.Key), member.Value; {
		case own.meaning.Kind() == value.KindUnknown && unset(written), own.meaning.Known() && written.Kind() == value.KindNull:
			member.Value = own.meaning
		case written.Kind() == value.KindList:
			member.Value = written.Map(own.complete)
		}
		members = append(members, member)
	}
	for _, own := range o.inner {
		if own.meaning.Kind() != value.KindAbsent && block.Get(own.name).Kind() == value.KindAbsent {
			members = append(members, value.Member{Key: own.name, Value: own.meaning})
		}
	}
	return value.Object(members...).Closed().SensitiveIf(block.SensitiveItself())
}

// unset reports a value that the provider takes for none where it can compute one. Only false is meant as it stands.
func unset(written value.Value) bool { return written.Empty() && written.Kind() != value.KindBool }

func onlyWhatIsSet(block value.Value) value.Value {
	if block.Kind() != value.KindObject {
		return block
	}
	return block.Map(func(written value.Value) value.Value {
		switch {
		case unset(written):
			return value.Unknown
		case written.Kind() == value.KindList:
			return written.Map(onlyWhatIsSet)
		default:
			return written
		}
	})
}

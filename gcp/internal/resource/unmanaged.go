package resource

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/gcp/internal/names"
	"github.com/driftaudit/driftaudit/gcp/internal/read"
	"github.com/driftaudit/driftaudit/internal/contract"
	"github.com/driftaudit/driftaudit/internal/fields"
	"github.com/driftaudit/driftaudit/internal/tf"
)

// Sweep collects what no state holds.
type Sweep struct {
	Session *read.Session
	// Near holds the names of the managed resources, which say where to look.
	Near    []string
	Managed func(key string) bool

	Strays   []contract.Stray
	Failures []error
}

// SweepFor adds what a parent holds beyond what is managed. describe gives each its type, severity, message and owner.
func SweepFor[T any](found *Sweep, c *read.Collection[T], parent string, console func(string) string, describe func(*T) contract.Stray) error {
	listed, err := c.All(found.Session, parent)
	for _, name := range slices.Sorted(maps.Keys(listed)) {
		if found.Managed(name) {
			continue
		}
		stray := describe(listed[name])
		if stray.Owner != "" {
			stray.Severity, stray.Message = fields.Info, "it is in no state, and belongs to "+stray.Owner
		}
		stray.Resource, stray.Console = name, console(name)
		stray.Import = fmt.Sprintf("import {\n  to = %s.%s\n  id = %s\n}", stray.Type, TerraformName(names.Short(name)), tf.Quote(name))
		found.Strays = append(found.Strays, stray)
	}
	return err
}

// Fail notes a place that could not be searched, unless err is nil.
func (s *Sweep) Fail(err error) {
	if err != nil {
		s.Failures = append(s.Failures, err)
	}
}

// TerraformName makes a name that a block may have.
func TerraformName(name string) string {
	name = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToLower(name))
	if name == "" || name[0] <= '9' {
		return "_" + name
	}
	return name
}

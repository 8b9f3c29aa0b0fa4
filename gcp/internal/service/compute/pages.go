package gcp

import "errors"

const computePageSize = 500

func computeAccess(kind string) access {
	return needs("compute", "compute."+kind+".get", "compute."+kind+".list")
}

// named rejects an answer that is not the resource, such as a proxy's `{}`.
func named[T any](item *T, err error, name func(*T) string) (*T, error) {
	if err == nil && name(item) == "" {
		return nil, errors.New("the answer is not a resource")
	}
	return item, err
}

// computeList is what all of Compute's list answers have in common.
type computeList struct {
	kind, next, warning string
	unreachable         []string
}

func incomplete(warning string) bool { return warning != "" && warning != "NO_RESULTS_ON_PAGE" }

// newComputePage starts a page. Compute answers 200 even where it could not reach everything.
func newComputePage[T any](list computeList) page[T] {
	p := page[T]{items: map[string]*T{}, next: list.next, anonymous: list.kind == ""}
	if incomplete(list.warning) {
		p.warning = list.warning
	}
	for _, scope := range list.unreachable {
		p.unreachable = append(p.unreachable, lastSegments(scope, 1))
	}
	return p
}

// add takes in the items below a path such as projects/P/zones/Z/instances, with that scope's warning.
func (p *page[T]) add(below string, items []*T, name func(*T) string, warning string) {
	for _, item := range items {
		p.items[below+"/"+name(item)] = item
	}
	if incomplete(warning) {
		p.unreachable = append(p.unreachable, segment(below, 3))
	}
}

// orEmpty reads a part that Google left out as an empty one.
func orEmpty[T any](part *T) *T {
	if part == nil {
		return new(T)
	}
	return part
}

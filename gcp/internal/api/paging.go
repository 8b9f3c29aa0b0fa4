package gcp

import (
	"errors"
	"fmt"
)

// maxIdlePages ends a list whose pages keep coming with nothing new.
const maxIdlePages = 100

// page is one answer to a list call.
type page[T any] struct {
	items       map[string]*T
	next        string
	unreachable []string // zones and regions
	warning     string   // the code of a warning on the whole page
	anonymous   bool     // it lacks the kind that every answer of this API has
}

// paging follows one list from page to page, and notes whatever keeps it from being complete.
type paging[T any] struct {
	token        string
	tokens, seen map[string]bool
	idle         int
	recognised   bool // some page was plainly an answer to a list call
	unreachable  []string
	failure      error
}

func newPaging[T any]() *paging[T] {
	return &paging[T]{tokens: map[string]bool{}, seen: map[string]bool{}}
}

// advance takes in one answer, and reports whether there is another page to ask for.
func (p *paging[T]) advance(answered page[T], err error) bool {
	p.idle++
	for name := range answered.items {
		if !p.seen[name] {
			p.seen[name], p.idle = true, 0
		}
	}
	p.recognised = p.recognised || !answered.anonymous || len(p.seen) > 0
	p.unreachable = append(p.unreachable, answered.unreachable...)
	if answered.warning != "" && len(answered.unreachable) == 0 {
		p.failure = fmt.Errorf("the answer is incomplete (%s)", answered.warning)
	}
	switch {
	case err != nil:
		p.failure = err
	case answered.next == "" && !p.recognised:
		p.failure = errors.New("the answer is not a list")
	case answered.next == "":
	case p.tokens[answered.next] || p.idle > maxIdlePages:
		p.failure = errors.New("its pages do not end")
	default:
		p.token, p.tokens[answered.next] = answered.next, true
		return true
	}
	return false
}

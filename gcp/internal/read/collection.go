package gcp

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/driftaudit/driftaudit/internal/contract"
)

const (
	// fewEnoughToGet resources of one kind are read singly, since a list may be many pages of others.
	fewEnoughToGet = 4
	// getsPerPage is how many single reads cost about as much time as a page, as they run side by side.
	getsPerPage = 8
)

// collection is one kind of thing that can be read.
type collection[T any] struct {
	what   string // "firewall rules"
	access access
	get    func(ctx context.Context, c *clients, name string) (*T, error)
	// list, if there is one, covers every name with the same parent. The default parent is the project.
	list   func(ctx context.Context, c *clients, parent, token string) (page[T], error)
	parent func(name string) string
	// listOnly is for an API whose get cannot tell a missing resource from a denial.
	listOnly bool
	// confirmAbsence is for an API whose list may lag behind its get.
	confirmAbsence bool
}

type answer[T any] struct {
	item *T // nil, with no error, where it is gone
	err  error
}

// listing is a list that was read to its end, or to a failure.
type listing struct {
	names       []string
	unreachable []string
	err         error
}

type wants struct {
	names map[string]bool
	all   bool
}

// shelf is a session's answers for one collection.
type shelf[T any] struct {
	*collection[T]
	mu       sync.Mutex
	answers  map[string]answer[T]
	listings map[string]*listing
	wanted   map[string]*wants // by parent
}

func (c *collection[T]) shelf(s *session) *shelf[T] {
	known, ok := s.shelves.Load(c)
	if !ok {
		known, _ = s.shelves.LoadOrStore(c, &shelf[T]{collection: c, answers: map[string]answer[T]{}, listings: map[string]*listing{}, wanted: map[string]*wants{}})
	}
	return known.(*shelf[T])
}

func (c *collection[T]) parentOf(name string) string {
	if c.parent != nil {
		return c.parent(name)
	}
	return firstSegments(name, 2)
}

// find returns the named item, or nil where a complete answer says that it is gone.
func (c *collection[T]) find(s *session, name string) (*T, error) {
	shelf := c.shelf(s)
	shelf.mu.Lock()
	defer shelf.mu.Unlock()
	if known, ok := shelf.answers[name]; ok {
		return known.item, known.err
	}
	parent := c.parentOf(name)
	if listed := shelf.listings[parent]; listed != nil && (!c.confirmAbsence || listed.err != nil) {
		return nil, shelf.whyUnlisted(listed, name)
	}
	shelf.want(parent).names[name] = true
	return nil, contract.ErrPending
}

func (c *collection[T]) gone(s *session, name string) (bool, error) {
	item, err := c.find(s, name)
	return item == nil && err == nil, err
}

// all returns what a parent holds, by name. With an error, it is only a part of that.
func (c *collection[T]) all(s *session, parent string) (map[string]*T, error) {
	shelf := c.shelf(s)
	shelf.mu.Lock()
	defer shelf.mu.Unlock()
	listed := shelf.listings[parent]
	if listed == nil {
		shelf.want(parent).all = true
		return nil, contract.ErrPending
	}
	items := make(map[string]*T, len(listed.names))
	for _, name := range listed.names {
		if item := shelf.answers[name].item; item != nil {
			items[name] = item
		}
	}
	if listed.err == nil && len(listed.unreachable) > 0 {
		return items, shelf.unreachable(parent, strings.Join(listed.unreachable, ", "))
	}
	return items, listed.err
}

func (s *shelf[T]) want(parent string) *wants {
	if s.wanted[parent] == nil {
		s.wanted[parent] = &wants{names: map[string]bool{}}
	}
	return s.wanted[parent]
}

func (s *shelf[T]) whyUnlisted(listed *listing, name string) error {
	for _, place := range listed.unreachable {
		if strings.Contains(name, "s/"+place) { // a region takes in its zones
			return s.unreachable(s.parentOf(name), place)
		}
	}
	return listed.err
}

func (s *shelf[T]) unreachable(parent, place string) error {
	return s.access.explain(s.what+" in "+parent, errors.New(place+" is unreachable"))
}

// fetch starts one task for each parent of which something is wanted.
func (s *shelf[T]) fetch(ctx context.Context, session *session, tasks *sync.WaitGroup) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for parent, wanted := range s.wanted {
		unlisted := s.list != nil && s.listings[parent] == nil
		tasks.Go(func() {
			if unlisted && (wanted.all || s.listOnly || len(wanted.names) > fewEnoughToGet) && s.readList(ctx, session, parent, wanted) {
				return
			}
			if doubtful := s.readEach(ctx, session, wanted.names, unlisted); doubtful {
				s.readList(ctx, session, parent, &wants{all: true})
			}
		})
	}
	s.wanted = map[string]*wants{}
}

// readEach gets each name. If it may leave a 404 that could be about the project for a list to settle, it reports doing so.
func (s *shelf[T]) readEach(ctx context.Context, session *session, names map[string]bool, canList bool) (doubtful bool) {
	var group errgroup.Group
	group.SetLimit(session.concurrency)
	for name := range names {
		group.Go(func() error {
			item, err := guarded(func() (*T, error) { return s.get(ctx, session.clients, name) })
			s.mu.Lock()
			defer s.mu.Unlock()
			switch {
			case err == nil || saysGone(err, name):
				s.answers[name] = answer[T]{item: item}
			case notFound(err) && canList:
				doubtful = true
			default:
				s.answers[name] = answer[T]{err: s.access.explain(s.what+" in "+s.parentOf(name), err)}
			}
			return nil
		})
	}
	_ = group.Wait()
	return doubtful
}

// readList crosses off the wanted names as it finds them. It stops early, and
// returns false, once getting the rest is likely to be cheaper than more pages.
func (s *shelf[T]) readList(ctx context.Context, session *session, parent string, wanted *wants) bool {
	asked, progress := len(wanted.names), newPaging[T]()
	for {
		page, err := guarded(func() (page[T], error) { return s.list(ctx, session.clients, parent, progress.token) })
		s.keep(page.items, wanted)
		if more := progress.advance(page, err); !more {
			break
		}
		if !wanted.all && (len(wanted.names) == 0 || !s.listOnly && asked <= getsPerPage*len(progress.tokens)) {
			return false
		}
	}
	listed := &listing{names: slices.Collect(maps.Keys(progress.seen)), unreachable: slices.Compact(slices.Sorted(slices.Values(progress.unreachable)))}
	if progress.failure != nil {
		listed.err = s.access.explain(s.what+" in "+parent, progress.failure)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listings[parent] = listed
	return true
}

func (s *shelf[T]) keep(items map[string]*T, wanted *wants) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, item := range items {
		if _, answered := s.answers[name]; !answered { // a verdict may already rest on the first answer
			s.answers[name] = answer[T]{item: item}
		}
		delete(wanted.names, name)
	}
}

// guarded turns a panic into an error, since an answer can hold null where Google's types promise a value.
func guarded[T any](read func() (T, error)) (result T, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("the answer is malformed")
		}
	}()
	return read()
}

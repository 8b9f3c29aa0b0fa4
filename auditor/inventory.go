package auditor

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/driftaudit/driftaudit/internal/contract"
	"github.com/driftaudit/driftaudit/internal/tf"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

// item is one object to audit: in a state, destroyed and so expected to be gone, or absent from the state that should hold it.
type item struct {
	*tf.Object
	stack    *stack
	resource *tf.Resource // nil for a destroyed or absent object
	declared *tf.Declared
	absent   bool
	change   *tf.Change
	kept     *keptObject // set for an object that an earlier plan destroyed
	// lost is set for an absent object that only an earlier finding names. successor is what has its address now.
	lost      *earlier
	successor *item

	id       contract.Identity
	subject  string // the part of a finding's id that names this object
	selected bool
	// superfluous marks a destroyed object that a state holds again, or that another item already stands for.
	superfluous bool
	failure     error
	result
}

// result is what judging an item gave.
type result struct {
	findings   []*finding
	unreadable []string
	warnings   []string
	keep       memory
	codeDoubt  string               // why some of what the code asks could not be compared
	endings    map[string]Outcome   // of earlier findings, by id
	departures map[string]time.Time // as in codeTrail
}

func (it *item) destroyed() bool { return it.resource == nil && !it.absent }

func (it *item) checked() bool { return it.selected && it.failure == nil && len(it.unreadable) == 0 }

func (p *pass) session(it *item) contract.Session { return p.sessions[it.stack.provider] }

func (p *pass) collect(s *stack) {
	type objectKey struct{ address, deposed string }
	changes := map[objectKey]*tf.Change{}
	if s.plan != nil {
		for i := range s.plan.Changes {
			change := &s.plan.Changes[i]
			changes[objectKey{change.Address, change.Deposed}] = change
			if _, supported := s.provider.Types[change.Type]; supported && change.Destroys() {
				p.items = append(p.items, &item{Object: &change.Object, stack: s, change: change})
			}
			if (change.Creates() || change.Keeps()) && s.state.Find(change.Address) == nil {
				p.items = append(p.items, &item{Object: &change.Object, stack: s, change: change, resource: &tf.Resource{
					Malformed: fmt.Errorf("%s has this resource and the state does not, so it was not applied to this state, or not in full", s.planName()),
				}})
			}
		}
	}
	for i := range s.state.Resources {
		resource := &s.state.Resources[i]
		_, supported := s.provider.Types[resource.Type]
		switch {
		case resource.Data:
		case supported || resource.Type == "":
			p.items = append(p.items, &item{
				Object: &resource.Object, stack: s, resource: resource, declared: s.declared(&resource.Object),
				change: changes[objectKey{resource.Address, resource.Deposed}],
			})
		case !s.Background:
			p.unsupported[resource.Type]++
		}
	}
	p.collectAbsent(s, func(address string) bool { return changes[objectKey{address: address}] != nil })
	p.collectLost(s)
	for i := range s.memory.Destroyed {
		kept := &s.memory.Destroyed[i]
		p.items = append(p.items, &item{Object: &tf.Object{Address: kept.Address, Type: kept.Type}, stack: s, kept: kept})
	}
}

// values parses the named attributes of the object as it is in state, as it last was, or as the code declares it.
func (it *item) values(only ...string) (value.Value, error) {
	switch {
	case it.resource != nil:
		return it.resource.Values(only...)
	case it.kept != nil:
		return value.Parse(string(it.kept.Keys))
	case it.lost != nil:
		return value.Parse(it.lost.Keys)
	case it.absent:
		return it.stack.provider.Code.Placed(it.declared), nil
	default:
		before, _, err := it.change.Values(only...)
		return before, err
	}
}

func (p *pass) identify(it *item) error {
	if it.absent {
		return p.identifyAbsent(it)
	}
	values, err := it.values(it.stack.provider.Types[it.Type].Needs...)
	if err != nil {
		return err
	}
	id, err := p.session(it).Identify(it.Type, values)
	if err != nil {
		return err
	}
	it.id = id
	if !it.stack.Background && !p.ChangedOnly {
		p.session(it).Expect(it.Type, it.id, values)
	}
	return p.checkSameObject(it)
}

// checkSameObject catches a plan of another workspace, whose addresses are the same and whose resources are not.
func (p *pass) checkSameObject(it *item) error {
	if it.resource == nil || it.change == nil {
		return nil
	}
	before, after, err := it.change.Values(it.stack.provider.Types[it.Type].Keys...)
	if err != nil {
		return err
	}
	var other string
	for _, values := range []value.Value{after, before} {
		id, err := p.session(it).Identify(it.Type, values)
		switch {
		case errors.Is(err, contract.ErrPending):
			return err
		case err == nil && id.Resource == it.id.Resource, err != nil && values.Set() && other == "":
			return nil // the same, or not known until the apply
		case err == nil && other == "":
			other = id.Resource
		}
	}
	if other == "" {
		return nil
	}
	return fmt.Errorf("%s is about %s, and the state about %s, so it was not applied to this state, or not last", it.stack.planName(), other, it.id.Resource)
}

// index answers questions about all the items at once.
type index struct {
	managed map[string]bool // keys that some state holds
	// touched holds what the plan changed, by key. rewriting holds the IAM resources among it, by policy and role.
	touched   map[string][]*item
	rewriting map[policyRole][]*item
	granted   map[policyGrant]bool
}

type policyRole struct{ policy, role string }

type policyGrant struct {
	policy string
	contract.Grant
}

func (p *pass) buildIndex() {
	p.index = index{map[string]bool{}, map[string][]*item{}, map[policyRole][]*item{}, map[policyGrant]bool{}}
	for _, it := range p.items {
		p.index.add(it)
	}
	subjects := map[string]bool{}
	for _, it := range p.items {
		it.selected = !it.stack.Background && (!p.ChangedOnly || it.touched() || p.index.affects(it))
		if it.id.Key == "" && !it.absent || it.lost != nil {
			continue
		}
		it.subject = shortHash(it.stack.idName(), cmp.Or(it.id.Key, it.Address), it.Deposed)
		if it.destroyed() {
			it.subject = shortHash(it.stack.idName(), it.id.Key, "destroyed")
			it.superfluous = p.index.managed[it.id.Key] || subjects[it.subject]
			it.selected = it.selected && !it.superfluous
		} else if subjects[it.subject] {
			it.subject = shortHash(it.subject, it.Address)
		}
		subjects[it.subject] = true
	}
	p.mergeLost()
}

func (it *item) touched() bool { return it.change != nil && it.change.Touches() }

func (x *index) add(it *item) {
	if it.id.Key == "" {
		return
	}
	if it.resource != nil {
		x.managed[it.id.Key] = true
	}
	if it.touched() {
		x.touched[it.id.Key] = append(x.touched[it.id.Key], it)
	}
	claim := it.id.Claim
	if claim == nil {
		return
	}
	if key := (policyRole{claim.Policy, claim.Role}); it.touched() && (claim.Authoritative || it.resource == nil) {
		x.rewriting[key] = append(x.rewriting[key], it)
	}
	if it.resource != nil {
		for _, grant := range claim.Grants {
			x.granted[policyGrant{claim.Policy, grant}] = true
		}
	}
}

// affects reports whether the plan touched what an item hangs on.
func (x *index) affects(it *item) bool {
	for _, key := range it.id.HangsOn {
		if len(x.touched[key]) > 0 {
			return true
		}
	}
	return x.rewriterOf(it) != nil
}

// holds also covers what the plan has just let go of, which another resource's state may still list.
func (x *index) holds(key string) bool { return x.managed[key] || len(x.touched[key]) > 0 }

// unsupportedKeys finds what the types that are not audited hold, such as a VM made from a machine image.
func (p *pass) unsupportedKeys() map[string]bool {
	keys := map[string]bool{}
	for _, s := range p.stacks {
		for i := range s.state.Resources {
			resource := &s.state.Resources[i]
			if _, supported := s.provider.Types[resource.Type]; !supported && !resource.Data {
				values, _ := resource.Values("self_link") // without one, it holds nothing that is looked for
				if _, name, ok := strings.Cut(values.Get("self_link").Text(), "/projects/"); ok {
					keys["projects/"+name] = true
				}
			}
		}
	}
	return keys
}

package auditor

import (
	"cmp"
	"strings"

	"github.com/driftaudit/driftaudit/internal/contract"
)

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
		p.changes.add(it)
	}
	subjects := map[string]bool{}
	for _, it := range p.items {
		it.selected = p.selects(it)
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
	for _, key := range []string{it.id.Key, it.id.Alias} {
		if key != "" && it.resource != nil {
			x.managed[key] = true
		}
		if key != "" && it.touched() {
			x.touched[key] = append(x.touched[key], it)
		}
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
			if !s.audits(resource.Type) && !resource.Data {
				values, _ := resource.Values("self_link") // without one, it holds nothing that is looked for
				if _, name, ok := strings.Cut(values.Get("self_link").Text(), "/projects/"); ok {
					keys["projects/"+name] = true
				}
			}
		}
	}
	return keys
}

func (p *pass) selects(it *item) bool {
	return !it.stack.Background && (!p.options.ChangedOnly || it.touched() || p.index.affects(it)) &&
		(!p.options.ChangesOnly || p.changes.name(it) || p.changes.underlie(it))
}

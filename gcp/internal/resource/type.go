package gcp

import (
	"slices"
	"strings"
	"sync"

	"github.com/driftaudit/driftaudit/internal/contract"
	"github.com/driftaudit/driftaudit/internal/fields"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

// types lists every audited type by its Terraform name.
var types = sync.OnceValue(func() map[string]auditedType {
	all := map[string]auditedType{}
	for _, audited := range append(iamTypes(),
		instanceType(), instanceFromTemplateType(), templateType(global), templateType(regional),
		firewallType(), networkType(), subnetworkType(), diskType(), attachedDiskType(),
		projectMetadataType(), projectMetadataItemType(), serviceAccountType(), customRoleType(), folderType(), workloadType(),
	) {
		all[audited.describe().name] = audited
	}
	return all
})

// The severities, as the tables write them.
const (
	info     = fields.Info
	low      = fields.Low
	medium   = fields.Medium
	high     = fields.High
	critical = fields.Critical
)

// resourceType is all that is known of one Terraform type, whose live form is an L.
type resourceType[L any] struct {
	name string
	// keys are the attributes that identify reads. needs are any others that read looks at.
	keys, needs []string
	identify    func(*session, value.Value) (contract.Identity, error)
	// read returns nil for a resource that is gone. It asks for all that it needs before it gives up on any.
	read    func(s *session, id contract.Identity, state value.Value) (*L, error)
	access  []access
	missing fields.Severity

	rows    []fields.Row[*L]
	excused [][]fields.Coverage
	omitted fields.Omissions
	// presence is as in contract.Type.
	presence string

	// faults are tried in order.
	faults []knownFault
	repair func(*session, trouble) repair
	// immutable marks a type that Terraform replaces to change anything.
	immutable bool

	// asks gives the intent of the fields that opt in to what was written.
	asks func(*fields.Subject, *L) []fields.Ask
	// remarks adds hazards, violations and warnings.
	remarks func(*inquiry, *L)
	// remains is for a type that is only a part of what read returns.
	remains func(live *L, destroyed value.Value) (bool, []contract.Grant)

	prepare   sync.Once
	complete  func(written value.Value) value.Value
	arguments map[string]bool // those at the top that identify it, or are audited
}

// auditedType is a resourceType without its live form.
type auditedType interface {
	attributes() contract.Type
	describe() description
	audits(argument string) bool
	completed(written value.Value) value.Value
	identifyIn(*session, value.Value) (contract.Identity, error)
	diagnose(*session, trouble) (*contract.Cause, *contract.Fix)
	inspect(*session, contract.Identity, *fields.Subject, fields.Visitor) (contract.Inspection, error)
	remainsIn(*session, contract.Identity, value.Value) (bool, []contract.Grant, error)
}

// description is what the coverage and permissions pages are made from.
type description struct {
	name     string
	keys     []string
	access   []access
	missing  fields.Severity
	coverage func() []fields.Coverage
	omitted  fields.Omissions
}

// inquiry is one inspection of one resource.
type inquiry struct {
	*fields.Subject
	*lookups
	contract.Inspection
	visitor fields.Visitor
}

func (q *inquiry) note(note contract.Note) { q.Notes = append(q.Notes, note) }

// from is the read of a type that is one item of one collection.
func from[L any](c *collection[L]) func(*session, contract.Identity, value.Value) (*L, error) {
	return func(s *session, id contract.Identity, _ value.Value) (*L, error) { return c.find(s, id.Resource) }
}

func (t *resourceType[L]) attributes() contract.Type {
	return contract.Type{Keys: t.keys, Needs: slices.Concat(t.keys, t.needs), Missing: t.missing, Presence: t.presence, Computes: t.omitted.Computes}
}

func (t *resourceType[L]) describe() description {
	return description{t.name, t.keys, t.access, t.missing, func() []fields.Coverage {
		everywhere := fields.Excused(fields.TerraformOnly, "id timeouts deletion_policy")
		return slices.Concat(fields.Describe(t.rows), slices.Concat(t.excused...), everywhere)
	}, t.omitted}
}

func (t *resourceType[L]) prepared() *resourceType[L] {
	t.prepare.Do(func() {
		t.complete, t.arguments = t.omitted.Completer(), map[string]bool{}
		for _, key := range t.keys {
			t.arguments[key] = true
		}
		for _, covered := range fields.Describe(t.rows) {
			name, _, _ := strings.Cut(covered.Path, ".")
			t.arguments[name] = true
		}
	})
	return t
}

func (t *resourceType[L]) audits(argument string) bool { return t.prepared().arguments[argument] }

func (t *resourceType[L]) completed(written value.Value) value.Value {
	return t.prepared().complete(written)
}

func (t *resourceType[L]) identifyIn(s *session, values value.Value) (contract.Identity, error) {
	return t.identify(s, values)
}

func (t *resourceType[L]) inspect(s *session, id contract.Identity, subject *fields.Subject, visitor fields.Visitor) (contract.Inspection, error) {
	live, err := t.read(s, id, subject.State)
	if err != nil {
		return contract.Inspection{}, err
	}
	if live == nil {
		return contract.Inspection{Gone: t.missing}, nil
	}
	q := &inquiry{Subject: subject, lookups: &lookups{session: s, resource: id.Resource}, visitor: visitor}
	if t.remarks != nil {
		t.remarks(q, live)
	}
	fields.Walk(t.rows, subject, live, t.allAsks(subject, live), q.lookups, visitor)
	return q.Inspection, nil
}

func (t *resourceType[L]) allAsks(subject *fields.Subject, live *L) []fields.Ask {
	asks := emptiedLabels(subject)
	if t.asks == nil {
		return asks
	}
	asks = append(asks, t.asks(subject, live)...)
	if subject.After.Known() && subject.Code.GivesIntent() {
		for _, ask := range t.asks(&fields.Subject{State: subject.State, Code: subject.Code}, live) {
			ask.Reserve = true
			asks = append(asks, ask)
		}
	}
	return asks
}

func (t *resourceType[L]) remainsIn(s *session, id contract.Identity, destroyed value.Value) (bool, []contract.Grant, error) {
	live, err := t.read(s, id, destroyed)
	if live == nil || t.remains == nil {
		return live != nil, nil, err
	}
	remains, held := t.remains(live, destroyed)
	return remains, held, err
}

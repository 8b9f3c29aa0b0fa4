// Package contract is the seam between the auditor, which judges, and package gcp, which knows and reads Google's resources.
package contract

import (
	"context"
	"errors"
	"time"

	"github.com/driftaudit/driftaudit/internal/fields"
	"github.com/driftaudit/driftaudit/internal/tf"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

// ErrPending is the answer to a question that needs a read which has not been fetched yet.
// Asking has noted the read: call Fetch, then ask again.
var ErrPending = errors.New("its reads did not finish")

// Provider knows a cloud's resource types, and reads them with one set of credentials.
type Provider struct {
	Types map[string]Type
	Code  Code
	Open  func() Session
}

// Code reads evaluated Terraform code as the cloud's provider would.
type Code interface {
	// Wanted picks the arguments that are worth evaluating, of any resource type.
	Wanted(resourceType, argument string) bool
	ProviderArguments() []string
	// Intent is what a resource of an audited type asks for, with what it leaves out filled in.
	Intent(declared *tf.Declared, state value.Value) value.Value
	// Placed is its arguments, with what its provider block says of where it lives.
	Placed(*tf.Declared) value.Value
	// Contradiction compares what identifies a resource in the code and in state, and words the first difference.
	Contradiction(*tf.Declared, *tf.Resource) (compared bool, contradiction string)
}

// Type says which attributes of a resource type must be parsed before anything is read.
type Type struct {
	Keys    []string // identify the resource
	Needs   []string // Keys, and those that name what else must be read
	Missing fields.Severity
	// Presence is the field that has the finding when the resource is gone, if that is not the resource as a whole.
	Presence string
	// Computes reports whether the provider keeps what the cloud has where the code leaves a path out.
	Computes func(path []string) bool
}

// Session holds the answers of one pass. Only Fetch and LastChanges do I/O: the rest are
// functions of the answers so far, and are safe for concurrent use.
type Session interface {
	// Identify names the object that values describe.
	Identify(resourceType string, values value.Value) (Identity, error)
	// Expect notes the reads that Inspect will need.
	Expect(resourceType string, id Identity, values value.Value)
	// Fetch does every read that has been noted, each once.
	Fetch(ctx context.Context)

	// Inspect walks the resource's fields.
	Inspect(resourceType string, id Identity, subject *fields.Subject, visitor fields.Visitor) (Inspection, error)
	// Remains reports whether a destroyed resource is still there and, of an IAM resource, which of its grants are.
	Remains(resourceType string, id Identity, values value.Value) (bool, []Grant, error)
	// Unmanaged lists what the projects and locations of the given resources hold beyond what is managed.
	Unmanaged(near []string, managed func(key string) bool) ([]Stray, []error)

	// Diagnose gives a known cause, if one fits, and the fix.
	Diagnose(*Case, *fields.Subject) (*Cause, *Fix)
	// Effects gives each case's effect on traffic, or nil. near bounds the search for VMs, and
	// secret names the rules whose values must not be shown. Its only error is ErrPending.
	Effects(cases []*Case, near []string, secret map[string]bool) ([]*Effect, error)
	// LastChanges finds who last changed each resource, where the logs say.
	LastChanges(ctx context.Context, targets []Target) (map[Target]LastChange, []error)
}

// Identity is what a Terraform resource stands for in the cloud.
type Identity struct {
	Resource string // Google's name for it, or for the resource that it is a part of
	Key      string // the same only for Terraform resources that manage the same thing
	// HangsOn holds the keys of resources whose replacement loses this one.
	HangsOn []string
	Claim   *Claim // set for IAM resources
}

// Claim is the part of an IAM policy that a resource manages.
type Claim struct {
	Policy        string
	Role          string // with its condition; empty where the whole policy is claimed
	Authoritative bool   // it removes the grants that it does not list
	Grants        []Grant
	// Bare is Role without its condition, if it has one. BareSeverity grades the same members holding that.
	Bare         string
	BareSeverity fields.Severity
}

// Grant is one member in one role, both in canonical form.
type Grant struct{ Role, Member string }

// Inspection is what Inspect found besides the fields.
type Inspection struct {
	Gone     fields.Severity // set where a complete answer says that the resource is gone
	Notes    []Note
	Warnings []string
}

// Note is a hazard, or a workload's violation.
type Note struct {
	Violation           string // its id
	Path                []string
	Severity            fields.Severity
	Message             string
	Caveat              string // why it is only inferred, if it is
	Intent, State, Live value.Value
	// AboutChange marks a hazard that ignore_changes on its path does away with.
	AboutChange bool
}

// Stray is a live resource that no state holds.
type Stray struct {
	Type, Resource  string
	Severity        fields.Severity
	Message         string
	Owner           string
	Import, Console string
}

// Situation is what a Case is about.
type Situation int

// The situations.
const (
	Drifted Situation = iota
	Mismatched
	Stale // the cloud is as wanted, and state is behind
	Gone
	Survived // destroyed, and still there
	Hazardous
	Strayed
	Unimported // declared and in the cloud, but not in state
	Widened    // members hold a role without the condition that they were given it under
	Unapplied  // the code has changed, and waits for its apply
)

// Outlook says what a plan would make of a difference.
type Outlook int

// The outlooks.
const (
	PlansIt      Outlook = iota
	MayPlanIt            // only if the code writes the argument, which is not known
	PlansNothing         // it would take the difference into state
)

// Case is the evidence behind a finding.
type Case struct {
	Situation Situation
	Object    *tf.Object
	Resource  string
	Claim     *Claim
	Field     string
	// Of a resource that is Gone, Want is its state. Of a Widened grant, Extra holds the members.
	fields.Difference
	Disruption fields.Disruption
	Sensitive  bool
	Outlook    Outlook
	Terraform  *tf.Invocation
	// ParentReplaced is set on a lost grant whose parent the plan replaced.
	ParentReplaced bool
}

// Cause is a known provider fault.
type Cause struct{ Summary, Issue, FixedIn, Workaround string }

// Fix is how to put a finding right.
type Fix struct{ Command, Warning, Console string }

// Effect is what a firewall finding does to traffic.
type Effect struct {
	Severity                   fields.Severity
	Summary                    string
	NewlyAllowed, NewlyBlocked []Traffic
	Instances                  []Instance
	InstanceCount              int
}

// Traffic is every connection from one of Sources to one of Destinations on one of Ports.
type Traffic struct{ Sources, Destinations, Ports, Except []string }

// Instance is a live VM.
type Instance struct{ Resource, PublicAddress string }

// Target is a resource, or its IAM policy.
type Target struct {
	Resource string
	Policy   bool
}

// LastChange is an entry in the audit log.
type LastChange struct {
	Principal   string
	Time        time.Time
	Via, Method string
}

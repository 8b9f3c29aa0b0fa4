package provider

import (
	"cmp"
	"context"
	"errors"

	"github.com/driftaudit/driftaudit/gcp/internal/provider/proxy"
	"github.com/driftaudit/driftaudit/internal/contract"
	"github.com/driftaudit/driftaudit/internal/tf/plugin"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

// question is one resource, with the intent to compare it with, if any.
type question struct {
	resourceType string
	origin       *contract.Origin
	// compare is unset where it only matters whether the resource is there.
	compare     bool
	after, code value.Value
}

// outcome is what the provider made of one resource.
type outcome struct {
	reader string
	shape  *plugin.Shape
	// live is null where the resource is gone.
	live               value.Value
	state, after, code view
	replacing          []string

	readsNothing bool
	doubtful     bool // it must be read again, alone
	err          error
}

// view is state or some intent: as it is written, and as the provider would leave the cloud if it were applied.
type view struct {
	written, planned value.Value
	err              error
}

func (o *outcome) fill(ctx context.Context, q question, process *plugin.Process, calls *proxy.Proxy, alone bool) (err error) {
	if o.shape = process.Shape(q.resourceType); o.shape == nil {
		return errors.New("the provider that was found does not have this type")
	}
	object := plugin.Object{Type: q.resourceType, Private: q.origin.Private}
	if object.State, err = o.upgrade(ctx, q, process); err != nil {
		return err
	}
	reading, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	watch := calls.Watch(alone, stop)
	object.Meta = value.Object(value.Member{Key: "module_name", Value: value.String(watch.Tag)})
	object.State, err = process.Read(reading, object)
	switch seen := watch.End(); {
	case seen.Failure != nil: // even where the provider has passed over it
		return seen.Failure
	case !alone && ctx.Err() == nil && (seen.Doubtful || seen.Answered == 0):
		o.doubtful = true
		return err
	case err != nil:
		return err
	case seen.Answered == 0:
		o.readsNothing = true
		return nil
	}
	if o.live, err = o.shape.Unpack(object.State); err != nil || !o.live.Set() || !q.compare {
		return err
	}
	if o.state.written.Get("name").Set() && !o.live.Get("name").Set() {
		return errors.New("the answer is not a resource")
	}
	o.after.written, o.code.written = q.after, q.code
	for _, v := range []*view{&o.state, &o.after, &o.code} {
		if v.planned, v.err = o.plan(ctx, process, object, v); errors.Is(v.err, plugin.ErrCrashed) {
			return v.err
		}
		v.err = discreet(v.err, q)
	}
	return nil
}

func (o *outcome) upgrade(ctx context.Context, q question, process *plugin.Process) (plugin.Packed, error) {
	attributes, err := q.origin.Values()
	version := o.shape.Version
	if q.origin.SchemaVersion != nil {
		version = *q.origin.SchemaVersion
	}
	switch {
	case err != nil:
		return nil, err
	case version > o.shape.Version:
		return nil, errors.New("its state is from a newer provider than the one that was found")
	}
	packed, err := process.Upgrade(ctx, q.resourceType, version, placed(o.shape, attributes).JSON())
	if err == nil {
		o.state.written, err = o.shape.Unpack(packed)
	}
	return packed, err
}

// plan asks the provider only where something differs. That is where its own rules of equivalence come in.
func (o *outcome) plan(ctx context.Context, process *plugin.Process, live plugin.Object, v *view) (value.Value, error) {
	if !v.written.Known() {
		return value.Unknown, nil
	}
	config := configOf(o.shape, v.written, o.state.written)
	proposed := proposalOf(o.shape, config, o.live)
	if v != &o.code && same(o.shape, proposed, o.live) { // only the code leaves out what has a default
		return o.live, nil
	}
	for name := range places { // the provider's block would supply them
		if own := o.live.Get(name); own.Set() && config.Get(name).Empty() {
			config, proposed = config.With(name, own), proposed.With(name, own)
		}
	}
	packedConfig, err := o.shape.Pack(config)
	packedProposal, proposalErr := o.shape.Pack(proposed)
	if err = cmp.Or(err, proposalErr); err != nil {
		return proposed, err
	}
	packed, replacing, err := process.Plan(ctx, live, packedConfig, packedProposal)
	if err != nil {
		return proposed, err
	}
	o.replacing = append(o.replacing, replacing...)
	planned, err := o.shape.Unpack(packed)
	return settled(o.shape, planned, o.live), err
}

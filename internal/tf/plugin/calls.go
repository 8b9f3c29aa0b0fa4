package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/driftaudit/driftaudit/internal/lib/textfile"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

// The calls in this file are all that a provider is ever asked. None of them changes anything.

// maxAnswerSize is several times the schema, which is by far the largest answer.
const maxAnswerSize = 64 << 20

// ErrCrashed means that the process has ended, whichever call was to blame.
var ErrCrashed = errors.New("the provider crashed")

// Packed is a resource as the provider encodes it.
type Packed []byte

func (p *Process) call(ctx context.Context, method string, request message) (message, error) {
	name := strings.TrimPrefix(string(request.Descriptor().FullName()), "tfplugin5.")
	answer := newMessage(strings.Replace(name, ".Request", ".Response", 1))
	err := p.conn.Invoke(ctx, "/tfplugin5.Provider/"+method, request.Interface(), answer.Interface(), grpc.MaxCallRecvMsgSize(maxAnswerSize))
	switch code := status.Code(err); {
	case ctx.Err() != nil:
		return answer, context.Cause(ctx)
	case code == codes.Unavailable || code == codes.Canceled:
		return answer, ErrCrashed
	case code == codes.ResourceExhausted:
		return answer, fmt.Errorf("the provider's answer: %w", textfile.TooLargeError{Limit: maxAnswerSize})
	case err != nil:
		return answer, Complaint(status.Convert(err).Message())
	}
	const severityError = 1
	for _, diagnostic := range answer.parts("diagnostics") {
		if diagnostic.get("severity").Enum() == severityError {
			return answer, Complaint(diagnostic.get("summary").String())
		}
	}
	return answer, nil
}

// Complaint is an error in the provider's own words, which may quote a value.
type Complaint string

func (c Complaint) Error() string { return string(c) }

func typed(name, resourceType string) message {
	return newMessage(name+".Request").with("type_name", protoreflect.ValueOfString(resourceType))
}

// Configure gives the provider the arguments of its block.
func (p *Process) Configure(ctx context.Context, arguments value.Value) error {
	packed, err := shapeOf(p.answer.part("provider")).Pack(arguments)
	if err == nil {
		request := newMessage("Configure.Request").with("terraform_version", protoreflect.ValueOfString("1.11.0"))
		_, err = p.call(ctx, "Configure", request.withBytes("config", "msgpack", packed))
	}
	return err
}

// Upgrade brings attributes, as JSON of a schema's version, to the provider's own schema.
func (p *Process) Upgrade(ctx context.Context, resourceType string, version int64, attributes []byte) (Packed, error) {
	request := typed("UpgradeResourceState", resourceType).with("version", protoreflect.ValueOfInt64(version)).withBytes("raw_state", "json", attributes)
	answer, err := p.call(ctx, "UpgradeResourceState", request)
	return answer.part("upgraded_state").get("msgpack").Bytes(), err
}

// Object is one resource, in the calls that may reach the cloud.
type Object struct {
	Type    string
	State   Packed
	Private []byte
	// Meta holds the arguments of a provider_meta block.
	Meta value.Value
}

func (p *Process) about(name, stateField, privateField string, o Object) message {
	meta, _ := shapeOf(p.answer.part("provider_meta")).Pack(o.Meta) // without it, the call is only untagged
	return typed(name, o.Type).withBytes(stateField, "msgpack", o.State).with(privateField, protoreflect.ValueOfBytes(o.Private)).withBytes("provider_meta", "msgpack", meta)
}

// Read returns the resource as the provider finds it, which is null where it takes it to be gone.
func (p *Process) Read(ctx context.Context, o Object) (Packed, error) {
	answer, err := p.call(ctx, "ReadResource", p.about("ReadResource", "current_state", "private", o))
	return answer.part("new_state").get("msgpack").Bytes(), err
}

// Plan returns what the provider would make of the resource, and the attributes, without indexes, for which it would replace it.
func (p *Process) Plan(ctx context.Context, o Object, config, proposed Packed) (planned Packed, replacing []string, err error) {
	request := p.about("PlanResourceChange", "prior_state", "prior_private", o).withBytes("config", "msgpack", config).withBytes("proposed_new_state", "msgpack", proposed)
	answer, err := p.call(ctx, "PlanResourceChange", request)
	for _, path := range answer.parts("requires_replace") {
		var steps []string
		for _, step := range path.parts("steps") {
			steps = append(steps, step.get("attribute_name").String())
		}
		replacing = append(replacing, strings.Join(slices.DeleteFunc(steps, isEmpty), "."))
	}
	return answer.part("planned_state").get("msgpack").Bytes(), replacing, err
}

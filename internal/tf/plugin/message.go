package plugin

import (
	_ "github.com/hashicorp/terraform-plugin-go/tfprotov5/tf5server" // it keeps its generated client internal, and registers the messages
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// message is one of plugin protocol 5, whose fields are reached by name.
type message struct{ protoreflect.Message }

func newMessage(name string) message {
	kind, err := protoregistry.GlobalTypes.FindMessageByName(protoreflect.FullName("tfplugin5." + name))
	if err != nil {
		panic(err) // the names are this package's own
	}
	return message{kind.New()}
}

func (m message) field(name string) protoreflect.FieldDescriptor {
	return m.Descriptor().Fields().ByName(protoreflect.Name(name))
}

func (m message) get(name string) protoreflect.Value { return m.Get(m.field(name)) }
func (m message) part(name string) message           { return message{m.get(name).Message()} }

func (m message) parts(name string) []message {
	list := m.get(name).List()
	all := make([]message, list.Len())
	for i := range all {
		all[i] = message{list.Get(i).Message()}
	}
	return all
}

func (m message) with(name string, v protoreflect.Value) message {
	m.Set(m.field(name), v)
	return m
}

// withBytes sets a field of a part, such as the msgpack of a value.
func (m message) withBytes(part, name string, content []byte) message {
	if content != nil {
		message{m.Mutable(m.field(part)).Message()}.with(name, protoreflect.ValueOfBytes(content))
	}
	return m
}

package provider

import (
	"regexp"

	"github.com/driftaudit/driftaudit/internal/tf/plugin"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

// places finds each of a provider block's defaults in an id.
var places = map[string]*regexp.Regexp{
	"project": regexp.MustCompile(`(?:^|/)projects/([^/]+)`),
	"region":  regexp.MustCompile(`(?:^|/)((?:africa|asia|australia|europe|me|northamerica|southamerica|us)-[a-z]+\d+)/`),
	"zone":    regexp.MustCompile(`(?:^|/)((?:africa|asia|australia|europe|me|northamerica|southamerica|us)-[a-z]+\d+-[a-z])/`),
}

// placed fills in what some types leave to the provider's block, and never store. One provider serves many blocks, so it has no defaults.
func placed(shape *plugin.Shape, state value.Value) value.Value {
	for _, f := range shape.Fields {
		if places[f.Name] == nil || state.Get(f.Name).Kind() != value.KindNull || f.Name != "project" && state.Get("location").Set() {
			continue
		}
		if found := places[f.Name].FindStringSubmatch(state.Get("id").Text()); found != nil {
			state = state.With(f.Name, value.String(found[1]))
		}
	}
	return state
}

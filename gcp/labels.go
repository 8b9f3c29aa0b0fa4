package gcp

import (
	"strings"

	"github.com/driftaudit/driftaudit/internal/fields"
)

// labels audits a resource's labels. From provider 5 on, Terraform owns only the keys that it set.
func labels[L any](live func(L) map[string]string) fields.Row[L] {
	return fields.Map[L]{
		Name: "labels", Severity: low, Live: live,
		Sources: []string{"effective_labels", "terraform_labels", "labels"}, PlanSources: []string{"terraform_labels", "labels"},
		Grade: func(_ L, d fields.Difference) fields.Assessment {
			owned := d.Parent.At("labels", d.Key).Set() || d.Parent.At("terraform_labels", d.Key).Set()
			shared := d.Parent.Get("effective_labels").Known() || strings.HasPrefix(d.Key, "goog-")
			if d.Mismatch || owned || !shared {
				return fields.Assessment{}
			}
			return fields.Assessment{Severity: info, Discreet: true, Summary: "the label " + d.Key + ", which Terraform does not manage, is not as state last saw it"}
		},
	}.Row()
}

package demo

import (
	"encoding/json"
	"fmt"
	"time"
)

const (
	webRule    = "projects/acme-prod/global/firewalls/web"
	egressRule = "projects/acme-prod/global/firewalls/egress"
	httpsRule  = "projects/acme-data/global/firewalls/https"

	// addedPort is the ports of httpsRule after a hand edit, which a refresh has since taken into state.
	addedPort = `"443", "22"`
)

// editAge is how long ago the hand edit was made.
const editAge = 150 * time.Minute

// openToTheWorld is the hand edit: someone adds a range in the console, and the audit log notes it.
func (e *estate) openToTheWorld() error {
	e.fake.Put("v2/entries:list", fmt.Appendf(nil, `{"entries": [{
		"logName": "projects/acme-prod/logs/cloudaudit.googleapis.com%%2Factivity",
		"timestamp": %q,
		"protoPayload": {
			"methodName": "v1.compute.firewalls.patch",
			"resourceName": %q,
			"authenticationInfo": {"principalEmail": "on.call@example.com"},
			"requestMetadata": {"callerSuppliedUserAgent": "Mozilla/5.0 (X11; Linux x86_64),gzip(gfe)"}
		}
	}]}`, time.Now().Add(-editAge).UTC().Format(time.RFC3339), webRule))
	return e.patch(webRule, `{"sourceRanges": ["192.0.2.7", "35.191.0.0/16", "130.211.0.0/22", "0.0.0.0/0"]}`)
}

// patch replaces the given keys of a Compute resource.
func (e *estate) patch(resource, changes string) error {
	path := "compute/v1/" + resource
	var answer map[string]json.RawMessage
	for _, text := range [][]byte{e.fake.Get(path), []byte(changes)} {
		if err := json.Unmarshal(text, &answer); err != nil {
			return fmt.Errorf("editing %s: %w", resource, err)
		}
	}
	edited, err := json.Marshal(answer)
	e.fake.Put(path, edited)
	return err
}

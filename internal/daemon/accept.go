package daemon

import (
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/driftaudit/driftaudit/auditor"
	"github.com/driftaudit/driftaudit/internal/alerting"
	"github.com/driftaudit/driftaudit/internal/config"
)

const maxAcceptRequest = 64 << 10

type acceptRequest struct {
	IDs    []string      `json:"ids"`
	Reason string        `json:"reason"`
	Until  config.Expiry `json:"until"`
}

type acceptanceAnswer struct {
	Finding auditor.Finding `json:"finding"`
	Reason  string          `json:"reason"`
	Time    time.Time       `json:"time"`
	Until   time.Time       `json:"until,omitzero"`
}

func (d *Daemon) serveAcceptances(w http.ResponseWriter, r *http.Request) {
	all, err := d.setup.Load().alerts.Acceptances(r.Context())
	answers := make([]acceptanceAnswer, len(all))
	for i, a := range all {
		answers[i] = acceptanceAnswer{a.Finding, a.Reason, a.Time, a.Until}
	}
	answerWith(w, map[string][]acceptanceAnswer{"acceptances": answers}, err)
}

func (d *Daemon) serveAccept(w http.ResponseWriter, r *http.Request) {
	var request acceptRequest
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxAcceptRequest))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&request); err != nil {
		http.Error(w, `expected {"ids": [ID], "reason": TEXT}, and optionally "until": `+err.Error(), http.StatusBadRequest)
		return
	}
	done, err := d.setup.Load().alerts.Accept(r.Context(), request.IDs, request.Reason, time.Time(request.Until))
	d.answerChange(w, done, err)
}

func (d *Daemon) serveRevoke(w http.ResponseWriter, r *http.Request) {
	done, err := d.setup.Load().alerts.Revoke(r.Context(), []string{r.PathValue("id")})
	d.answerChange(w, done, err)
}

// answerChange also asks for an audit, which sends the alerts.
func (d *Daemon) answerChange(w http.ResponseWriter, done alerting.Accepted, err error) {
	if len(done.Findings) > 0 {
		d.status.update(&alerting.Result{Report: &auditor.Report{}, Records: done.Records})
		d.request()
	}
	answerWith(w, map[string][]auditor.Finding{"findings": done.Findings}, err)
}

func answerWith[T any](w http.ResponseWriter, body T, err error) {
	switch {
	case errors.As(err, &alerting.Refusal{}):
		http.Error(w, err.Error(), http.StatusBadRequest)
	case err != nil:
		http.Error(w, err.Error(), http.StatusInternalServerError)
	default:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(body) // it fails only if the caller has gone
	}
}

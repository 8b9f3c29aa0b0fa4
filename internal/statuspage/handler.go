package statuspage

import (
	"encoding/json"
	"net/http"

	"github.com/driftaudit/driftaudit/auditor"
)

// Handler serves "/" and "/report.json", calling current once for each request.
// It does no authentication.
func Handler(current func() Snapshot) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /report.json", func(w http.ResponseWriter, _ *http.Request) { serveJSON(w, current()) })
	return mux
}

// serveJSON gives the report of `audit --format json`, with the rest of the snapshot under "status".
func serveJSON(w http.ResponseWriter, snapshot Snapshot) {
	if snapshot.Report == nil {
		http.Error(w, "no audit has finished yet", http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(struct {
		*auditor.Report
		Status Snapshot `json:"status"`
	}{snapshot.Report, snapshot})
}

package proxy

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"google.golang.org/api/googleapi"

	"github.com/driftaudit/driftaudit/gcp/internal/api"
	"github.com/driftaudit/driftaudit/internal/lib/textfile"
)

const maxRequestSize = 1 << 20

// answer is a whole one from Google, or why there is none.
type answer struct {
	status int
	body   []byte
	err    error
}

var (
	googleHost = regexp.MustCompile(`^[a-z0-9.-]+\.googleapis\.com$`)
	// missingProject matches a 404 that is about the project. A wrong name and a missing permission look the same there.
	missingProject = regexp.MustCompile(`(?i)'projects/[^/']+' was not found|project( \S+)? (was |is )?not found|(failed|unable) to find project|(invalid|unknown) project`)
)

// forward gives the provider a plain 400 for every failure, which it does not try again. The Watch has the real one.
func (p *Proxy) forward(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	if strings.HasSuffix(r.URL.Path, "/userinfo") { // asked as the provider starts, only for its log
		_, _ = io.WriteString(w, `{"email": "driftaudit"}`)
		return
	}
	a := p.answerTo(r)
	p.note(r.UserAgent(), a)
	if a.err != nil {
		a.status, a.body = http.StatusBadRequest, []byte(`{"error": {"code": 400, "message": "not answered"}}`)
	}
	w.WriteHeader(a.status)
	_, _ = w.Write(a.body)
}

func (p *Proxy) answerTo(r *http.Request) answer {
	host := strings.TrimSuffix(r.Host, ":443")
	if !googleHost.MatchString(host) {
		return answer{err: fmt.Errorf("refused to call %.100q, which is not one of Google's APIs", host)}
	}
	body, err := io.ReadAll(textfile.Limit(r.Body, maxRequestSize))
	if err != nil {
		return answer{err: err}
	}
	method, url := r.Method, "https://"+host+r.URL.RequestURI()
	fetch, _ := p.answers.LoadOrStore(method+" "+url+" "+string(body), sync.OnceValue(func() answer { return p.fetch(method, url, string(body), host) }))
	return fetch.(func() answer)()
}

func (p *Proxy) fetch(method, url, body, host string) answer {
	text, err := p.client.JSON(p.calls, method, url, body)
	refusal, _ := errors.AsType[*googleapi.Error](err)
	switch {
	case err == nil:
		return answer{status: http.StatusOK, body: text}
	case api.NotFound(err) && refusal.Message != "" && !missingProject.MatchString(refusal.Message):
		return answer{status: http.StatusNotFound, body: []byte(refusal.Body)}
	default:
		return answer{err: api.Needs(strings.TrimSuffix(host, ".googleapis.com")).Explain("it", err)}
	}
}

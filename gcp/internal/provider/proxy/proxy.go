// Package proxy carries a provider's calls to Google. The provider holds no credentials: the proxy adds them, refuses
// whatever is not a read, fetches each answer once, and notes what every read was really answered.
package proxy

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"encoding/base64"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/driftaudit/driftaudit/gcp/internal/api"
)

// Proxy listens on loopback, for a child that knows its password.
type Proxy struct {
	client    *api.Client
	password  string
	listener  net.Listener
	tunnels   *tunnels
	authority *authority
	servers   []*http.Server
	// calls outlive the request that began them, since others may be waiting for the same answer.
	calls    context.Context
	endCalls context.CancelFunc

	answers sync.Map // of func() answer, by request
	mu      sync.Mutex
	watches map[string]*Watch // by tag
	serial  int
}

// Start returns a proxy whose calls go through client.
func Start(client *api.Client) (*Proxy, error) {
	authority, err := newAuthority()
	if err != nil {
		return nil, err
	}
	p := &Proxy{client: client, password: rand.Text(), authority: authority, watches: map[string]*Watch{}}
	p.calls, p.endCalls = context.WithCancel(context.Background())
	if p.listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		p.Close()
		return nil, err
	}
	silent := log.New(io.Discard, "", 0)
	outer := &http.Server{Handler: http.HandlerFunc(p.connect), ReadHeaderTimeout: time.Minute, ErrorLog: silent}
	inner := &http.Server{Handler: http.HandlerFunc(p.forward), ReadHeaderTimeout: time.Minute, ErrorLog: silent, TLSConfig: &tls.Config{GetCertificate: authority.certificate}}
	p.servers, p.tunnels = []*http.Server{outer, inner}, &tunnels{Listener: p.listener, opened: make(chan net.Conn), closed: p.calls.Done()}
	go outer.Serve(p.listener)           //nolint:errcheck // it ends only with Close
	go inner.ServeTLS(p.tunnels, "", "") //nolint:errcheck // likewise
	return p, nil
}

// Environment sends all of a Go program's calls here.
func (p *Proxy) Environment() []string {
	address := "http://driftaudit:" + p.password + "@" + p.listener.Addr().String()
	return []string{
		"HTTPS_PROXY=" + address, "HTTP_PROXY=" + address, "GCE_METADATA_HOST=" + p.listener.Addr().String(),
		"SSL_CERT_FILE=" + p.authority.file, "SSL_CERT_DIR=" + os.DevNull,
	}
}

// Close ends every call.
func (p *Proxy) Close() {
	p.endCalls()
	for _, server := range p.servers {
		_ = server.Close()
	}
	_ = os.Remove(p.authority.file)
}

func (p *Proxy) connect(w http.ResponseWriter, r *http.Request) {
	wanted := "Basic " + base64.StdEncoding.EncodeToString([]byte("driftaudit:"+p.password))
	if r.Method != http.MethodConnect || subtle.ConstantTimeCompare([]byte(r.Header.Get("Proxy-Authorization")), []byte(wanted)) != 1 {
		w.WriteHeader(http.StatusProxyAuthRequired)
		return
	}
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n") // a failure shows in the handshake
	select {
	case p.tunnels.opened <- conn:
	case <-p.calls.Done():
		_ = conn.Close()
	}
}

// tunnels hands the connections that CONNECT has opened to the server that speaks TLS.
type tunnels struct {
	net.Listener
	opened chan net.Conn
	closed <-chan struct{}
}

func (t *tunnels) Accept() (net.Conn, error) {
	select {
	case conn := <-t.opened:
		return conn, nil
	case <-t.closed:
		return nil, net.ErrClosed
	}
}

package proxy

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"os"
	"time"
)

// authority vouches for any host, to the one child that is told to trust it. Its key never leaves memory.
type authority struct {
	key  ed25519.PrivateKey
	root *x509.Certificate
	file string
}

func template(name string) *x509.Certificate {
	return &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(0, 1, 0)}
}

func newAuthority() (_ *authority, err error) {
	a := &authority{root: template("driftaudit")}
	a.root.IsCA, a.root.BasicConstraintsValid, a.root.KeyUsage = true, true, x509.KeyUsageCertSign
	if _, a.key, err = ed25519.GenerateKey(nil); err != nil {
		return nil, err
	}
	signed, err := x509.CreateCertificate(rand.Reader, a.root, a.root, a.key.Public(), a.key)
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp("", "driftaudit-*.pem")
	if err != nil {
		return nil, err
	}
	a.file = file.Name()
	return a, errors.Join(pem.Encode(file, &pem.Block{Type: "CERTIFICATE", Bytes: signed}), file.Close())
}

func (a *authority) certificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	leaf := template("a host")
	leaf.DNSNames = []string{hello.ServerName}
	signed, err := x509.CreateCertificate(rand.Reader, leaf, a.root, a.key.Public(), a.key)
	return &tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: a.key}, err
}

package tf

import "regexp"

var secretName = regexp.MustCompile(`(?i)pass(word|wd|phrase)|secret|token|credential|(^|[^a-z])(pass|pwd|psk|auth|dsn)($|[^a-z])|key($|_(data|material|base64|pem))`)

// SoundsSecret reports a name under which a secret is usually kept, whether or not anyone marked it as sensitive.
func SoundsSecret(name string) bool { return secretName.MatchString(name) }

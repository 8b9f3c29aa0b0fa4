package backend

import "testing"

// These sources are only opened, which reads nothing.
func TestAddresses(t *testing.T) {
	t.Setenv("AZURE_STORAGE_ACCOUNT", "acme")
	for _, c := range []struct {
		source, name string
		glob         bool
	}{
		{"-", "-", false},
		{`C:\states\a.tfstate`, `C:\states\a.tfstate`, false},
		{"states/*.tfstate", "states/*.tfstate", true},
		{"GS://b/env=prod/a.tfstate", "gs://b/env=prod/a.tfstate", false},
		{"gs://b/v?/env=prod/a.tfstate", "gs://b/v?/env=prod/a.tfstate", true},
		{"s3://b/env:/a/k?region=eu-west-1&profile=ops", "s3://b/env:/a/k", false},
		{"s3://b/**?region=eu-west-1", "s3://b/**", true},
		{"azblob://c/k", "https://acme.blob.core.windows.net/c/k", false},
		{"https://other.blob.core.windows.net/c/a%20b?sv=1&sig=" + secret, "https://other.blob.core.windows.net/c/a b", false},
		{"https://other.blob.core.usgovcloudapi.net/c/*?sig=" + secret, "https://other.blob.core.usgovcloudapi.net/c/*", true},
		{"https://ana:" + secret + "@example.com/a%2Fb/state?token=" + secret + "#" + secret, "https://example.com/a%2Fb/state", false},
		{"tfe://app.terraform.io/acme/network", "tfe://app.terraform.io/acme/network", false},
	} {
		if name := open(t, c.source, Options{}).Name(); name != c.name || IsGlob(c.source) != c.glob {
			t.Errorf("%s: name %q, glob %t", c.source, name, IsGlob(c.source))
		}
	}
}

func TestBadAddresses(t *testing.T) {
	for source, cause := range map[string]string{
		"":                                        "empty",
		"gs://bucket":                             "gs://BUCKET/OBJECT",
		"gs://*/a":                                "gs://BUCKET/OBJECT",
		"gs://b/a?key=" + secret:                  "no query",
		"s3://id:" + secret + "@b/k":              "credentials in the environment",
		"s3://id:12/" + secret + "@b/k":           "credentials in the environment",
		"s3://b/k?secret_key=" + secret:           "may set only region",
		"s3://b/k?endpoint=http://example.com":    "only on loopback",
		"http://ana:" + secret + "@example.com/s": "only on loopback",
		"https://ana:" + secret + "%zz@x/s":       "not an https:// URL",
		"azblob://c/k":                            "AZURE_STORAGE_ACCOUNT",
		"https://a.blob.core.windows.net/c":       "CONTAINER/BLOB",
		"tfe://acme/network":                      "tfe://HOST/ORGANIZATION/WORKSPACE",
		"postgres://ana:" + secret + "@db/states": "terraform state pull | driftaudit audit --state -",
	} {
		_, err := Open(source, Options{})
		wantError(t, err, cause)
	}
}

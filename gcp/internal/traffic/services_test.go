package traffic

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "20261225") // the command line can still override it
	_ = flag.Set("rapid.nofailfile", "true")
	_ = flag.Set("rapid.checks", "2000")
	os.Exit(m.Run())
}

func TestServicesAreWrittenInTheirShortestForm(t *testing.T) {
	for _, test := range []struct{ have, without, want string }{
		{"TCP:80 6:81 tcp:82-90", "", "tcp:80-90"},
		{"tcp:0-65535 17", "udp:53", "tcp udp:0-52 udp:54-65535"},
		{"all", "", "all"},
		{"all", "tcp:22", "protocols_0-5 tcp:0-21 tcp:23-65535 protocols_7-255"},
	} {
		have, _ := ParseServices(strings.Fields(test.have))
		without, _ := ParseServices(strings.Fields(test.without))
		got := strings.ReplaceAll(strings.Join(have.Without(without).Strings(), " "), "protocols ", "protocols_")
		if got != test.want {
			t.Errorf("%s without %s = %s, want %s", test.have, test.without, got, test.want)
		}
	}
	_, unread := ParseServices([]string{"tcp:99999", "gre?", "tcp:9-1", "udp"})
	if diff := cmp.Diff([]string{"tcp:99999", "gre?", "tcp:9-1"}, unread); diff != "" {
		t.Error(diff)
	}
}

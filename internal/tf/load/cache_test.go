package load_test

import (
	"testing"

	"github.com/driftaudit/driftaudit/internal/dev/tofutest"
	"github.com/driftaudit/driftaudit/internal/tf/load"
)

func TestCodeIsReusedUntilAnyOfItsFilesChanges(t *testing.T) {
	dir := tofutest.Files{"main.tf": `module "net" { source = "./net" }`, "net/main.tf": "# a", "prod.tfvars": "# a"}.Write(t)
	var cache load.Cache
	read := func() *load.Code {
		code, err := cache.Read(dir, load.Inputs{Given: []load.Input{{File: "prod.tfvars"}}}, nil)
		if err != nil {
			t.Fatal(err)
		}
		return code
	}
	for _, file := range []string{"net/main.tf", "net/new.tf", "prod.tfvars", "new.auto.tfvars", ".terraform/modules/modules.json"} {
		before := read()
		if read() != before {
			t.Error("unchanged code was read again")
		}
		if (tofutest.Files{file: "# b"}).WriteIn(t, dir); read() == before {
			t.Errorf("a change to %s went unnoticed", file)
		}
	}
}

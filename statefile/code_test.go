package statefile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftaudit/driftaudit/internal/tf"
	"github.com/driftaudit/driftaudit/internal/value"
	"github.com/driftaudit/driftaudit/statefile"
)

type codeFiles map[string]string

func (f codeFiles) write(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range f {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func (f codeFiles) read(t *testing.T) *tf.Configuration {
	t.Helper()
	t.Chdir(f.write(t))
	code, err := statefile.ReadCode(".")
	if err != nil {
		t.Fatal(err)
	}
	return tf.Open(code.Sealed)
}

// writtenVM is the block of google_compute_instance.vm in a module, with one service account in state.
func writtenVM(t testing.TB, code *tf.Configuration, module string) tf.Written {
	t.Helper()
	state, err := statefile.ReadState(strings.NewReader(`{"version": 4, "resources": [{"mode": "managed", "type": "google_service_account", "name": "app",
		"instances": [{"attributes": {"email": "app@acme"}}]}]}`))
	if err != nil {
		t.Fatal(err)
	}
	return code.Written(&tf.Object{Module: module, Type: "google_compute_instance", Name: "vm"}, tf.Open(state.Sealed))
}

// wantWritten compares dotted paths with JSON, "unknown" or "absent".
func wantWritten(t *testing.T, written tf.Written, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	for path := range want {
		steps := strings.Split(path, ".")
		switch v := written.Get(steps[0]).At(steps[1:]...); {
		case v.Kind() == value.KindAbsent:
			got[path] = "absent"
		case !v.WhollyKnown():
			got[path] = "unknown"
		case v.Sensitive():
			got[path] = "sensitive " + string(v.JSON())
		default:
			got[path] = string(v.JSON())
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func vmBlock(content string) string {
	return "resource \"google_compute_instance\" \"vm\" {\n" + content + "\n}\n"
}

func TestCodeExpressions(t *testing.T) {
	code := codeFiles{"main.tf": "locals {\n email = google_service_account.app.email\n loop = local.loop\n zones = [\"a\", \"b\"]\n}\n" + vmBlock(`
		count     = 2
		name      = "vm-${1 + 1}"
		id        = 1234567890123456789
		labels    = { team = "net" }
		cleared   = null
		zone      = local.zones[1]
		wrapped   = "${local.email}"
		joined    = "x${local.email}"
		called    = lower("A")
		indexed   = count.index
		circular  = local.loop
		service_account {
			email  = google_service_account.app.email
			scopes = []
		}
		network_interface {
			access_config {}
		}
		network_interface {
			dynamic "access_config" {}
		}
		attached_disk {}
		dynamic "attached_disk" {}
	`)}.read(t)
	written := writtenVM(t, code, "")
	wantWritten(t, written, map[string]string{
		"count": "absent", "name": `"vm-2"`, "id": "1234567890123456789", "labels": `{"team":"net"}`, "cleared": "null",
		"zone": `"b"`, "wrapped": `"app@acme"`, "joined": "unknown", "called": "unknown", "indexed": "unknown", "circular": "unknown",
		"service_account.0.email": `"app@acme"`, "service_account.0.scopes": "[]",
		"network_interface.0.access_config": "[{}]", "network_interface.1.access_config": "unknown",
		"attached_disk": "unknown", "guest_accelerator": "absent",
	})
	if written.Block.File != "main.tf" || written.Block.Line != 6 {
		t.Errorf("written = %+v at %s:%d", written, written.Block.File, written.Block.Line)
	}
}

func TestCodeInJSON(t *testing.T) {
	for _, account := range []string{`{"email": "${google_service_account.app.email}"}`, `[{"//": "note", "email": "${local.email}"}]`} {
		written := writtenVM(t, codeFiles{"cdk.tf.json": `{
			"provider": {"google": [{}]},
			"variable": {"literal": {"default": "${kept}", "description": "${ no template"}},
			"locals": {"email": "${google_service_account.app.email}"},
			"resource": {"google_compute_instance": {
				"vm": {
					"//": {"metadata": {"path": "stack/vm"}},
					"service_account": ` + account + `,
					"network_interface": [{"network": "a", "access_config": {}}, {"dynamic": {"access_config": {"for_each": []}}}],
					"labels": {"team": "net"},
					"metadata": {"owner": "${local.email}"},
					"tags": ["a", "$${b}"],
					"description": "${var.literal}",
					"guest_accelerator": [],
					"dynamic": [{"attached_disk": {"content": {}}}],
					"lifecycle": {"ignore_changes": ["metadata[\"ssh-keys\"]"]}
				}}}}`}.read(t), "")
		wantWritten(t, written, map[string]string{
			"service_account":             `[{"email":"app@acme"}]`,
			"network_interface.0.network": `"a"`, "network_interface.0.access_config": "[{}]", "network_interface.1.access_config": "unknown",
			"labels": `{"team":"net"}`, "metadata": "unknown", "tags": `["a","${b}"]`, "description": `"${kept}"`,
			"guest_accelerator": "[]", "attached_disk": "unknown", "lifecycle": "absent", "//": "absent",
		})
		if !written.Ignores([]string{"metadata", "ssh-keys"}) || written.Block.Line != 6 {
			t.Errorf("block = %+v", written.Block)
		}
	}
}

func TestCodeInJSONMayHaveDynamicAsAKeyOfAMap(t *testing.T) {
	written := writtenVM(t, codeFiles{"cdk.tf.json": `{"resource": {
		"kubernetes_manifest": {"index": {"manifest": {"dynamic": true, "spec": {"dynamic": {"enabled": true}}}}},
		"google_compute_instance": {"vm": {"for_each": {"dynamic": "a"}, "name": "vm"}}}}`}.read(t), "")
	wantWritten(t, written, map[string]string{"name": `"vm"`})
}

func TestCodeIgnoreChanges(t *testing.T) {
	for list, want := range map[string][][]string{
		`all`:   {{}},
		`["*"]`: {{}},
		`[]`:    nil,
		`[tags, metadata["ssh-keys"], labels.env, network_interface[0].access_config, "boot_disk.0.source"]`: {
			{"tags"}, {"metadata", "ssh-keys"}, {"labels", "env"}, {"network_interface", "0", "access_config"}, {"boot_disk", "0", "source"},
		},
	} {
		code := codeFiles{"main.tf": vmBlock("lifecycle {\nignore_changes = " + list + "\n}")}.read(t)
		if diff := cmp.Diff(want, writtenVM(t, code, "").Block.IgnoreChanges); diff != "" || len(code.Warnings) > 0 {
			t.Error(list, diff, code.Warnings)
		}
	}
	code := codeFiles{"main.tf": vmBlock("lifecycle {\nignore_changes = [disk[*].size]\n}")}.read(t)
	if writtenVM(t, code, "").Ignores([]string{"disk"}) || len(code.Warnings) != 1 {
		t.Errorf("an entry that Terraform refuses gave warnings %q", code.Warnings)
	}
}

func TestCodeRootVariables(t *testing.T) {
	var declared, used string
	for name, content := range map[string]string{
		"required": "", "usual": `default = "d"`, "empty": `default = []`, "nothing": `default = null`,
		"emptied": `default = ["a"]`, "ordered": "", "hidden": "default = \"s\"\nsensitive = true", "solid": "default = \"d\"\nnullable = false",
	} {
		declared += fmt.Sprintf("variable %q {\n%s\n}\n", name, content)
		used += name + " = var." + name + "\n"
	}
	wantWritten(t, writtenVM(t, codeFiles{
		"main.tf":               declared + vmBlock(used),
		"terraform.tfvars":      "\ufeffemptied = []\r\nordered = 1\r\nsolid = null\r\nundeclared = 1\r\n",
		"terraform.tfvars.json": `{"ordered": 2}`,
		"a.auto.tfvars":         "ordered = 3",
		"b.auto.tfvars.json":    `{"ordered": "${4}"}`,
		"prod.tfvars":           `required = "only with -var-file"`,
		"old.terraform.tfvars":  `required = "only with -var-file"`,
	}.read(t), ""), map[string]string{
		"required": "unknown", "usual": `"d"`, "empty": "unknown", "nothing": "unknown",
		"emptied": "[]", "ordered": `"${4}"`, "hidden": `sensitive "s"`, "solid": `"d"`,
	})
}

func TestCodeOverrides(t *testing.T) {
	written := writtenVM(t, codeFiles{
		"main.tf": "locals { zone = \"a\" }\nvariable \"v\" {\ndefault = 1\nsensitive = true\n}\n" + vmBlock(`
			name = "base"
			zone = local.zone
			size = var.v
			disk { n = 1 }
			disk { n = 2 }
			dynamic "service_account" {}
			lifecycle { ignore_changes = [tags] }`),
		"a_override.tf":    "locals { zone = \"b\" }\nvariable \"v\" { default = 2 }\n" + vmBlock("name = \"first\"\ndisk { n = 3 }\nlifecycle { prevent_destroy = true }"),
		"override.tf.json": `{"resource": {"google_compute_instance": {"vm": {"name": "last", "service_account": {"email": "e"}}}}}`,
	}.read(t), "")
	wantWritten(t, written, map[string]string{"name": `"last"`, "zone": `"b"`, "size": "sensitive 2", "disk": `[{"n":3}]`, "service_account": `[{"email":"e"}]`})
	if !written.Ignores([]string{"tags"}) {
		t.Error("the override's lifecycle block dropped ignore_changes")
	}
}

func TestAnOverrideDoesNotNarrowIgnoringAll(t *testing.T) {
	written := writtenVM(t, codeFiles{
		"main.tf":     vmBlock("lifecycle { ignore_changes = all }"),
		"override.tf": vmBlock("lifecycle { ignore_changes = [tags] }"),
	}.read(t), "")
	if !written.Ignores([]string{"service_account"}) {
		t.Errorf("it ignores only %q", written.Block.IgnoreChanges)
	}
}

func TestCodeModules(t *testing.T) {
	code := codeFiles{
		"main.tf": `
			module "a" {
				source = "./modules/vm"
				email  = google_service_account.app.email
				solid  = null
				rule   = { name = "n", ranges = null }
			}
			module "b" {
				source = "./modules/../modules/vm/"
				email  = module.a.zone
				solid  = module.a.hidden
			}
			module "registry" {
				source  = "acme/wrapper/google"
				version = "~> 2.0"
			}`,
		"modules/vm/main.tf": `
			variable "email" { default = null }
			variable "ranges" { default = [] }
			variable "solid" {
				default  = "d"
				nullable = false
			}
			variable "rule" { type = object({ name = string, ranges = optional(list(string), ["10.0.0.0/8"]) }) }
			output "zone" { value = "z" }
			output "hidden" {
				value     = "s"
				sensitive = true
			}
			` + vmBlock("email = var.email\nranges = var.ranges\nsolid = var.solid\nrule = var.rule"),
		".terraform/modules/modules.json": `{"Modules": [{"Key": "", "Dir": "."},
			{"Key": "registry", "Source": "example.com/acme/wrapper/google", "Version": "2.1.0", "Dir": ".terraform/modules/registry"},
			{"Key": "registry.git", "Source": "git::https://example.com/vm.git//sub?ref=v1", "Dir": ".terraform/modules/registry.git/sub"}]}`,
		".terraform/modules/registry/main.tf":         `module "git" { source = "git::https://example.com/vm.git?ref=v1//sub" }`,
		".terraform/modules/registry.git/sub/main.tf": vmBlock(`name = "deep"`),
	}.read(t)
	a, b := writtenVM(t, code, "module.a"), writtenVM(t, code, `module.b["eu"]`)
	wantWritten(t, a, map[string]string{"email": `"app@acme"`, "ranges": "[]", "solid": `"d"`, "rule.name": `"n"`, "rule.ranges": "unknown"})
	wantWritten(t, b, map[string]string{"email": `"z"`, "solid": `sensitive "s"`, "rule": "unknown"})
	wantWritten(t, writtenVM(t, code, "module.registry.module.git"), map[string]string{"name": `"deep"`})
	if a.Block != b.Block || a.Block.File != "modules/vm/main.tf" || len(code.Warnings) > 0 {
		t.Errorf("blocks %p and %p in %s, warnings %q", a.Block, b.Block, a.Block.File, code.Warnings)
	}
}

func TestCodeModulesThatGiveNoIntent(t *testing.T) {
	code := codeFiles{
		"main.tf": `module "absent" { source = "./absent" }
			module "broken" { source = "./broken" }
			module "cycle" { source = "./" }
			module "moved" { source = "git::https://example.com/a.git?ref=v2" }
			module "remote" { source = "git::https://ana:hunter2@example.com/a.git" }
			module "upgraded" {
				source  = "acme/vm/google"
				version = "3.0.0"
			}`,
		"broken/main.tf": "resource {",
		"old/main.tf":    vmBlock(""),
		".terraform/modules/modules.json": `{"Modules": [{"Key": "moved", "Source": "git::https://example.com/a.git?ref=v1", "Dir": "old"},
			{"Key": "upgraded", "Version": "2.0.0", "Dir": "old"}]}`,
	}.read(t)
	if diff := cmp.Diff([]string{
		"main.tf:1: module.absent gives no intent, since its code cannot be read: absent: it does not exist",
		"main.tf:2: module.broken gives no intent, since its code cannot be read: broken/main.tf:1: syntax error: Unclosed configuration block",
		"main.tf:3: module.cycle gives no intent, since it calls itself",
		"main.tf:4: module.moved gives no intent, since another version of it is installed; run `terraform get`",
		"main.tf:5: module.remote gives no intent, since it is not installed; run `terraform get`",
		"main.tf:6: module.upgraded gives no intent, since another version of it is installed; run `terraform get`",
	}, code.Warnings); diff != "" {
		t.Error(diff)
	}
	for name := range code.Root.Calls {
		wantWritten(t, writtenVM(t, code, "module."+name), map[string]string{"name": "unknown"})
	}
}

func TestCodeThatCannotBeRead(t *testing.T) {
	for want, files := range map[string]codeFiles{
		"holds no .tf":                 {"README.md": ""},
		"main.tf:2: syntax error":      {"main.tf": vmBlock("name = ")},
		"terraform.tfvars:1: syntax":   {"main.tf": "", "terraform.tfvars": `password = "hunter2`},
		"is also declared at":          {"a.tf": vmBlock(""), "b.tf": vmBlock("")},
		`"local.a" is also declared`:   {"a.tf": "locals { a = 1 }\nlocals { a = 2 }"},
		"which no other file declares": {"override.tf": vmBlock("")},
		"wrong number of labels":       {"main.tf": `resource "a" {}`},
		"a JSON object is needed":      {"main.tf.json": `{"resource": {"a": "hunter2"}}`},
	} {
		if _, err := statefile.ReadCode(files.write(t)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("err = %v, want %q", err, want)
		}
	}
}

func TestCodeDeclaresEveryRecordedResource(t *testing.T) {
	for path, text := range recordedFiles(t, "terraform.tfstate") {
		state, err := statefile.ReadState(strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		code, err := statefile.ReadCode(filepath.Dir(path))
		if err != nil {
			t.Fatal(err)
		}
		for _, resource := range tf.Open(state.Sealed).Resources {
			if !strings.Contains(resource.Address, "data.") && tf.Open(code.Sealed).Written(&resource.Object, tf.Open(state.Sealed)).Block == nil {
				t.Errorf("%s: %s has no block", path, resource.Address)
			}
		}
	}
}

func BenchmarkReadCode(b *testing.B) {
	var text strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&text, "resource \"google_compute_firewall\" \"r%d\" {\n  name = \"r%[1]d\"\n  network = var.network\n"+
			"  source_ranges = [\"10.0.0.0/8\"]\n  allow {\n    protocol = \"tcp\"\n    ports = [\"22\"]\n  }\n}\n", i)
	}
	dir := codeFiles{"main.tf": text.String()}.write(b)
	for b.Loop() {
		if _, err := statefile.ReadCode(dir); err != nil {
			b.Fatal(err)
		}
	}
}

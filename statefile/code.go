package statefile

import (
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/driftaudit/driftaudit/internal/textfile"
	"github.com/driftaudit/driftaudit/internal/tf"
	"github.com/driftaudit/driftaudit/internal/tfcode"
)

// ReadCode reads the root module in dir, its local modules, and those that `terraform init`
// has installed. A module that cannot be read is no error: it gives no intent, and an
// audit warns of it. Errors name the file and line.
func ReadCode(dir string) (*Code, error) {
	reader := codeReader{root: dir, installed: installedModules(dir), folders: map[string]*codeFolder{}}
	root := reader.folder(dir, "")
	if root.err != nil {
		return nil, root.err
	}
	if err := setRootVariables(root, dir); err != nil {
		return nil, err
	}
	return &Code{tf.Seal(&tf.Configuration{Root: root.module, Warnings: reader.warnings})}, nil
}

type codeReader struct {
	root      string
	installed map[string]installedModule // by the names of the calls that lead to it, as "network.subnets"
	folders   map[string]*codeFolder     // by real path
	warnings  []string
}

// codeFolder is one module's code, shared by all that call it.
type codeFolder struct {
	module  *tf.Module
	err     error
	reading bool // its calls are being followed, so a call to it is a cycle
	// defaulting holds the variables whose type fills in defaults for optional attributes.
	defaulting map[string]bool
}

func (r *codeReader) folder(dir, key string) *codeFolder {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		resolved = dir // Load says what is wrong
	}
	identity, _ := filepath.Abs(resolved)
	if known := r.folders[identity]; known != nil {
		return known
	}
	folder := &codeFolder{reading: true}
	defer func() { folder.reading = false }()
	r.folders[identity] = folder

	declared, err := loadDeclarations(dir)
	if err != nil {
		folder.err = err
		return folder
	}
	r.convert(declared, folder)
	for _, block := range declared.sorted("module") {
		name := block.Labels[0]
		folder.module.Calls[name] = r.call(block, resolved, strings.TrimPrefix(key+"."+name, "."))
	}
	return folder
}

func (r *codeReader) call(block *hclsyntax.Block, from, key string) *tf.Call {
	call := &tf.Call{Arguments: codeBody(block.Body, "source", "version", "providers", "count", "for_each", "depends_on").Arguments}
	giveUp := func(reason string) *tf.Call {
		r.warn(block, "module.%s gives no intent, since %s", strings.ReplaceAll(key, ".", ".module."), reason)
		return call
	}
	source := textArgument(block, "source")
	installed, isInstalled := r.installed[key]
	var dir string
	switch local := strings.ReplaceAll(source, `\`, "/"); {
	case strings.HasPrefix(local, "./") || strings.HasPrefix(local, "../"):
		dir = filepath.Join(from, local)
	case !isInstalled:
		return giveUp("it is not installed; run `terraform get`")
	case !installed.satisfies(source, textArgument(block, "version")):
		return giveUp("another version of it is installed; run `terraform get`")
	case filepath.IsAbs(installed.Dir):
		dir = installed.Dir
	default:
		dir = filepath.Join(r.root, installed.Dir)
	}
	child := r.folder(dir, key)
	switch {
	case child.reading:
		return giveUp("it calls itself")
	case child.err != nil:
		return giveUp("its code cannot be read: " + child.err.Error())
	}
	call.Module = child.module
	for name := range child.defaulting {
		if argument, ok := call.Arguments[name]; ok {
			call.Arguments[name] = tf.Expression{Constant: untouchedByDefaults(argument.Constant)}
		}
	}
	return call
}

func (r *codeReader) warn(block *hclsyntax.Block, format string, args ...any) {
	r.warnings = append(r.warnings, tfcode.At(block.TypeRange, "%s", fmt.Sprintf(format, args...)).String())
}

// installedModule is a record of .terraform/modules/modules.json.
type installedModule struct{ Key, Source, Version, Dir string }

// installedModules returns nothing where the manifest is missing or damaged. Each call that needed it then warns.
func installedModules(dir string) map[string]installedModule {
	var manifest struct{ Modules []installedModule }
	text, err := textfile.Read(filepath.Join(tfcode.DataDir(dir), "modules", "modules.json"), tfcode.MaxFileSize)
	if err != nil || json.Unmarshal(text, &manifest) != nil {
		return nil
	}
	byKey := map[string]installedModule{}
	for _, module := range manifest.Modules {
		byKey[module.Key] = module
	}
	return byKey
}

// satisfies reports whether what is installed can be what a call asks for. Terraform
// rewrites sources as it records them, so only the Git ref and the version can be compared.
func (m installedModule) satisfies(source, constraint string) bool {
	if source != "" && gitRef(source) != gitRef(m.Source) {
		return false
	}
	wanted, constraintErr := version.NewConstraint(constraint)
	installed, versionErr := version.NewVersion(m.Version)
	return constraintErr != nil || versionErr != nil || wanted.Check(installed)
}

func gitRef(source string) string {
	_, query, _ := strings.Cut(source, "?")
	query, _, _ = strings.Cut(query, "//") // a subfolder may follow
	parameters, _ := url.ParseQuery(query)
	return parameters.Get("ref")
}

package backend

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/driftaudit/driftaudit/internal/tf/load"
)

// hcpToken finds the token for a host where Terraform looks for it.
func hcpToken(host string, s settings) (string, error) {
	token := cmp.Or(s.text("token"), tokenInEnvironment(host))
	for _, path := range cliConfigFiles() {
		if token == "" {
			token = tokenInFile(path, host)
		}
	}
	if token == "" {
		return "", fmt.Errorf("no token for %s; run `terraform login`, or set %s", host, tokenVariable(host))
	}
	return strings.TrimSpace(token), nil
}

func tokenVariable(host string) string {
	return "TF_TOKEN_" + strings.NewReplacer(".", "_", "-", "__").Replace(host)
}

func tokenInEnvironment(host string) string {
	for _, variable := range os.Environ() {
		name, token, _ := strings.Cut(variable, "=")
		if written, ok := strings.CutPrefix(name, "TF_TOKEN_"); ok && token != "" && strings.EqualFold(tokenVariable(written), tokenVariable(host)) {
			return token
		}
	}
	if strings.EqualFold(cmp.Or(os.Getenv("TFE_HOSTNAME"), hcpHost), host) {
		return os.Getenv("TFE_TOKEN")
	}
	return ""
}

func cliConfigFiles() []string {
	if path := os.Getenv("TF_CLI_CONFIG_FILE"); path != "" {
		return []string{path}
	}
	home, err := os.UserHomeDir()
	names := []string{".terraform.d/credentials.tfrc.json", ".tofurc", ".terraformrc"}
	if runtime.GOOS == "windows" {
		home, err = os.UserConfigDir()
		names = []string{"terraform.d/credentials.tfrc.json", "tofu.rc", "terraform.rc"}
	}
	if err != nil {
		return nil
	}
	for i, name := range names {
		names[i] = filepath.Join(home, name)
	}
	return names
}

// tokenInFile reads a credentials block, or the JSON that `terraform login` writes.
func tokenInFile(path, host string) string {
	body, problems := load.Values(path)
	if len(problems) > 0 {
		return ""
	}
	for _, block := range body.Blocks {
		if token := block.Body.Attributes["token"]; token != nil && block.Type == "credentials" && len(block.Labels) == 1 && strings.EqualFold(block.Labels[0], host) {
			return load.Text(token.Expr)
		}
	}
	if credentials := body.Attributes["credentials"]; credentials != nil {
		byHost, _ := load.Constant(credentials.Expr)
		if token := members(members(byHost)[host])["token"]; !token.IsNull() && token.Type() == cty.String {
			return token.AsString()
		}
	}
	return ""
}

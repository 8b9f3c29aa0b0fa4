package backend

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/driftaudit/driftaudit/internal/tf/load"
)

// hcpToken finds the token for a host where Terraform looks for it.
func hcpToken(host string, s settings) (string, error) {
	if token := cmp.Or(strings.TrimSpace(s.text("token")), Token(host)); token != "" {
		return token, nil
	}
	if slices.ContainsFunc(cliConfigFiles(), namesHelper) {
		return "", fmt.Errorf("no token for %s, since a credentials_helper is never run; set %s", host, TokenVariable(host))
	}
	return "", fmt.Errorf("no token for %s; run `terraform login`, or set %s", host, TokenVariable(host))
}

// Token is the one that Terraform has for a host, or "".
func Token(host string) string {
	token := tokenInEnvironment(host)
	for _, path := range cliConfigFiles() {
		if token == "" {
			token = tokenInFile(path, host)
		}
	}
	return strings.TrimSpace(token)
}

func namesHelper(path string) bool {
	body, problems := load.Values(path)
	return len(problems) == 0 && (body.Attributes["credentials_helper"] != nil ||
		slices.ContainsFunc(body.Blocks, func(block *hclsyntax.Block) bool { return block.Type == "credentials_helper" }))
}

// TokenVariable names the one that holds a host's token.
func TokenVariable(host string) string {
	return "TF_TOKEN_" + strings.NewReplacer(".", "_", "-", "__").Replace(host)
}

func tokenInEnvironment(host string) string {
	for _, variable := range os.Environ() {
		name, token, _ := strings.Cut(variable, "=")
		if written, ok := strings.CutPrefix(name, "TF_TOKEN_"); ok && token != "" && strings.EqualFold(TokenVariable(written), TokenVariable(host)) {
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

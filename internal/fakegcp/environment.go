package fakegcp

import (
	"os"
	"strings"
)

// Environment points driftaudit's credentials and Terraform's Google provider at the fake served at url.
// It holds none of the user's credentials, and sends whatever is aimed elsewhere to the fake too, which refuses it.
func Environment(url string) []string {
	env := []string{
		"PATH=" + os.Getenv("PATH"), "TMPDIR=" + os.TempDir(),
		"GOOGLE_OAUTH_ACCESS_TOKEN=fake", "GOOGLE_PROJECT=acme-prod", "GOOGLE_REGION=us-central1", "GOOGLE_ZONE=us-central1-a",
		"GOOGLE_COMPUTE_CUSTOM_ENDPOINT=" + url + "/compute/v1/", "GOOGLE_RESOURCE_MANAGER_V3_CUSTOM_ENDPOINT=" + url + "/v3/",
		"HTTPS_PROXY=" + url, "GCE_METADATA_HOST=" + strings.TrimPrefix(url, "http://"),
		"CHECKPOINT_DISABLE=1", "TF_IN_AUTOMATION=1", "TF_INPUT=0", "TF_CLI_CONFIG_FILE=" + os.DevNull,
	}
	for _, api := range []string{"ASSURED_WORKLOADS", "IAP", "IAM", "IAM_BETA", "RESOURCE_MANAGER"} {
		env = append(env, "GOOGLE_"+api+"_CUSTOM_ENDPOINT="+url+"/v1/")
	}
	return env
}

package backend

import (
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// kind is what an argument holds. Its text completes "must be".
type kind string

const (
	kindText      kind = "a string"
	kindFlag      kind = "true or false"
	kindNumber    kind = "a number"
	kindList      kind = "a list of strings"
	kindMap       kind = "a map of strings"
	kindListOrMap kind = "a list or map of strings"
	kindObject    kind = "an object"
	kindBlock     kind = "a block"
)

func (k kind) types() []cty.Type {
	switch k {
	case kindText:
		return []cty.Type{cty.String}
	case kindFlag:
		return []cty.Type{cty.Bool}
	case kindNumber:
		return []cty.Type{cty.Number}
	case kindList:
		return []cty.Type{cty.List(cty.String)}
	case kindMap:
		return []cty.Type{cty.Map(cty.String)}
	case kindListOrMap:
		return []cty.Type{cty.List(cty.String), cty.Map(cty.String)}
	default:
		return nil
	}
}

// schema describes a backend, with the arguments of both Terraform and OpenTofu.
type schema struct {
	arguments map[string]kind
	exclusive [][2]string
	locating  []string // the arguments that decide which state is meant
	open      func(s settings, workspace string, o Options) (*Source, error)
}

func arguments(byKind map[kind]string) map[string]kind {
	kinds := map[string]kind{}
	for k, names := range byKind {
		for name := range strings.FieldsSeq(names) {
			kinds[name] = k
		}
	}
	return kinds
}

// The backends that Terraform or OpenTofu has. "cloud" is a block of its own.
const (
	supportedBackends   = "azurerm gcs http local remote s3"
	unsupportedBackends = "consul cos inmem kubernetes oci oss pg"
)

// schemaOf returns nil for a backend that is not supported.
func schemaOf(backend string) *schema {
	switch backend {
	case "local":
		return &schema{
			arguments: arguments(map[kind]string{kindText: "path workspace_dir"}),
			locating:  []string{"path", "workspace_dir"},
			open:      localState,
		}
	case "gcs":
		return &schema{
			arguments: arguments(map[kind]string{
				kindText: `bucket prefix credentials access_token impersonate_service_account
					encryption_key kms_encryption_key storage_custom_endpoint universe_domain`,
				kindList: "impersonate_service_account_delegates",
			}),
			exclusive: [][2]string{{"encryption_key", "kms_encryption_key"}},
			locating:  []string{"bucket", "prefix"},
			open:      gcsState,
		}
	case "s3":
		return s3Schema()
	case "azurerm":
		return &schema{
			arguments: arguments(map[kind]string{
				kindText: `storage_account_name container_name key resource_group_name subscription_id tenant_id
					environment metadata_host endpoint access_key sas_token msi_endpoint
					client_id client_id_file_path client_secret client_secret_file_path
					client_certificate client_certificate_path client_certificate_password
					oidc_token oidc_token_file_path oidc_request_url oidc_request_token
					ado_pipeline_service_connection_id ado_service_connection_id customer_provided_key encryption_scope`,
				kindFlag:   "snapshot use_oidc use_msi use_cli use_aks_workload_identity use_azuread_auth lookup_blob_endpoint",
				kindNumber: "timeout_seconds",
			}),
			exclusive: [][2]string{{"customer_provided_key", "encryption_scope"}},
			locating:  []string{"storage_account_name", "container_name", "key"},
			open:      azureState,
		}
	case "http":
		return &schema{
			arguments: arguments(map[kind]string{
				kindText: `address update_method lock_address lock_method unlock_address unlock_method username password
					client_ca_certificate_pem client_certificate_pem client_private_key_pem`,
				kindFlag:   "skip_cert_verification",
				kindNumber: "retry_max retry_wait_min retry_wait_max",
				kindMap:    "headers",
			}),
			locating: []string{"address"},
			open:     httpState,
		}
	case "remote":
		return &schema{
			arguments: arguments(map[kind]string{
				kindText:  "hostname organization token workspaces.name workspaces.prefix",
				kindBlock: "workspaces",
			}),
			exclusive: [][2]string{{"workspaces.name", "workspaces.prefix"}},
			locating:  []string{"hostname", "organization", "workspaces.name", "workspaces.prefix"},
			open:      remoteState,
		}
	case "cloud":
		return &schema{
			arguments: arguments(map[kind]string{
				kindText:      "hostname organization token workspaces.name workspaces.project",
				kindListOrMap: "workspaces.tags",
				kindBlock:     "workspaces",
			}),
			exclusive: [][2]string{{"workspaces.name", "workspaces.tags"}},
			locating:  []string{"hostname", "organization", "workspaces.name"},
			open:      cloudState,
		}
	default:
		return nil
	}
}

func s3Schema() *schema {
	return &schema{
		arguments: arguments(map[kind]string{
			kindText: `bucket key region workspace_key_prefix acl kms_key_id sse_customer_key dynamodb_table
				access_key secret_key token profile shared_credentials_file retry_mode custom_ca_bundle
				endpoint dynamodb_endpoint iam_endpoint sts_endpoint sts_region http_proxy https_proxy no_proxy
				ec2_metadata_service_endpoint ec2_metadata_service_endpoint_mode
				role_arn session_name external_id assume_role_policy
				endpoints.s3 endpoints.iam endpoints.sts endpoints.dynamodb endpoints.sso
				assume_role.role_arn assume_role.duration assume_role.policy assume_role.session_name
				assume_role.external_id assume_role.source_identity
				assume_role_with_web_identity.role_arn assume_role_with_web_identity.duration
				assume_role_with_web_identity.policy assume_role_with_web_identity.session_name
				assume_role_with_web_identity.web_identity_token assume_role_with_web_identity.web_identity_token_file`,
			kindFlag: `encrypt use_lockfile force_path_style use_path_style insecure use_fips_endpoint use_dualstack_endpoint
				skip_credentials_validation skip_requesting_account_id skip_metadata_api_check skip_region_validation
				skip_s3_checksum`,
			kindNumber: "max_retries assume_role_duration_seconds",
			kindList: `shared_config_files shared_credentials_files allowed_account_ids forbidden_account_ids
				assume_role_policy_arns assume_role_transitive_tag_keys
				assume_role.policy_arns assume_role.transitive_tag_keys assume_role_with_web_identity.policy_arns`,
			kindMap:    "state_tags lock_tags assume_role_tags assume_role.tags",
			kindObject: "endpoints assume_role assume_role_with_web_identity",
		}),
		exclusive: [][2]string{
			{"kms_key_id", "sse_customer_key"},
			{"allowed_account_ids", "forbidden_account_ids"},
			{"force_path_style", "use_path_style"},
			{"shared_credentials_file", "shared_credentials_files"},
			{"endpoint", "endpoints.s3"},
			{"iam_endpoint", "endpoints.iam"},
			{"sts_endpoint", "endpoints.sts"},
			{"dynamodb_endpoint", "endpoints.dynamodb"},
			{"assume_role_with_web_identity.web_identity_token", "assume_role_with_web_identity.web_identity_token_file"},
		},
		locating: []string{"bucket", "key", "workspace_key_prefix", "endpoint", "endpoints.s3"},
		open:     s3State,
	}
}

package gcp

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/driftaudit/driftaudit/internal/contract"
	"github.com/driftaudit/driftaudit/internal/fields"
)

var droppedAccountFault = knownFault{fits: accountWasDropped, Cause: contract.Cause{
	Summary: "The provider leaves out a service_account block whose scopes are empty, and then hides that from every plan.",
	Issue:   providerIssues + "13807", FixedIn: "5.36.0",
	Workaround: `Upgrade the provider, or set scopes = ["cloud-platform"].`,
}}

func accountWasDropped(t trouble) bool {
	written, _ := t.subject.Written("service_account")
	return t.mismatchIn(fields.FieldName(accountPath)) && t.Got.Empty() && !t.subject.State.Get("service_account").Set() &&
		!written.At("0", "scopes").Set() && !t.subject.After.At("service_account", "0", "scopes").Set()
}

var accessConfigField = regexp.MustCompile(`^network_interface\[(\d+)]\.access_config$`)

func repairInstance(s *session, t trouble) repair {
	on := func(verb string, flags ...string) string { return gcloud(t.Resource, "instances "+verb, flags...) }
	live, _ := instances.find(s, t.Resource)
	switch inMetadata := t.Field == "metadata."+t.Key; {
	case t.Situation == contract.Survived:
		return repair{command: on("delete")}
	case live == nil || !t.differs():
		return repair{}
	case strings.HasSuffix(t.Field, "].subnetwork") && inAnotherProject(t.Want.Text(), t.Got.Text()):
		return repair{only: true, warning: "The provider refuses to plan this unless the interface also has a subnetwork_project. Write one, and then apply."}
	case inMetadata && t.Want.Empty():
		return repair{command: on("remove-metadata", listFlag("keys", t.Key))}
	case !t.quotable():
		return repair{}
	case inMetadata:
		return repair{command: on("add-metadata", listFlag("metadata", t.Key+"="+t.Want.Text()))}
	case t.Field == "tags":
		return repairTags(t)
	case t.Field == "deletion_protection":
		return repair{command: on("update", switchFlag("deletion-protection", t.Want.True()))}
	case t.Field == fields.FieldName(accountPath):
		return repairAccount(t, &vm{Instance: live})
	case accessConfigField.MatchString(t.Field) && t.Want.Empty():
		index, _ := strconv.Atoi(accessConfigField.FindStringSubmatch(t.Field)[1])
		n := live.NetworkInterfaces[index]
		return repair{command: on("delete-access-config",
			"--network-interface="+cmp.Or(n.Name, "nic"+strconv.Itoa(index)), "--access-config-name="+cmp.Or(n.AccessConfigs[0].Name, "external-nat"))}
	default:
		return repairLabel(t, "instances")
	}
}

func inAnotherProject(a, b string) bool {
	return strings.Contains(a, "projects/") && projectOf(relative(a)) != projectOf(relative(b))
}

func repairTags(t trouble) repair {
	var commands []string
	if len(t.Extra) > 0 {
		commands = append(commands, gcloud(t.Resource, "instances remove-tags", listFlag("tags", t.Extra...)))
	}
	if len(t.Lacking) > 0 {
		commands = append(commands, gcloud(t.Resource, "instances add-tags", listFlag("tags", t.Lacking...)))
	}
	return repair{command: chain(commands...)}
}

// repairAccount sets the scopes too, since gcloud would otherwise choose some.
func repairAccount(t trouble, v *vm) repair {
	account, scopes := "--no-service-account", "--no-scopes"
	if t.Want.Set() {
		account = "--service-account=" + t.Want.Text()
		wanted := wantedScopes(t.subject.After).Or(wantedScopes(t.subject.Intent)).Or(wantedScopes(t.subject.State))
		if wanted.Set() && (!wanted.WhollyKnown() || wanted.Sensitive()) {
			return repair{}
		} else if wanted.Set() {
			scopes = listFlag("scopes", wanted.Texts()...)
		}
	}
	set := gcloud(t.Resource, "instances set-service-account", account, scopes)
	if v.Status == "TERMINATED" {
		return repair{command: set}
	}
	stop, warning := gcloud(t.Resource, "instances stop"), "This stops the VM, and an ephemeral public address will change."
	if len(v.scratch()) > 0 { // Google refuses to stop it without a choice
		stop, warning = stop+" --discard-local-ssd=true", warning+" All data on its Local SSDs is lost."
	}
	return repair{command: chain(stop, set, gcloud(t.Resource, "instances start")), warning: warning}
}

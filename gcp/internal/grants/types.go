package gcp

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/contract"
	"github.com/driftaudit/driftaudit/internal/fields"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

// claimed is a live policy, with the part of it that one resource claims.
type claimed struct {
	*policy
	*contract.Claim
	projectNumber string // set where the policy may hold Google's agents for its project
}

// iamForm is how much of a policy a resource claims: one grant, a whole role, or everything.
type iamForm struct {
	suffix string
	keys   []string
	claim  func(value.Value) (*contract.Claim, error)
	row    fields.Row[*claimed]
}

func iamTypes() []auditedType {
	forms := []iamForm{
		{"_iam_member", []string{"role", "condition", "member"}, claimMember,
			fields.Of("member", high, heldMember).As(fields.Spelled("member", canonicalMember)).Grade(gradeMember)},
		{"_iam_binding", []string{"role", "condition", "members"}, claimRole,
			fields.Texts("members", high, func(c *claimed) []string { return c.holders(c.Role) }).
				As(fields.SetSpelled("set of members", canonicalMember)).Grade(gradeAuthoritative)},
		{"_iam_policy", []string{"policy_data"}, claimPolicy,
			fields.Texts("policy_data", high, (*claimed).entries).View(wantedEntries).Grade(gradeAuthoritative)},
	}
	var all []auditedType
	for _, parent := range iamParents() {
		for _, form := range forms {
			all = append(all, iamType(parent, form))
		}
	}
	return all
}

func iamType(parent iamParent, form iamForm) auditedType {
	return &resourceType[claimed]{
		name: parent.prefix + form.suffix, keys: slices.Concat(parent.keys, form.keys),
		identify: func(s *session, values value.Value) (contract.Identity, error) {
			name, hangsOn, err := parent.locate(s, values)
			claim, claimErr := form.claim(values)
			if err = cmp.Or(err, claimErr); err != nil {
				return contract.Identity{}, err
			}
			claim.Policy = name
			id := contract.Identity{Resource: name, Key: name + form.suffix + " " + claim.Role, HangsOn: []string{hangsOn}, Claim: claim}
			for _, grant := range claim.Grants {
				if email, ok := strings.CutPrefix(grant.Member, "serviceAccount:"); ok {
					id.HangsOn = append(id.HangsOn, accountKey(email))
				}
			}
			if !claim.Authoritative {
				id.Key += " " + claim.Grants[0].Member
			}
			return id, nil
		},
		read: func(s *session, id contract.Identity, _ value.Value) (*claimed, error) {
			held, err := parent.read(s, id)
			if held == nil {
				return nil, err
			}
			return withProjectNumber(s, &claimed{policy: held, Claim: id.Claim})
		},
		access: []access{parent.policies.access}, missing: high, presence: map[string]string{"_iam_member": "member"}[form.suffix],
		rows:    []fields.Row[*claimed]{form.row},
		excused: [][]fields.Coverage{fields.Excused(fields.OutputOnly, "etag")},
		remarks: unseenEvictions, faults: grantFaults, repair: parent.repair,
		remains: func(c *claimed, _ value.Value) (bool, []contract.Grant) {
			held := slices.DeleteFunc(slices.Clone(c.Grants), func(grant contract.Grant) bool { return !c.holds(grant) })
			return len(held) > 0, held
		},
	}
}

// withProjectNumber does without the number where it cannot be read, and no grant then passes for an agent's.
func withProjectNumber(s *session, c *claimed) (*claimed, error) {
	if c.Role != "" || c.Policy != "projects/"+projectOf(c.Policy) {
		return c, nil
	}
	project, err := projects.required(s, c.Policy)
	if errors.Is(err, contract.ErrPending) {
		return nil, err
	}
	c.projectNumber = shortName(project.Name)
	return c, nil
}

var errNoClaim = errors.New("its role, condition or members are missing")

func claimRoleFor(values value.Value, members ...string) (*contract.Claim, error) {
	role, condition := values.Get("role"), values.At("condition", "0")
	if !role.Set() || condition.Kind() != value.KindAbsent && !condition.WhollyKnown() {
		return nil, errNoClaim
	}
	claim := &contract.Claim{Role: conditionalRole(role.Text(), condition.Get("title").Text(), condition.Get("expression").Text())}
	if claim.Role != role.Text() {
		claim.Bare = role.Text()
	}
	for _, member := range members {
		claim.Grants = append(claim.Grants, contract.Grant{Role: claim.Role, Member: canonicalMember(member)})
		claim.BareSeverity = max(claim.BareSeverity, gradeExtraGrant(member, role.Text(), ""))
	}
	return claim, nil
}

func claimMember(values value.Value) (*contract.Claim, error) {
	if !values.Get("member").Set() {
		return nil, errNoClaim
	}
	return claimRoleFor(values, values.Get("member").Text())
}

func claimRole(values value.Value) (*contract.Claim, error) {
	claim, err := claimRoleFor(values, values.Get("members").Texts()...)
	if err != nil || !values.Get("members").Known() {
		return nil, errNoClaim
	}
	claim.Authoritative = true
	return claim, nil
}

func claimPolicy(values value.Value) (*contract.Claim, error) {
	wanted, err := parsePolicy([]byte(values.Get("policy_data").Text()))
	if err != nil || !values.Get("policy_data").Known() {
		return nil, cmp.Or(err, errNoClaim)
	}
	return &contract.Claim{Authoritative: true, Grants: wanted.grants()}, nil
}

func heldMember(c *claimed) value.Value {
	if member, ok := c.members[c.Role][c.Grants[0].Member]; ok {
		return value.String(member)
	}
	return value.Null
}

func wantedEntries(resource value.Value) value.Value {
	data := resource.Get("policy_data")
	wanted, err := parsePolicy([]byte(data.Text()))
	if err != nil || !data.Known() {
		return value.Unknown
	}
	return value.Strings(wanted.entries())
}

func gradeMember(c *claimed, d fields.Difference) fields.Assessment {
	if !d.Want.Set() {
		return fields.Assessment{}
	}
	return gradeGrants(c, nil, []string{d.Want.Text()})
}

func gradeAuthoritative(c *claimed, d fields.Difference) fields.Assessment {
	return gradeGrants(c, d.Extra, d.Lacking)
}

// gradeGrants takes the members of the claimed role or, for a whole policy, entries that name their role.
func gradeGrants(c *claimed, extra, lacking []string) fields.Assessment {
	var assessment fields.Assessment
	var clauses []string
	if len(lacking) > 0 {
		assessment.Severity = high
		clauses = append(clauses, "the policy lacks "+fields.Enumerate(lacking)+inRole(c.Role)+lossHint(c, lacking[0]))
	}
	for _, entry := range extra {
		member, ownRole, _ := strings.Cut(entry, grantSeparator)
		assessment.Severity = max(assessment.Severity, gradeExtraGrant(member, cmp.Or(ownRole, c.Role), c.projectNumber))
	}
	if len(extra) > 0 {
		clauses = append(clauses, "the policy also has "+fields.Enumerate(extra)+inRole(c.Role))
	}
	assessment.Summary = strings.Join(clauses, ", and ")
	return assessment
}

func inRole(role string) string {
	if role == "" {
		return ""
	}
	return grantSeparator + role
}

func gradeExtraGrant(member, role, projectNumber string) fields.Severity {
	role, _, _ = strings.Cut(role, " ")
	switch {
	case strings.HasPrefix(member, "deleted:"): // it grants nothing
		return info
	case member == "allUsers" || member == "allAuthenticatedUsers":
		return critical
	case projectNumber != "" && isServiceAgent(member, role, projectNumber):
		return info
	case role == "": // more is logged
		return low
	case role == "roles/owner" || role == "roles/editor":
		return critical
	default:
		return high
	}
}

// isServiceAgent recognises the grants that Google adds when an API is enabled. Anyone can give an
// account such a name, so the role must be an agent's too.
func isServiceAgent(member, role, projectNumber string) bool {
	name, domain, _ := strings.Cut(strings.TrimPrefix(member, "serviceAccount:"), "@")
	agentsRole := strings.HasPrefix(role, "roles/") && strings.HasSuffix(strings.ToLower(role), "serviceagent")
	return name == "service-"+projectNumber && strings.HasSuffix(domain, ".gserviceaccount.com") && agentsRole ||
		name == projectNumber && domain == "cloudservices.gserviceaccount.com" && (agentsRole || role == "roles/editor")
}

// lossHint points at a live member that may be the lost one under another name.
func lossHint(c *claimed, lost string) string {
	lost = canonicalMember(lost)
	name, _, isEmail := strings.Cut(lost, "@")
	for member := range c.members[c.Role] {
		if strings.HasPrefix(strings.ToLower(member), strings.ToLower("deleted:"+lost+"?")) {
			return " (it is held by a deleted account of that name)"
		}
	}
	if isEmail && slices.ContainsFunc(c.holders(c.Role), func(m string) bool { return strings.HasPrefix(canonicalMember(m), name+"@") }) {
		return " (a member of that name in another domain may be an alias of it)"
	}
	return ""
}

// unseenEvictions notes what no audit after the fact can see: whom a new authoritative resource removed.
func unseenEvictions(q *inquiry, c *claimed) {
	if q.Created && !q.Before.Set() && c.Authoritative && strings.Count(c.Policy, "/") == 1 {
		q.note(contract.Note{Severity: info, Message: "this new resource is authoritative, so it removed any earlier holders that it does not list, and no plan showed them"})
	}
}

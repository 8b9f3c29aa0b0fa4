package gcp

import (
	"cmp"
	"context"

	"google.golang.org/api/compute/v1"

	"github.com/driftaudit/driftaudit/internal/contract"
	"github.com/driftaudit/driftaudit/internal/fields"
	"github.com/driftaudit/driftaudit/internal/tf/value"
)

type (
	network = compute.Network
	routing = compute.NetworkRoutingConfig
)

func networkName(n *network) string { return n.Name }

var networks = &collection[network]{
	what: "networks", access: computeAccess("networks"),
	get: func(ctx context.Context, c *clients, name string) (*network, error) {
		found, err := c.compute.Networks.Get(projectOf(name), shortName(name)).Context(ctx).Do()
		return named(found, err, networkName)
	},
	list: func(ctx context.Context, c *clients, project, token string) (page[network], error) {
		list, err := c.compute.Networks.List(projectOf(project)).MaxResults(computePageSize).PageToken(token).Context(ctx).Do()
		if err != nil {
			return page[network]{}, err
		}
		p := newComputePage[network](computeList{kind: list.Kind, next: list.NextPageToken, warning: orEmpty(list.Warning).Code})
		p.add(project+"/global/networks", list.Items, networkName, "")
		return p, nil
	},
}

func networkType() auditedType {
	return &resourceType[network]{
		name: "google_compute_network", keys: []string{"project", "name", "self_link"}, identify: byName(global, "networks"),
		read: from(networks), access: []access{networks.access}, missing: high,
		rows: []fields.Row[*network]{
			fields.Flag("auto_create_subnetworks", medium, func(n *network) bool { return n.AutoCreateSubnetworks }).Replaces(),
			fields.Text("description", low, func(n *network) string { return n.Description }).Replaces(),
			fields.Number("mtu", medium, func(n *network) int64 { return n.Mtu }).Default(value.Int(1460)).Chosen(),
			fields.Flag("enable_ula_internal_ipv6", low, func(n *network) bool { return n.EnableUlaInternalIpv6 }).Unmendable(),
			fields.Text("internal_ipv6_range", low, func(n *network) string { return n.InternalIpv6Range }).As(cidr).Chosen().Replaces(),
			fields.Choice("network_firewall_policy_enforcement_order", high, func(n *network) string { return n.NetworkFirewallPolicyEnforcementOrder }).
				Default(value.String("AFTER_CLASSIC_FIREWALL")),
			fields.Text("network_profile", medium, func(n *network) string { return n.NetworkProfile }).As(link).Replaces(),
			fields.From(func(n *network) *routing { return n.RoutingConfig },
				fields.Choice("routing_mode", medium, func(r *routing) string { return r.RoutingMode }).Default(value.String("REGIONAL")).Chosen(),
				fields.Choice("bgp_best_path_selection_mode", medium, func(r *routing) string { return r.BgpBestPathSelectionMode }).Default(value.String("LEGACY")).Chosen(),
				fields.Flag("bgp_always_compare_med", low, func(r *routing) bool { return r.BgpAlwaysCompareMed }),
				fields.Choice("bgp_inter_region_cost", low, func(r *routing) string { return r.BgpInterRegionCost }).Default(value.String("DEFAULT")).Chosen(),
			),
		},
		omitted: fields.Omissions{
			Computed: "bgp_always_compare_med bgp_best_path_selection_mode bgp_inter_region_cost internal_ipv6_range mtu routing_mode",
			Defaults: map[string]value.Value{"auto_create_subnetworks": value.Bool(true)},
		},
		excused: [][]fields.Coverage{
			fields.Excused(fields.OutputOnly, "gateway_ipv4 network_id numeric_id"),
			fields.Excused(fields.InputOnly, "params"),
			fields.Excused(fields.TerraformOnly, "delete_default_routes_on_create delete_bgp_always_compare_med"),
		},
		faults: []knownFault{{fits: func(t trouble) bool { return t.mismatchIn("bgp_always_compare_med") && t.Got.True() }, Cause: contract.Cause{
			Summary: "The provider leaves false out of its update, so the setting stays true however often it is applied.",
			Issue:   "https://github.com/GoogleCloudPlatform/magic-modules/pull/14424", FixedIn: "6.43.0",
			Workaround: "Upgrade the provider, or turn it off with gcloud.",
		}}},
		repair: repairNetwork,
	}
}

func repairNetwork(_ *session, t trouble) repair {
	flag := map[string]string{
		"routing_mode":           "--bgp-routing-mode=" + cmp.Or(t.Want.Text(), "REGIONAL"),
		"bgp_always_compare_med": switchFlag("bgp-bps-always-compare-med", t.Want.True()),
	}[t.Field]
	if flag == "" || !t.quotable() {
		return repair{}
	}
	return repair{command: gcloud(t.Resource, "networks update", flag)}
}

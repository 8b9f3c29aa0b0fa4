package funcs

import (
	"errors"
	"math/big"
	"net"
	"regexp"
	"strings"

	"github.com/apparentlymart/go-cidr/cidr"
	ctycidr "github.com/hashicorp/go-cty-funcs/cidr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/gocty"
)

// go-cty-funcs has cidrhost and cidrsubnet too, but only for 32 bits, which IPv6 ranges outgrow.
func networks() map[string]Function {
	return map[string]Function{
		"cidrcontains": ofTexts(rangeContains),
		"cidrhost":     from(define(takes(cty.String, cty.Number), host)),
		"cidrnetmask":  ofText(netmask),
		"cidrsubnet":   from(define(takes(cty.String, cty.Number, cty.Number), subnet)),
		"cidrsubnets":  from(ctycidr.SubnetsFunc),
	}
}

var leadingZeros = regexp.MustCompile(`(^|\.)0+(\d)`)

// parseRange takes 010.0.0.0/8 as decimal, as Terraform still does.
func parseRange(text string) (*net.IPNet, error) {
	_, network, err := net.ParseCIDR(leadingZeros.ReplaceAllString(text, "$1$2"))
	return network, err
}

func host(args []cty.Value) (cty.Value, error) {
	var number *big.Int
	network, err := parseRange(args[0].AsString())
	if err = errors.Join(err, gocty.FromCtyValue(args[1], &number)); err != nil {
		return cty.NilVal, err
	}
	address, err := cidr.HostBig(network, number)
	return cty.StringVal(address.String()), err
}

func subnet(args []cty.Value) (cty.Value, error) {
	var bits uint8
	var number *big.Int
	network, err := parseRange(args[0].AsString())
	if err = errors.Join(err, gocty.FromCtyValue(args[1], &bits), gocty.FromCtyValue(args[2], &number)); err != nil {
		return cty.NilVal, err
	}
	network, err = cidr.SubnetBig(network, int(bits), number)
	return cty.StringVal(network.String()), err
}

func netmask(text string) (string, error) {
	network, err := parseRange(text)
	if err != nil || network.IP.To4() == nil {
		return "", errWrongType
	}
	return net.IP(network.Mask).String(), nil
}

func rangeContains(outer, inner string) (cty.Value, error) {
	if !strings.Contains(inner, "/") {
		inner += map[bool]string{false: "/32", true: "/128"}[strings.Contains(inner, ":")]
	}
	container, outerErr := parseRange(outer)
	contained, innerErr := parseRange(inner)
	if outerErr != nil || innerErr != nil || len(container.IP) != len(contained.IP) {
		return cty.NilVal, errWrongType
	}
	first, last := cidr.AddressRange(contained)
	return cty.BoolVal(container.Contains(first) && container.Contains(last)), nil
}

package auditor

import (
	"errors"
	"slices"

	"github.com/driftaudit/driftaudit/internal/cloud"
	"github.com/driftaudit/driftaudit/internal/value"
)

// collectAbsent adds what the code declares and state lacks. A refresh may have dropped it.
func (p *pass) collectAbsent(s *stack, planned func(address string) bool) {
	if s.evaluation == nil || s.Background {
		return
	}
	for _, declared := range s.evaluation.Declared {
		if _, supported := s.provider.Types[declared.Type]; supported && declared.StateAddress == "" && !planned(declared.Address) {
			p.items = append(p.items, &item{Object: &declared.Object, stack: s, declared: declared, absent: true})
		}
	}
}

// identifyAbsent leaves the item without an identity where the code does not give one, and the cloud is then not asked.
func (p *pass) identifyAbsent(it *item) error {
	values, _ := it.values()
	keys := it.stack.provider.Types[it.Type].Keys
	if slices.ContainsFunc(keys, func(key string) bool { return values.Get(key).Kind() == value.KindUnknown }) {
		return nil
	}
	id, err := p.session(it).Identify(it.Type, values)
	if err == nil {
		it.id = id
		p.session(it).Expect(it.Type, id, value.Null)
	}
	if errors.Is(err, cloud.ErrPending) {
		return err
	}
	return nil
}

func (j *judging) judgeAbsent() error {
	values, _ := j.values()
	kind := j.stack.provider.Types[j.Type]
	asked, held := j.id.Key != "", false
	if asked {
		remains, grants, err := j.session(j.item).Remains(j.Type, j.id, value.Null)
		if err != nil {
			return err
		}
		if held = remains; j.id.Claim != nil {
			held = len(grants) == len(j.id.Claim.Grants)
		}
	}
	f := j.newFinding(Missing, "", "")
	f.ID = findingID(j.subject, kind.Presence, "") // the id that it had while state still held it
	f.Severity, f.Basis, f.State = severityOf(kind.Missing), FromCode, value.Null.JSON()
	const caveat = "a refresh dropped it, or the code is not applied yet"
	evidence := &cloud.Case{Situation: cloud.Gone, Want: values, Sensitive: values.Sensitive()}
	switch {
	case held:
		f.Severity, evidence.Situation = Info, cloud.Unimported
		f.explain("the code declares it and the cloud has it, but state does not", "it waits to be imported, or moved")
	case asked:
		f.Live = value.Null.JSON()
		f.explain("the code declares it, and neither state nor the cloud has it", caveat)
	case j.declared.Imported:
		f.Severity, evidence.Situation = Info, cloud.Unimported
		f.explain("the code imports it, and state does not have it yet; the cloud was not asked", "it waits to be imported")
	default:
		f.explain("the code declares it, and state does not have it; the cloud was not asked, since the code does not say exactly which resource it is, or where it lives", caveat)
	}
	j.add(f, evidence)
	if slices.ContainsFunc(kind.Keys, func(key string) bool { return key != kind.Presence && values.Get(key).Sensitive() }) {
		f.Resource, f.Fix.Console = "", ""
	}
	return nil
}

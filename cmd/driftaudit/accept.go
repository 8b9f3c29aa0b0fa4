package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/driftaudit/driftaudit/auditor"
	"github.com/driftaudit/driftaudit/internal/alerting"
	"github.com/driftaudit/driftaudit/internal/alerting/history"
	"github.com/driftaudit/driftaudit/internal/config"
	"github.com/driftaudit/driftaudit/internal/output"
)

type acceptFlags struct {
	configFile, reason, endpoint string
	until                        config.Expiry
	list, undo                   bool
}

func newAcceptCommand() *cobra.Command {
	var f acceptFlags
	cmd := &cobra.Command{
		Use:   "accept ID... --config FILE --reason TEXT",
		Short: "Accept a finding as it is now, and close its alert",
		Long: `Accept records in the store that a finding is fine as it is. Its alert closes, and
reports count it with the ignored ones. Only the present live value is accepted:
a further change is a new finding. It is safe beside a running daemon.

An ID is in the alert and in the report. Any beginning of it will do that no other
finding shares.`,
		Example: `  driftaudit accept 3f9a1c --config driftaudit.yaml --reason "vendor access, OPS-412" --until 2027-03-01
  driftaudit accept --list --config driftaudit.yaml
  driftaudit accept --undo 3f9a1c --config driftaudit.yaml`,
		RunE: func(cmd *cobra.Command, ids []string) error {
			if err := f.check(cmd, ids); err != nil {
				return usageError(cmd, err)
			}
			return f.run(cmd, ids)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.configFile, "config", "", "find the store and the destinations in `FILE`")
	flags.StringVar(&f.reason, "reason", "", "the `TEXT` that says why it is acceptable")
	flags.Func("until", "the last `DATE` on which it is accepted, such as 2027-03-01", func(text string) error { return f.until.UnmarshalText([]byte(text)) })
	flags.BoolVar(&f.list, "list", false, "list what is accepted")
	flags.BoolVar(&f.undo, "undo", false, "withdraw the acceptances, so that the next audit alerts again")
	addEndpointFlag(cmd, &f.endpoint)
	return cmd
}

func (f *acceptFlags) check(cmd *cobra.Command, ids []string) error {
	hasTerms := cmd.Flags().Changed("reason") || cmd.Flags().Changed("until")
	switch {
	case f.configFile == "":
		return errors.New("accept needs --config, which says where the store is")
	case f.list && (f.undo || hasTerms || len(ids) > 0):
		return errors.New("--list takes no id, --undo, --reason or --until")
	case f.undo && hasTerms:
		return errors.New("--undo takes no --reason or --until")
	case !f.list && len(ids) == 0:
		return errors.New("give the id of a finding, or --list")
	case !f.list && !f.undo && strings.TrimSpace(f.reason) == "":
		return errors.New("accept needs --reason, to tell the next person why")
	default:
		return nil
	}
}

func (f *acceptFlags) run(cmd *cobra.Command, ids []string) error {
	cfg, err := config.Load(f.configFile)
	if err != nil {
		return err
	}
	alerts, err := alerting.New(cfg, alerting.Options{Endpoint: f.endpoint})
	if err != nil {
		return err
	}
	ctx, out := cmd.Context(), cmd.OutOrStdout()
	switch {
	case f.list:
		all, err := alerts.Acceptances(ctx)
		return errors.Join(err, listAcceptances(out, all))
	case f.undo:
		done, err := alerts.Revoke(ctx, ids)
		listFindings(out, "No longer accepted:", done.Findings)
		return err
	}
	done, err := alerts.Accept(ctx, ids, f.reason, time.Time(f.until))
	listFindings(out, "Accepted", done.Findings)
	if err := alerts.DeliverAll(ctx, done.Records); err != nil { // the acceptance stands, and the next run sends them
		complain(cmd.ErrOrStderr(), err.Error())
	}
	return err
}

func describeFinding(f *auditor.Finding) string {
	return output.Printable(strings.TrimSpace(strings.Join([]string{f.Stack, output.Subject(f), f.Field}, " ")))
}

func listFindings(out io.Writer, verb string, findings []auditor.Finding) {
	for i := range findings {
		fmt.Fprintln(out, verb, output.Printable(findings[i].ID), describeFinding(&findings[i]))
	}
}

func listAcceptances(out io.Writer, all []history.Acceptance) error {
	if len(all) == 0 {
		_, err := fmt.Fprintln(out, "Nothing is accepted.")
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tSEVERITY\tFINDING\tACCEPTED\tLAST DAY\tREASON")
	for _, a := range all {
		lastDay := "none"
		if !a.Until.IsZero() {
			lastDay = a.Until.Add(-time.Nanosecond).UTC().Format(time.DateOnly)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n",
			output.Printable(a.Finding.ID), a.Finding.Severity, describeFinding(&a.Finding), a.Time.Format(time.DateOnly), lastDay, output.Printable(a.Reason))
	}
	return table.Flush()
}

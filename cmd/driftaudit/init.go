package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/driftaudit/driftaudit/internal/setup"
)

func newInitCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Print a configuration for a repository",
		Long: `Init looks for root modules and Terragrunt units in and below DIR, which is the
current folder by default, and prints a configuration whose paths start there.
What it cannot work out is a comment in it, and a line on standard error.

It reads only files, and writes none.`,
		Example: `  driftaudit init > driftaudit.yaml`,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, doubts, err := setup.Draft(cmd.Context(), append(args, ".")[0])
			if err != nil {
				return err
			}
			for _, doubt := range doubts {
				complain(cmd.ErrOrStderr(), "to do: "+doubt)
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), text)
			return err
		},
	}
}

package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/driftaudit/driftaudit/internal/config"
	"github.com/driftaudit/driftaudit/internal/lib/textfile"
	"github.com/driftaudit/driftaudit/internal/output"
	"github.com/driftaudit/driftaudit/internal/tf/backend"
	"github.com/driftaudit/driftaudit/internal/tf/load"
)

func newValidateCommand() *cobra.Command {
	var configFile string
	cmd := &cobra.Command{
		Use:   "validate [DIR]...",
		Short: "Check backend blocks and the configuration, offline",
		Long: `Validate finds unknown, mistyped and conflicting arguments in the backend or cloud
block of each Terraform folder, which terraform validate lets through. With
--config it checks that file, and the folders and variable files that it names.
With neither, it checks the current folder.

It needs no credentials and no network, and exits 1 if it finds a problem.`,
		Example: `  driftaudit validate infra/network infra/apps
  driftaudit validate --config driftaudit.yaml`,
		RunE: func(cmd *cobra.Command, dirs []string) error {
			var problems, checked []string
			if cmd.Flags().Changed("config") {
				var configured []string
				configured, problems = validateConfig(configFile)
				checked, dirs = []string{configFile}, append(dirs, configured...)
			} else if len(dirs) == 0 {
				dirs = []string{"."}
			}
			for _, dir := range slices.Compact(slices.Sorted(slices.Values(dirs))) {
				checked = append(checked, dir)
				for _, problem := range backend.Validate(dir) {
					problems = append(problems, problem.String())
				}
			}
			for _, problem := range problems {
				fmt.Fprintln(cmd.ErrOrStderr(), output.PrintableLines(problem))
			}
			if problems != nil {
				return exitIncomplete
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "No problems in %s\n", output.Printable(output.SomeOf(checked)))
			return err
		},
	}
	cmd.Flags().StringVar(&configFile, "config", "", "check the configuration in `FILE`")
	return cmd
}

// validateConfig returns the folders that a configuration names, and its own problems.
func validateConfig(path string) (dirs, problems []string) {
	cfg, err := config.Load(path)
	if err != nil {
		return nil, []string{err.Error()}
	}
	for _, stack := range cfg.Stacks {
		if stack.Dir != "" {
			dirs = append(dirs, stack.Dir)
			// Code that cannot be read is reported with its folder.
			if code, err := load.ReadCode(textfile.Disk{}, stack.Dir); err == nil {
				if _, err := code.WithInputs(stack.Inputs()); err != nil {
					problems = append(problems, fmt.Sprintf("%s: stack %s: %v", path, stack.Name, err))
				}
			}
		}
		if stack.State == "" {
			continue
		}
		if _, err := backend.Open(stack.State, backend.Options{}); err != nil {
			problems = append(problems, fmt.Sprintf("%s: stack %s: %v", path, stack.Name, err))
		}
	}
	return dirs, problems
}

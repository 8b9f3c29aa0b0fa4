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
	"github.com/driftaudit/driftaudit/internal/tf/plugin"
)

func newValidateCommand() *cobra.Command {
	var configFile string
	cmd := &cobra.Command{
		Use:   "validate [DIR]...",
		Short: "Check backend blocks and the configuration, offline",
		Long: `Validate finds unknown, mistyped and conflicting arguments in the backend or cloud
block of each Terraform folder, which terraform validate lets through. With
--config it checks that file, and the folders and variable files that it names.
With neither, it checks the current folder. It also says which provider would read
each stack with --all-types.

It needs no credentials and no network, and exits 1 if it finds a problem.`,
		Example: `  driftaudit validate infra/network infra/apps
  driftaudit validate --config driftaudit.yaml`,
		RunE: func(cmd *cobra.Command, dirs []string) error {
			var problems, checked, providers []string
			for _, dir := range dirs {
				providers = append(providers, providersOf(dir, dir, false)...)
			}
			if cmd.Flags().Changed("config") {
				var configured, used []string
				configured, used, problems = validateConfig(configFile)
				providers = append(providers, used...)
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
			for _, line := range providers {
				fmt.Fprintln(cmd.OutOrStdout(), output.Printable(line))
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

// validateConfig returns the folders that a configuration names, the providers that it would use, and its own problems.
func validateConfig(path string) (dirs, providers, problems []string) {
	cfg, err := config.Load(path)
	if err != nil {
		return nil, nil, []string{err.Error()}
	}
	for _, stack := range cfg.Stacks {
		if cfg.AllTypes {
			providers = append(providers, providersOf(stack.Name, stack.Dir, true)...)
		}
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
	return dirs, providers, problems
}

// providersOf takes a missing provider for no problem, since only the state shows whether one is needed.
func providersOf(stack, dir string, sayMissing bool) (lines []string) {
	for _, name := range []string{"google", "google-beta"} {
		if found, err := plugin.Find(plugin.Wish{Name: name, Dir: dir}); err == nil {
			lines = append(lines, fmt.Sprintf("%s: all types would be read by %s, in %s", stack, found, found.Path))
		} else if sayMissing && name == "google" {
			lines = append(lines, stack+": "+err.Error())
		}
	}
	return lines
}

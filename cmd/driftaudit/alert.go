package main

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/driftaudit/driftaudit/internal/alerting/notify"
	"github.com/driftaudit/driftaudit/internal/config"
	"github.com/driftaudit/driftaudit/internal/output"
)

func newAlertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "alert test --config FILE",
		Short: "Try the destinations of alerts",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return usageError(cmd, errors.New("alert needs the subcommand test"))
		},
	}
	cmd.AddCommand(newAlertTestCommand())
	return cmd
}

func newAlertTestCommand() *cobra.Command {
	var configFile, only string
	cmd := &cobra.Command{
		Use:   "test --config FILE",
		Short: "Send a test alert to each destination",
		Long: `Test sends one alert, marked as a test, to each destination in the configuration.
It has the least severity that the destination hears of, so it may page someone.
It audits nothing and leaves the store alone. It exits 1 if any delivery fails.`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if configFile == "" {
				return usageError(cmd, errors.New("alert test needs --config"))
			}
			destinations, err := chooseDestinations(configFile, only)
			if err != nil {
				return err
			}
			failures := make([]error, len(destinations))
			var group sync.WaitGroup
			for i, destination := range destinations {
				group.Go(func() { failures[i] = destination.SendTest(cmd.Context()) })
			}
			group.Wait()
			for i, destination := range destinations {
				if failures[i] != nil {
					complain(cmd.ErrOrStderr(), destination.Name+": "+failures[i].Error())
					err = exitIncomplete
				} else {
					fmt.Fprintln(cmd.OutOrStdout(), "Sent a test alert to", output.Printable(destination.Name))
				}
			}
			return err
		},
	}
	cmd.Flags().StringVar(&configFile, "config", "", "read the destinations from `FILE`")
	cmd.Flags().StringVar(&only, "to", "", "send only to the destination with this `NAME`")
	return cmd
}

func chooseDestinations(configFile, only string) ([]*notify.Destination, error) {
	cfg, err := config.Load(configFile)
	if err != nil {
		return nil, err
	}
	if len(cfg.Alerts) == 0 {
		return nil, fmt.Errorf("%s has no destination under alerts", configFile)
	}
	destinations, err := notify.Destinations(cfg)
	if err != nil || only == "" {
		return destinations, err
	}
	names := make([]string, len(destinations))
	for i, destination := range destinations {
		names[i] = destination.Name
	}
	chosen := slices.Index(names, only)
	if chosen < 0 {
		return nil, fmt.Errorf("no destination is named %q; they are %s", only, output.SomeOf(names))
	}
	return destinations[chosen : chosen+1], nil
}
